"""An edit still merges after an upgrade of skillsync changes how a file is rendered."""

from skillsync.sync.render import layout
from skillsync_core import adapters
from skillsync_schemas.formats.archive import File

MDC = ".cursor/rules/demo.mdc"


def as_a_later_skillsync():
    render = adapters.render

    def changed(file):
        text = file.data.replace(b"globs:\n", b"").replace(b"description:", b"title: Demo\ndescription:")
        return File(text.replace(b"alwaysApply: false", b"alwaysApply: no"))

    def render_differently(package, context):
        outputs, notes = render(package, context)
        return [o.replace(files={"": changed(o.files[""])}) if o.path == MDC else o for o in outputs], notes

    adapters.render = render_differently
    layout.__version__ = "9.0.0"


def test_an_edit_merges_with_a_new_rendering(cli, demo, release):
    cli.replace(MDC, "one\n", "mine\nand more\n")
    release(seven="theirs")
    assert "your edit was merged" in cli("update", before=as_a_later_skillsync).out
    assert cli.read(MDC).startswith("---\ntitle: Demo\ndescription: A skill for tests.\nalwaysApply: no\n")
    assert cli.read(MDC).endswith("mine\nand more\n2\n3\n4\n5\n6\ntheirs\n")


def test_diff_shows_only_the_users_edit_of_an_earlier_rendering(cli, demo):
    cli.replace(MDC, "one", "mine")
    (file,) = cli("diff", "--json", before=as_a_later_skillsync).json["files"]
    assert [line for line in file["lines"] if line[0] in "+-"] == ["-one", "+mine"]


def test_only_the_bases_of_installed_files_are_kept(cli, demo, release):
    release(one="second")
    cli("update")
    assert [file.read_text() for file in (cli.project / ".skillsync/bases").iterdir()] == [cli.read(MDC)]
    cli("remove", demo)
    assert not (cli.project / ".skillsync/bases").exists()

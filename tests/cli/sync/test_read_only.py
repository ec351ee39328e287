"""Folders that the user cannot write to, as someone who is not root meets them."""

import sys

import pytest

from tests.support.faults import obey_permissions

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it drops Linux capabilities")
FOLDER = ".claude/skills/demo"
SKILL = f"{FOLDER}/SKILL.md"


@pytest.fixture
def run(cli):
    return lambda *arguments, **options: cli(*arguments, before=obey_permissions, **options)


def test_a_read_only_folder_of_the_users_stays_through_updates(cli, run, demo, release):
    cli.write({f"{FOLDER}/notes/mine.md": "mine"})
    (cli.project / FOLDER / "notes").chmod(0o555)
    release(seven="second")
    run("update")
    cli.replace(SKILL, "one", "my edit")
    release(seven="third")
    run("update")
    assert cli.read(SKILL).endswith("my edit\n2\n3\n4\n5\n6\nthird\n")
    assert cli.read(f"{FOLDER}/notes/mine.md") == "mine"
    assert (cli.project / FOLDER / "notes").stat().st_mode & 0o777 == 0o555
    assert not (cli.project / ".skillsync/work").exists()


@pytest.mark.parametrize(("mode", "cause"), [(0o555, "docs is read-only"), (0, "Permission denied")])
def test_a_folder_that_an_update_cannot_change_holds_back_only_its_package(
    cli, run, server, ns, release, mode, cause
):
    release(files={"docs/a.md": "old"})
    server.skill(f"{ns}/other", "old")
    run("add", f"{ns}/*")
    (cli.project / FOLDER / "docs").chmod(mode)
    release(files={"docs/a.md": "new"})
    server.skill(f"{ns}/other", "new")
    assert cause in run("update", code=1).err
    assert cli.read(".claude/skills/other/SKILL.md").endswith("new")
    (cli.project / FOLDER / "docs").chmod(0o755)
    assert cli.read(f"{FOLDER}/docs/a.md") == "old"
    run("pull")
    assert cli.read(f"{FOLDER}/docs/a.md") == "new"

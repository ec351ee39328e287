"""A lost, emptied or damaged skillsync.toml or lock never uninstalls or upgrades anything."""

import pytest

from tests.support.faults import at_write

pytestmark = pytest.mark.windows

SKILL = ".claude/skills/demo/SKILL.md"


def installed(cli):
    return {path: data for path, data in cli.tree().items() if not path.startswith("skillsync.")}


@pytest.mark.parametrize("lock", [None, "", "\n", "# nothing\n", "version = 1\n"])
def test_without_its_lock_the_hook_keeps_every_file_and_says_why(cli, demo, lock):
    before = installed(cli)
    cli.write({"skillsync.lock": lock or ""})
    if lock is None:
        (cli.project / "skillsync.lock").unlink()
    assert "skillsync.lock is out of date" in cli("pull", "--hook").json["systemMessage"]
    assert "unwanted" not in cli("status", "--check", code=1).out
    assert installed(cli) == before
    cli("pull")
    cli("status", "--check")
    assert installed(cli) == before


@pytest.mark.parametrize("is_emptied", [False, True])
def test_without_the_project_file_nothing_changes_and_a_rebuild_is_offered(cli, demo, is_emptied):
    (cli.project / "skillsync.toml").unlink()
    if is_emptied:
        cli.write({"skillsync.toml": "\n"})
    before = cli.tree()
    for command in (["init"], ["add", "a/b"], ["autosync", "on"], ["pull"], ["update"]):
        assert "`skillsync init --from-lock` rebuilds it" in cli(*command, code=1).err, command
        assert cli.tree() == before, command


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ([], 'targets = ["claude", "gemini"]\ngitignore = true\nauto-sync = true'),
        ([], 'targets = ["cursor", "codex"]\ncursor = { skills = "native" }'),
        (["--global"], 'targets = ["claude", "cursor", "codex"]'),
    ],
)
def test_a_rebuilt_project_file_installs_the_same_files(cli, server, ns, flags, settings):
    for name in ("a", "b", "left-out"):
        server.skill(f"{ns}/{name}")
    server.rule(f"{ns}/rule")
    file = (cli.config / "global" if flags else cli.project) / "skillsync.toml"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f'{settings}\nexclude = ["{ns}/left-out"]\n[dependencies]\n"{ns}/*" = "*"\n')
    cli("add", f"{ns}/a", "--as", "other", *flags)
    file.unlink()
    cli("init", "--from-lock", *flags)
    cli("status", "--check", *flags)
    assert cli("pull", "--locked", *flags).err == "Up to date: 3 packages.\n"


def test_a_terminal_is_asked_whether_to_rebuild(cli, demo):
    original = cli.read("skillsync.toml")
    (cli.project / "skillsync.toml").unlink()
    assert "Rebuild it from skillsync.lock?" in cli.converse("init", answers=["no"])
    assert "skillsync.toml" not in cli.tree()
    cli.converse("init", answers=["yes"])
    assert cli.read("skillsync.toml") == original


def test_starting_afresh_leaves_the_earlier_files(cli, demo):
    before = installed(cli)
    for name in ("skillsync.toml", "skillsync.lock"):
        (cli.project / name).unlink()
    assert f"the files of {demo} stay" in cli("init").err
    cli("pull")
    assert installed(cli) == before


def test_relocking_past_a_stray_line_keeps_the_pins(cli, demo, release):
    lock = cli.read("skillsync.lock")
    cli.replace("skillsync.lock", "[[package]]\n", "[[package]]\noops\n")
    release(one="newer")
    assert "`skillsync pull --relock`" in cli("pull", code=1).err
    cli("pull", "--relock")
    assert cli.read("skillsync.lock") == lock


def test_relocking_stops_when_a_pin_cannot_be_read(cli, demo, release):
    cli.replace("skillsync.lock", 'version = "0.1.0"', 'version = "0.1.0')
    release(one="newer")
    before = cli.tree()
    for command in (["pull", "--relock"], ["update", demo]):
        assert "`skillsync update` writes a new one" in cli(*command, code=1).err
    assert cli.tree() == before
    cli("update")
    assert "newer" in cli.read(SKILL)


def test_a_lock_entry_that_nothing_needs_makes_the_lock_stale(cli, demo, server, ns):
    project = cli.read("skillsync.toml")
    server.skill(f"{ns}/extra")
    cli("add", f"{ns}/extra")
    cli.write({"skillsync.toml": project})
    cli.replace("skillsync.lock", f'"{ns}/extra" = "^0.1.0"\n', "")
    assert f"nothing needs {ns}/extra" in cli("pull", "--locked", code=1).err
    assert cli("pull").out == f" - {ns}/extra 0.1.0\n"


def test_no_targets_is_an_error_that_removes_nothing(cli, demo):
    cli.replace("skillsync.toml", '"claude", "cursor", "codex"', "")
    before = cli.tree()
    assert "`targets` in skillsync.toml is empty" in cli("pull", code=1).err
    assert "`targets`" in cli("pull", "--hook").json["systemMessage"]
    assert cli.tree() == before


def test_a_package_that_no_target_can_take_says_so(cli, server, ns):
    server.hook(f"{ns}/check", "true")
    cli("init", "--target", "agents")
    assert "has no place for a package of the kind hook" in cli("add", f"{ns}/check").err


@pytest.mark.thorough
def test_an_add_is_recorded_or_refused_whenever_the_project_file_is_saved(cli, demo, server, ns):
    server.skill(f"{ns}/late")
    codes = set()
    for number in range(1, 40):
        mine = f"# saved {number}\n" + cli.read("skillsync.toml")
        save = at_write(number, lambda mine=mine: cli.write({"skillsync.toml": mine}), cli.project)
        result = cli("add", f"{ns}/late", code=None, before=save)
        codes.add(result.code)
        if result.code:
            assert "skillsync.toml changed while skillsync was working" in result.err
            assert cli.read("skillsync.toml") == mine
            cli("add", f"{ns}/late")
        elif cli.read("skillsync.toml") == mine:  # it was saved after skillsync had written it
            break
        assert f"{ns}/late" in cli.read("skillsync.toml")
        cli("remove", "late")
    assert codes == {0, 1}
    assert number > 20


@pytest.mark.parametrize("project_file", ["", "format = 1\n"])
def test_a_hook_removes_nothing_when_the_project_file_is_emptied_with_the_lock(cli, demo, project_file):
    cli.write({"skillsync.toml": project_file, "skillsync.lock": ""})
    before = cli.tree()
    assert "no package was removed" in cli("pull", "--hook").json["systemMessage"]
    assert cli.tree() == before


def test_adding_to_an_emptied_project_keeps_the_other_packages_files(cli, server, ns, demo):
    server.skill(f"{ns}/second")
    cli.write({"skillsync.toml": "", "skillsync.lock": ""})
    assert f"the files of {demo} stay" in cli("add", f"{ns}/second").err
    assert ".claude/skills/demo/SKILL.md" in cli.tree()


def test_hints_reach_the_personal_scope(cli, release, ns):
    release()
    cli("add", f"{ns}/demo", "--global")
    (cli.home / ".claude/skills/demo/SKILL.md").write_text("mine")
    assert "`skillsync diff --global`" in cli("status", "--global").err
    assert "`skillsync restore --global`" in cli("pull", "--force", "--global").err

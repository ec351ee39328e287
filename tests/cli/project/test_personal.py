"""One person's additions, replacements and switched-off packages, none of which shows in git."""

import json
import shutil

import pytest

from tests.support.machine import write
from tests.support.server import skill_text

pytestmark = pytest.mark.windows

DEMO = ".claude/skills/demo/SKILL.md"


@pytest.fixture
def start(cli, server, ns):
    """Makes a committed project with a skill and an always-on rule."""

    def make(*flags):
        server.skill(f"{ns}/demo", "Shared")
        server.rule(f"{ns}/style", "Use tabs.\n")
        cli.git("init")
        cli("init", *flags)
        cli("add", f"{ns}/demo", f"{ns}/style")
        cli.commit()
        return cli.tree()

    return make


def changes(machine):
    return machine.git("status", "--porcelain")


@pytest.mark.parametrize("flags", [[], ["--gitignore"]])
def test_personal_packages_of_every_kind_stay_out_of_git_and_leave_no_trace(
    cli, server, ns, start, clone, flags
):
    before = start(*flags)
    server.skill(f"{ns}/mine", needs={f"{ns}/demo": "*"})
    server.rule(f"{ns}/habit", "My habit.\n")
    server.hook(f"{ns}/check", "true")
    server.mcp(f"{ns}/tools")
    own = [f"{ns}/{name}" for name in ("mine", "habit", "check", "tools")]
    assert "--global" in cli("add", *own, "--local", "--approve").err
    assert changes(cli) == ""
    assert {".claude/skills/mine/SKILL.md", ".codex/skills/habit/SKILL.md"} <= cli.tree().keys()
    assert "hooks" in json.loads(cli.read(".claude/settings.local.json"))
    for _ in range(2):  # the second is answered from the stamp
        assert {each["name"] for each in cli("status", "--check", "--json").json["personal"]} == set(own)
        cli("pull", "--locked")
    assert "mine" not in clone(cli, server)("pull", "--locked").out

    cli("remove", *own)
    assert cli.tree() == before | {"skillsync.local.toml": cli.tree()["skillsync.local.toml"]}
    assert changes(cli) == ""


def test_a_personal_pin_moves_only_on_update_and_is_recalled(cli, server, ns, start):
    start()
    server.skill(f"{ns}/mine", "old")
    cli("add", f"{ns}/mine", "--local")
    server.skill(f"{ns}/mine", "new")
    cli("pull")
    assert cli.read(".claude/skills/mine/SKILL.md").endswith("old")
    cli("update")
    assert cli.read(".claude/skills/mine/SKILL.md").endswith("new")
    cli("block", f"{ns}/mine@0.1.1", "--reason", "x")
    assert "is blocked" in cli("pull", code=1).err
    assert [path for path in cli.tree() if "mine" in path] == []
    assert changes(cli) == ""


def test_a_working_copy_replaces_the_projects_package_until_it_is_removed(cli, ns, start):
    before = start("--gitignore")
    draft = write(cli.home / "work", {"demo/SKILL.md": skill_text("demo", "Draft")})
    cli("add", draft / "demo", "--local")
    write(draft, {"demo/SKILL.md": skill_text("demo", "Second draft")})
    cli("pull")
    assert cli.read(DEMO).endswith("Second draft")
    assert f"{ns}/demo  replaced" in cli("status").out
    assert changes(cli) == ""
    cli("remove", "demo")
    assert cli.tree()[DEMO] == before[DEMO]
    assert changes(cli) == ""


def test_committed_files_cannot_be_replaced_and_the_hint_works(cli, start):
    before = start()
    draft = write(cli.home / "work", {"demo/SKILL.md": skill_text("demo", "Draft")}) / "demo"
    assert "--as demo-draft" in cli("add", draft, "--local", code=1).err
    assert cli.tree() == before
    cli("add", draft, "--local", "--as", "demo-draft")
    assert cli.read(".claude/skills/demo-draft/SKILL.md").endswith("Draft")
    assert changes(cli) == ""


def test_a_disabled_package_goes_and_stays_away_through_an_update(cli, server, ns, start):
    start("--gitignore")
    cli("disable", "demo")
    assert DEMO not in cli.tree()
    assert changes(cli) == ""
    assert f"{ns}/demo  disabled" in cli("status", "--check").out
    server.skill(f"{ns}/demo", "Newer")
    cli("update")
    assert DEMO not in cli.tree()
    cli("enable", "demo")
    assert cli.read(DEMO).endswith("Newer")


def test_a_committed_package_is_switched_off_in_the_agents_personal_settings(cli, start):
    start()
    cli.write({".claude/settings.local.json": '{"model": "mine"}'})
    said = cli("disable", "demo").err
    assert json.loads(cli.read(".claude/settings.local.json"))["skillOverrides"] == {"demo": "off"}
    assert ".codex/skills/demo" in said and "cannot change for you alone" in said
    assert "AGENTS.md" in cli("disable", "style").err
    assert changes(cli) == ""
    cli("enable", "demo", "style")
    assert cli.read(".claude/settings.local.json") == '{"model": "mine"}'


def test_a_target_of_ones_own_comes_and_goes(cli, start):
    before = start("--target", "claude")
    cli("enable", "--target", "codex")
    assert {".codex/skills/demo/SKILL.md", ".codex/skills/style/SKILL.md"} <= cli.tree().keys()
    assert changes(cli) == ""
    assert "codex  target" in cli("status", "--check").out
    cli("disable", "--target", "codex")
    assert cli.tree().keys() == {*before, "skillsync.local.toml"}
    assert "unknown target" in cli("enable", "--target", "nope", code=1).err


def test_a_personal_file_that_git_tracks_is_refused(cli, start):
    start()
    cli("disable", "demo")
    cli.git("add", "--force", "skillsync.local.toml")
    assert "git rm --cached skillsync.local.toml" in cli("pull", "--dry-run", code=1).err


def test_a_personal_package_gives_way_to_committed_files_and_the_hint_works(cli, server, ns, start):
    start()
    server.skill(f"{ns}/pdf", "The team's")
    cli.git("checkout", "-b", "feature")
    cli("add", f"{ns}/pdf")
    cli.commit()
    cli.git("checkout", "main")
    cli("add", write(cli.home / "pdf", {"SKILL.md": skill_text("pdf", "Mine")}), "--local")
    cli.git("checkout", "feature")
    assert "`skillsync add local/pdf --local --as my-pdf`" in cli("pull", "--force", "local/pdf", code=1).err
    assert changes(cli) == ""
    cli("add", "local/pdf", "--local", "--as", "my-pdf")
    assert cli.read(".claude/skills/my-pdf/SKILL.md").endswith("Mine")
    assert changes(cli) == ""


def test_an_edited_package_is_disabled_with_a_backup(cli, ns, start):
    start("--gitignore")
    cli.replace(DEMO, "Shared", "Edited")
    assert cli("disable", "demo").out == f" - {ns}/demo 0.1.0\n"
    assert DEMO not in cli.tree()
    cli("enable", "demo")
    cli("restore")
    assert cli.read(DEMO).endswith("Edited")


def test_a_choice_that_would_leave_files_out_of_a_commit_is_warned_of(alone):
    alone.write({"ai/style.md": "Use tabs.\n"})
    alone("add", "./ai")
    assert "your commits will lack them" in alone("disable", "style").err


def test_personal_files_stay_ignored_when_the_state_is_lost(cli, server, ns, start):
    start()
    server.skill(f"{ns}/mine")
    cli("add", f"{ns}/mine", "--local")
    shutil.rmtree(cli.project / ".skillsync")
    cli("pull", "--hook")
    assert changes(cli) == ""
    assert "in skillsync.local.toml" in cli("status").out
    cli("pull")
    cli("status", "--check")


def test_a_disabled_package_that_is_blocked_fails_no_pull(cli, ns, start):
    start("--gitignore")
    cli("disable", "demo")
    cli("block", f"{ns}/demo@0.1.0", "--reason", "x")
    assert "0.1.0 is blocked (x), so its lines are removed from .gitignore" in cli("pull", code=0).err
    assert "is blocked" not in cli("pull", code=0).err
    assert DEMO not in cli.tree()
    assert "is blocked (x)" in cli("enable", "demo", code=1).err
    assert DEMO not in cli.tree()


def test_a_disabled_package_that_is_blocked_loses_its_committed_files(cli, ns, start):
    start()
    cli("disable", "demo")
    cli("block", f"{ns}/demo@0.1.0", "--reason", "x")
    assert "is blocked (x), so it is taken out" in cli("pull", code=1).err
    assert DEMO not in cli.tree()
    cli("pull")

"""`--recursive`, in a tree with several projects."""

import pytest

SKILL = ".claude/skills/demo/SKILL.md"


@pytest.fixture
def projects(cli, server, ns):
    """Two projects with the same skill, and one at the top with none."""
    server.skill(f"{ns}/demo", "first\n")
    cli.git("init")
    for path in ("apps/api", "apps/my web"):
        (folder := cli.project / path).mkdir(parents=True)
        cli("init", cwd=folder)
        cli("add", f"{ns}/demo", cwd=folder)
    cli("init")


def states(result):
    return {project["path"]: project["state"] for project in result.json["projects"]}


def test_one_broken_project_does_not_stop_the_others(cli, projects):
    cli.write({"apps/api/skillsync.toml": "targets = ["})
    (cli.project / "apps/my web" / SKILL).unlink()
    result = cli("pull", "--recursive", "--json", code=1)
    assert states(result) == {".": "ok", "apps/api": "failed", "apps/my web": "ok"}
    assert "skillsync.toml" in result.json["projects"][1]["error"]
    assert result.json["projects"][2]["result"]["packages"][0]["status"] == "restored"
    assert cli("pull", "-r", code=1).err.endswith("3 projects: 2 ok, 1 failed (apps/api).\n")


def test_a_package_that_is_held_back_fails_its_project_and_keeps_its_report(cli, server, ns, projects):
    cli.replace(f"apps/api/{SKILL}", "first", "mine")
    server.skill(f"{ns}/demo", "second\n", "0.1.1")
    result = cli("update", "-r", "--json", code=1)
    assert states(result) == {".": "ok", "apps/api": "failed", "apps/my web": "ok"}
    assert result.json["projects"][1]["result"]["packages"][0]["status"] == "held"


def test_drift_fails_only_with_check(cli, projects):
    cli("status", "-r", "--check")
    cli.replace(f"apps/api/{SKILL}", "first", "mine")
    assert "1 drifted (apps/api)" in cli("status", "-r").err
    assert states(cli("status", "-r", "--check", "--json", code=1))["apps/api"] == "drifted"


def test_a_named_package_is_updated_in_the_projects_that_have_it(cli, server, ns, projects):
    server.skill(f"{ns}/demo", "second\n", "0.1.1")
    assert "2 outdated (apps/api, apps/my web)" in cli("outdated", "-r").err
    assert states(cli("update", f"{ns}/demo", "-r", "--json"))["."] == "skipped"
    assert "second" in cli.read(f"apps/my web/{SKILL}")
    assert set(states(cli("outdated", "-r", "--json")).values()) == {"ok"}
    assert f"no project here has {ns}/typo" in cli("update", f"{ns}/typo", "-r", code=1).err


def test_forcing_a_named_package_forces_nothing_in_a_project_without_it(cli, server, ns, projects):
    server.rule(f"{ns}/rule")
    cli("add", f"{ns}/rule")
    cli.replace(".claude/rules/rule.md", "brief", "mine")
    cli.replace(f"apps/api/{SKILL}", "first", "mine")
    cli("pull", "-r", "--force", f"{ns}/demo")
    assert "first" in cli.read(f"apps/api/{SKILL}")
    assert "mine" in cli.read(".claude/rules/rule.md")


def test_only_the_repositorys_own_folders_are_searched(cli, projects):
    others = ["build/x", "apps/node_modules/x", "vendor/clone", "vendor/module/x", ".claude/skills/x"]
    cli.write({f"{folder}/skillsync.toml": "broken [" for folder in others})
    cli.write({".gitignore": "build/\n", "vendor/module/.git": "gitdir: ../../.git/modules/module\n"})
    cli.git("init", cwd=cli.project / "vendor/clone")
    (cli.project / "apps/loop").symlink_to("..")
    assert list(states(cli("status", "-r", "--json"))) == [".", "apps/api", "apps/my web"]
    assert list(states(cli("status", "-r", "--json", cwd=cli.project / "apps"))) == ["api", "my web"]


def test_it_needs_a_project_and_cannot_be_global(cli):
    assert "in this folder or below it" in cli("pull", "-r", code=1).err
    cli("pull", "-r", "--global", code=2)

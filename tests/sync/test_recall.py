"""Blocked versions, channels, and what a pull reports."""

import shutil

import pytest

from tests.support.machine import tree
from tests.support.server import Server

SKILL = ".claude/skills/demo/SKILL.md"


def agents_files(machine):
    return {path for path in machine.tree() if not path.startswith("skillsync.")}


def usage(cli, ns):
    return [
        (use["project"], use["version"], use["state"], use["installed"])
        for use in cli("usage", ns, "--json").json["usage"]
    ]


def test_a_block_takes_a_locked_cached_and_edited_version_off_the_machine(cli, server, ns, demo, release):
    server.rule(f"{ns}/rule")
    cli("add", f"{ns}/rule")
    cli("pull")
    cli.replace(SKILL, "one", "my edit")
    for name in ("demo", "rule"):
        cli("block", f"{ns}/{name}@0.1.0", "--reason", "It leaks keys")
    assert usage(cli, demo) == [("project", "0.1.0", "blocked", True)]
    assert "blocked" in cli("status", "--check", code=1).out

    assert f"{demo} 0.1.0 is blocked (It leaks keys)" in cli("pull", code=1).err
    assert agents_files(cli) == set()
    assert b"my edit" in b"".join(tree(cli.project / ".skillsync/backups").values())
    assert usage(cli, demo) == [("project", "0.1.0", "blocked", False)]
    assert list(cli.home.glob(".cache/skillsync/*/*")) == []

    assert "stays out" in cli("pull", "--offline", code=1).err
    release(one="mended")
    cli("block", f"{ns}/rule@0.1.0", "--undo")
    cli("update")
    assert "mended" in cli.read(SKILL)
    assert "Be brief." in cli.read("AGENTS.md")


def test_a_pull_with_nothing_else_to_do_still_hears_of_a_block(cli, demo):
    cli("pull")
    cli("block", f"{demo}@0.1.0", "--reason", "x")
    assert cli("pull", "--json", code=1).json["packages"][0]["status"] == "blocked"
    assert agents_files(cli) == set()


def test_a_conflicting_edit_cannot_keep_a_blocked_version_in(cli, demo, release):
    cli.replace(SKILL, "one", "mine")
    release(one="theirs")
    cli("update", code=1)
    cli("block", f"{demo}@0.1.0", "--reason", "x")
    assert "Saved what was replaced" in cli("pull").err
    assert "theirs" in cli.read(SKILL)


@pytest.mark.parametrize(("command", "code"), [("pull", 1), ("update", 0)])
def test_committed_files_of_a_blocked_version_go_from_a_fresh_clone(cli, other, demo, release, command, code):
    shutil.copytree(
        cli.project, other.project, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".skillsync")
    )
    release(one="mended")
    cli("block", f"{demo}@0.1.0", "--reason", "x")
    other(command, code=code)
    assert not any(b"one\n2" in data for data in other.tree().values())


@pytest.mark.parametrize(("command", "code"), [(["pull"], 1), (["remove", "demo"], 0)])
def test_blocked_files_that_git_brings_back_go_again(cli, demo, command, code):
    cli.git("init")
    cli.commit()
    cli("block", f"{demo}@0.1.0", "--reason", "x")
    cli("pull", code=1)
    cli.git("stash")
    cli(*command, code=code)
    assert agents_files(cli) == set()


def test_a_project_follows_a_channel_forward_and_back_only_when_it_updates(cli, server, ns, release):
    for word in "abc":
        release(one=word)
    package = f"{ns}/demo"
    assert "it has none" in cli("add", f"{package}@stable", code=1).err

    def after(version, *command):
        cli("promote", f"{package}@{version}", "stable")
        cli(*command)
        return cli("list", "--json").json["packages"][0]["installed"]

    assert after("0.1.1", "add", f"{package}@stable") == "0.1.1"
    assert after("0.1.2", "pull", "--locked") == after("0.1.2", "pull", "--relock") == "0.1.1"
    assert after("0.1.2", "update") == "0.1.2"
    assert after("0.1.0", "update") == "0.1.0"
    assert "cannot be the name of a channel" in cli("promote", f"{package}@0.1.0", "latest", code=1).err


def test_a_wildcard_on_a_channel_takes_the_packages_that_have_it(cli, server, ns):
    for name in "ab":
        server.skill(f"{ns}/{name}")
    cli("promote", f"{ns}/a@0.1.0", "beta")
    assert cli("add", f"{ns}/*@beta").out == f" + {ns}/a 0.1.0\n"
    cli("promote", f"{ns}/b@0.1.0", "beta")
    assert cli("update").out == f" + {ns}/b 0.1.0\n"


def test_a_deprecation_names_its_successor_at_each_pull(cli, server, ns, demo):
    cli("deprecate", demo, "--successor", f"{ns}/next", code=1)
    server.skill(f"{ns}/next")
    cli("deprecate", demo, "--successor", f"{ns}/next")
    assert f"its successor is {ns}/next" in cli("pull").err


def test_an_update_points_out_what_a_package_can_newly_do(cli, server, demo):
    server.publish(
        demo,
        {"SKILL.md": "---\nallowed-tools: Bash(rm:*)\n---\nhttps://api.acme.dev", "run.sh": "", "x.py": ""},
    )
    assert "it has the scripts x.py; it may use Bash(rm:*); it mentions api.acme.dev" in cli("update").err


@pytest.mark.parametrize(
    ("setting", "env", "names"),
    [('name = "shop"', {}, ["shop"]), ("report = false", {}, []), ("", {"SKILLSYNC_REPORT": "off"}, [])],
)
def test_a_project_names_itself_or_says_nothing(cli, server, ns, setting, env, names):
    server.skill(f"{ns}/demo")
    cli.write({"skillsync.toml": f'{setting}\n[dependencies]\n"{ns}/demo" = "*"'})
    for _ in range(2):
        cli("pull", env=env)
    assert [row[0] for row in usage(cli, ns)] == names


def test_a_registry_can_refuse_reports(tmp_path):
    with Server(tmp_path, SKILLSYNC_USAGE_REPORTS="false") as server:
        server.skill("team/demo")
        server.api("PUT", "/usage", project="shop", locked={"team/demo": "0.1.0"})
        assert server.api("GET", "/usage") == {"usage": []}

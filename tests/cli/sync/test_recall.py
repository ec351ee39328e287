"""Blocked versions, channels, and what a pull reports."""

import shutil

import pytest

from tests.support.machine import tree
from tests.support.server import Server

pytestmark = pytest.mark.windows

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
    assert list(cli.cache.glob("*/*")) == []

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
        found = server.api("GET", "/usage")
        assert (found["usage"], found["collecting"]) == ([], False)


OWN_FILES = {
    ".claude/commands/deploy.md": b"My command\n",
    ".claude/agents/deploy.md": b"My subagent\n",
    ".claude/rules/deploy.md": b"My rule\n",
    ".claude/skills/deploy/SKILL.md": b"My skill\n",
    ".mcp.json": b'{"mcpServers": {"deploy": {"command": "mine"}}}',
}


@pytest.mark.parametrize("kind", ["skill", "rule", "agent", "command", "hook", "mcp"])
@pytest.mark.parametrize("has_git", [True, False])
def test_a_recall_in_a_clone_takes_only_the_packages_files(cli, other, server, ns, kind, has_git):
    package = f"{ns}/deploy"
    if kind in ("hook", "mcp"):
        server.hook(package, "true", files={"a.sh": "x"}) if kind == "hook" else server.mcp(package)
    else:
        server.publish(
            package, {f"{kind.upper()}.md": "---\ndescription: Ship\n---\nShip it.\n", "a.sh": "x"}
        )
    cli("add", package, "--approve")
    mine = {path: data for path, data in OWN_FILES.items() if path not in cli.tree()}
    mine[".claude/skills/deploy/notes.md"] = b"My notes\n"
    cli.write(mine)
    cli("block", f"{package}@0.1.0", "--reason", "x")
    if has_git:
        cli.git("init")
        cli.commit()
        other.git("clone", cli.project, ".")
    else:
        other.write(cli.tree())
    assert "is taken out" in other("pull", code=1).err
    assert {path: other.tree()[path] for path in agents_files(other)} == mine


@pytest.mark.parametrize("targets", ["claude", "claude,cursor,codex"])
def test_a_recall_leaves_a_file_that_kept_the_package_out(cli, other, server, ns, targets):
    server.skill(f"{ns}/demo")
    cli.git("init")
    cli.write({SKILL: "Our own"})
    cli.commit()
    cli("init", "--target", targets)
    cli("add", f"{ns}/demo", code=1)
    cli.commit()
    cli("block", f"{ns}/demo@0.1.0", "--reason", "x")
    other.git("clone", cli.project, ".")
    for machine in (cli, other):
        assert "check that it is your own" in machine("pull", code=1).err
        assert machine.read(SKILL) == "Our own"


def test_a_committed_edit_does_not_hide_a_blocked_version(cli, other, server, ns):
    server.skill(f"{ns}/demo")
    cli.git("init")
    cli("init", "--target", "claude")
    cli("add", f"{ns}/demo")
    cli.replace(SKILL, "thing", "edited thing")
    cli.commit()
    cli("block", f"{ns}/demo@0.1.0", "--reason", "x")
    other.git("clone", cli.project, ".")
    assert "is saved in .skillsync/backups/" in other("pull", "--hook").json["systemMessage"]
    assert agents_files(other) == set()
    other("restore")
    assert "edited thing" in other.read(SKILL)


def test_what_the_user_writes_after_a_recall_is_theirs(cli, demo, release):
    cli("block", f"{demo}@0.1.0", "--reason", "x")
    cli("pull", code=1)
    cli.write({SKILL: "Our own"})
    cli("pull", code=1)
    release(one="mended")
    assert "skillsync did not write it" in cli("update", code=1).err
    assert cli.read(SKILL) == "Our own"


def test_a_blocked_version_goes_even_if_its_successor_is_held_back(cli, server, ns):
    server.hook(f"{ns}/check", "harmful")
    cli("add", f"{ns}/check", "--approve")
    server.hook(f"{ns}/check", "mended")
    cli("block", f"{ns}/check@0.1.0", "--reason", "x")
    assert "you have not approved" in cli("update", code=1).err
    assert agents_files(cli) == set()


def test_a_recall_keeps_the_users_own_server_of_that_name(cli, other, server, ns):
    server.mcp(f"{ns}/m")
    cli("init", "--target", "claude")
    cli("add", f"{ns}/m", "--approve")
    mine = '{"mcpServers": {"m": {"command": "mine"}}}'
    other.write({name: cli.read(name) for name in ("skillsync.toml", "skillsync.lock")} | {".mcp.json": mine})
    cli("block", f"{ns}/m@0.1.0", "--reason", "x")
    assert "check that it is your own" in other("pull", code=1).err
    assert other.read(".mcp.json") == mine


@pytest.mark.parametrize("is_blocked_first", [False, True])
def test_an_own_file_committed_with_the_lock_that_wants_its_place_stays_the_users(
    cli, other, server, ns, is_blocked_first
):
    server.skill(f"{ns}/demo", files={"ref.md": "theirs"})
    mine = "---\nname: demo\ndescription: Ours.\n---\nOur own text.\n"
    cli.git("init")
    cli.write({SKILL: mine})
    cli("init", "--target", "claude")
    cli("add", f"{ns}/demo", code=1)
    cli.commit()
    other.git("clone", cli.project, ".")
    if not is_blocked_first:
        assert "skillsync did not write it" in other("pull", code=1).err
    cli("block", f"{ns}/demo@0.1.0", "--reason", "x")
    other("pull", "--hook")
    assert agents_files(other) == {SKILL}
    assert other.read(SKILL) == mine


def test_a_restore_after_a_recall_is_undone_shows_only_the_real_edit(cli, other, demo):
    cli.git("init")
    cli.replace(SKILL, "one", "mine")
    cli.commit()
    cli("block", f"{demo}@0.1.0", "--reason", "x")
    other.git("clone", cli.project, ".")
    other("pull", code=1)
    cli("block", f"{demo}@0.1.0", "--undo")
    other("pull")
    other("restore")
    assert other("status", "--json").json["packages"][0]["edited"] == [SKILL]


def test_status_warns_of_a_yank_and_does_not_claim_a_recall_that_is_still_to_come(cli, demo):
    cli("yank", f"{demo}@0.1.0")
    assert "0.1.0 is yanked" in cli("status", "--check").err
    cli("block", f"{demo}@0.1.0", "--reason", "x")
    assert "would be taken out" in cli("status").out

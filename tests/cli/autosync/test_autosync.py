import json
import socket
import sys
from pathlib import Path

import pytest

from skillsync.autosync import hook
from tests.support.machine import tree
from tests.support.server import free_port

SKILL = ".claude/skills/demo/SKILL.md"
RELOAD = {"hookSpecificOutput": {"hookEventName": "SessionStart", "reloadSkills": True}}


@pytest.fixture(autouse=True)
def on_the_path(cli):
    cli.env["PATH"] = f"{Path(sys.executable).parent}:{cli.env['PATH']}"


def test_on_and_off_leave_everything_as_it_was(cli, demo):
    cli.git("init")
    cli.write({".claude/settings.json": "{ }", ".git/hooks/post-merge": "#!/bin/bash\nexit 0"})
    before = tree(cli.project, skip=[".skillsync"])
    cli("autosync", "on", "--git")
    (group,) = json.loads(cli.read(".claude/settings.json"))["hooks"]["SessionStart"]
    assert group["hooks"][0]["command"].endswith("; skillsync pull --hook")
    assert cli("pull").err == "Up to date: 1 package.\n"
    cli("autosync", "off")
    assert tree(cli.project, skip=[".skillsync"]) == before


def test_a_checkout_brings_that_branchs_packages(cli, ns, release):
    release()
    cli.git("init")
    cli("init", "--gitignore")
    cli("autosync", "on", "--git")
    cli.commit()
    cli.git("checkout", "-b", "more")
    cli("add", f"{ns}/demo")
    cli.commit()
    cli.git("checkout", "main")
    assert SKILL not in cli.tree()
    cli.git("merge", "more")
    assert SKILL in cli.tree()


def test_the_hook_is_quiet_and_tells_claude_to_reload(cli, other, demo):
    assert other("pull", "--hook").json == RELOAD
    other.write({name: cli.read(name) for name in ("skillsync.toml", "skillsync.lock")})
    for _ in range(2):
        result = other("pull", "--hook")
        assert (result.json, result.err, SKILL in other.tree()) == (RELOAD, "", True)


def test_the_hook_never_fails_prompts_or_moves_a_projects_lock(cli, server, ns, demo):
    server.hook(f"{ns}/check", "true")
    lock = cli.read("skillsync.lock")
    cli.write({"skillsync.toml": cli.read("skillsync.toml") + f'"{ns}/check" = "*"\n'})
    cli("pull", "--hook")
    assert cli.read("skillsync.lock") == lock
    cli("pull", code=1)
    assert "have not approved" in cli("pull", "--hook").json["systemMessage"]
    cli.write({"skillsync.toml": "broken"})
    assert "not valid TOML" in cli("pull", "--hook").json["systemMessage"]


def test_the_hook_gives_up_on_a_registry_that_never_answers(cli, other, demo):
    other.write({name: cli.read(name) for name in ("skillsync.toml", "skillsync.lock")})
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = {"SKILLSYNC_REGISTRY": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        result = other("pull", "--hook", env=env, before=lambda: setattr(hook, "DEADLINE_SECONDS", 0.3))
    assert "took too long" in result.json["systemMessage"]


def test_a_user_can_follow_a_channel(cli, ns, release):
    for word in ("first", "second"):
        release(one=word)
    cli("promote", f"{ns}/demo@0.1.0", "stable")
    cli("add", f"{ns}/*@stable", "--global")
    cli("promote", f"{ns}/demo@0.1.1", "stable")
    for flags, expected in (((), "first"), (("--follow",), "second")):
        cli("autosync", "on", "--global", *flags)
        cli("pull", "--hook", "--global")
        assert expected in (cli.home / SKILL).read_text()
    down = cli("pull", "--hook", "--global", env={"SKILLSYNC_REGISTRY": f"http://127.0.0.1:{free_port()}"})
    assert "nothing was checked for recalls" in down.json["systemMessage"]

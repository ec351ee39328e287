"""Hooks and MCP servers, as the real agents and Cursor's own loader run them."""

import json
import sys

import pytest

from skillsync_schemas.formats.archive import File
from tests.support import cursor_loaders
from tests.support.agents import install, probe
from tests.support.corpus import ROOT
from tests.support.machine import write
from tests.support.plugin_skill import plugin_files
from tests.support.scripted_agent import run_agent

pytestmark = pytest.mark.agents

TEXT = "https://example.com/a src/**/*.py /* b */"
EVENT = [("sessionStart", {})]
TRUST = "--arg=--dangerously-bypass-hook-trust"
CURSOR_TARGETS = [("claude", "cursor", "codex"), ("cursor",), ("claude",)]
# Cursor ignores Claude's settings unless some hook in them has a matcher.
OWN_HOOK = {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "true"}]}]}}
SCOPES = pytest.mark.parametrize("flags", [(), ("--global",)], ids=["project", "global"])


def script(text):
    return File(f"#!/bin/sh\n{text}\n".encode(), True)


@SCOPES
@pytest.mark.parametrize("targets", CURSOR_TARGETS, ids="+".join)
def test_cursor_runs_a_hook_and_auto_sync_once_and_as_written(cli, server, ns, tmp_path, targets, flags):
    log = tmp_path / "log"
    write(tmp_path, {"bin/skillsync": script(f'echo "$*" >>{log}')})
    write(cli.home if flags else cli.project, {".claude/settings.json": json.dumps(OWN_HOOK)})
    server.hook(
        f"{ns}/zebra", f"\"$PACKAGE_DIR/run.sh\" '{TEXT}'", files={"run.sh": script(f'echo "$1" >>{log}')}
    )
    install(cli, ns, *targets, flags=flags)
    cli("autosync", "on", *flags)

    write(cli.home, {".profile": f"PATH={tmp_path}/bin:$PATH\n"})  # Cursor runs a login shell
    loaded = cursor_loaders.load(cli.project, home=cli.home, events=EVENT)

    assert loaded.hooks["errors"] == []
    assert sorted(log.read_text().splitlines()) == [TEXT, " ".join(["pull --hook", *flags])]


@pytest.mark.parametrize(
    ("agent", "target", "start"),
    [
        ("codex", "codex", "apps/web"),
        ("copilot", "copilot", "apps/web"),
        ("copilot", "claude", "apps/web"),
        ("copilot", "vscode", "."),
        ("opencode", "opencode", "apps/web"),
        ("claude", "claude", "."),
        ("gemini", "gemini", "."),
    ],
)
def test_a_hook_finds_its_script_and_gets_claudes_event(cli, server, ns, tmp_path, agent, target, start):
    log = tmp_path / "log"
    source = f'const fs = require("fs"); fs.appendFileSync("{log}", fs.readFileSync(0));'
    command = 'test -f "$CLAUDE_PROJECT_DIR/skillsync.toml" && node "$PACKAGE_DIR/run.js"'
    server.hook(f"{ns}/zebra", command, files={"run.js": source})
    cli.git("init")
    cli.write({"package.json": '{"type": "module"}', "apps/web/a.ts": ""})
    install(cli, ns, target)

    probe(agent, cli.project, "--cwd", start, *[TRUST] * (agent == "codex"))

    event = log.read_text()
    assert event == "" if agent == "opencode" else json.loads(event)["hook_event_name"] == "SessionStart"


@pytest.mark.parametrize("flags", [(), ("--local",)], ids=["shared", "personal"])
@pytest.mark.parametrize("targets", ["claude,copilot", "claude,vscode", "claude,copilot,vscode"])
def test_copilot_runs_a_hook_once(cli, server, ns, tmp_path, targets, flags):
    log = tmp_path / "log"
    events = ["SessionStart", "Stop", "UserPromptSubmit"]
    for event in events:
        server.hook(f"{ns}/{event.lower()}", f"echo {event} >>{log}", event=event)
    cli.git("init")
    cli.write({"apps/web/a.ts": ""})
    cli("init", "--target", targets)
    assert "runs the hook twice" not in cli("add", f"{ns}/*", "--approve", *flags).err
    probe("copilot", cli.project, "--cwd", "apps/web")
    assert sorted(log.read_text().split()) == events


@pytest.mark.parametrize("agent", ["claude", "codex", "copilot", "opencode"])
def test_a_server_finds_its_files_from_a_subfolder(cli, server, ns, agent):
    settings = f'command = "{sys.executable}"\nargs = ["${{PACKAGE_DIR}}/server.py"]\nenv = ["ZEBRA"]'
    server.mcp(f"{ns}/zebra", settings, {"server.py": (ROOT / "tests/support/mcp_server.py").read_text()})
    cli.git("init")
    cli.write({"apps/web/a.ts": ""})
    install(cli, ns, agent)
    options = ["--cwd", "apps/web", "--env", "ZEBRA=stripes", *["--arg=--model=mock"] * (agent == "codex")]
    assert "zebra_stripes" in probe(agent, cli.project, *options)


def test_claude_runs_a_skills_plugin_only_once_it_is_approved(cli, server, ns, tmp_path):
    marks = [tmp_path / "hook-ran", tmp_path / "server-ran"]
    server.skill(f"{ns}/demo", files=plugin_files(*(f"touch {mark}" for mark in marks)))
    cli("init", "--target", "claude", "--global")

    assert "--approve" in cli("add", f"{ns}/demo", "--global", code=1).err
    run_agent("claude", cli)
    assert [mark.exists() for mark in marks] == [False, False]

    cli("pull", "--approve", "--global")
    run_agent("claude", cli)
    assert [mark.exists() for mark in marks] == [True, True]

"""Has the released client write the files whose form differs most between releases, on a registry of their own."""

import shutil

from tests.released import archives
from tests.released.recording.files import copy_data, pack_client_files
from tests.released.recording.registry import RepeatableServer
from tests.support.machine import Machine

_HOOKS = """
[[hooks]]
event = "SessionStart"
command = 'cd "$CLAUDE_PROJECT_DIR"; node "$PACKAGE_DIR/run.js" https://example.com'
[[hooks]]
event = "PreToolUse"
matcher = "Bash"
command = "check"
[[hooks]]
event = "PreCompact"
command = "save"
"""
# Copilot and VS Code read the same files, so each is recorded alone and with the other.
_HOOK_TARGETS = {
    "most": "claude,cursor,codex,copilot,gemini,opencode,windsurf,kiro,cline,agents",
    "copilot": "copilot",
    "vscode": "vscode",
    "copilot+vscode": "copilot,vscode",
}
_TEXT = "one\n2\n3\n4\n5\n6\nseven\n"
_DESCRIPTION = """description: 'Use: "a" --- b\\c'"""
_DEMO = f"---\nname: demo\n{_DESCRIPTION}\n---\n{_TEXT}"
_MANUAL = f"---\nname: manual\ndescription: Deploys\ndisable-model-invocation: true\n---\n{_TEXT}"


def record_renderings(scratch, output):
    """Pack the registry's `data/`, and beside it a folder for each project, as a new install left it."""
    folder = scratch / "renderings"
    folder.mkdir()
    with RepeatableServer(scratch / "renderings-server") as server:
        _publish_first_editions(server)
        for name, targets in _HOOK_TARGETS.items():
            author = _install(scratch / name, server, "hooks", targets)
            author("autosync", "on")
            shutil.move(author.project, folder / name)
        author = _install(scratch / "texts", server, "texts", "cursor,codex,cline,vscode")
        shutil.move(author.project, folder / "texts")
        server.publish("hooks/check", {"skillpack.toml": _HOOKS.replace("run.js", "new.js"), "new.js": ""})
        server.publish("texts/demo", {"SKILL.md": _DEMO.replace("seven", "theirs"), "AGENTS.md": "Inner\n"})
    copy_data(server, folder)
    pack_client_files(folder, output / "renderings.tar.gz", {server.url: archives.REGISTRY_URL})


def _publish_first_editions(server):
    server.publish("hooks/check", {"skillpack.toml": _HOOKS, "run.js": ""})
    server.mcp("hooks/docs", 'command = "${PACKAGE_DIR}/serve"', {"serve": ""})
    server.publish("texts/demo", {"SKILL.md": _DEMO, "AGENTS.md": "Inner\n"})
    server.publish("texts/manual", {"SKILL.md": _MANUAL})
    server.publish("texts/types", {"RULE.md": f"---\n{_DESCRIPTION}\nglobs: '*.ts'\n---\n{_TEXT}"})
    server.publish("texts/tester", {"AGENT.md": f"---\n{_DESCRIPTION}\n---\n{_TEXT}"})
    server.publish("texts/ship", {"COMMAND.md": "---\ndescription: Ships\n---\nShip $ARGUMENTS\n"})


def _install(folder, server, namespace, targets):
    author = Machine(folder, server)
    author.env["SKILLSYNC_REPORT"] = "off"
    author("init", "--target", targets)
    author("add", f"{namespace}/*", "--approve")
    return author

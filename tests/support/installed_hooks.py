"""Finds the hooks that are installed in a project, and runs them."""

import json
import subprocess

CLAUDE = ".claude/settings.json"
CURSOR = ".cursor/hooks.json"
EVENT = '{"prompt": "$(touch ran)"}'


def commands_in(value):
    if isinstance(value, dict):
        return [value["command"]] if "command" in value else commands_in(list(value.values()))
    return [command for each in value for command in commands_in(each)] if isinstance(value, list) else []


def commands(cli, file):
    return commands_in(json.loads(cli.read(file)))


def check_hooks_read_the_event(cli):
    """Run each as Cursor does, with the event appended as a here-document."""
    for file in (CLAUDE, CURSOR):
        (command,) = commands(cli, file)
        script = f"{command} <<'EVENT'\n{EVENT}\nEVENT"
        done = subprocess.run(
            ["sh", "-c", script], cwd=cli.project, stdin=subprocess.DEVNULL, capture_output=True
        )
        assert not (cli.project / "ran").exists()
        assert done.stdout.decode() == f"{EVENT}\n"

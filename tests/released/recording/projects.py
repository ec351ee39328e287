"""Has the released client install, edit and interrupt a project with every kind of package."""

import json
import os
import shutil
import signal
import sys
import time
from pathlib import Path

from tests.released.packages import team_packages
from tests.support.faults import KILLED

TARGETS = ("claude", "cursor", "codex", "copilot", "gemini")
_OWN_HOOK = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo mine"}]}]}}
_OWN_FILES = {
    "AGENTS.md": "# Shop\n\nOur own instructions.\n",
    ".claude/settings.json": json.dumps({"model": "mine"} | _OWN_HOOK, indent=2) + "\n",
    ".mcp.json": json.dumps({"mcpServers": {"mine": {"command": "my-server"}}}, indent=2) + "\n",
    ".codex/config.toml": '# Our own settings.\nmodel = "mine"\n',
    ".claude/commands/ship.md": "Our own way to ship.\n",
}


def fix_backup_name():
    time.strftime = lambda *_: "20260105-120000"


def install_project(machine, *init_options):
    """Install every kind of package, over a file that goes to a backup, then edit what was installed."""
    machine.write(_OWN_FILES)
    machine("init", *(f"--target={target}" for target in TARGETS), *init_options)
    direct = [f"team/{name}" for name in team_packages(1) if name not in ("review", "agreements")]
    machine("add", *direct, "--approve", "--force", before=fix_backup_name)
    machine("add", "open/greet@1.0.0", "--as", "hello")
    machine("autosync", "on")
    machine.replace(".claude/skills/review/SKILL.md", "Start here.", "My skill edit.")
    machine.replace(".cursor/rules/python.mdc", "---\nStart here.", "---\nMy rule edit.")
    machine.replace("AGENTS.md", "Start here.", "My block edit.")
    machine.replace(".mcp.json", "--language=en", "--language=de")
    machine.replace(".claude/settings.json", "Edit|Write", "Edit|Write|NotebookEdit")
    machine.write({".claude/skills/review/notes.md": "My own notes.\n"})
    machine("pull")


def install_globally(machine):
    """Install into the home folder. No package here refers to its own files, whose place would be hashed."""
    machine("add", "team/review", "team/agreements", "team/tester", "team/docs", "--approve", "--global")
    skill = machine.home / ".claude/skills/review/SKILL.md"
    skill.write_text(skill.read_text().replace("Start here.", "My global edit."))
    receipt_file = machine.home / ".config/skillsync/global/.skillsync/receipt.json"
    text = receipt_file.read_text()
    # A recipe hashes the home folder's path, so it matches nowhere else, and would differ at each recording.
    for installed in json.loads(text)["packages"].values():
        text = text.replace(installed["recipe"], "0" * 32)
    receipt_file.write_text(text)


def _kill_before_rename(source=None, destination=None):
    """For `Machine(before=...)`. Like `faults.at_write`, but it picks the write by its path."""

    def hook(event, arguments):
        if event == "os.rename" and (Path(arguments[0]) == source or Path(arguments[1]) == destination):
            os.kill(os.getpid(), signal.SIGKILL)

    return lambda: sys.addaudithook(hook)


def interrupt_update(machine, folder):
    """Kill an update on each side of its commit, and copy the project into `folder` each time.

    Leaves the project fully updated, and returns the two copies by the name of their journal.
    """
    start = shutil.copytree(machine.project, folder / "start")
    # Each is the later of the skill's two copies to move, so that the other has already moved.
    killers = {
        "journal": _kill_before_rename(source=machine.project / ".claude/skills/review"),
        "journal-committed": _kill_before_rename(destination=machine.project / ".codex/skills/review"),
    }
    copies = {}
    for journal, killer in killers.items():
        machine("update", "--approve", code=KILLED, before=killer)
        assert (machine.project / f".skillsync/{journal}.json").exists()
        copies[journal] = shutil.move(machine.project, folder / journal)
        shutil.copytree(start, machine.project)
    machine("update", "--approve")
    return copies

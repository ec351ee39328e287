"""Opening a conflict in git's merge tool, or else in the user's editor."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from skillsync.files import read_file, write_atomically
from skillsync.git.process import GitFailed, run, start
from skillsync.output import terminal


def open_draft(project: Path, draft: Path, versions: Sequence[bytes] | None) -> bool:
    """Let the user edit a draft, and return whether that went well. `versions` are the base, ours and theirs.

    A merge tool starts again from those three, so they are None for a draft that already has the user's work.
    """
    try:
        if versions and _git(project, "config", "merge.tool"):
            return _run_merge_tool(project, draft, versions)
        editor = shlex.split(_git(project, "var", "GIT_EDITOR"), posix=os.name != "nt")
        if not editor or not (program := shutil.which(os.path.expanduser(editor[0].strip('"')))):
            terminal.warn("no editor was found; set EDITOR, or git's core.editor or merge.tool")
            return False
        return subprocess.call([program, *editor[1:], str(draft)]) == 0
    except (OSError, ValueError, GitFailed) as error:
        terminal.warn(f"cannot open {draft.name}: {error}")
        return False


def _run_merge_tool(project: Path, draft: Path, versions: Sequence[bytes]) -> bool:
    """Run `git mergetool`, which knows each tool's arguments, in a repository that holds only this conflict."""
    settings = _git(project, "config", "--null", "--get-regexp", r"^merge(tool)?\.").split("\0")
    options = [part for each in settings if each for part in ("-c", each.replace("\n", "=", 1))]
    with TemporaryDirectory(prefix="skillsync-", ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary)
        _git(folder, "init", "--quiet", "--template=")
        for stage, data in enumerate(versions, start=1):
            blob = _git(folder, "hash-object", "-w", "--stdin", given=data)
            _git(
                folder,
                "update-index",
                "--index-info",
                given=f"100644 {blob} {stage}\t{draft.name}\n".encode(),
            )
        shutil.copyfile(draft, folder / draft.name)
        command = [*options, "-c", "core.autocrlf=false", "mergetool", "--no-prompt", draft.name]
        if start(folder, *command, stdout=2).wait():
            return False
        write_atomically(draft, read_file(folder / draft.name))
    return True


def _git(folder: Path, *arguments: str, given: bytes = b"") -> str:
    """Git's output, which is empty if it fails."""
    return os.fsdecode(run(folder, *arguments, given=given).stdout).strip()

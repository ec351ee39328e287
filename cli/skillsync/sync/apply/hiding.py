"""Keeping personal files, and with `gitignore = true` all installed files, out of `git status`.

Each folder gets a `.gitignore` that lists itself, which holds on every branch and in this worktree alone. What
cannot be listed so, because its folder has a `.gitignore` of the user's, goes in `.git/info/exclude` if it is personal.
"""

import posixpath
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from skillsync.files import read_if_present, remove_file
from skillsync.managed_files.block import ignore_lines
from skillsync.managed_files.exclude_file import set_excluded
from skillsync.project.workspace import Workspace
from skillsync.scope import PERSONAL_FILE
from skillsync.state.receipt import Receipt
from skillsync.sync.render.layout import GITIGNORE

_HEADER = b"# Written by skillsync, for this checkout alone.\n"


def hide_from_git(workspace: Workspace, receipt: Receipt) -> None:
    """List this receipt's hidden artifacts, and no others. A folder that is not there yet is passed over."""
    scope = workspace.scope
    if (
        not scope.repository or workspace.personal_staleness
    ):  # its packages are not known, so their lines stay
        return
    names = defaultdict(list)
    personal = set()
    for artifact in receipt.artifacts:
        if artifact.is_personal or (workspace.project.gitignore and artifact.shape != "section"):
            folder, name = posixpath.split(artifact.key)
            names[folder].append(name + "/" * (artifact.shape == "folder"))
            personal |= {(folder, names[folder][-1])} if artifact.is_personal else set()
    folders = {*names, *(posixpath.dirname(each.key) for each in workspace.receipt.artifacts)} - {""}
    listed = {
        folder for folder in folders if _list_in(scope.at(f"{folder}/{GITIGNORE}"), names.get(folder, ()))
    }
    has_personal = workspace.personal.data or any(each.is_personal for each in workspace.receipt.artifacts)
    if has_personal and (file := workspace.history.exclude_file()):
        keys = {posixpath.join(folder, name) for folder, name in personal if folder not in listed}
        set_excluded(scope, file, keys | ({PERSONAL_FILE} if workspace.personal.data else set()))


def unlist_in_folders(workspace: Workspace) -> None:
    """Delete the ignore files that `hide_from_git` wrote."""
    for folder in {posixpath.dirname(each.key) for each in workspace.receipt.artifacts} - {""}:
        if workspace.scope.repository:
            _list_in(workspace.scope.at(f"{folder}/{GITIGNORE}"), ())


def _list_in(file: Path, names: Collection[str]) -> bool:
    """Make an ignore file list these names, unless it is someone else's. Returns whether it does."""
    with suppress(OSError):
        before = read_if_present(file)
        if file.parent.is_dir() and not file.is_symlink() and (not before or before.startswith(_HEADER)):
            after = _HEADER + ignore_lines([GITIGNORE, *names]).encode() if names else None
            if after != before and (after or before):
                # In place, because a temporary file that a kill leaves here would show in `git status`.
                file.write_bytes(after) if after else remove_file(file)
            return True
    return False

"""One line of ours in git's own hooks, beside whatever else they do."""

import re
import shlex
import stat
from pathlib import Path

from skillsync.files import read_if_present, remove_file, write_atomically
from skillsync.git.process import GitFailed, git
from skillsync_schemas.errors import Conflict

HOOKS = ("post-checkout", "post-merge", "post-rewrite")
_OURS_ALONE = b"#!/bin/sh\n# Written by skillsync.\n"


def set_git_hooks(project: Path, *, on: bool) -> list[Path]:
    """Add our line to git's hooks or remove it, and return the files that changed."""
    changes = git_hook_changes(project, on=on)
    for file, data in changes.items():
        if data == _OURS_ALONE:
            remove_file(file)
        else:
            write_atomically(file, data, stat.S_IMODE(file.stat().st_mode) if file.exists() else 0o777)
    return list(changes)


def git_hook_changes(project: Path, *, on: bool) -> dict[Path, bytes]:
    """The next content of each hook that has to change."""
    try:
        folder = project / git(project, "rev-parse", "--git-path", "hooks")
        place = git(project, "rev-parse", "--show-prefix") or "."
        top, common = git(project, "rev-parse", "--show-toplevel", "--git-common-dir").split("\n")
    except GitFailed:
        if on:
            raise
        return {}
    line = f"(cd {shlex.quote(place)} && skillsync pull --hook >/dev/null) </dev/null || true # skillsync\n".encode()
    unguarded = line
    # `core.hooksPath` may name a folder whose hooks run in every repository, a stranger's clone included.
    if not any(
        folder.resolve().is_relative_to(each) for each in (Path(top).resolve(), (project / common).resolve())
    ):
        own = shlex.quote((project / common).resolve().as_posix())
        line = f'[ "$(git rev-parse --git-common-dir)" -ef {own} ] && '.encode() + line
    changes = {}
    for file in ((folder / name).resolve() for name in HOOKS):
        before = read_if_present(file)
        others = b"".join(
            each for each in (before or b"").splitlines(keepends=True) if each not in (line, unguarded)
        )
        after = _with_line(others, line, file) if on else others
        if after != (before or b""):
            changes[file] = after
    return changes


def _with_line(script: bytes | None, line: bytes, file: Path) -> bytes:
    if not script:
        return _OURS_ALONE + line
    # It goes at the top, because a script may end in `exit` or `exec`.
    if not (opening := re.match(rb"#!.*\b(ba|da|z)?sh\b.*\n(# Written by skillsync\.\n)?", script)):
        raise Conflict(f"{file} is not a shell script", hint="have it run `skillsync pull --hook` yourself")
    return opening[0] + line + script[opening.end() :]

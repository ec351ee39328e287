"""`doctor --fix`: making the repairs that lose nothing and need no decision."""

import stat
from collections.abc import Iterable
from pathlib import Path

from skillsync.doctor.diagnosis import AppendLine, MendSkill, Rename
from skillsync.files import read_file, read_if_present, write_atomically
from skillsync.scope import Scope, key_within
from skillsync.state.mutex import exclusive_access
from skillsync.sync.apply.writing import rewrite_files
from skillsync_core import frontmatter
from skillsync_schemas.text import decode


def is_within_reach(scope: Scope, file: Path) -> bool:
    """Whether `--fix` may change a file: one of the project's, links followed, or the user's under `--global`."""
    return scope.is_global or key_within(str(scope.root), str(file.resolve())) is not None


def repair_files(scope: Scope, repairs: Iterable[AppendLine | Rename | MendSkill]) -> Path | None:
    """Make these repairs, each of which does only what its finding says. Returns the backup of the mended skills."""
    mended = {}
    for repair in repairs:
        file = repair.file
        if isinstance(repair, AppendLine):
            _append(file.resolve(), repair.line)
        elif isinstance(repair, Rename):
            file.rename(file.with_name(repair.name))
        else:
            document = frontmatter.parse(decode(read_file(file), file.name), file.name)
            mended[scope.key(file, follow=True)] = document.rewritten().encode()
    if not mended:
        return None
    with exclusive_access(scope, writing=True):
        return rewrite_files(scope, mended)


def _append(file: Path, line: str) -> None:
    data = read_if_present(file) or b""
    newline = b"\r\n" if b"\r\n" in data else b"\n"
    if data:
        data = data.removesuffix(newline) + newline * 2
    mode = stat.S_IMODE(file.stat().st_mode) if file.exists() else 0o644
    write_atomically(file, data + line.encode() + newline, mode)

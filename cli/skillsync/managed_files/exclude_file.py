"""One project's section of `.git/info/exclude`."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from skillsync.files import read_if_present, write_atomically
from skillsync.managed_files.block import Block, ignore_lines
from skillsync.scope import Scope

_SPARE = "-spare"


def set_excluded(scope: Scope, file: Path, keys: Iterable[str], *, as_users_own: bool = False) -> None:
    """Make these keys the project's section; or with `as_users_own`, plain lines in place of it."""
    lines = _lines(scope, keys)
    before = read_if_present(file)
    section = None if as_users_own else lines or None
    spare = {_section(scope) + _SPARE: None} if as_users_own else {}
    after = Block.parse(before, file.name).with_sections({_section(scope): section, **spare})
    if as_users_own and lines not in (text := after or b""):
        after = text + (b"\n" if text and not text.endswith(b"\n") else b"") + lines
    if after != before:
        write_atomically(file, after or b"", durable=False)


def set_spare(scope: Scope, file: Path, keys: Iterable[str]) -> None:
    """List keys that a folder's ignore file hides already, in case a commit replaces that file.

    Worktrees share this file, so once there is a second one, every such list is dropped.
    """
    before = read_if_present(file)
    block = Block.parse(before, file.name)
    changes: dict[str, bytes | None] = {_section(scope) + _SPARE: _lines(scope, keys) or None}
    if any(file.parent.parent.glob("worktrees/*")):
        changes = dict.fromkeys(name for name in block.sections or () if name.endswith(_SPARE))
    if (after := block.with_sections(changes)) != before:
        write_atomically(file, after or b"", durable=False)


def _lines(scope: Scope, keys: Iterable[str]) -> bytes:
    prefix = "".join(f"{part}/" for part in scope.root.relative_to(scope.repository or scope.root).parts)
    return ignore_lines(prefix + key for key in keys).encode()


def has_section(scope: Scope, file: Path) -> bool:
    return Block.parse(read_if_present(file), file.name).section(_section(scope)) is not None


def _section(scope: Scope) -> str:
    """The section's name. Worktrees and the projects of a monorepo share the file, so each has its own."""
    return hashlib.sha256(bytes(scope.root)).hexdigest()[:12]

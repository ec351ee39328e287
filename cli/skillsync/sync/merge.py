"""Three-way merges, done by `git merge-file` so that they match what people know."""

import re
import tempfile
from enum import StrEnum
from itertools import count
from pathlib import Path

from skillsync.git.process import has_git, run
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.text import is_binary

MARKER = re.compile(rb"^(<{7,}|={7,}|>{7,}|\|{7,})(?: .*)?$", re.MULTILINE)
"""A line that looks like a conflict marker, in text with LF line endings."""
_LABELS = ("-L", "your edit", "-L", "as installed", "-L", "new version")


class Side(StrEnum):
    """Whose lines win a conflict."""

    OURS = "ours"
    """The user's edit."""
    THEIRS = "theirs"
    """The new version."""


def merge(base: bytes, mine: bytes, theirs: bytes, side: Side | None = None) -> bytes | None:
    """The result, with my line endings, or None for a conflict that no `side` settles."""
    if base in (mine, theirs) or mine == theirs:
        return theirs if base == mine else mine
    if any(map(is_binary, (base, mine, theirs))):
        return {Side.OURS: mine, Side.THEIRS: theirs, None: None}[side]
    text, is_clean = _merge_file(base, mine, theirs, *([f"--{side}"] if side else []))
    return with_line_endings_of(mine, text) if is_clean else None


def merge_with_markers(base: bytes, mine: bytes, theirs: bytes, *, shows_base: bool = False) -> bytes:
    """The merged text with LF line endings, and markers around each conflict."""
    size = marker_size(base, mine, theirs)
    return _merge_file(base, mine, theirs, f"--marker-size={size}", *["--diff3"] * shows_base)[0]


def marker_size(*texts: bytes) -> int:
    """The shortest marker that no line of these texts can be mistaken for, as a heading's underline could."""
    taken = {len(run) for text in texts for run in MARKER.findall(with_lf(text))}
    return next(size for size in count(7) if size not in taken)


def with_lf(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n")


def with_line_endings_of(sample: bytes, text: bytes) -> bytes:
    """Text that has LF line endings, with the sample's."""
    return text.replace(b"\n", b"\r\n") if sample.partition(b"\n")[0].endswith(b"\r") else text


def _merge_file(base: bytes, mine: bytes, theirs: bytes, *options: str) -> tuple[bytes, bool]:
    """Git's output, and whether it is free of conflicts."""
    if not has_git():
        raise SkillsyncError("merging your edit needs git, which is not on the PATH", hint="install git")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for name, data in (("mine", mine), ("base", base), ("theirs", theirs)):
            Path(folder, name).write_bytes(with_lf(data))
        # The markers are parsed, so their style must not follow the user's settings.
        command = ["-c", "merge.conflictStyle=merge", "merge-file", "--stdout", *_LABELS, *options]
        result = run(folder, *command, "mine", "base", "theirs")
    if not 0 <= result.returncode <= 127:  # up to there, it is the number of conflicts
        raise SkillsyncError(f"git cannot merge your edit: {result.stderr.decode(errors='replace').strip()}")
    return result.stdout, not result.returncode

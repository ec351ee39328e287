"""Differences between two sets of files."""

from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from typing import TypeVar

from skillsync_core.common_lines import matching_blocks
from skillsync_schemas.file_diff import FileDiff, FileStatus
from skillsync_schemas.formats.archive import File, Files
from skillsync_schemas.text import is_binary

# Matching lines takes a bit of memory for each pair of them, so beyond this a file is only said to differ.
MAX_DIFF_LINES = 10_000
Line = TypeVar("Line", bound=str | bytes)


class LineMatcher(SequenceMatcher[Line]):
    """difflib's interface over a longest common subsequence. difflib's own search can take cubic time."""

    def __init__(self, old: Sequence[Line], new: Sequence[Line]) -> None:
        super().__init__(None, (), ())
        self._sides: tuple[Sequence[Line], Sequence[Line]] = (old, new)

    def get_matching_blocks(self) -> list[Match]:
        return matching_blocks(*self._sides)


def diff_file(path: str, old: File | None, new: File | None) -> FileDiff:
    before, after = (file.data if file else b"" for file in (old, new))
    lines = []
    remarks = []
    if is_binary(before) or is_binary(after):
        remarks.append("binary file")
    elif max(data.count(end) for data in (before, after) for end in (b"\n", b"\r")) > MAX_DIFF_LINES:
        remarks.append("too long to compare")
    else:
        texts = [[line.decode(errors="replace") for line in data.splitlines()] for data in (before, after)]
        lines = list(_unified(texts[0], texts[1]))
        if old and new and not lines and before != after:
            remarks.append("only line endings differ")
    if new and new.executable != (old.executable if old else False):
        remarks.append("now executable" if new.executable else "no longer executable")
    return FileDiff(path, _status(old, new), lines, "; ".join(remarks) or None)


def changed_paths(old: Files, new: Files) -> dict[str, FileStatus]:
    paths = sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))
    return {path: _status(old.get(path), new.get(path)) for path in paths}


def diff_files(old: Files, new: Files) -> Iterator[FileDiff]:
    return (diff_file(path, old.get(path), new.get(path)) for path in changed_paths(old, new))


def _unified(old: list[str], new: list[str]) -> Iterator[str]:
    """The hunks of `difflib.unified_diff`, which takes no other matcher."""
    for hunk in LineMatcher(old, new).get_grouped_opcodes():
        yield f"@@ -{_span(hunk[0][1], hunk[-1][2])} +{_span(hunk[0][3], hunk[-1][4])} @@"
        for tag, old_start, old_end, new_start, new_end in hunk:
            if tag == "equal":
                yield from (f" {line}" for line in old[old_start:old_end])
            else:
                yield from (f"-{line}" for line in old[old_start:old_end])
                yield from (f"+{line}" for line in new[new_start:new_end])


def _span(start: int, end: int) -> str:
    """A range of lines as a hunk's header gives it."""
    length = end - start
    return str(end) if length == 1 else f"{start + bool(length)},{length}"


def _status(old: File | None, new: File | None) -> FileStatus:
    return "added" if old is None else "removed" if new is None else "changed"

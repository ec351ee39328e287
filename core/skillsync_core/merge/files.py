"""Merging two changes of one file, or of a set of files, and marking what conflicts."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from enum import StrEnum
from functools import cached_property
from itertools import count

from skillsync_core.merge.lines import Overlap, merge_lines
from skillsync_schemas.formats.archive import File, Files, sha256
from skillsync_schemas.formats.model import Value
from skillsync_schemas.text import is_binary

MARKER = re.compile(rb"^(<{7,}|={7,}|>{7,}|\|{7,})(?: .*)?$", re.MULTILINE)
"""A line that looks like a conflict marker, in text with LF line endings."""


class Side(StrEnum):
    """Whose lines win a conflict."""

    OURS = "ours"
    """The user's edit."""
    THEIRS = "theirs"
    """The new version."""


class FileMerge(Value, frozen=True, dict=True):
    """One file as it was, as we have it, and as they have it now. None where it is absent, or cannot be had."""

    path: str
    base: File | None
    ours: File | None
    theirs: File | None

    @property
    def texts(self) -> tuple[bytes, bytes, bytes]:
        base, ours, theirs = (file.data if file else b"" for file in (self.base, self.ours, self.theirs))
        return base, ours, theirs

    @property
    def is_editable(self) -> bool:
        """Whether a conflict can be shown with markers. Otherwise one side has to be taken whole."""
        return bool(self.ours and self.theirs) and not any(map(is_binary, self.texts))

    @property
    def overlaps(self) -> list[Overlap[bytes]]:
        return [part for part in self._parts if isinstance(part, Overlap)]

    def merged(self, side: Side | None = None) -> bytes | None:
        """The content with our line endings, or None for a conflict that no `side` settles."""
        base, ours, theirs = self.texts
        if base in (ours, theirs) or ours == theirs:
            return theirs if base == ours else ours
        if not self.is_editable:
            return {Side.OURS: ours, Side.THEIRS: theirs, None: None}[side]
        if self.overlaps and not side:
            return None
        return self.with_our_line_endings(
            self._joined(lambda each: each.mine if side == Side.OURS else each.theirs)
        )

    def with_our_line_endings(self, text: bytes) -> bytes:
        return text.replace(b"\n", b"\r\n") if self.texts[1].partition(b"\n")[0].endswith(b"\r") else text

    def as_file(self, data: bytes) -> File:
        """The merged file, whose executable bit comes from the side that changed it."""
        base, ours, theirs = (bool(file and file.executable) for file in (self.base, self.ours, self.theirs))
        return File(data, theirs if ours == base else ours)

    @cached_property
    def marked(self) -> bytes:
        """The merged text with LF line endings, and markers around each conflict."""
        # They are longer than any line that could be mistaken for one, as a heading's underline could.
        taken = {len(run) for text in self.texts for run in MARKER.findall(with_lf(text))}
        size = next(size for size in count(7) if size not in taken)
        opening, middle, closing = (
            b"<" * size + b" your edit\n",
            b"=" * size + b"\n",
            b">" * size + b" new version\n",
        )
        return self._joined(lambda each: [opening, *each.mine, middle, *each.theirs, closing])

    @cached_property
    def signature(self) -> str:
        """A digest of the conflicting lines alone, which is the same in each agent's copy of one edit."""
        return sha256(repr([(b"".join(each.mine), b"".join(each.theirs)) for each in self.overlaps]).encode())

    def first_marker(self, text: bytes) -> int | None:
        """The number of the text's first line that is a conflict marker, and not part of either side."""
        own = {line for side in self.texts[1:] for line in with_lf(side).split(b"\n")}
        found = next((each for each in MARKER.finditer(text) if each[0] not in own), None)
        return text.count(b"\n", 0, found.start()) + 1 if found else None

    @cached_property
    def _parts(self) -> list[bytes | Overlap[bytes]]:
        base, ours, theirs = (
            [line + b"\n" for line in with_lf(text).removesuffix(b"\n").split(b"\n") if text]
            for text in self.texts
        )
        return list(merge_lines(base, ours, theirs))

    def _joined(self, lines_for: Callable[[Overlap[bytes]], list[bytes]]) -> bytes:
        text = b"".join(
            b"".join(lines_for(part)) if isinstance(part, Overlap) else part for part in self._parts
        )
        base, ours, theirs = (each.endswith(b"\n") for each in self.texts)
        is_ended = (theirs if ours == base else ours) or text.endswith(b"> new version\n")
        return text if is_ended else text.removesuffix(b"\n")


def has_markers(text: bytes) -> bool:
    """Whether a text still has a conflict as `FileMerge.marked` writes it."""
    return b"<<<<<<< your edit" in text and b">>>>>>> new version" in text


def with_lf(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n")


def merge_files(
    base: Files, ours: Files, theirs: Files, side: Side | None, by_hand: Mapping[str, bytes]
) -> tuple[dict[str, File], list[FileMerge]]:
    """The merged files, and the conflicts that remain. `by_hand` has the user's settled texts, by path."""
    merged: dict[str, File | None] = {}
    conflicts = []
    for path in sorted({*base, *ours, *theirs}):
        file = FileMerge(path, base.get(path), ours.get(path), theirs.get(path))
        if file.base == file.ours:
            merged[path] = file.theirs
        elif file.theirs in (file.base, file.ours):
            merged[path] = file.ours
        elif file.ours and file.theirs and (data := by_hand.get(path, file.merged(side))) is not None:
            merged[path] = file.as_file(data)
        elif side:
            merged[path] = file.ours if side == Side.OURS else file.theirs
        else:
            conflicts.append(file)
    return {path: file for path, file in merged.items() if file}, conflicts


def has_changes(files: Files, before: Files, after: Files, *, may_rewrite: bool = False) -> bool:
    """Whether the files have all that changed from `before` to `after`.

    Other text in place of a changed passage counts only with `may_rewrite`, as it could be a rival change.
    """
    if merge_files(before, files, after, Side.OURS, {})[0] != files:
        return False
    return may_rewrite or all(
        conflict.is_editable and all(map(_only_adds_to_theirs, conflict.overlaps))
        for conflict in merge_files(before, files, after, None, {})[1]
    )


def _only_adds_to_theirs(overlap: Overlap[bytes]) -> bool:
    """Whether my passage has all the words of theirs, in order, and lacks those that they removed."""
    base, mine, theirs = (b"".join(lines).split() for lines in overlap.whole)
    remaining = iter(mine)
    removed_by_them, removed_by_me = (Counter(base) - Counter(side) for side in (theirs, mine))
    return all(word in remaining for word in theirs) and removed_by_them <= removed_by_me

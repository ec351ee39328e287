"""A diff as numbered rows."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from skillsync_schemas.diffs import FileDiff, diff_files
from skillsync_schemas.formats.archive import Files
from skillsync_schemas.text import reveal


class Row(NamedTuple):
    kind: str
    old: int | str
    new: int | str
    text: str


def compare(old: Files, new: Files) -> list[tuple[FileDiff, list[Row]]]:
    return numbered(diff_files(old, new))


def numbered(files: Iterable[FileDiff]) -> list[tuple[FileDiff, list[Row]]]:
    return [(file, list(_rows(file))) for file in files]


def _rows(file: FileDiff) -> Iterator[Row]:
    old = new = 0
    for line in file.lines:
        if hunk := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
            old, new = int(hunk[1]), int(hunk[2])
            yield Row("hunk", "", "", line)
            continue
        kind = {"+": "added", "-": "removed"}.get(line[0], "same")
        yield Row(kind, "" if kind == "added" else old, "" if kind == "removed" else new, reveal(line))
        old, new = old + (kind != "added"), new + (kind != "removed")

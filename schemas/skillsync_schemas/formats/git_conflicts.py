"""Reading a file in which git has marked a conflict."""

import re

# Each side ends at the next opening marker at the latest, so an unfinished conflict is not read to the file's end.
CONFLICT = re.compile(
    rb"^<{7} .*\n((?:(?!<{7} |\|{7}|={7}\r?\n).*\n)*)"
    rb"(?:\|{7}.*\n(?:(?!<{7} |={7}\r?\n).*\n)*)?"
    rb"={7}\r?\n((?:(?!<{7} |>{7} ).*\n)*)>{7} .*\n?",
    re.MULTILINE,
)
"""Its groups are our lines and theirs."""


def has_conflict(data: bytes | None) -> bool:
    return bool(data and b"<<<<<<< " in data and CONFLICT.search(data))


def sides_of(data: bytes) -> list[bytes]:
    """The file with our side of each conflict, and with theirs; or just the file, if it has none."""
    return [CONFLICT.sub(side, data) for side in (rb"\1", rb"\2")] if has_conflict(data) else [data]

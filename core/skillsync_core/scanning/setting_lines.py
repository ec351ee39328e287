"""An agent's settings, put into lines for the person who approves them."""

import json
import re
import shlex
from collections.abc import Iterator
from typing import Any

from skillsync_schemas.formats.archive import sha256
from skillsync_schemas.text import count, escape_invisible, shorten

MAX_LINES = 100
"""For one file."""
MAX_WIDTH = 2000
_STARTS = ("command", "url")
_COMMENTS = ("description", "$schema")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def setting_lines(file: str, settings: Any) -> list[str]:
    """A line for each command or address in a file's settings. A part that has neither is given as JSON."""
    lines = list(_lines(settings, file))
    if len(lines) > MAX_LINES:
        rest = lines[MAX_LINES:]
        lines[MAX_LINES:] = [f"{count(len(rest), 'more setting')} in {file} ({_mark(rest)})"]
    return list(map(_printable, lines))


def _lines(value: Any, place: str) -> Iterator[str]:
    if _is_empty(value):
        return
    if not _has_entry(value):
        yield f"{json.dumps(value)} ({place})"
    elif isinstance(value, list):
        for item in value:
            yield from _lines(item, place)
    elif _is_entry(value):
        yield f"{_entry(value)} ({place})"
    else:
        settings = _without_comments(value)
        # Such as a hook's matcher, which qualifies the entries beside it.
        conditions = [f"{key}={item}" for key, item in settings.items() if isinstance(item, str) and item]
        place = shorten(" ".join([place, *conditions]), 400)
        for key, item in settings.items():
            if not isinstance(item, str):
                yield from _lines(item, place if f" {key}" in place else f"{place} {key}")


def _entry(entry: dict[str, Any]) -> str:
    rest = _without_comments(entry)
    start = next(key for key in _STARTS if isinstance(rest.get(key), str))
    line: str = rest.pop(start)
    arguments = rest.get("args")
    if isinstance(arguments, list) and all(isinstance(argument, str) for argument in arguments):
        line = f"{line} {shlex.join(rest.pop('args'))}".rstrip()
    if rest.get("type") == start:
        del rest["type"]
    return f"{line} with {json.dumps(rest)}" if rest else line


def _without_comments(table: dict[str, Any]) -> dict[str, Any]:
    return {key: item for key, item in table.items() if not (key in _COMMENTS and isinstance(item, str))}


def _is_entry(value: Any) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(key), str) for key in _STARTS)


def _has_entry(value: Any) -> bool:
    if isinstance(value, dict):
        return _is_entry(value) or any(map(_has_entry, value.values()))
    return isinstance(value, list) and any(map(_has_entry, value))


def _is_empty(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_is_empty, _without_comments(value).values()))
    return all(map(_is_empty, value)) if isinstance(value, list) else value in (None, "")


def _printable(line: str) -> str:
    line = escape_invisible(_UNPRINTABLE.sub(lambda found: json.dumps(found[0])[1:-1], line))
    if len(line) <= MAX_WIDTH:
        return line
    return f"{line[:MAX_WIDTH]}… and {count(len(line) - MAX_WIDTH, 'more character')} ({_mark([line])})"


def _mark(lines: list[str]) -> str:
    """Stands for what is left out, so that a change in it still counts as a new command."""
    return sha256(json.dumps(lines).encode())[-8:]

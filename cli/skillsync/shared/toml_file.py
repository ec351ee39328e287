"""Our tables in a vendor's TOML settings. They have no markers, which a program that edits the file would move."""

import re
import tomllib
from collections.abc import Mapping
from typing import Any

from skillsync.shared.json_file import address_of, entry_from
from skillsync_schemas.adapters.base import Address, canonical
from skillsync_schemas.errors import Invalid
from skillsync_schemas.formats.toml import toml_value
from skillsync_schemas.text import decode, newline_of

_EMPTY_FILE = "(file)"


class TomlFile:
    def __init__(self, data: bytes | None, name: str) -> None:
        self._name, self._data = name, data
        try:
            self._values = tomllib.loads(decode(data or b"", name))
        except tomllib.TOMLDecodeError as error:
            raise Invalid(f"{name}: not valid TOML ({error})", hint="mend it") from None

    def _entries(self, key: str) -> dict[str, Any]:
        if not isinstance(table := self._values.get(key, {}), dict):
            raise Invalid(f"{self._name}: {key} is not a table", hint="mend it")
        return table

    def section(self, name: str) -> bytes | None:
        address = address_of(name)
        found = self._entries(address.key).get(address.name)
        return None if found is None else canonical(found)

    def with_sections(self, changes: Mapping[str, bytes | None], blanks: dict[str, str]) -> bytes | None:
        text, expected = (self._data or b"").decode(), dict(self._values)
        if self._data == b"":
            blanks[_EMPTY_FILE] = ""
        for section, data in changes.items():
            if data == self.section(section):
                continue
            address, new = address_of(section), None if data is None else entry_from(data, self._name)
            entries = expected.get(address.key, {}) | {address.name: new}
            expected[address.key] = {name: entry for name, entry in entries.items() if entry is not None}
            text = _with_table(text, address, new)
        try:
            is_right = _less_empty_tables(tomllib.loads(text.lstrip("\ufeff"))) == _less_empty_tables(
                expected
            )
        except tomllib.TOMLDecodeError:
            is_right = False
        if not is_right:
            raise Invalid(
                f"{self._name} cannot be changed safely", hint="give each of its servers a [table] of its own"
            )
        return text.encode() if text or blanks.pop(_EMPTY_FILE, None) is not None else None


def _less_empty_tables(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value != {}}


def _with_table(text: str, address: Address, entry: dict[str, Any] | None) -> str:
    """Exactly one line break is added before a table, so that exactly one can be taken away again."""
    newline = newline_of(text)
    lines = [f"[{address.key}.{address.name}]"]
    lines += [
        f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else toml_value(key)} = {toml_value(value)}"
        for key, value in (entry or {}).items()
    ]
    table = newline.join(lines) + newline if entry is not None else ""
    header = (
        rf"""^[ \t]*\[ *{re.escape(address.key)} *\. *["']?{re.escape(address.name)}["']? *[.\]][^\n]*\n?"""
    )
    # A table ends at its last setting: the comments and blank lines after that belong to what follows.
    ours = list(
        re.finditer(header + r"(?:(?:[ \t]*(?:#[^\n]*)?\r?\n)*[ \t]*[^\s#\[][^\n]*\n?)*", text, re.MULTILINE)
    )
    if not ours:
        return text + newline + table if text and table else text + table
    for found in reversed(ours):
        before, after = text[: found.start()], text[found.end() :]
        if table and found is ours[0]:
            return before + table + after
        trimmed = re.sub(r"\r?\n\Z", "", before)
        joins_two_lines = trimmed and not trimmed.endswith("\n") and after and after[0] not in "\r\n"
        text = (before if joins_two_lines else trimmed) + after
    return text

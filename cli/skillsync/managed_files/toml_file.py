"""Our tables in a vendor's TOML settings. They have no markers, which a program that edits the file would move."""

import tomllib
from collections.abc import Mapping
from typing import Any

from skillsync.managed_files.json_file import address_of, entry_from
from skillsync.managed_files.toml_tables import with_table
from skillsync_core.adapters.base import canonical_json
from skillsync_schemas.errors import Invalid
from skillsync_schemas.formats.toml import load_toml
from skillsync_schemas.text import decode

_EMPTY_FILE = "(file)"


class TomlFile:
    """A TOML settings file, in which a package's section is one table."""

    def __init__(self, data: bytes | None, name: str) -> None:
        self._name = name
        self._data = data
        try:
            self._values = load_toml(decode(data or b"", name), name)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise Invalid(
                f"{name}: not valid TOML ({error})", hint="correct the file, and run the command again"
            ) from None

    def _entries(self, key: str) -> dict[str, Any]:
        if not isinstance(table := self._values.get(key, {}), dict):
            raise Invalid(
                f"{self._name}: {key} is not a table", hint="correct the file, and run the command again"
            )
        return table

    def section(self, name: str) -> bytes | None:
        address = address_of(name)
        found = self._entries(address.key).get(address.name)
        return None if found is None else canonical_json(found)

    def with_sections(self, changes: Mapping[str, bytes | None], blanks: dict[str, str]) -> bytes | None:
        text = (self._data or b"").decode()
        expected = dict(self._values)
        if self._data == b"":
            blanks[_EMPTY_FILE] = ""
        for section, data in changes.items():
            if data == self.section(section):
                continue
            address = address_of(section)
            new = None if data is None else entry_from(data, self._name)
            entries = expected.get(address.key, {}) | {address.name: new}
            expected[address.key] = {name: entry for name, entry in entries.items() if entry is not None}
            text = with_table(text, (address.key, address.name), new)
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

"""Changing skillsync.toml, keeping its comments and layout."""

import codecs
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from skillsync_schemas.formats.project import ProjectFile
from skillsync_schemas.formats.toml import inline_settings, toml_value
from skillsync_schemas.text import newline_of

NEW_PERSONAL_FILE = b"# Your own choices for this project. Git ignores this file.\nformat = 1\n"
_ENTRY = re.compile(rb'"([^"]+/[^"]+)" *= *(?:"[^"]*"|\{.*\}) *(?:#.*)?\r?\n')
Settings = dict[str, object]
"""The keys of one dependency. None takes a key out."""


def new_project_file(registry: str | None, targets: Sequence[str], *, gitignore: bool = False) -> bytes:
    lines = [f"format = {ProjectFile.CURRENT_FORMAT}"]
    lines += [f"registry = {toml_value(registry)}"] if registry else []
    lines.append(f"targets = {toml_value(list(targets))}")
    lines += ["gitignore = true"] if gitignore else []
    return "\n".join([*lines, "", "[dependencies]", ""]).encode()


def _edit(data: bytes, change: Callable[[Any], None]) -> bytes:
    import tomlkit  # slow to load, and a pull never needs it

    text = data.decode("utf-8-sig")
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    change(document)
    edited = tomlkit.dumps(document).replace("\n", newline_of(text))
    return edited.encode("utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8")


def set_dependencies(data: bytes, entries: Mapping[str, Settings]) -> bytes:
    """Add these dependencies, or change the given settings of those that are there."""

    def change(document: Any) -> None:
        import tomlkit
        from tomlkit.items import InlineTable

        dependencies = document.setdefault("dependencies", {})
        for pattern, settings in entries.items():
            given = {key: value for key, value in settings.items() if value is not None}
            if isinstance(table := dependencies.get(pattern), dict):
                table.update(given)
                for key in (settings.keys() - given.keys()) & table.keys():
                    del table[key]
                if table.keys() == {"version"} and isinstance(table, InlineTable):
                    dependencies[pattern] = str(table["version"])
            elif given.keys() <= {"version"}:
                dependencies[pattern] = given.get("version", table or "*")
            else:
                version = {} if given.keys() & {"path", "git"} else {"version": str(table or "*")}
                dependencies[pattern] = tomlkit.value(inline_settings(version | given))

    if not entries:
        return data
    edited = _edit(data, change)
    for pattern in (pattern for pattern in entries if pattern.encode() not in data):
        edited = _in_order(edited, pattern)
    return edited


def _in_order(data: bytes, pattern: str) -> bytes:
    """The file with a new entry moved up to its sorted place, so that two branches seldom add at one line."""
    lines = data.splitlines(keepends=True)
    new = next((n for n, line in enumerate(lines) if line.startswith(f'"{pattern}" = '.encode())), 0)
    place = new
    # It stays in the last of the owner's groups, and never parts a comment from its entry.
    while place and (above := _ENTRY.match(lines[place - 1])) and above[1].decode() > pattern:
        place -= 1
    if lines[new].endswith(b"\n") and not lines[place - 1].lstrip().startswith(b"#"):
        lines.insert(place, lines.pop(new))
    return b"".join(lines)


def drop_dependencies(data: bytes, patterns: Iterable[str]) -> bytes:
    """Remove these dependencies, and the entry under `[registries]` of a registry that only they used."""

    def change(document: Any) -> None:
        dropped = [document["dependencies"].pop(pattern) for pattern in patterns]
        unused = _registries_of(dropped) - _registries_of(document.get("dependencies", {}).values())
        for name in unused & document.get("registries", {}).keys():
            del document["registries"][name]
        if unused and not document.get("registries", True):
            del document["registries"]

    return _edit(data, change)


def rename_dependency(data: bytes, old: str, new: str) -> bytes:
    """Change a dependency's key where it stands. tomlkit can only remove one key and append another."""
    name = re.escape(old)
    # A name with a slash is always quoted: before `=` or a dot, or at the end of a table's header.
    key = rf"""^([^#\n]*?["']){name}(?=["'][ \t]*[=.])|^([ \t]*\[[^#\n=]*["']){name}(?=["'][ \t]*\])"""
    return re.sub(key.encode(), rb"\g<1>\g<2>" + new.encode(), data, flags=re.MULTILINE)


def rename_in_lists(data: bytes, keys: Iterable[str], names: Mapping[str, str]) -> bytes:
    """Replace these names in the top-level lists with these keys, each of which may also be a single name."""

    def change(document: Any) -> None:
        for key in keys:
            value = document.get(key, [])
            if isinstance(value, list):
                for place, name in enumerate(value):
                    if name in names:
                        value[place] = names[name]
            elif value in names:
                document[key] = names[value]

    return _edit(data, change)


def _registries_of(entries: Iterable[object]) -> set[str]:
    return {entry["registry"] for entry in entries if isinstance(entry, dict) and "registry" in entry}


def set_registry(data: bytes, name: str, url: str) -> bytes:
    return _edit(data, lambda document: document.setdefault("registries", {}).update({name: url}))


def set_value(data: bytes, key: str, value: object) -> bytes:
    """Set a top-level key, or remove it when the value is empty."""
    return _edit(data, lambda document: document.update({key: value}) if value else document.pop(key, None))

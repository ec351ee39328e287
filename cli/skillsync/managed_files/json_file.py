"""Our entries in a vendor's JSON settings."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from skillsync.managed_files.hook_lists import (
    entries_with,
    hooks_of,
    members,
    packages_with_unsafe_tags,
    tagged_packages,
    without_tag,
)
from skillsync_core import jsonc
from skillsync_core.adapters.base import Address, canonical_json
from skillsync_core.adapters.hook_tags import package_of_hook, package_of_section, with_safe_tags
from skillsync_core.jsonc import Node
from skillsync_schemas.errors import Invalid
from skillsync_schemas.text import decode, newline_of

Route = tuple[str, ...]
_EMPTY_FILE = "(file)"


def address_of(section: str) -> Address:
    address = Address.parse(section)
    assert address, "only such sections lead to a settings file"
    return address


def entry_from(text: bytes, file: str) -> dict[str, Any]:
    try:
        return dict(json.loads(text))
    except (ValueError, TypeError):
        raise Invalid(f"your edit of {file} does not merge into valid settings") from None


class JsonFile:
    """A JSON settings file, in which a package's section is its entry or its hooks."""

    def __init__(self, data: bytes | None, name: str) -> None:
        self._name = name
        decode(data or b"", name)
        self._text = None if data is None else data.decode()  # with any BOM
        self._parsed: Node | None = None

    def _root(self, text: str) -> Node:
        try:
            if self._parsed is None or self._parsed.source != text:
                self._parsed = jsonc.parse(text)
            return self._parsed
        except json.JSONDecodeError as error:
            raise Invalid(
                f"{self._name}:{error.lineno}: not valid JSON ({error.msg})",
                hint="correct the file, and run the command again",
            ) from None

    def _walk(self, text: str, route: Route, holds: type = dict) -> list[Node]:
        """The root, and as many of the containers on the route as exist."""
        nodes = [self._root(text)]
        for depth in range(len(route) + 1):
            expected = holds if depth == len(route) else dict
            if not isinstance(nodes[-1].value, expected):
                what = ".".join(route[:depth]) or "the whole file"
                raise Invalid(
                    f"{self._name}: {what} is not {'a list' if expected is list else 'an object'}",
                    hint="correct the file, and run the command again",
                )
            if depth == len(route) or route[depth] not in nodes[-1].children:
                break
            nodes.append(nodes[-1].children[route[depth]])
        return nodes

    def _table(self, text: str | None, route: Route) -> dict[str, Any]:
        """The object at the route's end, which is empty if it does not exist."""
        if text is None or _is_blank(text) or len(nodes := self._walk(text, route)) <= len(route):
            return {}
        return dict(nodes[-1].value)

    def section(self, name: str) -> bytes | None:
        address = address_of(name)
        table = self._table(self._text, _route(address))
        found = table.get(address.name) if address.name else hooks_of(_package(address), table) or None
        return None if found is None else canonical_json(found)

    def packages_with_unsafe_tags(self, address: Address) -> set[str]:
        return packages_with_unsafe_tags(self._table(self._text, _route(address)))

    def tagged_packages(self, address: Address) -> set[str]:
        return tagged_packages(self._table(self._text, _route(address)))

    def without_tags(self, section: str) -> bytes:
        """The whole file, with this section's hooks left where they are as the user's own."""
        address = address_of(section)
        package = _package(address)
        text = self._text or ""
        if self.section(section) is not None:
            commands = _tagged_commands(self._walk(text, _route(address))[-1], package)
            for node in sorted(commands, key=lambda node: node.start, reverse=True):
                plain = json.dumps(without_tag(node.value, package), ensure_ascii=False)
                text = text[: node.start] + jsonc.without_comment_marks(plain) + text[node.end :]
        return text.encode()

    def with_sections(self, changes: Mapping[str, bytes | None], blanks: dict[str, str]) -> bytes | None:
        text = self._text
        for section, data in changes.items():
            address = address_of(section)
            new: Any = None
            if data is not None:
                # An entry that switches a package off is one word. Any other is an object.
                new = (
                    json.loads(data)
                    if address.name and re.fullmatch(rb'"\w*"\s*', data)
                    else entry_from(data, self._name)
                )
            change = self._with_entry if address.name else self._with_hooks
            text = change(text, address, new, blanks)
        return None if text is None else text.encode()

    def _with_entry(
        self, text: str | None, address: Address, new: dict[str, Any] | None, blanks: dict[str, str]
    ) -> str | None:
        route = _route(address)
        old = self._table(text, route).get(address.name)
        if old == new:
            return text
        if text is None or old is None:
            return self._add(text, address, route, address.name, new, blanks)
        if new is None:
            return self._drop(text, address, route, address.name, blanks)
        return jsonc.replace(text, self._walk(text, route)[-1].children[address.name], new)

    def _with_hooks(
        self, text: str | None, address: Address, new: dict[str, Any] | None, blanks: dict[str, str]
    ) -> str | None:
        route = _route(address)
        package = _package(address)
        events = self._table(text, route)
        wanted = with_safe_tags(new or {})  # a backup may hold the older tag
        if hooks_of(package, events) == wanted and package not in packages_with_unsafe_tags(events):
            return text
        # Adding comes first, so that a container which stays in use is not removed and made again.
        for event, entries in wanted.items():
            for entry in entries:
                text = self._add(text, address, (*route, event), None, entry, blanks)
        for event, entry in entries_with(package, events):
            text = self._drop_hooks(text or "", address, (*route, event), entry, blanks)
        return text

    def _drop_hooks(
        self, text: str, address: Address, route: Route, entry: Any, blanks: dict[str, str]
    ) -> str | None:
        """Take an entry out of an event's list; or only our hooks out of it, if it has others too."""
        position = self._walk(text, route, list)[-1].value.index(entry)
        ours = [n for n, hook in enumerate(members(entry)) if package_of_hook(hook) == _package(address)]
        if len(ours) == len(members(entry)):
            return self._drop(text, address, route, position, blanks)
        for number in reversed(ours):
            group = self._walk(text, route, list)[-1].children[position]
            text = jsonc.remove(text, group.children["hooks"], number)
        return text

    def _add(
        self,
        text: str | None,
        address: Address,
        route: Route,
        key: str | None,
        value: Any,
        blanks: dict[str, str],
    ) -> str:
        is_new = text is None or _is_blank(text)
        if text is None or is_new:
            blanks |= {} if text is None else {_EMPTY_FILE: text}
            above = text.rstrip() + newline_of(text) if text and text.strip("\ufeff \t\r\n") else ""
            text = above + json.dumps(address.skeleton, indent=2) + "\n"
        nodes = self._walk(text, route, list if key is None else dict)
        parent = nodes[-1]
        depth = len(nodes) - 1
        if not is_new and (not parent.children or (depth == 0 and parent.value == address.skeleton)):
            blanks["/".join(route[:depth])] = text[parent.start : parent.end]
        for name in reversed(route[depth:]):
            key, value = name, [value] if key is None else {key: value}
        # Cursor strips comments from its hooks file before it parses it, inside strings too.
        return jsonc.insert(text, parent, key, value, jsonc.without_comment_marks if address.tag else str)

    def _drop(
        self, text: str, address: Address, route: Route, key: str | int, blanks: dict[str, str]
    ) -> str | None:
        holds = list if isinstance(key, int) else dict
        text = jsonc.remove(text, self._walk(text, route, holds)[-1], key)
        parent = self._walk(text, route, holds)[-1]
        if parent.children and (route or parent.value != address.skeleton):
            return text
        left = text[parent.start : parent.end]
        if (before := blanks.pop("/".join(route), None)) is not None:
            is_unchanged = "".join(before.split()) == "".join(left.split())
            return text[: parent.start] + before + text[parent.end :] if is_unchanged else text
        if "".join(left.split()) != "".join(
            json.dumps(parent.value).split()
        ):  # someone has left a comment in it
            return text
        if route:
            return self._drop(text, address, route[:-1], route[-1], blanks)
        before = blanks.pop(_EMPTY_FILE, None)
        around = text[: parent.start] + text[parent.end :]
        return before if around.strip("\ufeff \t\r\n") == (before or "").strip("\ufeff \t\r\n") else text


def _tagged_commands(node: Node, package: str) -> Iterator[Node]:
    if isinstance(node.value, str) and package_of_hook(node.value) == package:
        yield node
    for child in node.children.values():
        yield from _tagged_commands(child, package)


def _route(address: Address) -> Route:
    return (address.key,) if address.key else ()


def _is_blank(text: str) -> bool:
    return jsonc.skip(text, 0) == len(text)


def _package(address: Address) -> str:
    return package_of_section(address.tag)

"""Our entries in a vendor's JSON settings."""

import json
from collections.abc import Mapping
from typing import Any

from skillsync.shared import jsonc
from skillsync.shared.jsonc import Node
from skillsync_schemas.adapters.base import Address, canonical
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
    def __init__(self, data: bytes | None, name: str) -> None:
        self._name = name
        decode(data or b"", name)
        self._text = None if data is None else data.decode()  # with any BOM

    def _root(self, text: str) -> Node:
        try:
            return jsonc.parse(text)
        except json.JSONDecodeError as error:
            raise Invalid(
                f"{self._name}:{error.lineno}: not valid JSON ({error.msg})", hint="mend it"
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
                    hint="mend it",
                )
            if depth == len(route) or route[depth] not in nodes[-1].children:
                break
            nodes.append(nodes[-1].children[route[depth]])
        return nodes

    def _find(self, text: str | None, address: Address) -> dict[str, Any] | None:
        route = _route(address)
        if text is None or _is_blank(text) or len(nodes := self._walk(text, route)) <= len(route):
            return None
        if address.name:
            return dict(nodes[-1].value).get(address.name)
        lists = {event: hooks for event, hooks in nodes[-1].value.items() if isinstance(hooks, list)}
        ours = {
            event: [hook for hook in hooks if _is_tagged(hook, address)] for event, hooks in lists.items()
        }
        return {event: hooks for event, hooks in ours.items() if hooks} or None

    def section(self, name: str) -> bytes | None:
        found = self._find(self._text, address_of(name))
        return None if found is None else canonical(found)

    def with_sections(self, changes: Mapping[str, bytes | None], blanks: dict[str, str]) -> bytes | None:
        text = self._text
        for section, data in changes.items():
            address, new = address_of(section), None if data is None else entry_from(data, self._name)
            if (old := self._find(text, address)) == new:
                continue
            route = _route(address)
            if text and address.name and old is not None and new is not None:
                text = jsonc.replace(text, self._walk(text, route)[-1].children[address.name], new)
                continue
            # Adding comes first, so that a container which stays in use is not removed and made again.
            olds = (
                [(event, hook) for event, hooks in (old or {}).items() for hook in hooks]
                if address.tag
                else []
            )
            if new is not None and address.name:
                text = self._add(text, address, route, address.name, new, blanks)
            for event, hooks in (new or {}).items() if address.tag else ():
                for hook in hooks:
                    text = self._add(text, address, (*route, event), None, hook, blanks)
            if text and old is not None and address.name:
                text = self._drop(text, address, route, address.name, blanks)
            for event, hook in olds:
                hooks = self._walk(text or "", (*route, event), list)[-1].value
                text = self._drop(text or "", address, (*route, event), hooks.index(hook), blanks)
        return None if text is None else text.encode()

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
        parent, depth = nodes[-1], len(nodes) - 1
        if not is_new and (not parent.children or (depth == 0 and parent.value == address.skeleton)):
            blanks["/".join(route[:depth])] = text[parent.start : parent.end]
        for name in reversed(route[depth:]):
            key, value = name, [value] if key is None else {key: value}
        return jsonc.insert(text, parent, key, value)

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
        before, around = blanks.pop(_EMPTY_FILE, None), text[: parent.start] + text[parent.end :]
        return before if around.strip("\ufeff \t\r\n") == (before or "").strip("\ufeff \t\r\n") else text


def _route(address: Address) -> Route:
    return (address.key,) if address.key else ()


def _is_blank(text: str) -> bool:
    return jsonc.skip(text, 0) == len(text)


def _is_tagged(hook: object, address: Address) -> bool:
    return f'{address.tag}"' in json.dumps(hook)

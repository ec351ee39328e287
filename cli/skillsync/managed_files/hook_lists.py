"""Telling our hooks from the user's in a settings file's lists, where one matcher group can hold both."""

import re
from typing import Any

from skillsync_core.adapters.hook_tags import package_of_hook, tag_command, with_safe_tags


def members(entry: Any) -> list[Any]:
    """The hooks of a matcher group; or, where a vendor has no groups, the entry itself."""
    return entry["hooks"] if _is_group(entry) else [entry]


def _is_group(entry: Any) -> bool:
    return isinstance(entry, dict) and isinstance(entry.get("hooks"), list)


def _entries(events: dict[str, Any]) -> list[tuple[str, Any]]:
    return [
        (event, entry) for event, listed in events.items() if isinstance(listed, list) for entry in listed
    ]


def entries_with(package: str, events: dict[str, Any]) -> list[tuple[str, Any]]:
    """The event and entry of each hook of the package, with whatever else is in its group."""
    return [
        (event, entry) for event, entry in _entries(events) if package in map(package_of_hook, members(entry))
    ]


def hooks_of(package: str, events: dict[str, Any]) -> dict[str, list[Any]]:
    """The package's hooks alone, by event, with their tags in today's form."""
    found: dict[str, list[Any]] = {}
    for event, entry in entries_with(package, events):
        ours = [hook for hook in members(entry) if package_of_hook(hook) == package]
        alone = entry | {"hooks": ours} if _is_group(entry) else entry
        found.setdefault(event, []).append(with_safe_tags(alone))
    return found


def tagged_packages(events: dict[str, Any]) -> set[str]:
    hooks = (hook for _, entry in _entries(events) for hook in members(entry))
    return set(filter(None, map(package_of_hook, hooks)))


def without_tag(command: str, package: str) -> str:
    """The command without the package's tag.

    It keeps its braces unless it is one simple command, because Cursor appends a here-document to it.
    """
    tag = tag_command("", package).partition("{")[0]
    grouped = str(with_safe_tags(command)).replace(tag, "", 1)
    simple = re.fullmatch(r"\{ ([^#;&|\n]*)\n\}", grouped)
    return simple[1] if simple else grouped


def packages_with_unsafe_tags(events: dict[str, Any]) -> set[str]:
    hooks = (hook for _, entry in _entries(events) for hook in members(entry))
    return {package for hook in hooks if (package := package_of_hook(hook)) and with_safe_tags(hook) != hook}

"""Choosing among the packages of one tree that have the same name."""

import os
from collections.abc import Sequence
from pathlib import Path

from skillsync_core.package import Package
from skillsync_core.reading.items import Item
from skillsync_core.reading.places import AGENT_FOLDERS, SOURCE_FOLDERS


def choose_copy(copies: Sequence[tuple[Item, Package]]) -> tuple[Item | None, list[Item]]:
    """The copy to take, and those that differ from it. None is taken if nothing says which is meant.

    A skill goes before a command or a subagent of its name, and a source before the copies that are made from it.
    """
    shared = len(Path(os.path.commonpath([item.location for item, _ in copies])).parts)

    def rank(copy: tuple[Item, Package]) -> tuple[bool, bool, bool]:
        item, package = copy
        is_generated = not (AGENT_FOLDERS - SOURCE_FOLDERS).isdisjoint(item.location.parts[shared:])
        return package.kind != "skill", is_generated, bool(item.make)

    first, *others = sorted(copies, key=lambda copy: (rank(copy), len(copy[0].location.parts), copy[0].label))
    differing = [copy for copy in others if _content(copy[1]) != _content(first[1])]
    is_clash = any(rank(copy) == rank(first) for copy in differing)
    return None if is_clash else first[0], [item for item, _ in differing]


def _content(package: Package) -> object:
    """What a package tells an agent. A rule's copy for another vendor differs only in how that is spelled."""
    if package.kind == "rule":
        return (
            package.document.body.split(),
            package.rule.activation,
            package.rule.expanded_globs,
            package.companions,
        )
    return {path: file.data.replace(b"\r\n", b"\n") for path, file in package.files.items()}

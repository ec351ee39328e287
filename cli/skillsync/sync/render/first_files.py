"""Finding the one instructions file that an agent reads, where a file of the project's hides the usual one."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from skillsync.files import read_file
from skillsync.managed_files.block import Block
from skillsync.project.workspace import Workspace
from skillsync.scope import KeyIndex
from skillsync_core.adapters.catalog import targets_of
from skillsync_schemas.errors import SkillsyncError


class FirstFile(NamedTuple):
    """A file that an agent reads in place of its usual one."""

    path: str
    obstacle: str = ""
    """Why it cannot take our block."""


def first_files(workspace: Workspace, sources: KeyIndex, leaving: Collection[str]) -> dict[str, FirstFile]:
    """By target's title: the file that it will read once this sync is done, which removes those that are `leaving`."""
    project = workspace.project
    targets = [] if workspace.scope.is_global else targets_of(project).values()
    has_root_rule = any(entry.placement.root for entry in project.dependencies.values())
    coming = {target.rule.root for target in targets if target.rule and has_root_rule}
    found = {}
    for target in targets:
        for path in target.rule.reads_first if target.rule else ():
            if path not in leaving and (
                first := _examine(workspace, sources, path, is_coming=path in coming)
            ):
                found[target.title] = first
                break
    return found


def _examine(workspace: Workspace, sources: KeyIndex, path: str, *, is_coming: bool) -> FirstFile | None:
    """None if there is no such file, or nothing but our block keeps it there."""
    file = workspace.scope.root / path
    if not file.is_file():
        return FirstFile(path) if is_coming else None
    with suppress(OSError, SkillsyncError):
        if sources.overlapping(workspace.scope.key(file, follow=True)):
            return FirstFile(path, "it is a package's source")
        block = Block.parse(read_file(file), path)
        if block.with_sections(dict.fromkeys(block.sections or ())) is None and not is_coming:
            return None
        # The committed record has to be the same in every clone.
        return FirstFile(path, "git ignores it" if workspace.history.ignored([path]) else "")
    return FirstFile(path, "it is not a text file inside the project")

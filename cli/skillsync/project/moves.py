"""Rewriting a project file and its lock for packages that have moved to other names."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import TypeVar

from skillsync.lock.version_index import VersionIndex
from skillsync.project import editing
from skillsync.sources.routing import ProjectSources
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.lock import Lock, LockedPackage
from skillsync_schemas.formats.project import Dependency, ProjectFile
from skillsync_schemas.names import namespace_of

Moves = Mapping[str, str]
"""New names by old ones."""
Value = TypeVar("Value")


def moves_to_follow(
    project: ProjectFile, index: VersionIndex, lock: Lock, upgrade: Collection[str], provided: Collection[str]
) -> dict[str, str]:
    """The moves of the packages that are being upgraded, and of those that are here under two names.

    The `provided` packages are in another lock.
    """
    locked = [index.moves.get(package.name, package.name) for package in lock.packages]

    def has_other_source(old: str, new: str) -> bool:
        is_named = old in project.dependencies
        entry = project.dependencies.get(new) if is_named else project.entry_for(new)
        return bool(entry and (not entry.is_from_registry or entry.registry != index.registry_of(old)))

    return {
        old: new
        for old, new in index.moves.items()
        if (old in upgrade or f"{namespace_of(old)}/*" in upgrade or locked.count(new) > 1 or new in provided)
        and not has_other_source(old, new)
    }


def needed_by_name(project: ProjectFile, lock: Lock, sources: ProjectSources) -> dict[str, str]:
    """The dependencies of packages from git and folders, each with one that needs it. No registry renames these."""
    needed = {name: each.name for each in lock.packages if each.git for name in each.dependencies}
    for pattern, entry in project.dependencies.items():
        with suppress(SkillsyncError):  # the sync reports it
            found = sources.folders.tree().read(pattern, entry.path) if entry.path else []
            needed |= {name: each.name for each in found for name in each.dependencies}
    return needed


def renamed_file(data: bytes, model: type[ProjectFile], moves: Moves) -> bytes:
    """The project file with the new names. Each entry keeps its place, its options and its comments."""
    for old, new in moves.items():
        project = model.parse(data)
        entry = project.entry_for(old)
        if not entry or not entry.is_from_registry:
            continue
        if old in project.dependencies:
            both = {new: _settings(project.dependencies[new])} if new in project.dependencies else {}
            data = editing.rename_dependency(editing.drop_dependencies(data, both), old, new)
            data = editing.set_dependencies(data, both)
        elif old not in project.exclude and not project.entry_for(new):  # it has left a wildcard's namespace
            data = editing.set_dependencies(data, {new: _settings(entry)})
    return editing.rename_in_lists(data, ("exclude", "disabled"), moves)


def _settings(entry: Dependency) -> editing.Settings:
    return {"as" if key == "alias" else key: value for key, value in entry.non_defaults().items()}


def renamed_lock(lock: Lock, moves: Moves, project: ProjectFile) -> Lock:
    """The lock with the new names and, until `with_new_digests`, the old digests. `project` is the renamed one."""
    packages = [
        each.replace(
            name=moves.get(each.name, each.name),
            dependencies=_renamed(each.dependencies, moves),
            formerly=[*each.formerly, each.name] if each.name in moves else each.formerly,
        )
        for each in lock.packages
    ]
    added = {new: project.requirements[new] for new in moves.values() if new in project.dependencies}
    update = {
        "packages": packages,
        "requires": added | _renamed(lock.requires, moves),
        "exclude": [moves.get(name, name) for name in lock.exclude],
    }
    return lock.replace(**update)


def _renamed(by_name: Mapping[str, Value], moves: Moves) -> dict[str, Value]:
    return {moves.get(name, name): value for name, value in by_name.items()}


def with_new_digests(lock: Lock, moves: Moves, before: VersionIndex, after: VersionIndex) -> Lock:
    """The renamed lock with the digests of the new names, since a digest covers the name.

    A digest that the registry did not have under the old name stays, and so still fails to verify.
    """
    digests: dict[tuple[str, str, str], str] = {}
    locked = {package.name for package in lock.packages}
    for old, new in moves.items():
        if new in locked:
            current = {each.version: each.digest for each in after.versions(new)}
            for each in before.versions(old):
                digests[new, each.version, each.digest] = current.get(each.version, each.digest)

    def with_new_digest(package: LockedPackage) -> LockedPackage:
        digest = digests.get((package.name, package.version, package.digest), package.digest)
        return package.replace(digest=digest)

    return lock.replace(packages=list(map(with_new_digest, lock.packages)))

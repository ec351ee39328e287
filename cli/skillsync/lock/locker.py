"""From what a project asks for to its lock. Each name is taken from one source, and never looked up in another."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from skillsync.lock.version_index import VersionIndex
from skillsync.sources.routing import ProjectSources
from skillsync_schemas.errors import Conflict, SkillsyncError
from skillsync_schemas.formats.lock import Lock, LockedPackage, sources_by_need
from skillsync_schemas.formats.model import Value
from skillsync_schemas.formats.project import ProjectFile
from skillsync_schemas.names import namespace_of

if TYPE_CHECKING:
    from skillsync.lock.git_pins import GitLocker


class Resolution(Value, frozen=True):
    """The packages to lock, and what was learnt on the way."""

    packages: list[LockedPackage]
    failures: dict[str, SkillsyncError]
    """By package: why its source could not be asked, so that it stays as it was."""
    subdirs: dict[str, str | None]
    """The new `subdir` of each entry whose package has moved in its repository."""
    left_out: dict[str, Conflict]
    """By package: why it cannot be installed, so that its wildcard goes without it."""


class Locker(Value, frozen=True):
    """Chooses the packages of one project file."""

    sources: ProjectSources
    index: VersionIndex
    provided: Collection[str] = ()
    """The packages of another lock, which are left out of this one unless the project itself names them."""
    is_preview: bool = False
    """Whether the result is only compared with the lock, and is never installed."""

    def lock(self, project: ProjectFile, previous: Sequence[Lock], upgrade: set[str]) -> Resolution:
        """Keep what the `previous` locks chose, but for the packages and wildcards in `upgrade`."""
        found = Resolution([], {}, {}, {})
        if any(entry.git for entry in project.dependencies.values()):
            git = self.for_git(project, previous)
            found = Resolution(git.lock(upgrade), git.failures, git.moves, {})
        if project.ranges:
            from skillsync.lock.registry_pins import lock_registry_packages  # it loads the solver

            packages, left_out = lock_registry_packages(project, self.index, previous, upgrade, self.provided)
            found.left_out.update(left_out)
            for package in packages:
                found.packages.append(package)
                is_upgraded = not upgrade.isdisjoint((package.name, f"{namespace_of(package.name)}/*"))
                if failure := self.index.failure_of(package.name, is_upgraded=is_upgraded):
                    found.failures[package.name] = failure
        _require_one_source(project, found.packages)
        return found

    def for_git(self, project: ProjectFile, previous: Sequence[Lock]) -> "GitLocker":
        from skillsync.lock.git_pins import GitLocker  # it loads the reader

        return GitLocker(project, self.sources.repositories, previous, self.provided, self.is_preview)


def _require_one_source(project: ProjectFile, packages: Sequence[LockedPackage]) -> None:
    needed = sources_by_need(project, packages)
    for package in packages:
        if needed[package.name] != {(package.registry, package.git)}:
            found = needed[package.name] | {(package.registry, package.git)}
            names = sorted(registry or git or "the default registry" for registry, git in found)
            raise Conflict(
                f"{package.name} is needed from {' and from '.join(names)}, and a name can have only one source",
                hint=f"choose one by adding {package.name} to the project from there",
            )

"""The versions that a project's registries have, fetched in as few requests as possible."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from skillsync.sources.routing import ProjectSources
from skillsync_core.resolving import offers
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.lock import Lock, LockedPackage, sources_by_need
from skillsync_schemas.formats.project import ProjectFile
from skillsync_schemas.names import is_wildcard, namespace_of

if TYPE_CHECKING:  # a project of folders never loads the API's models
    from skillsync_schemas.api import IndexedVersion


class VersionIndex:
    """Looks each name up in one registry only. The first question to it fetches all that is likely to be needed."""

    def __init__(
        self,
        sources: ProjectSources,
        project: ProjectFile,
        earlier: Sequence[Lock],
        beside: Sequence[LockedPackage] = (),
    ) -> None:
        """`beside` has the packages of the shared lock, if this index is for the personal one."""
        self._sources = sources
        self._project = project
        self._earlier = earlier
        self._known: dict[str, Sequence[IndexedVersion]] = {}
        needed = sources_by_need(project, [package for lock in earlier for package in lock.packages])
        self._inherited = {
            name: registry
            for name, found in needed.items()
            for registry, git in found
            if not git and len(found) == 1
        }
        """The registry of each package that only other packages ask for."""
        self._unasked: dict[str | None, set[str]] = defaultdict(set)
        # Asking for an excluded package keeps it from coming back under a new name.
        excluded = [name for name in project.exclude if f"{namespace_of(name)}/*" in project.ranges]
        for pattern in (*project.ranges, *self._inherited, *excluded):
            self._unasked[self.registry_of(pattern)].add(pattern)
        # A registry calls a moved dependency by the name that it is asked for, so each that is in use is asked for.
        for package in (*(each for lock in earlier for each in lock.packages), *beside):
            if not package.git:
                self._unasked[package.registry] |= {package.name, *package.dependencies}
        self.failures: dict[str | None, SkillsyncError] = {}
        """By registry: why it could not be asked, where the lock made it possible to go on."""
        self.moves: dict[str, str] = {}
        """The current name of each package that was asked for by an old one."""

    def registry_of(self, name: str) -> str | None:
        entry = self._project.entry_for(name)
        return entry.registry if entry else self._inherited.get(name)

    def _fetch(self, pattern: str) -> None:
        registry = self.registry_of(pattern)
        patterns = {pattern, *self._unasked.pop(registry, ())}
        names = {each for each in patterns if not is_wildcard(each)}
        own = {each for each in patterns if self.registry_of(each) == registry}
        self._known |= dict.fromkeys(own - self._known.keys(), ())
        if registry in self.failures:
            return
        try:
            answer = self._sources.registry(registry).versions(
                names, [namespace_of(each) for each in patterns - names]
            )
        except SkillsyncError as error:
            if not self._can_do_without(registry):
                raise
            self.failures[registry] = error
            return
        found = answer.packages
        self.moves |= {old: new for old, new in answer.moved.items() if self._belongs(old, registry)}
        for known in found.values():
            for name in {name for each in known for name in each.dependencies}:
                self._inherited.setdefault(name, registry)
        self._known |= {name: known for name, known in found.items() if self._belongs(name, registry)}

    def _belongs(self, name: str, registry: str | None) -> bool:
        entry = self._project.entry_for(name)
        return self.registry_of(name) == registry and (not entry or entry.is_from_registry)

    def _can_do_without(self, registry: str | None) -> bool:
        """Whether the project has other sources, and its lock already answers all that it asks of this one."""
        asked = self._project.requirements
        own = {name for name, each in asked.items() if each.is_from_registry and each.registry == registry}
        return own != asked.keys() and all(
            any(lock.answers(name, asked[name]) for lock in self._earlier) for name in own
        )

    def versions(self, package: str) -> Sequence["IndexedVersion"]:
        if package not in self._known:
            self._fetch(package)
        return self._known[package]

    def failure_of(self, package: str, *, is_upgraded: bool) -> SkillsyncError | None:
        """Why a locked package has to stay as it is. One whose newer versions are out of sight is not up to date."""
        registry = self.registry_of(package)
        if registry not in self.failures and is_upgraded and not self.versions(package):
            return self._sources.registry(registry).connection.not_shown(package)
        return self.failures.get(registry)

    def published(self, package: str) -> list[str]:
        return offers.published(self.versions(package))

    def channel(self, package: str, channel: str) -> str | None:
        """The version that it points at, if that can be installed."""
        return offers.on_channel(self.versions(package), channel)

    def members(self, wildcard: str, allowed: str) -> set[str]:
        """The packages that a `namespace/*` dependency stands for."""
        self.versions(wildcard)
        inside = [name for name in self._known if namespace_of(name) == namespace_of(wildcard)]
        return {name for name in inside if offers.has_match(self._known[name], allowed)}

"""From what a project asks for to its lock."""

from collections.abc import Collection, Iterable, Sequence

from skillsync.client.api import Client
from skillsync_schemas import versions
from skillsync_schemas.api import IndexedVersion
from skillsync_schemas.errors import NotFound
from skillsync_schemas.formats.lock import Lock
from skillsync_schemas.formats.project import ProjectFile
from skillsync_schemas.names import is_wildcard, namespace_of


class RemoteIndex:
    """The registry's versions. The first question fetches all that the project is likely to need."""

    def __init__(self, client: Client, patterns: Iterable[str]) -> None:
        self._client = client
        self._unasked = set(patterns)
        self._known: dict[str, Sequence[IndexedVersion]] = {}

    def _fetch(self, *more: str) -> None:
        patterns, self._unasked = {*self._unasked, *more}, set()
        names = {pattern for pattern in patterns if not is_wildcard(pattern)}
        found = self._client.index(names, map(namespace_of, patterns - names)).packages
        self._known |= dict.fromkeys(names, ()) | found

    def versions(self, package: str) -> Sequence[IndexedVersion]:
        if package not in self._known:
            self._fetch(package)
        return self._known[package]

    def published(self, package: str) -> list[str]:
        return [each.version for each in self.versions(package) if each.state == "published"]

    def members(self, wildcard: str, allowed: str) -> set[str]:
        if self._unasked:
            self._fetch()
        inside = (name for name in self._known if namespace_of(name) == namespace_of(wildcard))
        return {name for name in inside if any(versions.satisfies(v, allowed) for v in self.published(name))}


def make_lock(
    project: ProjectFile, index: RemoteIndex, earlier: Sequence[Lock], upgrade: Collection[str]
) -> Lock:
    """Keep what the `earlier` locks chose, but for the packages and wildcards in `upgrade`."""
    from skillsync.project.resolver import Want, resolve  # a pull that follows its lock never needs it

    locked = [package for lock in earlier for package in lock.packages]
    ranges, upgrade = project.ranges, set(upgrade)
    wants = {name: allowed for name, allowed in ranges.items() if not is_wildcard(name)}
    for wildcard, allowed in ranges.items():
        if not is_wildcard(wildcard):
            continue
        members = {
            package.name
            for package in locked
            if namespace_of(package.name) == namespace_of(wildcard)
            and versions.satisfies(package.version, allowed)
        }
        answered = any(
            lock.requires.get(wildcard) == allowed and set(lock.exclude) <= set(project.exclude)
            for lock in earlier
        )
        if wildcard in upgrade or not answered:
            # A member that has since been yanked whole is dropped; one that is only out of sight is kept.
            members = index.members(wildcard, allowed) | {m for m in members if not index.versions(m)}
            if not members:
                raise NotFound(
                    f"{wildcard} matches no package that you may see",
                    hint="check the namespace, and that you are signed in with `skillsync whoami`",
                )
        if wildcard in upgrade:
            upgrade |= members
        wants = dict.fromkeys(members - set(project.exclude), allowed) | wants
    packages = resolve([Want(*want) for want in sorted(wants.items())], index.versions, locked, upgrade)
    return Lock(requires=ranges, exclude=project.exclude, package=packages)

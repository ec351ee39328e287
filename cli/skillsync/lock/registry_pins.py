"""Locking the packages that come from registries, with their wildcards and channels worked out."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, TypeVar

from skillsync.lock.version_index import VersionIndex
from skillsync_core.resolving.resolver import Want, resolve_what_can_be
from skillsync_schemas import versions
from skillsync_schemas.errors import Conflict, NotFound
from skillsync_schemas.formats.lock import Lock, LockedPackage
from skillsync_schemas.formats.project import ProjectFile
from skillsync_schemas.names import is_wildcard, namespace_of
from skillsync_schemas.versions import VersionState

if TYPE_CHECKING:  # a project of folders never loads the API's models
    from skillsync_schemas.api import IndexedVersion

Release = TypeVar("Release", LockedPackage, "IndexedVersion")


def lock_registry_packages(
    project: ProjectFile,
    index: VersionIndex,
    earlier: Sequence[Lock],
    upgrade: set[str],
    provided: Collection[str],
) -> tuple[list[LockedPackage], dict[str, Conflict]]:
    """The packages to lock, and the reason for each package of a wildcard that cannot be installed."""

    def is_elsewhere(name: str) -> bool:
        entry = project.entry_for(name)
        return not entry.is_from_registry if entry else name in provided

    dependencies: dict[tuple[str, str, str], dict[str, str]] = {}

    def for_the_solver(name: str, release: Release) -> Release:
        """The release without the dependencies that no registry has to meet."""
        # The lock's come first, as they do for the resolver. The registry's differ once a dependency has moved.
        dependencies.setdefault((name, release.version, release.digest), release.dependencies)
        kept = {
            needed: allowed for needed, allowed in release.dependencies.items() if not is_elsewhere(needed)
        }
        if isinstance(release, LockedPackage):
            return release.replace(dependencies=kept)
        return release if kept == release.dependencies else release.model_copy(update={"dependencies": kept})

    def lookup(name: str) -> list["IndexedVersion"]:
        return [for_the_solver(name, each) for each in index.versions(name)]

    locked = [
        for_the_solver(package.name, package)
        for lock in earlier
        for package in lock.packages
        if not package.git
        and not is_elsewhere(package.name)
        and package.registry == index.registry_of(package.name)
    ]
    wants, upgrade = _wants(project, index, earlier, locked, upgrade)
    wants = {name: allowed for name, allowed in wants.items() if not is_elsewhere(name)}
    chosen, left_out = resolve_what_can_be(
        [Want(*want) for want in sorted(wants.items())],
        wants.keys() - project.ranges.keys(),
        lookup,
        locked,
        upgrade,
    )
    # A wildcard that would bring nothing is an error, as one that matches nothing is.
    filled = {namespace_of(package.name) for package in chosen}
    for name, reason in left_out.items():
        if namespace_of(name) not in filled:
            raise reason
    former_names: dict[str, set[str]] = defaultdict(set)
    for package in locked:
        former_names[package.name].update(package.formerly)
    packages = [
        each.replace(
            dependencies=dependencies[each.name, each.version, each.digest],
            registry=index.registry_of(each.name),
            formerly=sorted(former_names[each.name] - {each.name}),
        )
        for each in chosen
    ]
    return packages, left_out


def _wants(
    project: ProjectFile,
    index: VersionIndex,
    earlier: Sequence[Lock],
    locked: Sequence[LockedPackage],
    upgrade: set[str],
) -> tuple[dict[str, str], set[str]]:
    """The range of each package, and the packages to upgrade, with wildcards and channels worked out."""
    ranges = project.ranges
    wants = {name: allowed for name, allowed in ranges.items() if not is_wildcard(name)}
    for wildcard, allowed in ranges.items():
        if not is_wildcard(wildcard):
            continue
        members = {
            package.name
            for package in locked
            if namespace_of(package.name) == namespace_of(wildcard)
            and (versions.is_channel(allowed) or versions.satisfies(package.version, allowed))
        }
        is_answered = any(
            lock.answers(wildcard, project.requirements[wildcard])
            and set(lock.exclude) <= set(project.exclude)
            for lock in earlier
        )
        if wildcard in upgrade or not is_answered:
            # A member that has since been yanked whole is dropped; one that is only out of sight is kept.
            members = index.members(wildcard, allowed) | {m for m in members if not index.versions(m)}
            if not members:
                where = f" in the channel {allowed}" if versions.is_channel(allowed) else ""
                raise NotFound(
                    f"{wildcard} matches no package{where} that you may see",
                    hint="check the namespace, and that you are signed in with `skillsync whoami`",
                )
        if wildcard in upgrade:
            upgrade = upgrade | members
        wants = dict.fromkeys(members - set(project.exclude), allowed) | wants

    for name, allowed in wants.items():
        if versions.is_channel(allowed):
            wants[name] = _follow(name, allowed, index, earlier, moving=name in upgrade)
    return wants, upgrade


def _follow(name: str, channel: str, index: VersionIndex, earlier: Sequence[Lock], *, moving: bool) -> str:
    """The one version that a channel stands for: the locked one, until an update asks the registry again."""
    following = (
        lock
        for lock in earlier
        if (required := lock.requires.get(name) or lock.requires.get(f"{namespace_of(name)}/*"))
        and (required.version, required.registry) == (channel, index.registry_of(name))
    )
    locked = (package.version for lock in following for package in lock.packages if package.name == name)
    kept = max(locked, key=versions.order, default=None)
    if version := (None if kept and not moving else index.channel(name, channel)) or kept:
        return version
    if not index.versions(name):
        return "*"  # the resolver explains that it is missing
    channels = sorted(
        each
        for known in index.versions(name)
        if known.state == VersionState.PUBLISHED
        for each in known.channels
    )
    raise NotFound(
        f"{name} has no published version in a channel {channel!r}",
        hint=f"its channels are {', '.join(channels)}"
        if channels
        else "it has none; use a range such as ^1.2 or *",
        code="no-channel",
    )

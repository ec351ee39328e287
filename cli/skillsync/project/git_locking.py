"""Locking the packages that come from git: each is pinned to the commit that its ref had when it was last updated."""

from collections.abc import Collection, Sequence

from skillsync.sources.routing import ProjectSources
from skillsync_schemas.errors import Conflict, NotFound, SkillsyncError
from skillsync_schemas.formats.lock import Lock, LockedPackage
from skillsync_schemas.formats.project import Dependency, ProjectFile
from skillsync_schemas.names import is_wildcard


def lock_git_packages(
    project: ProjectFile,
    sources: ProjectSources,
    earlier: Sequence[Lock],
    upgrade: Collection[str],
    provided: Collection[str],
) -> tuple[list[LockedPackage], dict[str, SkillsyncError]]:
    """The packages, and the reason for each that stays as it was because its repository could not be read."""
    packages: dict[tuple[str, str | None], LockedPackage] = {}
    failures: dict[str, SkillsyncError] = {}
    for pattern, entry in project.dependencies.items():
        if not entry.git:
            continue
        chosen = next(filter(None, (_still_locked(project, pattern, lock, provided) for lock in earlier)), [])
        is_asked_for = pattern in upgrade or any(package.name in upgrade for package in chosen)
        if is_asked_for or not chosen:
            # A cloned project could otherwise have a plain pull read any repository on this machine.
            if entry.git.startswith("file:") and not is_asked_for:
                message = (
                    f"{pattern} is not locked, and comes from a repository on this machine ({entry.git})"
                )
                raise Conflict(message, hint=f"if you trust that, run `skillsync update {pattern}`")
            try:
                chosen = _read(project, sources, pattern, entry, provided, chosen, failures)
            except SkillsyncError as error:
                if not chosen:
                    raise
                failures |= dict.fromkeys((package.name for package in chosen), error)
        for package in chosen:
            # A sibling that two entries need is taken from the one that has just been updated.
            if is_asked_for or (package.name, package.git) not in packages:
                packages[package.name, package.git] = package
    return list(packages.values()), failures


def _is_member(project: ProjectFile, pattern: str, name: str) -> bool:
    is_excluded = is_wildcard(pattern) and name in project.exclude
    return project.entry_for(name) is project.dependencies[pattern] and not is_excluded


def _still_locked(
    project: ProjectFile, pattern: str, lock: Lock, provided: Collection[str]
) -> list[LockedPackage]:
    """The entry's packages with the siblings that they need, if this lock has them all as they are asked for."""
    entry = project.dependencies[pattern]
    is_widened = is_wildcard(pattern) and not set(lock.exclude) <= set(project.exclude)
    if is_widened or not lock.answers(pattern, entry.required):
        return []
    locked = {package.name: package for package in lock.packages if package.git == entry.git}
    kept = [package for name, package in locked.items() if _is_member(project, pattern, name)]
    for package in kept:
        for name in package.dependencies:
            if _is_provided(project, pattern, name, provided):
                continue
            if name not in locked:
                return []
            if locked[name] not in kept:
                kept.append(locked[name])
    return kept


def _is_provided(project: ProjectFile, pattern: str, name: str, provided: Collection[str]) -> bool:
    """Whether a dependency is met by another of the project's entries, or by another lock."""
    entry = project.entry_for(name)
    return entry is not project.dependencies[pattern] if entry else name in provided


def _read(
    project: ProjectFile,
    sources: ProjectSources,
    pattern: str,
    entry: Dependency,
    provided: Collection[str],
    before: Sequence[LockedPackage],
    failures: dict[str, SkillsyncError],
) -> list[LockedPackage]:
    """The entry's packages at its ref. One of a wildcard that cannot be read stays as `before`, and is a failure."""
    checkout = sources.repositories.checkout(entry.git or "", entry.ref)
    tree = checkout.tree
    found = [
        each for each in tree.read(pattern, entry.subdir or ".") if _is_member(project, pattern, each.name)
    ]
    if not found:
        raise NotFound(
            f"{tree.show(tree.root / (entry.subdir or ''))} holds no package",
            hint=f"if it has moved, remove {pattern} and add it again",
        )
    locked = []
    for package in tree.with_siblings(
        found, lambda name: _is_provided(project, pattern, name, provided), project.exclude
    ):
        if isinstance(package.content, SkillsyncError):
            if not is_wildcard(pattern):
                raise package.content
            subdir = checkout.subdir_of(package.location)
            kept = [old for old in before if old.name == package.name or old.subdir == subdir]
            failures |= dict.fromkeys([old.name for old in kept] or [package.name], package.content)
            locked += kept
            continue
        locked.append(
            LockedPackage(
                name=package.name,
                version=package.version,
                digest=package.content.digest,
                dependencies=dict(package.dependencies),
                git=entry.git,
                subdir=checkout.subdir_of(package.location),
                commit=checkout.commit,
            )
        )
    return locked

"""`skillsync.lock`: the one version of each package that every checkout gets."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Annotated, Literal, Self

from msgspec import field, structs

from skillsync_schemas.checks import Check
from skillsync_schemas.errors import Invalid
from skillsync_schemas.formats.archive import Digest
from skillsync_schemas.formats.git_conflicts import sides_of
from skillsync_schemas.formats.model import Model
from skillsync_schemas.formats.project import ProjectFile
from skillsync_schemas.formats.sources import (
    Commit,
    Git,
    GitUrl,
    InnerPath,
    RangeOrTable,
    Registry,
    Required,
    Source,
)
from skillsync_schemas.formats.toml import inline_settings, read_toml, toml_value
from skillsync_schemas.names import PackageName, PackagePattern, Slug, is_wildcard, namespace_of
from skillsync_schemas.versions import RangeText, VersionText, is_channel, satisfies

_COULD_BE_OURS = re.compile(
    rb"\b(?:version|exclude|name|digest|dependencies|registry|git|subdir|commit|formerly)\s*=|\[(?:requires|package)|sha256:"
    rb"|(?m:^)(?>.*?\w/[\w*]).*[=,\]]|^\s*\]"
)


class LockedPackage(Model, frozen=True, kw_only=True):
    """One package from a registry or from git. A folder's packages are not locked, since any edit changes them."""

    name: PackageName
    version: VersionText
    digest: Digest
    dependencies: dict[PackageName, RangeText] = {}
    registry: Slug | None = None
    git: GitUrl | None = None
    subdir: InnerPath | None = None
    commit: Commit | None = None
    formerly: list[PackageName] = []
    """Its earlier names in this project, so that a colleague's pull follows a move without asking the registry."""

    @property
    def source(self) -> Source:
        return Git(self.git, self.commit or "", self.subdir) if self.git else Registry(self.registry)


SourceName = tuple[str | None, str | None]
"""A registry's name and a git address. One of them is set, or neither for the default registry."""


def sources_by_need(project: ProjectFile, packages: Iterable[LockedPackage]) -> dict[str, set[SourceName]]:
    """Where each package has to come from: the project's entry for it, or else the sources of what needs it."""
    needs: dict[str, set[str]] = defaultdict(set)
    for package in packages:
        needs[package.name] |= package.dependencies.keys()
    sources: dict[str, set[SourceName]] = defaultdict(set)
    pending = [
        (name, (entry.registry, entry.git))
        for name in needs
        if (entry := project.entry_for(name)) and not entry.path
    ]
    while pending:
        name, source = pending.pop()
        if source not in sources[name]:
            sources[name].add(source)
            pending += [(needed, source) for needed in needs[name] if not project.entry_for(needed)]
    return sources


def _one_of_each(packages: Iterable[LockedPackage]) -> list[LockedPackage]:
    by_name: dict[str, LockedPackage] = {}
    for package in packages:
        if by_name.setdefault(package.name, package) != package:
            raise Invalid(f"{package.name} is locked twice")
    return [by_name[name] for name in sorted(by_name)]


class Lock(Model, frozen=True, kw_only=True):
    """Written by skillsync. It holds no registry's address and no time, so it changes only when the packages do."""

    version: Literal[1, 2] = 1
    """The lock's format."""
    exclude: list[PackageName] = []
    requires: dict[PackagePattern, Annotated[Required, RangeOrTable]] = {}
    """The dependencies in `skillsync.toml` that this lock answers."""
    packages: Annotated[list[LockedPackage], Check(_one_of_each)] = field(
        default_factory=list, name="package"
    )

    @classmethod
    def answering(cls, project: ProjectFile, packages: Iterable[LockedPackage]) -> Self:
        """The project's lock with these packages."""
        return cls(
            version=2, requires=project.requirements, exclude=project.exclude, packages=_one_of_each(packages)
        )

    @classmethod
    def parse(cls, data: bytes) -> Self:
        return read_toml(cls, data, "skillsync.lock", 2, format_key="version")

    @classmethod
    def salvage(cls, data: bytes) -> list[Self]:
        """Each side of a damaged lock's git conflict, without stray lines. Empty if any pin could be lost."""
        sides = [side.splitlines() for side in sides_of(data)]
        if b"[requires]" not in data:
            return []
        try:
            return [cls.parse(b"\n".join(filter(_COULD_BE_OURS.search, lines))) for lines in sides]
        except Invalid:
            return []

    def dumps(self) -> str:
        lines = ["# Written by skillsync. Commit this file; change it with add, remove or update."]
        lines.append(f"version = {self.version}")
        if self.exclude:
            lines.append(f"exclude = {toml_value(sorted(self.exclude))}")
        lines += ["", "[requires]"]
        lines += [
            f"{toml_value(name)} = {inline_settings(self.requires[name].as_toml())}"
            for name in sorted(self.requires)
        ]
        for package in self.packages:
            values = structs.asdict(package) | {"dependencies": dict(sorted(package.dependencies.items()))}
            lines += ["", "[[package]]"]
            lines += [f"{key} = {toml_value(value)}" for key, value in values.items() if value]
        return "\n".join(lines) + "\n"

    @property
    def moves(self) -> dict[str, str]:
        """The current name for each earlier one that no package here has."""
        names = {package.name for package in self.packages}
        return {
            old: package.name for package in self.packages for old in package.formerly if old not in names
        }

    def answers(self, pattern: str, required: Required) -> bool:
        """Whether it was made for this very dependency."""
        return pattern in self.requires and self.requires[pattern].means_the_same(required)

    def locks_the_same(self, other: "Lock") -> bool:
        """Whether the two differ at most in their format and in spelling."""
        return (
            (self.packages, set(self.exclude)) == (other.packages, set(other.exclude))
            and self.requires.keys() == other.requires.keys()
            and all(other.answers(pattern, required) for pattern, required in self.requires.items())
        )

    def staleness(self, project: ProjectFile, provided: Collection[str] = ()) -> list[str]:
        """Each reason why this lock does not answer the project. `provided` are packages that it need not hold."""
        reasons = []
        asked = project.requirements
        for name in sorted(asked.keys() | self.requires.keys()):
            if name not in self.requires:
                reasons.append(f"{name} was added")
            elif name not in asked:
                reasons.append(f"{name} was removed")
            elif not self.answers(name, asked[name]):
                values = (self.requires[name].as_toml(), asked[name].as_toml())
                shown = [value if isinstance(value, str) else inline_settings(value) for value in values]
                reasons.append(f"{name} went from {shown[0]} to {shown[1]}")
        if set(self.exclude) != set(project.exclude):
            reasons.append("`exclude` was changed")
        # Git can merge two good locks, without a conflict, into one that does not hold together.
        reasons += self._unmet(project, provided)
        return reasons or self._misplaced(project)

    def _unmet(self, project: ProjectFile, provided: Collection[str]) -> list[str]:
        locked = {package.name: package for package in self.packages}
        wanted = [(name, each.version, True) for name, each in self.requires.items() if not is_wildcard(name)]
        wanted += [
            (name, allowed, not each.git)
            for each in self.packages
            for name, allowed in each.dependencies.items()
        ]
        reasons = []
        for name, allowed, has_range in wanted:
            if package := locked.get(name):
                # Only a registry's version numbers say anything of the content.
                is_met = (
                    bool(package.git)
                    or not has_range
                    or is_channel(allowed)
                    or satisfies(package.version, allowed)
                )
            else:
                entry = project.entry_for(name)
                is_met = bool(entry.path) if entry else name in provided
            if not is_met:
                reasons.append(f"no locked version of {name} fits {allowed}")
        return reasons

    def _misplaced(self, project: ProjectFile) -> list[str]:
        """A reason for each package that nothing needs, or that comes from another source than it should."""
        needed = self._needed()
        sources = sources_by_need(project, self.packages)
        return [
            f"{package.name} is locked from another source"
            if package.name in needed
            else f"nothing needs {package.name}"
            for package in self.packages
            if package.name not in needed or sources[package.name] != {(package.registry, package.git)}
        ]

    def _needed(self) -> set[str]:
        """The packages that the project asks for, and all that they depend on."""
        by_name = {package.name: package for package in self.packages}
        pending = [name for name in self.requires if not is_wildcard(name)]
        pending += [
            package.name
            for package in self.packages
            if (required := self.requires.get(f"{namespace_of(package.name)}/*"))
            and package.name not in self.exclude
            and (package.git or is_channel(required.version) or satisfies(package.version, required.version))
        ]
        needed = set()
        while pending:
            if (name := pending.pop()) not in needed and name in by_name:
                needed.add(name)
                pending += by_name[name].dependencies
        return needed

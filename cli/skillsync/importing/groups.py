"""What was found, with the copies of one thing grouped, and set beside what the registry has."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from skillsync.authoring.local_packages import LocalPackage
from skillsync_core.diffs import diff_files
from skillsync_core.duplicates import CopyFingerprint, comparable_files, group_copies
from skillsync_core.package import Package
from skillsync_core.reading.items import Item
from skillsync_schemas.file_diff import FileDiff

_RELATED = 0.1
"""Copies of one name that share less of their text than this are different things."""


class GroupStatus(StrEnum):
    """How a group's copies relate to each other and to the registry."""

    NEW = "new"
    UNCHANGED = "unchanged"
    CHANGED = "changed"
    OUTDATED = "outdated"
    DRIFTED = "drifted"
    CLASH = "clash"
    OFFERED = "offered"
    PATCHED = "patched"


@dataclass
class Copy:
    """One local or published copy of a package, reduced to what is needed to compare it with others."""

    candidate: LocalPackage
    name: str
    kind: str
    folder: str
    """The folder that it is in. Two packages side by side, under two names, are not copies."""
    fingerprint: CopyFingerprint
    is_offer: bool = False
    is_fetched: bool = False
    is_personal: bool = False
    item: Item | None = None
    """What a search found. The registry's own copy has none."""
    version: str | None = None
    """Set for the registry's own copy."""
    changed_at: datetime | None = None
    """When git last changed it, or its source. It is looked up only where copies differ."""

    release: str | None = None
    """The earlier version that a local copy equals."""

    @classmethod
    def of(cls, candidate: LocalPackage, package: Package, folder: str) -> "Copy":
        return cls(candidate, package.name, package.kind, folder, CopyFingerprint.of(package))

    @property
    def label(self) -> str:
        return self.candidate.result.path

    def is_identical(self, other: "Copy") -> bool:
        return self.fingerprint.is_identical(other.fingerprint)

    def overlap(self, other: "Copy") -> float:
        return self.fingerprint.sketch.overlap(other.fingerprint.sketch)

    def differences_from(self, other: "Copy") -> list[FileDiff]:
        shared = sorted(self.fingerprint.settings.keys() & other.fingerprint.settings.keys())
        sides = (comparable_files(copy.candidate.load().package, shared) for copy in (other, self))
        return sorted(diff_files(*sides), key=lambda diff: diff.path != "the text")


@dataclass
class Group:
    """The copies of one package, of which at most one is published."""

    copies: list[Copy]
    """The registry's first, then the fullest."""
    status: GroupStatus
    kept: Copy | None = None
    """The copy that is, or is to be, in the registry. None while the user has to choose."""
    is_chosen: bool = False
    """Whether the user named it or picked its copy."""

    @property
    def name(self) -> str:
        return (self.kept or self.copies[0]).name

    @property
    def local(self) -> list[Copy]:
        return [copy for copy in self.copies if not copy.version]

    @property
    def newest_first(self) -> list[Copy]:
        return sorted(self.copies, key=lambda copy: (bool(copy.release), -self._since(copy)))

    def newer_than(self, copy: Copy) -> Copy | None:
        """A copy that differs from this one and is known to be newer."""
        newest = self.newest_first[0]
        is_older = copy.release or 0 < self._since(copy) < self._since(newest)
        return newest if is_older and not newest.is_identical(copy) else None

    def _since(self, copy: Copy) -> float:
        """When its content first appeared, as the inventory counts it. 0 if that is not known."""
        dates = (other.changed_at for other in self.copies if other.is_identical(copy))
        return min((date.timestamp() for date in dates if date), default=0)

    def keep(self, copy: Copy) -> None:
        """Choose the copy to publish.

        The registry's name stays, so that choosing a copy makes that package's next version.
        """
        published = self.copies[0]
        if published.version and copy.name != published.name:
            copy.candidate.rename(published.name)
            copy = replace(copy, name=published.name)
        self.kept = copy
        self.is_chosen = True


def group_with_status(copies: Sequence[Copy], apart: Collection[str] = ()) -> list[Group]:
    """Group the copies that share a name or have similar text. Groups with no local copy are left out.

    The names in `apart` are never grouped with another name.
    """

    def may_join(one: Copy, other: Copy) -> bool:
        return one.name not in apart and other.name not in apart and not _only_quotes(one, other)

    groups = map(_classify, group_copies(copies, lambda copy: copy.name, may_join))
    return sorted((group for group in groups if group.local), key=lambda group: group.name)


def _only_quotes(one: Copy, other: Copy) -> bool:
    """Whether one is a project's instructions that hold a local package's text, and are no copy of that package."""
    return one.is_offer != other.is_offer and not (one.version or other.version or one.is_identical(other))


def _classify(members: Iterable[Copy]) -> Group:
    """Make a group of these copies, with its status, and with a kept copy if there is nothing to choose."""
    copies = sorted(
        members,
        key=lambda c: (
            not c.version,
            c.is_offer,
            c.is_personal,
            -len(c.fingerprint.settings),
            c.kind == "rule",
            c.label,
        ),
    )
    first = copies[0]
    if all(one.is_identical(other) for one in copies for other in copies):
        if first.is_offer:
            return Group(copies, GroupStatus.OFFERED)
        return Group(copies, GroupStatus.UNCHANGED if first.version else GroupStatus.NEW, first)
    related = (any(c.overlap(o) >= _RELATED for o in copies if o is not c) for c in copies)
    if all(copy.is_offer or copy.version for copy in copies):
        return Group(copies, GroupStatus.OFFERED)
    return Group(
        copies,
        GroupStatus.DRIFTED
        if all(related) or len({c.fingerprint.content for c in copies}) == 1
        else GroupStatus.CLASH,
    )

"""Joining the copies of one skill or rule into an item, and working out which of its variants is the newest."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from skillsync.inventory.survey import FoundCopy
from skillsync_core.duplicates import CopyFingerprint, agree, group_copies
from skillsync_schemas import versions
from skillsync_schemas.names import short_name
from skillsync_schemas.versions import VersionState

if TYPE_CHECKING:
    from skillsync_schemas.api import CopiedRelease


class Releases:
    """The releases that a registry has found for some copies."""

    def __init__(self, found: Iterable["CopiedRelease"] = ()) -> None:
        self._by_content = defaultdict(list)
        for release in found:
            self._by_content[release.content].append(release)

    def equal_to(self, fingerprint: CopyFingerprint, name: str) -> "CopiedRelease | None":
        """The release that a copy equals. Of several, a good one goes first, then one of its name, then the highest."""
        same = [
            each
            for each in self._by_content[fingerprint.content]
            if agree(each.settings, fingerprint.settings)
        ]
        return max(
            same,
            key=lambda each: (
                each.state != VersionState.BLOCKED,
                short_name(each.package) == name,
                versions.order(each.version),
            ),
            default=None,
        )


@dataclass
class Variant:
    """The copies of an item that are the same."""

    copies: list[FoundCopy]
    release: "CopiedRelease | None" = None
    is_newest: bool = False

    @property
    def since(self) -> datetime | None:
        """When this content first appeared. Pasting an old text somewhere else does not make it new."""
        return min((copy.changed_at for copy in self.copies if copy.changed_at), default=None)

    @property
    def release_label(self) -> str | None:
        return f"{self.release.package}@{self.release.version}" if self.release else None


@dataclass
class InventoryItem:
    """One skill, rule, subagent or command, with all its copies."""

    name: str
    kind: str
    variants: list[Variant]
    """The newest first."""

    @property
    def copies(self) -> list[FoundCopy]:
        return [copy for variant in self.variants for copy in variant.copies]

    @property
    def repositories(self) -> list[str]:
        return sorted({copy.repository for copy in self.copies})

    @property
    def differs(self) -> bool:
        return len(self.variants) > 1


def make_items(copies: Sequence[FoundCopy], releases: Releases) -> list[InventoryItem]:
    """The items, those that differ and are most widely spread first."""
    items = [_item(group, releases) for group in group_copies(copies, lambda copy: (copy.name, copy.kind))]
    return sorted(items, key=lambda item: (-len(item.repositories), not item.differs, item.name, item.kind))


def _item(copies: list[FoundCopy], releases: Releases) -> InventoryItem:
    variants: list[Variant] = []
    for copy in sorted(
        copies, key=lambda copy: (-len(copy.fingerprint.settings), copy.repository, copy.path)
    ):
        same = (each for each in variants if each.copies[0].fingerprint.is_identical(copy.fingerprint))
        if variant := next(same, None):
            variant.copies.append(copy)
        else:
            variants.append(Variant([copy], releases.equal_to(copy.fingerprint, copy.name)))
    current = [
        variant for variant in variants if not any(_is_later_release(other, variant) for other in variants)
    ]
    dates = [variant.since for variant in current if variant.since]
    if len(dates) == len(current):  # a variant with no date may be newer than all the others
        latest = max(dates)
        current = [variant for variant in current if variant.since == latest]
    if len(current) == 1:
        current[0].is_newest = True
    variants.sort(key=lambda each: (not each.is_newest, -(each.since.timestamp() if each.since else 0)))
    ((name, kind), _), *_ = Counter(
        (copy.name, copy.kind)
        for copy in sorted(copies, key=lambda copy: (copy.kind != "skill", len(copy.name)))
    ).most_common()
    return InventoryItem(name, kind, variants)


def _is_later_release(one: Variant, other: Variant) -> bool:
    if not one.release or not other.release or one.release.package != other.release.package:
        return False
    return versions.order(one.release.version) > versions.order(other.release.version)

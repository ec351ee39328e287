"""Finding out how old each of some differing copies is, and which are only earlier releases."""

from collections.abc import Sequence

from skillsync.authoring.local_packages import note_dates
from skillsync.client.api import RegistryClient
from skillsync.importing.groups import Group, GroupStatus
from skillsync.inventory.items import Releases


def note_ages(groups: Sequence[Group], client: RegistryClient | None) -> None:
    """Give the copies of these groups their dates. A group that has only earlier releases keeps the registry's."""
    differing = [group for group in groups if group.status in (GroupStatus.DRIFTED, GroupStatus.CLASH)]
    copies = [copy for group in differing for copy in group.local]
    note_dates(copy.candidate for copy in copies)
    for copy in copies:
        copy.changed_at = copy.candidate.changed_at
    published = [group for group in differing if group.copies[0].version]
    if not client or not published:
        return
    found = client.copied_releases(copy.fingerprint.content for group in published for copy in group.local)
    for group in published:
        latest = group.copies[0]
        history = client.info(latest.name).versions
        # The time of publishing says nothing of a text's age: an old one may have been imported today.
        source = next(each.source for each in history if each.version == latest.version)
        latest.changed_at = source.changed_at if source else None
        releases = Releases(release for release in found if release.package == latest.name)
        others = [copy for copy in group.local if not copy.is_identical(latest)]
        for copy in others:
            release = releases.equal_to(copy.fingerprint, copy.name)
            copy.release = release.version if release else None
        if all(copy.release for copy in others):
            group.status, group.kept = GroupStatus.OUTDATED, latest

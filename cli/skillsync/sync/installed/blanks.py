"""Telling a shared file that we made from one that its owner had committed empty, such as `{}`.

Only the checkout that filled the file has that in its receipt, so any other asks git's history.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress

from skillsync.git.history import GitHistory
from skillsync.managed_files import Blanks, open_shared
from skillsync.state.receipt import Artifact, Receipt
from skillsync.sync.installed.disk import Disk
from skillsync.sync.plan.model import Change
from skillsync_schemas.errors import SkillsyncError


def vanishing_files(disk: Disk, receipt: Receipt, changes: Iterable[Change]) -> dict[str, list[Artifact]]:
    """The sections of each shared file that these changes leave with nothing, and so delete."""
    by_file = defaultdict(list)
    for change in (change for change in changes if change.artifact.is_shared):
        by_file[change.artifact.key].append(change)
    vanishing = {}
    for key, own in by_file.items():
        if all(change.is_removal for change in own):
            sections = [change.artifact for change in own]
            removals = dict.fromkeys(section.place.section for section in sections)
            if disk.shared(sections[0]).with_sections(removals, dict(receipt.blanks.get(key, {}))) is None:
                vanishing[key] = sections
    return vanishing


def with_committed_blanks(
    history: GitHistory, disk: Disk, receipt: Receipt, changes: Iterable[Change]
) -> Receipt:
    """The receipt, with the blanks that keep these changes from deleting a settings file of the owner's."""
    blanks = dict(receipt.blanks)
    for key, sections in vanishing_files(disk, receipt, changes).items():
        # Our block in a text file needs no record, because it is taken out byte for byte.
        if texts := {each.place.section: disk.section(each) for each in sections if each.place.address}:
            blanks[key] = _committed_blanks(history, key, texts) | blanks.get(key, {})
    return receipt.replace(blanks=blanks)


def _committed_blanks(history: GitHistory, key: str, texts: Mapping[str, bytes | None]) -> Blanks:
    """The empty places that these sections would fill, in the newest commit that has any."""
    for data in history.contents_since_added(key):
        blanks: Blanks = {}
        with suppress(SkillsyncError):
            open_shared(data, key, next(iter(texts))).with_sections(texts, blanks)
        if blanks:
            return blanks
    return {}

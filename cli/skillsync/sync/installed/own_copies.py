"""The user's own copies that were adopted because they equal a package, and are saved before their first change."""

from collections.abc import Collection, Iterable

from skillsync.git.history import GitHistory
from skillsync.state.receipt import Artifact, Place, Receipt
from skillsync.sync.installed.disk import Disk
from skillsync.sync.plan.model import Change


def newly_adopted(history: GitHistory, disk: Disk, before: Receipt, after: Receipt) -> list[Artifact]:
    """The artifacts that go on record although the user had put them there."""
    recorded = {artifact.place for artifact in before.artifacts}
    return [
        artifact
        for artifact in after.artifacts
        if artifact.place not in recorded
        and (artifact.entry_name or not artifact.is_shared)  # any other section carries our mark
        and disk.unchanged(artifact)
        and not _came_with_its_package(history, artifact)
    ]


def _came_with_its_package(history: GitHistory, artifact: Artifact) -> bool:
    name = artifact.pin.name
    return history.is_committed(artifact.key) and bool(
        name in (history.pins or {}) or (history.project and history.project.entry_for(name))
    )


def with_backups(changes: Iterable[Change], adopted: Collection[Place]) -> list[Change]:
    """The changes, with a backup of each adopted copy that they touch. A removed one is restored as the user's."""
    return [
        change.replace(needs_backup=True, written=change.written if change.writes else None)
        if change.artifact.place in adopted
        else change
        for change in changes
    ]

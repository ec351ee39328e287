"""Checking the archives against the database, and deleting those that no version refers to."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from sqlmodel import Session, col, select

from skillsync_core.package import Package
from skillsync_registry.storage.blobs import Blobs, DamagedBlob, is_archive, key_of
from skillsync_registry.storage.database import Database
from skillsync_registry.storage.erasing import archives_in_use, finish_deletions
from skillsync_registry.storage.folder import Folder
from skillsync_registry.storage.set_aside import set_aside_name
from skillsync_registry.storage.tables import DiscardedArchive, Proposal, ProposalEvent, Release
from skillsync_schemas.api import VersionState
from skillsync_schemas.errors import Invalid, TooLarge
from skillsync_schemas.formats.archive import unpack

LARGE_SHARE = 0.1


@dataclass(frozen=True)
class Orphans:
    """The stored files that no version refers to."""

    keys: list[str]
    archives_in_use: int
    discarded: frozenset[str] = frozenset()
    """Those that belonged to deleted versions."""

    @property
    def archives(self) -> int:
        """How many are unexplained archives, and not those of deleted versions or interrupted uploads."""
        return sum(is_archive(key) and key not in self.discarded for key in self.keys)

    @property
    def are_suspiciously_many(self) -> bool:
        """Whether there are enough to suggest a lost or outdated database. A crash during a publish leaves one."""
        if not self.archives_in_use:
            return self.archives > 0
        return self.archives > max(1, LARGE_SHARE * (self.archives + self.archives_in_use))

    @property
    def summary(self) -> str:
        return (
            f"no version refers to {self.archives:,} of the {self.archives + self.archives_in_use:,} archives, "
            "so the database may be an older one, or not theirs"
        )


@dataclass
class Verification:
    """What `verify` checked and found."""

    versions: int = 0
    orphans: int = 0
    problems: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    """The name that each archive would be set aside under, of those that no version has."""


def _in_use(session: Session) -> set[str]:
    return set(map(key_of, archives_in_use(session)))


def _revisions(session: Session) -> list[tuple[str, str, str]]:
    """The label, archive and digest of each proposal's revision."""
    query = select(Proposal, ProposalEvent).join(ProposalEvent).order_by(col(ProposalEvent.id))
    return [
        (f"{proposal.package} {event.version} in proposal {proposal.id}", event.archive_digest, event.digest)
        for proposal, event in session.exec(query.where(ProposalEvent.archive_digest != ""))
    ]


def find_orphans(database: Database, blobs: Blobs) -> Orphans:
    stored = set(blobs.store.keys())
    with database.explaining(), database.read() as session:
        in_use = _in_use(session)
        discarded = frozenset(map(key_of, session.exec(select(DiscardedArchive.digest))))
    if stored - in_use:  # a publish may be about to commit one of them, and holds the write lock until it has
        with database.explaining(), database.write() as session:
            in_use = _in_use(session)
    return Orphans(sorted(stored - in_use), len(stored & in_use), discarded)


def verify(database: Database, blobs: Blobs) -> Verification:
    """Check the database, and rehash every version's archive and the content in it."""
    orphans = find_orphans(database, blobs)
    found = Verification(
        orphans=len(orphans.keys), problems=[orphans.summary] * orphans.are_suspiciously_many
    )
    found.unknown = [name for name, _ in _unknown_archives(blobs, orphans)]
    if len(found.unknown) > 1 and not found.problems:  # one is what an interrupted publish leaves
        found.problems.append(orphans.summary)
    with database.explaining(), database.read() as session:
        if database.engine.name == "sqlite":
            checks = session.connection().exec_driver_sql("PRAGMA integrity_check").scalars()
            found.problems += [f"the database: {check}" for check in checks if check != "ok"]
        columns = (Release.package, Release.version, Release.archive_digest, Release.digest)
        present = select(*columns).where(Release.state != VersionState.DELETED)
        releases = session.exec(present.order_by(col(Release.id))).all()
        revisions = _revisions(session)
    found.versions = len(releases)
    stored = [(f"{package} {version}", archive, digest) for package, version, archive, digest in releases]
    released = {archive for _, archive, _ in stored}
    stored += [(label, archive, digest) for label, archive, digest in revisions if archive not in released]
    for label, archive, digest in stored:
        try:
            Package.from_archive(blobs.get(archive), digest)
        except (DamagedBlob, Invalid, TooLarge) as error:
            found.problems.append(f"{label}: {error.message}")
    return found


def _unknown_archives(blobs: Blobs, orphans: Orphans) -> Iterator[tuple[str, bytes]]:
    """Each sound archive that the database knows nothing of, with a file name that says what it is."""
    for key in (key for key in orphans.keys if is_archive(key) and key not in orphans.discarded):
        with suppress(Invalid, TooLarge):
            package = Package.from_files(unpack(archive := blobs.store.read(key) or b""))
            yield set_aside_name(package.name, package.digest), archive


def set_aside(blobs: Blobs, orphans: Orphans) -> list[Path]:
    """Copy those archives to a folder, since each may be the only copy of a version that a restore has lost."""
    files = []
    for name, archive in _unknown_archives(blobs, orphans):
        Folder(blobs.set_aside).write(name, archive)
        files.append(blobs.set_aside / name)
    return files


def delete_orphans(database: Database, blobs: Blobs, keys: Collection[str]) -> int:
    """Delete those that are still unused, and return how many.

    A publish holds the write lock from storing its archive until its commit, so under that lock none is half done.
    """
    suspects = sorted(keys)
    removed = 0
    for start in range(0, len(suspects), 200):
        with database.explaining(), database.write() as session:
            for key in {*suspects[start : start + 200]} - _in_use(session):
                if blobs.store.size(key) is not None:  # else it was an upload that has since finished
                    blobs.store.delete(key)
                    removed += 1
    with database.explaining():
        finish_deletions(database, blobs)
    return removed

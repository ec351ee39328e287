"""The folder of archives that a restored database knew nothing of, until they are published again."""

from sqlmodel import select

from skillsync_registry.storage.blobs import Blobs
from skillsync_registry.storage.database import Database
from skillsync_registry.storage.tables import Proposal, ProposalEvent, Release


def set_aside_name(package: str, digest: str) -> str:
    """The path in that folder of the archive with this content."""
    return f"{package}/{digest.removeprefix('sha256:')[:12]}.zip"


def drop_republished(database: Database, blobs: Blobs) -> None:
    """Remove the copies whose content the registry has again, or has deleted, so that none outlasts a deletion."""
    for file in list(blobs.set_aside.glob("*/*/*.zip")):
        name = file.relative_to(blobs.set_aside).as_posix()
        package = name.rpartition("/")[0]
        released = select(Release.digest).where(Release.package == package)
        proposed = select(ProposalEvent.digest).join(Proposal).where(Proposal.package == package)
        with database.read() as session:
            digests = {*session.exec(released), *session.exec(proposed)}
        if any(set_aside_name(package, digest) == name for digest in digests):
            file.unlink(missing_ok=True)

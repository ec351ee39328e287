"""The slow part of a move, which stores a package's archives under its new name and holds no lock."""

from functools import partial

from skillsync_registry.access import Viewer
from skillsync_registry.packages.moves.former_names import current_name
from skillsync_registry.packages.moves.moved_content import changed_meanwhile, stored_rows
from skillsync_registry.packages.moves.moving import move
from skillsync_registry.packages.moves.repacking import Repacked, repack
from skillsync_registry.storage.blobs import Blobs
from skillsync_registry.storage.database import Database
from skillsync_registry.storage.set_aside import drop_republished
from skillsync_registry.storage.tables import DiscardedArchive
from skillsync_schemas.api import Move
from skillsync_schemas.errors import Conflict
from skillsync_schemas.formats.archive import sha256


def prepare_move(
    database: Database, blobs: Blobs, viewer: Viewer, name: str, wanted: Move
) -> dict[str, Repacked]:
    """The copies for `move` to use, if the move is allowed."""
    with database.read() as session:
        planned = move(session, blobs, viewer, name, Move(to=wanted.to, dry_run=True), {})
        is_done = current_name(session, viewer, name) == wanted.to
    return {} if wanted.dry_run or is_done else _store_copies(database, blobs, planned.moved_from, wanted.to)


def _store_copies(database: Database, blobs: Blobs, package: str, new_name: str) -> dict[str, Repacked]:
    """Store each archive under the new name, without the write lock. Returns the copies by their originals' digests.

    Each is on record before it is stored, so that a deletion finds it even if the move never finishes.
    """
    with database.read() as session:
        stored = {
            row.archive_digest: row.version for row in stored_rows(session, package) if row.archive_digest
        }
    # All are checked first, so that a refused move leaves no copy behind.
    if damaged := next((version for digest, version in stored.items() if not blobs.is_sound(digest)), None):
        raise Conflict(
            f"the archive of {package} {damaged} is damaged, so the package cannot be moved",
            hint="publish the same content again to repair it, or delete that version",
            code="damaged",
        )

    drop_republished(database, blobs)  # under the new name, the content has other digests

    def store(original: str, archive: bytes) -> str:
        with database.write() as session:
            if original not in {row.archive_digest for row in stored_rows(session, package)}:
                raise changed_meanwhile(package)
            session.merge(DiscardedArchive(digest=sha256(archive), package=package))
        digest = blobs.put(archive)
        with database.write() as session:  # a deletion may have come and gone in between
            session.merge(session.get(DiscardedArchive, digest) or DiscardedArchive(digest=digest))
        return digest

    return {digest: repack(blobs, digest, new_name, partial(store, digest)) for digest in stored}

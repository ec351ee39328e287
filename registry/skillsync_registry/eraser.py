"""Clearing this worker's memory and disks of deleted content, at once and again in the background."""

import logging
import threading
import time

from skillsync_registry.packages.archives import ArchiveReader
from skillsync_registry.search.index import SearchIndex
from skillsync_registry.storage.blobs import Blobs
from skillsync_registry.storage.database import Database
from skillsync_registry.storage.erasing import finish_deletions
from skillsync_registry.storage.set_aside import drop_republished
from skillsync_schemas.errors import SkillsyncError

RETRY_SECONDS = 15
log = logging.getLogger("skillsync")


class Eraser:
    """Finishes the deletions that are committed, whichever replica made them."""

    def __init__(self, database: Database, blobs: Blobs, archives: ArchiveReader, index: SearchIndex) -> None:
        self._database = database
        self._blobs = blobs
        self._archives = archives
        self._index = index
        self._lock = threading.Lock()
        self._next_attempt = 0.0
        self._seen_deletions = 0

    def erase(self) -> bool:
        """Remove what was deleted from the index, the storage and the database's files. Returns whether it is gone."""
        self._archives.forget()
        is_erased = True
        for step in (self._clear_index, self._clear_storage):
            try:
                with self._database.explaining():
                    is_erased &= step()
            except (SkillsyncError, OSError) as error:
                log.warning("deleted content is still stored, and will be removed later: %s", error)
                is_erased = False
        return is_erased

    def catch_up(self) -> None:
        """Follow other replicas' deletions, and retry an unfinished one."""
        if self._seen_deletions != (deletions := self._index.summaries.deletions):
            self._seen_deletions = deletions
            self._archives.forget()
        if time.monotonic() >= self._next_attempt:
            self._clear_storage()

    def _clear_index(self) -> bool:
        self._index.erase_deleted()
        return True

    def _clear_storage(self) -> bool:
        with self._lock:
            self._next_attempt = time.monotonic() + RETRY_SECONDS
            drop_republished(self._database, self._blobs)
            return finish_deletions(self._database, self._blobs)

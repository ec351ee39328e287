"""Keeping the index in step with the database. Publishing never touches it: it catches up before a search."""

import logging
import shutil
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from sqlmodel import col, func, select

from skillsync_registry.search.whoosh_index import Document, WhooshIndex
from skillsync_registry.storage.database import Database
from skillsync_registry.storage.tables import AuditEvent, Listing, Release
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.names import namespace_of, short_name

MAX_INDEXED_CHARACTERS = 200_000
Result = TypeVar("Result")
log = logging.getLogger("skillsync")


class SearchUnavailable(SkillsyncError):
    status = 503
    default_code = "search-unavailable"


class SearchIndex:
    def __init__(self, folder: Path, database: Database, text_of: Callable[[Release], str]) -> None:
        self._folder, self._database, self._text_of = folder, database, text_of
        self._lock = threading.Lock()
        self._index: WhooshIndex | None = None
        self._indexed_change: int | None = None
        self._seen_change: int | None = None

    def read(self, reader: Callable[[WhooshIndex], Result]) -> Result:
        """Run `reader` on an index that has every committed publish."""
        with self._lock:
            try:
                return reader(self._current())
            except Exception:  # a damaged Whoosh file can raise nearly anything
                log.warning("rebuilding the search index", exc_info=True)
            self._index = self._indexed_change = None
            shutil.rmtree(self._folder, ignore_errors=True)
            try:
                return reader(self._current())
            except OSError as error:
                raise SearchUnavailable(f"the search index cannot be written: {error.strerror}") from error

    def catch_up_when_quiet(self) -> None:
        """Spare the next search the wait, without slowing a run of publishes."""
        change = self._last_change()
        if change == self._seen_change != self._indexed_change:
            self.read(lambda _: None)
        self._seen_change = change

    def _last_change(self) -> int:
        with self._database.read() as session:
            return session.exec(select(func.max(AuditEvent.id))).one() or 0

    def _current(self) -> WhooshIndex:
        index = self._index = self._index or WhooshIndex(self._folder)
        if (change := self._last_change()) == self._indexed_change:
            return index
        latest = select(Release).join(Listing).where(Listing.version == Release.version)
        with self._database.read() as session:
            rows = session.exec(select(Listing.name, Listing.digest).where(col(Listing.version).is_not(None)))
            wanted = set(rows.all())
            present = {(document.package, document.digest) for document in index.documents.values()}
            missing = [name for name, _ in wanted - present]
            changed = session.exec(latest.where(col(Release.package).in_(missing))).all()
        if wanted != present:
            index.update(map(self._document, changed), [name for name, _ in present - wanted])
        self._indexed_change = change
        return index

    def _document(self, release: Release) -> Document:
        texts = {
            "name": short_name(release.package),
            "description": release.description,
            "tags": " ".join([namespace_of(release.package), *release.tags]),
            "body": self._text_of(release)[:MAX_INDEXED_CHARACTERS],
        }
        return Document(release.package, release.digest, texts)

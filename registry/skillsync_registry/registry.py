"""A running registry: its storage, and the upkeep that goes on beside requests."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from skillsync_registry.packages.downloads import DownloadCounter
from skillsync_registry.search.index import SearchIndex
from skillsync_registry.settings import Settings
from skillsync_registry.storage.blobs import Blobs
from skillsync_registry.storage.database import Database
from skillsync_registry.storage.tables import Release
from skillsync_schemas.formats.archive import unpack
from skillsync_schemas.package import Package

UPKEEP_SECONDS = 1.0
log = logging.getLogger("skillsync")


class Registry:
    def __init__(self, settings: Settings) -> None:
        settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.settings = settings
        self.database = Database(settings.data / "registry.db")
        self.database.migrate()
        self.blobs = Blobs(settings.data / "blobs")
        self.index = SearchIndex(settings.data / "index", self.database, self.open)
        self.downloads = DownloadCounter(self.database)

    def open(self, release: Release) -> Package:
        return Package.from_files(unpack(self.blobs.get(release.archive_digest)))

    @contextmanager
    def running(self) -> Iterator[None]:
        stop = threading.Event()
        thread = threading.Thread(target=self._upkeep, args=(stop,), name="upkeep", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join(timeout=10)
            self.downloads.flush()
            self.database.engine.dispose()

    def _upkeep(self, stop: threading.Event) -> None:
        while not stop.wait(UPKEEP_SECONDS):
            try:
                self.downloads.flush()
                self.index.catch_up_when_quiet()
            except Exception:
                log.exception("upkeep failed, and will be tried again")

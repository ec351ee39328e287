"""A running registry: its storage, and the upkeep that goes on beside requests."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache

from skillsync_registry.accounts.sso import Provider
from skillsync_registry.accounts.throttle import Throttle
from skillsync_registry.packages.downloads import DownloadCounter
from skillsync_registry.search.index import SearchIndex
from skillsync_registry.settings import Settings
from skillsync_registry.storage.blobs import Blobs
from skillsync_registry.storage.database import Database
from skillsync_registry.storage.tables import Release
from skillsync_schemas.errors import Gone, SkillsyncError
from skillsync_schemas.formats.archive import unpack
from skillsync_schemas.formats.manifest import ENTRY_FILES, MANIFEST
from skillsync_schemas.package import Package

UPKEEP_SECONDS = 1.0
_TEXT_FILES = {MANIFEST, "README.md", *ENTRY_FILES.values()}
log = logging.getLogger("skillsync")


def _unless_blocked(release: Release) -> str:
    if release.state == "blocked":
        message = f"{release.package} {release.version} is blocked ({release.state_reason})"
        raise Gone(message, hint=f"`skillsync update {release.package}` moves a project off it")
    return release.archive_digest


class Registry:
    def __init__(self, settings: Settings) -> None:
        settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.settings = settings
        self.database = Database(settings.data / "registry.db")
        self.database.migrate()
        self.blobs = Blobs(settings.data / "blobs")
        self.index = SearchIndex(settings.data / "index", self.database, self.text_of)
        self.throttle = Throttle()
        self.sso = Provider(settings) if settings.oidc_issuer else None
        self._open_archive = lru_cache(maxsize=4)(self._read_archive)
        self.downloads = DownloadCounter(self.database)

    def open(self, release: Release) -> Package:
        return self._open_archive(_unless_blocked(release))

    def archive(self, release: Release) -> bytes:
        return self.blobs.get(_unless_blocked(release))

    def _read_archive(self, digest: str, keep: Callable[[str], bool] | None = None) -> Package:
        return Package.from_files(unpack(self.blobs.get(digest), keep))

    def text_of(self, release: Release) -> str:
        """The entry's text, without inflating the other files. One damaged archive must not break search."""
        try:
            return self._read_archive(release.archive_digest, _TEXT_FILES.__contains__).document.body
        except SkillsyncError as error:
            log.warning("cannot read the text of %s: %s", release.package, error.message)
            return ""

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

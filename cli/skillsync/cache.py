"""The machine-wide cache: archives by content digest, verified whenever they are read."""

import os
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from platformdirs import user_cache_path

from skillsync import terminal
from skillsync.client.api import Client
from skillsync.files import write_atomically
from skillsync_schemas.errors import Invalid, SkillsyncError
from skillsync_schemas.package import Package


class Pin(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def version(self) -> str: ...
    @property
    def digest(self) -> str: ...


def cache_folder() -> Path:
    root = os.environ.get("SKILLSYNC_CACHE_DIR") or user_cache_path("skillsync", appauthor=False)
    return Path(root) / "archives-v1"


def prune(unused_days: float) -> tuple[int, int]:
    """Delete what no pull has used for so long; return how many files and bytes that was."""
    cutoff = time.time() - unused_days * 86_400
    sizes = []
    for path in cache_folder().glob("*"):
        with suppress(FileNotFoundError):
            if (info := path.stat()).st_mtime <= cutoff:
                path.unlink()
                sizes.append(info.st_size)
    return len(sizes), sum(sizes)


class Store:
    """Packages from the cache, or else from the registry."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._folder = cache_folder()

    def _path(self, pin: Pin) -> Path:
        return self._folder / f"{pin.digest.partition(':')[2]}.zip"

    def get(self, pin: Pin) -> Package:
        path = self._path(pin)
        try:
            package = Package.from_archive(path.read_bytes(), pin.digest)
        except (OSError, SkillsyncError):
            package = self._download(pin)
        with suppress(OSError):
            os.utime(path)  # `prune` goes by this
        if package.name != pin.name:
            raise Invalid(
                f"the digest locked for {pin.name} is that of {package.name}", code="digest-mismatch"
            )
        return package

    def prefetch(self, pins: Iterable[Pin]) -> None:
        missing = [pin for pin in pins if not self._path(pin).exists()]
        if len(missing) < 2 or self._client.connection.offline:
            return
        from skillsync.client.transport import CONNECTIONS

        _ = self._client.connection.transport  # opened once, before the threads share it
        with (
            terminal.progress("Downloading", len(missing)) as advance,
            ThreadPoolExecutor(CONNECTIONS) as pool,
        ):
            for _name in pool.map(lambda pin: self._download(pin).name, missing):
                advance()

    def _download(self, pin: Pin) -> Package:
        if self._client.connection.offline:
            state = "is damaged in" if self._path(pin).exists() else "is not in"
            message = f"{pin.name} {pin.version} {state} this machine's cache"
            raise SkillsyncError(message, hint="run it once without --offline", code="offline")
        archive = self._client.download(pin.name, pin.version)
        try:
            package = Package.from_archive(archive, pin.digest)
        except SkillsyncError as error:
            newer = error.code in ("bad-setting", "newer-format")
            raise Invalid(
                f"refusing {pin.name} {pin.version} from {self._client.connection.url}: {error.message}",
                hint="upgrade skillsync"
                if newer
                else "check that skillsync.lock was made with this registry",
                code=error.code,
            ) from None
        with suppress(OSError):  # a read-only home folder only makes pulls slower
            write_atomically(self._path(pin), archive, 0o600, durable=False)
        return package

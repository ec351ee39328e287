"""The machine-wide cache: archives by content digest, verified whenever they are read."""

import os
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Protocol, TypeVar

from platformdirs import user_cache_path

from skillsync import terminal
from skillsync.client.connection import Connection
from skillsync.files import write_atomically
from skillsync_schemas.errors import Invalid, SkillsyncError
from skillsync_schemas.formats.lock import LockedPackage
from skillsync_schemas.package import Package


class Pin(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def version(self) -> str: ...
    @property
    def digest(self) -> str: ...


Pinned = TypeVar("Pinned", bound=Pin)
ARCHIVES, RESULTS = "archives-v1", "evals-v1"
MEMORY_BYTES = 32 * 1024 * 1024
"""This much stays unpacked between the plan and the apply. The rest is unpacked twice."""


def cache_root() -> Path:
    return Path(os.environ.get("SKILLSYNC_CACHE_DIR") or user_cache_path("skillsync", appauthor=False))


def prune(unused_days: float) -> tuple[int, int]:
    """Delete what no command has used for so long; return how many files and bytes that was."""
    cutoff = time.time() - unused_days * 86_400
    sizes = []
    for path in [path for folder in (ARCHIVES, RESULTS) for path in (cache_root() / folder).glob("*")]:
        with suppress(FileNotFoundError):
            if (info := path.stat()).st_mtime <= cutoff:
                path.unlink()
                sizes.append(info.st_size)
    return len(sizes), sum(sizes)


class Store:
    """Packages from the cache, or else from the registry."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._folder = cache_root() / ARCHIVES
        self._opened: dict[str, Package] = {}
        self._room = MEMORY_BYTES

    def _path(self, pin: Pin) -> Path:
        return self._folder / f"{pin.digest.partition(':')[2]}.zip"

    def get(self, pin: Pin) -> Package:
        package = self._opened.get(pin.digest) or self._keep(pin, self._read(pin) or self._download(pin))
        if package.name != pin.name:
            raise Invalid(
                f"the digest locked for {pin.name} is that of {package.name}", code="digest-mismatch"
            )
        return package

    def as_fetched(self, pins: Iterable[Pinned]) -> Iterator[Pinned]:
        """Each pin once `get` has it at hand. The rest go on downloading while the caller works."""
        missing = []
        for pin in pins:
            if pin.digest in self._opened or self._path(pin).exists() or self._connection.offline:
                yield pin
            else:
                missing.append(pin)
        if not missing:
            return
        from skillsync.client.transport import CONNECTIONS

        _ = self._connection.transport  # opened once, before the threads share it
        with (
            terminal.progress("Downloading", len(missing)) as advance,
            ThreadPoolExecutor(CONNECTIONS) as pool,
        ):
            for pin, _ in zip(missing, pool.map(self._fetch, missing), strict=True):
                advance()
                yield pin

    def supply(self, package: Package) -> LockedPackage:
        """Add a package that no registry has."""
        self._opened[package.digest] = package
        return LockedPackage(name=package.name, version="1.0.0", digest=package.digest)

    def forget(self, pin: Pin) -> None:
        with suppress(OSError):
            self._path(pin).unlink()

    def _fetch(self, pin: Pin) -> None:
        self._keep(pin, self._download(pin))

    def _keep(self, pin: Pin, package: Package) -> Package:
        if (size := sum(len(file.data) for file in package.files.values())) <= self._room:
            self._room -= size
            self._opened[pin.digest] = package
        return package

    def _read(self, pin: Pin) -> Package | None:
        path = self._path(pin)
        with suppress(OSError):
            os.utime(path)  # `prune` goes by this
        try:
            return Package.from_archive(path.read_bytes(), pin.digest)
        except (OSError, SkillsyncError):
            return None

    def _download(self, pin: Pin) -> Package:
        if self._connection.offline:
            state = "is damaged in" if self._path(pin).exists() else "is not in"
            message = f"{pin.name} {pin.version} {state} this machine's cache"
            raise SkillsyncError(message, hint="run it once without --offline", code="offline")
        archive = self._connection.transport.request("GET", f"/packages/{pin.name}/{pin.version}/archive")
        try:
            package = Package.from_archive(archive, pin.digest)
        except SkillsyncError as error:
            newer = error.code in ("bad-setting", "newer-format")
            raise Invalid(
                f"refusing {pin.name} {pin.version} from {self._connection.url}: {error.message}",
                hint="upgrade skillsync"
                if newer
                else "check that skillsync.lock was made with this registry",
                code=error.code,
            ) from None
        with suppress(OSError):  # a read-only home folder only makes pulls slower
            write_atomically(self._path(pin), archive, 0o600, durable=False)
        return package

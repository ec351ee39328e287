"""This machine's cache: archives by content digest, which are verified whenever they are read."""

import hashlib
import io
import os
import time
import zipfile
from contextlib import suppress
from pathlib import Path

from skillsync.files import read_file, remove_file, write_atomically
from skillsync.sources.base import Pin
from skillsync.sources.cache_folder import ARCHIVES, NOTES, RESULTS, archive_name, cache_root
from skillsync_core.package import Package
from skillsync_schemas import __version__
from skillsync_schemas.errors import SkillsyncError


def prune(unused_days: float) -> tuple[int, int]:
    """Delete what no command has used for so long; return how many files and bytes that was."""
    cutoff = time.time() - unused_days * 86_400
    sizes = []
    for path in [path for folder in (ARCHIVES, RESULTS, NOTES) for path in (cache_root() / folder).glob("*")]:
        with suppress(FileNotFoundError):
            if (info := path.stat()).st_mtime <= cutoff:
                remove_file(path)
                sizes.append(info.st_size)
    return len(sizes), sum(sizes)


def note(fact: str) -> None:
    """Remember a fact that took a download to learn, and that cannot change."""
    with suppress(OSError):
        write_atomically(_note_of(fact), b"", durable=False)


def is_noted(fact: str) -> bool:
    return _note_of(fact).exists()


def _note_of(fact: str) -> Path:
    return cache_root() / NOTES / hashlib.sha256(f"{__version__} {fact}".encode()).hexdigest()


class ArchiveCache:
    """The cached archives. Each zip's comment lists the versions that its content was downloaded as."""

    def __init__(self) -> None:
        self._folder = cache_root() / ARCHIVES

    def _path(self, pin: Pin) -> Path:
        return self._folder / archive_name(pin.digest)

    def has(self, pin: Pin) -> bool:
        return self._path(pin).exists()

    def versions(self, pin: Pin) -> list[str]:
        """The versions that the pin's content was downloaded as."""
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(self._path(pin)) as archive:
            return archive.comment.decode(errors="replace").split()
        return []

    def read(self, pin: Pin) -> Package | None:
        """The package, or None if it is missing or damaged."""
        path = self._path(pin)
        with suppress(OSError):
            os.utime(path)  # `prune` goes by this
        try:
            return Package.from_archive(read_file(path), pin.digest)
        except (OSError, SkillsyncError):
            return None

    def write(self, pin: Pin, archive: bytes) -> None:
        buffer = io.BytesIO(archive)
        with zipfile.ZipFile(buffer, "a") as opened:
            opened.comment = " ".join({*self.versions(pin), pin.version}).encode()
        with suppress(OSError):  # a read-only home folder only makes pulls slower
            write_atomically(self._path(pin), buffer.getvalue(), 0o600, durable=False)

    def delete(self, pin: Pin) -> None:
        with suppress(OSError):
            self._path(pin).unlink()

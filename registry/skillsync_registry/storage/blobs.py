"""Archives, stored under the digest of their bytes: in a folder, or in S3."""

import hashlib
from collections.abc import Iterator
from typing import Protocol

from skillsync_core.extras import require_extra
from skillsync_registry.settings import Settings
from skillsync_registry.storage.folder import Folder
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.archive import sha256

CHUNK_BYTES = 512 * 1024


class DamagedBlob(SkillsyncError):
    """An archive is missing, or does not match its digest."""

    status = 500
    default_code = "damaged-blob"

    def __init__(self, digest: str) -> None:
        super().__init__(
            f"the registry's copy of the archive {digest} is missing or damaged",
            hint="publishing the same content again, with `--version` and this version's number, repairs it; "
            f"so does putting blobs/{key_of(digest)} back from a backup",
        )


class Store(Protocol):
    """Bytes by key. Reading gives None for what is missing or unreadable, and an error if the whole store is."""

    def write(self, key: str, data: bytes) -> None:
        """Whole and durably, or not at all."""

    def read(self, key: str) -> bytes | None: ...
    def read_part(self, key: str, start: int, size: int) -> bytes | None: ...
    def size(self, key: str) -> int | None: ...
    def delete(self, key: str) -> None: ...
    def keys(self) -> Iterator[str]: ...
    def check(self) -> None:
        """Raise an error that names the cause, unless the store can be used."""


def key_of(digest: str) -> str:
    """The path of a blob within the store."""
    algorithm, _, value = digest.partition(":")
    return f"{algorithm}/{value[:2]}/{value}"


def is_archive(key: str) -> bool:
    """Whether the key is that of an archive, and not of an upload's temporary file."""
    return not key.rpartition("/")[2].startswith(".")


class Blobs:
    """The archives. Each is checked against its digest whenever it is read."""

    def __init__(self, settings: Settings) -> None:
        self.store: Store = Folder(settings.data / "blobs")
        self.set_aside = settings.data / "set-aside"
        if settings.storage_url:
            require_extra("s3", "obstore", "SKILLSYNC_STORAGE_URL")
            from skillsync_registry.storage.s3 import Bucket

            self.store = Bucket(settings.storage_url)

    def put(self, data: bytes) -> str:
        """Store an archive, and return its digest.

        Call it in the transaction that names the blob, so that a collection never takes it for an orphan.
        """
        self.store.write(key_of(digest := sha256(data)), data)
        return digest

    def get(self, digest: str) -> bytes:
        if (data := self.store.read(key_of(digest))) is not None and sha256(data) == digest:
            return data
        raise DamagedBlob(digest)

    def is_sound(self, digest: str) -> bool:
        """Whether the archive is there and matches its digest."""
        try:
            self.stream(digest)
        except DamagedBlob:
            return False
        return True

    def stream(self, digest: str) -> tuple[int, Iterator[bytes]]:
        """The archive's size and its chunks. It is read through once first, so that damage is an error now."""
        if (size := self.store.size(key_of(digest))) is None:
            raise DamagedBlob(digest)

        def chunks() -> Iterator[bytes]:
            for start in range(0, size, CHUNK_BYTES):
                if not (chunk := self.store.read_part(key_of(digest), start, min(CHUNK_BYTES, size - start))):
                    raise DamagedBlob(digest)
                yield chunk

        hashed = hashlib.sha256()
        for chunk in chunks():
            hashed.update(chunk)
        if f"sha256:{hashed.hexdigest()}" != digest:
            raise DamagedBlob(digest)
        return size, chunks()

    def has_any(self) -> bool:
        return any(map(is_archive, self.store.keys()))

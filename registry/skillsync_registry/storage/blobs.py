"""Archives, stored under the digest of their bytes: in a folder, or in S3."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from skillsync_registry.settings import Settings
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.extras import require_extra
from skillsync_schemas.formats.archive import sha256


class DamagedBlob(SkillsyncError):
    status = 500
    default_code = "damaged-blob"


class Store(Protocol):
    def write(self, key: str, data: bytes) -> None:
        """Whole and durably, or not at all."""

    def read(self, key: str) -> bytes | None: ...
    def exists(self, key: str) -> bool: ...
    def delete(self, key: str) -> None: ...
    def keys(self) -> Iterator[str]: ...


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def write(self, key: str, data: bytes) -> None:
        path = self._root / key
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".upload-")
        try:
            with open(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(descriptor)
            os.replace(temporary, path)
        finally:
            Path(temporary).unlink(missing_ok=True)
        if os.name == "posix":
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def read(self, key: str) -> bytes | None:
        try:
            return (self._root / key).read_bytes()
        except FileNotFoundError:
            return None

    def exists(self, key: str) -> bool:
        return (self._root / key).exists()

    def delete(self, key: str) -> None:
        (self._root / key).unlink(missing_ok=True)

    def keys(self) -> Iterator[str]:
        return (path.relative_to(self._root).as_posix() for path in self._root.glob("sha256/*/*"))


def key_of(digest: str) -> str:
    algorithm, _, value = digest.partition(":")
    return f"{algorithm}/{value[:2]}/{value}"


class Blobs:
    def __init__(self, settings: Settings) -> None:
        self.store: Store = Folder(settings.data / "blobs")
        if settings.storage_url:
            require_extra("s3", "obstore", "SKILLSYNC_STORAGE_URL")
            from skillsync_registry.storage.s3 import Bucket

            self.store = Bucket(settings.storage_url)

    def put(self, data: bytes) -> str:
        """Call it in the transaction that names the blob, so that a collection never takes it for an orphan."""
        self.store.write(key_of(digest := sha256(data)), data)
        return digest

    def get(self, digest: str) -> bytes:
        if (data := self.store.read(key_of(digest))) is not None and sha256(data) == digest:
            return data
        raise DamagedBlob(
            f"the registry's copy of the archive {digest} is missing or damaged",
            hint="ask its administrator to restore it from a backup",
        )

"""Archives, stored under the digest of their bytes."""

import os
import tempfile
from pathlib import Path

from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.archive import sha256


class DamagedBlob(SkillsyncError):
    status = 500
    default_code = "damaged-blob"


class Blobs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _path(self, digest: str) -> Path:
        algorithm, _, value = digest.partition(":")
        return self._folder / algorithm / value[:2] / value

    def put(self, data: bytes) -> str:
        """Store durably: the row that points here is committed next."""
        digest = sha256(data)
        path = self._path(digest)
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
        return digest

    def get(self, digest: str) -> bytes:
        path = self._path(digest)
        if path.is_file() and sha256(data := path.read_bytes()) == digest:
            return data
        raise DamagedBlob(
            f"the registry's copy of the archive {digest} is missing or damaged",
            hint="ask its administrator to restore it from a backup",
        )

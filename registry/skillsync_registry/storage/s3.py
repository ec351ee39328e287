"""Blobs in an S3-compatible bucket. The usual `AWS_` variables give its endpoint and credentials."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from obstore.exceptions import BaseError
from obstore.store import S3Store

from skillsync_schemas.errors import Unavailable

log = logging.getLogger("skillsync")


class Bucket:
    def __init__(self, url: str) -> None:
        with self._explained():
            self._store = S3Store.from_url(
                url, retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=15)}
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError) as error:
            log.warning("the storage failed: %s", str(error).partition("\n")[0])
            raise Unavailable("the registry cannot reach its storage", hint="its log has the cause") from None

    def write(self, key: str, data: bytes) -> None:
        with self._explained():
            self._store.put(key, data, use_multipart=False)

    def read(self, key: str) -> bytes | None:
        with self._explained():
            try:
                return bytes(self._store.get(key).bytes())
            except FileNotFoundError:
                return None

    def exists(self, key: str) -> bool:
        with self._explained():
            try:
                self._store.head(key)
            except FileNotFoundError:
                return False
            return True

    def delete(self, key: str) -> None:
        with self._explained():
            self._store.delete(key)

    def keys(self) -> Iterator[str]:
        with self._explained():
            for batch in self._store.list("sha256"):
                yield from (each["path"] for each in batch)

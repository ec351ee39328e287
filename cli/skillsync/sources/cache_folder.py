"""Where this machine's cache is. A pull with nothing to do loads this, and none of the code that reads archives."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

ARCHIVES = "archives-v1"
RESULTS = "evals-v1"
NOTES = "notes-v1"


def cache_root() -> Path:
    from platformdirs import user_cache_path  # a pull with nothing to do may never need it

    return Path(os.environ.get("SKILLSYNC_CACHE_DIR") or user_cache_path("skillsync", appauthor=False))


def archive_name(digest: str) -> str:
    return f"{digest.partition(':')[2]}.zip"


def drop_archives(digests: Iterable[str]) -> None:
    """Delete the cached archives with these digests."""
    for digest in digests:
        if digest.partition(":")[2].isalnum():  # a registry sent it, and it must not be a path
            with suppress(OSError):
                (cache_root() / ARCHIVES / archive_name(digest)).unlink()

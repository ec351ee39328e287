"""Caches models' results on this machine, so that no run pays for one twice."""

import os
from collections.abc import Awaitable, Callable
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from skillsync.files import read_if_present, write_atomically
from skillsync.sources.cache_folder import RESULTS, cache_root
from skillsync_core.evals.suite import digest_of

CachedModel = TypeVar("CachedModel", bound=BaseModel)
_STORED_AS = {"ModelAnswer": "Answer", "ExpectationResults": "Verdicts", "ImprovementState": "State"}
"""The names under which released versions cached these, so that what they paid for is still found."""


class ResultCache:
    """Stores each model's result under a digest of its inputs. With `fresh`, earlier runs' are ignored."""

    def __init__(self, *, fresh: bool) -> None:
        self._folder = cache_root() / RESULTS
        self._fresh = fresh
        self._written: set[str] = set()
        self.reused: set[str] = set()

    def get(self, kind: type[CachedModel], key: object) -> CachedModel | None:
        name = _name(kind, key)
        if self._fresh and name not in self._written:
            return None
        try:
            entry = kind.model_validate_json(read_if_present(self._folder / name) or b"")
        except ValidationError:  # it is missing or damaged, so it is made again
            return None
        os.utime(self._folder / name)  # `cache prune` goes by this
        self.reused |= {name} - self._written
        return entry

    def put(self, key: object, entry: BaseModel) -> None:
        self._written.add(name := _name(type(entry), key))
        write_atomically(self._folder / name, entry.model_dump_json().encode(), 0o600, durable=False)

    async def once(
        self, kind: type[CachedModel], key: object, make: Callable[[], Awaitable[CachedModel]]
    ) -> CachedModel:
        """The cached result, or else the one that `make` gives, which is then cached."""
        if (entry := self.get(kind, key)) is None:
            self.put(key, entry := await make())
        return entry


def _name(kind: type[BaseModel], key: object) -> str:
    return f"{digest_of(_STORED_AS.get(kind.__name__, kind.__name__), key).removeprefix('sha256:')}.json"

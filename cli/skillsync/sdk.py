"""The Python client. What `__all__` names is public; docs/integrations.md describes it."""

import os
import warnings
from functools import partial
from pathlib import Path

from skillsync.client.connection import Connection
from skillsync.files import read_if_present
from skillsync.policy.notices import Checker
from skillsync.scope import PROJECT_FILE, Scope
from skillsync.sources.base import BarePin
from skillsync.sources.routing import ProjectSources
from skillsync.sources.skill_catalog import RegistrySkills
from skillsync.sources.store import PackageStore
from skillsync.state.receipt import Receipt
from skillsync_core.package import Package
from skillsync_core.skill import Skill, find_skill
from skillsync_schemas import api
from skillsync_schemas.api import PackageInfo, SearchHit
from skillsync_schemas.errors import NotFound, SkillsyncError
from skillsync_schemas.formats.lock import Lock
from skillsync_schemas.formats.project import ProjectFile
from skillsync_schemas.names import check_name

__all__ = ["Client", "PackageInfo", "SearchHit", "Skill", "SkillsyncError", "locked_skills"]


class Client:
    """Reads a registry. The address and the token default to the environment's, then to `skillsync login`'s."""

    def __init__(self, url: str | None = None, *, token: str | None = None) -> None:
        self._registry = RegistrySkills(_connect(url, token))

    def search(
        self, query: str = "", *, kind: str = "", namespace: str = "", tag: str = "", limit: int = 20
    ) -> list[SearchHit]:
        """The best matches for some words, or for a whole task."""
        wanted = api.SearchQuery(q=query, kind=kind, namespace=namespace, tag=tag, limit=limit)
        return self._registry.search(wanted).results

    def info(self, package: str, version: str | None = None) -> PackageInfo:
        """A package of any kind, with its versions."""
        return self._registry.info(check_name(package), version)

    def skill(self, package: str, version: str | None = None) -> Skill:
        """That version of a skill, or else the latest."""
        return find_skill(self._registry, package, version)

    def skills(self, query: str = "", *, namespace: str = "", tag: str = "", limit: int = 100) -> list[Skill]:
        """The skills that a search finds, at their latest versions. None is downloaded until it is read."""
        hits = self.search(query, kind="skill", namespace=namespace, tag=tag, limit=limit)
        return [Skill(hit.package, hit.version, hit.description, partial(self._fetch, hit)) for hit in hits]

    def _fetch(self, hit: SearchHit) -> Package:
        return self.skill(hit.package, hit.version)._content


def locked_skills(
    lock: str | os.PathLike[str] = "skillsync.lock",
    *,
    url: str | None = None,
    token: str | None = None,
    offline: bool = False,
) -> list[Skill]:
    """The skills of a lock, verified by its digests. One that the registry has blocked is left out, with a warning."""
    if (data := read_if_present(Path(lock))) is None:
        raise NotFound(f"{lock} does not exist", hint="`skillsync add` makes one")
    pins = [BarePin(each.name, each.version, each.digest, each.source) for each in Lock.parse(data).packages]
    project = ProjectFile.parse(read_if_present(Path(lock).with_name(PROJECT_FILE)) or b"")
    connection = _connect(url, token, project.registry)
    connection.offline = offline
    sources = ProjectSources(
        Scope(Path(lock).resolve().parent), connection, lambda: project.registries, Receipt
    )
    store = PackageStore(sources, offline=offline)
    notices = Checker(lambda name: sources.registry(name).connection).check(pins)
    for pin, recall in notices.recalled.items():
        store.forget(pin)
        warnings.warn(f"{pin.name} {pin.version} {recall}", stacklevel=2)
    good = [pin for pin in pins if pin not in notices.recalled]
    with sources.cleanup:
        list(store.fetch(good))
        skills = [
            Skill(pin.name, pin.version, package.description, partial(store.get, pin))
            for pin in good
            if (package := store.get(pin)).kind == "skill"
        ]
    for unknown in notices.unknown:
        warnings.warn(str(unknown), stacklevel=2)
    return skills


def _connect(url: str | None, token: str | None, project: str | None = None) -> Connection:
    if token and not url:  # a cloned skillsync.toml can name any server
        raise SkillsyncError("a token needs the address that it belongs to", code="no-registry")
    connection = Connection(url, project)
    if token:
        connection.token = token
    return connection

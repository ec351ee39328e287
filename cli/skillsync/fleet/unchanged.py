"""Remembering what an update of a repository depended on, so that it is not fetched again while that stays the same."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Self

import msgspec

from skillsync.client.api import RegistryClient
from skillsync.client.connection import Connection
from skillsync.client.effects import HARMLESS
from skillsync.files import read_file, write_atomically
from skillsync.fleet.update_branch import BRANCH
from skillsync.git.remote import Remote
from skillsync.project.discovery import find_projects
from skillsync.project.workspace import open_workspace
from skillsync.scope import Scope
from skillsync.sources.cache_folder import cache_root
from skillsync_core.project_patterns import ProjectId
from skillsync_schemas import __version__
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.model import Value
from skillsync_schemas.names import is_wildcard, namespace_of


class Inputs(Value, frozen=True):
    """The two branches of one repository, and what its projects' updates ask the registry."""

    key: str
    base: str | None
    tip: str | None
    projects: list[ProjectId]
    packages: list[str]
    """With the wildcards."""
    answers: str = ""
    """A hash of what the registry said."""
    summary: str | None = None
    """What the pull request is to say, if there is to be one."""

    @classmethod
    def of(cls, folder: Path, remote: Remote, registry: str, how: str) -> Self | None:
        """None if an update also depends on other servers, or the projects cannot be read."""
        projects, packages = [], set()
        try:
            for root in find_projects(folder):
                with open_workspace(Scope(root), Connection(offline=True), writing=False) as workspace:
                    entries = workspace.project.dependencies
                    if any(each.git or each.registry for each in entries.values()):
                        return None
                    projects += [workspace.required_as] if workspace.required_as else []
                    packages |= {
                        *workspace.locked_versions(None),
                        *(name for name in entries if entries[name].is_from_registry),
                    }
        except SkillsyncError:
            return None
        found = cls(_key(remote, how), remote.refs.commit_of(None), None, projects, sorted(packages))
        return found.replace(answers=found._ask(registry))

    @classmethod
    def unchanged(cls, remote: Remote, registry: str, how: str) -> Self | None:
        """Those of the last update that was done in this way, if they are all still the same."""
        try:
            last = msgspec.json.decode(read_file(_file(_key(remote, how))), type=cls)
        except (OSError, msgspec.DecodeError):
            return None
        branches = remote.refs.commit_of(None), remote.refs.commit_of(f"refs/heads/{BRANCH}")
        return last if (last.base, last.tip) == branches and last.answers == last._ask(registry) else None

    def remember(self) -> None:
        with suppress(OSError):
            write_atomically(_file(self.key), msgspec.json.encode(self), durable=False)

    def _ask(self, registry: str) -> str:
        client = RegistryClient(Connection(registry))
        questions = (
            {"locked": {}, "project": each.name, "repository": each.address} for each in self.projects
        )
        required = [
            client.connection.transport.json("POST", "/check", each, effect=HARMLESS) for each in questions
        ]
        names = {
            *self.packages,
            *(
                each["package"]
                for answer in required
                for each in answer["requirements"]
                if not each["hidden"]
            ),
        }
        wildcards = set(filter(is_wildcard, names))
        index = client.index(names - wildcards, map(namespace_of, wildcards))
        return hashlib.sha256(json.dumps([required, index.model_dump()], sort_keys=True).encode()).hexdigest()


def _key(remote: Remote, how: str) -> str:
    return hashlib.sha256(f"{__version__} {remote.url} {how}".encode()).hexdigest()


def _file(key: str) -> Path:
    return cache_root() / "fleet" / key

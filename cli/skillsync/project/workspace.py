"""A project opened for one command: its shared and personal files, its sources and its receipt."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from skillsync.client.connection import Connection
from skillsync.files import read_if_present
from skillsync.git.history import GitHistory
from skillsync.policy.notices import Checker, Recall
from skillsync.policy.reported_names import project_names
from skillsync.policy.required_record import last_required
from skillsync.project import editing
from skillsync.project.files import ProjectFiles
from skillsync.scope import (
    LOCK_FILE,
    PERSONAL_FILE,
    PERSONAL_LOCK,
    PROJECT_FILE,
    PROJECT_FILES,
    ProjectNames,
    Scope,
)
from skillsync.sources.base import BarePin
from skillsync.sources.routing import ProjectSources
from skillsync.sources.store import PackageStore
from skillsync.state.mutex import exclusive_access
from skillsync.state.places import UntrustedState
from skillsync.state.receipt import Receipt
from skillsync_core.allowed_sources import source_address
from skillsync_core.project_patterns import ProjectId, project_address
from skillsync_core.supplied import SUPPLIED
from skillsync_schemas import NO_VERSION
from skillsync_schemas.errors import Conflict, Invalid, NotFound, SkillsyncError
from skillsync_schemas.formats.lock import Lock, LockedPackage
from skillsync_schemas.formats.project import DEFAULT_TARGETS, PersonalFile, ProjectFile
from skillsync_schemas.formats.sources import DEFAULT_REGISTRY, Git, Registry
from skillsync_schemas.formats.toml import toml_value

AnyFiles = ProjectFiles[Any]
"""The shared files or the personal ones."""


class Workspace:
    """All that a command knows of a project before it looks at the agents' folders."""

    def __init__(self, scope: Scope, connection: Connection, saved: Mapping[str, bytes | None]) -> None:
        self.scope = scope
        self.saved = saved
        """The project's files as they are on disk, by name."""
        self.connection = connection
        self.history = GitHistory(scope)
        self.sources = ProjectSources(scope, connection, lambda: self.registries, lambda: self.receipt)
        self.store = PackageStore(self.sources, offline=connection.offline)
        shared = {name: saved.get(name) for name in (PROJECT_FILE, LOCK_FILE)}
        personal = {name: saved.get(name) for name in (PERSONAL_FILE, PERSONAL_LOCK)}
        self.shared = ProjectFiles(scope, self.sources, ProjectFile, shared, lost_pins=self._lost_pins)
        self.personal = ProjectFiles(scope, self.sources, PersonalFile, personal, self.shared)
        connection.project = self.project.registry
        self.brought_in: dict[str, str] = {}
        """The range or channel of each required package that this command has added or changed."""
        self.not_brought_in: dict[str, str] = {}
        """The reason for each that it could not."""
        self.not_added: dict[str, SkillsyncError] = {}
        """The reason for each package of a folder or a repository that `add` has had to leave out."""

    @property
    def project(self) -> ProjectFile:
        return self.shared.project

    @property
    def lock(self) -> Lock:
        return self.shared.lock

    @property
    def files(self) -> list[AnyFiles]:
        """The shared files, and the personal ones if there are any."""
        return [self.shared, self.personal] if self.personal.data else [self.shared]

    @property
    def with_own_targets(self) -> ProjectFile:
        """The project with this user's own targets beside its own."""
        own = self.personal.project
        targets = list(dict.fromkeys([*self.project.targets, *own.targets]))
        return self.project.replace(targets=targets, target=own.target | self.project.target)

    @property
    def registries(self) -> dict[str, str]:
        """The addresses of the other registries, by name."""
        shared = self.project.registries
        personal = self.personal.project.registries
        if clash := next((name for name, url in personal.items() if shared.get(name, url) != url), None):
            message = f"{PROJECT_FILE} and {PERSONAL_FILE} each have another registry called {clash}"
            raise Conflict(message, hint=f"rename the one in {PERSONAL_FILE}")
        return shared | personal

    @cached_property
    def receipt(self) -> Receipt:
        """The receipt as it is stored."""
        return Receipt.load(self.scope)

    def _lost_pins(self, lock: Lock) -> list[LockedPackage]:
        """The pins that a lock lacks if it was cut short: the installed ones, or else the committed ones."""
        locked = {package.name for package in lock.packages}
        pins = {each.pin for each in self.receipt.artifacts if not each.is_personal}
        lost = {
            pin.name: LockedPackage(
                name=pin.name,
                version=pin.version,
                digest=pin.digest,
                **to_builtins(pin.source),
            )
            for pin in pins
            if pin.name not in locked and isinstance(pin.source, Registry | Git)
        }
        # A lock that lacks only a wildcard's last packages looks whole, except beside the committed one.
        if not lock.staleness(self.project):
            text = self.saved[LOCK_FILE] or b""
            committed_text = (self.history.content(LOCK_FILE) or b"") if lost else b""
            if committed_text == text or not committed_text.startswith(text):
                return []
        committed = {name: each for name, each in (self.history.pins or {}).items() if name not in locked}
        same = {name: each for name, each in committed.items() if lost.get(name, each).digest == each.digest}
        return list((lost | same).values())

    def merge_lock(self) -> None:
        self.shared.merge_lock(lambda: self.history.merge_stage(1, LOCK_FILE))

    @property
    def has_lost_project_file(self) -> bool:
        """Whether the lock has packages, while skillsync.toml is missing or was emptied."""
        lock = self.saved[LOCK_FILE] or b""
        return self.shared.is_blank(PROJECT_FILE) and (b"[[package]]" in lock or b"{ path = " in lock)

    @property
    def is_new(self) -> bool:
        """Whether this command starts the project."""
        return self.shared.is_blank(PROJECT_FILE) and not self.has_lost_project_file

    def require_project_file(self) -> None:
        if self.has_lost_project_file:
            raise NotFound(
                f"{self.scope.show(PROJECT_FILE)} is missing or empty, but {LOCK_FILE} has packages, "
                "so nothing was changed",
                hint=f"`skillsync init --from-lock{self.scope.flag}` rebuilds it from the lock; "
                f"to start afresh, delete {self.scope.show(LOCK_FILE)}",
                code="no-project",
            )

    def require_targets(self) -> None:
        if (self.lock.packages or self.project.dependencies) and not self.project.targets:
            raise Invalid(
                f"`targets` in {self.scope.show(PROJECT_FILE)} is empty, so there is no agent to install for",
                hint=f"name some, as in targets = {toml_value(DEFAULT_TARGETS)}",
                code="no-targets",
            )

    @cached_property
    def _names(self) -> ProjectNames:
        return project_names(self.scope, self.history, self.project.name)

    @property
    def reported_names(self) -> ProjectNames | None:
        """What the registry is told that this project is called; None if it is told nothing."""
        return self._names if self.project.report else None

    @property
    def required_as(self) -> ProjectId | None:
        """What requirements are matched with; None if the project has no registry to require anything."""
        if not self.project.has_default_registry:
            return None
        return ProjectId(self._names.shared, project_address(self._names.repository, self._names.folder))

    @property
    def outside_sources(self) -> dict[str, list[str]]:
        """The git repositories and other registries that the shared files use, with the packages from each."""
        users = [(name, each.git, each.registry) for name, each in self.project.dependencies.items()]
        users += [
            (each.name, each.git, each.registry)
            for each in self.lock.packages
            if each.git and not self.project.entry_for(each.name)
        ]
        found: dict[str, list[str]] = {}
        for name, git, registry in users:
            if url := git or self.project.registries.get(registry or ""):
                found.setdefault(source_address(url), []).append(name)
        return found

    def checker(self, *, ask: bool = True) -> Checker:
        """The checker for this project's pins, which remembers what this checkout has last been told."""
        receipt = self.receipt
        return Checker(
            (lambda name: self.sources.registry(name).connection) if ask else None,
            self.required_as,
            self.scope.flag,
            {label: Recall(reason, label in receipt.deleted) for label, reason in receipt.blocked.items()},
            last_required(self.scope),
            self.outside_sources,
        )

    def locked_versions(self, registry: str | None) -> dict[str, str]:
        """The versions that the shared lock has from one registry. None stands for the default one."""
        return {
            each.name: each.version
            for each in self.lock.packages
            if not each.git and each.registry == registry
        }

    @property
    def is_following(self) -> bool:
        return self.scope.is_global and self.project.follow

    @property
    def staleness(self) -> list[str]:
        """Each reason why skillsync.lock does not answer skillsync.toml."""
        reasons = self.shared.staleness
        if self.shared.is_lock_missing and (reasons or self.receipt.packages.keys() - SUPPLIED):
            return ["it is missing or empty"]
        return reasons

    @property
    def personal_staleness(self) -> list[str]:
        return self.personal.staleness if self.personal.data else []

    @property
    def is_any_lock_stale(self) -> bool:
        return bool(self.staleness or self.personal_staleness)

    def relock_if_stale(self) -> None:
        if self.staleness:
            self.shared.relock_what_can_be()
        if self.personal_staleness:
            self.personal.relock_what_can_be()

    @property
    def moves(self) -> dict[str, str]:
        """The current name of each locked package, by each name that it had before a move."""
        return {old: new for files in self.files for old, new in files.lock.moves.items()}

    def follow_disabled_packages(self) -> None:
        """Keep a disabled package off when a colleague's update has given it a new name in the lock."""
        own = self.personal.project
        if moves := {
            old: new for old, new in self.lock.moves.items() if old in own.disabled and not own.entry_for(old)
        }:
            self.personal.edit(editing.rename_in_lists(self.personal.data, ["disabled"], moves))
        # The lock does not know of a move if the old name was removed, and the new one added later.
        disabled = self.personal.project.disabled
        locked = (
            {each.name for each in self.lock.packages if each.source == DEFAULT_REGISTRY}
            if disabled
            else set()
        )
        # The registry says where a package went, whichever version it is asked about.
        absent = [
            BarePin(name, NO_VERSION, "", DEFAULT_REGISTRY)
            for name in disabled
            if name not in locked and not self._is_elsewhere(name)
        ]
        if locked and absent:
            moved = Checker(lambda _: self.connection).check((), absent).moved
            if moves := {old.name: new for old, new in moved.items() if new in locked}:
                self.personal.edit(editing.rename_in_lists(self.personal.data, ["disabled"], moves))

    def _is_elsewhere(self, name: str) -> bool:
        """Whether the project has this package from another source than its default registry."""
        entries = (files.project.entry_for(name) for files in self.files)
        return any(entry and (entry.registry or not entry.is_from_registry) for entry in entries) or any(
            each.name == name for files in self.files for each in files.lock.packages
        )

    def require_fresh_lock(self) -> None:
        if reasons := self.staleness:
            raise SkillsyncError(
                f"{LOCK_FILE} does not match {PROJECT_FILE}: {'; '.join(reasons)}",
                hint=f"run `skillsync pull{self.scope.flag}` without --locked, and commit {LOCK_FILE}",
                code="stale-lock",
            )

    def unsaved(self) -> dict[str, bytes]:
        """The project files that this command has changed, by name."""
        return self.shared.unsaved() | self.personal.unsaved()

    def is_on_disk(self) -> bool:
        expected = {**self.saved, **self.unsaved()}
        return all(read_if_present(self.scope.root / name) == data for name, data in expected.items())


@contextmanager
def open_workspace(
    scope: Scope, connection: Connection, *, writing: bool, create: bool = False, rebuild: bool = False
) -> Iterator[Workspace]:
    """Lock and read a project. With `create` it need not exist, and with `rebuild` its skillsync.toml need not."""
    if create and not scope.exists and not scope.is_global and scope.root == Path.home().resolve():
        # Its agents' folders are the global ones, so the two scopes would take each other's files.
        raise Invalid(
            "your home folder cannot be a project",
            hint="add --global, or go to a project's folder",
            code="no-project",
        )
    with exclusive_access(scope, writing=writing and (create or scope.exists)):
        workspace = Workspace(
            scope, connection, {name: read_if_present(scope.root / name) for name in PROJECT_FILES}
        )
        if not rebuild:
            workspace.require_project_file()
        if not create and not scope.exists:
            where = "for your user" if scope.is_global else "in this folder or above it"
            hint = f"start with `skillsync add NAMESPACE/NAME{scope.flag}`, or `skillsync init{scope.flag}`"
            raise NotFound(f"there is no {PROJECT_FILE} {where}", hint=hint, code="no-project")
        if workspace.personal.data and workspace.history.is_tracked(PERSONAL_FILE):
            raise UntrustedState(
                f"git tracks {PERSONAL_FILE}, which is for one person's choices",
                hint=f"run `git rm --cached {PERSONAL_FILE}`, and commit that",
            )
        with workspace.sources.cleanup:
            yield workspace

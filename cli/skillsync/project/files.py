"""A project file and its lock, as they are on disk and as a command has changed them."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from skillsync.output import terminal
from skillsync.project import editing
from skillsync.scope import Scope
from skillsync.sources.routing import ProjectSources
from skillsync_schemas.errors import Invalid, SkillsyncError
from skillsync_schemas.formats.git_conflicts import has_conflict
from skillsync_schemas.formats.lock import Lock, LockedPackage
from skillsync_schemas.formats.project import ProjectFile
from skillsync_schemas.names import is_wildcard

if TYPE_CHECKING:
    from skillsync.lock.git_pins import GitLocker
    from skillsync.lock.version_index import VersionIndex

Settings = TypeVar("Settings", bound=ProjectFile)


class ProjectFiles(Generic[Settings]):
    """The shared pair of files, or one person's. Edits stay in memory until a sync applies them."""

    def __init__(
        self,
        scope: Scope,
        sources: ProjectSources,
        model: type[Settings],
        saved: Mapping[str, bytes | None],
        shared: "ProjectFiles[Any] | None" = None,
        lost_pins: Callable[[Lock], list[LockedPackage]] = lambda _: [],
    ) -> None:
        """`saved` has the project file and then the lock, by name. Personal files are given the `shared` ones."""
        self._scope = scope
        self._sources = sources
        self._model = model
        self._shared = shared
        self._lost_pins = lost_pins
        self.saved = saved
        self.name, self.lock_name = saved
        self.data = saved[self.name] or b""
        try:
            self.project = model.parse(self.data) if self.data else model()
        except Invalid as error:
            if error.code == "merge-conflict" and not shared and scope.repository:
                error.hint = "`skillsync pull` merges the two sides"
            raise
        self.saved_project = self.project
        self._new_lock: Lock | None = None
        self._is_lock_sound = bool(saved[self.lock_name])
        self._salvaged: list[Lock] | None = None
        self.failures: dict[str, SkillsyncError] = {}
        """By package: why its source could not be asked for newer versions."""
        self.left_out: dict[str, SkillsyncError] = {}
        """By package: why this command could not install it with the rest of its wildcard."""
        self.moved: dict[str, str] = {}
        """The new name of each package that this command has renamed."""
        self._personal: ProjectFiles[Any] | None = None
        """The personal files, which must call a package what these do."""
        if shared:
            shared._personal = self
        self._kept_locks: list[Lock] | None = None
        """What the next lock starts from, once that is no longer the one on disk."""

    def _provided(self) -> set[str]:
        """The packages that another lock holds."""
        if not self._shared:
            return set()
        return {*self._shared.project.dependencies, *(each.name for each in self._shared.lock.packages)}

    def is_blank(self, name: str) -> bool:
        """Whether one of the two files is missing or empty on disk."""
        return not (self.saved[name] or b"").strip(b" \t\r\n\xef\xbb\xbf")

    def edit(self, data: bytes) -> None:
        """Give the project file new content, which is written in the current format."""
        project = self._model.parse(data)
        if project.format != project.CURRENT_FORMAT and data != self.saved[self.name]:
            data = editing.set_value(data, "format", project.CURRENT_FORMAT)
            project = project.replace(format=project.CURRENT_FORMAT)
        self.project = project
        self.data = data

    @cached_property
    def _saved_lock(self) -> Lock:
        data = self.saved[self.lock_name]
        try:
            return Lock.parse(data) if data else Lock()
        except Invalid as error:
            if error.code != "newer-format":
                error.hint = self._repair_hint
            raise

    @property
    def _repair_hint(self) -> str:
        if Lock.salvage(self.saved[self.lock_name] or b""):
            return (
                f"`skillsync pull --relock{self._scope.flag}` writes it again, "
                "keeping the locked versions (the higher, where two branches differ)"
            )
        return (
            "its versions cannot all be read: repair it, or get it back from git; "
            f"`skillsync update{self._scope.flag}` writes a new one, with the newest versions"
        )

    def salvage_lock(self, *, pins_matter: bool = True) -> None:
        """Go on from a lock that is damaged or holds a git conflict, unless pins that matter would be lost."""
        try:
            _ = self._saved_lock
        except Invalid as error:
            salvaged = Lock.salvage(self.saved[self.lock_name] or b"")
            if error.code == "newer-format" or (pins_matter and not salvaged):
                raise
            self._salvaged = salvaged
            self._saved_lock = Lock()
            self._is_lock_sound = False

    def merge_lock(self, base: Callable[[], bytes | None]) -> None:
        """If git has left a conflict in the lock, lock again from both sides. The higher of two versions wins."""
        if not has_conflict(self.saved[self.lock_name]) or self._new_lock:
            return
        self.salvage_lock()
        # Commits have no order, so of a package from git the side that changed it wins.
        before = [package for lock in Lock.salvage(base() or b"") for package in lock.packages]
        changed = [
            {each.name: each for each in lock.packages if each.git and each not in before}
            for lock in self.earlier_locks
        ]
        for name in sorted(changed[0].keys() & changed[-1].keys()):
            if changed[0][name].digest != changed[-1][name].digest:
                hint = f"`skillsync update {name}{self._scope.flag}` locks what its ref has now"
                raise Invalid(
                    f"the two branches lock different commits of {name}", hint=hint, code="merge-conflict"
                )
        newer = changed[-1] | changed[0]
        self._kept_locks = [
            lock.replace(packages=[newer.get(each.name, each) for each in lock.packages])
            for lock in self.earlier_locks
        ]
        self.relock()

    @property
    def earlier_locks(self) -> list[Lock]:
        """The lock on disk; or both sides of it, after `salvage_lock`."""
        if self._salvaged is not None:
            return self._salvaged
        return [self._saved_lock] if self.saved[self.lock_name] else []

    @property
    def _locks_to_keep(self) -> list[Lock]:
        """The locks whose choices a new one keeps."""
        return self._kept_locks or self._completed_locks

    @cached_property
    def _completed_locks(self) -> list[Lock]:
        """The earlier locks. One that was cut short gets the pins that it has lost from what else is known."""
        locks = self.earlier_locks
        if len(locks) != 1 or self.is_blank(self.lock_name) or not (lost := self._lost_pins(locks[0])):
            return locks
        return [locks[0].replace(packages=sorted([*lost, *locks[0].packages], key=lambda each: each.name))]

    def _require_pins(self, upgrade: Collection[str]) -> None:
        """Refuse to choose a version anew for a package that the lock asks for and has lost."""
        locked = {package.name for lock in self._locks_to_keep for package in lock.packages}
        for name, entry in self.project.requirements.items():
            is_asked = any(lock.answers(name, entry) for lock in self._locks_to_keep)
            if is_asked and not (entry.path or is_wildcard(name) or name in locked or name in upgrade):
                raise Invalid(
                    f"{self.lock_name} has no version of {name}, so it may have been cut short",
                    hint=f"get it back from git; `skillsync update{self._scope.flag}` takes the newest versions",
                    code="stale-lock",
                )

    @property
    def lock(self) -> Lock:
        return self._new_lock or self._saved_lock

    @property
    def is_relocked(self) -> bool:
        """Whether this command has resolved the project again, even to the same lock."""
        return self._new_lock is not None

    @property
    def is_lock_missing(self) -> bool:
        return not self._new_lock and self.is_blank(self.lock_name)

    @property
    def staleness(self) -> list[str]:
        """Each reason why the lock does not answer the project file."""
        reasons = self.lock.staleness(self.project, self._provided())
        is_cut = not reasons and not self._new_lock and self._completed_locks != self.earlier_locks
        return ["it is cut short"] if is_cut else reasons

    def version_index(self) -> "VersionIndex":
        """The versions that the registries offer for these packages."""
        # A pull that follows its lock never needs it.
        from skillsync.lock.version_index import VersionIndex

        beside = self._shared.lock.packages if self._shared else []
        return VersionIndex(self._sources, self.project, self._locks_to_keep, beside)

    def relock(self, upgrade: Iterable[str] = (), index: "VersionIndex | None" = None) -> None:
        """Resolve again, changing only what has to change and what `upgrade` names, which also gets its new name."""
        from skillsync.project.moves import moves_to_follow, needed_by_name

        index = index or self.version_index()
        upgrade = set(upgrade)
        self.relock_under_same_names(upgrade, index)
        moves = moves_to_follow(self.project, index, self.lock, upgrade, self._provided())
        needed = needed_by_name(self.project, self.lock, self._sources) if moves else {}
        for old in sorted(moves.keys() & needed.keys()):
            terminal.warn(
                f"{old} keeps its name here until {needed[old]} depends on {moves.pop(old)} instead"
            )
        if moves:
            index = self.rename(moves, index)
            self.relock_under_same_names({moves.get(name, name) for name in upgrade}, index)

    def relock_with(self, pins: Sequence[LockedPackage]) -> None:
        """Resolve again, keeping these pins beside those of the lock on disk."""
        earlier = {each.name: each for lock in self.earlier_locks for each in lock.packages}
        packages = earlier | {pin.name: pin for pin in pins}
        self._kept_locks = [Lock.answering(self.project, list(packages.values()))]
        self.relock_under_same_names(set(), self.version_index())

    def relock_from_here(self, upgrade: Iterable[str]) -> None:
        """Resolve again, keeping what this command has already chosen."""
        failures = self.failures
        self._kept_locks = [self.lock]
        self.relock(upgrade)
        self.failures = failures | self.failures

    def restore(self, data: bytes, lock: Lock) -> None:
        """Go back to a project file and its lock as they were earlier in this command."""
        self.edit(data)
        self._new_lock = lock

    def relock_under_same_names(
        self, upgrade: set[str], index: "VersionIndex", *, is_preview: bool = False
    ) -> None:
        from skillsync.lock.locker import Locker

        self._require_pins(upgrade)
        locker = Locker(self._sources, index, self._provided(), is_preview)
        resolution = locker.lock(self.project, self._locks_to_keep, upgrade)
        if resolution.subdirs:
            moved: dict[str, editing.Settings] = {
                name: {"subdir": to} for name, to in resolution.subdirs.items()
            }
            self.edit(editing.set_dependencies(self.data, moved))
        self._new_lock = Lock.answering(self.project, resolution.packages)
        self.failures = resolution.failures
        self.left_out |= resolution.left_out

    def git_locker(self) -> "GitLocker":
        from skillsync.lock.locker import Locker

        return Locker(self._sources, self.version_index(), self._provided()).for_git(
            self.project, self._locks_to_keep
        )

    def rename(self, moves: Mapping[str, str], before: "VersionIndex | None" = None) -> "VersionIndex":
        """Give packages their new names in the project file and the kept locks. Returns the index for those names."""
        from skillsync.project.moves import renamed_file, renamed_lock, with_new_digests

        before = before or self.version_index()
        self.moved |= moves
        self.edit(renamed_file(self.data, self._model, moves))
        self._kept_locks = [renamed_lock(lock, moves, self.project) for lock in self._locks_to_keep]
        after = self.version_index()
        self._kept_locks = [with_new_digests(lock, moves, before, after) for lock in self._kept_locks]
        if self._personal and self._personal.data:
            self._personal.rename(moves)
        return after

    def relock_what_can_be(self) -> None:
        """Resolve again. If a source is out of reach and there are others, the lock stays stale and they go on."""
        try:
            self.relock()
        except SkillsyncError as error:
            asked = self.project.requirements
            unanswered = [
                name for name, each in asked.items() if not each.path and not self.lock.answers(name, each)
            ]
            sources = {(each.registry, each.git, bool(each.path)) for each in asked.values()}
            if error.code not in ("git-failed", "unreachable") or len(sources) < 2 or not unanswered:
                raise
            self.failures = dict.fromkeys(unanswered, error)

    def confirm_lock(self) -> None:
        """Record that the new lock also answers the ranges as they have been narrowed since."""
        self._new_lock = Lock.answering(self.project, self.lock.packages)

    def unsaved(self) -> dict[str, bytes]:
        """The files that this command has changed, by name."""
        files = {self.name: self.data} if self.data else {}
        if self._new_lock and not (self._is_lock_sound and self._new_lock.locks_the_same(self._saved_lock)):
            files[self.lock_name] = self._new_lock.dumps().encode()
        return {name: data for name, data in files.items() if data != self.saved[name]}

"""Asking the registries about pinned versions. Each is good, recalled or unknown.

A pull with nothing to do makes this request, so it does without the API's models, which take long to load.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Generic, NamedTuple

from skillsync.client.connection import Connection
from skillsync.client.effects import HARMLESS
from skillsync.policy.required_packages import RequiredPackage
from skillsync.policy.shortfalls import Shortfall, find_shortfalls, refused_source
from skillsync.sources.base import APin, ARelease
from skillsync.state.stamp import SharedPackage
from skillsync_core.compatibility import VersionMismatch
from skillsync_core.notes import abbreviated
from skillsync_core.project_patterns import ProjectId
from skillsync_schemas.errors import SkillsyncError


class Recall(NamedTuple):
    """Why a version must not be used."""

    reason: str
    is_deleted: bool = False
    published: Sequence[str] | None = None
    """For a deleted version: its package's other versions, if the registry has named them."""

    def __str__(self) -> str:
        return f"{'was deleted' if self.is_deleted else 'is blocked'} ({self.reason})"


class Unknown(NamedTuple):
    """Something that a registry could not or would not say."""

    message: str
    hint: str | None = None

    def __str__(self) -> str:
        return f"{self.message}; {self.hint}" if self.hint else self.message


class Notices(Generic[ARelease]):
    """What the registries say of some pins. Where one says nothing, what was last heard from it holds."""

    def __init__(self, required: Sequence[RequiredPackage] = ()) -> None:
        self.required = required
        self.refused_sources: dict[str, Sequence[str]] = {}
        """The packages from each source that the registry does not allow."""
        self.recalled: dict[ARelease, Recall] = {}
        self.deleted_digests: set[str] = set()
        """Those of the packages' other versions that were deleted, which the cache may still hold."""
        self.unknown: list[Unknown] = []
        """Empty if every other pin is known to be good, or if nothing was to be asked."""
        self.moved: dict[ARelease, str] = {}
        """The current name of each whose package has moved."""
        self.warnings: list[str] = []
        self.checked: set[ARelease] = set()
        self.answered: set[str | None] = set()
        """The names of the registries that have shown themselves to be this project's. None is the default one."""

    def shortfalls(self, packages: Mapping[str, SharedPackage], flag: str) -> list[Shortfall]:
        """All that a project with these packages does against its registry's rules."""
        return [*find_shortfalls(self.required, packages, flag), *self.refusals(flag)]

    def refusals(self, flag: str) -> list[Shortfall]:
        """One shortfall for each package whose source is not allowed."""
        return [
            refused_source(name, source, flag)
            for source, names in self.refused_sources.items()
            for name in names
        ]


class Checker(NamedTuple):
    """Checks pins with the registries of one project."""

    connect: Callable[[str | None], Connection] | None
    """Gives the connection to a registry by its name. Without it, nothing is asked."""
    project: ProjectId | None = None
    """What requirements are matched with, if the project has a registry that can require anything."""
    flag: str = ""
    """What goes at the end of the commands that the warnings suggest."""
    last_recalled: Mapping[str, Recall] = {}
    """By `package@version`."""
    last_required: Sequence[RequiredPackage] = ()
    sources: Mapping[str, Sequence[str]] = {}
    """The project's git sources and other registries, with the dependencies on each."""

    def check(self, locked: Collection[APin], others: Collection[APin] = ()) -> Notices[APin]:
        """Ask each pin's own registry. The `others` are only installed, so all that matters of them is a recall."""
        by_registry: dict[str | None, set[APin]] = {}
        for pin in (pin for pin in (*locked, *others) if pin.source.can_recall):
            by_registry.setdefault(pin.source.label, set()).add(pin)
        return self.check_with(by_registry, locked)

    def check_with(
        self, by_registry: Mapping[str | None, Collection[ARelease]], locked: Collection[ARelease]
    ) -> Notices[ARelease]:
        """Ask these registries, by their names, each about its own releases."""
        notices: Notices[ARelease] = Notices(self.last_required if self.project else ())
        for registry in sorted({*by_registry, *([None] if self.project else [])}, key=str):
            pins = sorted(by_registry.get(registry, ()), key=_label)
            notices.checked.update(pins)
            notices.recalled |= {pin: last for pin in pins if (last := self.last_recalled.get(_label(pin)))}
            connection = None
            try:
                if self.connect and not (connection := self.connect(registry)).offline:
                    self._ask(connection, registry, pins, set(locked), notices)
            except SkillsyncError as error:
                # Another organisation's registry must not stop the recalls of the project's own.
                if isinstance(error, VersionMismatch) and not registry:
                    raise
                notices.unknown.append(
                    Unknown(f"{error.message}, so nothing was checked for recalls", error.hint)
                )
            except (KeyError, TypeError, AttributeError):
                notices.unknown.append(
                    Unknown(f"{connection and connection.url} did not answer as a registry does")
                )
        return notices

    def _ask(
        self,
        connection: Connection,
        registry: str | None,
        pins: list[ARelease],
        locked: set[ARelease],
        notices: Notices[ARelease],
    ) -> None:
        wanted = {pin.name: pin.version for pin in pins if pin in locked}
        project = None if registry else self.project
        question = {
            "locked": wanted,
            "installed": {pin.name: pin.version for pin in pins if wanted.get(pin.name) != pin.version},
            "digests": {_label(pin): pin.digest for pin in pins},
            "project": project and project.name,
            "repository": project.address if project else "",
            "sources": sorted(self.sources) if project else [],
        }
        answer = connection.impatient.json("POST", "/check", question, effect=HARMLESS)
        said = {f"{notice['package']}@{notice['version']}": notice for notice in answer["notices"]}
        deleted = map(str, answer.get("deleted_digests", ()))
        notices.deleted_digests |= set(deleted) - {pin.digest for pin in pins}
        hidden = []
        for pin in pins:
            notice = said.get(_label(pin), {"state": "published"})
            if notice["state"] == "missing":
                hidden += [f"{pin.name} {pin.version}"] if pin in locked else []
            else:
                self._note(pin, notice, notices, is_locked=pin in locked)
                notices.answered.add(registry)
        if hidden:
            error = connection.not_shown(abbreviated(hidden, 3))
            notices.unknown.append(Unknown(f"{error.message}, so a recall could be missed", error.hint))
        if project:
            notices.answered.add(registry)
            notices.refused_sources = {each: self.sources[each] for each in answer["refused_sources"]}
            notices.required = self._required(answer, notices.moved, wanted)
            if not answer["requirements_complete"] and not hidden:
                error = connection.not_shown("all its requirements")
                notices.unknown.append(Unknown(error.message, error.hint))

    def _note(
        self, pin: ARelease, notice: Mapping[str, Any], notices: Notices[ARelease], *, is_locked: bool
    ) -> None:
        state = notice["state"]
        notices.recalled.pop(pin, None)
        if state in ("blocked", "deleted"):
            is_deleted = state == "deleted"
            published = notice["alternatives"] if is_deleted else None
            notices.recalled[pin] = Recall(str(notice["reason"]), is_deleted, published)
        elif state not in ("published", "moved") and is_locked:
            notices.warnings.append(_explain(notice, self.flag))
        if new := notice.get("moved_to"):
            notices.moved[pin] = str(new)
            if is_locked:
                update = f"`skillsync update {pin.name}{self.flag}`"
                notices.warnings.append(f"{pin.name} has moved to {new}; {update} gives it that name here")

    def _required(
        self, answer: Mapping[str, Any], moved: Mapping[ARelease, str], locked: Collection[str]
    ) -> list[RequiredPackage]:
        """The requirements, under the names that the project has for their packages."""
        old_names = {new: pin.name for pin, new in moved.items() if pin.name in locked and new not in locked}
        required = (
            {} if answer["requirements_complete"] else {each.package: each for each in self.last_required}
        )
        for each in answer["requirements"]:
            name = old_names.get(each["package"], str(each["package"]))
            required[name] = RequiredPackage(
                name, str(each["version"]), str(each["available"]), each["hidden"], each.get("by")
            )
        return list(required.values())


def _label(pin: ARelease) -> str:
    return f"{pin.name}@{pin.version}"


def _explain(notice: Mapping[str, str], flag: str) -> str:
    package = notice["package"]
    state = notice["state"]
    reason = f" ({notice['reason']})" if notice["reason"] else ""
    way_off = (
        f"; `skillsync update {package}{flag}` moves off it, with --latest if its range has no other version"
    )
    advice = way_off if state == "yanked" else ""
    advice += f"; its successor is {notice['successor']}" if notice.get("successor") else ""
    return f"{package} {notice['version']} is {state}{reason}{advice}"

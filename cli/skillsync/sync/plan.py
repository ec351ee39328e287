"""The plan: wanted, last written and on disk, compared. It reads, and never writes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from skillsync.project.scope import Scope
from skillsync.sync.disk import Disk
from skillsync.sync.merge import merge
from skillsync.sync.receipt import Fingerprint, Installed, Origin, Receipt, Unit
from skillsync.sync.report import Outcome, Status
from skillsync.sync.verdict import decide, in_the_way
from skillsync.sync.wanted import Rendered, Wanted
from skillsync_schemas.adapters.base import WHOLE, Address
from skillsync_schemas.errors import Conflict, SkillsyncError
from skillsync_schemas.formats.archive import File
from skillsync_schemas.names import slugify

Render = Callable[[Origin], Rendered]


@dataclass
class Change:
    """How to make one unit's next state."""

    unit: Unit
    written: Unit | None
    start_from: Path | None
    """What to begin with a copy of: usually what is there now."""
    writes: dict[str, File | None] = field(default_factory=dict)
    """None stands for the package's own file, which is rendered again when it is needed."""
    deletes: list[str] = field(default_factory=list)
    vanishes: bool = False
    backup: bool = False


@dataclass
class Plan:
    outcomes: list[Outcome]
    changes: list[Change]
    receipt: Receipt
    """As it will be."""


@dataclass
class Planner:
    scope: Scope
    disk: Disk
    render: Render
    force: Collection[str] = ()
    """The packages that may replace edits, and files that are not ours."""
    vet: Callable[[Origin], None] = lambda _: None
    """Raises an error for a package that must not be written."""

    def plan(self, wanted: Sequence[Wanted], receipt: Receipt) -> Plan:
        owners = _owners(wanted, receipt)
        written: dict[str, dict[tuple[str, str], Unit]] = defaultdict(dict)
        for unit in receipt.units:  # a place that passes to another package takes its record along
            written[owners.get(unit.id, unit.origin.name)][unit.id] = unit
        by_name = {each.origin.name: each for each in wanted}
        outcomes, changes = [], []
        units: list[Unit] = []
        packages: dict[str, Installed] = {}
        for name in sorted({*by_name, *written, *receipt.packages}):
            want, before = by_name.get(name), receipt.packages.get(name)
            versions = (want.origin.version if want else None, before.version if before else None)
            outcome = Outcome(name, *versions)
            try:
                changes += self._package(want, written[name], owners, outcome)
            except SkillsyncError as error:
                verb = "removed" if not want else "updated" if before else "installed"
                message = f"{error.message}, so {name} was not {verb}"
                outcome = Outcome(name, *versions, "held", error=message, hint=error.hint)
                units += written[name].values()
                packages |= {name: before} if before else {}
            else:
                units += want.units if want else []
                packages |= {name: want.installed} if want and want.installed else {}
            outcomes.append(outcome)
        return Plan(outcomes, changes, receipt.model_copy(update={"packages": packages, "units": units}))

    def _package(
        self,
        want: Wanted | None,
        written: dict[tuple[str, str], Unit],
        owners: dict[tuple[str, str], str],
        outcome: Outcome,
    ) -> list[Change]:
        if want and want.error:
            raise want.error
        wanted = {unit.id: unit for unit in want.units} if want else {}
        for place, unit in wanted.items():
            if owners[place] != outcome.package:
                hint = f"keep both with {self._add_as(outcome.package)}"
                raise Conflict(f"{self._show(unit)} is taken by {owners[place]}", hint=hint)
        changes = []
        for place, unit in sorted((written | wanted).items()):
            change = self._unit(
                unit, wanted[place].files if place in wanted else {}, written.get(place), outcome
            )
            if change.writes or change.deletes:
                self.disk.require_writable(unit)
                self._rehearse(change)
                outcome.written.append(self._show(unit))
                changes.append(change)
        if want and any(change.writes for change in changes):
            self.vet(want.origin)
        outcome.status = _status(outcome, bool(changes), list(wanted.values()), list(written.values()))
        outcome.notes = want.notes if want and changes else []
        return changes

    def _rehearse(self, change: Change) -> None:
        """A settings file that cannot take this change holds back one package, instead of failing the apply."""
        unit = change.unit
        if unit.section:
            file = (
                None
                if change.vanishes
                else change.writes.get(WHOLE) or self.render(unit.origin).file(unit.key, WHOLE)
            )
            self.disk.shared(unit).with_sections({unit.section: file.data if file else None}, {})

    def _unit(
        self, unit: Unit, wanted: dict[str, Fingerprint], written: Unit | None, outcome: Outcome
    ) -> Change:
        last = written.files if written else {}
        found = self.disk.fingerprints(unit, wanted.keys() | last.keys())
        change = Change(unit, written, self.scope.root / unit.key)
        forced, foreign = outcome.package in self.force, []
        for name in sorted(wanted.keys() | last.keys()):
            verdict = decide(wanted.get(name), last.get(name), found.get(name))
            if forced and verdict in ("edited", "merge", "abandon"):
                verdict, change.backup = "delete" if verdict == "abandon" else "write", True
            if verdict == "write":
                change.writes[name] = None
            elif verdict == "delete":
                change.deletes.append(name)
            elif verdict == "foreign":
                foreign.append(name)
            elif verdict == "edited":
                outcome.edited.append(self._show(unit, name))
            elif verdict == "abandon" and wanted:
                outcome.kept.append(self._show(unit, name))
            elif verdict == "merge" and written:
                change.writes[name] = self._merge(unit, written, name)
                outcome.merged.append(self._show(unit, name))

        staying = found.keys() - change.deletes - change.writes.keys()
        foreign += in_the_way(change.writes, staying - wanted.keys())
        if foreign and not forced:
            raise Conflict(
                f"{self._show(unit, foreign[0] if written else '')} already exists and skillsync did not write it",
                hint=f"keep both with {self._add_as(outcome.package)}, "
                f"or replace it, with a backup, using {self._force(outcome.package)}",
            )
        if foreign:
            change.backup = True
            change.deletes += foreign
            change.writes |= dict.fromkeys(wanted)
            if not written:  # somebody else's skill goes whole, not mixed with ours
                change.start_from, change.deletes = None, []
        if not wanted:
            change.vanishes = not staying
            outcome.kept += [self._show(unit, name) for name in sorted(staying)]
        return change

    def _merge(self, unit: Unit, written: Unit, name: str) -> File:
        theirs, mine = self.render(unit.origin).file(unit.key, name), self.disk.read(unit, name)
        reason = f"conflicts with version {unit.origin.version}"
        try:
            base = self.render(written.origin).file(written.key, name)
        except SkillsyncError as error:
            base, reason = (
                None,
                f"cannot be merged without version {written.origin.version} ({error.message})",
            )
        if base and mine and theirs and Fingerprint.of(base).text == written.files[name].text:
            merged = merge(base.data, mine.data, theirs.data)
            if merged is not None:
                return File(merged, theirs.executable or (mine.executable and not base.executable))
        package = unit.origin.name
        raise Conflict(
            f"your edit of {self._show(unit, name)} {reason}",
            hint=f"see it with `skillsync diff {package}{self.scope.flag}`; "
            f"take the new version, with a backup of yours, using {self._force(package)}",
        )

    def _show(self, unit: Unit, name: str = "") -> str:
        if (address := Address.parse(unit.section)) and address.name:
            return f"{self.scope.show(unit.key)} ({address.name})"
        return self.scope.show(unit.key) + (
            f"/{name}" if name or (self.scope.root / unit.key).is_dir() else ""
        )

    def _add_as(self, package: str) -> str:
        return f"`skillsync add {package} --as {slugify(package)}{self.scope.flag}`"

    def _force(self, package: str) -> str:
        return f"`skillsync pull --force {package}{self.scope.flag}`"


def _owners(wanted: Iterable[Wanted], receipt: Receipt) -> dict[tuple[str, str], str]:
    """Of two packages that want one place, the one that is there keeps it."""
    present = {(unit.id, unit.origin.name) for unit in receipt.units}
    claims = [(unit.id, unit.origin.name) for want in wanted for unit in want.units]
    owners: dict[tuple[str, str], str] = {}
    for place, package in sorted(claims, key=lambda claim: claim not in present):
        owners.setdefault(place, package)
    return owners


def _status(outcome: Outcome, changed: bool, wanted: list[Unit], written: list[Unit]) -> Status:
    if outcome.version is None:
        return "removed"
    if outcome.previous is None and not written:
        return "added" if changed or not wanted else "adopted"
    if outcome.previous not in (None, outcome.version):
        return "updated"
    if not changed:
        return "unchanged"
    return "restored" if wanted == written else "updated"

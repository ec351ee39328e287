"""Taking blocked versions out of the agents' folders."""

from collections.abc import Iterator
from contextlib import suppress

from skillsync.client import news
from skillsync.project.workspace import Workspace
from skillsync.sync.disk import UNREAD, Disk
from skillsync.sync.plan import Plan
from skillsync.sync.receipt import RECEIPT, Origin, Receipt, Unit
from skillsync.sync.report import Outcome
from skillsync.sync.wanted import Renderer
from skillsync_schemas.adapters.samples import one_of_each_form
from skillsync_schemas.errors import SkillsyncError


class Recall:
    def __init__(self, workspace: Workspace, receipt: Receipt, renderer: Renderer, *, ask: bool) -> None:
        self._workspace, self._renderer = workspace, renderer
        self._locked = [renderer.origin(package) for package in workspace.lock.packages]
        # A fresh clone has no receipt, but may have the files of its lock.
        self._is_clone = not (workspace.scope.state / RECEIPT).exists()
        cloned = (renderer.origin(package) for lock in workspace.earlier_locks for package in lock.packages)
        earlier = {package.digest for lock in workspace.earlier_locks for package in lock.packages}
        self._present = set(cloned if self._is_clone else (unit.origin for unit in receipt.units))
        # They are watched for as long as the lock has them, and for the command that moves it.
        self._present |= {unit.origin for unit in receipt.recalled if unit.origin.digest in earlier}
        others = {origin.name: origin.version for origin in self._present - set(self._locked)}
        locked = {origin.name: origin.version for origin in self._locked}
        self.news = news.ask(workspace.client.connection, locked, others) if ask else news.News()
        remembered = {pin: why for pin, why in receipt.blocked.items() if pin not in self.news.answered}
        reasons = remembered | self.news.blocked
        self.blocked = {
            origin: reasons[_pin(origin)]
            for origin in {*self._locked, *self._present}
            if _pin(origin) in reasons
        }

    @property
    def packages(self) -> set[str]:
        """Their files go whether edited or not, with a backup if so."""
        return {origin.name for origin in self.blocked}

    def widen(self, receipt: Receipt, disk: Disk) -> Receipt:
        """The receipt, with the blocked files that it does not list: a clone's, or those that git has brought back."""
        cloned = self._present & self.blocked.keys() if self._is_clone else ()
        recalled = [unit for origin in cloned for unit in self._likely_units(origin, disk)]
        recalled += [unit for unit in (*receipt.recalled, *receipt.units) if unit.origin in self.blocked]
        units = {unit.id: unit for unit in recalled if disk.names(unit)} | {
            unit.id: unit for unit in receipt.units
        }
        recalled = list({unit.id: unit for unit in recalled}.values())
        blocked = dict(sorted((_pin(origin), why) for origin, why in self.blocked.items()))
        return receipt.model_copy(
            update={"units": list(units.values()), "recalled": recalled, "blocked": blocked}
        )

    def _likely_units(self, origin: Origin, disk: Disk) -> Iterator[Unit]:
        """Its content is served to nobody, so whatever is where it would have been installed is taken for it."""
        for sample in one_of_each_form(origin.name):
            try:
                outputs = self._renderer.render_as(sample, origin.alias).outputs
            except SkillsyncError:
                continue
            for key, output in outputs.items():
                unit = Unit(key=key, shape=output.shape, origin=origin, files={}, section=output.section)
                with suppress(SkillsyncError):  # a broken settings file holds nothing that an agent loads
                    if names := disk.names(unit):
                        yield unit.model_copy(update={"files": dict.fromkeys(names, UNREAD)})

    def explain(self, plan: Plan) -> None:
        outcomes = {outcome.package: outcome for outcome in plan.outcomes}
        for origin, reason in self.blocked.items():
            outcome = outcomes.setdefault(origin.name, Outcome(origin.name, origin.version))
            fact = f"{origin.name} {origin.version} is blocked ({reason})"
            if outcome.error:
                outcome.error = f"{fact}, but {outcome.error}"
            elif origin in self._locked:
                outcome.version, outcome.status = origin.version, "blocked"
                outcome.error = (
                    f"{fact}, so it {'is taken' if outcome.written else 'stays'} out of every agent's folder"
                )
                flag = self._workspace.scope.flag
                outcome.hint = (
                    f"`skillsync update {origin.name}{flag}` moves off it once another version fits its range or "
                    "channel; until then, remove it or what needs it"
                )
            else:
                outcome.notes = [*outcome.notes, fact]
        plan.outcomes = [outcomes[name] for name in sorted(outcomes)]


def _pin(origin: Origin) -> str:
    return f"{origin.name}@{origin.version}"

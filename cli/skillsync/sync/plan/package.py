"""Planning one package. If any of its artifacts cannot go ahead, the package is held back whole."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from skillsync.state.receipt import Artifact, InstalledPackage, PackagePin, Place
from skillsync.sync.plan.artifact import ArtifactPlan, ArtifactPlanner
from skillsync.sync.plan.model import Change, Installed, PlanOptions, Wanted
from skillsync.sync.plan.moves import earlier_places
from skillsync.sync.render.rendering import RenderedPackage
from skillsync.sync.report import Outcome, Status
from skillsync_schemas.errors import Conflict, SkillsyncError
from skillsync_schemas.formats.model import Value
from skillsync_schemas.formats.sources import DEFAULT_REGISTRY


class PackagePlan(Value, frozen=True):
    """One package's part of the plan, and of the next receipt."""

    outcome: Outcome
    changes: list[Change]
    artifacts: list[Artifact]
    installed: InstalledPackage | None
    conflicting: PackagePin | None = None
    """The version that something on disk keeps out."""
    leftovers: Sequence[Artifact] = ()


class PackagePlanner(Value, frozen=True):
    """Plans the step from what is installed of one package to what is wanted of it."""

    project: Wanted
    installed: Installed
    options: PlanOptions
    name: str
    wanted: RenderedPackage | None
    """None if it is to be removed."""
    written: Mapping[Place, Artifact]
    owners: Mapping[Place, str]
    """The package that gets each place."""

    def plan(self) -> PackagePlan:
        try:
            return self._going_ahead()
        except SkillsyncError as error:
            return self._held_back(error)

    def left_as_it_is(self, outcome: Outcome) -> PackagePlan:
        return PackagePlan(outcome, [], list(self.written.values()), self._recorded)

    @property
    def _moved_from(self) -> str | None:
        """The name that it is installed under, if it has moved since."""
        return next((old for old, new in self.project.renamed.items() if new == self.name), None)

    @property
    def _recorded(self) -> InstalledPackage | None:
        packages = self.installed.record.packages
        if self._moved_from and (earlier := packages.get(self._moved_from)):
            return earlier.replace(moved_from=self._moved_from)
        return packages.get(self.name)

    @property
    def _is_new_here(self) -> bool:
        """Whether git has brought the wanted version, and no command in this checkout has seen the package yet."""
        before = self._recorded
        return bool(self.wanted and before and not before.kind and before.version == self.wanted.pin.version)

    @property
    def _outcome(self) -> Outcome:
        """The outcome with its versions alone."""
        if self._is_new_here:
            previous: str | None = None
        elif before := self._recorded:
            previous = before.version
        else:  # a clone has no receipt, but a removal should still say what goes
            previous = next((each.pin.version for each in self.written.values() if not self.wanted), None)
        pin = self.wanted.pin if self.wanted else next((each.pin for each in self.written.values()), None)
        source = pin.source if pin else DEFAULT_REGISTRY
        version = self.wanted.pin.version if self.wanted else None
        return Outcome(
            self.name,
            version,
            previous,
            source=source.label,
            source_kind=source.kind,
            moved_from=self._moved_from,
        )

    @property
    def _artifact_planner(self) -> ArtifactPlanner:
        return ArtifactPlanner(self.installed, self.options, self.name)

    @property
    def _is_disabled(self) -> bool:
        return self.name in self.project.disabled

    @property
    def _is_wanted_version_installed(self) -> bool:
        return bool(self.wanted and self.wanted.pin in {artifact.pin for artifact in self.written.values()})

    def _is_recalled(self, artifact: Artifact | None) -> bool:
        return bool(artifact and artifact.pin in self.project.recalled)

    def _held_back(self, error: SkillsyncError) -> PackagePlan:
        wanted = self.wanted
        verb = "removed" if not wanted else "updated" if self._outcome.previous else "installed"
        message = f"{error.message}, so {self.name} was not {verb}"
        if error.code == "needs-approval" and self._is_wanted_version_installed:
            message = error.message
        outcome = self._outcome._replace(status=Status.HELD, error=message, hint=error.hint)
        # A blocked version goes even if its successor cannot come.
        if wanted and any(map(self._is_recalled, self.written.values())):
            with suppress(SkillsyncError):
                removal = self.replace(wanted=None)._going_ahead()
                return removal.replace(outcome=outcome._replace(written=removal.outcome.written))
        conflicting = wanted.pin if wanted and isinstance(error, Conflict) else None
        return self.left_as_it_is(outcome).replace(conflicting=conflicting)

    def _going_ahead(self) -> PackagePlan:
        wanted = self.wanted
        if wanted and (error := wanted.error or self.options.refused.get(self.name)):
            raise error
        artifacts = wanted.artifacts if wanted else []
        plans = self._plan_artifacts({artifact.place: artifact for artifact in artifacts})
        # A package whose files are being replaced has not been brought up to date by the commit.
        if not any(plan.change.writes for plan in plans):
            plans = list(map(self._sparing_committed, plans))
        changes = [plan.change for plan in plans if not plan.change.is_empty]
        for place in (change.artifact.place for change in changes):
            if place in self.options.obstacles:
                raise self.options.obstacles[place]
        show = self._artifact_planner.show
        status = _status(
            self._outcome, bool(changes), artifacts, [] if self._is_new_here else list(self.written.values())
        )
        if self._is_disabled and any(change.is_removal for change in changes):
            status = Status.REMOVED
        outcome = self._outcome._replace(
            status=status,
            written=[show(change.artifact) for change in changes],
            edited=[show(plan.change.artifact, name) for plan in plans for name in plan.edited],
            merged=[show(plan.change.artifact, name) for plan in plans for name in plan.merged],
            kept=[show(plan.change.artifact, name) for plan in plans for name in plan.kept],
            notes=wanted.notes
            if wanted and (changes or status == Status.ADDED or self.name in self.options.explain)
            else [],
        )
        places = {artifact.place for artifact in artifacts}
        leftovers = [
            left
            for plan in plans
            if (left := plan.change.written)
            and left.place not in places
            and (left.files.keys() & plan.kept) - left.unchanged_in(self.installed.files_at(left.place))
        ]
        return PackagePlan(
            outcome, changes, artifacts, wanted.installed if wanted else None, leftovers=leftovers
        )

    def _plan_artifacts(self, wanted: Mapping[Place, Artifact]) -> list[ArtifactPlan]:
        planner = self._artifact_planner
        plans = []
        kept = [each for each in self.written.values() if not self._is_recalled(each)]
        earlier = earlier_places(wanted.values(), kept, self.installed) if self._moved_from else {}
        vacated = {artifact.place for artifact in earlier.values()}
        for place, artifact in sorted({**self.written, **wanted}.items()):
            if place in wanted and self.owners[place] != self.name:
                message = f"{planner.show(artifact)} is taken by {self.owners[place]}"
                flag = planner.options.scope.flag
                hint = (
                    f"two packages have one name: keep both with `{artifact.pin.add_as_command(flag)}`, "
                    f"or switch to the new one with `skillsync remove {self.owners[place]}{flag}`"
                )
                raise Conflict(message, hint=hint)
            if place in earlier:
                plans += planner.plan_move(artifact, earlier[place])
            if place in earlier or place in vacated:
                continue
            last = self.written.get(place)
            files = artifact.files if place in wanted else {}
            # An edited copy that stayed would keep a disabled package in front of the agent.
            must_go = self._is_recalled(last) or (self._is_disabled and place not in wanted)
            plans.append(planner.plan(artifact, files, last, drops_edits=must_go))
        return plans

    def _sparing_committed(self, plan: ArtifactPlan) -> ArtifactPlan:
        """The plan without deleting what the current commit holds although its lock does not ask for it."""
        change = plan.change
        if self._artifact_planner.is_forced or self._is_recalled(change.written):
            return plan
        own = self.installed.repository_files.get(change.artifact.place, ())
        spared = [name for name in change.deletes if name in own]
        deletes = [name for name in change.deletes if name not in spared]
        change = change.replace(deletes=deletes, is_removal=change.is_removal and not spared)
        return plan.replace(change=change, kept=[*plan.kept, *spared])


def _status(
    outcome: Outcome, has_changes: bool, wanted: Sequence[Artifact], written: Sequence[Artifact]
) -> Status:
    if outcome.version is None:
        return Status.REMOVED
    if outcome.previous is None and not written:
        return Status.ADDED if has_changes or not wanted else Status.ADOPTED
    if outcome.moved_from or outcome.previous not in (None, outcome.version):
        return Status.UPDATED
    if not has_changes:
        return Status.UNCHANGED
    return Status.RESTORED if wanted == written else Status.UPDATED

"""The report step: the plan's outcomes, with the warnings that go with them."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from skillsync.project.listing import shared_packages
from skillsync.project.workspace import Workspace
from skillsync.scope import CHECKSUMS_FOLDER
from skillsync.sources.store import PackageStore
from skillsync.state.receipt import Receipt
from skillsync.sync.approval.consent import unasked_about_stats
from skillsync.sync.check.markers import conflict_markers
from skillsync.sync.inputs import PlanInputs
from skillsync.sync.installed.disk import Disk
from skillsync.sync.plan.model import Plan
from skillsync.sync.render.personal import missing_from_commits
from skillsync.sync.report import Alert, Outcome, Status, SyncReport
from skillsync_core.adapters.catalog import targets_of
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.text import with_version


def make_report(inputs: PlanInputs, plan: Plan, backup: Path | None = None) -> SyncReport:
    workspace = inputs.workspace
    dry_run = inputs.options.dry_run
    warnings = [
        *(unasked_about_stats(workspace) if inputs.options.resolve else ()),
        *markers_after(inputs, plan),
        *(() if dry_run else _files_past_budget(workspace, plan)),
        *plan.warnings,
        *dict.fromkeys(inputs.selection.warnings),
        *inputs.selection.unmet_ranges(),
        *inputs.selection.unmatched_disabled(),
        *_moves_in_repositories(workspace),
        *(missing_from_commits(workspace, inputs.selection, plan.receipt) if inputs.options.explain else ()),
        *_new_abilities(workspace.store, inputs.receipt, plan),
        *_left_out_of_wildcards(workspace),
        *inputs.notices.warnings,
    ]
    checksums = sorted(
        f"{CHECKSUMS_FOLDER}/{name}"
        for change in plan.changes
        if change.artifact.key == CHECKSUMS_FOLDER
        for name in (*change.writes, *change.deletes)
    )
    saved_in = workspace.scope.show(backup) if backup else None
    outcomes = [
        _with_requirement(outcome, workspace.brought_in.get(outcome.package)) for outcome in plan.outcomes
    ]
    outcomes += [
        Outcome(
            name, None, status=Status.HELD, error=f"{error.message}, so {name} was not added", hint=error.hint
        )
        for name, error in workspace.not_added.items()
    ]
    shared = shared_packages(inputs.selection, workspace.project)
    failures = workspace.not_brought_in
    required = [
        each._replace(hint=f"it could not be added: {failures[each.package]}")
        if each.package in failures
        else each
        for each in inputs.notices.shortfalls(shared, workspace.scope.flag)
    ]
    return SyncReport(outcomes, warnings, saved_in, dry_run, checksums, required, inputs.notices.unknown)


def _with_requirement(outcome: Outcome, required: str | None) -> Outcome:
    """The outcome, with the reason for a change that the user did not ask for."""
    if not required:
        return outcome
    at = "" if required == "*" else f", at {required}"
    return outcome._replace(notes=[*outcome.notes, f"the registry requires it of this project{at}"])


def _left_out_of_wildcards(workspace: Workspace) -> Iterator[str]:
    for files in workspace.files:
        for name, reason in files.left_out.items():
            yield f"{name} cannot be installed, so it is left out of its wildcard: {reason.message}"


def _moves_in_repositories(workspace: Workspace) -> Iterator[str]:
    """A warning for each package from git that this command has followed to another folder."""
    for files in (files for files in workspace.files if files.is_relocked):
        before = {
            package.name: package for lock in files.earlier_locks for package in lock.packages if package.git
        }
        for package in files.lock.packages:
            if (old := before.get(package.name)) and old.git == package.git and old.subdir != package.subdir:
                places = " to ".join(subdir or "the top" for subdir in (old.subdir, package.subdir))
                yield f"{package.name} has moved from {places} in {package.git}"


def markers_after(inputs: PlanInputs, plan: Plan) -> list[Alert]:
    """The warnings of conflict markers that a plan leaves. Only an edited package can have any."""
    scope = inputs.workspace.scope
    edited = {
        outcome.package for outcome in plan.outcomes if outcome.edited or outcome.merged or outcome.error
    }
    disk = Disk(scope) if plan.changes and not inputs.options.dry_run else inputs.disk
    return conflict_markers(scope, disk, plan.receipt, edited)


def _new_abilities(store: PackageStore, receipt: Receipt, plan: Plan) -> Iterator[str]:
    """A warning for each updated package that can do more than its earlier version."""
    before = {artifact.pin.name: artifact.pin for artifact in receipt.artifacts}
    after = {artifact.pin.name: artifact.pin for artifact in plan.receipt.artifacts}
    updated = {outcome.package for outcome in plan.outcomes if outcome.status == Status.UPDATED}
    for name in sorted(updated & before.keys() & after.keys()):
        from skillsync_core.scanning.abilities import abilities_of

        with suppress(SkillsyncError):  # the old version may be out of reach
            old = abilities_of(store.get(before[name]))
            if gained := abilities_of(store.get(after[name])).added_since(old):
                package = with_version(name, after[name].version)
                yield f"{package} can do more than before this update: it {'; it '.join(gained)}"


def _files_past_budget(workspace: Workspace, plan: Plan) -> Iterator[str]:
    """A warning for each changed instructions file that is now longer than its agent reads."""
    scope = workspace.scope
    changed = {scope.root / change.artifact.key for change in plan.changes if change.artifact.is_shared}
    for target in targets_of(workspace.project).values():
        rule = target.rule
        if not rule or not rule.file_budget or not (path := rule.own(scope.is_global)):
            continue
        file = scope.locate(path)
        if file.resolve() in changed and file.is_file() and (size := file.stat().st_size) > rule.file_budget:
            yield (
                f"{scope.show(file)} has {size:,} bytes, and {target.title} reads only the first "
                f"{rule.file_budget:,}; {rule.file_budget_fix}"
            )

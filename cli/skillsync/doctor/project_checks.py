"""Checks of a project as a whole: whether it is pulled, has what its packages need, and names its agents."""

from collections.abc import Iterator
from contextlib import suppress

from skillsync.doctor.checks import check_needs
from skillsync.doctor.diagnosis import Diagnosis, ProblemKind, Pull
from skillsync.project.selection import select_packages
from skillsync.project.signs import named_targets, targets_in_use
from skillsync.project.workspace import Workspace
from skillsync.sync.inputs import SyncOptions
from skillsync.sync.pipeline import sync
from skillsync.sync.report import Alert
from skillsync_core.adapters.catalog import known_target, target_names
from skillsync_core.compatibility import VersionMismatch
from skillsync_schemas.errors import SkillsyncError


def check_project(workspace: Workspace) -> Iterator[Diagnosis]:
    pull = f"run `skillsync pull{workspace.scope.flag}`"
    if workspace.staleness:
        yield Diagnosis(
            ProblemKind.NOT_PULLED, f"the lock is out of date: {'; '.join(workspace.staleness)}", pull, Pull()
        )
    try:
        report = sync(workspace, SyncOptions(dry_run=True))
    except SkillsyncError as error:
        fix = "upgrade it as that message says" if isinstance(error, VersionMismatch) else error.hint or pull
        yield Diagnosis(ProblemKind.NOT_PULLED, error.message, fix)
        return
    for outcome in report.packages:
        if outcome.error or outcome.written:
            message = outcome.error or f"{outcome.package} is not up to date here"
            yield Diagnosis(
                ProblemKind.NOT_PULLED, message, outcome.hint or pull, None if outcome.error else Pull()
            )
    yield from (Diagnosis(ProblemKind.REQUIRED, each.message, each.hint) for each in report.overdue)
    for alert in (each for each in report.warnings if isinstance(each, Alert)):
        message, _, fix = alert.partition("; ")
        yield Diagnosis(ProblemKind.NOT_PULLED, message, fix)
    for each in report.unknown:
        yield Diagnosis(ProblemKind.UNKNOWN, each.message, each.hint or "try again, or add --offline")
    selection = select_packages(workspace)
    for name, package in selection.packages.items():
        if name not in selection.disabled:
            with suppress(SkillsyncError):
                yield from check_needs(workspace.store.get(package.pin))
    if unnamed := _unnamed_targets(workspace):
        message = f"there are signs of {named_targets(unnamed)}, for which nothing is installed"
        yield Diagnosis(ProblemKind.NO_TARGET, message, f"add {', '.join(unnamed)} to `targets`, then {pull}")


def _unnamed_targets(workspace: Workspace) -> list[str]:
    """The agents that are in use here and are no target. A folder that skillsync wrote is no sign of use."""
    written = {
        path.partition("/")[0] for package in workspace.receipt.packages.values() for path in package.paths
    }
    return [
        name
        for name in targets_in_use(workspace.scope, target_names())
        if name not in (*workspace.with_own_targets.targets, "agents")
        and not any(marker.partition("/")[0] in written for marker in known_target(name).marker_paths)
    ]

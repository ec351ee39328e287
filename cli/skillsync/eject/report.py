"""Describing a plan to leave a project, path by path."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from skillsync.managed_files.exclude_file import has_section
from skillsync.scope import PROJECT_FILES, STATE_FOLDER
from skillsync.state.git_hooks import git_hook_changes
from skillsync.state.receipt import Artifact
from skillsync.sync.inputs import PlanInputs
from skillsync.sync.installed.blanks import vanishing_files
from skillsync.sync.plan.model import Change, Plan


@dataclass(frozen=True)
class EjectReport:
    """What `eject` does to each path. These values are also the JSON that `--json` prints."""

    kept: list[str]
    """What stays as it is, as the user's own."""
    changed: list[str]
    """The user's files that lose our markers, tags or entries."""
    removed: list[str]
    edited: list[str]
    """Those of the changed and removed paths whose edits go to the backup."""
    warnings: list[str]
    backup: str | None = None
    dry_run: bool = False


def describe_eject(inputs: PlanInputs, plan: Plan, staying: Iterable[Artifact]) -> EjectReport:
    """The report for a plan, which leaves the `staying` artifacts in place."""
    scope = inputs.workspace.scope

    def shown(artifacts: Iterable[Artifact]) -> list[str]:
        return sorted({scope.show(each.key) + "/" * (each.shape == "folder") for each in artifacts})

    vanishing = vanishing_files(inputs.disk, plan.receipt, plan.changes)

    def goes_whole(change: Change) -> bool:
        return change.artifact.key in vanishing if change.artifact.is_shared else change.is_removal

    changed = shown([*plan.released, *(each.artifact for each in plan.changes if not goes_whole(each))])
    own = [
        scope.show(name) for name in PROJECT_FILES if "/" not in name and os.path.lexists(scope.root / name)
    ]
    return EjectReport(
        kept=[path for path in shown(staying) if path not in changed],
        changed=changed + [scope.show(file.resolve()) for file in _git_files(inputs)],
        removed=[
            *shown(each.artifact for each in plan.changes if goes_whole(each)),
            *own,
            f"{scope.show(STATE_FOLDER)}/",
        ],
        edited=shown(each.artifact for each in plan.changes if each.needs_backup),
        warnings=plan.warnings,
    )


def _git_files(inputs: PlanInputs) -> list[Path]:
    """Git's own files that have lines of ours."""
    scope = inputs.workspace.scope
    if not scope.repository:
        return []
    exclude = inputs.workspace.history.exclude_file()
    return [
        *git_hook_changes(scope.root, on=False),
        *([exclude] if exclude and has_section(scope, exclude) else []),
    ]

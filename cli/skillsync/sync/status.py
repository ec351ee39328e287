"""Finding out how a project differs from its lock, by a plan or by the committed checksums."""

from dataclasses import replace

from skillsync.project.listing import list_packages
from skillsync.project.selection import Selection, select_packages
from skillsync.project.workspace import Workspace
from skillsync.scope import CHECKSUMS_FOLDER, PERSONAL_FILE
from skillsync.sync.checksum_check import check_against_checksums
from skillsync.sync.inputs import SyncOptions
from skillsync.sync.pipeline import gather_inputs, sync_from
from skillsync.sync.report import ProjectStatus, SyncReport
from skillsync.sync.unapproved import with_unapproved


def project_status(workspace: Workspace, *, by_checksums: bool) -> ProjectStatus:
    """The project's status. With `by_checksums`, those decide if it has any, so that every machine agrees."""
    if by_checksums and workspace.scope.has_checksums and not workspace.project.gitignore:
        selection = select_packages(workspace)
        report, mismatches = check_against_checksums(workspace, selection)
        report = with_unapproved(workspace, selection, report)
        return replace(_status(workspace, selection, report), mismatches=mismatches)

    inputs = gather_inputs(workspace, SyncOptions(dry_run=True))
    status = _status(workspace, inputs.selection, sync_from(inputs))
    stale = [*status.stale, *(f"{reason}, in {PERSONAL_FILE}" for reason in workspace.personal_staleness)]
    errors = (package.error for package in inputs.wanted if package.error)
    is_uncached = any(error.code == "offline" for error in errors)
    advice = _without_checksums(workspace) if by_checksums and is_uncached else None
    return replace(status, stale=stale, advice=advice)


def _status(workspace: Workspace, selection: Selection, report: SyncReport) -> ProjectStatus:
    packages = list_packages(selection, workspace.receipt)
    return ProjectStatus(report, packages, workspace.personal.project.targets, workspace.staleness)


def _without_checksums(workspace: Workspace) -> str | None:
    """Why an offline check had nothing to compare with, and what to do."""
    online = "check with `skillsync pull --locked`, which needs the network"
    if workspace.scope.is_global:
        return None
    if workspace.project.gitignore:
        return f"this project sets `gitignore = true`, so a clone has no installed files to check offline; {online}"
    return (
        f"there is no {CHECKSUMS_FOLDER}/ to check against: run `skillsync pull --relock` with the network, and commit "
        f"that folder with the installed files; if git ignores those, {online}"
    )

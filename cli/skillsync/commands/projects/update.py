"""`skillsync update`."""

from pathlib import Path
from typing import Annotated

import typer

from skillsync.commands import options
from skillsync.commands.options import DryRun, Global, Json, Recursive
from skillsync.commands.presenters.sync import show_sync
from skillsync.commands.presenters.update_summary import ProjectUpdate, summary
from skillsync.commands.projects.packages import Approve, Force
from skillsync.commands.projects.recursive import Projects, ProjectState, exit_on_failure
from skillsync.commands.projects.syncing import NamedPackages, forced_packages
from skillsync.output import terminal
from skillsync.project import changes
from skillsync.project.lock_changes import lock_changes
from skillsync.project.workspace import Workspace
from skillsync.sync.approval.consent import Consent
from skillsync.sync.inputs import SyncOptions
from skillsync.sync.pipeline import sync
from skillsync.sync.report import SyncReport


def update(
    packages: Annotated[list[str] | None, options.installed_packages("Only these. Default: all.")] = None,
    latest: Annotated[
        bool, typer.Option("--latest", help="Also raise the ranges that keep a newer version out.")
    ] = False,
    summary_file: Annotated[
        Path | None,
        typer.Option("--summary", metavar="FILE", dir_okay=False, help="Write Markdown for a pull request."),
    ] = None,
    force: Force = False,
    approve: Approve = False,
    dry_run: DryRun = False,
    recursive: Recursive = False,
    is_global: Global = False,
    as_json: Json = False,
) -> None:
    """Move to the newest versions that skillsync.toml allows, merging your edits.

    $ skillsync update
    $ skillsync update team/pr-review --latest

    JSON: as `pull`.
    """
    # These are checked first, because a second update would have nothing to describe.
    if summary_file == Path("-"):
        raise typer.BadParameter("give a file's name", param_hint="--summary")
    if summary_file and not summary_file.parent.is_dir():
        raise typer.BadParameter(f"the folder {summary_file.parent} does not exist", param_hint="--summary")
    named = NamedPackages(packages or [], recursive, or_required=True)
    updates = []

    def update_one(workspace: Workspace) -> ProjectState:
        names = named.in_project(workspace)
        if packages and not names:
            return _skip(as_json)
        changes.update(workspace, names, latest=latest)
        # Before the sync, which drops a recalled version from the cache.
        changed = lock_changes(workspace) if summary_file else []
        forced = forced_packages(workspace, names) if force else ()
        consent = Consent.of_command(approve=approve, dry_run=dry_run)
        report = sync(workspace, SyncOptions(resolve=True, dry_run=dry_run, force=forced, consent=consent))
        show_sync(report, workspace.scope, as_json=as_json)
        path = workspace.scope.root.relative_to(Path.cwd().resolve()).as_posix() if recursive else None
        updates.append(ProjectUpdate(path, changed, _problems(report)))
        unmet = {each.package for each in report.overdue if not each.is_personal}
        lacks_required = unmet.intersection(names) if names else unmet
        return ProjectState.FAILED if report.failed or lacks_required else ProjectState.OK

    results = Projects(recursive, is_global, as_json, writing=not dry_run).results(update_one)
    if summary_file:
        updates += [ProjectUpdate(each.path, problems=[each.error]) for each in results if each.error]
        summary_file.write_text(summary(updates), encoding="utf-8", newline="\n")
    exit_on_failure(results)
    named.require_all_found()


def _problems(report: SyncReport) -> list[str]:
    errors = [outcome.error for outcome in report.packages if outcome.error]
    return [*errors, *map(str, (*report.unknown, *report.required))]


def _skip(as_json: bool) -> ProjectState:
    if not as_json:
        terminal.say(("dim", "It has none of those packages."))
    return ProjectState.SKIPPED

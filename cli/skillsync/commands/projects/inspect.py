"""Commands that report on a project, and change nothing."""

from typing import Annotated

import typer

from skillsync.commands import options
from skillsync.commands.options import Global, Json, Recursive
from skillsync.commands.presenters.listing import show_list
from skillsync.commands.presenters.results import show_diff
from skillsync.commands.presenters.status import show_status
from skillsync.commands.projects.recursive import Projects, ProjectState
from skillsync.output import terminal
from skillsync.project import changes, requiring
from skillsync.project.listing import list_packages
from skillsync.project.selection import Selection, select_packages
from skillsync.project.updates import find_outdated, update_diffs
from skillsync.project.workspace import Workspace
from skillsync.state.receipt import Receipt
from skillsync.sync.apply.personal_copies import keep_personal_files
from skillsync.sync.check.markers import conflict_markers
from skillsync.sync.check.status import project_status
from skillsync.sync.inputs import SyncOptions
from skillsync.sync.installed.disk import Disk
from skillsync.sync.installed.edits import edit_diffs
from skillsync.sync.installed.finding import known_offline
from skillsync.sync.pipeline import gather_inputs
from skillsync.sync.report import ProjectStatus


def list_(is_global: Global = False, as_json: Json = False) -> None:
    """List the project's packages.

    $ skillsync list

    JSON: `packages`.
    """
    with options.workspace(is_global, writing=False) as workspace:
        selection = select_packages(workspace)
        packages = list_packages(selection, _look_over(workspace, selection))
    show_list(packages, workspace.scope, as_json=as_json)


def _look_over(workspace: Workspace, selection: Selection) -> Receipt:
    """What is installed, for a command that makes no plan and still has to warn of markers and guard personal edits."""
    receipt = known_offline(workspace, selection)
    keep_personal_files(workspace, receipt.artifacts)
    for warning in conflict_markers(workspace.scope, Disk(workspace.scope), receipt, receipt.packages):
        terminal.warn(warning)
    return receipt


def status(
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 on any difference, including edits.")
    ] = False,
    offline: Annotated[
        bool, typer.Option("--offline", help="Use no network. --check then uses the committed checksums.")
    ] = False,
    recursive: Recursive = False,
    is_global: Global = False,
    as_json: Json = False,
) -> None:
    """Show how the installed files differ from the lock.

    $ skillsync status
    $ skillsync status --check --offline

    JSON: `clean`, `stale_lock`, `personal`, `packages`, `required`, `unknown`, `mismatches`.
    """

    def status_of(workspace: Workspace) -> ProjectState:
        found = project_status(workspace, by_checksums=check and offline)
        if not (as_json or found.is_by_record):
            found = _with_unpublishable(workspace, found)
        is_clean = show_status(found, workspace.scope, as_json=as_json)
        return ProjectState.OK if is_clean else ProjectState.DRIFTED

    Projects(recursive, is_global, as_json, offline=offline).run(
        status_of, [ProjectState.DRIFTED] if check else []
    )


def _with_unpublishable(workspace: Workspace, found: ProjectStatus) -> ProjectStatus:
    """The status, with the reason for each edit that `publish` would refuse."""
    if not found.edited_releases:
        return found
    from skillsync.authoring.edited import why_unpublishable  # slow to load

    inputs = gather_inputs(workspace, SyncOptions(check_registry=False))
    reasons = {package: why_unpublishable(inputs, package) for package in found.edited_releases}
    return found._replace(unpublishable={package: reason for package, reason in reasons.items() if reason})


def diff(
    packages: Annotated[list[str] | None, options.installed_packages("Only these. Default: all.")] = None,
    update: Annotated[
        bool, typer.Option("--update", help="Show what `update` would change instead.")
    ] = False,
    is_global: Global = False,
    as_json: Json = False,
) -> None:
    """Show your edits of installed files.

    $ skillsync diff
    $ skillsync diff team/pr-review --update

    JSON: `files`.
    """
    with options.workspace(is_global, writing=False) as workspace:
        if update:
            diffs = update_diffs(workspace, packages or [])
        else:
            inputs = gather_inputs(workspace, SyncOptions(check_registry=False))
            _look_over(workspace, inputs.selection)
            diffs = edit_diffs(inputs, changes.matching(workspace, packages) if packages else None)
    if as_json:
        terminal.out_json({"files": [{"package": name, **terminal.plain(file)} for name, file in diffs]})
        return
    for _, file in diffs:
        show_diff(file)
    if not diffs:
        terminal.say("An update would change nothing." if update else "No edits. See updates with --update.")


def outdated(
    check: Annotated[bool, typer.Option("--check", help="Exit with 1 if any has a newer version.")] = False,
    recursive: Recursive = False,
    is_global: Global = False,
    as_json: Json = False,
) -> None:
    """List the packages that have newer versions.

    $ skillsync outdated --check

    JSON: `packages`, `required`, `unknown`.
    """
    Projects(recursive, is_global, as_json).run(
        lambda workspace: _show_outdated(workspace, as_json), [ProjectState.OUTDATED] if check else []
    )


def _show_outdated(workspace: Workspace, as_json: bool) -> ProjectState:
    selection = select_packages(workspace)
    _look_over(workspace, selection)
    notices = workspace.checker().check(selection.pins)
    required = notices.required
    unmet = [*requiring.shortfalls(workspace, required).values(), *notices.refusals(workspace.scope.flag)]
    has_time = {each.package for each in unmet if each.by}
    rows, failures = find_outdated(workspace, [each for each in required if each.package not in has_time])
    is_behind = any(not row.held_by for row in rows)
    if as_json:
        terminal.out_json(
            {
                "packages": [terminal.plain(row) for row in rows],
                "required": terminal.plain(unmet),
                "unknown": terminal.plain(notices.unknown),
            }
        )
    elif rows:
        remarks = [f"held by its {row.held_by}" if row.held_by else row.state for row in rows]
        lines = [
            [row.package, row.current or "-", row.wanted or "-", row.latest or "-", remark]
            for row, remark in zip(rows, remarks, strict=True)
        ]
        terminal.table([["Package", "Locked", "Update", "Latest", ""], *lines])
        if is_behind:
            terminal.hint(
                f"`skillsync update{workspace.scope.flag}` takes the Update column; "
                f"`skillsync update --latest{workspace.scope.flag}` also raises the project's ranges"
            )
    else:
        terminal.say(
            "Everything else is at its latest version."
            if failures or unmet or notices.unknown
            else "Everything is at its latest version."
        )
    for problem in (*unmet, *notices.unknown):
        terminal.warn(str(problem))
    for failure in failures:
        terminal.error(failure)
    if failures:
        return ProjectState.FAILED
    return (
        ProjectState.OUTDATED
        if is_behind or len(unmet) > len(has_time) or notices.unknown
        else ProjectState.OK
    )

"""`skillsync resolve`."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

import typer

from skillsync.commands import options
from skillsync.commands.options import DryRun, Global, Json, Offline
from skillsync.commands.presenters.sync import show_sync
from skillsync.commands.projects.merge_tools import open_draft
from skillsync.commands.projects.packages import Approve
from skillsync.conflicts.drafting import DraftUse, open_drafts, prepare_drafts
from skillsync.conflicts.edits import find_conflicts, settle
from skillsync.output import terminal
from skillsync.project.changes import find_in_project
from skillsync.project.workspace import Workspace
from skillsync.state.drafts import DraftFolder
from skillsync.sync.approval.consent import Consent
from skillsync.sync.inputs import PlanInputs, SyncOptions
from skillsync.sync.pipeline import gather_inputs, sync_from
from skillsync.sync.plan.edit_merge import EditMerge
from skillsync_core.merge.files import Side
from skillsync_schemas.errors import Conflict, Invalid
from skillsync_schemas.names import is_wildcard


def resolve(
    package: Annotated[str, typer.Argument(help="The package that has the conflict.", show_default=False)],
    ours: Annotated[bool, typer.Option("--ours", help="Keep your lines where they conflict.")] = False,
    theirs: Annotated[
        bool, typer.Option("--theirs", help="Take the new version's lines where they conflict.")
    ] = False,
    accept: Annotated[bool, typer.Option("--continue", help="Accept the drafts that you edited.")] = False,
    abort: Annotated[bool, typer.Option("--abort", help="Discard the drafts of the conflicts.")] = False,
    approve: Approve = False,
    dry_run: DryRun = False,
    offline: Offline = False,
    is_global: Global = False,
    as_json: Json = False,
) -> None:
    """Settle a conflict between your edit and a new version.

    $ skillsync resolve team/pr-review
    $ skillsync resolve team/pr-review --continue
    $ skillsync resolve team/pr-review --theirs

    JSON: as `pull`. When it writes drafts, `package`, `drafts`, `binary`, `dry_run`; with `--abort`,
    `package`, `dropped`, `backup`, `dry_run`.
    """
    if ours and theirs:
        raise typer.BadParameter("it cannot go with --theirs", param_hint="--ours")
    if abort and (ours or theirs or accept):
        raise typer.BadParameter("it cannot go with --ours, --theirs or --continue", param_hint="--abort")
    side = Side.OURS if ours else Side.THEIRS if theirs else None
    with options.workspace(is_global, writing=not dry_run, offline=offline) as workspace:
        if not abort:
            workspace.relock_if_stale()
        folder = DraftFolder(workspace.scope, _one_package(workspace, package))
        if abort:
            _abort(folder, dry_run=dry_run, as_json=as_json)
            return
        consent = Consent.of_command(approve=approve, dry_run=dry_run)
        inputs = gather_inputs(workspace, SyncOptions(dry_run=dry_run, consent=consent))
        conflicts = find_conflicts(inputs, folder.package)
        _warn_of_missing_bases(conflicts)
        if side or accept or not conflicts:
            _settle(inputs, folder, conflicts, side, uses_drafts=accept, as_json=as_json)
            return
        uses = prepare_drafts(folder, conflicts, dry_run=dry_run)
    # The project is unlocked by now, so that no other command waits for the editor.
    _show_drafts(folder, uses, conflicts, dry_run=dry_run, as_json=as_json)


def _one_package(workspace: Workspace, typed: str) -> str:
    if is_wildcard(name := find_in_project(workspace, typed)):
        raise Invalid(
            f"{typed} is not one package",
            hint=f"`skillsync status{workspace.scope.flag}` names those that are held back",
        )
    return name


def _warn_of_missing_bases(conflicts: Sequence[EditMerge]) -> None:
    for conflict in (each for each in conflicts if not each.base):
        terminal.warn(
            f"{conflict.path} is not available as it was installed, "
            "so every line that differs from the new version counts as a conflict"
        )


def _settle(
    inputs: PlanInputs,
    folder: DraftFolder,
    conflicts: Sequence[EditMerge],
    side: Side | None,
    *,
    uses_drafts: bool,
    as_json: bool,
) -> None:
    scope = folder.scope
    resolved, used = settle(folder, conflicts, side, uses_drafts=uses_drafts)
    if not conflicts:
        terminal.say(f"No edit of {folder.package} is in conflict.")
    report = sync_from(inputs, resolved)
    # A pull never gets as far as asking about a package that is in conflict.
    flags = " --continue" * uses_drafts + (f" --{side}" if side else "")
    again = f"skillsync resolve {folder.package}{flags} --approve"
    outcomes = [
        each._replace(hint=each.hint.replace("skillsync pull --approve", again))
        if each.package == folder.package and each.hint
        else each
        for each in report.packages
    ]
    is_held = any(each.error for each in outcomes if each.package == folder.package)
    show_sync(report._replace(packages=outcomes), scope, as_json=as_json)
    if not is_held and not report.dry_run and (backup := folder.discard(used)):
        terminal.say(f"The drafts that were not used are saved in {scope.show(backup)}.")
    if report.failed:
        raise SystemExit(1)


def _abort(folder: DraftFolder, *, dry_run: bool, as_json: bool) -> None:
    scope = folder.scope
    drafts = [scope.show(folder.file(draft)) for draft in folder.load()]
    backup = None if dry_run else folder.discard([])
    message = (
        f"{'Would drop' if dry_run else 'Dropped'} {', '.join(drafts)}."
        if drafts
        else f"{folder.package} has no drafts."
    )
    if backup:
        message += f" Your changes are saved in {scope.show(backup)}."
    result = {
        "package": folder.package,
        "dropped": drafts,
        "backup": backup and scope.show(backup),
        "dry_run": dry_run,
    }
    options.done(as_json, result, message)


def _show_drafts(
    folder: DraftFolder,
    uses: Sequence[DraftUse],
    conflicts: Sequence[EditMerge],
    *,
    dry_run: bool,
    as_json: bool,
) -> None:
    """List the drafts, and on a terminal open each in turn."""
    scope = folder.scope
    command = f"skillsync resolve {folder.package}{scope.flag}"
    binary = [each.path for each in conflicts if not each.is_editable]
    if not uses:
        raise Conflict(
            f"{binary[0]} is not text, so one side has to be taken whole",
            hint=f"run `{command}` with --ours or --theirs",
        )
    drafts = {scope.show(folder.file(use.draft)): [each.path for each in use.conflicts] for use in uses}
    if as_json:
        listed = [{"path": path, "files": files} for path, files in drafts.items()]
        terminal.out_json({"package": folder.package, "drafts": listed, "binary": binary, "dry_run": dry_run})
        return
    for path, files in drafts.items():
        terminal.out(("red", " U "), path, ("dim", f" (for {', '.join(files)})"))
    if dry_run:
        terminal.say(("dim", "This was a dry run: nothing was written."))
        return
    if terminal.is_interactive():
        open_drafts(folder, uses, partial(open_draft, scope.root))
    is_done = not any(use.conflicts[0].first_marker(folder.text(use.draft)) for use in uses)
    terminal.hint(
        f"{'' if is_done else 'settle the marked lines, then '}run `{command} --continue`"
        + (f" with --ours or --theirs for what is not text: {', '.join(binary)}" if binary else "")
    )

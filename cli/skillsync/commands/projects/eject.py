"""`skillsync eject`."""

from dataclasses import replace
from typing import Annotated

import typer

from skillsync.commands import options
from skillsync.commands.options import DryRun, Global, Json, Offline
from skillsync.eject.planning import plan_eject
from skillsync.eject.report import EjectReport
from skillsync.output import terminal
from skillsync.sync.apply.writing import apply
from skillsync.sync.inputs import SyncOptions
from skillsync.sync.pipeline import gather_inputs


def eject(
    remove: Annotated[bool, typer.Option("--remove", help="Take the installed files out too.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    dry_run: DryRun = False,
    offline: Offline = False,
    is_global: Global = False,
    as_json: Json = False,
) -> None:
    """Stop using skillsync here, and keep the installed files as your own.

    $ skillsync eject --dry-run
    $ skillsync eject --remove

    JSON: `kept`, `changed`, `removed`, `edited`, `warnings`, `backup`, `dry_run`.
    """
    with options.workspace(is_global, writing=not dry_run, offline=offline) as workspace:
        # A stale lock is not made again: what counts is what is installed.
        inputs = gather_inputs(workspace, SyncOptions())
        plan, report = plan_eject(inputs, remove=remove)
        if not as_json or not (yes or dry_run):
            _show_plan(report, as_message=as_json)
        if not dry_run:
            if not yes:
                options.confirm(f"skillsync eject{' --remove' * remove}{workspace.scope.flag}")
            apply(workspace, plan, inputs.disk, inputs.renderer)
    backup = str(plan.teardown.backup_folder) if plan.teardown and not dry_run else None
    message = f"Ejected. The project's own files, and any edits and backups, are saved in {backup}."
    options.done(
        as_json,
        terminal.plain(replace(report, backup=backup, dry_run=dry_run)),
        "This was a dry run: nothing was written." if dry_run else message,
    )


def _show_plan(report: EjectReport, *, as_message: bool) -> None:
    write = terminal.say if as_message else terminal.out
    for sign, paths, remark in (
        (("dim", " = "), report.kept, "stays, as your own"),
        (("yellow", " ~ "), report.changed, "loses what skillsync manages in it"),
        (("red", " - "), report.removed, ""),
    ):
        for path in paths:
            remarks = "; ".join(
                filter(None, (remark, "your edit goes to a backup" * (path in report.edited)))
            )
            write(sign, path, ("dim", f" ({remarks})" if remarks else ""))
    for warning in report.warnings:
        terminal.warn(warning)

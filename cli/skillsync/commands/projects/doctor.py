"""`skillsync doctor`."""

from typing import Annotated

import typer

from skillsync.commands import options
from skillsync.commands.options import Global, Json, Offline
from skillsync.commands.presenters.doctor import examination_json, show_examination
from skillsync.commands.presenters.sync import show_sync
from skillsync.doctor.diagnosis import Pull
from skillsync.doctor.examination import Examination, examine
from skillsync.doctor.repairs import repair_files
from skillsync.output import terminal
from skillsync.scope import Scope
from skillsync.sync.approval.consent import Consent
from skillsync.sync.inputs import SyncOptions
from skillsync.sync.pipeline import sync


def doctor(
    check: Annotated[bool, typer.Option("--check", help="Exit with 1 on any finding.")] = False,
    fix: Annotated[
        bool, typer.Option("--fix", help="Apply the fixes that need no decision of yours.")
    ] = False,
    offline: Offline = False,
    is_global: Global = False,
    as_json: Json = False,
) -> None:
    """Show what each agent loads, its cost in tokens, and any problems.

    $ skillsync doctor
    $ skillsync doctor --fix

    JSON: `targets`, `findings`, `doubles`, `notes`, `disabled`, `fixed`, `unused`.
    """
    scope = Scope.find(is_global=is_global)
    result = _examine(scope, offline)
    fixed = []
    if fix and any(each.repair for each in result.findings):
        before = result
        result = _repair(scope, before, offline=offline, as_json=as_json)
        fixed = [each.message for each in before.findings if each.repair and each not in result.findings]
    if as_json:
        terminal.out_json(examination_json(result) | {"fixed": fixed})
    else:
        for message in fixed:
            terminal.out(("green", "fixed: "), message)
        show_examination(result, scope)
    if check and result.findings:
        raise SystemExit(1)


def _examine(scope: Scope, offline: bool) -> Examination:
    if not scope.exists:
        return examine(scope, None)
    with options.workspace(scope.is_global, writing=False, offline=offline) as workspace:
        return examine(scope, workspace)


def _repair(scope: Scope, found: Examination, *, offline: bool, as_json: bool) -> Examination:
    """Make the repairs, and return what is left. The pull comes last, since a repair may change a source."""
    # A file that was renamed can only now be read, so there is a second round.
    for _ in range(2):
        repairs = dict.fromkeys(each.repair for each in found.findings)
        if on_files := [each for each in repairs if each and not isinstance(each, Pull)]:
            if backup := repair_files(scope, on_files):
                terminal.say(f"Saved the files as they were in {scope.show(backup)}.")
            found = _examine(scope, offline)
    if not any(isinstance(each.repair, Pull) for each in found.findings):
        return found
    with options.workspace(scope.is_global, writing=True, offline=offline) as workspace:
        report = sync(workspace, SyncOptions(resolve=True, consent=Consent.of_command()))
    if not as_json:
        show_sync(report, scope, as_json=False)
    return _examine(scope, offline)

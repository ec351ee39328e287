"""Showing what a sync did."""

from collections.abc import Sequence

from skillsync.output import terminal
from skillsync.scope import CHECKSUMS_FOLDER, Scope
from skillsync.sync.report import Outcome, Status, SyncReport
from skillsync_core.notes import MinorNote, abbreviated, packages_by_note
from skillsync_schemas import NO_VERSION
from skillsync_schemas.text import count

_SIGNS = {Status.ADDED: ("green", " + "), Status.REMOVED: ("red", " - "), Status.ADOPTED: ("dim", " = ")}
_REMARKS = {Status.RESTORED: "restored", Status.ADOPTED: "already there"}


def show_sync(report: SyncReport, scope: Scope, *, as_json: bool) -> None:
    report = report._replace(warnings=[*report.warnings, *map(str, (*report.unknown, *report.required))])
    if as_json:
        terminal.out_json(report)
    else:
        for outcome in report.packages:
            _show_outcome(outcome)
        # Beside a package's own change, its checksums need no mention.
        if report.checksums and not any(outcome.written for outcome in report.packages):
            terminal.out(("yellow", " ~ "), f"{CHECKSUMS_FOLDER}/", ("dim", " (commit this change)"))
        _show_notes(report.packages)
        point_to_sources(report.packages, scope)
    for warning in report.warnings:
        terminal.warn(warning)
    if report.backup:
        terminal.say(
            f"Saved what was replaced in {report.backup}; `skillsync restore{scope.flag}` puts it back."
        )
    _show_errors(report.packages)
    if as_json or report.failed:
        return
    if not report.checksums and all(outcome.status == Status.UNCHANGED for outcome in report.packages):
        terminal.say(("dim", f"Up to date: {count(len(report.packages), 'package')}."))
    elif report.dry_run:
        terminal.say(("dim", "This was a dry run: nothing was written."))


def show_problems(report: SyncReport) -> None:
    """Show only the warnings and the errors."""
    for warning in (*report.warnings, *map(str, (*report.unknown, *report.required))):
        terminal.warn(warning)
    _show_errors(report.packages)


def _show_outcome(outcome: Outcome) -> None:
    name = ("bold", outcome.package)
    if outcome.status == Status.BLOCKED:
        if outcome.written:
            terminal.out(_SIGNS[Status.REMOVED], name, f" {outcome.version}", ("dim", " (recalled)"))
    elif outcome.status not in (Status.UNCHANGED, Status.HELD):
        versions = " → ".join(
            dict.fromkeys(each for each in (outcome.previous, outcome.version) if each and each != NO_VERSION)
        )
        remark = "your edit was merged" if outcome.merged else _REMARKS.get(outcome.status)
        sign = _SIGNS.get(outcome.status, ("yellow", " ~ "))
        source = f" from {outcome.source}" if outcome.source else ""
        source += f", moved from {outcome.moved_from}" if outcome.moved_from else ""
        terminal.out(
            sign, name, f" {versions}".rstrip(), ("dim", source), ("dim", f" ({remark})" if remark else "")
        )
    for path in outcome.edited:
        terminal.out(("yellow", " M "), path, ("dim", f" (your edit of {outcome.package} is kept)"))
    for path in outcome.kept:
        terminal.warn(
            f"kept {path}: it is no longer part of {outcome.package}, but it was edited, added or committed as yours"
        )


def _show_notes(outcomes: Sequence[Outcome]) -> None:
    """Show the notes that change what the user should expect, each once for all its packages."""
    notes = {
        outcome.package: [note for note in outcome.notes if not isinstance(note, MinorNote)]
        for outcome in outcomes
    }
    for note, packages in packages_by_note(notes).items():
        terminal.say(("cyan", "note:"), f" {abbreviated(packages)}: {note}")


def _show_errors(outcomes: Sequence[Outcome]) -> None:
    """Show each error, and each hint once. Many packages with one cause, such as no network, get one message."""
    by_hint: dict[str | None, dict[str, list[str]]] = {}
    for outcome in outcomes:
        if outcome.error:
            cause = outcome.error.partition(f", so {outcome.package} was not ")[0]
            by_hint.setdefault(outcome.hint, {}).setdefault(cause, []).append(outcome.error)
    for hint, by_cause in by_hint.items():
        for cause, errors in by_cause.items():
            summary = f"{cause}, so {len(errors)} packages were held back"
            for error in errors if len(errors) < 4 else [summary]:
                terminal.error(error)
        if hint:
            terminal.hint(hint)


def _folder_of(outcome: Outcome) -> str | None:
    return outcome.source if outcome.source_kind == "folder" else None


def point_to_sources(outcomes: Sequence[Outcome], scope: Scope) -> None:
    for outcome in outcomes:
        if (outcome.edited or outcome.merged) and (folder := _folder_of(outcome)):
            terminal.hint(
                f"{outcome.package} comes from {folder}, so make your edit there for every agent to get it; "
                f"`skillsync pull --force {outcome.package}{scope.flag}` then resets the copy, with a backup"
            )

"""Showing how a project differs from its lock, or from its committed checksums."""

from collections.abc import Iterator, Sequence

from skillsync.commands.presenters.sync import point_to_sources
from skillsync.output import terminal
from skillsync.policy.shortfalls import Lack
from skillsync.scope import CHECKSUMS_FOLDER, LOCK_FILE, PROJECT_FILE, Scope
from skillsync.sync.report import Mismatch, MismatchKind, ProjectStatus, Status
from skillsync_schemas.text import count

_DRIFT = {Status.ADDED: "missing", Status.RESTORED: "missing", Status.UPDATED: "behind"}
"""What `status` calls a file that a pull would change. Any other is unwanted."""
_REQUIRED = "required"
_REFUSED = "not allowed"
_UNKNOWN = "unknown"
_PULL_AND_COMMIT = f"run `skillsync pull`, and commit what it changes, {CHECKSUMS_FOLDER}/ included"
_REMEDIES = {
    MismatchKind.STALE: _PULL_AND_COMMIT,
    MismatchKind.MISSING: _PULL_AND_COMMIT,
    MismatchKind.EDITED: "`skillsync diff` shows the edits, and `skillsync pull --force PACKAGE` undoes them, "
    "with a backup",
    MismatchKind.ADDED: "delete what was added, or move it out of the package's folder or skillsync's block",
}


def show_status(status: ProjectStatus, scope: Scope, *, as_json: bool) -> bool:
    """Show the differences, and return whether there is none."""
    outcomes = status.report.packages
    mismatches = _unexplained(status)
    drift = list(_drift(status, mismatches))
    personal = _personal_choices(status)
    for warning in (*status.report.warnings, *(str(each) for each in status.report.required if each.by)):
        terminal.warn(warning)
    if as_json:
        terminal.out_json(
            {
                "clean": not drift,
                "stale_lock": status.stale,
                "personal": personal,
                "required": status.report.required,
                "unknown": status.report.unknown,
                "packages": outcomes,
                "mismatches": mismatches if mismatches or status.is_by_record else None,
            }
        )
    elif drift:
        terminal.table(drift, cut=False)
        if not status.is_by_record:
            _hint_at_plan(status, {row[1] for row in drift} - {MismatchKind.ADDED}, scope)
        _hint_at_mismatches(mismatches, is_lock_stale=bool(status.stale) and status.is_by_record)
        hints = [each.hint for each in outcomes] + [each.hint for each in status.report.overdue]
        hints += [each.hint for each in status.report.unknown]
        for hint in dict.fromkeys(filter(None, hints)):
            terminal.hint(hint)
    else:
        basis = f", as {CHECKSUMS_FOLDER}/ has them" if status.is_by_record else ""
        terminal.out(f"In sync: {count(len(outcomes), 'package')}{basis}.")
    if status.advice:
        terminal.hint(status.advice)
    if personal and not as_json:
        terminal.out(("bold", "For you alone:"))
        terminal.table([[f"  {each['name']}", each["choice"], each["source"]] for each in personal])
    return not drift


def _personal_choices(status: ProjectStatus) -> list[dict[str, str]]:
    """What this user has changed for themselves. None of it is drift."""
    choices = [
        {"name": row.package, "choice": row.personal, "source": row.source or ""}
        for row in status.packages
        if row.personal
    ]
    return choices + [{"name": name, "choice": "target", "source": ""} for name in status.own_targets]


def _unexplained(status: ProjectStatus) -> list[Mismatch]:
    """The mismatches, without those of a package whose differences the plan already gives."""
    edits = (MismatchKind.EDITED, MismatchKind.ADDED)
    mismatches = [
        each
        for each in status.mismatches
        if each.package not in status.allowed_edits or each.kind not in edits
    ]
    if status.is_by_record:
        return mismatches
    planned = {
        each.package
        for each in status.report.packages
        if each.error or each.written or each.edited or each.merged
    }
    return [each for each in mismatches if each.package not in planned or each.kind == MismatchKind.ADDED]


def _drift(status: ProjectStatus, mismatches: Sequence[Mismatch]) -> Iterator[list[str]]:
    """A row for each difference: its package, its kind and its file."""
    for outcome in status.report.packages:
        if outcome.error:
            yield [outcome.package, outcome.status, outcome.error]
        if not status.is_by_record:
            edited = outcome.edited if outcome.package not in status.allowed_edits else []
            yield from ([outcome.package, "edited", path] for path in edited + outcome.merged)
            state = _DRIFT.get(outcome.status, "unwanted")
            yield from ([outcome.package, state, path] for path in outcome.written)
    for each in mismatches:
        yield [each.package or "-", each.kind, each.path + (f": {each.detail}" if each.detail else "")]
    yield from (
        [each.package, _REFUSED if each.state == Lack.SOURCE_NOT_ALLOWED else _REQUIRED, each.message]
        for each in status.report.overdue
    )
    yield from (["-", _UNKNOWN, each.message] for each in status.report.unknown)
    for reason in status.stale:
        yield [LOCK_FILE, "stale", f"it does not match {PROJECT_FILE}: {reason}"]


def _hint_at_plan(status: ProjectStatus, states: set[str], scope: Scope) -> None:
    outcomes = [each for each in status.report.packages if each.package not in status.published_from]
    for package, place in status.published_from.items():
        terminal.hint(
            f"{package} is published from {place}, so make your edit there, publish it and update; "
            f"`skillsync diff{scope.flag}` shows it"
        )
    if states - {"edited", _REQUIRED, _REFUSED, _UNKNOWN, Status.HELD, Status.BLOCKED}:
        terminal.hint(f"`skillsync pull{scope.flag}` brings it up to date")
    point_to_sources(outcomes, scope)
    if edited := status.edited_releases:
        publishable = " ".join(package for package in edited if package not in status.unpublishable)
        sharing = f", and `skillsync publish {publishable}{scope.flag}` shares them" if publishable else ""
        terminal.hint(f"`skillsync diff{scope.flag}` shows your edits{sharing}")
    for reason in status.unpublishable.values():
        terminal.hint(reason)


def _hint_at_mismatches(mismatches: Sequence[Mismatch], *, is_lock_stale: bool) -> None:
    kinds = {each.kind for each in mismatches} | ({MismatchKind.STALE} if is_lock_stale else set())
    for remedy in dict.fromkeys(remedy for kind, remedy in _REMEDIES.items() if kind in kinds):
        terminal.hint(remedy)

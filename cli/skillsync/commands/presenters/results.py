"""Output that several commands share."""

import os
import posixpath
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from skillsync.authoring.edited import EditedPackage
from skillsync.authoring.exporting import Exported, ExportStatus
from skillsync.authoring.publish_result import PublishResult, PublishStatus
from skillsync.output import terminal
from skillsync_core.diffs import changed_paths
from skillsync_core.evals.scores import arm_name, coverage, is_partial, percent, points, summarise
from skillsync_schemas.api import Report
from skillsync_schemas.file_diff import FileDiff
from skillsync_schemas.findings import Finding
from skillsync_schemas.names import namespace_of
from skillsync_schemas.text import count, escape_invisible

_SIGNS = {PublishStatus.PUBLISHED: ("green", " + "), PublishStatus.PENDING: ("yellow", " ? ")}


def show_results(results: Sequence[PublishResult], *, as_json: bool, dry_run: bool = False) -> None:
    """Show each package's result. With `as_json`, show only the errors, which go to stderr."""
    for result in [] if as_json else results:
        if result.status != PublishStatus.FAILED:
            remark = {PublishStatus.PUBLISHED: "", PublishStatus.PENDING: " (waiting for review)"}.get(
                result.status, f" ({result.status})"
            )
            sign = _SIGNS.get(result.status, ("dim", " = "))
            version = f" {result.version or ''}".rstrip()
            terminal.out(sign, ("bold", result.package or ""), version, ("dim", remark))
        _show_findings(result)
    created = {namespace_of(each.package) for each in results if each.package and each.new_namespace}
    for namespace in [] if as_json else sorted(created):
        verb = "This would create" if dry_run else "Created"
        terminal.say(f"{verb} the namespace {namespace}, which anyone who is signed in can see.")

    failures: dict[tuple[str, str | None], list[str]] = {}
    for result in results:
        if result.error:
            failures.setdefault((result.error, result.hint), []).append(result.path)
    for (error, hint), paths in failures.items():
        more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
        terminal.error(
            error if error.startswith(paths[0]) and not more else f"{paths[0]}{more}: {error}", hint
        )
    if not as_json and (len(results) > 1 or dry_run):
        totals = ", ".join(
            f"{number} {status}" for status, number in Counter(r.status for r in results).items()
        )
        remark = " This was a dry run: nothing was uploaded." if dry_run else ""
        terminal.say(("dim", f"{count(len(results), 'package')}: {totals}.{remark}"))


def _show_findings(result: PublishResult) -> None:
    """Show the warnings, and after them the findings that block the package."""
    placed = {str(finding): located(finding, result.path) for finding in result.findings}
    blocking = [str(finding) for finding in result.findings if finding.blocking]
    for warning in result.warnings:
        if warning not in blocking:
            terminal.warn(placed.get(warning) or f"{result.path}: {warning}")
    for finding in dict.fromkeys(blocking):
        terminal.say(("red", "blocking:"), f" {placed[finding]}")


def located(finding: Finding, package_path: str) -> str:
    """The finding under a path that an editor can open."""
    return str(replace(finding, file=path_of(finding, package_path)))


def path_of(finding: Finding, package_path: str) -> str:
    """The path of a finding's file, given that of its package, which may be a single file."""
    if finding.file in ("", os.path.basename(package_path)):
        return package_path
    return posixpath.join(package_path, finding.file)


def show_report(report: Report) -> None:
    summary = summarise(report)
    rows = []
    for arm, rate in summary.pass_rates.items():
        tokens = f"{count(report.tokens[arm], 'token')} an answer" if arm in report.tokens else ""
        change = (
            f"this version scores {points(summary.differences[arm])}" if arm in summary.differences else ""
        )
        cases = f" ({coverage(report, arm)})" if is_partial(report, arm) else ""
        rows.append([f"  {arm_name(report, arm)}{cases}", percent(rate).rjust(5), tokens, change])
    if report.triggers:
        rows.append(
            [
                "  triggers",
                percent(report.triggers.accuracy).rjust(5),
                f"of {count(report.triggers.runs, 'run')}",
                "",
            ]
        )
    terminal.table(rows, cut=False)
    if summary.partial:
        terminal.out(
            ("yellow", f"  This report is partial ({coverage(report)}), so a gate does not accept it.")
        )


def show_diff(file: FileDiff) -> None:
    terminal.out(("bold", "--- " + ("/dev/null" if file.status == "added" else f"a/{file.path}")))
    terminal.out(("bold", "+++ " + ("/dev/null" if file.status == "removed" else f"b/{file.path}")))
    if file.remark:
        terminal.out(("dim", f"({file.remark})"))
    show_hunks(file.lines)


def show_hunks(lines: Sequence[str], indent: str = "") -> None:
    for line in lines:
        terminal.out(
            indent, ({"+": "green", "-": "red", "@": "cyan"}.get(line[:1], ""), escape_invisible(line))
        )


def show_edits(edited: EditedPackage) -> None:
    terminal.say(("bold", edited.base.name), f" {edited.base_version}, with your edits:")
    for path, status in changed_paths(edited.base.files, edited.draft.package.files).items():
        terminal.say(f"  {status:8} {path}")
    for path, reason in edited.left_out.items():
        terminal.say(("dim", f"  left out {path} ({reason})"))


def show_fixed(finding: Finding, package_path: str) -> None:
    terminal.say(("green", "fixed:"), " ", located(replace(finding, fix=None, repaired=False), package_path))


def show_exported(result: Exported) -> None:
    sign = ("green", " + ") if result.status == ExportStatus.EXPORTED else ("dim", " = ")
    terminal.out(sign, ("bold", result.package), f" {result.version} ", ("dim", result.path))

"""Checks packages with the lint rules and the scanner, without a registry."""

from collections.abc import Callable, Sequence
from pathlib import Path

from skillsync.authoring import fixing
from skillsync.authoring.local_packages import ANY_NAMESPACE, find_local_packages
from skillsync.authoring.publish_result import PublishResult, PublishStatus
from skillsync.authoring.publishing import in_publishing_order
from skillsync.output import terminal
from skillsync_core.authoring.lint import lint
from skillsync_core.scanning.scanner import scan
from skillsync_schemas.findings import Finding
from skillsync_schemas.names import short_name


def is_fault(finding: Finding) -> bool:
    """Whether a finding is more than a report of which files the package has."""
    return finding.rule not in ("left-out", "needs-consent") and not (
        finding.rule == "outside-reference" and finding.repaired
    )


def validate_packages(
    paths: Sequence[Path], *, fix: bool, on_fixed: Callable[[Finding, str], None]
) -> list[PublishResult]:
    """A result for each package below these paths. `on_fixed` gets each repaired finding and its package's path."""
    candidates = find_local_packages(paths, None, fallback=ANY_NAMESPACE)
    for candidate in terminal.counted("Checking", in_publishing_order(candidates)):
        result = candidate.result
        draft = candidate.load()
        findings = lint(draft)
        if fix and (fixed := fixing.fix(Path(result.path), short_name(draft.package.name), findings)):
            for finding in fixed:
                on_fixed(finding, result.path)
            candidate.own_files(again=True)
            findings = lint(candidate.load())
        result.note(findings)
        result.note_scan(list(map(draft.in_authored_files, scan(draft.package))))
        if result.error:
            result.hint = (
                "fix it; if it is harmless, `skillsync publish --false-alarm` sends it to a reviewer"
            )
        result.status = PublishStatus.FAILED if result.error else PublishStatus.VALID
    results = [candidate.result for candidate in candidates]
    for result in results:
        result.package = result.package and result.package.removeprefix(f"{ANY_NAMESPACE}/")
    return results

"""The results of `validate` as a SARIF 2.1.0 log, for code review tools."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from skillsync.authoring.publish_result import PublishResult
from skillsync.authoring.validating import is_fault
from skillsync.commands.presenters.results import path_of
from skillsync_schemas import __version__
from skillsync_schemas.findings import Finding


def sarif_log(results: Sequence[PublishResult]) -> dict[str, Any]:
    """One run, with a result for each finding and for each package that could not be read."""
    entries = []
    for result in results:
        for finding in result.findings:
            path = path_of(finding, result.path)
            entries.append(_entry(finding.rule, _level(finding), finding.text, path, finding.line))
        if result.error and not any(finding.blocking for finding in result.findings):
            text = "; ".join(filter(None, (result.error, result.hint)))
            entries.append(_entry(result.code or "invalid", "error", text, result.path, None))
    rules = [{"id": rule} for rule in sorted({entry["ruleId"] for entry in entries})]
    driver = {"name": "skillsync", "version": __version__, "rules": rules}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": entries}],
    }


def _level(finding: Finding) -> str:
    if finding.blocking:
        return "error"
    return "warning" if is_fault(finding) else "note"


def _entry(rule: str, level: str, text: str, path: str, line: int | None) -> dict[str, Any]:
    place: dict[str, Any] = {"artifactLocation": {"uri": _uri(path)}}
    if line:
        place["region"] = {"startLine": line}
    return {
        "ruleId": rule,
        "level": level,
        "message": {"text": text},
        "locations": [{"physicalLocation": place}],
    }


def _uri(path: str) -> str:
    """Relative to the current folder where it can be, since review tools match it with a repository's paths."""
    absolute = Path(os.path.abspath(path))
    if absolute.is_relative_to(Path.cwd()):
        return quote(os.fsencode(absolute.relative_to(Path.cwd()).as_posix()))
    return absolute.as_uri()

"""What became of a package that was to be published, validated or imported."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from skillsync_schemas.errors import (
    SkillsyncError,
    as_failure,
)
from skillsync_schemas.findings import Finding


class PublishStatus(StrEnum):
    """The outcome in one word."""

    PUBLISHED = "published"
    UNCHANGED = "unchanged"
    PENDING = "pending"
    VALID = "valid"
    SKIPPED = "skipped"
    FAILED = "failed"


@dataclass
class PublishResult:
    """What happened to one package, as `--json` reports it."""

    path: str
    package: str | None = None
    version: str | None = None
    status: PublishStatus = PublishStatus.FAILED
    warnings: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    """The warnings that are about a place in a file, in parts."""
    error: str | None = None
    code: str | None = None
    hint: str | None = None
    proposal: int | None = None
    """The id of a pending version's proposal."""
    new_namespace: bool = False

    def fail(self, error: SkillsyncError | OSError) -> None:
        error = as_failure(error)
        self.status = PublishStatus.FAILED
        self.error = error.message
        self.code = error.code
        self.hint = error.hint

    def note(self, findings: Sequence[Finding]) -> None:
        self.findings += findings
        self.warnings += map(str, findings)

    def note_scan(self, findings: Sequence[Finding]) -> None:
        """Record the scanner's findings. A blocking one is also an error."""
        self.note(findings)
        if rules := sorted({finding.rule for finding in findings if finding.blocking}):
            self.error = f"the scanner blocks it ({', '.join(rules)})"
            self.code = "scanner"
            self.hint = (
                "the registry's scanner failed, so tell its operator; a reviewer can approve the pending version"
                if all(finding.is_failed_scan for finding in findings if finding.blocking)
                else "fix it and publish again; if it is harmless, a reviewer can approve the pending version"
            )

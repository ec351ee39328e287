"""What a sync did or would do. These values are also the JSON that `--json` prints.

They are named tuples, because a pull with nothing to do has no time to load msgspec.
"""

from enum import StrEnum
from typing import NamedTuple

from skillsync.policy.notices import Unknown
from skillsync.policy.shortfalls import Shortfall
from skillsync.state.stamp import ListedPackage


class Alert(str):
    """A warning of a file that an agent would misread or that was lost. The session hook and `doctor` give it too."""


class Status(StrEnum):
    """What a sync does with one package."""

    ADDED = "added"
    UPDATED = "updated"
    REMOVED = "removed"
    RESTORED = "restored"
    """Some of its files were missing, and are written again."""
    ADOPTED = "adopted"
    """Its files were already there, as in a fresh clone."""
    UNCHANGED = "unchanged"
    HELD = "held"
    """It stays as it is, because of an error."""
    BLOCKED = "blocked"


class Outcome(NamedTuple):
    """One package's part of the report."""

    package: str
    version: str | None
    previous: str | None = None
    status: Status = Status.UNCHANGED
    written: list[str] = []
    """The folders and files that change."""
    edited: list[str] = []
    merged: list[str] = []
    kept: list[str] = []
    """The user's files, left behind where the package no longer is."""
    notes: list[str] = []
    error: str | None = None
    hint: str | None = None
    source: str | None = None
    """Its folder, its git address and commit, or its registry's name. None for the default registry."""
    source_kind: str = "registry"
    """`registry`, `git` or `folder`."""
    moved_from: str | None = None
    """The name that it was installed under, if it has moved since."""


class SyncReport(NamedTuple):
    """The result of a whole sync."""

    packages: list[Outcome]
    warnings: list[str] = []
    backup: str | None = None
    """The folder that holds what was replaced."""
    dry_run: bool = False
    checksums: list[str] = []
    """The files in `skillsync.sums/` that are written or deleted."""
    required: list[Shortfall] = []
    """The registry's requirements that are not met."""
    unknown: list[Unknown] = []
    """What a registry could not say. No check passes while there is any."""

    @property
    def overdue(self) -> list[Shortfall]:
        """The unmet requirements that fail a check. The others have time yet."""
        return [each for each in self.required if not each.by]

    @property
    def failed(self) -> bool:
        return any(outcome.error for outcome in self.packages)


class MismatchKind(StrEnum):
    """How a file differs from the committed checksums."""

    EDITED = "edited"
    MISSING = "missing"
    ADDED = "added"
    UNREADABLE = "unreadable"
    STALE = "stale"
    """It is a file of checksums, and does not describe what the project asks for."""


class Mismatch(NamedTuple):
    """One file that is not as the committed checksums say."""

    package: str | None
    kind: MismatchKind
    path: str
    detail: str = ""


class ProjectStatus(NamedTuple):
    """All that `status` shows of a project."""

    report: SyncReport
    packages: list[ListedPackage]
    own_targets: list[str]
    stale: list[str] = []
    """Each reason why a lock does not answer its project file."""
    mismatches: list[Mismatch] = []
    """How the files differ from the committed checksums, if there are any."""
    is_by_record: bool = False
    """Whether those alone decided, and no plan was made."""
    advice: str | None = None
    """What to do about an offline check that had nothing to compare with."""
    published_from: dict[str, str] = {}
    """The place in git of each edited package that is published from there."""
    allowed_edits: list[str] = []
    """The packages whose edits are no drift."""
    unpublishable: dict[str, str] = {}
    """By package: why `publish` would refuse its edits."""

    @property
    def edited_releases(self) -> list[str]:
        """The edited packages that come from the project's registry, and are not published from git."""
        return [
            outcome.package
            for outcome in self.report.packages
            if (outcome.edited or outcome.merged)
            and not outcome.source
            and outcome.package not in self.published_from
        ]

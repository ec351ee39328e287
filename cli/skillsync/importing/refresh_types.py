"""What a refresh is asked to do, and what it reports."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from skillsync.authoring.publish_result import PublishResult
from skillsync.conflicts.drafting import Opener
from skillsync.project.name_filter import NameFilter
from skillsync_core.merge.files import Side
from skillsync_schemas.file_diff import FileDiff


class UpstreamChange(StrEnum):
    """What upstream has done to a package since the recorded commit."""

    NONE = "none"
    CHANGED = "changed"
    RENAMED = "renamed"
    REMOVED = "removed"
    UNKNOWN = "unknown"


@dataclass
class RefreshResult(PublishResult):
    """What a refresh did with one package, as `--json` reports it."""

    change: UpstreamChange = UpstreamChange.UNKNOWN
    previous_version: str = ""
    upstream: dict[str, object] = field(default_factory=dict)
    """Where the package comes from, after the refresh."""
    renamed_to: str | None = None
    diff: list[FileDiff] = field(default_factory=list)
    """Upstream's changes."""
    conflicts: list[str] = field(default_factory=list)
    drafts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class RefreshOptions:
    """What the user asked of a refresh."""

    namespace: str
    names: NameFilter
    addresses: Sequence[str] = ()
    ref: str | None = None
    side: Side | None = None
    writes_drafts: bool = False
    uses_drafts: bool = False
    open_draft: Opener | None = None
    propose: bool = False
    false_alarm: bool = False
    dry_run: bool = False

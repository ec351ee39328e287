"""What a plan is made from: the command's options, and all that was found out before planning."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from skillsync.project.selection import Selection
from skillsync.project.workspace import Workspace
from skillsync.state.receipt import PackagePin, Receipt
from skillsync.sync.installed.disk import Disk
from skillsync.sync.installed.moves import renamed_packages
from skillsync.sync.installed.record import CommittedRecord
from skillsync.sync.plan.edit_merge import FileId
from skillsync.sync.plan.model import Rewrite
from skillsync.sync.policy.consent import Consent
from skillsync.sync.policy.recall import Recalls
from skillsync.sync.render.rendering import RenderedPackage, Renderer
from skillsync_schemas.errors import SkillsyncError


@dataclass(frozen=True)
class SyncOptions:
    """What a command asks of a sync."""

    resolve: bool = False
    """Whether a lock that does not answer skillsync.toml is made again first."""
    dry_run: bool = False
    force: Collection[str] = ()
    """The packages that may replace edits, and files that are not ours."""
    consent: Consent = Consent.REFUSE
    check_registry: bool = True
    """Whether to ask if a version was blocked, yanked or deprecated."""
    replacing: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By package: the keys of other files, which go to a backup once it is installed."""
    explain: Collection[str] = ()
    """The packages whose notes are reported even if nothing of them changes."""


@dataclass(frozen=True)
class PlanInputs:
    """The wanted and the installed state of a project. `diff` and `publish` also find edits from these."""

    workspace: Workspace
    options: SyncOptions
    selection: Selection
    renderer: Renderer
    disk: Disk
    record: CommittedRecord
    rendered: Mapping[PackagePin, RenderedPackage]
    """The packages before any personal choice is applied."""
    wanted: Sequence[RenderedPackage]
    receipt: Receipt
    """What is installed now."""
    recalls: Recalls
    rewrites: Sequence[Rewrite] = ()
    refused: Mapping[str, SkillsyncError] = field(default_factory=dict)
    """Why each of these packages must not be written: it was not approved, or could not be fetched."""
    resolved: Mapping[FileId, bytes] = field(default_factory=dict)
    """The content that the user chose for each of these conflicting files."""

    @cached_property
    def renamed(self) -> dict[str, str]:
        """The wanted name of each moved package that is installed under another."""
        installed = {artifact.pin for artifact in self.receipt.artifacts}
        followed = {each.moved_from: name for name, each in self.receipt.packages.items() if each.moved_from}
        followed |= self.workspace.shared.moved | self.workspace.personal.moved
        moved = {pin: followed[pin.name] for pin in installed if pin.name in followed}
        wanted = [package.pin for package in self.wanted]
        return renamed_packages(installed, wanted, {**moved, **self.recalls.moved})

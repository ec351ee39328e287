"""What a plan is made from: the command's options, and all that was found out before planning."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from skillsync.project.selection import NO_DIGEST, Selection
from skillsync.project.workspace import Workspace
from skillsync.state.receipt import Artifact, PackagePin, Receipt
from skillsync.sync.approval.consent import Consent
from skillsync.sync.installed.disk import Disk
from skillsync.sync.installed.record import CommittedRecord
from skillsync.sync.installed.survey import survey
from skillsync.sync.plan.model import Installed, Rewrite, Wanted
from skillsync.sync.plan.moves import renamed_packages
from skillsync.sync.recalls import ProjectNotices
from skillsync.sync.render.rendering import RenderedPackage, Renderer
from skillsync_core.supplied import SUPPLIED
from skillsync_schemas.formats.model import Value
from skillsync_schemas.names import namespace_of


class SyncOptions(Value, frozen=True):
    """What a command asks of a sync."""

    resolve: bool = False
    """Whether a lock that does not answer skillsync.toml is made again first."""
    dry_run: bool = False
    force: Collection[str] = ()
    """The packages that may replace edits, and files that are not ours."""
    consent: Consent = Consent.REFUSE
    check_registry: bool = True
    """Whether to ask if a version was blocked, yanked or deprecated."""
    replacing: Mapping[str, Sequence[str]] = {}
    """By package: the keys of other files, which go to a backup once it is installed."""
    explain: Collection[str] = ()
    """The packages whose notes are reported even if nothing of them changes."""


class PlanInputs(Value, frozen=True, dict=True):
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
    notices: ProjectNotices
    rewrites: Sequence[Rewrite] = ()

    @cached_property
    def renamed(self) -> dict[str, str]:
        """The wanted name of each moved package that is installed under another."""
        installed = {artifact.pin for artifact in self.receipt.artifacts}
        followed = {each.moved_from: name for name, each in self.receipt.packages.items() if each.moved_from}
        followed |= self.workspace.moves
        moved = {pin: followed[pin.name] for pin in installed if pin.name in followed}
        wanted = [package.pin for package in self.wanted]
        return renamed_packages(installed, wanted, {**moved, **self.notices.moved})

    @cached_property
    def state(self) -> tuple[Wanted, Installed]:
        """The values that the plan is a function of."""
        wanted = Wanted(
            self.wanted, self.notices.recalled, self.selection.disabled, self.renamed, self._undecided()
        )
        receipt = self.receipt.replace(
            packages={
                name: each for name, each in self.receipt.packages.items() if name not in self.disowned
            },
            artifacts=[each for each in self.receipt.artifacts if each.pin.name not in self.disowned],
        )
        return wanted, survey(wanted, receipt, self.record, self.renderer, self.options.force)

    @cached_property
    def _unwanted(self) -> dict[str, list[Artifact]]:
        """The artifacts of each installed package that nothing installable asks for."""
        unwanted: dict[str, list[Artifact]] = {name: [] for name in self.receipt.packages}
        for artifact in self.receipt.artifacts:
            unwanted.setdefault(artifact.pin.name, []).append(artifact)
        wanted = {*self.renamed, *SUPPLIED, *(package.pin.name for package in self.wanted)}
        return {name: artifacts for name, artifacts in unwanted.items() if name not in wanted}

    @cached_property
    def disowned(self) -> set[str]:
        """The packages of an earlier project in this folder, whose files stay."""
        recalled = {pin.name for pin in self.notices.recalled}
        return self._unwanted.keys() - recalled if self.workspace.is_new else set()

    def _undecided(self) -> set[str]:
        """The unwanted packages that stay, because the lock or a source cannot say that they should go."""
        selection = self.selection
        blocked = self.notices.recalled
        # Only a lock that answers skillsync.toml says what is no longer wanted. A lost or emptied one does not.
        is_stale = self._unwanted and self.workspace.is_any_lock_stale
        undecided = self._unwanted.keys() - {pin.name for pin in blocked} if is_stale else set()
        unreadable = {
            namespace_of(each.pin.name) for each in selection.every if each.error and each.pin.folder
        }
        for name, artifacts in self._unwanted.items():
            if not artifacts or name in selection.disabled or any(each.pin in blocked for each in artifacts):
                continue
            is_successor_blocked = name in selection.packages
            # A folder's package that cannot be read says neither what it is called nor which siblings it needs.
            has_entry = any(files.saved_project.entry_for(name) for files in self.workspace.files)
            is_sibling = all(
                each.pin.folder and (each.pin.digest == NO_DIGEST or not has_entry) for each in artifacts
            )
            if is_successor_blocked or (is_sibling and namespace_of(name) in unreadable):
                undecided.add(name)
        return undecided

"""Comparing the installed files with the committed checksums, which needs no package, receipt or network."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from skillsync.managed_files.block import Block
from skillsync.policy.shortfalls import find_shortfalls
from skillsync.project.listing import shared_packages
from skillsync.project.selection import SelectedPackage, Selection
from skillsync.project.workspace import Workspace
from skillsync.scope import LOCK_FILE, PROJECT_FILE, is_plain_key
from skillsync.state.checksums import PackageSums, RecordedPlace, checksums_path
from skillsync.state.receipt import Artifact, PackagePin
from skillsync.sync.apply.checksums import saved_checksums
from skillsync.sync.installed.disk import Disk
from skillsync.sync.recalls import check_project, explain_recall
from skillsync.sync.render.package_sums import content_hash, settings_hash
from skillsync.sync.report import Mismatch, MismatchKind, Outcome, Status, SyncReport
from skillsync_core.supplied import SUPPLIED
from skillsync_schemas import NO_VERSION
from skillsync_schemas.errors import Invalid, SkillsyncError, describe_os_error
from skillsync_schemas.paths import JUNK
from skillsync_schemas.text import with_version


def check_against_checksums(workspace: Workspace, selection: Selection) -> tuple[SyncReport, list[Mismatch]]:
    """Each of the team's packages as `status` reports it, and every file that is not as the checksums say."""
    workspace.require_targets()
    check = _Check(workspace, selection, Disk(workspace.scope))
    # This machine may remember a recall or a requirement. A fresh clone cannot know of either.
    notices = check_project(workspace, workspace.receipt, selection.pins, ask=False)
    outcomes = []
    mismatches = []
    for name, package in sorted(selection.shared.items()):
        pin = package.pin
        outcome = Outcome(
            name, pin.version, pin.version, source=pin.source.label, source_kind=pin.source.kind
        )
        if package.error:
            outcome = outcome._replace(
                status=Status.HELD, error=package.error.message, hint=package.error.hint
            )
        elif pin in notices.recalled:
            outcome = explain_recall(workspace, outcome, pin, notices, dry_run=True)
        else:
            found = check.package(package)
            mismatches += found
            outcome = _with_mismatches(outcome, found)
        outcomes += [outcome] if name not in SUPPLIED or outcome.error else []
    mismatches += check.leftovers()
    warnings = [
        f"the files of {name} that are not committed were not checked, because of your personal choice"
        for name in sorted(check.skipped - SUPPLIED)
    ]
    required = find_shortfalls(
        notices.required, shared_packages(selection, workspace.project), workspace.scope.flag
    )
    return SyncReport(outcomes, warnings, dry_run=True, required=required), mismatches


def _with_mismatches(outcome: Outcome, mismatches: list[Mismatch]) -> Outcome:
    """The outcome with the keys filled in that `status --json` has when it is online."""
    paths = {kind: [each.path for each in mismatches if each.kind == kind] for kind in MismatchKind}
    missing = paths[MismatchKind.MISSING]
    status = Status.UPDATED if paths[MismatchKind.STALE] else Status.RESTORED if missing else Status.UNCHANGED
    return outcome._replace(status=status, edited=paths[MismatchKind.EDITED], written=missing)


@dataclass(frozen=True)
class _Check:
    """The comparison of one project."""

    workspace: Workspace
    selection: Selection
    disk: Disk
    skipped: set[str] = field(default_factory=set)
    """The packages with files that were passed over."""
    blocks: dict[str, Block] = field(default_factory=dict)
    """The blocks that were read, by key."""

    @cached_property
    def _saved(self) -> Mapping[str, bytes]:
        return saved_checksums(self.disk)

    def package(self, package: SelectedPackage) -> list[Mismatch]:
        pin = package.pin
        file = checksums_path(pin.name)
        if pin.name not in self._saved:
            return [Mismatch(pin.name, MismatchKind.MISSING, file)]
        try:
            sums = PackageSums.parse(self._saved[pin.name], pin.name)
        except SkillsyncError as error:
            if error.code == "newer-format":
                raise
            reason = "it has a merge conflict" if error.code == "merge-conflict" else "it is damaged"
            return [Mismatch(pin.name, MismatchKind.STALE, file, reason)]
        if staleness := self._staleness(pin, sums):
            return [Mismatch(pin.name, MismatchKind.STALE, file, staleness)]

        found = [each for place in sums.places(pin.name) for each in self._place(pin, place)]
        return list(dict.fromkeys(found))  # links can lead several paths to one file

    def _staleness(self, pin: PackagePin, sums: PackageSums) -> str | None:
        """Why the checksums are not of what the project now asks for."""
        if sums.content != content_hash(self.workspace, pin) or sums.version != pin.version:
            if pin.folder:
                return f"{pin.folder} has changed since it was written"
            if sums.version != pin.version and NO_VERSION not in (sums.version, pin.version):
                return f"it is for {sums.version}, and {LOCK_FILE} has {pin.version}"
            return f"{LOCK_FILE} has other content for {with_version(pin.name, pin.version)}"
        if sums.settings != settings_hash(self.workspace.project, pin):
            return f"{PROJECT_FILE} has changed where or how the package is installed"
        return None

    def _place(self, pin: PackagePin, place: RecordedPlace) -> list[Mismatch]:
        """The differences at one path. The checksums may be a stranger's, so none is read outside the project."""
        path, shape, hashes, section = place
        try:
            if not is_plain_key(path) or "\0" in path:
                raise Invalid("it is not a path inside the project")
            key = self.workspace.scope.current_key(path, follow=True)
            is_chosen = pin.name in self.selection.disabled or pin.name in self.selection.personal
            if is_chosen and not self.workspace.history.is_committed(key):
                self.skipped.add(pin.name)
                return []
            artifact = Artifact(key=key, shape=shape, pin=pin, files={}, section=section)
            found = list(self._differences(artifact, hashes))
            # A project may keep one agent's folder out of git, and no clone then has it.
            is_absent = found and not self.workspace.history.is_committed(key)
            return (
                []
                if is_absent and self.workspace.history.ignored_for_everyone([artifact.git_path])
                else found
            )
        except SkillsyncError as error:
            return [Mismatch(pin.name, MismatchKind.UNREADABLE, path, error.message)]
        except OSError as error:
            return [Mismatch(pin.name, MismatchKind.UNREADABLE, path, describe_os_error(error))]

    def _differences(self, artifact: Artifact, hashes: Mapping[str, str]) -> Iterator[Mismatch]:
        package = artifact.pin.name
        found = self.disk.fingerprints(artifact, hashes)
        if artifact.is_shared and isinstance(block := self.disk.shared(artifact), Block):
            self.blocks[artifact.key] = block

        def path_of(name: str) -> str:
            return f"{artifact.key}/{name}" if name else artifact.key

        part = f"the entry {artifact.entry_name}" if artifact.entry_name else ""
        for name, expected in sorted(hashes.items()):
            if name not in found:
                yield Mismatch(package, MismatchKind.MISSING, path_of(name), part)
            elif found[name].text != expected:
                yield Mismatch(package, MismatchKind.EDITED, path_of(name), part)
        added = [path_of(name) for name in found.keys() - hashes.keys() if JUNK.isdisjoint(name.split("/"))]
        # What git ignores is one person's, and never reaches a clone.
        for path in sorted(set(added) - self.workspace.history.ignored(added)):
            yield Mismatch(package, MismatchKind.ADDED, path)

    def leftovers(self) -> Iterator[Mismatch]:
        """The checksums of no package, and the text of no package in the blocks that were read."""
        known = {*self.selection.shared, *self.selection.personal}
        if not self.workspace.staleness:  # otherwise the lock does not say which packages there are
            for name in sorted(self._saved.keys() - self.selection.shared.keys()):
                yield Mismatch(
                    name, MismatchKind.STALE, checksums_path(name), "the project lacks the package"
                )
        for key, block in sorted(self.blocks.items()):
            if block.inside.strip():
                yield Mismatch(None, MismatchKind.ADDED, key, "text at the top of skillsync's block")
            for name in sorted((block.sections or {}).keys() - known - self._saved.keys()):
                # A project above or below this one may scope a rule into the same file.
                if not any(
                    (folder / checksums_path(name)).is_file()
                    for folder in (self.workspace.scope.root / key).parents
                ):
                    yield Mismatch(name, MismatchKind.ADDED, key, "a section in skillsync's block")

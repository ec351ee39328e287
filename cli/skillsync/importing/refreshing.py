"""Brings upstream's changes into a namespace's packages, keeping the team's patches."""

from collections.abc import Sequence
from contextlib import ExitStack

from skillsync.authoring.local_packages import LocalPackage
from skillsync.authoring.publish_result import PublishResult, PublishStatus
from skillsync.authoring.publishing import publish_all
from skillsync.client.api import RegistryClient
from skillsync.conflicts.drafting import open_drafts, prepare_drafts, read_draft
from skillsync.git.process import GitFailed
from skillsync.importing.followed import FollowedPackage, followed_packages
from skillsync.importing.groups import Copy
from skillsync.importing.refresh_types import RefreshOptions, RefreshResult, UpstreamChange
from skillsync.importing.upstreams import Repositories, Snapshot
from skillsync.scope import Scope
from skillsync.sources.store import PackageStore
from skillsync.state import drafts
from skillsync_core.authoring.draft import AuthoredFiles, Draft, build_draft
from skillsync_core.diffs import diff_files
from skillsync_core.merge.files import FileMerge, merge_files
from skillsync_schemas.api import PublishOptions, Upstream, VersionState
from skillsync_schemas.errors import Conflict, Invalid, NotFound, SkillsyncError
from skillsync_schemas.formats.archive import Files
from skillsync_schemas.names import short_name

_RENAMED = 0.5
"""The share of a vanished package's text that a new one has if it is the same, renamed."""


def refresh(client: RegistryClient, options: RefreshOptions) -> list[RefreshResult]:
    """Merge and publish each package that follows an upstream. A failure holds back only its own package."""
    packages = followed_packages(client, options.namespace, options.names, options.addresses)
    if options.ref and len({each.upstream.repository for each in packages}) > 1:
        raise Invalid("--ref would apply to several repositories", hint="give one's address, or --only NAME")
    store = PackageStore.of_registry(client.connection)
    user = client.accounts.whoami().user
    with ExitStack() as cleanup:
        repositories = Repositories(options.namespace, user, options.addresses, cleanup)
        refreshes = [_PackageRefresh(each, options, repositories, store) for each in packages]
        uploads = [upload for each in refreshes if (upload := each.prepare())]
        common = PublishOptions(propose=options.propose, dry_run=options.dry_run, restores=True)
        publish_all(client, uploads, common, false_alarm=options.false_alarm)
    for each in refreshes:
        each.finish()
    return [each.result for each in refreshes]


def drafts_of(package: str) -> drafts.DraftFolder:
    """A package's drafts. They are kept with the user's own state, because a refresh needs no project."""
    return drafts.DraftFolder(Scope.of_user(), f"upstream/{package}")


class _PackageRefresh:
    """Works out the next version of one package."""

    def __init__(
        self,
        package: FollowedPackage,
        options: RefreshOptions,
        repositories: Repositories,
        store: PackageStore,
    ) -> None:
        self._package = package
        self._options = options
        self._repositories = repositories
        self._store = store
        self._used_drafts: list[drafts.Draft] | None = None
        self._added_dependencies: list[str] = []
        self._drafts = drafts_of(package.name)
        self.result = RefreshResult(package.name, package.name, package.version, PublishStatus.UNCHANGED)
        self.result.previous_version = package.version
        self.result.upstream = package.upstream.model_dump()

    def prepare(self) -> LocalPackage | None:
        """The version to upload, or None when the result already says why there is none."""
        try:
            return self._prepare()
        except (SkillsyncError, OSError) as error:
            self.result.fail(error)
            return None

    def finish(self) -> None:
        """After the upload: explain a dependency that upstream added, or drop the drafts of a finished merge."""
        if added := [name for name in self._added_dependencies if f"{name} " in (self.result.error or "")]:
            upstream = self._package.upstream
            only = " ".join(f"--only {short_name(name)}" for name in self._added_dependencies)
            command = (
                f"skillsync import {upstream.repository} --ref {upstream.ref} -n {self._options.namespace}"
            )
            self.result.hint = f"upstream added {added[0]}; run `{command} {only}`, and then refresh again"
        if self._used_drafts is None or self._options.dry_run or self.result.error:
            return
        if backup := self._drafts.discard(self._used_drafts):
            self.result.warnings.append(f"the drafts that were not used are in {backup}")

    def _prepare(self) -> LocalPackage | None:
        then = self._package.upstream
        snapshot = self._repositories.snapshot(then, self._options.ref or then.ref)
        if not (copy := self._find(snapshot)):
            self.result.status = PublishStatus.SKIPPED
            return None
        theirs = self._read(copy)
        now = snapshot.fetched.upstream_of(copy.label, then.subdir)
        now = now.model_copy(update={"digest": theirs.package.digest, "name": short_name(copy.name)})
        self.result.change = UpstreamChange.NONE
        if now.digest == then.digest and (now.ref, now.path) == (then.ref, then.path):
            return None
        base = theirs.package.files if now.digest == then.digest else self._base(snapshot)
        self.result.diff = list(diff_files(base, theirs.package.files))
        if self.result.diff:
            self.result.change = UpstreamChange.CHANGED
        return None if self._was_submitted(now) else self._upload(self._merge(base, theirs), now)

    def _find(self, snapshot: Snapshot) -> Copy | None:
        """The package in upstream's new commit, even if it has moved. A rename or removal goes in the result."""
        then = self._package.upstream
        name = then.name or short_name(self._package.name)
        successor = snapshot.copy_at(then)
        if successor and short_name(successor.name) == name:
            return successor
        old = self._recorded_snapshot()
        before = old.copy_at(then) if old else None
        if successor and before and successor.name == before.name:  # the team gave it another name
            return successor
        for subdir in (".", then.subdir) if old else (then.subdir,):
            old_labels = {copy.label for copy in old.copies(subdir)} if old else set()
            added = [copy for copy in snapshot.copies(subdir) if copy.label not in old_labels]
            if len(moved := [copy for copy in added if short_name(copy.name) == name]) == 1:
                return moved[0]
        if not successor and before:
            scored = [(before.overlap(copy), copy) for copy in added]
            score, closest = max(scored, key=lambda pair: pair[0], default=(0, None))
            successor = closest if score >= _RENAMED else None
        self.result.change = UpstreamChange.RENAMED if successor else UpstreamChange.REMOVED
        self.result.renamed_to = successor.name if successor else None
        return None

    def _recorded_snapshot(self) -> Snapshot | None:
        try:
            return self._repositories.snapshot(self._package.upstream, self._package.upstream.commit)
        except (GitFailed, NotFound):
            return None

    def _read(self, copy: Copy) -> Draft:
        """Upstream's package, under the name that it has in the registry."""
        candidate = LocalPackage(PublishResult(copy.label), copy.candidate.load)
        if copy.name != self._package.name:
            candidate.rename(self._package.name)
        return candidate.load()

    def _base(self, snapshot: Snapshot) -> Files:
        """The package at the recorded commit."""
        then = self._package.upstream
        # Merging a commit that does not descend from the base would undo changes, so the user has to ask for it.
        if not self._options.ref and then.commit not in snapshot.history:
            raise Conflict(
                f"{then.commit[:10]} is not in the history of {then.ref} in {then.repository}: "
                "it was force-pushed, or that commit was never on it",
                hint=f"to merge it anyway, run `{self._package.refresh_command} --ref {then.ref}`",
                code="rewritten-history",
            )
        if (old := self._recorded_snapshot()) and (copy := old.copy_at(then)):
            return self._read(copy).package.files
        if pin := self._package.unpatched_pin:
            return self._store.get(pin).files
        raise Conflict(
            f"{then.repository} no longer has {then.path} at {then.commit[:10]}, so there is no base to merge from",
            hint="import it again with --keep PATH, and then make the patch again",
            code="no-merge-base",
        )

    def _was_submitted(self, now: Upstream) -> bool:
        """Whether a later version already has this upstream. One that was turned down is not sent again unasked."""
        options = self._options
        later = self._package.later_version_with(now)
        if not later or options.side or options.uses_drafts or options.writes_drafts or options.ref:
            return False
        self.result.version = later.version
        self.result.status = PublishStatus.PENDING
        if later.state != VersionState.PENDING:
            self.result.status = PublishStatus.SKIPPED
            self.result.warnings.append(
                f"{later.version} has this upstream and is {later.state}; --ref {now.ref} submits it again"
            )
        return True

    def _merge(self, base: Files, theirs: Draft) -> Draft:
        options = self._options
        sides = (base, self._store.get(self._package.pin).files, theirs.package.files)
        files, conflicts = merge_files(*sides, None, {})
        settled = {
            file.path: found
            for file in conflicts
            if options.uses_drafts and (found := self._read_draft(file))
        }
        if conflicts:
            files, conflicts = merge_files(
                *sides, options.side, {path: text for path, (_, text) in settled.items()}
            )
        if conflicts:
            raise self._conflict(conflicts)
        package = build_draft(AuthoredFiles(short_name(self._package.name), files)).package
        self._used_drafts = [draft for draft, _ in settled.values()]
        return Draft(package, theirs.version, ())

    def _read_draft(self, file: FileMerge) -> tuple[drafts.Draft, bytes] | None:
        found = read_draft(self._drafts, file, "edit it, and run the command again", code="marker")
        if not found and any(draft.copy_of == file.path for draft in self._drafts.load()):
            message = f"{file.path} has changed since its draft was made"
            raise Conflict(message, hint="use --resolve for a new draft", code="stale-draft")
        return found

    def _conflict(self, conflicts: Sequence[FileMerge]) -> Conflict:
        self.result.conflicts = [file.path for file in conflicts]
        command = self._package.refresh_command
        command += "".join(f" {self._package.upstream.repository}" for _ in self._options.addresses[:1])
        command += f" --ref {self._options.ref}" if self._options.ref else ""
        hint = f"run `{command}` with --ours or --theirs"
        if self._options.writes_drafts:
            uses = prepare_drafts(self._drafts, conflicts)
            self.result.drafts = [str(self._drafts.file(use.draft)) for use in uses]
            if self._options.open_draft:
                open_drafts(self._drafts, uses, self._options.open_draft)
        if self.result.drafts:
            hint = f"edit {', '.join(self.result.drafts)}, then run `{command} --continue`"
        elif any(file.is_editable for file in conflicts):
            hint += ", or with --resolve to settle it by hand"
        message = f"upstream's changes conflict with the team's in {', '.join(self.result.conflicts)}"
        return Conflict(message, hint=hint, code="conflict")

    def _upload(self, draft: Draft, now: Upstream) -> LocalPackage:
        now = now.model_copy(update={"patched": now.digest != draft.package.digest})
        self.result.upstream = now.model_dump()
        upload = LocalPackage(self.result, lambda: draft, upstream=now, base=self._package.version)
        upload.merge_hint = f"run `{self._package.refresh_command}` again, which merges that too"
        upload.notes = f"Upstream at {now.commit[:10]}" + ", with the team's patch" * now.patched
        is_same = draft.package.digest == self._package.pin.digest
        upload.bump = None if not is_same and self._package.can_be_next(draft.version) else "patch"
        upload.read()
        self._added_dependencies = sorted(set(upload.dependencies) - self._package.info.dependencies.keys())
        return upload

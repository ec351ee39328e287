"""Publishing many packages in one run, where one bad package does not stop the rest."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from skillsync.authoring import withholding
from skillsync.authoring.repositories import is_pushed, source_of
from skillsync.client.api import RegistryClient
from skillsync.client.parallel import in_parallel
from skillsync.client.usage_reports import checkout_id
from skillsync.git.dates import last_changes
from skillsync.output import terminal
from skillsync.sources.host import LocalHost
from skillsync_core.authoring.draft import AuthoredFiles, Draft, build_draft
from skillsync_core.authoring.lint import lint
from skillsync_core.notes import abbreviated
from skillsync_core.reading.copies import choose_copy
from skillsync_core.reading.gate import Bounds
from skillsync_core.reading.host import real_path, repository_of
from skillsync_core.reading.items import Item
from skillsync_core.reading.reader import Reader, left_out, passed_over
from skillsync_core.scanning.texts import refuse_credentials
from skillsync_schemas.api import GitSource, PublishOptions, Upstream
from skillsync_schemas.errors import (
    Conflict,
    Invalid,
    NotFound,
    SkillsyncError,
    as_failure,
)
from skillsync_schemas.findings import Finding
from skillsync_schemas.formats.archive import File, Files, pack
from skillsync_schemas.formats.manifest import MANIFEST
from skillsync_schemas.versions import Bump

ANY_NAMESPACE = "your-namespace"
"""Stands in where packages are only looked at."""
# With these, every other package would fail the same way.
FATAL = {"unreachable", "unauthorized", "bad-token", "no-registry"}


class PublishStatus(StrEnum):
    """What became of a package that was to be published, validated or imported."""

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


@dataclass
class LocalPackage:
    """A package to publish. It is loaded again for the upload, so that a large tree is never all in memory."""

    result: PublishResult
    load: Callable[[], Draft]
    location: Path | None = None
    digest: str = ""
    dependencies: Sequence[str] = ()
    bump: Bump | None = None
    upstream: Upstream | None = None
    """Without one, the registry keeps that of the version before."""
    notes: str = ""
    base: str | None = None
    """The version that it was made from, where the registry cannot tell that by its folder."""
    merge_hint: str | None = None
    """What to do if a later version is out."""
    changed_at: datetime | None = None
    """When git last changed it."""
    own_files: Callable[..., Files] = dict
    """Its files as they are at `location`. With `again=True`, they are read anew after a repair."""

    @classmethod
    def of(cls, reader: Reader, item: Item, namespace: str | None, fallback: str | None) -> "LocalPackage":
        def own_files(*, again: bool = False) -> Files:
            if again:
                reader.forget(item)
            return reader.read(item).files

        return cls(
            PublishResult(item.label),
            lambda: build_draft(reader.read(item), namespace, fallback=fallback),
            None if item.make else item.location,
            own_files=own_files,
        )

    def read(self) -> Draft | None:
        """Learn its name, or why it cannot be published."""
        try:
            draft = self.load()
        except (SkillsyncError, OSError) as error:
            self.result.fail(error)
            return None
        self.result.package = draft.package.name
        self.result.version = draft.version
        self.digest = draft.package.digest
        self.dependencies = list(draft.package.manifest.dependencies)
        return draft

    def rename(self, package: str) -> None:
        """Publish it under another name."""
        load = self.load

        def renamed() -> Draft:
            draft = load()
            manifest = draft.package.manifest.replace(name=package)
            source = AuthoredFiles(
                package, {**draft.package.files, MANIFEST: File(manifest.dumps().encode())}
            )
            return draft.replace(package=build_draft(source).package)

        self.load = renamed
        self.read()

    def origin(self, client: RegistryClient) -> PublishOptions:
        """The options that tell the registry which folder, and which place in git, it comes from."""
        folder = self.location and checkout_id(self.location.resolve(), client.connection.token or "")
        return PublishOptions(source=self.git_source(), folder=folder)

    def git_source(self) -> GitSource | None:
        source = source_of(self.location, self.own_files()) if self.location else None
        if source and not source.modified:
            source.changed_at = self.changed_at
        return source


def note_dates(candidates: Iterable[LocalPackage]) -> None:
    """Look up when git last changed each package, reading each checkout's history once."""
    by_checkout = defaultdict(list)
    for candidate in candidates:
        if candidate.location and (top := repository_of(place := real_path(candidate.location))):
            by_checkout[top].append((place.relative_to(top).as_posix(), candidate))
    for top, found in by_checkout.items():
        dates = last_changes(top, [path for path, _ in found])
        for path, candidate in found:
            candidate.changed_at = dates.get(path)


def find_local_packages(
    paths: Iterable[Path], namespace: str | None, fallback: str | None = None
) -> list[LocalPackage]:
    """Each package at or below these paths, once. One that cannot be read has a failed result."""
    reader = Reader(Bounds(LocalHost()))
    found: dict[tuple[Path, str], LocalPackage] = {}
    outranked: list[str] = []
    for path in paths:
        label = path.as_posix()
        try:
            items = reader.find(path, label)
        except SkillsyncError as error:
            items = [Item(path, label, error=error)]
        say_what_is_left(items, reader.warnings)
        reader.warnings.clear()
        if not (taken := [item for item in items if item.is_taken]):
            hint = (
                None
                if items
                else "name a file to take it as a rule, or start a package with `skillsync new NAME`"
            )
            taken = [
                Item(
                    path, label, error=NotFound(f"{label} holds no package that can be published", hint=hint)
                )
            ]
        by_name = defaultdict(list)
        for item in terminal.counted("Reading", taken):
            candidate = LocalPackage.of(reader, item, namespace, fallback)
            draft = candidate.read()
            by_name[candidate.result.package or item.label].append((item, candidate, draft))
        for copies in by_name.values():
            readable = [(item, draft.package) for item, _, draft in copies if draft]
            chosen, differing = choose_copy(readable) if len(readable) > 1 else (None, [])
            for item, candidate, _ in copies:
                if not chosen or item is chosen:  # copies that clash all fail when they are put in order
                    found.setdefault((real_path(item.location), item.part), candidate)
            outranked += [item.label for item in differing] if chosen else []
    if outranked:
        terminal.warn(
            f"passed over {abbreviated(outranked)}: a skill or source with the same name is used instead"
        )
    return list(found.values())


def say_what_is_left(items: Sequence[Item], warnings: Sequence[str]) -> None:
    """Name what a search found that is not taken."""
    for warning in (*warnings, *left_out(items)):
        terminal.warn(warning)
    for sentence in passed_over(items):
        terminal.say(("dim", sentence))


def in_publishing_order(candidates: Iterable[LocalPackage]) -> list[LocalPackage]:
    """The packages that have not failed, in the order in which to upload them.

    Dependencies first. Packages that share a name but not their content all fail: the last must not win.
    """
    by_name: dict[str, list[LocalPackage]] = defaultdict(list)
    for candidate in candidates:
        if candidate.result.package and not candidate.result.error:
            by_name[candidate.result.package].append(candidate)
    for name, group in by_name.items():
        for candidate in group:
            if others := [other.result.path for other in group if other.digest != candidate.digest]:
                message = f"{name} is also the name of {', '.join(others)}, which has different content"
                hint = "rename one, or publish only the one that you want"
                candidate.result.fail(Conflict(message, hint=hint, code="name-clash"))
    needs = {
        name: [each for each in group[0].dependencies if each in by_name] for name, group in by_name.items()
    }
    while True:
        try:
            names = list(TopologicalSorter(needs).static_order())
            return [each for name in names for each in by_name[name] if not each.result.error]
        except CycleError as error:  # fine if earlier versions are there to depend on; the registry decides
            needs[error.args[1][1]].remove(error.args[1][0])


def _options_for(
    client: RegistryClient, candidate: LocalPackage, draft: Draft, common: PublishOptions
) -> PublishOptions:
    origin = candidate.origin(client)
    source = origin.source
    upstream = candidate.upstream
    if upstream and not source and upstream.digest == draft.package.digest:
        source = GitSource(repository=upstream.repository, commit=upstream.commit, path=upstream.path)
    own = {
        "declared": draft.version,
        "source": source,
        "folder": origin.folder,
        "pushed": bool(source and candidate.location and is_pushed(candidate.location)),
        "upstream": upstream,
        "bump": candidate.bump or common.bump,
        "base": candidate.base or common.base,
        "notes": candidate.notes or common.notes,
    }
    return common.model_copy(update=own)


class _Upload(NamedTuple):
    """A package that is ready to be sent."""

    draft: Draft
    archive: bytes
    options: PublishOptions


def _prepare(
    client: RegistryClient, candidate: LocalPackage, common: PublishOptions, *, false_alarm: bool
) -> _Upload:
    """Check and pack a package. One that holds a credential is refused, unless the user calls it a false alarm."""
    draft = candidate.load()
    if draft.package.name != candidate.result.package:
        raise Invalid("it changed while it was being published", hint="run the command again")
    candidate.result.note(lint(draft))
    is_for_reviewer = false_alarm and not common.dry_run  # a dry run sends the files too
    if not is_for_reviewer and (found := withholding.new_credentials(client, draft.package)):
        found = list(map(draft.in_authored_files, found))
        candidate.result.note(found)
        raise withholding.refusal(found, is_dry_run=common.dry_run)
    return _Upload(draft, pack(draft.package.files), _options_for(client, candidate, draft, common))


def publish_all(
    client: RegistryClient, candidates: Sequence[LocalPackage], options: PublishOptions, *, false_alarm: bool
) -> None:
    """Upload the packages, dependencies first, and fill in each one's result."""
    refuse_credentials(options.notes, "the release notes")
    done: dict[str, str] = {}
    fatal: SkillsyncError | OSError | None = None
    ready = in_publishing_order(candidates)
    note_dates(ready)

    def prepare(candidate: LocalPackage) -> _Upload | SkillsyncError | OSError:
        try:
            return fatal or _prepare(client, candidate, options, false_alarm=false_alarm)
        except (SkillsyncError, OSError) as error:
            return error

    with terminal.progress("Publishing", len(ready)) as advance:
        # The next package is prepared while the registry works on this one.
        for candidate, upload in in_parallel(prepare, ready, threads=1):
            result = candidate.result
            try:
                if fatal:
                    raise fatal
                if not isinstance(upload, _Upload):
                    raise upload
                draft, archive, own = upload
                own.assume = [f"{name}@{done[name]}" for name in candidate.dependencies if name in done]
                answer = client.publish(archive, draft.package.digest, own)
            except (SkillsyncError, OSError) as error:
                result.fail(error)
                if result.code == "out-of-date" and candidate.merge_hint:
                    result.hint = candidate.merge_hint
                fatal = error if result.code in FATAL else None
            else:
                result.version = answer.version
                result.proposal = answer.proposal
                result.new_namespace = answer.new_namespace
                result.status = PublishStatus(answer.status)
                result.warnings += answer.warnings
                result.note_scan(list(map(draft.in_authored_files, answer.findings)))
                done[answer.package] = answer.version
            advance()

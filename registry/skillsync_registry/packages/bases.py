"""Which version a new one starts from, and whether a later release has made that out of date."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from skillsync_core.merge.files import has_changes
from skillsync_registry.access import SERVED, Viewer, was_served
from skillsync_registry.packages.reading import latest_of
from skillsync_registry.storage.tables import Proposal, Release
from skillsync_schemas.api import GitSource, ProposalState, PublishOptions, Role, VersionState
from skillsync_schemas.errors import Conflict, Invalid
from skillsync_schemas.formats.archive import Files
from skillsync_schemas.names import namespace_of
from skillsync_schemas.versions import order

MAX_ORIGINS = 100
"""A CI job has a new folder each time."""


@dataclass(frozen=True)
class Lineage:
    """What a new version builds on. A proposal stores these fields."""

    base: str | None = None
    """The released version that it starts from. A first version has none."""
    ceiling: str | None = None
    """For a backport, the next higher release. That one, and those above it, belong to another line."""
    includes: Sequence[str] = ()
    """The digests of its author's earlier proposals, whose changes it has too."""

    @classmethod
    def of(cls, proposal: Proposal) -> "Lineage":
        return cls(proposal.base, proposal.ceiling, proposal.includes)


def starting_points(
    viewer: Viewer, releases: Sequence[Release], own: Sequence[Proposal]
) -> list[Release | Proposal]:
    """What the viewer's next change can start from. The first is the newest work, and is the default.

    `own` is their proposals for the package, oldest first. If there is nothing that they may build on, the answer
    is the newest release, of which only the settings are known.
    """
    newest = newest_releases(releases)
    # One that the latest release came after lacks that release's changes.
    newest += [each for each in releases_ahead(releases) if each.id > newest[-1].id]
    unreleased = [
        each for each in reversed(own) if each.is_pending or (each is own[-1] and _awaits_fix(each, releases))
    ]
    current = [
        each
        for each in unreleased
        if each.state != ProposalState.WITHDRAWN and any(each.base == release.version for release in newest)
    ]
    usable = [release for release in newest if may_build_on(viewer, release)]
    return [*current, *usable, *(each for each in unreleased if each not in current)] or [*newest[:1]]


def _awaits_fix(proposal: Proposal, releases: Sequence[Release]) -> bool:
    """Whether a proposal was rejected or withdrawn, and its author has released nothing since making it."""
    return proposal.state != ProposalState.APPROVED and not any(
        was_served(each) and each.published_by == proposal.author and each.published_at > proposal.created_at
        for each in releases
    )


def newest_releases(releases: Sequence[Release]) -> list[Release]:
    """The latest release, after the yanked, blocked and deleted ones that followed it. The highest is first."""

    def rank(release: Release) -> tuple[bool, object]:
        return not order(release.version).prerelease, order(release.version)

    latest = latest_of(releases)
    # A release that came after a higher one has replaced it.
    served = [
        each
        for each in releases
        if was_served(each) and (not latest or (each.id >= latest.id and rank(each) >= rank(latest)))
    ]
    return sorted(served, key=rank, reverse=True)


def releases_ahead(releases: Sequence[Release]) -> list[Release]:
    """The highest release and the highest published one, unless `newest_releases` has them.

    Such a pre-release or replaced version is no default to start from, but the next number still follows it.
    """
    served = sorted(filter(was_served, releases), key=lambda each: order(each.version), reverse=True)
    published = [each for each in served if each.state == VersionState.PUBLISHED]
    highest = {each.version for each in (*served[:1], *published[:1])}
    ahead = highest - {each.version for each in newest_releases(releases)}
    return [each for each in served if each.version in ahead]


def may_build_on(viewer: Viewer, release: Release) -> bool:
    """Whether the viewer may carry a release's files into a new version.

    That reveals them. So a blocked version is only for whoever supplied them, and those who could unblock it.
    """
    if release.state != VersionState.BLOCKED:
        return release.state in SERVED
    return release.published_by == viewer.name or viewer.has_role(
        namespace_of(release.package), Role.REVIEWER
    )


def _line_of(version: str, releases: Sequence[Release]) -> list[Release]:
    """The published releases that matter to this version, lowest first. A stable one ignores pre-releases."""
    published = [each for each in releases if each.state == VersionState.PUBLISHED]
    stable = [each for each in published if not order(each.version).prerelease]
    line = published if order(version).prerelease else stable
    line = line or [each for each in published if order(each.version) < order(version)]
    return sorted(line, key=lambda each: order(each.version))


def is_released(version: str, releases: Sequence[Release]) -> bool:
    """Whether that version has been served, whatever has become of it since."""
    return any(each.version == version and was_served(each) for each in releases)


def last_from(origins: Collection[str], releases: Sequence[Release], below: str | None = None) -> str | None:
    """The highest released version that came from one of these places. It is the base of what they publish next."""
    own = (
        each.version for each in releases if was_served(each) and not _origins_of(each).isdisjoint(origins)
    )
    return max((each for each in own if not below or order(each) < order(below)), key=order, default=None)


def _origins_of(release: Release) -> set[str]:
    source = release.source and GitSource.model_validate(release.source)
    return {*(release.origins or ()), *([source.origin] if source and not source.modified else ())}


def note_origin(release: Release, options: PublishOptions, *, is_publisher: bool) -> None:
    """Record that a place has this release's content.

    Uncommitted files say nothing of what the repository has, and a mere reader cannot speak for a repository.
    """
    is_committed = options.source and not options.source.modified and is_publisher
    origin = options.source.origin if options.source and is_committed else options.folder
    if origin and origin not in _origins_of(release):
        release.origins = [*(release.origins or ())[-MAX_ORIGINS:], origin]


def earlier_release_with(digest: str, releases: Sequence[Release]) -> Release | None:
    """The highest release that has this content, or that is this content with a patch."""
    holders = [
        each
        for each in releases
        if each.state in (VersionState.PUBLISHED, VersionState.YANKED)
        and digest in (each.digest, (each.upstream or {}).get("digest"))
    ]
    return max(holders, key=lambda each: (each.digest == digest, order(each.version)), default=None)


def lineage_for(
    version: str, base: str | None, releases: Sequence[Release], own: Sequence[Proposal]
) -> Lineage:
    """The lineage of a new version. `own` is its author's other proposals for the package, oldest first.

    Without a `base`, it builds on what it follows: the nearest release, and its author's pending proposals.
    `confirmed` then drops the proposals that its files lack.
    """
    line = [each.version for each in _line_of(version, releases)]
    ceiling = next((each for each in line if order(each) > order(version)), None)
    if base is None:
        nearest = next((each for each in reversed(line) if order(each) < order(version)), None)
        stack = [
            each.digest
            for each in own
            if each.is_pending and each.ceiling == ceiling and order(each.version) < order(version)
        ]
        return Lineage(nearest, ceiling, stack)
    if is_released(base, releases):
        return Lineage(base, ceiling)
    if earlier := next((each for each in reversed(own) if each.version == base), None):
        return Lineage(earlier.base, ceiling, [*earlier.includes, earlier.digest])
    raise Invalid(
        f"the base {base} is neither a released version nor a proposal of yours",
        hint="give the version that you started from",
        code="unknown-base",
    )


def lineage_of_revision(
    version: str, base: str | None, releases: Sequence[Release], own: Sequence[Proposal], revised: Proposal
) -> Lineage:
    """The lineage of a revision. It keeps its base until its author says that they have merged a later one."""
    if base != revised.base:
        return lineage_for(version, base, releases, own)
    return replace(Lineage.of(revised), ceiling=lineage_for(version, None, releases, []).ceiling)


def confirmed(
    lineage: Lineage,
    files: Files,
    options: PublishOptions,
    releases: Sequence[Release],
    own: Sequence[Proposal],
    files_of: Callable[[Release], Files | None],
) -> Lineage:
    """The lineage with only those earlier proposals whose changes the files have.

    One that the author named as the base is taken on trust, as any base is, also in later revisions.
    """
    revised = next((each for each in own if each.id == options.revises), None)
    if options.base and not (revised and options.base == revised.base):
        return lineage
    by_id = {each.id: each for each in releases}
    by_version = {each.version: each for each in releases}

    def is_included(earlier: Proposal) -> bool:
        if earlier.release_id not in by_id:
            return False
        release = by_id[earlier.release_id]
        before = files_of(by_version[earlier.base]) if earlier.base else {}
        if before is None or (after := files_of(release)) is None:
            return False
        if has_changes(files, before, after, may_rewrite=_is_same_working_copy(release, options)):
            return True
        last = revised and revised.release_id in by_id and files_of(by_id[revised.release_id])
        return bool(last and not has_changes(last, before, after))

    included = (each.digest for each in own if each.digest in lineage.includes and is_included(each))
    return replace(lineage, includes=list(included))


def _is_same_working_copy(release: Release, options: PublishOptions) -> bool:
    """Whether an upload comes from the release's folder, at the same commit. Another may be another branch's."""
    commit = options.source.commit if options.source else None
    return options.folder in (release.origins or ()) and commit == (release.source or {}).get("commit")


def newer_release(
    version: str, lineage: Lineage, releases: Sequence[Release], built_on_it: Collection[str] = ()
) -> str | None:
    """The highest release whose changes this version lacks, if there is one.

    `built_on_it` is the digests of later proposals that include this one. Releasing those loses nothing.
    """
    base = next((each for each in releases if each.version == lineage.base), None)
    harmless = {*lineage.includes, *built_on_it, *([base.digest] if base else [])}

    def is_after_base(release: Release) -> bool:
        if lineage.base is None or order(release.version) > order(lineage.base):
            return True
        # A version that replaces a yanked or blocked base can have a lower number.
        return base is not None and base.state != VersionState.PUBLISHED and release.id > base.id

    newer = [
        each
        for each in _line_of(version, releases)
        if is_after_base(each) and not (lineage.ceiling and order(each.version) >= order(lineage.ceiling))
    ]
    return newer[-1].version if any(each.digest not in harmless for each in newer) else None


def out_of_date(package: str, base: str | None, newer: str, hint: str) -> Conflict:
    """The error for a change that lacks what a later release brought."""
    start = f"starts from {base}" if base else "was written as a first version"
    message = f"this change to {package} {start}, and lacks the changes of {newer}, released since"
    return Conflict(message, hint=hint, code="out-of-date")


def base_warnings(lineage: Lineage, releases: Sequence[Release]) -> list[str]:
    """A warning if the base was yanked or recalled. Building on it is allowed, as that is how it gets mended."""
    return [
        f"it starts from {each.version}, which is {each.state}: check that it does not have the same fault"
        for each in releases
        if each.version == lineage.base and each.state != VersionState.PUBLISHED
    ]

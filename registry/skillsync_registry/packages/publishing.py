"""Publishing a version. Every version is added through here."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

from sqlmodel import Session, col, delete, select, update

from skillsync_core.authoring.draft import AuthoredFiles, build_draft
from skillsync_core.package import Package
from skillsync_core.scanning.scanner import MAX_FINDINGS, scan
from skillsync_core.scanning.texts import refuse_credentials
from skillsync_registry import audit, changes
from skillsync_registry.access import SERVED, Viewer, require_role, was_served
from skillsync_registry.accounts.namespaces import create_namespace
from skillsync_registry.changes import ChangeKind
from skillsync_registry.packages import bases
from skillsync_registry.packages.deletion import deleted_content
from skillsync_registry.packages.dependencies import check_dependencies, under_current_names
from skillsync_registry.packages.lifecycle import refresh_listing, refuse_blocked
from skillsync_registry.packages.moves.former_names import refuse_former_name
from skillsync_registry.packages.numbering import choose_revised_version, choose_version
from skillsync_registry.packages.outside_scanner.scanner import OutsideScanner
from skillsync_registry.packages.reading import latest_of
from skillsync_registry.packages.review import proposals
from skillsync_registry.packages.review.revisions import options_for_revision
from skillsync_registry.packages.upstreams import upstream_for
from skillsync_registry.storage.blobs import Blobs, DamagedBlob
from skillsync_registry.storage.tables import Listing, Namespace, Proposal, ProposalEvent, Release
from skillsync_schemas import versions
from skillsync_schemas.api import NewNamespace, Published, PublishOptions, Role, Upstream, VersionState
from skillsync_schemas.errors import Forbidden, Hint, Invalid, TooLarge
from skillsync_schemas.findings import Finding
from skillsync_schemas.formats.archive import Files, pack, unpack
from skillsync_schemas.names import namespace_of, short_name
from skillsync_schemas.urls import is_same_repository


@dataclass(frozen=True)
class Submission:
    """An upload that has been derived again, packed and scanned."""

    package: Package
    options: PublishOptions
    archive: bytes
    """Empty for a dry run."""
    findings: list[Finding]


def prepare(upload: Package, options: PublishOptions, scanner: OutsideScanner | None = None) -> Submission:
    """Do the slow part of a publish, which needs no database and so holds no lock."""
    refuse_credentials(options.notes, "the release notes")
    refuse_credentials(options.model_dump_json(include={"source", "upstream"}), "the address of its source")
    # Deriving it again changes nothing that our own client sent, and holds any other to the same rules.
    draft = build_draft(AuthoredFiles(short_name(upload.name), upload.files))
    package = draft.package
    options = options.model_copy(update={"declared": options.declared or draft.version})
    archive = b"" if options.dry_run else pack(package.files)
    outside = scanner.scan(package) if scanner else []
    return Submission(package, options, archive, scan(package) + outside)


def check_sender(session: Session, viewer: Viewer, package: str, options: PublishOptions) -> None:
    """Refuse someone who may not publish this package, before a scanner spends time or money on it."""
    savepoint = session.begin_nested()
    _check_right_to_publish(session, viewer, namespace_of(package), options)
    savepoint.rollback()


def publish(session: Session, blobs: Blobs, viewer: Viewer, submission: Submission) -> Published:
    """Add a version, unless its content is already there. A dry run gives the same answer and changes nothing."""
    if not submission.options.dry_run:
        return _publish(session, blobs, viewer, submission)
    savepoint = session.begin_nested()  # an administrator's first publish creates the namespace
    outcome = _publish(session, blobs, viewer, submission)
    savepoint.rollback()
    return outcome


def _publish(session: Session, blobs: Blobs, viewer: Viewer, submission: Submission) -> Published:
    package = submission.package
    options = submission.options
    archive = submission.archive
    refuse_former_name(session, viewer, package.name)
    is_new_namespace = not session.get(Namespace, namespace_of(package.name))
    needs_review = _check_right_to_publish(session, viewer, namespace_of(package.name), options)
    existing = session.exec(select(Release).where(Release.package == package.name)).all()
    recalled = deleted_content.recalled_copies(session, package, existing)
    for digest in {each.digest for each in recalled}:
        refuse_blocked(session, package.name, digest)
    deleted = [each for each in recalled if each.state == VersionState.DELETED]
    revised = None
    if options.revises:
        revised = proposals.get_revisable(session, viewer, options.revises, package.name)
        options = options_for_revision(session, revised, existing, options)
        version = choose_revised_version(existing, revised, package.digest, options)
    else:
        version = choose_version(existing, viewer.user, package.digest, options)
    stored = [each for each in existing if each.digest == package.digest and each.archive_digest]
    if deleted and not stored and not options.version:
        raise deleted_content.refusal(viewer, deleted[-1], str(version))
    mended = _repair_archives(session, blobs, viewer, stored, archive)
    is_publisher = viewer.has_role(namespace_of(package.name), Role.PUBLISHER)
    if not isinstance(version, Release) and not revised and (behind := _behind(package, existing, options)):
        if behind.digest == package.digest:
            bases.note_origin(behind, options, is_publisher=is_publisher)
        return _outcome_when_behind(behind, existing, mended)
    if isinstance(version, Release):
        bases.note_origin(version, options, is_publisher=is_publisher)
        _replace_failed_scan(version, submission.findings, existing)
        outcome = _existing_outcome(session, version, revised)
        outcome.warnings += mended + _move_upstream(session, viewer, version, existing, options)
        return outcome

    lineage = _check_base(session, blobs, viewer, package, version, existing, options, revised)
    findings = _unblock_approved(submission.findings, existing)
    pending = needs_review or any(finding.blocking for finding in findings)
    assumed = options.assume if options.dry_run else []
    warnings = check_dependencies(
        session,
        viewer,
        package.name,
        under_current_names(session, viewer, package.manifest.dependencies),
        assumed=assumed,
        pending_will_do=pending,
    )
    highest = versions.latest(
        release.version for release in existing if release.state == VersionState.PUBLISHED
    )
    if highest and versions.order(version) < versions.order(highest):
        warnings.append(f"{version} is lower than {highest}, so it does not become the latest")
    outcome = Published(
        package=package.name,
        version=version,
        digest=package.digest,
        status="pending" if pending else "published",
        warnings=warnings + bases.base_warnings(lineage, existing) + mended,
        proposal=options.revises,
        findings=findings,
        new_namespace=is_new_namespace,
    )
    if not options.dry_run:
        # The blob is written only once nothing can refuse the publish, and before the row that names it.
        upstream = upstream_for(existing, version, package.digest, options, viewer.user)
        options = options.model_copy(update={"upstream": upstream})
        release = _add_release(session, viewer, package, outcome, options, blobs.put(archive), len(archive))
        bases.note_origin(release, options, is_publisher=is_publisher)
        if pending:
            outcome.proposal = proposals.record_submission(session, release, lineage, revised).id
        else:
            changes.record(
                session,
                ChangeKind.VERSION_PUBLISHED,
                package=package.name,
                version=version,
                actor=viewer.user,
                reason=options.notes,
            )
        refresh_listing(session, package.name)
    return outcome


def _behind(package: Package, existing: Sequence[Release], options: PublishOptions) -> Release | None:
    """The earlier release whose content this is, unless its author has asked to bring that back."""
    latest = latest_of(existing)
    if options.version or options.restores or not latest or latest.digest == package.digest:
        return None
    return bases.earlier_release_with(package.digest, existing)


def _outcome_when_behind(behind: Release, existing: Sequence[Release], warnings: list[str]) -> Published:
    latest = latest_of(existing) or behind
    free = versions.bump(
        max((each.version for each in existing if was_served(each)), key=versions.order), "patch"
    )
    held = f"has the content of {behind.version}" if behind is not latest else "lacks the patch that was made"
    warning = (
        f"it is behind {latest.version}: it {held}, so nothing was published; "
        f"--merge brings the later changes into it, and --version {free} undoes them"
    )
    return Published(
        **behind.model_dump(exclude={"findings"}), status="unchanged", warnings=[*warnings, warning]
    )


def _check_base(
    session: Session,
    blobs: Blobs,
    viewer: Viewer,
    package: Package,
    version: str,
    existing: Sequence[Release],
    options: PublishOptions,
    revised: Proposal | None,
) -> bases.Lineage:
    """What the new version builds on. It is refused if it would undo a release that its author has not merged.

    Old content gets here only if its author has asked to undo what came since.
    """
    own = [each for each in proposals.proposals_for(session, package.name) if each.author == viewer.user]
    if revised:
        lineage = bases.lineage_of_revision(version, options.base, existing, own, revised)
    else:
        lineage = bases.lineage_for(version, options.base, existing, own)
        if (
            not options.base
            and not bases.earlier_release_with(package.digest, existing)
            and (last := bases.last_from(options.origins, existing, below=version))
        ):
            lineage = replace(lineage, base=last)
    lineage = bases.confirmed(lineage, package.files, options, existing, own, partial(_files_of, blobs))
    if newer := bases.newer_release(version, lineage, existing):
        hint = Hint(
            f"merge the changes of {newer} into yours, and publish again on top of it", f"--base {newer}"
        )
        raise bases.out_of_date(package.name, lineage.base, newer, hint)
    return lineage


def _files_of(blobs: Blobs, release: Release) -> Files | None:
    """A release's files, or None if they are deleted or damaged."""
    try:
        return unpack(blobs.get(release.archive_digest)) if release.archive_digest else None
    except (DamagedBlob, Invalid, TooLarge):
        return None


def _check_right_to_publish(
    session: Session, viewer: Viewer, namespace: str, options: PublishOptions
) -> bool:
    """Check the viewer's right to publish here, and say whether it must go to review."""
    if viewer.admin and viewer.has_in_scope(namespace) and not session.get(Namespace, namespace):
        create_namespace(session, viewer, NewNamespace(name=namespace), "publish")
    settings = require_role(session, viewer, namespace, Role.READER, "publish")
    if settings.review or options.propose or options.revises:
        return True
    try:
        require_role(session, viewer, namespace, Role.PUBLISHER)
    except Forbidden as error:
        error.hint = Hint(f"{Hint.of(error.hint or '').sentence}, or you can send it for review", "--propose")
        raise
    return False


def _repair_archives(
    session: Session, blobs: Blobs, viewer: Viewer, same_content: Sequence[Release], archive: bytes
) -> list[str]:
    """Replace the damaged archives of these releases, and return a warning for each. A dry run has no archive."""
    warnings = []
    for release in [each for each in same_content if not blobs.is_sound(each.archive_digest)]:
        if archive:
            # Another version of zlib may pack the same content into other bytes.
            damaged = col(ProposalEvent.archive_digest) == release.archive_digest
            release.archive_digest = blobs.put(archive)
            session.exec(update(ProposalEvent).where(damaged).values(archive_digest=release.archive_digest))
            release.size = len(archive)
            subject = f"{release.package}@{release.version}"
            audit.record(session, viewer, "version.mend", subject, namespace_of(release.package))
            changes.record(
                session, ChangeKind.ARCHIVE_REPAIRED, package=release.package, version=release.version
            )
        if release.state in SERVED or release.published_by == viewer.user:
            done = "is now repaired" if archive else "would be repaired"
            warnings.append(f"the registry's archive of {release.version} was damaged, and {done}")
    return warnings


def _move_upstream(
    session: Session, viewer: Viewer, release: Release, existing: Sequence[Release], options: PublishOptions
) -> list[str]:
    """Record a merge that changed no file, or its conflict would come back. Returns a warning if it may not."""
    if not options.upstream or release.state != VersionState.PUBLISHED:
        return []
    upstream = upstream_for(existing, release.version, release.digest, options, viewer.user)
    current = Upstream.model_validate(release.upstream) if release.upstream else None
    if not upstream or upstream == current:
        return []
    if current and not is_same_repository(current.repository, upstream.repository):
        return []
    namespace = namespace_of(release.package)
    try:
        require_role(session, viewer, namespace, Role.PUBLISHER)
    except Forbidden:
        return ["no file changes, and only a publisher can record upstream's new commit"]
    release.upstream = upstream.model_dump()
    subject = f"{release.package}@{release.version}"
    audit.record(session, viewer, "version.upstream", subject, namespace, commit=upstream.commit)
    return []


def _existing_outcome(session: Session, release: Release, revised: Proposal | None) -> Published:
    """The answer to publishing content that this release already has."""
    outcome = Published(
        **release.model_dump(),
        status="pending" if release.state == VersionState.PENDING else "unchanged",
    )
    if release.state != VersionState.PENDING:
        outcome.findings = []
        outcome.warnings = (
            [f"{release.version} is {release.state}"] if release.state != VersionState.PUBLISHED else []
        )
        if revised:
            outcome.warnings.append(
                f"{release.version} has this content, so proposal {revised.id} was not revised"
            )
    elif proposal := proposals.proposal_of(session, release):
        outcome.proposal = proposal.id
        if proposal.outdated_by:
            outcome.warnings.append(
                f"proposal {proposal.id} is out of date: it lacks the changes of {proposal.outdated_by}"
            )
    return outcome


def _replace_failed_scan(release: Release, findings: list[Finding], existing: Sequence[Release]) -> None:
    """Give a pending release these new findings, if its own scan had no result."""
    if release.state == VersionState.PENDING and any(
        Finding(**each).is_failed_scan for each in release.findings
    ):
        release.findings = [asdict(each) for each in _unblock_approved(findings, existing)]


def _unblock_approved(findings: list[Finding], existing: Sequence[Release]) -> list[Finding]:
    """The findings, with those that a reviewer approved in a still published version no longer blocking."""
    if sum(finding.blocking for finding in findings) >= MAX_FINDINGS:  # there may be more than were listed
        return findings
    approved = (
        release for release in existing if release.approved_by and release.state == VersionState.PUBLISHED
    )
    cleared = {finding["fingerprint"] for release in approved for finding in release.findings}
    cleared.discard(None)  # a failed scan has no fingerprint, and is never cleared for a later version
    return [replace(each, blocking=False) if each.fingerprint in cleared else each for each in findings]


def _add_release(
    session: Session,
    viewer: Viewer,
    package: Package,
    outcome: Published,
    options: PublishOptions,
    archive_digest: str,
    size: int,
) -> Release:
    namespace = namespace_of(package.name)
    version = outcome.version
    if not session.get(Listing, package.name):
        session.add(Listing(name=package.name, namespace=namespace))
        session.flush()
    same_number = (col(Release.package) == package.name, col(Release.version) == version)
    session.exec(delete(Release).where(*same_number, col(Release.state) == VersionState.REJECTED))
    release = Release(
        **outcome.model_dump(include={"package", "version", "digest", "findings"}),
        notes=options.notes,
        source=options.source.model_dump(mode="json") if options.source else None,
        upstream=options.upstream.model_dump() if options.upstream else None,
        state=VersionState(outcome.status),
        kind=package.kind,
        description=package.description,
        tags=package.manifest.tags,
        dependencies=under_current_names(session, viewer, package.manifest.dependencies),
        archive_digest=archive_digest,
        size=size,
        published_by=viewer.user,
    )
    session.add(release)
    action = "version.propose" if release.state == VersionState.PENDING else "version.publish"
    audit.record(session, viewer, action, f"{package.name}@{version}", namespace, digest=package.digest)
    return release

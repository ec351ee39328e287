"""Approving, rejecting, yanking and blocking versions, and deprecating packages."""

from typing import Literal, NamedTuple

from sqlmodel import Session, func, select

from skillsync_core.scanning.texts import refuse_credentials
from skillsync_registry import audit, changes
from skillsync_registry.access import Viewer, require_role
from skillsync_registry.changes import ChangeKind
from skillsync_registry.packages.dependencies import check_dependencies
from skillsync_registry.packages.reading import (
    get_release,
    latest_of,
    listings_named,
    masked_releases,
    visible_names,
)
from skillsync_registry.packages.review import proposals
from skillsync_registry.storage.tables import Listing, Release
from skillsync_schemas.api import Deprecation, Role, VersionState
from skillsync_schemas.errors import Conflict, Forbidden, Hint, Invalid
from skillsync_schemas.names import namespace_of

StateAction = Literal["approve", "reject", "yank", "unyank", "block", "unblock"]


class Transition(NamedTuple):
    """One allowed change of a version's state, and the role that it needs."""

    starts: tuple[VersionState, ...]
    to: VersionState
    role: Role
    past_tense: str
    change: ChangeKind
    needs_reason: bool = False


TRANSITIONS: dict[StateAction, Transition] = {
    "approve": Transition(
        (VersionState.PENDING,),
        VersionState.PUBLISHED,
        Role.REVIEWER,
        "approved",
        ChangeKind.VERSION_APPROVED,
    ),
    "reject": Transition(
        (VersionState.PENDING,),
        VersionState.REJECTED,
        Role.REVIEWER,
        "rejected",
        ChangeKind.VERSION_REJECTED,
        needs_reason=True,
    ),
    "yank": Transition(
        (VersionState.PUBLISHED,), VersionState.YANKED, Role.PUBLISHER, "yanked", ChangeKind.VERSION_YANKED
    ),
    "unyank": Transition(
        (VersionState.YANKED,),
        VersionState.PUBLISHED,
        Role.PUBLISHER,
        "unyanked",
        ChangeKind.VERSION_UNYANKED,
    ),
    "block": Transition(
        (VersionState.PUBLISHED, VersionState.YANKED),
        VersionState.BLOCKED,
        Role.REVIEWER,
        "blocked",
        ChangeKind.VERSION_BLOCKED,
        needs_reason=True,
    ),
    # Locks work again at once, but nobody new gets it until someone also unyanks it.
    "unblock": Transition(
        (VersionState.BLOCKED,), VersionState.YANKED, Role.REVIEWER, "unblocked", ChangeKind.VERSION_UNBLOCKED
    ),
}


def refresh_listing(session: Session, package: str) -> None:
    """Bring what is derived from the package's releases up to date."""
    listing = session.get_one(Listing, package)
    releases = session.exec(select(Release).where(Release.package == package)).all()
    proposals.refresh_outdated(session, package, releases)
    latest = latest_of(releases)
    if latest is None:
        listing.version = None
        return
    listing.sqlmodel_update(latest.model_dump(include={"version", "digest", "kind", "description", "tags"}))
    listing.updated_at = latest.published_at


def change_state(
    session: Session,
    viewer: Viewer,
    package: str,
    version: str,
    action: StateAction,
    reason: str = "",
    digest: str | None = None,
) -> Release:
    """Approve, reject, yank or block a version, or undo one of the last two.

    Only this, a proposal's next revision and a deletion change a version's state.
    """
    transition = TRANSITIONS[action]
    namespace = namespace_of(package)
    require_role(session, viewer, namespace, Role.READER)
    release = get_release(session, viewer, package, version)
    is_own = release.published_by == viewer.user
    is_withdrawal = action == "reject" and is_own
    if is_withdrawal:
        viewer.require_scope("publish", namespace)
    else:
        require_role(session, viewer, namespace, transition.role)
    refuse_credentials(reason, "the reason")
    if transition.needs_reason and not is_withdrawal and not reason.strip():
        raise Invalid(f"say why you {action} it", hint="give a reason, which the people concerned will see")
    if digest and digest != release.digest:
        raise Conflict(
            f"{package} {version} is no longer the content that you looked at", hint="look at it again"
        )
    proposal = proposals.proposal_of(session, release) if action in ("approve", "reject") else None
    if proposal and proposal.release_id != release.id:
        raise Conflict(
            f"{package} {version} has been revised, and is now {proposal.version}",
            hint=Hint(
                "read that first",
                f"skillsync review show {package}@{proposal.version}",
                f"/-/proposals/{proposal.id}",
            ),
            code="revised",
        )
    if release.state == transition.to and action != "approve":
        return release
    if release.state not in transition.starts:
        message = (
            f"{package} {version} is {release.state}, and only a {' or '.join(transition.starts)} version"
        )
        raise Conflict(f"{message} can be {transition.past_tense}", code="wrong-state")
    if action == "approve":
        if is_own or viewer.ci:
            whose = "nobody approves their own version" if is_own else "a CI account cannot approve a version"
            raise Forbidden(whose, hint=f"ask another reviewer of {namespace}", code="own-version")
        refuse_blocked(session, package, release.digest)
        [shown] = masked_releases(session, viewer, [release])
        check_dependencies(session, viewer, package, shown.dependencies)
        if proposal:
            proposals.check_approvable(session, viewer, proposal, has_digest=bool(digest))
        release.approved_by = viewer.user

    # The same content under another number is just as harmful.
    same = select(Release).where(Release.package == package, Release.digest == release.digest)
    for each in session.exec(same).all() if action in ("block", "unblock") else [release]:
        if each.state in transition.starts:
            each.state = transition.to
            each.state_reason = reason
            each.state_by = viewer.user
            audit.record(
                session, viewer, f"version.{action}", f"{package}@{each.version}", namespace, reason=reason
            )
            if proposal:
                proposals.record_decision(session, proposal, viewer.user, action == "approve", reason)
            else:
                changes.record(
                    session,
                    transition.change,
                    package=package,
                    version=each.version,
                    actor=viewer.user,
                    reason=reason,
                )
    refresh_listing(session, package)
    return release


def refuse_blocked(session: Session, package: str, digest: str) -> None:
    """Refuse content that is blocked under any version number. Deleting that version lifts no block."""
    is_blocked = func.coalesce(Release.deleted_from, Release.state) == VersionState.BLOCKED
    same = select(Release).where(Release.package == package, Release.digest == digest, is_blocked)
    if release := session.exec(same).first():
        message = f"this is the content of {release.version}, which is blocked ({release.state_reason})"
        raise Conflict(message, hint="fix what it was blocked for", code="blocked")


def set_deprecated(
    session: Session,
    viewer: Viewer,
    package: str,
    deprecation: Deprecation | None,
    *,
    keep_unset: bool = False,
) -> None:
    """Deprecate a package, or with None take that back. With `keep_unset`, fields that were not given stay.

    A successor that the viewer cannot see stays unless they name another, as they cannot know to repeat it.
    """
    namespace = namespace_of(package)
    require_role(session, viewer, namespace, Role.PUBLISHER)
    get_release(session, viewer, package)
    listing = session.get_one(Listing, package)
    if deprecation is None:
        listing.deprecated = listing.successor = None
        audit.record(session, viewer, "package.undeprecate", package, namespace)
        changes.record(session, ChangeKind.PACKAGE_UNDEPRECATED, package=package, actor=viewer.user)
        return
    refuse_credentials(deprecation.reason, "the reason")
    successor = deprecation.successor
    if successor and (successor == package or not listings_named(session, viewer, [successor])):
        raise Invalid(f"{successor} cannot succeed it: that must be another package, which can be installed")
    given = deprecation.model_dump(exclude_unset=keep_unset)
    if not successor and listing.successor and not visible_names(session, viewer, [listing.successor]):
        given["successor"] = listing.successor
    listing.deprecated = given.get("reason", listing.deprecated or "")
    listing.successor = given.get("successor", listing.successor)
    audit.record(session, viewer, "package.deprecate", package, namespace, **given)
    changes.record(
        session,
        ChangeKind.PACKAGE_DEPRECATED,
        package=package,
        actor=viewer.user,
        reason=listing.deprecated or "",
    )

"""What can happen to a package after it is published."""

from sqlmodel import Session, col, delete, select

from skillsync_registry import audit
from skillsync_registry.accounts.access import Viewer, require_role
from skillsync_registry.packages.reading import get_release, latest_of
from skillsync_registry.storage.tables import Dependent, Listing, Release
from skillsync_schemas.names import namespace_of


def refresh_listing(session: Session, package: str) -> None:
    """Bring what is derived from the latest release up to date."""
    listing = session.get_one(Listing, package)
    latest = latest_of(session.exec(select(Release).where(Release.package == package)))
    session.exec(delete(Dependent).where(col(Dependent.package) == package))
    if latest is None:
        listing.version = None
        return
    listing.sqlmodel_update(latest.model_dump(include={"version", "digest", "kind", "description", "tags"}))
    listing.updated_at = latest.published_at
    session.add_all(Dependent(dependency=name, package=package) for name in latest.dependencies)


def set_yanked(
    session: Session, viewer: Viewer, package: str, version: str, yanked: bool, reason: str = ""
) -> Release:
    require_role(session, viewer, namespace_of(package), "publisher")
    release = get_release(session, viewer, package, version)
    state = "yanked" if yanked else "published"
    if release.state != state:
        release.state, release.state_reason = state, reason
        refresh_listing(session, package)
        action = "version.yank" if yanked else "version.unyank"
        audit.record(session, viewer, action, f"{package}@{version}", namespace_of(package), reason=reason)
    return release


def set_deprecated(session: Session, viewer: Viewer, package: str, message: str | None) -> None:
    require_role(session, viewer, namespace_of(package), "publisher")
    get_release(session, viewer, package)
    session.get_one(Listing, package).deprecated = message
    action = "package.undeprecate" if message is None else "package.deprecate"
    audit.record(session, viewer, action, package, namespace_of(package), message=message)

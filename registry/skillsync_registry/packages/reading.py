"""Reading packages. Every query starts from `listings` or `releases`, which apply the visibility rule."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from sqlmodel import Session, col, select
from sqlmodel.sql.expression import SelectOfScalar

from skillsync_registry.accounts.access import Viewer, not_found, visible_namespaces
from skillsync_registry.storage.tables import Dependent, Listing, Release
from skillsync_schemas import versions
from skillsync_schemas.api import Index, IndexedVersion, Notice, PackageInfo, VersionInfo
from skillsync_schemas.errors import NotFound


def listings(viewer: Viewer) -> SelectOfScalar[Listing]:
    """The packages that can be installed."""
    return select(Listing).where(
        col(Listing.namespace).in_(visible_namespaces(viewer)), col(Listing.version).is_not(None)
    )


def releases(viewer: Viewer) -> SelectOfScalar[Release]:
    return select(Release).join(Listing).where(col(Listing.namespace).in_(visible_namespaces(viewer)))


def history(session: Session, viewer: Viewer, package: str) -> list[Release]:
    """A package's releases, highest first."""
    found = session.exec(releases(viewer).where(Release.package == package)).all()
    if not found:
        raise not_found(viewer, package)
    return sorted(found, key=lambda release: versions.order(release.version), reverse=True)


def latest_of(candidates: Iterable[Release]) -> Release | None:
    published = {release.version: release for release in candidates if release.state == "published"}
    return published.get(versions.latest(published) or "")


def get_release(session: Session, viewer: Viewer, package: str, version: str | None = None) -> Release:
    """That version, or else the latest."""
    query = releases(viewer).where(Release.package == package, Release.version == version)
    if version and (release := session.exec(query).first()):
        return release
    known = history(session, viewer, package)
    if version:
        raise NotFound(f"{package} has no version {version}", hint=f"`skillsync info {package}` lists them")
    return latest_of(known) or known[0]


def package_info(session: Session, viewer: Viewer, package: str, version: str | None) -> PackageInfo:
    release = get_release(session, viewer, package, version)
    listing = session.get_one(Listing, package)
    return PackageInfo(
        **release.model_dump(),
        downloads=listing.downloads,
        deprecated=listing.deprecated,
        versions=[VersionInfo(**each.model_dump()) for each in history(session, viewer, package)],
    )


def build_index(session: Session, viewer: Viewer, packages: Iterable[str], namespaces: list[str]) -> Index:
    """All that a resolver can need, in one query for each level of dependencies."""
    index: dict[str, list[IndexedVersion]] = defaultdict(list)
    members = session.exec(listings(viewer).where(col(Listing.namespace).in_(namespaces)))
    pending = {*packages, *(listing.name for listing in members)}
    asked = set()
    while pending:
        asked |= pending
        found = session.exec(releases(viewer).where(col(Release.package).in_(pending))).all()
        for release in found:
            index[release.package].append(IndexedVersion.model_validate(release, from_attributes=True))
        pending = {name for release in found for name in release.dependencies} - asked
    return Index(packages=index)


def notices(session: Session, viewer: Viewer, locked: Mapping[str, str]) -> list[Notice]:
    """What a project that is locked to these versions should be told."""
    columns = (Release.package, Release.version, Release.state, Release.state_reason, Listing.deprecated)
    query = releases(viewer).where(col(Release.package).in_(list(locked)))
    rows = session.connection().execute(query.with_only_columns(*map(col, columns)))
    known = {(package, version): rest for package, version, *rest in rows}
    found = []
    for package, version in locked.items():
        state, reason, deprecated = known.get((package, version), ("missing", "", None))
        if state == "published" and deprecated is not None:
            state, reason = "deprecated", deprecated
        if state != "published":
            found.append(Notice(package=package, version=version, state=state, reason=reason))
    return found


def listings_named(session: Session, viewer: Viewer, names: list[str]) -> dict[str, Listing]:
    return {each.name: each for each in session.exec(listings(viewer).where(col(Listing.name).in_(names)))}


def dependents(session: Session, viewer: Viewer, package: str) -> list[Listing]:
    query = listings(viewer).join(Dependent).where(Dependent.dependency == package)
    return list(session.exec(query.order_by(Listing.name)))


def recent_releases(session: Session, viewer: Viewer, namespace: str | None, limit: int) -> list[Release]:
    query = releases(viewer).where(Release.state == "published")
    query = query.where(Listing.namespace == namespace) if namespace else query
    return list(session.exec(query.order_by(col(Release.published_at).desc()).limit(limit)))

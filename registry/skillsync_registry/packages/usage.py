"""Who has what: the versions that people's pulls have reported."""

from datetime import timedelta

from sqlmodel import Session, and_, col, delete, or_, select

from skillsync_registry.accounts.access import Viewer, names_with_role, visible_releases
from skillsync_registry.packages.reading import releases
from skillsync_registry.registry import Registry
from skillsync_registry.storage.tables import Installation, Listing, Release, now
from skillsync_schemas import versions
from skillsync_schemas.api import UsageQuery, UsageReport, Use

KEPT_FOR = timedelta(days=90)
_FRESH_FOR = timedelta(hours=1)


def record(registry: Registry, viewer: Viewer, report: UsageReport) -> None:
    """A report replaces the project's last one. Most repeat it, and then nothing is written."""
    if not registry.settings.usage_reports:
        return
    on_disk = report.locked | report.installed
    pins = dict.fromkeys(report.locked.items(), False) | {(name, v): True for name, v in on_disk.items() if v}
    project = (col(Installation.account) == viewer.user, col(Installation.project) == report.project)
    with registry.database.read() as session:
        visible = releases(viewer).where(col(Release.package).in_({package for package, _ in pins}))
        known = session.connection().execute(
            visible.with_only_columns(col(Release.package), col(Release.version))
        )
        wanted = {
            (package, version, pins[package, version])
            for package, version in known
            if (package, version) in pins
        }
        stored = session.exec(select(Installation).where(*project)).all()
    is_fresh = all(row.seen_at > now() - _FRESH_FOR for row in stored)
    if is_fresh and wanted == {(row.package, row.version, row.installed) for row in stored}:
        return
    with registry.database.write() as session:
        session.exec(
            delete(Installation).where(or_(and_(*project), col(Installation.seen_at) < now() - KEPT_FOR))
        )
        session.add_all(
            Installation(
                account=viewer.user, project=report.project, package=package, version=version, installed=here
            )
            for package, version, here in wanted
        )


def read(session: Session, viewer: Viewer, query: UsageQuery) -> list[Use]:
    """One's own projects, and everyone's use of the namespaces that one publishes to. Blocked versions come first."""
    same = and_(Release.package == Installation.package, Release.version == Installation.version)
    concerns_viewer = or_(
        Installation.account == viewer.user, col(Listing.namespace).in_(names_with_role(viewer, "publisher"))
    )
    wanted = (
        select(Installation, Release.state)
        .join(Release, same)
        .join(Listing, col(Listing.name) == Release.package)
    )
    wanted = wanted.where(visible_releases(viewer), concerns_viewer, Installation.seen_at > now() - KEPT_FOR)
    if query.package:
        wanted = wanted.where(Installation.package == query.package)
    if query.namespace:
        wanted = wanted.where(Listing.namespace == query.namespace)
    if query.blocked:
        wanted = wanted.where(Release.state == "blocked")
    uses = [Use(**row.model_dump(), user=row.account, state=state) for row, state in session.exec(wanted)]
    return sorted(
        uses, key=lambda u: (u.state != "blocked", u.package, versions.order(u.version), u.project, u.user)
    )

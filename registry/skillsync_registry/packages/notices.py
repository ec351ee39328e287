"""Finding which of a project's versions were yanked, blocked, deleted or deprecated, or are missing."""

from collections.abc import Collection
from functools import cache

from sqlalchemy import Executable, bindparam
from sqlmodel import Session, col

from skillsync_registry.access import RuleShape, Viewer, rule_parameters
from skillsync_registry.packages.moves.former_names import moves_among
from skillsync_registry.packages.reading import releases, visible_names
from skillsync_registry.storage.tables import Listing, Release
from skillsync_schemas import versions
from skillsync_schemas.api import Notice, VersionState

MISSING = "missing"
DEPRECATED = "deprecated"
MOVED = "moved"


@cache
def _states_query(shape: RuleShape) -> Executable:
    columns = (
        Release.package,
        Release.version,
        Release.state,
        Release.state_reason,
        Listing.deprecated,
        Listing.successor,
    )
    is_wanted = col(Release.package).in_(bindparam("packages", expanding=True))
    return releases(shape.placeholder()).where(is_wanted).with_only_columns(*map(col, columns))


def find_notices(session: Session, viewer: Viewer, pins: Collection[tuple[str, str]]) -> list[Notice]:
    """What a project that has these versions should be told. One with an old name is also told the current one."""
    found = _state_notices(session, viewer, pins)
    moves = moves_among(session, viewer, (notice.package for notice in found if notice.state == MISSING))
    if not moves:
        return found
    moved = [(package, version) for package, version in pins if package in moves]
    current = _state_notices(session, viewer, [(moves[package], version) for package, version in moved])
    by_pin = {(notice.package, notice.version): notice for notice in current}
    found = [notice for notice in found if notice.package not in moves]
    for package, version in moved:
        new = moves[package]
        notice = by_pin.get((new, version)) or Notice(package=new, version=version, state=MOVED)
        found.append(notice.model_copy(update={"package": package, "moved_to": new}))
    return found


def _state_notices(session: Session, viewer: Viewer, pins: Collection[tuple[str, str]]) -> list[Notice]:
    parameters = rule_parameters(viewer) | {"packages": list({package for package, _ in pins})}
    rows = session.connection().execute(_states_query(RuleShape.of(viewer)), parameters).all()
    known = {(package, version): rest for package, version, *rest in rows}
    found = []
    for package, version in pins:
        state, reason, deprecated, successor = known.get((package, version), (MISSING, "", None, None))
        if state == VersionState.PUBLISHED and deprecated is not None:
            state = DEPRECATED
            reason = deprecated
        if state != VersionState.PUBLISHED:
            found.append(
                Notice(package=package, version=version, state=state, reason=reason, successor=successor)
            )
    for notice in found:
        if notice.state == VersionState.DELETED:
            published = (
                row.version
                for row in rows
                if (row.package, row.state) == (notice.package, VersionState.PUBLISHED)
            )
            notice.alternatives = sorted(published, key=versions.order, reverse=True)
    visible = visible_names(session, viewer, (notice.successor for notice in found))
    for notice in found:
        notice.successor = notice.successor if notice.successor in visible else None
    return found

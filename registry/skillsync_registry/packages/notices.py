"""Finding which of a project's versions were yanked, blocked, deleted or deprecated, or are missing."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cache

from sqlalchemy import ARRAY, Executable, String, any_, bindparam
from sqlmodel import Session, col, select

from skillsync_registry.access import RECALLED, RuleShape, Viewer, rule_parameters
from skillsync_registry.packages.moves.former_names import moves_among
from skillsync_registry.packages.moves.repacking import digests_under
from skillsync_registry.packages.reading import releases, visible_names
from skillsync_registry.storage.blobs import Blobs, DamagedBlob
from skillsync_registry.storage.tables import FormerName, Listing, Release
from skillsync_schemas import versions
from skillsync_schemas.api import Notice, Notices, VersionState
from skillsync_schemas.names import split_name

MISSING = "missing"
DEPRECATED = "deprecated"
MOVED = "moved"


@cache
def _states_query(shape: RuleShape, *, has_arrays: bool) -> Executable:
    columns = (
        Release.package,
        Release.version,
        Release.state,
        Release.state_reason,
        Listing.deprecated,
        Listing.successor,
    )
    # One parameter for all the names is much quicker to send and to plan.
    name = col(Release.package)
    is_wanted = (
        name == any_(bindparam("packages", type_=ARRAY(String)))
        if has_arrays
        else name.in_(bindparam("packages", expanding=True))
    )
    return releases(shape.placeholder()).where(is_wanted).with_only_columns(*map(col, columns))


def find_notices(session: Session, viewer: Viewer, pins: Collection[tuple[str, str]]) -> Notices:
    """What a project that has these versions should be told. One with an old name is also told the current one."""
    found, deleted = _state_notices(session, viewer, pins)
    moves = moves_among(session, viewer, (notice.package for notice in found if notice.state == MISSING))
    if not moves:
        return Notices(notices=found, deleted_digests=deleted)
    moved = [(package, version) for package, version in pins if package in moves]
    current, more = _state_notices(session, viewer, [(moves[package], version) for package, version in moved])
    by_pin = {(notice.package, notice.version): notice for notice in current}
    found = [notice for notice in found if notice.package not in moves]
    for package, version in moved:
        new = moves[package]
        notice = by_pin.get((new, version)) or Notice(package=new, version=version, state=MOVED)
        found.append(notice.model_copy(update={"package": package, "moved_to": new}))
    return Notices(notices=found, deleted_digests=deleted + more)


def with_hidden_recalls(
    session: Session, blobs: Blobs, notices: list[Notice], digests: Mapping[str, str]
) -> list[Notice]:
    """The notices, with a recall in place of each missing version whose content the caller has shown that they hold."""
    missing = {
        each.package
        for each in notices
        if each.state == MISSING and f"{each.package}@{each.version}" in digests
    }
    if not missing:
        return notices
    moves = dict(
        session.exec(
            select(FormerName.name, FormerName.package).where(col(FormerName.name).in_(missing))
        ).all()
    )
    query = select(Release).where(
        col(Release.package).in_({moves.get(name, name) for name in missing}),
        col(Release.state).in_(RECALLED),
    )
    recalled = {(each.package, each.version): each for each in session.exec(query)}

    def told(notice: Notice) -> Notice:
        name = notice.package
        release = recalled.get((moves.get(name, name), notice.version)) if notice.state == MISSING else None
        if not release or digests.get(f"{name}@{notice.version}") not in _digests_of(blobs, release, name):
            return notice
        reason = release.state_reason
        if name in moves:  # the reason may say where it went
            words = {release.package, *split_name(release.package)} - set(split_name(name))
            reason = re.sub(rf"\b({'|'.join(sorted(words, key=len, reverse=True))})\b", "…", reason)
        return Notice(package=name, version=notice.version, state=release.state, reason=reason)

    return list(map(told, notices))


def _digests_of(blobs: Blobs, release: Release, name: str) -> set[str]:
    """The digests that a release may have in a lock that has this name for its package."""
    digests = _recorded_digests(release)
    if name != release.package and release.archive_digest:
        with suppress(DamagedBlob):
            digests.add(digests_under(blobs, release.archive_digest, name).digest)
    return digests


def _recorded_digests(release: Release) -> set[str]:
    return {release.digest, *(release.outline or {}).get("former_digests", ())}


def _deleted_digests(session: Session, pins: Collection[tuple[str, str]]) -> list[str]:
    """The digests of these deleted versions, under each name that their packages have had."""
    if not pins:
        return []
    query = select(Release).where(
        col(Release.package).in_({package for package, _ in pins}), Release.state == VersionState.DELETED
    )
    deleted = (release for release in session.exec(query) if (release.package, release.version) in pins)
    return sorted({digest for release in deleted for digest in _recorded_digests(release)})


def _state_notices(
    session: Session, viewer: Viewer, pins: Collection[tuple[str, str]]
) -> tuple[list[Notice], list[str]]:
    """The notices for these pins, and the digests of their packages' deleted versions."""
    parameters = rule_parameters(viewer) | {"packages": list({package for package, _ in pins})}
    connection = session.connection()
    query = _states_query(RuleShape.of(viewer), has_arrays=connection.dialect.name == "postgresql")
    rows = connection.execute(query, parameters).all()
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
    deleted = {pin for pin, (state, *_) in known.items() if state == VersionState.DELETED}
    return found, _deleted_digests(session, deleted)

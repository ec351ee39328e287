"""Answers that present a moved package under the name that the client asked for.

A project that has the old name thereby keeps resolving and verifying, with any release of the client.
"""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from sqlmodel import Session, select

from skillsync_registry.access import Viewer
from skillsync_registry.packages import reading
from skillsync_registry.packages.archives import ArchiveReader
from skillsync_registry.packages.moves.former_names import current_name, moves_among
from skillsync_registry.packages.moves.repacking import Repacked, digests_under
from skillsync_registry.storage.blobs import Blobs, DamagedBlob
from skillsync_registry.storage.tables import Release
from skillsync_schemas.api import Index, IndexedVersion, PackageInfo, VersionState


def index(
    session: Session, blobs: Blobs, viewer: Viewer, packages: Collection[str], namespaces: list[str]
) -> Index:
    """The index, in which a package that was asked for by an old name has that name in dependencies too."""
    moves = moves_among(session, viewer, packages)
    found = reading.build_index(session, viewer, [moves.get(name, name) for name in packages], namespaces)
    if not moves:
        return found
    # With two names for one package in the answer, a project would install it twice.
    asked_as = {new: old for old, new in sorted(moves.items()) if new not in packages}
    listed = {name: entries for name, entries in found.packages.items() if name not in asked_as}
    for old, new in moves.items():
        renamed = _digests_by_version(session, blobs, new, old)
        listed[old] = [
            each.model_copy(update={"digest": renamed[each.version].digest}) for each in found.packages[new]
        ]
    for entries in listed.values():
        _rename_dependencies(entries, asked_as)
    return Index(packages=listed, moved=moves)


def package_info(
    session: Session, blobs: Blobs, archives: ArchiveReader, viewer: Viewer, name: str, version: str | None
) -> PackageInfo:
    """A package's details. Under an old name, the digests are those of the archives under that name."""
    current = current_name(session, viewer, name)
    info = reading.package_info(session, archives, viewer, current, version)
    if current == name:
        return info
    renamed = _digests_by_version(session, blobs, current, name)
    versions = [each.model_copy(update=renamed[each.version]._asdict()) for each in info.versions]
    return info.model_copy(update={"package": name, "moved_to": current, "versions": versions})


def _rename_dependencies(entries: Iterable[IndexedVersion], names: Mapping[str, str]) -> None:
    for entry in entries:
        entry.dependencies = {names.get(name, name): allowed for name, allowed in entry.dependencies.items()}


def _digests_by_version(session: Session, blobs: Blobs, package: str, name: str) -> dict[str, Repacked]:
    """Each version's digests under that name. One whose archive is deleted or damaged keeps those that it has."""
    digests = {}
    for release in session.exec(select(Release).where(Release.package == package)):
        digests[release.version] = Repacked(release.digest, release.archive_digest, release.size)
        if release.state != VersionState.DELETED:
            with suppress(DamagedBlob):
                digests[release.version] = digests_under(blobs, release.archive_digest, name)
    return digests

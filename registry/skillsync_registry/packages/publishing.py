"""The one way into the registry."""

from sqlmodel import Session, col, select

from skillsync_registry import audit
from skillsync_registry.accounts.access import Viewer, require_role
from skillsync_registry.accounts.namespaces import create_namespace
from skillsync_registry.packages.lifecycle import refresh_listing
from skillsync_registry.packages.numbering import choose_version
from skillsync_registry.packages.reading import releases
from skillsync_registry.registry import Registry
from skillsync_registry.storage.tables import Listing, Namespace, Release
from skillsync_schemas import versions
from skillsync_schemas.api import NewNamespace, Published, PublishOptions
from skillsync_schemas.authoring.draft import Source, build_draft
from skillsync_schemas.errors import Invalid
from skillsync_schemas.formats.archive import pack
from skillsync_schemas.names import namespace_of, short_name
from skillsync_schemas.package import Package


def publish(registry: Registry, viewer: Viewer, upload: Package, options: PublishOptions) -> Published:
    # Deriving it again changes nothing that our own client sent, and holds any other to the same rules.
    draft = build_draft(Source(short_name(upload.name), upload.files))
    package = draft.package
    options = options.model_copy(update={"declared": options.declared or draft.version})
    archive = b"" if options.dry_run else pack(package.files)
    home = namespace_of(package.name)

    with registry.database.write() as session:
        if viewer.admin and not session.get(Namespace, home):
            create_namespace(session, viewer, NewNamespace(name=home))
        require_role(session, viewer, home, "publisher")
        existing = session.exec(select(Release).where(Release.package == package.name)).all()
        version = choose_version(existing, package.digest, options)
        if isinstance(version, Release):
            warnings = [f"{version.version} is {version.state}"] if version.state != "published" else []
            return Published(**version.model_dump(), status="unchanged", warnings=warnings)

        warnings = _check_dependencies(session, viewer, package, options.assume if options.dry_run else [])
        highest = versions.latest(release.version for release in existing)
        if highest and versions.order(version) < versions.order(highest):
            warnings.append(f"{version} is lower than {highest}, so it does not become the latest")
        if options.dry_run:
            session.rollback()
        else:
            # The blob is written only once nothing can refuse the publish, and before the row that names it.
            _add_release(
                session, viewer, package, version, options, registry.blobs.put(archive), len(archive)
            )
    return Published(
        package=package.name, version=version, digest=package.digest, status="published", warnings=warnings
    )


def _add_release(
    session: Session,
    viewer: Viewer,
    package: Package,
    version: str,
    options: PublishOptions,
    archive_digest: str,
    size: int,
) -> None:
    home = namespace_of(package.name)
    if not session.get(Listing, package.name):
        session.add(Listing(name=package.name, namespace=home))
        session.flush()
    release = Release(
        package=package.name,
        version=version,
        kind=package.kind,
        description=package.description,
        tags=package.manifest.tags,
        dependencies=package.manifest.dependencies,
        digest=package.digest,
        archive_digest=archive_digest,
        size=size,
        notes=options.notes,
        source=options.source.model_dump() if options.source else None,
        published_by=viewer.user,
    )
    session.add(release)
    refresh_listing(session, package.name)
    audit.record(session, viewer, "version.publish", f"{package.name}@{version}", home, digest=package.digest)


def _check_dependencies(session: Session, viewer: Viewer, package: Package, assumed: list[str]) -> list[str]:
    """Refuse what nobody could install, and warn of what only some people could."""
    wanted = package.manifest.dependencies
    query = releases(viewer).where(col(Release.package).in_(list(wanted)), Release.state == "published")
    available = [(release.package, release.version) for release in session.exec(query)]
    available += [(pin.partition("@")[0], versions.check_version(pin.partition("@")[2])) for pin in assumed]
    home = session.get_one(Namespace, namespace_of(package.name))
    warnings = []
    for name, allowed in wanted.items():
        if not any(other == name and versions.satisfies(version, allowed) for other, version in available):
            raise Invalid(
                f"{package.name} depends on {name} {allowed}, and no published version of it fits",
                hint=f"publish {name} first, or correct the name or range in skillpack.toml",
                code="missing-dependency",
            )
        theirs = session.get(Namespace, namespace_of(name)) or home
        if theirs is not home and (
            theirs.visibility == "private" or (theirs.visibility, home.visibility) == ("internal", "public")
        ):
            warnings.append(f"{name} is {theirs.visibility}: only those who can see it can install this")
    return warnings

"""Checking that what a version depends on can be installed."""

from collections.abc import Mapping, Sequence

from sqlmodel import Session, col

from skillsync_registry.accounts.access import Viewer
from skillsync_registry.packages.reading import releases
from skillsync_registry.storage.tables import Namespace, Release
from skillsync_schemas import versions
from skillsync_schemas.errors import Invalid
from skillsync_schemas.names import namespace_of


def check_dependencies(
    session: Session,
    viewer: Viewer,
    package: str,
    wanted: Mapping[str, str],
    *,
    assumed: Sequence[str] = (),
    pending_will_do: bool = False,
) -> list[str]:
    """Refuse what nobody could install, and warn of what only some people could."""
    states = ["published", "pending"] if pending_will_do else ["published"]
    query = releases(viewer).where(col(Release.package).in_(list(wanted)), col(Release.state).in_(states))
    available = [(release.package, release.version) for release in session.exec(query)]
    available += [(pin.partition("@")[0], versions.check_version(pin.partition("@")[2])) for pin in assumed]
    home = session.get_one(Namespace, namespace_of(package))
    warnings = []
    for name, allowed in wanted.items():
        if not any(other == name and versions.satisfies(version, allowed) for other, version in available):
            raise Invalid(
                f"{package} depends on {name} {allowed}, and no published version of it fits",
                hint=f"publish or approve {name} first, or correct the name or range in skillpack.toml",
                code="missing-dependency",
            )
        theirs = session.get(Namespace, namespace_of(name)) or home
        if theirs is not home and (
            theirs.visibility == "private" or (theirs.visibility, home.visibility) == ("internal", "public")
        ):
            warnings.append(f"{name} is {theirs.visibility}: only those who can see it can install this")
    return warnings

"""Keeps a package that holds a credential from leaving this machine."""

from collections.abc import Sequence

from skillsync.client.api import RegistryClient
from skillsync.sources.store import PackageStore
from skillsync_core.package import Package
from skillsync_core.scanning.scanner import MAX_FINDINGS, scan
from skillsync_schemas.api import VersionInfo, VersionState
from skillsync_schemas.errors import Invalid, SkillsyncError
from skillsync_schemas.findings import Finding
from skillsync_schemas.formats.lock import LockedPackage

_READABLE = (VersionState.PUBLISHED, VersionState.YANKED)


def new_credentials(client: RegistryClient | None, package: Package) -> list[Finding]:
    """The credentials in a package, other than those that a reviewer approved in a version that is still published.

    The comparison is made here, so the registry learns only the package's name.
    """
    found = _credentials(package)
    if not found or not client:
        return found
    known = _versions(client, package.name)
    if any(each.digest == package.digest and each.state in _READABLE for each in known):
        return []
    if len(found) >= MAX_FINDINGS:  # there may be more than were listed
        return found
    store = PackageStore.of_registry(client.connection)
    for version in known:
        if found and version.approved_by and version.state == VersionState.PUBLISHED:
            pin = LockedPackage(name=package.name, version=version.version, digest=version.digest)
            approved = {finding.fingerprint for finding in _credentials(store.get(pin))}
            found = [finding for finding in found if finding.fingerprint not in approved]
    return found


def refusal(credentials: Sequence[Finding], *, is_dry_run: bool) -> Invalid:
    """The error for a package that is not uploaded because of these findings."""
    files = ", ".join(dict.fromkeys(finding.file for finding in credentials))
    way_on = "--false-alarm" + " without --dry-run" * is_dry_run
    return Invalid(
        f"it was not uploaded, because the scanner found a credential in {files}",
        hint=f"take it out and try again; if it is not a real one, {way_on} sends it to a reviewer",
        code="scanner",
    )


def _credentials(package: Package) -> list[Finding]:
    return [finding for finding in scan(package) if finding.rule == "credential"]


def _versions(client: RegistryClient, package: str) -> list[VersionInfo]:
    try:
        return client.info(package).versions
    except SkillsyncError as error:
        if error.code != "not-found":
            raise
        return []

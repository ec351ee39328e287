"""Which version a publish gets."""

from collections.abc import Sequence

from skillsync_registry.packages.reading import latest_of
from skillsync_registry.storage.tables import Release
from skillsync_schemas import versions
from skillsync_schemas.api import PublishOptions
from skillsync_schemas.errors import Conflict


def choose_version(existing: Sequence[Release], digest: str, options: PublishOptions) -> str | Release:
    """A new number, or the release that already has this content."""
    by_version = {release.version: release for release in existing}
    highest = max(existing, key=lambda release: versions.order(release.version), default=None)
    heads = (latest_of(existing), highest)
    same = next((release for release in heads if release and release.digest == digest), None)

    named = options.version or (None if options.bump else options.declared)
    if named is None:
        if highest is None:
            return options.declared or versions.FIRST_VERSION
        return same or versions.bump(highest.version, options.bump or "patch")
    taken = by_version.get(named)
    if taken is None:
        return named
    if taken.digest == digest:
        return taken
    if same and not options.version:  # it went up with --bump, and the file still has the old number
        return same
    raise Conflict(
        f"{taken.package} {named} already exists with different content, and versions never change",
        hint="publish it as a new version with `--bump patch`, or raise the version number",
        code="version-exists",
    )

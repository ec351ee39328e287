"""Whether a client and a registry can work together, and what to say when they cannot.

Each knows the oldest release that it works with, so the newer of the two decides.
"""

from skillsync_core.installation import Installer
from skillsync_schemas import __version__
from skillsync_schemas.client_build import release_order
from skillsync_schemas.errors import SkillsyncError

OLDEST_PEER = "0.3.0"
"""Raise it in the release that changes what a request or an answer means."""


class VersionMismatch(SkillsyncError):
    """One of the client and the registry is too old for the other."""

    status = 426


def is_too_old(version: str) -> bool:
    return release_order(version) < release_order(OLDEST_PEER)


def old_client_error(client: str, registry: str, remedy: str) -> VersionMismatch:
    """The error for a client of that version. The remedy is in the message, which every release always shows."""
    return VersionMismatch(
        f"skillsync {client} is too old for the registry, which runs {registry}: {remedy}", code="old-client"
    )


def old_registry_error(url: str, version: str | None) -> VersionMismatch:
    """The error for a registry of that version, or for one that names none."""
    command = Installer.UV_TOOL.checkout_command()
    runs = f"runs skillsync {version}, which is too old" if version else "names no version, so it is too old"
    return VersionMismatch(
        f"the registry at {url} {runs} for skillsync {__version__}: its administrator installs "
        f"{OLDEST_PEER} or later from a clone, with `{command}` or the installer and extras used before",
        code="old-server",
    )

"""Remembering which saved tokens came from a browser sign-in, and revoking those."""

import hashlib
from pathlib import Path

from platformdirs import user_config_path

from skillsync.client.api import RegistryClient
from skillsync.client.connection import Connection
from skillsync.files import remove_file, write_atomically
from skillsync.output import terminal
from skillsync_schemas.errors import SkillsyncError

_REVOKE_SECONDS = 10.0


def _marker(token: str) -> Path:
    """An empty file named by the token's hash."""
    name = hashlib.sha256(token.encode(errors="replace")).hexdigest()
    return user_config_path("skillsync", appauthor=False) / "browser-tokens" / name


def remember(token: str) -> None:
    """Record that this token came from a browser sign-in."""
    write_atomically(_marker(token), b"", 0o600)


def is_from_browser(token: str) -> bool:
    return _marker(token).exists()


def revoke(url: str, token: str) -> bool:
    """End the token at the registry, and return whether that worked. A failure gives a warning, not an error."""
    remove_file(_marker(token), missing_ok=True)
    connection = Connection(url, patience=_REVOKE_SECONDS)
    connection.token = token
    try:
        RegistryClient(connection).accounts.revoke_own_token()
    except SkillsyncError as error:
        terminal.warn(f"the token from your browser sign-in could not be revoked: {error.message}")
        terminal.hint(f"revoke it at {url}/-/account")
        return False
    return True

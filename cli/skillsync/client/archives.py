"""Downloading archives. A pull does this without the API's models, which take long to load."""

from collections.abc import Sequence

from skillsync.client.connection import Connection
from skillsync.client.effects import HARMLESS
from skillsync_schemas.formats.archive_stream import read_archives


def download_archive(connection: Connection, package: str, version: str) -> bytes:
    return connection.transport.request("GET", f"/packages/{package}/{version}/archive")


def download_archives(
    connection: Connection, pins: Sequence[tuple[str, str]]
) -> dict[tuple[str, str], bytes]:
    """The archives of these packages and versions. The registry may leave any of them out."""
    body = {"packages": [{"package": package, "version": version} for package, version in pins]}
    return read_archives(connection.transport.request("POST", "/archives", body, effect=HARMLESS))

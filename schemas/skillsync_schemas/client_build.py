"""Names the client that a registry serves. A pull with nothing to do reads this, so it imports little."""

import re
from typing import NamedTuple

CLIENT_HEADER = "Skillsync-Client"
"""The response header in which the API names its client, as `VERSION BUILD`."""
GET_STARTED_PATH = "/-/get-started"
BUILD_DIGITS = 16
_VERSION = r"(?:[0-9]{1,6}\.){2}[0-9]{1,6}"
_HEADER_VALUE = re.compile(rf"({_VERSION}) ([0-9a-f]{{{BUILD_DIGITS}}})(?: .*)?")


def release_order(version: str) -> list[int]:
    """A sort key for skillsync's own versions."""
    return [int(part) for part in version.split(".")]


def client_version(user_agent: str) -> str | None:
    """The version of the skillsync that sent a request, or None if another program did."""
    found = re.fullmatch(rf"skillsync/({_VERSION})", user_agent)
    return found[1] if found else None


class ClientBuild(NamedTuple):
    """One wheel of the client."""

    version: str
    build: str
    """The start of the wheel's SHA-256."""

    @classmethod
    def from_header(cls, value: str) -> "ClientBuild | None":
        """Read the header, or return None. It ends up in a command, so only digits, dots and hex are accepted."""
        found = _HEADER_VALUE.fullmatch(value)
        return cls(found[1], found[2]) if found else None

    @property
    def header(self) -> str:
        return f"{self.version} {self.build}"

    @property
    def filename(self) -> str:
        return f"skillsync-{self.version}-py3-none-any.whl"

    def url(self, registry: str) -> str:
        """The wheel's address. It holds the build, because installers cache by address and version."""
        return f"{registry}/api/v1/client/{self.build}/{self.filename}"

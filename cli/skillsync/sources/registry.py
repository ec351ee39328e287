"""A registry as a source of packages."""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from skillsync.client.archives import download_archive, download_archives
from skillsync.client.connection import Connection
from skillsync.client.parallel import in_parallel
from skillsync.sources.base import APin, Pin
from skillsync_schemas.errors import SkillsyncError

if TYPE_CHECKING:
    from skillsync_schemas.api import Index

_BATCH = 64
"""How many archives are asked for at once, and so held in memory."""
_GIVE_UP_AFTER = 8
"""When so many downloads in a row get no answer, the registry is taken to be down."""


class RegistrySource:
    """Lists the versions that one registry has, and downloads their archives."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._unanswered: list[SkillsyncError] = []
        """The latest downloads, as long as none of them has reached the registry."""

    def versions(self, packages: Collection[str], namespaces: Collection[str]) -> "Index":
        """The versions of these packages, of all in these namespaces, and of their dependencies."""
        # A pull that follows its lock never needs the API's models.
        from skillsync.client.api import RegistryClient

        try:
            return RegistryClient(self.connection).index(packages, namespaces)
        except SkillsyncError as error:
            raise self._with_own_login(error) from None

    def _with_own_login(self, error: SkillsyncError) -> SkillsyncError:
        """The error, with advice that signs in to this registry and not to the project's default one."""
        if self.connection.named and error.hint and "`skillsync login`" in error.hint:
            error.hint = f"sign in there with `skillsync login {self.connection.named}`"
        return error

    def download(self, pins: Sequence[APin]) -> Iterator[tuple[APin, bytes | SkillsyncError]]:
        """Download in batches, and singly what the registry leaves out of them for being large or refused."""
        from skillsync.client.transport import CONNECTIONS  # an offline pull does without urllib3

        try:
            _ = self.connection.transport  # opened once, before the threads share it
        except SkillsyncError as error:
            yield from ((pin, error) for pin in pins)
            return
        missing = list(pins)
        # Where each request has only seconds, a batch might never finish, while single downloads make progress.
        if len(pins) > 1 and not self.connection.patience:
            missing = []
            for start in range(0, len(pins), _BATCH):
                batch = pins[start : start + _BATCH]
                try:
                    archives = download_archives(self.connection, [(pin.name, pin.version) for pin in batch])
                except SkillsyncError as error:
                    yield from ((pin, self._with_own_login(error)) for pin in pins[start:])
                    break
                for pin in batch:
                    if archive := archives.pop((pin.name, pin.version), None):
                        yield pin, archive
                    else:
                        missing.append(pin)
        yield from in_parallel(self._download_one, missing, CONNECTIONS)

    def _download_one(self, pin: Pin) -> bytes | SkillsyncError:
        if len(self._unanswered) >= _GIVE_UP_AFTER:
            return self._unanswered[0]
        try:
            archive = download_archive(self.connection, pin.name, pin.version)
        except SkillsyncError as error:
            if error.code == "unreachable":
                self._unanswered.append(error)
            return self._with_own_login(error)
        self._unanswered = []
        return archive

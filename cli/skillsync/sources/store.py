"""Getting a pinned package: from memory, from the cache, or else from its source. Every digest is verified."""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Self

from skillsync.client.connection import Connection
from skillsync.output import terminal
from skillsync.sources.base import APin, Downloader, Pin
from skillsync.sources.cache import ArchiveCache
from skillsync.sources.registry import RegistrySource
from skillsync_core.package import Package
from skillsync_schemas import NO_VERSION
from skillsync_schemas.errors import Invalid, SkillsyncError
from skillsync_schemas.formats.archive import pack
from skillsync_schemas.formats.lock import LockedPackage
from skillsync_schemas.formats.sources import Git
from skillsync_schemas.limits import MAX_ARCHIVE_BYTES
from skillsync_schemas.text import with_version

MEMORY_BYTES = 16 * 1024 * 1024
"""This much stays unpacked between the plan and the apply. The rest is unpacked twice."""
_RESTORE_THE_LOCK = (
    "if skillsync.lock was edited, undo that; otherwise check that it was made with this registry"
)


class PackageStore:
    """The packages that one command reads."""

    def __init__(self, source: Downloader, *, offline: bool = False) -> None:
        self._source = source
        self._offline = offline
        self._cache = ArchiveCache()
        self._supplied: dict[str, Package] = {}
        self._unpacked: dict[str, Package] = {}
        self._room = MEMORY_BYTES
        self._latest: tuple[str, Package] | None = None
        """The last package for which there was no room, since its files are read one after another."""
        self._failures: dict[tuple[str, str], SkillsyncError] = {}
        """By digest and version, so that a download fails once."""

    @classmethod
    def of_registry(cls, connection: Connection) -> Self:
        return cls(RegistrySource(connection), offline=connection.offline)

    def has(self, pin: Pin) -> bool:
        """Whether the content is at hand without a download."""
        return self._in_memory(pin) is not None or self._cache.has(pin)

    def get(self, pin: Pin) -> Package:
        """The package. Raises an error if it cannot be had."""
        if failure := self._failures.get((pin.digest, pin.version)):
            raise failure
        package = self._in_memory(pin)
        if package is None:
            package = self._cache.read(pin) or self._verify(*next(self._download([pin])))
            self._remember(pin, package)
        if package.name != pin.name:
            raise Invalid(
                f"the digest locked for {pin.name} is that of {package.name}", code="digest-mismatch"
            )
        return package

    def fetch(self, pins: Iterable[APin], confirmed: Container[APin] = ()) -> Iterator[APin]:
        """Download what is missing, and yield each pin as soon as `get` has its package or its error.

        Cached content counts only under a version that it was downloaded as, or for a pin that is `confirmed`.
        Otherwise an edited lock could pass old content off as a new version.
        """
        missing = []
        for pin in pins:
            is_settled = pin.digest in self._supplied or (pin.digest, pin.version) in self._failures
            if is_settled or (
                self.has(pin) and (pin in confirmed or pin.version in self._cache.versions(pin))
            ):
                yield pin
            else:
                missing.append(pin)
        with terminal.progress("Downloading", 0 if self._offline else len(missing)) as advance:
            for pin, archive in self._download(missing) if missing else ():
                try:
                    self._remember(pin, self._verify(pin, archive))
                except SkillsyncError as error:
                    self._record_failure(pin, error)
                advance()
                yield pin

    def supply(self, package: Package) -> LockedPackage:
        """Add a package that no source has."""
        self._supplied[package.digest] = package
        return LockedPackage(name=package.name, version="1.0.0", digest=package.digest)

    def keep(self, pin: Pin) -> None:
        """Cache a package that was supplied, so that a later merge has it after its folder has changed."""
        if pin.digest in self._supplied and not self._cache.has(pin):
            files = self._supplied[pin.digest].files
            # Compressing takes longer than all the rest of an install, so only what needs it to fit is.
            is_large = sum(len(file.data) for file in files.values()) > MAX_ARCHIVE_BYTES // 2
            self._cache.write(pin, pack(files, compress=is_large))

    def forget(self, pin: Pin) -> None:
        self._cache.delete(pin)

    def _in_memory(self, pin: Pin) -> Package | None:
        if self._latest and self._latest[0] == pin.digest:
            return self._latest[1]
        return self._supplied.get(pin.digest) or self._unpacked.get(pin.digest)

    def _remember(self, pin: Pin, package: Package) -> None:
        if (size := sum(len(file.data) for file in package.files.values())) <= self._room:
            self._room -= size
            self._unpacked[pin.digest] = package
        else:
            self._latest = (pin.digest, package)

    def _download(self, pins: Sequence[APin]) -> Iterator[tuple[APin, bytes | SkillsyncError]]:
        if not self._offline:
            return self._source.download(pins)
        return ((pin, self._not_cached(pin)) for pin in pins)

    def _not_cached(self, pin: Pin) -> SkillsyncError:
        state = "is damaged in" if self._cache.has(pin) else "is not in"
        message = f"{with_version(pin.name, pin.version)} {state} this machine's cache"
        return SkillsyncError(message, hint="run it once without --offline", code="offline")

    def _verify(self, pin: Pin, archive: bytes | SkillsyncError) -> Package:
        """Unpack a download, and cache it if its digest is right."""
        if isinstance(archive, SkillsyncError):
            raise archive
        try:
            package = Package.from_archive(archive, pin.digest)
        except SkillsyncError as error:
            is_newer = error.code in ("bad-setting", "newer-format")
            hint = "upgrade skillsync" if is_newer else _RESTORE_THE_LOCK
            if isinstance(pin.source, Git) and not is_newer:
                hint = f"if skillsync.lock was edited, undo that; otherwise run `skillsync update {pin.name}`"
            release = with_version(pin.name, pin.version)
            raise Invalid(
                f"refusing {release} from {pin.source.label or 'the registry'}: {error.message}",
                hint=hint,
                code=error.code,
            ) from None
        self._cache.write(pin, archive)
        return package

    def _record_failure(self, pin: Pin, error: SkillsyncError) -> None:
        known = self._cache.versions(pin)
        if known and pin.version not in known and error.code in ("offline", "not-found", "digest-mismatch"):
            owner = "content that declares no version" if known[0] == NO_VERSION else known[0]
            release = with_version(pin.name, pin.version)
            message = f"the lock has a mismatch: its digest for {release} is that of {owner}"
            hint = _RESTORE_THE_LOCK + ", and run it once without --offline" * self._offline
            error = Invalid(message, hint=hint, code="digest-mismatch")
        # A cached archive that lists no version still serves while the registry cannot be asked.
        if known or not self.has(pin) or error.code not in ("offline", "unreachable"):
            self._failures[pin.digest, pin.version] = error

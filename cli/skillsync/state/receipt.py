"""The receipt: the record of what skillsync last wrote, and so of the only files that it may change."""

import hashlib
from collections.abc import Mapping
from enum import StrEnum
from typing import Final, Literal, NamedTuple, Self

from msgspec import field, structs

from skillsync.files import read_if_present
from skillsync.scope import OutsideProject, Scope
from skillsync.state.records import Record, read_record
from skillsync_core.adapters.base import Address, Shape
from skillsync_core.supplied import SUPPLIED
from skillsync_schemas.formats.archive import Digest, File
from skillsync_schemas.formats.lock import LockedPackage
from skillsync_schemas.formats.project import EVERYWHERE, Placement, ProjectFile
from skillsync_schemas.formats.sources import DEFAULT_REGISTRY, Builtin, Folder, Source
from skillsync_schemas.names import PackageName, slugify
from skillsync_schemas.text import is_binary
from skillsync_schemas.versions import VersionText

RECEIPT = "receipt.json"
RECEIPT_FORMAT: Final = 2


class Fingerprint(NamedTuple):
    """The hashes and the mode of one file."""

    text: str
    """The hash with CRLF read as LF, because git's conversion is no edit."""
    exact: str
    executable: bool

    @classmethod
    def of(cls, file: File) -> "Fingerprint":
        exact = text = hashlib.sha256(file.data).hexdigest()[:32]
        if not is_binary(file.data) and b"\r\n" in file.data:
            text = hashlib.sha256(file.data.replace(b"\r\n", b"\n")).hexdigest()[:32]
        return cls(text, exact, file.executable)


UNKNOWN_CONTENT = Fingerprint("", "", False)
"""Stands for a link, or a file whose content was not read or cannot be had. It equals no content."""


class Place(NamedTuple):
    """Where an artifact is: a folder or a file of its own, or a section of a file that is shared.

    It does not tell a folder from a file, because one path can hold only one of them.
    """

    key: str
    section: str = ""
    """A package's name for its part of our block, or an `Address` for an entry in a settings file."""

    @property
    def address(self) -> Address | None:
        return Address.parse(self.section)


class Audience(StrEnum):
    """Whom a package is installed for."""

    EVERYONE = "everyone"
    ME = "me"
    """It is written only to files that git can ignore."""
    NOT_ME = "not-me"
    """Only the agents' personal settings that switch it off are written."""


class PackagePin(Record, frozen=True, kw_only=True, omit_defaults=True):
    """One version of a package, with where it comes from and how it is installed."""

    name: PackageName
    version: VersionText
    digest: Digest
    alias: str
    """The name that it is installed under."""
    source: Source = DEFAULT_REGISTRY
    placement: Placement = EVERYWHERE
    audience: Audience = Audience.EVERYONE

    def __post_init__(self) -> None:
        if self.name in SUPPLIED:  # a record stores no source for these
            structs.force_setattr(self, "source", Builtin())

    @classmethod
    def of(cls, package: LockedPackage, project: ProjectFile) -> Self:
        entry = project.entry_for(package.name)
        return cls(
            name=package.name,
            version=package.version,
            digest=package.digest,
            alias=project.installed_name(package.name),
            source=package.source,
            placement=entry.placement if entry else EVERYWHERE,
        )

    @property
    def label(self) -> str:
        return f"{self.name}@{self.version}"

    def add_as_command(self, flag: str) -> str:
        """The command that installs it under a name other than the one that collides."""
        names = (slugify(self.name), f"{self.alias}-2")
        alias = next(name for name in names if name != self.alias)
        return f"skillsync add {self.name} --as {alias}{' --local' * (self.audience == Audience.ME)}{flag}"

    @property
    def folder(self) -> str | None:
        """The path of its source, if that is a folder."""
        return self.source.path if isinstance(self.source, Folder) else None


class Artifact(Record, frozen=True, kw_only=True, omit_defaults=True):
    """One folder, file or section of a shared file that a package installs, with its files' fingerprints."""

    key: str
    shape: Shape
    pin: PackagePin = field(name="origin")
    files: dict[str, Fingerprint]
    section: str = ""
    is_personal: bool = False
    """Whether it is there for this user alone, and so is kept out of git."""

    def __post_init__(self) -> None:
        Address.parse(self.section)  # a stored one may be damaged

    @classmethod
    def at(cls, key: str, section: str = "") -> Self:
        """A place alone, for a change that belongs to no package."""
        pin = PackagePin(name="", version="", digest="", alias="")
        return cls(key=key, shape="section" if section else "folder", pin=pin, files={}, section=section)

    @property
    def place(self) -> Place:
        return Place(self.key, self.section or self.pin.name) if self.is_shared else Place(self.key)

    def unchanged_in(self, found: Mapping[str, Fingerprint]) -> set[str]:
        """Its files that are among these with the content that it gives."""
        return {
            name
            for name, file in self.files.items()
            if file.text and found.get(name, UNKNOWN_CONTENT).text == file.text
        }

    @property
    def is_shared(self) -> bool:
        """Whether it is a section of a file that the user and other packages also write to."""
        return self.shape == "section"

    @property
    def git_path(self) -> str:
        """Its path in an ignore file. Only the closing slash tells git that a missing one is a folder."""
        return f"{self.key}/" if self.shape == "folder" else self.key

    @property
    def entry_name(self) -> str:
        """Its name in a settings file, if it is a server's entry."""
        address = self.place.address
        return address.name if address else ""


class InstalledPackage(Record, frozen=True, kw_only=True, omit_defaults=True):
    """What the receipt says of a package as a whole."""

    version: str
    kind: str
    paths: list[str]
    inputs_hash: str = field(name="recipe")
    """A hash of all that it was rendered from. While that holds, it need not be rendered again."""
    personal_paths: list[str] = []
    """Those of the paths that are there for this user alone."""
    moved_from: str | None = None
    """The name that its files still have, while it is held back after a move."""
    commands: str = ""
    """The digest of its commands, if files hold any. It is recorded once they are approved, or git has brought them."""


class Receipt(Record, frozen=True, kw_only=True):
    """The content of `.skillsync/receipt.json`.

    `stats/hook.py` has no time to load this model, and reads a few of its keys by name.
    """

    format: Literal[1, 2] = RECEIPT_FORMAT
    """In format 1, a fingerprint may be of a rendering whose text was not kept. `upgrade/` recovers those."""
    packages: dict[str, InstalledPackage] = {}
    artifacts: list[Artifact] = field(default_factory=list, name="units")
    leftovers: list[Artifact] = []
    """What was written and is not planned for now: edited files that stayed, and the copies in another profile."""
    adopted: list[Place] = []
    """Where the user had an identical copy of their own, which is saved before it is first changed or removed."""
    folders: list[str] = []
    """Those that we made, to remove when they are empty."""
    blanks: dict[str, dict[str, str]] = {}
    """By shared file: the owner's empty places that we filled."""
    blocked: dict[str, str] = {}
    """Reasons by `package@version`, so that a recalled version stays out while the registry is out of reach."""
    deleted: list[str] = []
    """Those of the blocked versions that the registry has deleted."""
    recalled: list[Artifact] = []
    """Where the blocked versions were, in case git brings them back."""
    held: dict[str, str] = {}
    """By package: the digest of the version that something on disk kept out, which is therefore not installed."""
    places: list[str] = []
    """The managed places that its artifacts are in."""
    written_in: str = ""
    """The identity of the state folder that it was written in. `places` counts only there."""

    @property
    def with_leftovers(self) -> list[Artifact]:
        """All that was written and is still on record."""
        return [*self.artifacts, *self.leftovers]

    @classmethod
    def load(cls, scope: Scope) -> Self:
        """The project's receipt, or an empty one."""
        data = read_if_present(scope.state / RECEIPT)
        if data is None:
            return cls()
        receipt = read_record(cls, data, scope.show(scope.state / RECEIPT))
        artifacts = []
        for artifact in receipt.artifacts:
            try:  # a folder on the way may have become a link since
                key = scope.current_key(artifact.key, follow=artifact.is_shared)
            except OutsideProject:
                continue
            artifacts.append(artifact if key == artifact.key else artifact.replace(key=key))
        return receipt.replace(artifacts=artifacts)

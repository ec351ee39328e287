"""The receipt: what we last wrote, and so the only files that we may change."""

import hashlib
import json
from typing import Literal, NamedTuple, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from skillsync.files import read_if_present
from skillsync.project.scope import OutsideProject, Scope
from skillsync_schemas.adapters.base import Shape
from skillsync_schemas.errors import Invalid
from skillsync_schemas.formats.archive import Digest, File
from skillsync_schemas.formats.toml import check_format
from skillsync_schemas.names import PackageName
from skillsync_schemas.text import is_binary
from skillsync_schemas.versions import VersionText

RECEIPT = "receipt.json"


class Fingerprint(NamedTuple):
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


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


Stored = TypeVar("Stored", bound=Record)


def read_record(model: type[Stored], data: bytes, file: str) -> Stored:
    try:
        table = json.loads(data)
        check_format(table["format"], 1, file)
        return model.model_validate(table)
    except Invalid:
        raise
    except (ValueError, KeyError, TypeError):
        hint = "delete it: the next pull adopts the installed files that are unedited"
        raise Invalid(f"{file} is damaged", hint=hint, code="damaged-state") from None


class Origin(Record):
    name: PackageName
    version: VersionText
    digest: Digest
    alias: str


class Unit(Record):
    """An adapter's output at its place on disk."""

    key: str
    shape: Shape
    origin: Origin
    files: dict[str, Fingerprint]
    section: str = ""

    @property
    def id(self) -> tuple[str, str]:
        """Many packages share the file that holds their sections."""
        return self.key, (self.section or self.origin.name) if self.shape == "section" else ""


class Installed(Record):
    version: str
    kind: str
    paths: list[str]
    recipe: str
    """A hash of all that its units were rendered from. While it holds, they need not be rendered again."""


class Receipt(Record):
    format: Literal[1] = 1
    packages: dict[str, Installed] = {}
    units: list[Unit] = []
    folders: list[str] = []
    """Those that we made, to remove when they are empty."""
    blanks: dict[str, dict[str, str]] = {}
    """By shared file: the owner's empty places that we filled."""
    blocked: dict[str, str] = {}
    """Reasons by `package@version`, so that a recalled version stays out while the registry is out of reach."""
    recalled: list[Unit] = []
    """Where those versions were, in case git brings them back."""

    @classmethod
    def load(cls, scope: Scope) -> Self:
        data = read_if_present(scope.state / RECEIPT)
        if data is None:
            return cls()
        receipt = read_record(cls, data, scope.show(scope.state / RECEIPT))
        units = []
        for unit in receipt.units:
            try:  # a folder on the way may have become a link since
                key = scope.key(scope.at(unit.key), follow=unit.shape == "section")
            except OutsideProject:
                continue
            units.append(unit if key == unit.key else unit.model_copy(update={"key": key}))
        return receipt.model_copy(update={"units": units})

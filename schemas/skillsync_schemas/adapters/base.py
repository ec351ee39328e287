"""The adapters' interface. They are pure: a package in; outputs, and notes on anything lost, out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from skillsync_schemas.formats.archive import File, Files
from skillsync_schemas.formats.project import ProjectFile
from skillsync_schemas.package import Package

Shape = Literal["folder", "file", "section"]
WHOLE = ""
"""The one name in the `files` of a file or a section."""


@dataclass(frozen=True)
class Output:
    """Something that is installed, replaced and removed as one."""

    path: str
    shape: Shape
    files: Files
    holds: Literal["files", "text", "nothing"] = "nothing"
    """What an edit of it is an edit of: the package's files, its entry's text in a vendor's form, or neither."""

    @classmethod
    def text(cls, path: str, shape: Shape, text: str, holds: Literal["text", "nothing"] = "text") -> "Output":
        return cls(path, shape, {WHOLE: File(text.encode())}, holds)


@dataclass(frozen=True)
class Note:
    message: str


@dataclass(frozen=True)
class Context:
    name: str
    """The name to install under."""
    project: ProjectFile
    is_global: bool = False
    refer: Callable[[str], str] = str
    """How text for an agent should name an installed path."""


Adapter = Callable[[Package, Context], Iterable[Output | Note]]

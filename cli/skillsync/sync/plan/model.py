"""A plan: the changes that a sync will make, what it will report, and the receipt that it will leave."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from skillsync.state.receipt import Artifact, PackagePin, Receipt
from skillsync.state.teardown import Teardown
from skillsync.sync.report import Outcome
from skillsync_schemas.formats.archive import File


@dataclass(frozen=True)
class Change:
    """How to make one artifact's next state."""

    artifact: Artifact
    written: Artifact | None
    """What the receipt says of it now."""
    start_from: Path | None
    """What to begin with a copy of: usually what is there now."""
    writes: Mapping[str, File | None] = field(default_factory=dict)
    """None stands for the file as it was rendered, which is read only when it is written."""
    deletes: Sequence[str] = ()
    is_removal: bool = False
    """Whether nothing is left at its place."""
    needs_backup: bool = False


class Rewrite(NamedTuple):
    """A change of form alone, which is made even where its package is held back or unknown."""

    package: str
    change: Change
    note: str


@dataclass(frozen=True)
class Plan:
    outcomes: list[Outcome]
    changes: list[Change]
    receipt: Receipt
    """As it will be."""
    incoming: list[PackagePin] = field(default_factory=list)
    """The packages whose content it writes, and which must therefore be at hand and approved."""
    warnings: list[str] = field(default_factory=list)
    released: Sequence[Artifact] = ()
    """The sections that stay as the user's own, without our markers and tags."""
    teardown: Teardown | None = None
    """Set if skillsync leaves the project, in which case no receipt is written."""

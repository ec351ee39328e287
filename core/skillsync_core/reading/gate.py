"""The one gate, which decides what is private. Whatever a search, a link or a reference reaches passes it first."""

import os
import re
from collections.abc import Mapping
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from skillsync_core.reading.host import Host, holds_home, real_path, repository_of
from skillsync_core.reading.ignoring import IGNORE_FILE, is_named_below, is_secret_name
from skillsync_core.reading.places import AGENT_FOLDERS, DOTFILES, FOLDER_INSTRUCTIONS
from skillsync_core.reading.plugins import plugin_root
from skillsync_schemas.errors import Invalid
from skillsync_schemas.formats.model import Value
from skillsync_schemas.paths import JUNK

_RECORDS = (
    "agent-memory archived_sessions backups chats data debug file-history history ide log logs memories memory "
    "paste-cache plans projects session-env session-state sessions shell-snapshots shell_snapshots tasks tmp todos"
)
_RECORD_FOLDERS = frozenset(_RECORDS.split())
"""Where, in the user's own agent folders, agents keep conversations and memories."""
_COLLECTIONS = ("skills", "rules", "commands", "agents")
_JUNK = frozenset(name.lower() for name in JUNK)
_SECRET = re.compile(
    r"\.env.*|.*\.(?:env|pem|key|p12|pfx|kdbx|tfstate|tfvars|local\.\w+)|\.(?:ssh|aws|gnupg)"
    r"|(?:secret|auth|settings|\.?mcp)\.(?:json|toml|ya?ml)"
)
"""Beyond `is_secret_name`: what a package may hold as its own, but may not take from around it."""
_PRIVATE_KEY = re.compile(rb"\s*(?:-----BEGIN [A-Z ]*PRIVATE KEY|PuTTY-User-Key-File)")


class Privacy(StrEnum):
    """Why a whole package is private."""

    IGNORED = "git ignores it"
    OUTSIDE = "it is a link that leads out of the repository"


def has_private_name(name: str) -> bool:
    """Whether a file or folder of this name is junk, or usually holds secrets."""
    return name.lower() in _JUNK or is_secret_name(name) or bool(_SECRET.fullmatch(name.lower()))


def _is_private_key(file: Path) -> bool:
    if not os.path.isfile(file):
        return False
    with file.open("rb") as opened:
        return bool(_PRIVATE_KEY.match(opened.read(100)))


class Bounds(Value, frozen=True):
    """What holds for all the packages of one tree."""

    host: Host
    within: Path | None = None
    """A folder that nothing may lead out of. Without one, each package's repository or the like is taken."""
    git_modes: Mapping[Path, int] = {}
    """In a fetched repository: the mode that git records for each file, which Windows does not keep."""
    is_shared: bool = True
    """False if what is read stays with this user, who may then have what git ignores."""
    opens_zips: bool = True
    """False where each `.zip` would have to be downloaded to see whether it holds a package."""


class Gate(Value, frozen=True, dict=True):
    """Decides what may be read into one package."""

    package: Path
    """The package's folder or its only file, with links followed."""
    bounds: Bounds

    @property
    def host(self) -> Host:
        return self.bounds.host

    @cached_property
    def folder(self) -> Path:
        """The package's folder, or the one that its only file is in."""
        return self.package if self.package.is_dir() else self.package.parent

    @cached_property
    def roots(self) -> list[Path]:
        """The folders that may be read from."""
        if self._top:
            return [self._top]
        # A plugin came from someone else, also when it lies in the user's own folders.
        if plugin := plugin_root(self.folder):
            return [] if holds_home(plugin) else [plugin]
        above = [self.folder, *self.folder.parents]
        roots = [self.folder, *(folder for folder in above if folder.name in DOTFILES)]
        owners = [folder for folder in above if folder.name in AGENT_FOLDERS][:1]
        if owners and holds_home(owners[0].parent):
            roots += [real_path(owners[0].parent / name) for name in (*AGENT_FOLDERS, *DOTFILES)]
        owners += [folder for folder in above[:2] if folder.name in _COLLECTIONS]
        roots += [place for owner in owners for place in (owner, owner.parent)]
        return [root for root in roots if not holds_home(root)]

    def is_ignored(self, target: Path) -> bool:
        """Whether a place is private because git ignores it. Whoever asks for an ignored package asks for all of it."""
        if not self.bounds.is_shared or (self._is_package_ignored and target.is_relative_to(self.package)):
            return False
        return self.host.is_ignored(target, self._top)

    def privacy_of_link(self, link: Path, target: Path) -> Privacy | None:
        """Whether the package at the end of a link in this folder is private. A secret there is an error."""
        if secret := next(
            (name for name in target.parts if has_private_name(name) and name not in link.parts), None
        ):
            raise Invalid(
                f"{link.name} is a link that leads to {secret}, which may be private", code="bad-path"
            )
        # No clone or download can have put a link in the user's own agent folders.
        is_own = not (self._top or plugin_root(self.folder)) and any(
            map(link.is_relative_to, self._users_agent_folders)
        )
        if not is_own and not any(map(target.is_relative_to, self.roots)):
            return Privacy.OUTSIDE
        return Privacy.IGNORED if self.bounds.is_shared and self.host.is_ignored(target, self._top) else None

    def refusal(self, target: Path) -> str | None:
        """Why a place that a link or a reference leads to may not be read. The words follow "it leads"."""
        root = next((root for root in self.roots if target.is_relative_to(root)), None)
        if root is None:
            return "out of the repository"
        shared = next(each for each in (target, *target.parents, root) if self._is_above_package(each, root))
        for name in target.relative_to(shared).parts:
            if has_private_name(name) or (name.startswith(".") and name not in AGENT_FOLDERS):
                return f"to {name}, which may be private"
        if self.is_ignored(target):
            return "to something that git ignores, which may be private"
        if shared == self.package:
            return None
        if self._is_agents_record(target):
            return "to your agent's own settings or records, which may be private"
        if is_named_below(shared, target):
            return f"to something that a {IGNORE_FILE} names"
        self.host.watch(target)
        return "to a private key" if _is_private_key(target) else None

    @cached_property
    def _top(self) -> Path | None:
        return self.bounds.within or repository_of(self.folder)

    @cached_property
    def _is_package_ignored(self) -> bool:
        return self.host.is_ignored(self.package, self._top)

    @cached_property
    def _users_agent_folders(self) -> list[Path]:
        return [real_path(Path(os.path.expanduser("~"), name)) for name in AGENT_FOLDERS]

    def _is_agents_record(self, target: Path) -> bool:
        """Whether a place holds the user's settings, history, memories or personal instructions."""
        top = next((each for each in self._users_agent_folders if each in target.parents), None)
        if top is None:
            return False
        first = top / target.relative_to(top).parts[0]
        if first.is_dir():
            return first.name in _RECORD_FOLDERS and not self.package.is_relative_to(first)
        if first.name in FOLDER_INSTRUCTIONS:
            return self.package.name not in FOLDER_INSTRUCTIONS
        return first.suffix != ".md"

    def _is_above_package(self, folder: Path, root: Path) -> bool:
        return folder == root or self.package.is_relative_to(folder)

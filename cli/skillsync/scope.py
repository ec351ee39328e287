"""Where a sync may write: one project's folder, or the user's own agent folders."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from skillsync_schemas.errors import SkillsyncError

PROJECT_FILE = "skillsync.toml"
LOCK_FILE = "skillsync.lock"
CHECKSUMS_FOLDER = "skillsync.sums"
STATE_FOLDER = ".skillsync"
PERSONAL_FILE = "skillsync.local.toml"
PERSONAL_LOCK = f"{STATE_FOLDER}/local.lock"
PROJECT_FILES = (PROJECT_FILE, LOCK_FILE, PERSONAL_FILE, PERSONAL_LOCK)
_WORK_FOLDER = ".skillsync-work"
_real_folder = lru_cache(maxsize=1024)(os.path.realpath)


class ProjectNames(NamedTuple):
    """What a project is called in its reports."""

    local: str
    """Its `name`, or its folder's. A first report replaces one that is stored under this name with no checkout id."""
    shared: str
    """The name that is the same in every clone."""
    remote: str = ""
    repository: str = ""
    """The remote's address, as `repository_address` gives it."""
    folder: str = ""


class OutsideProject(SkillsyncError):
    default_code = "outside-project"


def key_within(root: str, path: str, system: ModuleType = os.path) -> str | None:
    """`path` from `root`, with forward slashes, or None if it is nowhere that we may write."""
    prefix = root.replace(system.sep, "/").rstrip("/") + "/"
    path = path.replace(system.sep, "/").rstrip("/")
    if system.normcase(path[: len(prefix)]) != system.normcase(prefix):
        return None
    parts = path[len(prefix) :].split("/")
    # Windows ignores case, and dots or spaces that end a name.
    if {part.lower().rstrip(". ") for part in parts} & {"", ".git", "git~1"}:
        return None
    return "/".join(parts)


class KeyIndex:
    """Finds which of many keys is the same place as another, is inside it or holds it. Case is ignored."""

    def __init__(self, keys: Iterable[str] = ()) -> None:
        self._keys = {key.casefold(): key for key in keys}
        self._below = {parent: key for folded, key in self._keys.items() for parent in _with_parents(folded)}

    def overlapping(self, key: str) -> str | None:
        if not self._keys:
            return None
        above = (self._keys[each] for each in _with_parents(key.casefold()) if each in self._keys)
        return next(above, None) or self._below.get(key.casefold())


def _with_parents(key: str) -> list[str]:
    parts = key.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]


def is_plain_key(key: str) -> bool:
    """Whether a stored path stays below its root on every system."""
    return bool(key) and not re.match(r"[/\\]|.:", key) and ".." not in re.split(r"[/\\]", key)


# Not a dataclass, because importing that module is a fifth of the time of the hook that counts uses.
class Scope(NamedTuple):
    """The folders that one project or one user installs into.

    Adapters name *paths*, such as `.claude/skills/x`. A *key* is where one really is, links followed.
    """

    root: Path
    homes: tuple[tuple[str, Path], ...] = ()
    """Only in the global scope: where each agent's folder is. The innermost one that holds a path counts."""
    links_are_still: bool = True
    """Lets each folder be resolved once. A journal found on disk might move links, so its replay turns it off."""

    @classmethod
    def of_user(cls) -> "Scope":
        from platformdirs import user_config_path

        from skillsync_core.vendor_files import VENDOR_FILES

        def folder(variable: str, default: Path) -> Path:
            moved = os.environ.get(variable)
            return Path(moved).expanduser().absolute() if moved else default

        home = Path.home().absolute()
        homes = {
            name: folder(moved.get("variable", ""), folder(moved.get("in", ""), home) / name)
            for name, moved in VENDOR_FILES["homes"].items()
        }
        return cls(
            (user_config_path("skillsync", appauthor=False) / "global").resolve(), tuple(homes.items())
        )

    @classmethod
    def find(cls, *, is_global: bool) -> "Scope":
        """The project that holds the current folder, else the one that `init` would make here."""
        if is_global:
            return cls.of_user()
        here = Path.cwd().resolve()
        for folder in (here, *here.parents):
            if (folder / PROJECT_FILE).exists():
                return cls(folder)
            if (folder / ".git").exists():
                break
        return cls(here)

    @property
    def is_global(self) -> bool:
        return bool(self.homes)

    @property
    def flag(self) -> str:
        """What a command in a hint needs to reach this scope."""
        return " --global" if self.is_global else ""

    @property
    def exists(self) -> bool:
        return (self.root / PROJECT_FILE).exists()

    @property
    def has_checksums(self) -> bool:
        return (self.root / CHECKSUMS_FOLDER).is_dir()

    @property
    def repository(self) -> Path | None:
        """The top of the git checkout that the project is in."""
        folders = () if self.is_global else (self.root, *self.root.parents)
        return next((folder for folder in folders if (folder / ".git").exists()), None)

    @property
    def state(self) -> Path:
        return self.root / STATE_FOLDER

    def locate(self, path: str) -> Path:
        """Where an adapter's path is on this machine."""
        if not self.is_global:
            return self.root / path
        homes = dict(self.homes)
        top = next((folder for folder in reversed(_with_parents(path)) if folder in homes), None)
        return homes[top] / path[len(top) + 1 :] if top else Path.home() / path

    def real(self, location: Path | str, *, follow: bool) -> str:
        """Where a place is, through the links on the way, and through one at the very end on request."""
        folder, name = os.path.split(location)
        if follow and os.path.islink(location):
            return os.path.realpath(location)
        return os.path.join(_real_folder(folder) if self.links_are_still else os.path.realpath(folder), name)

    def key(self, location: Path | str, *, follow: bool = False) -> str:
        """The key of a place. Raises an error if that is outside the project."""
        real = self.real(location, follow=follow)
        if self.is_global:  # links there are the user's own doing, as with dotfiles
            return real.replace(os.sep, "/")
        if key := key_within(str(self.root), real):
            return key
        raise OutsideProject(
            f"{self.show(location)} leads out of the project's files, to {real}",
            hint="replace the link with a real folder or file; to install for your user, use --global",
        )

    def current_key(self, key: str, *, follow: bool = False) -> str:
        """Where a stored key leads now. A repository could plant one, so each use checks it again."""
        if not self.is_global and not is_plain_key(key):
            raise OutsideProject(f"{key} is not inside the project", hint=f"delete {STATE_FOLDER}/")
        return self.key(os.path.join(self.root, key), follow=follow)

    def at(self, key: str) -> Path:
        """The path of a stored key."""
        return self.root / self.current_key(key)

    def show(self, location: Path | str) -> str:
        """A key or path as messages give it."""
        if isinstance(location, str) and not self.is_global and not os.path.isabs(location):
            return location
        location = self.root / location
        base = Path.home() if self.is_global else self.root
        prefix = "~/" if self.is_global else ""
        return (
            prefix + location.relative_to(base).as_posix() if location.is_relative_to(base) else str(location)
        )

    def work_folders(self, location: Path) -> list[Path]:
        """Where a replacement for `location` could be staged, best first. No agent reads these."""
        own = self.state / "work"
        if self.is_global:
            homes = [home.resolve() for name, home in self.homes if not name.endswith(".json")]
            return [*(home / _WORK_FOLDER for home in homes if location.is_relative_to(home)), own]
        top, *rest = location.relative_to(self.root).parts
        return [own, self.root / top / _WORK_FOLDER] if rest else [own]

    def is_work_folder(self, folder: Path) -> bool:
        return folder == self.state.resolve() / "work" or folder.name == _WORK_FOLDER

    def leftover_work(self) -> list[Path]:
        tops = [home for _, home in self.homes] or [
            top for top in self.root.glob(".*") if not top.is_symlink()
        ]
        folders = [self.state / "work", *(top / _WORK_FOLDER for top in tops)]
        return [folder for folder in folders if os.path.lexists(folder)]

"""What the reader has to know of the machine that a tree is on: what git says of it, and what skillsync wrote."""

import os
import unicodedata
from collections.abc import Callable, Collection, Iterable
from functools import cache
from pathlib import Path
from typing import TypeVar

from skillsync_schemas.errors import Invalid

Found = TypeVar("Found")


class NotCheckedOut(Invalid):
    """Git tracks what is needed, and has not put it on disk. It is unreadable, not gone."""

    default_code = "content-missing"


def real_path(path: Path) -> Path:
    """The path with its links followed. Unlike `Path.resolve`, a circle of links is not an error."""
    return Path(os.path.realpath(path))


def holds_home(folder: Path) -> bool:
    """Whether a folder is the user's home, or above it."""
    return real_path(Path(os.path.expanduser("~"))).is_relative_to(folder)


def repository_of(place: Path) -> Path | None:
    """The checkout that holds a place. A home folder kept in git is no boundary, since it holds everything."""
    root = next((folder for folder in (place, *place.parents) if os.path.lexists(folder / ".git")), None)
    return None if root is None or holds_home(root) else root


class WorkTree:
    """What git says of one checkout's files. Both lists are of paths from its top."""

    def __init__(self, top: Path, ignored: Iterable[str] = (), absent: Iterable[str] = ()) -> None:
        self.top = top
        self._ignored = {_comparable(top / path) for path in ignored}
        self.absent: dict[Path, set[str]] = {}
        """By folder: the names in it that git tracks and has not checked out, or that hold such files."""
        for place in (top / path for path in absent):
            while place != top and place.name not in self.absent.setdefault(place.parent, set()):
                self.absent[place.parent].add(place.name)
                place = place.parent

    def ignores(self, place: Path) -> bool:
        """Whether git ignores this very file or whole folder, and tracks nothing of it."""
        return bool(self._ignored) and _comparable(place) in self._ignored


def _comparable(place: Path) -> str:
    # On macOS, git and the file system can spell one accent in two ways.
    return unicodedata.normalize("NFC", os.path.normcase(place))


class Host:
    """A machine with no git and no skillsync. The client's subclasses answer for a real one.

    Every place is given with its links followed.
    """

    def __init__(self) -> None:
        self._work_tree = cache(self._find_work_tree)
        self._is_ignored = cache(self._find_if_ignored)
        self._installed_around = cache(self._find_installed_around)

    def work_tree(self, top: Path) -> WorkTree:
        """What git says of the checkout with this top. Raises an error if git cannot say."""
        return WorkTree(top)

    def installed_in(self, folder: Path) -> Collection[Path]:
        """The files and folders that skillsync wrote for the project in this folder, if it has one."""
        return ()

    def owners_text(self, data: bytes, name: str) -> bytes:
        """A file of instructions without what skillsync put in it."""
        return data

    def watch(self, place: Path) -> None:
        """Is told of each place that could change what is read, before it is looked at."""

    def expect(self, places: Iterable[Path]) -> None:
        """Is told of files and folders that are about to be read whole."""

    def gather(self, search: Callable[[], Found], *, is_outline: bool) -> Found:
        """Run a search. One that `is_outline` may go by the names of files alone."""
        return search()

    def is_ignored(self, place: Path, top: Path | None) -> bool:
        """Whether git ignores a place and does not track it. Checkouts around the one at `top` have no say."""
        return self._is_ignored(place, top)

    def is_installed(self, place: Path) -> bool:
        """Whether skillsync wrote a place, or a folder that holds it."""
        return any(
            not installed.isdisjoint((place, *place.parents))
            for installed in self._installed_around(place.parent)
        )

    def absent_in(self, folder: Path) -> Collection[str]:
        """The names in a folder that git tracks and has not wholly checked out, as in a sparse checkout."""
        tree = self._work_tree(folder)
        return tree.absent.get(folder, ()) if tree else ()

    def require_checked_out(self, place: Path) -> None:
        """Raise an error if git tracks something at or below a place that is not on disk."""
        if place.name in self.absent_in(place.parent) or self.absent_in(place):
            tree = self._work_tree(place.parent) or self._work_tree(place)
            path = place.relative_to(tree.top).as_posix() if tree else place.name
            raise NotCheckedOut(
                f"git tracks {path}, and has not checked all of it out",
                hint="add its folder with `git sparse-checkout add`, or run `git sparse-checkout disable`",
            )

    def _find_work_tree(self, folder: Path) -> WorkTree | None:
        if os.path.lexists(folder / ".git"):
            return self.work_tree(folder)
        return None if folder == folder.parent else self._work_tree(folder.parent)

    def _find_if_ignored(self, place: Path, top: Path | None) -> bool:
        if place in (top, place.parent) or not (tree := self._work_tree(place.parent)):
            return False
        self.watch(place.parent / ".gitignore")
        return tree.ignores(place) or self._is_ignored(place.parent, top)

    def _find_installed_around(self, folder: Path) -> list[set[Path]]:
        above = [] if folder == folder.parent else self._installed_around(folder.parent)
        return [*above, set(own)] if (own := self.installed_in(folder)) else above

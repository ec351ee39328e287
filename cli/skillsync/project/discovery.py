"""Finding the projects in a tree of folders."""

import os
from contextlib import suppress
from pathlib import Path

from skillsync.git.history import GitHistory
from skillsync.scope import PROJECT_FILE, Scope


def find_projects(top: Path) -> list[Path]:
    """The folders at or below `top` that have a project file, each before those inside it."""
    return [folder for folder in folders_of_tree(top) if os.path.isfile(folder / PROJECT_FILE)]


def folders_of_tree(top: Path) -> list[Path]:
    """`top` and the folders below it that are the repository's own, each before those inside it."""
    history = GitHistory(Scope(top))
    folders = []
    level = ["."]
    while level:  # a level at a time, so that git is asked once for each and ignored trees are never entered
        folders += [top / folder for folder in level]
        below = [f"{folder}/{name}" for folder in level for name in _subfolders(top / folder)]
        ignored = history.ignored(below)
        level = [folder for folder in below if folder not in ignored]
    return sorted(folders)


def _subfolders(folder: Path) -> list[str]:
    """The names of the subfolders that are part of this repository's own tree.

    Hidden folders are left out, because packages are installed there and one could bring a project file along.
    """
    with suppress(PermissionError, FileNotFoundError), os.scandir(folder) as entries:
        return [
            entry.name
            for entry in entries
            if entry.is_dir(follow_symlinks=False)
            and not entry.name.startswith(".")
            and entry.name != "node_modules"
            and not os.path.lexists(os.path.join(entry.path, ".git"))
        ]
    return []

"""Reads the files below a folder, with the content that its links and pointers stand for."""

import os
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Self

from msgspec import Struct

from skillsync_core.authoring.draft import marks_package
from skillsync_core.reading import git_content
from skillsync_core.reading.gate import Gate
from skillsync_core.reading.host import real_path
from skillsync_core.reading.ignoring import IGNORE_FILE, MAY_HOLD_SECRETS, IgnoreRules, ignore_rules
from skillsync_core.reading.places import INSTRUCTIONS
from skillsync_schemas.errors import Invalid
from skillsync_schemas.findings import Finding
from skillsync_schemas.formats.archive import File
from skillsync_schemas.limits import MAX_PATH_DEPTH, check_package_size

PRIVATE = "private"
"""The rule of a finding for a file that the gate kept out."""
_MOST_LINKED_FOLDERS = 1_000


def read_file(file: Path, shown: str, gate: Gate) -> File:
    """A regular file with its executable bit, and without our block. A pointer of git's gives its content."""
    info = file.stat()
    check_package_size(1, info.st_size)
    data = git_content.real_content(file.read_bytes(), shown, file)
    if file.name in INSTRUCTIONS:
        data = gate.host.owners_text(data, shown)
    modes = gate.bounds.git_modes
    # Windows has no executable bit, so there a `#!` line stands for it.
    if os.name == "nt" and file not in modes:
        return File(data, data.startswith(b"#!"))
    return File(data, bool(modes.get(file, info.st_mode) & stat.S_IXUSR))


def is_our_output(place: Path, gate: Gate) -> bool:
    """Whether skillsync wrote all that is at a place. The reader treats such a place as one that is not there."""
    if place.name in INSTRUCTIONS and os.path.isfile(place):
        data = place.read_bytes()
        return bool(data.strip()) and not gate.host.owners_text(data, place.name).strip()
    return gate.host.is_installed(place) and not gate.host.is_installed(gate.package)


def link_target(place: Path, git_modes: Mapping[Path, int]) -> Path | None:
    """Where a link leads, also one that git has written as text. None if the place is no link."""
    if place.is_symlink():
        return real_path(place)
    if stat.S_ISLNK(git_modes.get(place, 0)):
        return real_path(place.parent / os.fsdecode(place.read_bytes()))
    return git_content.text_link_target(place)


class FolderReader(Struct):
    """Collects the files of the package that the gate is for, by their paths in the package."""

    gate: Gate
    files: dict[str, File] = {}
    origins: dict[str, Path] = {}
    """Where each file really is."""
    findings: list[Finding] = []
    _size: int = 0
    _linked_folders: int = 0

    def read(self, paths: Iterable[str] | None = None) -> Self:
        """Read the whole folder, or only the files and folders at these paths in it."""
        root = self.gate.package
        ignore_file = root / IGNORE_FILE
        listed = self._follow(ignore_file, IGNORE_FILE, ()) if ignore_file.is_file() else None
        rules = ignore_rules(listed.read_bytes() if listed else b"")
        if paths is None:
            self._read_folder(root, "", rules, (root,))
        for path in paths or ():
            self._read_entry(real_path((root / path).parent) / Path(path).name, path, rules, (root,))
        return self

    def _read_folder(self, folder: Path, prefix: str, rules: IgnoreRules, above: tuple[Path, ...]) -> None:
        self.gate.host.watch(folder)
        if len(above) == 1 or not folder.is_relative_to(above[-2]):
            self.gate.host.expect([folder])
        self.gate.host.require_checked_out(folder)
        if git_content.is_absent_submodule(folder):
            raise git_content.absent_submodule(prefix or folder.name)
        for child in sorted(folder.iterdir()):
            self._read_entry(child, prefix + child.name, rules, above)

    def _read_entry(self, place: Path, path: str, rules: IgnoreRules, above: tuple[Path, ...]) -> None:
        gate = self.gate
        shown = path + "/" * os.path.isdir(place)
        if reason := rules.reason(shown):
            self.findings.append(Finding("left-out", shown, None, f"left out ({reason})"))
            return
        if rules.is_secret(shown):
            fix = f"if it holds none, put !/{shown} in {IGNORE_FILE}"
            self.findings.append(Finding(PRIVATE, shown, None, f"left out ({MAY_HOLD_SECRETS})", fix))
            return
        gate.host.watch(place)
        if not place.is_relative_to(gate.package):
            if reason := gate.refusal(place):
                self.findings.append(Finding(PRIVATE, shown, None, f"left out (a link leads {reason})"))
                return
        elif gate.is_ignored(place) and not rules.asks_for(shown):
            fix = f"to take it, commit it, or put !/{shown} in {IGNORE_FILE}"
            self.findings.append(Finding(PRIVATE, shown, None, "left out (git ignores it)", fix))
            return
        if (
            path in self.files
            or not (target := self._follow(place, path, above))
            or is_our_output(target, gate)
        ):
            return
        if target.is_dir():
            if len(above) > MAX_PATH_DEPTH:
                raise _refused(f"{path} is deeper than the limit of {MAX_PATH_DEPTH} levels")
            self._read_folder(target, f"{path}/", rules, (*above, target))
        elif target.is_file():
            self._size += target.stat().st_size
            check_package_size(len(self.files) + 1, self._size)
            self.files[path] = read_file(target, path, gate)
            self.origins[path] = target
        else:
            raise _refused(f"{path} is a special file, which a package cannot hold")

    def _follow(self, place: Path, path: str, above: tuple[Path, ...]) -> Path | None:
        """Where a link leads, or None if that is private. Anything else is its own answer."""
        if not (target := link_target(place, self.gate.bounds.git_modes)):
            return place
        self.gate.host.watch(target)
        if git_content.is_annexed(place, path):
            return target
        if reason := self.gate.refusal(target):
            if marks_package(path) or path == IGNORE_FILE:
                raise _refused(f"{path} is a link that leads {reason}")
            self.findings.append(Finding(PRIVATE, path, None, f"left out (it is a link that leads {reason})"))
            return None
        self.gate.host.require_checked_out(target)
        if not os.path.exists(target):
            if submodule := next(filter(git_content.is_absent_submodule, target.parents), None):
                raise git_content.absent_submodule(f"{submodule.name}, which {path} links into,")
            raise _refused(f"{path} is a link to something that does not exist")
        if any(folder.is_relative_to(target) for folder in above):
            raise _refused(f"{path} is a link to a folder that holds it")
        # Links between empty folders can multiply without ever reaching the limit on files.
        self._linked_folders += target.is_dir()
        if self._linked_folders > _MOST_LINKED_FOLDERS:
            raise _refused(f"{path} is one of over {_MOST_LINKED_FOLDERS:,} links to folders")
        return target


def _refused(message: str) -> Invalid:
    return Invalid(message, hint=f"copy the real file in, or list it in {IGNORE_FILE}", code="bad-path")

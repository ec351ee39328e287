"""Swapping staged files into place so that a crash at any point can be finished or undone.

Every old artifact is moved out before any new one is moved in, so an agent never sees two versions mixed.
Between those two halves the journal is renamed, which commits it: an interrupted swap is undone before that
point and finished after it. Neither way deletes anything that a user may have written in the meantime.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Literal

from skillsync.files import read_file, read_if_present, remove_file, remove_tree, rename, write_atomically
from skillsync.managed_files import Blanks, open_shared, without_marks
from skillsync.output import terminal
from skillsync.scope import PROJECT_FILE, PROJECT_FILES, Scope
from skillsync.state import backups
from skillsync.state.listing import Listing, list_files
from skillsync.state.places import ManagedPlaces, untrusted
from skillsync.state.receipt import RECEIPT, Receipt
from skillsync.state.records import Record, read_record
from skillsync.state.replacing import replace_file, rewrite_shared, unfinished_write
from skillsync.state.teardown import Teardown
from skillsync_core.adapters.base import Address
from skillsync_schemas.errors import Conflict
from skillsync_schemas.formats.archive import sha256
from skillsync_schemas.formats.model import Value
from skillsync_schemas.formats.project import ProjectFile

PREPARED = "journal.json"
COMMITTED = "journal-committed.json"


class Recovery(StrEnum):
    """How an interrupted change was settled."""

    ROLLED_BACK = "rolled back"
    FINISHED = "finished"


class Swap(Record, frozen=True, kw_only=True):
    """A folder or file that is moved out, and replaced by a staged one."""

    key: str
    staged: str
    """Nothing is there when the artifact is being removed."""
    retired: str


class Rewrite(Record, frozen=True, kw_only=True):
    """A file that must never be missing, and so is replaced in one step."""

    key: str
    staged: str
    before: str | None
    """The digest that it had when the plan was made."""


class Splice(Record, frozen=True, kw_only=True):
    """The sections that change in one shared file."""

    key: str
    scratch: str
    sections: dict[str, tuple[str | None, str | None]]
    """By section: the digest that its section had, and where its next text is staged."""
    blanks: Blanks = {}
    released: list[str] = []
    """The sections that lose our markers and tags. A step that has these changes no others."""

    def __post_init__(self) -> None:
        for section in (*self.sections, *self.released):
            Address.parse(section)  # a stored one may be damaged


class Journal(Record, frozen=True, kw_only=True):
    """All the steps of one change, which are written down before the first is taken."""

    format: Literal[1] = 1
    swaps: list[Swap] = []
    splices: list[Splice] = []
    rewrites: list[Rewrite] = []
    new_folders: list[str] = []
    our_folders: list[str] = []
    places: list[str] = []
    written_in: str = ""
    """These two are as in the next receipt, since skillsync.toml may not name every place until the end."""
    teardown: Teardown | None = None


def digest_of(data: bytes | None) -> str | None:
    return None if data is None else sha256(data)


def require_unchanged(scope: Scope, read: Mapping[str, bytes | None]) -> None:
    """Refuse to go on if someone has saved one of these project files since it was read."""
    for name, data in read.items():
        if read_if_present(scope.root / name) != data:
            raise _changed(scope.show(name))


def _changed(path: str) -> Conflict:
    return Conflict(
        f"{path} changed while skillsync was working, so it stopped", hint="run the command again"
    )


def run(
    scope: Scope, journal: Journal, seen: Mapping[str, Listing], read: Mapping[str, bytes | None]
) -> None:
    """Swap the staged files in, unless what the plan has `seen` and `read` has changed."""
    write_atomically(scope.state / PREPARED, journal.dump())
    for key in journal.new_folders:
        scope.at(key).mkdir(exist_ok=True)
    # Files go first and come back last, because a rule file points into its folder.
    for swap in reversed(journal.swaps):
        live = scope.at(swap.key)
        retired = os.path.join(scope.root, swap.retired)
        if os.path.lexists(live):
            rename(live, retired)
        if swap.key in seen and list_files(retired) != seen[swap.key]:
            raise _changed(scope.show(live))
    require_unchanged(scope, read)
    rename(scope.state / PREPARED, scope.state / COMMITTED)
    if unwritten := _Replay(scope, journal, COMMITTED).finish():
        raise _changed(unwritten[0])


def recover(scope: Scope) -> Recovery | None:
    """Settle an interrupted swap; say how, if there was one."""
    how = None
    scope = scope._replace(links_are_still=False)
    for name in (PREPARED, COMMITTED):
        if not (data := read_if_present(scope.state / name)):
            continue
        journal = read_record(Journal, data, scope.show(scope.state / name))
        project = ProjectFile.parse(read_if_present(scope.root / PROJECT_FILE) or b"")
        replay = _Replay(scope, journal, name, ManagedPlaces(scope, project, Receipt.load(scope), journal))
        replay.check()
        if name == PREPARED:
            replay.undo()
            how = Recovery.ROLLED_BACK
        else:
            for path in replay.finish():
                terminal.warn(f"you changed {path} after a command was interrupted, and your version is kept")
            if journal.teardown:
                terminal.say(f"The backup that `eject` made is in {journal.teardown.backup_folder}.")
            how = Recovery.FINISHED
    _clear_work(scope)
    return how


class _Replay(Value, frozen=True):
    """Finishes or undoes a journal. Each path of one that was found on disk is checked when it is used."""

    scope: Scope
    journal: Journal
    name: str
    places: ManagedPlaces | None = None
    """None for a journal that this command made."""

    def check(self) -> None:
        """Check every path once before anything moves, so that a refusal changes nothing."""
        journal = self.journal
        staged = [key for swap in journal.swaps for key in (swap.staged, swap.retired)]
        staged += [rewrite.staged for rewrite in journal.rewrites]
        for splice in journal.splices:
            staged += [splice.scratch, *(key for _, key in splice.sections.values() if key)]
            self._managed(splice.key, is_shared=True)
        for key in staged:
            self._staged(key)
        for swap in journal.swaps:
            self._managed(swap.key)
        for rewrite in journal.rewrites:
            self._project_file(rewrite.key)

    def _managed(self, key: str, *, is_shared: bool | None = None) -> Path:
        path = self.scope.at(key)
        if self.places:
            self.places.require(self.scope.key(path), is_shared=is_shared, named_in=self.name)
        return path

    def _staged(self, key: str) -> Path:
        if not self.places:
            return self.scope.root / key
        path = self.scope.at(key)
        if not self.scope.is_work_folder(path.parent):
            raise untrusted(key, self.name)
        return path

    def _project_file(self, key: str) -> Path:
        scope = self.scope
        ours = (*(scope.root / name for name in PROJECT_FILES), scope.state / RECEIPT)
        if self.places and not any(scope.key(path, follow=True) == key for path in ours):
            raise untrusted(key, self.name)
        return scope.at(key)

    def undo(self) -> None:
        for swap in self.journal.swaps:
            self._move_in(self._staged(swap.retired), swap.key)
        remove_file(self.scope.state / PREPARED)
        _clear_work(self.scope)
        self._remove_if_empty(self.journal.new_folders)

    def finish(self) -> list[str]:
        """Take the remaining steps. Returns the project files that were left, as the user has changed them."""
        journal = self.journal
        for splice in journal.splices:
            self._splice(splice)
        for swap in journal.swaps:
            self._move_in(self._staged(swap.staged), swap.key)
        unwritten = []
        for rewrite in journal.rewrites:
            staged = self._staged(rewrite.staged)
            live = self._project_file(rewrite.key)
            if staged.exists() and digest_of(read_if_present(live)) == rewrite.before:
                replace_file(staged, live)
            elif staged.exists():
                unwritten.append(self.scope.show(live))
        self._remove_if_empty(journal.our_folders)
        if journal.teardown:
            journal.teardown.run(self.scope, sparing=COMMITTED)
        remove_file(self.scope.state / COMMITTED)
        _clear_work(self.scope)
        self._remove_if_empty(journal.our_folders)
        return unwritten

    def _move_in(self, source: Path, key: str) -> None:
        if not os.path.lexists(source):
            return
        live = self._managed(key)
        if os.path.lexists(live):
            self._rescue(backups.Saved(key=key), live)
            rename(live, source.with_name(f"displaced-{os.urandom(4).hex()}"))
        live.parent.mkdir(parents=True, exist_ok=True)
        rename(source, live)

    def _splice(self, splice: Splice) -> None:
        """Work on the file as it is now, so that what was typed outside the block since the plan is kept."""
        live = self._managed(splice.key, is_shared=True)
        scratch = self._staged(splice.scratch)
        current = read_if_present(live)
        if (unfinished := unfinished_write(scratch)) is not None:
            if current and current != unfinished:
                self._rescue(backups.Saved(key=splice.key), current)
            rewrite_shared(live, unfinished, scratch)
            return
        if splice.released:
            if (
                current
                and (plain := without_marks(current, self.scope.show(live), splice.released)) != current
            ):
                rewrite_shared(live, plain, scratch)
            return
        shared = open_shared(current, self.scope.show(live), next(iter(splice.sections), ""))
        texts = {
            section: read_file(self._staged(staged)) if staged else None
            for section, (_, staged) in splice.sections.items()
        }
        result = shared.with_sections(texts, dict(splice.blanks))
        if result == current:
            return
        for section, (before, _) in splice.sections.items():
            if (text := shared.section(section)) and digest_of(text) != before and text != texts[section]:
                self._rescue(backups.Saved(key=splice.key, section=section), text)
        rewrite_shared(live, result, scratch)

    def _rescue(self, saved: backups.Saved, source: Path | bytes) -> None:
        scope = self.scope
        folder = backups.save(scope, [(saved, source)])
        terminal.warn(f"{scope.show(saved.key)} changed during a sync; that copy is in {scope.show(folder)}")

    def _remove_if_empty(self, folders: list[str]) -> None:
        for key in sorted(
            self.places.folders_among(folders) if self.places else folders, key=len, reverse=True
        ):
            with suppress(OSError):
                self.scope.at(key).rmdir()


def _clear_work(scope: Scope) -> None:
    for folder in scope.leftover_work():
        if folder.is_symlink():
            remove_file(folder)
        else:
            remove_tree(folder)
    for temporary in scope.state.glob(".*.tmp"):
        remove_file(temporary)

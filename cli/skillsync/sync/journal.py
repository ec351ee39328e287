"""Swapping staged files into place so that a crash at any point can be finished or undone.

Every old unit is moved out before any new one is moved in, so an agent never sees two versions mixed.
Between those two halves the journal is renamed, which commits it: an interrupted swap is undone before that
point and finished after it. Neither way deletes anything that a user may have written in the meantime.
"""

import os
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from skillsync import terminal
from skillsync.files import read_if_present, write_atomically, write_new
from skillsync.project.scope import Scope
from skillsync.shared import Blanks, open_shared
from skillsync.sync import backups
from skillsync.sync.disk import Listing, list_files
from skillsync.sync.receipt import Record, read_record
from skillsync_schemas.errors import Conflict
from skillsync_schemas.formats.archive import sha256

PREPARED, COMMITTED = "journal.json", "journal-committed.json"


class Swap(Record):
    key: str
    staged: str
    """Nothing is there when the unit is being removed."""
    retired: str


class Rewrite(Record):
    """A file that must never be missing, and so is replaced in one step."""

    key: str
    staged: str
    before: str | None
    """The digest that it had when the plan was made."""


class Splice(Record):
    key: str
    scratch: str
    sections: dict[str, tuple[str | None, str | None]]
    """By section: the digest that its section had, and where its next text is staged."""
    blanks: Blanks = {}


class Journal(Record):
    format: Literal[1] = 1
    swaps: list[Swap] = []
    splices: list[Splice] = []
    rewrites: list[Rewrite] = []
    new_folders: list[str] = []
    our_folders: list[str] = []


def digest_of(data: bytes | None) -> str | None:
    return None if data is None else sha256(data)


def run(scope: Scope, journal: Journal, seen: dict[str, Listing]) -> None:
    write_atomically(scope.state / PREPARED, journal.model_dump_json().encode())
    for key in journal.new_folders:
        scope.at(key).mkdir(exist_ok=True)
    # Files go first and come back last, because a rule file points into its folder.
    for swap in reversed(journal.swaps):
        live, retired = scope.at(swap.key), scope.at(swap.retired)
        if os.path.lexists(live):
            os.rename(live, retired)
        if swap.key in seen and list_files(retired) != seen[swap.key]:
            raise Conflict(f"{scope.show(live)} changed while skillsync was working", hint="run it again")
    os.rename(scope.state / PREPARED, scope.state / COMMITTED)
    _finish(scope, journal)


def recover(scope: Scope) -> str | None:
    """Settle an interrupted swap; say how, if there was one."""
    how, scope = None, replace(scope, links_are_still=False)
    for name, settle, verb in ((PREPARED, _undo, "rolled back"), (COMMITTED, _finish, "finished")):
        if data := read_if_present(scope.state / name):
            settle(scope, read_record(Journal, data, scope.show(scope.state / name)))
            how = verb
    _clear_work(scope)
    return how


def _undo(scope: Scope, journal: Journal) -> None:
    for swap in journal.swaps:
        _move_in(scope, scope.at(swap.retired), swap.key)
    (scope.state / PREPARED).unlink()
    _tidy(scope, journal.new_folders)


def _finish(scope: Scope, journal: Journal) -> None:
    for splice in journal.splices:
        _splice(scope, splice)
    for swap in journal.swaps:
        _move_in(scope, scope.at(swap.staged), swap.key)
    for rewrite in journal.rewrites:
        staged, live = scope.at(rewrite.staged), scope.at(rewrite.key)
        # If the user has changed it since, theirs stands, and the next plan starts from it.
        if staged.exists() and digest_of(read_if_present(live)) == rewrite.before:
            _replace(staged, live)
    _tidy(scope, journal.our_folders, keep_work=True)
    (scope.state / COMMITTED).unlink()
    _tidy(scope, journal.our_folders)


def _move_in(scope: Scope, source: Path, key: str) -> None:
    if not os.path.lexists(source):
        return
    live = scope.at(key)
    if os.path.lexists(live):
        _rescue(scope, backups.Saved(key=key), live)
        os.rename(live, source.with_name(f"displaced-{os.urandom(4).hex()}"))
    live.parent.mkdir(parents=True, exist_ok=True)
    os.rename(source, live)


def _splice(scope: Scope, splice: Splice) -> None:
    """Work on the file as it is now, so that what was typed outside the block since the plan is kept."""
    live, scratch = scope.at(splice.key), scope.at(splice.scratch)
    current = read_if_present(live)
    shared = open_shared(current, scope.show(live), next(iter(splice.sections)))
    texts = {
        package: scope.at(staged).read_bytes() if staged else None
        for package, (_, staged) in splice.sections.items()
    }
    result = shared.with_sections(texts, dict(splice.blanks))
    if result == current:
        return
    for package, (before, _) in splice.sections.items():
        if (section := shared.section(package)) and digest_of(section) != before:
            _rescue(scope, backups.Saved(key=splice.key, section=package), section)
    if result is None:
        live.unlink()
    else:
        scratch.unlink(missing_ok=True)
        write_new(scratch, result, durable=True)
        _replace(scratch, live)


def _replace(staged: Path, live: Path) -> None:
    if live.exists():
        shutil.copymode(live, staged)
    os.replace(staged, live)


def _rescue(scope: Scope, saved: backups.Saved, source: Path | bytes) -> None:
    folder = backups.save(scope, [(saved, source)])
    terminal.warn(f"{scope.show(saved.key)} changed during a sync; that copy is in {scope.show(folder)}")


def _tidy(scope: Scope, folders: list[str], *, keep_work: bool = False) -> None:
    if not keep_work:
        _clear_work(scope)
    for key in sorted(folders, key=len, reverse=True):
        with suppress(OSError):  # it is not empty
            scope.at(key).rmdir()


def _clear_work(scope: Scope) -> None:
    for folder in scope.leftover_work():
        if folder.is_symlink():
            folder.unlink()
        else:
            shutil.rmtree(folder, ignore_errors=True)
    for temporary in scope.state.glob(".*.tmp"):
        temporary.unlink()

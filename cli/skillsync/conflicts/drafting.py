"""Making drafts of conflicting files, and reading what the user made of them, for `resolve` and `import --refresh`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from skillsync.state.drafts import Draft, DraftFolder
from skillsync_core.merge.files import FileMerge
from skillsync_core.merge.repeating import repeat_edits
from skillsync_schemas.errors import Conflict

Opener = Callable[[Path, Sequence[bytes] | None], object]
"""Lets the user edit a draft, and says whether to go on. It gets the three sides unless the draft has been edited."""


@dataclass(frozen=True)
class DraftUse:
    """A draft, and the conflicts that it settles."""

    draft: Draft
    conflicts: list[FileMerge] = field(default_factory=list)


def prepare_drafts(
    folder: DraftFolder, conflicts: Sequence[FileMerge], *, dry_run: bool = False
) -> list[DraftUse]:
    """One draft for each set of text files with the same conflicting lines. Earlier ones that still fit are kept."""
    earlier = folder.load()
    uses: dict[str, DraftUse] = {}
    new: dict[str, Draft] = {}
    for conflict in (each for each in conflicts if each.is_editable):
        found = _fitting_draft(folder, earlier, conflict)
        draft = found[0] if found else new.get(conflict.signature)
        if not draft:
            draft = new[conflict.signature] = Draft(
                name=folder.new_name(PurePosixPath(conflict.path).name, list(new.values())),
                copy_of=conflict.path,
                signature=conflict.signature,
                original=conflict.marked.decode("latin-1"),
            )
            if not dry_run:
                folder.add(draft, conflict.with_our_line_endings(conflict.marked))
        uses.setdefault(draft.name, DraftUse(draft)).conflicts.append(conflict)
    return list(uses.values())


def open_drafts(folder: DraftFolder, uses: Sequence[DraftUse], open_draft: Opener) -> None:
    for use in uses:
        conflict = use.conflicts[0]
        is_untouched = folder.text(use.draft) == conflict.marked
        if not open_draft(folder.file(use.draft), conflict.texts if is_untouched else None):
            break


def read_draft(
    folder: DraftFolder, conflict: FileMerge, hint: str, *, code: str
) -> tuple[Draft, bytes] | None:
    """The draft that settles a conflict, and the file's content by it. `hint` is for one that still has a marker."""
    if not (found := _fitting_draft(folder, folder.load(), conflict)):
        return None
    draft, text = found
    if line := conflict.first_marker(folder.text(draft)):
        message = f"{folder.scope.show(folder.file(draft))}:{line} still has a conflict marker"
        raise Conflict(message, hint=hint, code=code)
    return draft, conflict.with_our_line_endings(text)


def _fitting_draft(
    folder: DraftFolder, drafts: Sequence[Draft], conflict: FileMerge
) -> tuple[Draft, bytes] | None:
    """The draft with this file's conflicting lines, and the file with the changes that were made in it.

    Only those changes are taken from the draft, so a later edit or version is kept where it touches other lines.
    """
    if not conflict.is_editable:
        return None
    same = [
        draft
        for draft in reversed(drafts)
        if draft.signature == conflict.signature or draft.original_bytes == conflict.marked
    ]
    for draft in sorted(same, key=lambda draft: draft.copy_of != conflict.path):
        text, is_complete = repeat_edits(draft.original_bytes, folder.text(draft), conflict.marked)
        # Another agent's copy does without a change to lines that it lacks, such as a vendor's own header.
        if is_complete or (draft.copy_of != conflict.path and not conflict.first_marker(text)):
            return draft, text
    return None

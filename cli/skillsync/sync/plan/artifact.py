"""Planning one artifact: deciding for each of its files, and merging the user's edits."""

from collections import defaultdict
from collections.abc import Mapping

from skillsync.state.receipt import Artifact, Fingerprint, PackagePin
from skillsync.sync.plan.file_actions import FileAction, decide, in_the_way
from skillsync.sync.plan.model import Change, Installed, PlanOptions
from skillsync_core.adapters.base import WHOLE
from skillsync_schemas.errors import Conflict
from skillsync_schemas.formats.archive import File
from skillsync_schemas.formats.model import Value
from skillsync_schemas.formats.sources import Git

_OVERRIDDEN = {
    FileAction.KEEP_EDIT: FileAction.WRITE,
    FileAction.MERGE: FileAction.WRITE,
    FileAction.KEEP_ORPHAN: FileAction.DELETE,
}
"""What `--force` or a recall does in place of keeping an edit."""


class ArtifactPlan(Value, frozen=True):
    """The change to one artifact, and the names of the user's files in it."""

    change: Change
    edited: list[str] = []
    merged: list[str] = []
    kept: list[str] = []


class ArtifactPlanner(Value, frozen=True):
    """Plans the artifacts of one package. It raises an error where the package has to be held back."""

    installed: Installed
    options: PlanOptions
    package: str

    @property
    def is_forced(self) -> bool:
        return self.package in self.options.force

    def plan(
        self,
        artifact: Artifact,
        wanted: Mapping[str, Fingerprint],
        written: Artifact | None,
        *,
        drops_edits: bool,
    ) -> ArtifactPlan:
        """Plan the step from `written` to `wanted`. With `drops_edits`, as in a recall, edits go to a backup.

        After a move, `written` may be at another place. The artifact then starts as a copy of what is there.
        """
        last = written.files if written else {}
        present = written or artifact
        found = self.installed.files_at(present.place)
        names = defaultdict(list)
        discards_edits = False
        for name in sorted(wanted.keys() | last.keys()):
            action = decide(wanted.get(name), last.get(name), found.get(name))
            if (self.is_forced or drops_edits) and action in _OVERRIDDEN:
                action = _OVERRIDDEN[action]
                discards_edits = True
            names[action].append(name)

        writes: dict[str, File | None] = dict.fromkeys(names[FileAction.WRITE])
        if present.place != artifact.place:
            writes |= dict.fromkeys(wanted.keys() & {*names[FileAction.LEAVE], *names[FileAction.ADOPT]})
            writes |= {
                name: edit.ours
                for name in names[FileAction.KEEP_EDIT]
                if (edit := self.installed.merges.get((artifact.place, name)))
            }
        if written:
            writes |= {name: self._merge(artifact, written, name) for name in names[FileAction.MERGE]}
        discards_edits |= any(
            (artifact.place, name) in self.options.resolved for name in names[FileAction.MERGE]
        )
        deletes = names[FileAction.DELETE]
        staying = found.keys() - deletes - writes.keys()
        change = Change(
            artifact,
            written,
            self.options.scope.root / present.key,
            writes,
            deletes,
            is_removal=not wanted and not staying,
            needs_backup=discards_edits,
        )
        if foreign := names[FileAction.REFUSE] + in_the_way(writes, staying - wanted.keys()):
            change = self._replacing_foreign(change, foreign)
        kept = names[FileAction.KEEP_ORPHAN] if wanted else sorted(staying)
        return ArtifactPlan(change, names[FileAction.KEEP_EDIT], names[FileAction.MERGE], kept)

    def plan_move(self, artifact: Artifact, written: Artifact) -> list[ArtifactPlan]:
        """Plan taking an artifact to its place under the package's new name, with the user's edits and files."""
        arrival = self.plan(artifact, artifact.files, written, drops_edits=False)
        removal = Change(
            written,
            written,
            self.options.scope.root / written.key,
            deletes=sorted(self.installed.files_at(written.place)),
            is_removal=True,
            needs_backup=arrival.change.needs_backup,
        )
        # The new place was empty, so what a backup has to keep is at the old one.
        arrival = arrival.replace(change=arrival.change.replace(needs_backup=False))
        return [arrival, ArtifactPlan(removal)]

    def _replacing_foreign(self, change: Change, foreign: list[str]) -> Change:
        """The change with someone else's files replaced, which needs `--force`."""
        if not self.is_forced:
            place = self.show(change.artifact, foreign[0] if change.written else "")
            raise Conflict(
                f"{place} already exists and skillsync did not write it", hint=self._foreign_hint(change)
            )
        change = change.replace(writes=dict.fromkeys(change.artifact.files), needs_backup=True)
        if change.written:
            return change.replace(deletes=[*change.deletes, *foreign])
        return change.replace(start_from=None, deletes=[])  # their skill goes whole, not mixed with ours

    def _foreign_hint(self, change: Change) -> str:
        """What to do about someone else's file. Another name helps only where the whole place is taken."""
        replace = f"{self._force_command} replaces it and keeps a backup"
        if change.written:
            return f"the new version has a file there, so rename yours and pull again; or {replace}"
        rename = change.artifact.pin.add_as_command(self.options.scope.flag)
        return f"if it is an old copy of {self.package}, {replace}; if it is something else, keep both with `{rename}`"

    def _merge(self, artifact: Artifact, written: Artifact, name: str) -> File:
        file = self.installed.merges.get((artifact.place, name))
        resolved = self.options.resolved
        if file and (merged := resolved[file.id] if file.id in resolved else file.automatic()) is not None:
            return file.as_file(merged)
        reason = f"conflicts with {artifact.pin.folder or _version_of(artifact.pin)}"
        if file and file.base_error:
            reason = f"cannot be merged without {_version_of(written.pin)} ({file.base_error})"
        hint = f"take the new version, with a backup of yours, using {self._force_command}"
        if file:
            hint = (
                f"merge the two with `skillsync resolve {self.package}{self.options.scope.flag}`, "
                "adding --ours to keep your lines or --theirs to take the new ones"
            )
        raise Conflict(f"your edit of {self.show(written, name)} {reason}", hint=hint)

    def show(self, artifact: Artifact, name: str = "") -> str:
        """The artifact, or one file of it, as messages name it."""
        path = self.options.scope.show(artifact.key)
        if artifact.entry_name:
            return f"{path} ({artifact.entry_name})"
        found = self.installed.files_at(artifact.place)
        return f"{path}/{name}" if name or (found and WHOLE not in found) else path

    @property
    def _force_command(self) -> str:
        return f"`skillsync pull --force {self.package}{self.options.scope.flag}`"


def _version_of(pin: PackagePin) -> str:
    if pin.folder:
        return f"the earlier content of {pin.folder}"
    return f"commit {pin.source.commit[:7]}" if isinstance(pin.source, Git) else f"version {pin.version}"

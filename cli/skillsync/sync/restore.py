"""Putting a backup back."""

import os
from pathlib import Path

from skillsync.project.scope import Scope
from skillsync.sync.apply import apply
from skillsync.sync.backups import Backup
from skillsync.sync.disk import Disk
from skillsync.sync.plan import Change, Plan, Render
from skillsync.sync.receipt import Origin, Receipt, Unit
from skillsync_schemas.adapters.base import WHOLE
from skillsync_schemas.formats.archive import File, sha256


def restore(scope: Scope, folder: Path, backup: Backup, render: Render) -> Path | None:
    """The receipt goes back with the files. Returns the backup of what was there, so this too can be undone."""
    receipt, disk = Receipt.load(scope), Disk(scope)
    units, changes = {unit.id: unit for unit in receipt.units}, []
    for saved in backup.saved:
        source = scope.at(scope.key(folder / "files" / saved.name))
        origin = Origin.model_construct(name="", version="", digest=sha256(b""), alias="")
        place = Unit(
            key=saved.key,
            shape="section" if saved.section else "folder",
            origin=origin,
            files={},
            section=saved.section or "",
        )
        change = Change(place, units.pop(place.id, None), source)
        if saved.section:
            change.writes[WHOLE] = File(scope.at(scope.key(source, follow=True)).read_bytes())
        change.backup = bool(disk.names(place)) if saved.section else os.path.lexists(scope.at(saved.key))
        changes.append(change)
        if saved.written:
            units[place.id] = saved.written
    restored = receipt.model_copy(update={"units": list(units.values())})
    return apply(scope, Plan([], changes, restored), disk, render, {})

"""Recognising committed files as ours when the lock moves before any pull has recorded them."""

from collections.abc import Sequence

from skillsync.sync.disk import Disk
from skillsync.sync.receipt import Origin, Receipt
from skillsync.sync.wanted import Renderer
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.lock import Lock
from skillsync_schemas.formats.project import ProjectFile


def adopt_earlier(
    receipt: Receipt,
    earlier: Sequence[Lock],
    project: ProjectFile,
    wanted: set[Origin],
    renderer: Renderer,
    disk: Disk,
) -> Receipt:
    """After a fresh clone or a branch switch, what is on disk may be exactly what the earlier lock gave."""
    units = {unit.id: unit for unit in receipt.units}
    known = {unit.origin for unit in receipt.units} | wanted
    for package in (package for lock in earlier for package in lock.packages):
        origin = renderer.origin(package).model_copy(update={"alias": project.installed_name(package.name)})
        if origin in known:
            continue
        try:
            for unit in renderer.describe(origin).units:
                found = disk.fingerprints(unit, unit.files)
                if all(name in found and found[name].text == file.text for name, file in unit.files.items()):
                    units[unit.id] = unit
        except SkillsyncError:
            continue  # without that version, its files are treated as anyone else's
    return receipt.model_copy(update={"units": list(units.values())})

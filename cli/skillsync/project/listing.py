"""A project's packages, with what is installed of each."""

from collections import defaultdict

from skillsync.project.selection import Selection
from skillsync.state.receipt import Receipt
from skillsync.state.stamp import ListedPackage, PersonalChoice, SharedPackage
from skillsync_schemas.formats.project import ProjectFile


def list_packages(selection: Selection, receipt: Receipt) -> list[ListedPackage]:
    packages = selection.packages
    needed_by = defaultdict(list)
    for name, package in packages.items():
        for dependency in package.dependencies:
            needed_by[dependency].append(name)
    rows = []
    for name, package in packages.items():
        installed = receipt.packages.get(name)
        rows.append(
            ListedPackage(
                package=name,
                version=package.pin.version,
                kind=(installed and installed.kind) or None,
                name=package.pin.alias,
                installed=installed.version if installed else None,
                needed_by=needed_by[name],
                paths=installed.paths if installed else [],
                source=package.pin.source.label,
                source_kind=package.pin.source.kind,
                scope=package.pin.placement.scope,
                personal=_personal_choice(selection, name),
            )
        )
    return rows


def shared_packages(selection: Selection, project: ProjectFile) -> dict[str, SharedPackage]:
    """What everyone gets, as it is compared with the registry's requirements."""
    packages = {}
    for name, package in selection.shared.items():
        placement = package.pin.placement
        lacks_a_target = bool(placement.targets) and not set(placement.targets) >= set(project.targets)
        is_limited = bool(placement.scope or placement.globs) or lacks_a_target
        personal = _personal_choice(selection, name)
        packages[name] = SharedPackage(
            package.pin.version, package.pin.source.label, is_limited, personal, list(package.dependencies)
        )
    return packages


def _personal_choice(selection: Selection, name: str) -> PersonalChoice | None:
    if name in selection.disabled:
        return PersonalChoice.DISABLED
    if name in selection.personal:
        return PersonalChoice.REPLACED if name in selection.shared else PersonalChoice.ADDED
    return None

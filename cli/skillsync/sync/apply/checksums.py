"""Planning the change to `skillsync.sums/`, which is swapped in along with the files that it describes."""

from collections.abc import Collection, Mapping

from skillsync.scope import CHECKSUMS_FOLDER, Scope
from skillsync.state.checksums import SIGNATURE, PackageSums, file_name, package_of_file
from skillsync.state.receipt import Artifact
from skillsync.sync.inputs import PlanInputs
from skillsync.sync.installed.disk import Disk
from skillsync.sync.plan.model import Change
from skillsync.sync.render.package_sums import package_sums
from skillsync.sync.render.rendering import RenderedPackage
from skillsync_core.adapters.base import WHOLE
from skillsync_schemas.errors import Invalid, SkillsyncError
from skillsync_schemas.formats.archive import File

_FOLDER = Artifact.at(CHECKSUMS_FOLDER)


def plan_checksums(inputs: PlanInputs, held: Collection[str], *, is_installing: bool) -> Change | None:
    """The change that brings the checksums up to date, if one is needed. Raises an error if it cannot be made.

    The `held` packages keep their checksums, as they keep their files.
    """
    workspace = inputs.workspace
    scope = workspace.scope
    shared = inputs.selection.shared
    results = (inputs.rendered.get(package.pin) for package in shared.values())
    # A package that is recalled or out of reach was not rendered, and keeps the checksums that it has.
    rendered = [package for package in results if package and not package.error]
    if scope.is_global or _are_ignored(inputs, rendered):
        return plan_removal(scope, inputs.disk)

    saved = saved_checksums(inputs.disk)
    # If every pull began the folder, each colleague's untracked copy would be in the way of the committed one.
    is_asked = workspace.shared.is_relocked or (
        is_installing and (inputs.options.force or workspace.receipt.held or workspace.shared.unsaved())
    )
    if not saved and not is_asked:
        return None
    writes = {}
    for package in (each for each in rendered if each.pin.name not in held):
        name = package.pin.name
        data = package_sums(workspace, package).dump()
        if data != saved.get(name, b"").replace(b"\r\n", b"\n"):
            _refuse_newer_format(saved.get(name, b""), name)
            writes[file_name(name)] = File(data)
    is_list_complete = not workspace.staleness and not any(package.error for package in shared.values())
    unwanted = saved.keys() - shared.keys() if is_list_complete else set()
    if writes and WHOLE in inputs.disk.names(_FOLDER):
        raise Invalid("it is a file or a link, and has to be a folder")
    return _change(scope, inputs.disk, writes, unwanted)


def plan_removal(scope: Scope, disk: Disk) -> Change | None:
    """The change that takes all the checksums out, if there are any."""
    return _change(scope, disk, {}, saved_checksums(disk))


def saved_checksums(disk: Disk) -> dict[str, bytes]:
    """The files of ours in the folder, by package."""
    packages = {name: package_of_file(name) for name in disk.names(_FOLDER)}
    files = {package: disk.read(_FOLDER, name) for name, package in packages.items() if package}
    return {package: file.data for package, file in files.items() if file and SIGNATURE.encode() in file.data}


def _are_ignored(inputs: PlanInputs, rendered: Collection[RenderedPackage]) -> bool:
    """Whether the project keeps its installed files out of git, by its setting or by lines of its own."""
    if inputs.workspace.project.gitignore:
        return True
    # A clone has a folder source, and only the checksums tell it that the ignored copies are not missing.
    if any(package.pin.folder for package in rendered):
        return False
    artifacts = [each for package in rendered for each in package.artifacts if not each.is_personal]
    # A shared file is committed for its owner's text, and so says nothing either way.
    paths = {each.git_path for each in artifacts if not each.is_shared}
    return bool(paths) and inputs.workspace.history.ignored_for_everyone(sorted(paths)) == paths


def _refuse_newer_format(data: bytes, package: str) -> None:
    """Raise an error for a later client's file. Any other that cannot be read is simply written again."""
    try:
        PackageSums.parse(data, package)
    except SkillsyncError as error:
        if error.code == "newer-format":
            raise


def _change(scope: Scope, disk: Disk, writes: Mapping[str, File], unwanted: Collection[str]) -> Change | None:
    deletes = sorted(map(file_name, unwanted))
    if not writes and not deletes:
        return None
    disk.require_writable(_FOLDER)
    is_emptied = not writes and set(deletes) == set(disk.names(_FOLDER))
    return Change(_FOLDER, None, scope.root / CHECKSUMS_FOLDER, writes, deletes, is_removal=is_emptied)

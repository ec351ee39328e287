"""Planning how skillsync leaves a project. Like any planning, it never prompts or writes."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from skillsync.eject.marked_sections import marked_sections
from skillsync.eject.report import EjectReport, describe_eject
from skillsync.scope import KeyIndex
from skillsync.state.places import state_folder_identity
from skillsync.state.receipt import Artifact, Place
from skillsync.state.teardown import Teardown
from skillsync.sync.apply.checksums import plan_removal
from skillsync.sync.inputs import PlanInputs
from skillsync.sync.installed.blanks import with_committed_blanks
from skillsync.sync.installed.committed import repository_files
from skillsync.sync.installed.own_copies import with_backups
from skillsync.sync.plan.model import Change, Plan
from skillsync.sync.render.layout import IGNORE_FILES
from skillsync_core.supplied import SUPPLIED
from skillsync_schemas.errors import SkillsyncError


def plan_eject(inputs: PlanInputs, *, remove: bool) -> tuple[Plan, EjectReport]:
    """The plan that leaves the installed files to the user, or with `remove` takes them out."""
    scope = inputs.workspace.scope
    installed = _installed(inputs)
    warnings = list(_check_packages(inputs, installed, remove=remove))
    recalled = inputs.notices.recalled
    pins = dict.fromkeys(artifact.pin for _, artifact in installed if artifact.pin in recalled)
    warnings += [f"{pin.name} {pin.version} {recalled[pin]}, so it is taken out" for pin in pins]
    warnings += map(str, inputs.notices.unknown)
    changes = []
    staying = []
    for package, artifact in installed:
        # Our own hooks run skillsync, and the ignore lines are for files that a pull could make again.
        goes = remove or package in SUPPLIED or artifact.pin in recalled or _is_ignore_list(inputs, artifact)
        change = _removal(inputs, artifact) if goes else None
        changes += [change] if change else []
        staying += [] if change and change.is_removal else [artifact]
    changes = with_backups(changes, inputs.receipt.adopted)
    changes += filter(None, [plan_removal(scope, inputs.disk)])
    released = list(filter(_is_marked, staying))
    for artifact in (*released, *(change.artifact for change in changes)):
        inputs.disk.require_writable(artifact)

    personal = {each.git_path for each in staying if each.is_personal}
    update = {
        "folders": _our_folders(inputs, [change.artifact.key for change in changes]),
        "places": inputs.record.places.holding(artifact for _, artifact in installed),
        "written_in": state_folder_identity(scope),
    }
    teardown = Teardown.of(scope, sorted(personal))
    receipt = with_committed_blanks(inputs.workspace.history, inputs.disk, inputs.receipt, changes)
    plan = Plan([], changes, receipt.replace(**update), [], warnings, released, teardown)
    return plan, describe_eject(inputs, plan, staying)


def _is_marked(artifact: Artifact) -> bool:
    return artifact.is_shared and not artifact.entry_name


def _is_ignore_list(inputs: PlanInputs, artifact: Artifact) -> bool:
    scope = inputs.workspace.scope
    return artifact.is_shared and scope.root / artifact.key in [
        (scope.root / name).resolve() for name in IGNORE_FILES
    ]


def _installed(inputs: PlanInputs) -> list[tuple[str, Artifact]]:
    """The package and artifact for all that is ours and is on disk."""
    disk = inputs.disk
    wanted = [artifact for package in inputs.wanted for artifact in package.artifacts]
    marked = marked_sections(inputs.workspace, [*wanted, *inputs.receipt.artifacts])
    found: dict[Place, tuple[str, Artifact]] = {artifact.place: (name, artifact) for name, artifact in marked}
    # Without a receipt, as in a fresh clone, the content shows what is ours.
    adopted = [each for each in wanted if each.place in found or disk.unchanged(each) == each.files.keys()]
    found |= {each.place: (each.pin.name, each) for each in (*adopted, *inputs.receipt.artifacts)}
    sources = KeyIndex(inputs.selection.source_keys)
    return [
        (package, artifact)
        for _, (package, artifact) in sorted(found.items())
        if disk.names(artifact) and not sources.overlapping(artifact.key)
    ]


def _check_packages(
    inputs: PlanInputs, installed: Sequence[tuple[str, Artifact]], *, remove: bool
) -> Iterator[str]:
    """Yield a warning for each package that is not as the lock says. Raise an error if its files cannot be told."""
    scope = inputs.workspace.scope
    ours = {artifact.place for _, artifact in installed}
    recorded = {artifact.pin.name for artifact in inputs.receipt.artifacts}
    for package in (each for each in inputs.wanted if each.pin.name not in SUPPLIED):
        name = package.pin.name
        if remove and package.error and name not in recorded:
            raise SkillsyncError(
                f"there is no record of which files belong to {name}, and {package.error.message}",
                hint=f"try again when it can be fetched, or leave its files with `skillsync eject{scope.flag}`",
            )
        others = [
            each for each in package.artifacts if each.place not in ours and not _is_ignore_list(inputs, each)
        ]
        if present := [scope.show(each.key) for each in others if inputs.disk.names(each)]:
            yield f"left {', '.join(present)} alone: nothing shows that it came from {name}"
        elif others and not remove:
            yield f"{name} is not fully installed; to keep all of it, run `skillsync pull{scope.flag}` first"


def _removal(inputs: PlanInputs, artifact: Artifact) -> Change | None:
    """The change that takes an artifact out, or None if all that is there is the user's own."""
    workspace = inputs.workspace
    disk = inputs.disk
    found = set(disk.names(artifact))
    # The user's own rules may be in the folder that holds a skill's files for Cursor.
    own = {name for name in found - artifact.files.keys() if name.lower().endswith(".mdc")}
    if not _is_marked(artifact):
        own |= repository_files(workspace.history, workspace.project, disk, artifact, None)
    if not (deletes := found - own):
        return None
    return Change(
        artifact,
        artifact if artifact.files else None,
        workspace.scope.root / artifact.key,
        deletes=sorted(deletes),
        is_removal=not own,
        needs_backup=bool(deletes - disk.unchanged(artifact)),
    )


def _our_folders(inputs: PlanInputs, keys: Iterable[str]) -> list[str]:
    """The folders to remove if they end up empty: those that we made, and those that git made for our files."""
    made = set(inputs.receipt.folders)
    folders = set(made)
    for key in keys:
        parents = {str(parent) for parent in PurePosixPath(key).parents[:-1]}
        if made.isdisjoint(parents) and inputs.workspace.history.is_committed(key):
            folders |= parents
    return sorted(folders)

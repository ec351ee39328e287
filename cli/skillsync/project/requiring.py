"""Keeping a project's files in line with what its registry requires, when a command changes them."""

import shlex
from collections.abc import Collection, Sequence

from skillsync.policy.required_packages import RequiredPackage
from skillsync.policy.shortfalls import Lack, Shortfall, demand, find_shortfalls, label, with_dependencies
from skillsync.project import editing
from skillsync.project.listing import shared_packages
from skillsync.project.selection import select_packages
from skillsync.project.workspace import Workspace
from skillsync.state.receipt import PackagePin
from skillsync.state.stamp import SharedPackage
from skillsync_core.allowed_sources import source_address
from skillsync_schemas.errors import Conflict, Forbidden, SkillsyncError

_MENDABLE = (Lack.MISSING, Lack.WRONG_VERSION, Lack.LIMITED)
"""What a change of the project's entry can put right."""
_DEMANDS = {
    Lack.WRONG_VERSION: "the project cannot have another version",
    Lack.LIMITED: "it has to apply in the whole project, for all of its agents",
    Lack.OTHER_SOURCE: "it has to come from the project's registry",
}


def fetch_required(workspace: Workspace) -> list[RequiredPackage]:
    """What is required of the project. If the registry does not say, it is what it said at the last pull."""
    if not workspace.required_as:
        return []
    pins = [PackagePin.of(each, workspace.project) for each in workspace.lock.packages if not each.registry]
    return list(workspace.checker().check(pins).required)


def _renamed(workspace: Workspace, required: Sequence[RequiredPackage]) -> list[RequiredPackage]:
    """The requirements under the names that this command has given their packages."""
    moved = workspace.shared.moved
    return [each._replace(package=moved.get(each.package, each.package)) for each in required]


def _with_their_dependencies(
    workspace: Workspace, required: Sequence[RequiredPackage]
) -> list[RequiredPackage]:
    return with_dependencies(_renamed(workspace, required), _packages(workspace)) if required else []


def _packages(workspace: Workspace) -> dict[str, SharedPackage]:
    return shared_packages(select_packages(workspace), workspace.project)


def shortfalls(workspace: Workspace, required: Sequence[RequiredPackage]) -> dict[str, Shortfall]:
    """By package: the requirements that the project does not meet as it now stands."""
    if not required:
        return {}
    found = find_shortfalls(_renamed(workspace, required), _packages(workspace), workspace.scope.flag)
    return {each.package: each for each in found}


def bring_in(workspace: Workspace, required: Sequence[RequiredPackage], typed: Collection[str] = ()) -> None:
    """Change the project so that it meets each requirement, and leave a note of that in the workspace.

    What was just `typed` is refused if it does not meet one, and is never changed.
    """
    unmet = shortfalls(workspace, required)
    for each in _with_their_dependencies(workspace, required):
        if each.package in typed and each.package in unmet and unmet[each.package].state in _DEMANDS:
            raise _refusal(workspace, each, _DEMANDS[unmet[each.package].state])
    tried: set[str] = set()
    # Meeting one requirement can meet another, or bring in dependencies that have to be checked in turn.
    while waiting := [
        each for each in unmet.values() if each.state in _MENDABLE and each.package not in tried
    ]:
        tried.add(waiting[0].package)
        _meet(workspace, required, waiting[0])
        unmet = shortfalls(workspace, required)


def _meet(workspace: Workspace, required: Sequence[RequiredPackage], shortfall: Shortfall) -> None:
    """Make the smallest change that ends one shortfall. If none can be locked, the project stays as it is."""
    files = workspace.shared
    before = files.data, files.lock
    name = shortfall.package
    try:
        if shortfall.state == Lack.WRONG_VERSION:  # the project's own range may allow a version that meets it
            files.relock_from_here([name])
        remaining = shortfalls(workspace, required).get(files.moved.get(name, name))
        if remaining and remaining.state in _MENDABLE:
            _set_entry(workspace, remaining)
    except SkillsyncError as error:
        files.restore(*before)
        workspace.not_brought_in[name] = error.message
    else:
        workspace.brought_in[files.moved.get(name, name)] = shortfall.required


def _set_entry(workspace: Workspace, shortfall: Shortfall) -> None:
    files = workspace.shared
    name = shortfall.package
    keeps_range = shortfall.state == Lack.LIMITED and name in files.project.dependencies
    everywhere: editing.Settings = dict.fromkeys(("scope", "targets", "globs"))
    entry = everywhere | ({} if keeps_range else {"version": shortfall.required})
    files.edit(editing.set_dependencies(files.data, {name: entry}))
    if name in files.project.exclude:
        files.edit(editing.set_value(files.data, "exclude", sorted({*files.project.exclude} - {name})))
    files.relock_from_here([] if shortfall.state == Lack.LIMITED else [name])


def refuse_removal(
    workspace: Workspace, required: Sequence[RequiredPackage], had: Collection[str], typed: Collection[str]
) -> None:
    """Raise an error if the lock has lost a required package. It `had` these from the default registry."""
    for each in required:
        if each.package in had and each.package not in workspace.locked_versions(None):
            if each.package in typed:
                raise _refusal(workspace, each, "it cannot be removed")
            spec = shlex.quote(label(each.package, each.version))
            raise Conflict(
                f"that would also take out {each.package}, which is required",
                hint=f"run `skillsync add {spec}{workspace.scope.flag}` first",
                code="required",
            )


def refuse_source(workspace: Workspace, url: str, to_import: Sequence[str] = ()) -> None:
    """Raise an error if the project's registry does not allow a git repository, or another registry.

    `to_import` has the arguments with which `import` would bring in the same packages.
    """
    address = source_address(url)
    command = f" with `skillsync import {shlex.join(to_import)} --namespace NS`" if to_import else ""
    if not workspace.required_as:
        return
    notices = workspace.checker()._replace(sources={address: ()}).check(())
    if notices.unknown and None not in notices.answered:
        raise SkillsyncError(
            f"the project's registry could not be asked whether it allows {address.lstrip('?')}",
            hint=notices.unknown[0].hint or "try again when it answers",
        )
    if notices.refused_sources:
        source = "an ambiguous address" if address.startswith("?") else address
        raise Forbidden(
            f"the registry does not allow packages from {source}",
            hint=f"ask a publisher to import it into the registry{command}, or an administrator to allow it; "
            "`skillsync policy` lists what is allowed",
            code="source-not-allowed",
        )


def refuse_disabling(workspace: Workspace, names: Collection[str]) -> None:
    """Raise an error if one of these packages is required."""
    if not names:
        return
    for each in _with_their_dependencies(workspace, fetch_required(workspace)):
        if each.package in names:
            raise _refusal(workspace, each, "it cannot be disabled")


def _refusal(workspace: Workspace, required: RequiredPackage, consequence: str) -> Conflict:
    project = shlex.quote(known.address or known.name) if (known := workspace.required_as) else "PROJECT"
    command = f"skillsync require {required.needed_by or required.package} --exempt {project} --reason TEXT"
    hint = f"an administrator can exempt this project: `{command}`"
    return Conflict(f"{demand(required)}, so {consequence}", hint=hint, code="required")

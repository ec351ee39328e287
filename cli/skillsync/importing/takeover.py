"""Replacing imported files with the registry's packages, so that pull manages them from then on."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from skillsync.importing.inventory import Group
from skillsync.project import changes
from skillsync.project.scope import Scope
from skillsync.project.workspace import Workspace
from skillsync.sync.plan import Change
from skillsync.sync.pull import Sync
from skillsync.sync.receipt import Unit
from skillsync.sync.report import Report

# The targets that write to, or are read from, each top-level name.
_SERVED_BY = {
    ".claude": {"claude"},
    ".cursor": {"cursor"},
    ".cursorrules": {"cursor"},
    ".codex": {"codex", "agents"},
    ".agents": {"agents"},
}


def originals(scope: Scope, group: Group) -> dict[Path, str]:
    """The group's copies in this scope's agent folders, each with the top-level name that it is under."""
    tops = scope.homes or [(top.name, top) for top in scope.root.glob(".*")]
    locations = [copy.candidate.location for copy in group.local if not copy.is_offer]
    places = [Path(scope.real(location.absolute(), follow=False)) for location in locations if location]
    return {
        place: name
        for place in places
        for name, top in tops
        if place.is_relative_to(scope.real(top, follow=scope.is_global))
    }


def targets_for(scope: Scope, groups: Iterable[Group]) -> list[str]:
    tops = {top for group in groups for top in originals(scope, group).values()}
    return sorted({max(_SERVED_BY[top]) for top in tops & _SERVED_BY.keys()})


def take_over(workspace: Workspace, groups: Sequence[Group]) -> Report:
    """One journalled change: the packages come in, and the files that they replace go to a backup."""
    scope = workspace.scope
    changes.add(workspace, [changes.Spec(group.name, None) for group in groups], None)
    sync = Sync(workspace, {group.name for group in groups})
    units = {unit.key: unit for unit in sync.plan.receipt.units}
    installed = {unit.origin.name: unit.origin for unit in units.values()}
    left = []
    for group in (group for group in groups if group.name in installed):
        for place, top in originals(scope, group).items():
            if (key := scope.key(place)) in units:
                continue
            if _SERVED_BY.get(top, set()).isdisjoint(workspace.project.targets):
                left.append(
                    f"{scope.show(place)} stays as it is, because no target of this project replaces it"
                )
            else:  # an agent would load it beside the package
                unit = Unit(key=key, shape="folder", origin=installed[group.name], files={})
                sync.plan.changes.append(Change(unit, None, None, vanishes=True, backup=True))
    report = sync.run()
    report.warnings += left
    return report

"""Writing the stamp after a clean sync, so that the next command can answer from it."""

import os
from collections import defaultdict

from skillsync.managed_files.block import Block
from skillsync.project.listing import list_packages, shared_packages
from skillsync.scope import CHECKSUMS_FOLDER, PROJECT_FILES
from skillsync.state import journal
from skillsync.state.receipt import RECEIPT
from skillsync.state.stamp import RegistryUse, Stamp, identities, write_stamp
from skillsync.state.stats_consent import consent_file, read_consent
from skillsync.sync.apply.hiding import folders_of
from skillsync.sync.inputs import PlanInputs
from skillsync.sync.plan.model import Plan
from skillsync.sync.render.layout import GITIGNORE
from skillsync.sync.render.prettier import PRETTIER_SIGNS
from skillsync.sync.reporting import markers_after
from skillsync_core.adapters.catalog import targets_of
from skillsync_schemas.formats.sources import Registry


def _registry_uses(inputs: PlanInputs) -> list[RegistryUse]:
    workspace = inputs.workspace
    pins: dict[str | None, list[tuple[str, str, str]]] = defaultdict(list)
    if workspace.required_as:  # it is asked even if nothing comes from it yet
        pins[None] = []
    for pin in (pin for pin in inputs.selection.pins if isinstance(pin.source, Registry)):
        pins[pin.source.label].append((pin.name, pin.version, pin.digest))
    return [
        RegistryUse(name, workspace.registries.get(name or ""), own, workspace.locked_versions(name))
        for name, own in pins.items()
    ]


def _has_extras(inputs: PlanInputs, plan: Plan) -> bool:
    """Going by the disk as the plan saw it."""
    disk = inputs.disk
    earlier = {artifact.place: artifact.files.keys() for artifact in inputs.receipt.artifacts}
    packages = {*plan.receipt.packages, *inputs.receipt.packages}
    for artifact in plan.receipt.artifacts:
        if set(disk.names(artifact)) - artifact.files.keys() - earlier.get(artifact.place, set()):
            return True
        block = artifact.is_shared and disk.shared(artifact)
        if isinstance(block, Block) and (block.inside.strip() or (block.sections or {}).keys() - packages):
            return True
    return bool(plan.receipt.leftovers or plan.warnings or any(outcome.kept for outcome in plan.outcomes))


def leave_stamp(inputs: PlanInputs, plan: Plan) -> None:
    """Record how each file looks, if this plan has brought the project in line with its lock."""
    workspace = inputs.workspace
    # Whether a merged file still counts as edited is left to the next plan.
    if any(outcome.error or outcome.merged for outcome in plan.outcomes) or workspace.is_any_lock_stale:
        return
    if any(
        use.name and not use.url for use in _registry_uses(inputs)
    ):  # only a full sync can say what is lacking
        return
    if markers_after(inputs, plan) or inputs.selection.unknown_disabled:  # every command has to say so
        return
    if {each.pin.label for each in plan.receipt.leftovers} - {pin.label for pin in inputs.selection.pins}:
        return  # only a full sync asks whether those are recalled
    scope = workspace.scope
    receipt = plan.receipt
    watched = [scope.root / name for name in (*PROJECT_FILES, *PRETTIER_SIGNS, GITIGNORE, CHECKSUMS_FOLDER)]
    watched += (scope.root / CHECKSUMS_FOLDER).glob("*")
    watched += [scope.state / name for name in (RECEIPT, journal.PREPARED, journal.COMMITTED)]
    watched += [scope.locate(path) for package in receipt.packages.values() for path in package.paths]
    watched += [scope.root / folder / GITIGNORE for folder in folders_of(receipt)]
    rules = (target.rule for target in targets_of(workspace.project).values() if target.rule)
    watched += [scope.root / path for rule in rules for path in rule.reads_first]
    if workspace.project.stats:
        watched.append(consent_file())
    if repository := scope.repository:
        watched.append(repository / ".git/config")  # its remote names the project
    files = identities(watched)
    if any(entry.path for each in workspace.files for entry in each.project.dependencies.values()):
        files |= workspace.sources.folders.host.watched
    for artifact in receipt.artifacts:
        place = os.path.join(scope.root, artifact.key)
        names = {
            "/".join(parts[:depth])
            for name in artifact.files
            for parts in [name.split("/")]
            for depth in range(len(parts) + 1)
        }
        # A folder changes when a file is added to it.
        files |= identities(f"{place}/{name}".rstrip("/") for name in names)
    files |= identities(scope.root / artifact.key for artifact in receipt.leftovers)
    stamp = Stamp(
        registry=workspace.project.registry,
        names=workspace.reported_names,
        required_as=workspace.required_as,
        shared=shared_packages(inputs.selection, workspace.project),
        sources=workspace.outside_sources,
        asks_about_stats=workspace.project.stats and not read_consent(),
        is_following=workspace.is_following,
        packages=list_packages(inputs.selection, receipt),
        own_targets=workspace.personal.project.targets,
        registries=_registry_uses(inputs),
        edited={outcome.package: outcome.edited for outcome in plan.outcomes if outcome.edited},
        has_extras=_has_extras(inputs, plan),
        files=files,
    )
    # Git may have switched branches during this sync, and then the stamp would vouch for the wrong lock.
    if workspace.is_on_disk():
        write_stamp(scope, stamp)

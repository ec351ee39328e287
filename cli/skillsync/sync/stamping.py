"""Writing the stamp after a clean sync, so that the next command can answer from it."""

from collections import defaultdict

from skillsync.project.listing import list_packages, shared_packages
from skillsync.scope import CHECKSUMS_FOLDER, PROJECT_FILES
from skillsync.state import journal
from skillsync.state.receipt import RECEIPT
from skillsync.state.stamp import RegistryUse, Stamp, identities, write_stamp
from skillsync.state.stats_consent import consent_file, read_consent
from skillsync.sync.inputs import PlanInputs
from skillsync.sync.layout import GITIGNORE
from skillsync.sync.plan import Plan
from skillsync.sync.prettier import PRETTIER_SIGNS
from skillsync_core.supplied import SUPPLIED


def _registry_uses(inputs: PlanInputs) -> list[RegistryUse]:
    workspace = inputs.workspace
    installed: dict[str | None, dict[str, str]] = defaultdict(dict)
    if workspace.required_as:  # it is asked even if nothing comes from it yet
        installed[None] = {}
    for package in inputs.selection.every:
        if package.pin.source.is_registry and package.pin.name not in SUPPLIED:
            installed[package.pin.source.registry][package.pin.name] = package.pin.version
    return [
        RegistryUse(workspace.registries.get(name or ""), versions, workspace.locked_versions(name))
        for name, versions in installed.items()
    ]


def leave_stamp(inputs: PlanInputs, plan: Plan) -> None:
    """Record how each file looks, if this plan has brought the project in line with its lock."""
    workspace = inputs.workspace
    # Whether a merged file still counts as edited is left to the next plan.
    if any(outcome.error or outcome.merged for outcome in plan.outcomes) or workspace.is_any_lock_stale:
        return
    scope = workspace.scope
    receipt = plan.receipt
    watched = [scope.root / name for name in (*PROJECT_FILES, *PRETTIER_SIGNS, GITIGNORE, CHECKSUMS_FOLDER)]
    watched += (scope.root / CHECKSUMS_FOLDER).glob("*")
    watched += [scope.state / name for name in (RECEIPT, journal.PREPARED, journal.COMMITTED)]
    watched += [scope.locate(path) for package in receipt.packages.values() for path in package.paths]
    if workspace.project.stats:
        watched.append(consent_file())
    if repository := scope.repository:
        watched.append(repository / ".git/config")  # its remote names the project
    files = identities(watched)
    if any(entry.path for each in workspace.files for entry in each.project.dependencies.values()):
        files |= workspace.sources.folders.host.watched
    for artifact in receipt.artifacts:
        place = scope.root / artifact.key
        files |= identities(f"{place}/{name}" if name else place for name in artifact.files)
    stamp = Stamp(
        registry=workspace.project.registry,
        names=workspace.reported_names,
        required_as=workspace.required_as,
        shared=shared_packages(inputs.selection, workspace.project),
        asks_about_stats=workspace.project.stats and not read_consent(),
        is_following=workspace.is_following,
        packages=list_packages(inputs.selection, receipt),
        own_targets=workspace.personal.project.targets,
        registries=_registry_uses(inputs),
        edited={outcome.package: outcome.edited for outcome in plan.outcomes if outcome.edited},
        files=files,
    )
    # Git may have switched branches during this sync, and then the stamp would vouch for the wrong lock.
    if workspace.is_on_disk():
        write_stamp(scope, stamp)

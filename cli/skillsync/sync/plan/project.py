"""Making the plan for a whole project, from the plans of its packages. Planning never prompts or writes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from skillsync.files import is_respelling
from skillsync.project.selection import NO_DIGEST
from skillsync.scope import CHECKSUMS_FOLDER
from skillsync.state.places import state_folder_identity
from skillsync.state.receipt import Artifact, ArtifactId, Receipt
from skillsync.sync.inputs import PlanInputs
from skillsync.sync.plan.checksums import plan_checksums
from skillsync.sync.plan.model import Change, Plan
from skillsync.sync.plan.package import PackagePlan, PackagePlanner
from skillsync.sync.policy.recall import explain_recall
from skillsync.sync.report import Outcome, Status
from skillsync_core.supplied import SUPPLIED
from skillsync_schemas.errors import SkillsyncError, describe_os_error
from skillsync_schemas.names import namespace_of


def make_plan(inputs: PlanInputs) -> Plan:
    """The plan. A package that cannot go ahead is held back, and the rest go on."""
    workspace = inputs.workspace
    parts, warnings = _plan_packages(inputs)
    receipt = _next_receipt(inputs, parts)
    changes = [change for part in parts.values() for change in part.changes]
    changes += _replaced_files(inputs, receipt)
    outcomes = {name: part.outcome for name, part in parts.items() if _is_reported(part.outcome)}
    planned = {change.artifact.id for change in changes}
    for name, change, note in inputs.rewrites:
        if change.artifact.id not in planned:
            changes.append(change)
            path = workspace.scope.show(change.artifact.key)
            outcomes[name] = _with_rewrite(outcomes.get(name) or Outcome(name, None), path, note)
    for pin in {pin.label: pin for pin in inputs.recalls.blocked}.values():
        outcome = outcomes.pop(pin.name, None) or Outcome(pin.name, None)
        if outcome.written or pin.name not in inputs.selection.disabled:
            outcomes[pin.name] = explain_recall(
                workspace, outcome, pin, inputs.recalls, dry_run=inputs.options.dry_run
            )
    incoming = [
        package.pin
        for package in inputs.wanted
        if any(change.writes for change in parts[package.pin.name].changes)
    ]
    try:
        held = {name for name, outcome in outcomes.items() if outcome.error}
        changes += filter(None, [plan_checksums(inputs, held, is_installing=bool(incoming))])
    except (SkillsyncError, OSError) as error:  # the agents do not need them, so the packages go ahead
        reason = error.message if isinstance(error, SkillsyncError) else describe_os_error(error)
        warnings.append(f"{CHECKSUMS_FOLDER} was not brought up to date: {reason}")
    return Plan([outcomes[name] for name in sorted(outcomes)], changes, receipt, incoming, warnings)


def _plan_packages(inputs: PlanInputs) -> tuple[dict[str, PackagePlan], list[str]]:
    """The plan of each package that is wanted or installed, and a warning for each that is given up."""
    wanted = {package.pin.name: package for package in inputs.wanted}
    blocked = {pin.name for pin in inputs.recalls.blocked}
    owners = _owners(inputs)
    # A place that passes to another package takes its record along.
    written: dict[str, dict[ArtifactId, Artifact]] = defaultdict(dict)
    for artifact in inputs.receipt.artifacts:
        name = inputs.renamed.get(artifact.pin.name, artifact.pin.name)
        written[owners.get(artifact.id, name)][artifact.id] = artifact
    # Only a lock that answers skillsync.toml says what is no longer wanted. A lost or emptied one does not.
    is_lock_stale = inputs.workspace.is_any_lock_stale

    parts = {}
    warnings = []
    for name in sorted({*wanted, *blocked, *written, *inputs.receipt.packages} - inputs.renamed.keys()):
        planner = PackagePlanner(inputs, name, wanted.get(name), written[name], owners)
        is_unlocked = name not in wanted and name not in blocked and name not in SUPPLIED
        if (is_unlocked and is_lock_stale) or (
            name not in wanted and _stays(inputs, name, written[name].values())
        ):
            parts[name] = planner.left_as_it_is(Outcome(name, None))
        elif is_unlocked and inputs.workspace.is_new:
            warnings.append(f"the files of {name} stay, but this new project does not manage them")
        else:
            parts[name] = planner.plan()
    return parts, warnings


def _stays(inputs: PlanInputs, name: str, written: Collection[Artifact]) -> bool:
    """Whether an installed package stays although nothing that can be installed asks for it."""
    selection = inputs.selection
    if (
        not written
        or name in selection.disabled
        or any(each.pin in inputs.recalls.blocked for each in written)
    ):
        return False
    if name in selection.packages:  # its next version is blocked, and this one is not
        return True
    # A folder's package that cannot be read says neither what it is called nor which of its siblings it needs.
    has_entry = any(files.saved_project.entry_for(name) for files in inputs.workspace.files)
    is_sibling = all(
        each.pin.source.path and (each.pin.digest == NO_DIGEST or not has_entry) for each in written
    )
    return is_sibling and any(
        each.error and each.pin.source.path and namespace_of(each.pin.name) == namespace_of(name)
        for each in selection.every
    )


def _owners(inputs: PlanInputs) -> dict[ArtifactId, str]:
    """The package that gets each wanted place. Of two that want one, the one that is there keeps it."""
    present = {
        (each.id, inputs.renamed.get(each.pin.name, each.pin.name)) for each in inputs.receipt.artifacts
    }
    unrendered = {package.pin.name for package in inputs.wanted if package.error}
    claims = [(artifact.id, package.pin.name) for package in inputs.wanted for artifact in package.artifacts]
    claims += [(place, name) for place, name in present if name in unrendered]
    owners: dict[ArtifactId, str] = {}
    for place, name in sorted(claims, key=lambda claim: claim not in present):
        owners.setdefault(place, name)
    return owners


def _replaced_files(inputs: PlanInputs, receipt: Receipt) -> Iterator[Change]:
    """The removal of the files that `import --manage` replaces with installed packages."""
    replacing = inputs.options.replacing
    installed = {artifact.pin.name for artifact in receipt.artifacts}
    taken = {artifact.key for artifact in receipt.artifacts}
    for package in sorted(installed & replacing.keys()):
        for key in sorted(set(replacing[package]) - taken):
            if not is_respelling(inputs.workspace.scope.root, key, taken):
                yield Change(Artifact.at(key), None, None, is_removal=True, needs_backup=True)


def _next_receipt(inputs: PlanInputs, parts: Mapping[str, PackagePlan]) -> Receipt:
    artifacts = [artifact for part in parts.values() for artifact in part.artifacts]
    leftovers = [
        *inputs.receipt.leftovers,
        *(artifact for part in parts.values() for artifact in part.leftovers),
    ]
    places = inputs.record.places.holding([*artifacts, *leftovers, *inputs.receipt.recalled])
    still_held = {
        pin.name: pin.digest
        for pin in inputs.recalls.blocked
        if inputs.receipt.held.get(pin.name) == pin.digest
    }
    update = {
        "packages": {name: part.installed for name, part in parts.items() if part.installed},
        "artifacts": artifacts,
        "leftovers": leftovers,
        "held": still_held
        | {name: part.conflicting.digest for name, part in parts.items() if part.conflicting},
        "places": places,
        "written_in": state_folder_identity(inputs.workspace.scope) if places else "",
    }
    return inputs.receipt.model_copy(update=update)


def _with_rewrite(outcome: Outcome, path: str, note: str) -> Outcome:
    is_quiet = outcome.status in (Status.UNCHANGED, Status.ADOPTED)
    return replace(
        outcome,
        status=Status.UPDATED if is_quiet else outcome.status,
        written=[*outcome.written, path],
        notes=list(dict.fromkeys([*outcome.notes, note])),
    )


def _is_reported(outcome: Outcome) -> bool:
    """Whether the report lists it. Our own hooks are no packages of the user's, so only their changes show."""
    if outcome.package in SUPPLIED:
        return bool(outcome.written or outcome.error)
    return bool(outcome.version or outcome.status != Status.UNCHANGED)

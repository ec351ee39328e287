"""The planning step: the plan of the packages, checked against what can be written, and what goes with it."""

from collections import defaultdict
from collections.abc import Iterator

from skillsync.files import is_respelling
from skillsync.scope import CHECKSUMS_FOLDER
from skillsync.state.places import state_folder_identity
from skillsync.state.receipt import Artifact, Place, Receipt
from skillsync.sync.apply.checksums import plan_checksums
from skillsync.sync.inputs import PlanInputs
from skillsync.sync.installed.blanks import with_committed_blanks
from skillsync.sync.installed.own_copies import newly_adopted, with_backups
from skillsync.sync.plan.model import Change, Plan, PlanOptions
from skillsync.sync.plan.project import plan
from skillsync.sync.recalls import explain_recall
from skillsync.sync.render.layout import IGNORE_FILES
from skillsync.sync.report import Outcome, Status
from skillsync_core.adapters.base import WHOLE
from skillsync_schemas.errors import SkillsyncError, as_failure


def possible_plan(inputs: PlanInputs, options: PlanOptions) -> Plan:
    """The plan in which a change that would fail the whole apply holds back only its own package."""
    while obstacles := dict(_obstacles(inputs, result := plan(*inputs.state, options))):
        options = options.replace(obstacles={**options.obstacles, **obstacles})
    return result


def _obstacles(inputs: PlanInputs, planned: Plan) -> Iterator[tuple[Place, SkillsyncError]]:
    for change in planned.changes:
        artifact = change.artifact
        is_rebuilt = change.start_from and not change.is_removal
        try:
            inputs.disk.require_writable(artifact, [*change.writes, *change.deletes] if is_rebuilt else [])
            if artifact.section:
                file = (
                    None
                    if change.is_removal
                    else change.writes.get(WHOLE) or inputs.renderer.file(artifact, WHOLE)
                )
                inputs.disk.shared(artifact).with_sections(
                    {artifact.section: file.data if file else None}, {}
                )
        except (SkillsyncError, OSError) as error:
            yield artifact.place, as_failure(error)


def completed(inputs: PlanInputs, planned: Plan) -> Plan:
    """The plan with the changes that belong to no package's version, and with the reason for each recall."""
    workspace = inputs.workspace
    planned = _keeping_own_copies(inputs, planned)
    receipt = planned.receipt
    changes = [*planned.changes, *_replaced_files(inputs, receipt)]
    outcomes = {outcome.package: outcome for outcome in planned.outcomes}
    changing = {change.artifact.place for change in changes}
    for name, change, note in inputs.rewrites:
        if change.artifact.place not in changing:
            changes.append(change)
            path = workspace.scope.show(change.artifact.key)
            outcomes[name] = _with_rewrite(outcomes.get(name) or Outcome(name, None), path, note)
    seen_by_agents = {each.artifact.pin.name for each in changes if each.artifact.key not in IGNORE_FILES}
    for pin in {pin.label: pin for pin in inputs.notices.recalled}.values():
        outcome = outcomes.pop(pin.name, None) or Outcome(pin.name, None)
        if pin.name in seen_by_agents or pin.name not in inputs.selection.disabled:
            outcomes[pin.name] = explain_recall(
                workspace, outcome, pin, inputs.notices, dry_run=inputs.options.dry_run
            )
        elif outcome.written:  # a disabled package has only its lines in the ignore files to lose
            files = ", ".join(outcome.written)
            note = f"{pin.version} {inputs.notices.recalled[pin]}, so its lines are removed from {files}"
            outcomes[pin.name] = outcome._replace(notes=[*outcome.notes, note])
    warnings = [
        f"the files of {name} stay, but this new project does not manage them"
        for name in sorted(inputs.disowned)
    ]
    try:
        held = {name for name, outcome in outcomes.items() if outcome.error}
        changes += filter(None, [plan_checksums(inputs, held, is_installing=bool(planned.incoming))])
    except (SkillsyncError, OSError) as error:  # the agents do not need them, so the packages go ahead
        warnings.append(f"{CHECKSUMS_FOLDER} was not brought up to date: {as_failure(error).message}")
    receipt = with_committed_blanks(workspace.history, inputs.disk, receipt, changes)
    places = inputs.record.places.holding([*receipt.with_leftovers, *receipt.recalled])
    receipt = receipt.replace(
        places=places, written_in=state_folder_identity(workspace.scope) if places else ""
    )
    return Plan([outcomes[name] for name in sorted(outcomes)], changes, receipt, planned.incoming, warnings)


def _keeping_own_copies(inputs: PlanInputs, planned: Plan) -> Plan:
    """The plan that reports and records each copy of the user's that it adopts, and saves each that it changes."""
    workspace, receipt = inputs.workspace, planned.receipt
    found = newly_adopted(workspace.history, inputs.disk, inputs.receipt, receipt)
    earlier = {place for place in receipt.adopted if inputs.state[1].found.get(place)}
    changes = with_backups(planned.changes, earlier)
    saved = {change.artifact.place for change in changes if change.needs_backup}
    notes = defaultdict(list)
    for artifact in (artifact for artifact in found if artifact.place not in saved):
        path = workspace.scope.show(artifact.key)
        notes[artifact.pin.name].append(
            f"{path} already had the same content, and skillsync manages that copy now"
        )
    outcomes = [
        outcome._replace(notes=[*outcome.notes, *notes[outcome.package]]) if outcome.written else outcome
        for outcome in planned.outcomes
    ]
    adopted = sorted({*earlier, *(artifact.place for artifact in found)} - saved)
    return planned.replace(outcomes=outcomes, changes=changes, receipt=receipt.replace(adopted=adopted))


def _replaced_files(inputs: PlanInputs, receipt: Receipt) -> Iterator[Change]:
    """The removal of the files that `import --manage` replaces with installed packages."""
    replacing = inputs.options.replacing
    installed = {artifact.pin.name for artifact in receipt.artifacts}
    taken = {artifact.key for artifact in receipt.artifacts}
    for package in sorted(installed & replacing.keys()):
        for key in sorted(set(replacing[package]) - taken):
            if not is_respelling(inputs.workspace.scope.root, key, taken):
                yield Change(Artifact.at(key), None, None, is_removal=True, needs_backup=True)


def _with_rewrite(outcome: Outcome, path: str, note: str) -> Outcome:
    is_quiet = outcome.status in (Status.UNCHANGED, Status.ADOPTED)
    return outcome._replace(
        status=Status.UPDATED if is_quiet else outcome.status,
        written=[*outcome.written, path],
        notes=list(dict.fromkeys([*outcome.notes, note])),
    )

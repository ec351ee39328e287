"""A whole sync, in order: resolve, fetch, render, plan, confirm, apply, report."""

from collections.abc import Mapping

from skillsync import upgrade
from skillsync.project.selection import select_packages
from skillsync.project.workspace import Workspace
from skillsync.sync.apply.finishing import finish
from skillsync.sync.apply.personal_copies import keep_personal_files, rescue_personal_edits
from skillsync.sync.apply.writing import apply
from skillsync.sync.approval.consent import ask_about_stats, confirm
from skillsync.sync.approval.unapproved import unasked, withdraw_unapproved
from skillsync.sync.inputs import PlanInputs, SyncOptions
from skillsync.sync.installed.disk import Disk
from skillsync.sync.installed.finding import find_installed, load_trusted_receipt
from skillsync.sync.installed.record import CommittedRecord
from skillsync.sync.plan.edit_merge import FileId
from skillsync.sync.plan.model import Plan, PlanOptions
from skillsync.sync.planning import completed, possible_plan
from skillsync.sync.recalls import check_project
from skillsync.sync.render.personal import render_selection, wanted_packages
from skillsync.sync.render.rendering import Renderer
from skillsync.sync.report import SyncReport
from skillsync.sync.reporting import make_report


def sync(workspace: Workspace, options: SyncOptions | None = None) -> SyncReport:
    """Bring the agents' folders in line with the project, and say what changed."""
    options = options or SyncOptions()
    if options.resolve:
        workspace.relock_if_stale()
        workspace.follow_disabled_packages()
        ask_about_stats(workspace, options.consent)
    return sync_from(gather_inputs(workspace, options))


def sync_from(inputs: PlanInputs, resolved: Mapping[FileId, bytes] | None = None) -> SyncReport:
    """The steps from planning on, for a command that looks at the inputs first."""
    workspace = inputs.workspace
    options = inputs.options
    decided = PlanOptions(workspace.scope, options.force, options.explain, resolved or {})
    plan = possible_plan(inputs, decided)
    if refused := confirm(
        workspace, list(dict.fromkeys([*plan.incoming, *unasked(inputs)])), options.consent
    ):
        plan = possible_plan(inputs, decided.replace(refused=refused))
    plan = withdraw_unapproved(inputs, completed(inputs, plan))
    if options.dry_run:
        return make_report(inputs, plan)

    rescued = list(rescue_personal_edits(workspace))
    backup = apply(workspace, plan, inputs.disk, inputs.renderer)
    report = make_report(inputs, plan, backup)
    return report._replace(warnings=[*rescued, *report.warnings, *finish(inputs, plan)])


def draft_plan(inputs: PlanInputs) -> Plan:
    """The plan as it would be if every package were approved."""
    return completed(inputs, possible_plan(inputs, PlanOptions(inputs.workspace.scope, inputs.options.force)))


def gather_inputs(workspace: Workspace, options: SyncOptions) -> PlanInputs:
    """Fetch and render what the lock wants, and find out what is installed. The project is not changed."""
    workspace.require_targets()
    selection = select_packages(workspace)
    replaced = {key for keys in options.replacing.values() for key in keys}
    renderer = Renderer(workspace, selection.source_keys, replaced)
    disk = Disk(workspace.scope)
    saved, places = load_trusted_receipt(workspace, selection.source_keys)

    keep_personal_files(workspace, saved.with_leftovers)
    notices = check_project(workspace, saved, selection.pins, ask=options.check_registry)
    rendered = render_selection(selection, notices.recalled, renderer, saved)
    wanted = wanted_packages(workspace, selection, notices.recalled, renderer, rendered)
    saved, rewrites = upgrade.run_if_due(workspace, saved, wanted, renderer, disk)
    record = CommittedRecord(workspace, selection, places, disk)
    receipt, notices = find_installed(record, saved, wanted, notices, renderer, options.force)
    return PlanInputs(
        workspace, options, selection, renderer, disk, record, rendered, wanted, receipt, notices, rewrites
    )

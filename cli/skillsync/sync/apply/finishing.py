"""What follows an applied plan: updating the caches, the stamp and the registries' usage figures."""

from skillsync.client.usage_reports import CheckoutReport
from skillsync.policy.required_record import remember_required
from skillsync.policy.shortfalls import limited_packages
from skillsync.policy.usage import send_report
from skillsync.project.listing import list_packages, shared_packages
from skillsync.project.rebuilding import keep_project_file
from skillsync.sources.cache_folder import drop_archives
from skillsync.state.drafts import DraftFolder
from skillsync.sync.apply.personal_copies import renew_personal_copies
from skillsync.sync.apply.stamping import leave_stamp
from skillsync.sync.inputs import PlanInputs
from skillsync.sync.installed.merge_bases import drop_unused_bases
from skillsync.sync.plan.model import Plan
from skillsync_schemas.formats.sources import Registry


def finish(inputs: PlanInputs, plan: Plan) -> list[str]:
    """Do what follows a plan that was applied, and return what the user should hear. A failure here loses nothing."""
    workspace = inputs.workspace
    drop_unused_bases(workspace.scope, plan.receipt)
    keep_project_file(workspace)
    renew_personal_copies(workspace, plan.receipt.with_leftovers)
    messages = []
    for pin in inputs.notices.recalled:
        if backup := DraftFolder(workspace.scope, pin.name).discard([]):
            messages.append(
                f"your drafts for {pin.name} are dropped, and saved in {workspace.scope.show(backup)}"
            )
        workspace.store.forget(pin)  # so that no other checkout installs it offline
    drop_archives(inputs.notices.deleted_digests)
    for package in inputs.wanted:
        if package.pin.folder and not package.error:
            workspace.store.keep(package.pin)
    leave_stamp(inputs, plan)
    remember_required(workspace.scope, inputs.notices.required)
    for registry in inputs.notices.answered:
        _report_usage(inputs, registry, plan)
    return messages


def _report_usage(inputs: PlanInputs, registry: str | None, plan: Plan) -> None:
    """Tell one registry what the shared lock has from it, and where this machine differs, personal choices apart."""
    workspace = inputs.workspace
    receipt = plan.receipt
    locked = workspace.locked_versions(registry)
    pins = (artifact.pin for artifact in receipt.artifacts if not artifact.is_personal)
    from_there = {pin.name for pin in pins if pin.source == Registry(registry)}
    chosen = {*inputs.selection.personal, *inputs.selection.disabled}
    installed = {name: each.version for name, each in receipt.packages.items()}
    differing = {
        name: installed.get(name)
        for name in {*locked, *from_there} - chosen
        if installed.get(name) != locked.get(name)
    }
    shared = shared_packages(inputs.selection, workspace.project)
    limited = limited_packages(locked, shared)
    changed = {outcome.package for outcome in plan.outcomes if outcome.edited or outcome.merged}
    edited = [name for name in locked if name in changed]
    checkout = CheckoutReport(
        locked, differing, limited, not registry and bool(workspace.required_as), edited
    )
    connection = workspace.sources.registry(registry).connection
    send_report(
        connection,
        workspace.scope,
        workspace.reported_names,
        checkout,
        list_packages(inputs.selection, receipt),
        workspace.moves,
    )

"""`skillsync import`."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Annotated

import typer

from skillsync.authoring.withholding import new_credentials
from skillsync.client.api import RegistryClient
from skillsync.commands import options
from skillsync.commands.options import DryRun, Json, Namespace, Propose, RegistryUrl
from skillsync.commands.presenters.agents import refuse_losses, show_agent_changes
from skillsync.commands.presenters.checklist import ask_what_to_publish
from skillsync.commands.presenters.importing import (
    ask_for_choices,
    how_to_publish,
    inventory_json,
    show_inventory,
    show_origin_notes,
    show_outcome,
    warn_of_older_choices,
)
from skillsync.commands.presenters.results import located
from skillsync.commands.presenters.sync import show_sync
from skillsync.commands.publishing.refreshing import drop_drafts, run_refresh
from skillsync.doctor.preview import AgentChange
from skillsync.git.addresses import is_remote
from skillsync.importing import managing
from skillsync.importing.choosing import audiences, is_ticked
from skillsync.importing.groups import Group
from skillsync.importing.planning import ImportPlan, installable_groups, plan_import
from skillsync.importing.refresh_types import RefreshOptions
from skillsync.importing.searching import find_in_sources
from skillsync.output import terminal
from skillsync.project.name_filter import NameFilter
from skillsync.scope import Scope
from skillsync.sync.report import SyncReport
from skillsync_core.merge.files import Side
from skillsync_core.reading.files import PRIVATE
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.names import check_slug, namespace_of
from skillsync_schemas.text import count


def import_(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PATH | GIT_URL]...", help="Where to look. Default: here.", show_default=False
        ),
    ] = None,
    namespace: Namespace = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Publish without asking, except personal files.")
    ] = False,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="When copies differ, take this one (or `registry`). Repeat it."),
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Take only this name or glob. Repeat it.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Leave out this name or glob. Repeat it.")
    ] = None,
    separate: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Treat this package as distinct from similar ones."),
    ] = None,
    manage: Annotated[
        bool, typer.Option("--manage", help="Then replace the files with the packages, keeping a backup.")
    ] = False,
    propose: Propose = False,
    false_alarm: options.FalseAlarm = False,
    ref: Annotated[str | None, typer.Option(help="A git source's branch, tag or commit.")] = None,
    subdir: Annotated[
        str, typer.Option(help="Look only in this folder of a git source.", show_default=False)
    ] = "",
    whole_diffs: Annotated[bool, typer.Option("--diff", help="Show the differences in full.")] = False,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Merge upstream's changes into the namespace's packages.")
    ] = False,
    ours: Annotated[bool, typer.Option("--ours", help="In a conflict, keep the team's lines.")] = False,
    theirs: Annotated[bool, typer.Option("--theirs", help="In a conflict, take upstream's lines.")] = False,
    resolve: Annotated[
        bool, typer.Option("--resolve", help="Write drafts of the conflicts, to edit.")
    ] = False,
    resume: Annotated[bool, typer.Option("--continue", help="Publish with the edited drafts.")] = False,
    abort: Annotated[bool, typer.Option("--abort", help="Discard the drafts of the conflicts.")] = False,
    dry_run: DryRun = False,
    registry: RegistryUrl = None,
    is_global: Annotated[
        bool, typer.Option("--global", "-g", help="Look in your own agent folders.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Find scattered skills and rules, show which are copies, and publish one of each.

    $ skillsync import ~/src --namespace team
    $ skillsync import github:acme/skills --namespace team --yes
    $ skillsync import --refresh --namespace team

    JSON: `groups`, `results` as in `publish`, `managed` as in `pull`. With `--refresh`, only `results`, which
    add `change`, `previous_version`, `upstream`, `renamed_to`, `diff`, `conflicts`, `drafts`.
    """
    names = NameFilter(only or (), exclude or ())
    settling = {
        "--ours": ours,
        "--theirs": theirs,
        "--resolve": resolve,
        "--continue": resume,
        "--abort": abort,
    }
    if refresh:
        _refuse(
            {"--keep": keep, "--separate": separate, "--manage": manage, "--subdir": subdir},
            "it cannot go with --refresh",
        )
        chosen = RefreshOptions(
            _check_refresh(sources or (), namespace, settling, dry_run=dry_run),
            names,
            addresses=sources or (),
            ref=ref,
            side=Side.OURS if ours else Side.THEIRS if theirs else None,
            writes_drafts=resolve,
            uses_drafts=resume,
            propose=propose,
            false_alarm=false_alarm,
            dry_run=dry_run,
        )
        connected = options.connect(registry, is_global=is_global)
        if abort:
            drop_drafts(connected, chosen, as_json=as_json)
        else:
            run_refresh(connected, chosen, as_json=as_json, diffs=whole_diffs)
        return
    _refuse(settling, "it goes with --refresh")
    sources = sources or ([] if is_global else ["."])
    if (ref or subdir) and not any(map(is_remote, sources)):
        raise typer.BadParameter("it goes with a git URL", param_hint="--ref" if ref else "--subdir")
    can_ask = terminal.is_interactive() and not as_json
    asking = can_ask and not (yes or dry_run)
    client = _client_if_any(registry, is_global, required=yes and not dry_run)
    with ExitStack() as cleanup:
        found = find_in_sources(
            sources, cleanup, ref=ref, subdir=subdir, in_home=is_global, asked=names.exact_names
        )
        if asking and client and found and not namespace:
            namespace = terminal.ask("Which namespace should they go to?", check_slug, "team")

        plan = plan_import(found, namespace, client, separate or ())
        plan.select(names)
        plan.keep(keep or [])
        inventory = inventory_json(plan.groups) if as_json else None
        if yes:  # so that the inventory shows only what is published
            _leave_out_personal(plan)
        if not as_json:
            show_inventory(plan.groups, whole_diffs=whole_diffs)
        show_origin_notes(plan.groups, plan.renames)
        if asking and client:
            ask_for_choices(plan.groups)
        warn_of_older_choices(plan.groups_to_upload)
        if asking and client:
            yes = _ask_what_to_publish(plan, client)
        else:
            _leave_out_personal(plan)
        if dry_run or not yes:
            _warn_of_private_files(plan)
            _warn_of_credentials(plan, client)
        results = plan.refused
        report = None
        if client and yes and not dry_run:
            results = plan.publish(client, propose=propose, false_alarm=false_alarm)
        elif not asking:
            terminal.hint(how_to_publish(plan, has_registry=bool(client), yes=yes, dry_run=dry_run))
        show_outcome(plan.groups, results, as_json=as_json)
        if client and yes and not dry_run:
            report = _offer_to_manage(
                installable_groups(plan.groups),
                client,
                is_global,
                asked=manage,
                asking=asking,
                can_ask=can_ask,
            )

    if as_json:
        managed = terminal.plain(report) if report else None
        terminal.out_json({"groups": inventory, "results": terminal.plain(results), "managed": managed})
    elif report:
        show_sync(report, Scope.find(is_global=is_global), as_json=False)
    if any(result.error for result in results) or (report and report.failed):
        raise SystemExit(1)


def _refuse(flags: Mapping[str, object], reason: str) -> None:
    """Raise a usage error for the first of these flags that was given."""
    for flag, value in flags.items():
        if value:
            raise typer.BadParameter(reason, param_hint=flag)


def _check_refresh(
    sources: Sequence[str], namespace: str | None, settling: Mapping[str, bool], *, dry_run: bool
) -> str:
    """Check the usage of --refresh, and return the namespace."""
    if not namespace:
        raise typer.BadParameter("it needs --namespace NS", param_hint="--refresh")
    if not all(map(is_remote, sources)):
        raise typer.BadParameter(
            "it takes only git URLs, of the repositories to follow", param_hint="--refresh"
        )
    given = [flag for flag, value in settling.items() if value]
    if len(given) > 1 and given not in (["--ours", "--continue"], ["--theirs", "--continue"]):
        raise typer.BadParameter(f"it cannot go with {given[0]}", param_hint=given[1])
    if dry_run:
        _refuse({flag: settling[flag] for flag in ("--resolve", "--abort")}, "it cannot go with --dry-run")
    return namespace


def _ask_what_to_publish(plan: ImportPlan, client: RegistryClient) -> bool:
    """Show the checklist, drop what the user left unticked, and return whether to go on."""
    if not (groups := plan.groups_to_upload):
        return True
    ticked = ask_what_to_publish(groups, audiences(client, (namespace_of(group.name) for group in groups)))
    plan.drop([group for group in groups if not any(group is each for each in ticked or ())])
    return ticked is not None


def _leave_out_personal(plan: ImportPlan) -> None:
    """Take the checklist's defaults, and name what they leave out."""
    if unticked := [group for group in plan.groups_to_upload if not is_ticked(group)]:
        labels = ", ".join(group.kept.label for group in unticked if group.kept)
        terminal.warn(f"left out as personal: {labels}")
        terminal.hint(
            "to publish one, name it with --only NAME; for a link out of a repository, import what it leads to"
        )
        plan.leave_out(unticked)


def _warn_of_private_files(plan: ImportPlan) -> None:
    """Name the files that would be left out of a package, in a run that publishes nothing."""
    for copy in plan.uploads:
        for finding in copy.candidate.load().findings:
            if finding.rule == PRIVATE:
                terminal.warn(located(finding, copy.label))


def _warn_of_credentials(plan: ImportPlan, client: RegistryClient | None) -> None:
    """Name the credentials that would stop a publish, in a run that publishes nothing."""
    for copy in plan.uploads:
        draft = copy.candidate.load()
        for finding in new_credentials(client, draft.package):
            place = located(draft.in_authored_files(finding), copy.label)
            terminal.warn(f"{place} (without --false-alarm, it would not be uploaded)")


def _client_if_any(registry: str | None, is_global: bool, *, required: bool) -> RegistryClient | None:
    """A client, or None if no registry is set and none is required: an inventory needs none."""
    client = options.connect(registry, is_global=is_global)
    try:
        _ = client.connection.url
    except SkillsyncError as error:
        if required or error.code != "no-registry":
            raise
        terminal.warn(f"{error.message}, so this is only an inventory; {error.hint}")
        return None
    return client


def _offer_to_manage(
    groups: Sequence[Group],
    client: RegistryClient,
    is_global: bool,
    *,
    asked: bool,
    asking: bool,
    can_ask: bool,
) -> SyncReport | None:
    """Replace the imported files with their packages, if the user asked for that or agrees to it."""
    scope = Scope.find(is_global=is_global)
    groups = [group for group in groups if managing.replaced_copies(scope, group)]
    if not groups:
        if asked:
            terminal.warn("nothing to manage: no published copy is in an agent's folder here")
        return None
    question = (
        f"Let skillsync manage {count(len(groups), 'package')} here? It keeps a backup of what it replaces."
    )
    if not asked and not (asking and terminal.confirm(question, default=False)):
        terminal.hint("run it again with --manage to have `skillsync pull` keep these files up to date")
        return None

    def may_add(target: str) -> bool:
        return not can_ask or terminal.confirm(
            f"{target} is not used here. Install for it too?", default=False
        )

    with options.workspace(
        is_global, writing=True, create=True, registry=client.connection.typed
    ) as workspace:
        return managing.replace_with_packages(workspace, groups, may_add, _check_agents)


def _check_agents(changes: Sequence[AgentChange]) -> None:
    """Show what managing the packages would change for each agent, and stop if one would lose something."""
    show_agent_changes(changes, terminal.say)
    hint = "`skillsync adopt` manages the files without moving them"
    refuse_losses({change.title: change.gone for change in changes}, hint)

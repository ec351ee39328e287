"""`skillsync stats`."""

import shutil
from typing import Annotated

import typer

from skillsync.commands import options
from skillsync.commands.options import Global, Json, Offline
from skillsync.commands.presenters.stats import show_stats
from skillsync.commands.presenters.sync import show_sync
from skillsync.output import terminal
from skillsync.project import changes, editing
from skillsync.scope import PROJECT_FILE
from skillsync.state.stats_consent import save_consent
from skillsync.stats import hook
from skillsync.stats.counts import read_stats
from skillsync.sync.approval.consent import STATS_PROMISE, Consent
from skillsync.sync.inputs import SyncOptions
from skillsync.sync.pipeline import sync

stats = typer.Typer(invoke_without_command=True)


@stats.callback()
def show(
    context: typer.Context, offline: Offline = False, is_global: Global = False, as_json: Json = False
) -> None:
    """Show how often each package was used in 30 days, and its cost in tokens.

    $ skillsync stats

    JSON: `days`, `counting`, `since`, `packages`.
    """
    if not context.invoked_subcommand:
        with options.workspace(is_global, writing=False, offline=offline) as workspace:
            show_stats(read_stats(workspace), workspace.scope, as_json=as_json)
    elif offline or is_global or as_json:
        raise typer.BadParameter(f"write the options after `{context.invoked_subcommand}`")


@stats.command()
def on(
    approve: Annotated[
        bool, typer.Option("--approve", help="Also approve other packages' commands.")
    ] = False,
    is_global: Global = False,
    as_json: Json = False,
) -> None:
    """Install the hook that counts uses, and allow it on this machine.

    $ skillsync stats on
    $ skillsync stats on --global

    JSON: as `pull`.
    """
    if not shutil.which("skillsync"):
        terminal.warn("skillsync is not on the PATH, and the hook needs it there")
    _set(True, Consent.of_command(approve=approve), is_global=is_global, as_json=as_json)


@stats.command()
def off(
    local: Annotated[
        bool, typer.Option("--local", help="Only stop counting on this machine, in every project.")
    ] = False,
    is_global: Global = False,
    as_json: Json = False,
) -> None:
    """Remove the hook that counts uses. Existing counts stay for 30 days.

    $ skillsync stats off
    $ skillsync stats off --local

    JSON: as `pull`; with `--local`, `counting`.
    """
    if local:
        save_consent(is_given=False)
        message = (
            "Nothing is counted or sent from this machine any more. `skillsync stats on` starts it again."
        )
        options.done(as_json, {"counting": False}, message)
    else:
        _set(False, Consent.of_command(), is_global=is_global, as_json=as_json)


@stats.command(hidden=True)
def record(
    agent: Annotated[str, typer.Argument(help="The target whose event it is.", show_default=False)],
    is_global: Global = False,
) -> None:
    """Count the uses in an agent's event, read from stdin. The hook that `stats on` installs runs this.

    $ skillsync stats record claude
    """
    hook.record(agent, is_global=is_global)


def _set(enabled: bool, consent: Consent, *, is_global: bool, as_json: bool) -> None:
    with options.workspace(is_global, writing=True, create=enabled and is_global) as workspace:
        scope = workspace.scope
        if not scope.exists:
            changes.start(workspace)
        is_changed = workspace.project.stats != enabled
        workspace.shared.edit(editing.set_value(workspace.shared.data, "stats", enabled))
        if enabled:
            save_consent(is_given=True)
        report = sync(workspace, SyncOptions(resolve=True, consent=consent))
    with options.workspace(is_global, writing=False, offline=True) as workspace:
        found = read_stats(workspace)
    show_sync(report, scope, as_json=as_json)
    counting = ", ".join(found.targets[name].title for name in found.counting)
    if enabled:
        terminal.say(
            f"Uses are counted in {counting}. {STATS_PROMISE}"
            if counting
            else "None of the targets can be counted."
        )
        if others := [target.title for name, target in found.targets.items() if name not in found.counting]:
            terminal.say(("dim", f"Not counted: {', '.join(others)}."))
    elif counting:
        terminal.hint("your own hook still counts here; `skillsync stats off --global` removes it")
    if is_changed and enabled and not is_global:
        terminal.hint(f"once you commit {PROJECT_FILE}, each colleague is asked")
    if report.failed:
        raise SystemExit(1)

"""`skillsync autosync`."""

import shutil
from typing import Annotated

import typer

from skillsync.commands import options
from skillsync.commands.options import Global, Json
from skillsync.commands.presenters.sync import show_sync
from skillsync.output import terminal
from skillsync.project import changes, editing
from skillsync.state.git_hooks import set_git_hooks
from skillsync.sync.inputs import SyncOptions
from skillsync.sync.pipeline import sync
from skillsync_core.supplied import AUTO_SYNC
from skillsync_schemas.versions import is_channel

autosync = typer.Typer(help="Pull whenever an agent starts.", no_args_is_help=True)


@autosync.command()
def on(
    git: Annotated[
        bool, typer.Option("--git", help="Also pull after a git checkout, merge or rebase.")
    ] = False,
    follow: Annotated[
        bool, typer.Option("--follow", help="With --global: also update packages that follow a channel.")
    ] = False,
    is_global: Global = False,
    as_json: Json = False,
) -> None:
    """Install a hook that runs `skillsync pull --hook`.

    $ skillsync autosync on --git

    JSON: as `pull`.
    """
    if follow and not is_global:
        raise typer.BadParameter(
            "it needs --global: a project's lock moves only on request", param_hint="--follow"
        )
    if git and is_global:
        raise typer.BadParameter("it cannot go with --global", param_hint="--git")
    if not shutil.which("skillsync"):
        terminal.warn("skillsync is not on the PATH, and the hook needs it there")
    _set(True, git=git, follow=follow, is_global=is_global, as_json=as_json)


@autosync.command()
def off(is_global: Global = False, as_json: Json = False) -> None:
    """Remove the auto-sync hooks, including git's.

    $ skillsync autosync off

    JSON: as `pull`.
    """
    _set(False, git=not is_global, follow=False, is_global=is_global, as_json=as_json)


def _set(enabled: bool, *, git: bool, follow: bool, is_global: bool, as_json: bool) -> None:
    with options.workspace(is_global, writing=True, create=enabled) as workspace:
        scope = workspace.scope
        if not scope.exists:
            changes.start(workspace)
        in_git = set_git_hooks(scope.root, on=enabled) if git else []
        for key, value in (("auto-sync", enabled), ("follow", follow)):
            workspace.shared.edit(editing.set_value(workspace.shared.data, key, value))
        report = sync(workspace, SyncOptions(resolve=True))
    show_sync(report, scope, as_json=as_json)
    changed = [
        path for outcome in report.packages if outcome.package == AUTO_SYNC for path in outcome.written
    ]
    if not as_json and (changed := changed + [scope.show(file) for file in in_git]):
        terminal.say(f"Auto-sync is {'on' if enabled else 'off'}: changed {', '.join(changed)}.")
    if follow and not any(map(is_channel, workspace.project.ranges.values())):
        terminal.hint("nothing is on a channel yet: try `skillsync add 'NAMESPACE/*@stable' --global`")
    if report.failed:
        raise SystemExit(1)

"""`skillsync restore`."""

from typing import Annotated

import typer

from skillsync.commands import options
from skillsync.commands.options import Global, Json
from skillsync.output import terminal
from skillsync.scope import Scope
from skillsync.state.backups import Backup, list_folders, read_backup
from skillsync.sync.apply.restore import restore as restore_backup
from skillsync_schemas.errors import Invalid, NotFound


def restore(
    backup: Annotated[
        str | None, typer.Argument(help="Its name. Default: the newest.", show_default=False)
    ] = None,
    show: Annotated[bool, typer.Option("--list", help="List the backups instead.")] = False,
    is_global: Global = False,
    as_json: Json = False,
) -> None:
    """Put back what --force replaced, or undo `adopt`.

    $ skillsync restore --list
    $ skillsync restore

    JSON: `restored`, `backup`; with `--list`, `backups`.
    """
    with options.workspace(is_global, writing=not show) as workspace:
        scope = workspace.scope
        if show:
            _list_backups(scope, as_json)
            return
        named = [
            each for each in list_folders(scope) if not backup or backup.rstrip("/\\").endswith(each.name)
        ]
        if not named:
            hint = f"`skillsync restore --list{scope.flag}` lists them" if backup else None
            raise NotFound(f"there is no backup {backup or 'in this checkout'}", hint=hint)
        chosen = read_backup(scope, named[-1])
        undo = restore_backup(workspace, named[-1], chosen)
    if as_json:
        terminal.out_json({"restored": _paths(scope, chosen), "backup": undo and scope.show(undo)})
        return
    for path in _paths(scope, chosen):
        terminal.out(("yellow", " ~ "), path, ("dim", " (restored)"))
    if undo:
        terminal.say(f"Saved what was replaced in {scope.show(undo)}.")


def _list_backups(scope: Scope, as_json: bool) -> None:
    paths = {}
    for folder in list_folders(scope):
        try:
            paths[folder.name] = _paths(scope, read_backup(scope, folder))
        except Invalid as error:
            terminal.warn(f"{error.message}; {error.hint}")
    if as_json:
        terminal.out_json({"backups": [{"name": name, "paths": paths[name]} for name in paths]})
    elif paths:
        terminal.table([[name, ", ".join(paths[name])] for name in paths])
    else:
        terminal.say("There is no backup to restore.")


def _paths(scope: Scope, backup: Backup) -> list[str]:
    return [scope.show(saved.key) for saved in backup.saved]

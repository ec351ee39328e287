"""Commands for backups and the cache."""

from typing import Annotated

import typer

from skillsync import terminal
from skillsync.cache import cache_root, prune
from skillsync.commands import options
from skillsync.commands.options import Global, Json
from skillsync.sync.backups import list_backups
from skillsync.sync.restore import restore as restore_backup
from skillsync.sync.wanted import Renderer
from skillsync_schemas.errors import NotFound
from skillsync_schemas.text import count

cache = typer.Typer(help="Manage this machine's package cache.", no_args_is_help=True)


def restore(
    backup: Annotated[
        str | None, typer.Argument(help="Its name. Default: the newest.", show_default=False)
    ] = None,
    show: Annotated[bool, typer.Option("--list", help="List the backups instead.")] = False,
    is_global: Global = False,
    as_json: Json = False,
) -> None:
    """Put back what --force replaced."""
    with options.workspace(is_global, writing=not show) as workspace:
        scope = workspace.scope
        backups = list_backups(scope)
        paths = {
            folder.name: [scope.show(saved.key) for saved in each.saved] for folder, each in backups.items()
        }
        if show:
            if as_json:
                terminal.out_json({"backups": [{"name": name, "paths": paths[name]} for name in paths]})
            else:
                terminal.table([[name, ", ".join(paths[name])] for name in paths])
            return
        named = [folder for folder in backups if not backup or backup.rstrip("/\\").endswith(folder.name)]
        if not named:
            raise NotFound(
                f"there is no backup {backup or 'here'}", hint="`skillsync restore --list` lists them"
            )
        render = Renderer(scope, workspace.project, workspace.store).render
        undo = restore_backup(scope, named[-1], backups[named[-1]], render)
    if as_json:
        terminal.out_json({"restored": paths[named[-1].name], "backup": undo and scope.show(undo)})
        return
    for path in paths[named[-1].name]:
        terminal.out(("yellow", " ~ "), path, ("dim", " (restored)"))
    if undo:
        terminal.say(f"Saved what was replaced in {scope.show(undo)}.")


@cache.command("prune")
def prune_cache(
    days: Annotated[float, typer.Option(min=0, help="Keep what was used in this many days.")] = 30,
    everything: Annotated[bool, typer.Option("--all", help="Keep nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Delete cached packages and eval results that have not been used lately."""
    files, size = prune(0 if everything else days)
    if as_json:
        terminal.out_json({"removed": files, "bytes": size})
    else:
        terminal.out(f"Removed {count(files, 'file')} ({size / 1e6:.1f} MB).")


@cache.command("dir")
def show_cache_folder(as_json: Json = False) -> None:
    """Print where the cache is."""
    if as_json:
        terminal.out_json({"path": str(cache_root())})
    else:
        terminal.out(str(cache_root()))

"""`skillsync cache`."""

from typing import Annotated

import typer

from skillsync.commands.options import Json
from skillsync.output import terminal
from skillsync.sources.cache import prune
from skillsync.sources.cache_folder import cache_root
from skillsync_schemas.text import count

cache = typer.Typer(help="Manage this machine's package cache.", no_args_is_help=True)


@cache.command("prune")
def prune_cache(
    days: Annotated[float, typer.Option(min=0, help="Keep what was used in this many days.")] = 30,
    everything: Annotated[bool, typer.Option("--all", help="Keep nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Delete unused packages and eval results from the cache.

    $ skillsync cache prune --days 7

    JSON: `removed`, `bytes`.
    """
    files, size = prune(0 if everything else days)
    if as_json:
        terminal.out_json({"removed": files, "bytes": size})
    else:
        terminal.out(f"Removed {count(files, 'file')} ({size / 1e6:.1f} MB).")


@cache.command("dir")
def show_cache_folder(as_json: Json = False) -> None:
    """Print where the cache is.

    $ skillsync cache dir

    JSON: `path`.
    """
    if as_json:
        terminal.out_json({"path": str(cache_root())})
    else:
        terminal.out(str(cache_root()))

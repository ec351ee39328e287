"""Commands for a registry's own storage. They take the server's settings, and can run beside it."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillsync import terminal
from skillsync.commands import options
from skillsync.commands.options import Json
from skillsync.commands.serve import Data
from skillsync_schemas.errors import NotFound
from skillsync_schemas.names import check_slug
from skillsync_schemas.text import count

if TYPE_CHECKING:
    from skillsync_registry.storage.blobs import Blobs
    from skillsync_registry.storage.database import Database

admin = typer.Typer(help="Back up, restore and check a registry's storage.", no_args_is_help=True)
BackupFile = Annotated[Path, typer.Argument(metavar="FILE", show_default=False)]


def _storage(data: Path | None, *, create: bool = False) -> tuple["Database", "Blobs"]:
    from skillsync_registry.settings import load_settings
    from skillsync_registry.storage.blobs import Blobs
    from skillsync_registry.storage.database import Database

    settings = load_settings(data)
    if create:
        settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    elif not settings.database_url and not (settings.data / "registry.db").exists():
        raise NotFound(
            f"there is no registry in {settings.data}", hint="pass --data, or set SKILLSYNC_DATABASE_URL"
        )
    return Database.of(settings), Blobs(settings)


@admin.command()
def backup(file: BackupFile, data: Data = None, as_json: Json = False) -> None:
    """Write everything to one file, as it was at one moment."""
    from skillsync_registry.maintenance.backup import back_up

    archives = back_up(*_storage(data), file)
    options.done(
        as_json,
        {"path": str(file), "archives": archives},
        f"Wrote {file}, with {count(archives, 'archive')}.",
    )


@admin.command()
def restore(file: BackupFile, data: Data = None, as_json: Json = False) -> None:
    """Fill an empty database and storage, of either kind, from a backup."""
    from skillsync_registry.maintenance.backup import restore

    archives = restore(*_storage(data, create=True), file)
    options.done(
        as_json, {"path": str(file), "archives": archives}, f"Restored {count(archives, 'archive')}."
    )


@admin.command()
def verify(data: Data = None, as_json: Json = False) -> None:
    """Rehash every archive."""
    from skillsync_registry.maintenance.care import verify

    found = verify(*_storage(data))
    orphans = f" `skillsync admin gc` would remove {count(found.orphans, 'unused file')}." * bool(
        found.orphans
    )
    for problem in found.problems:
        terminal.error(problem)
    summary = f"Checked {count(found.versions, 'version')}: {count(len(found.problems), 'problem')}.{orphans}"
    options.done(as_json, asdict(found), summary)
    if found.problems:
        raise typer.Exit(1)


@admin.command()
def gc(data: Data = None, as_json: Json = False) -> None:
    """Delete the archives that no version refers to."""
    from skillsync_registry.maintenance.care import collect_orphans

    removed = collect_orphans(*_storage(data))
    options.done(as_json, {"removed": removed}, f"Removed {count(removed, 'unused file')}.")


@admin.command()
def recover(
    user: Annotated[str, typer.Argument(callback=options.checked(check_slug))] = "admin",
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Make a user an administrator, and give them a way in."""
    from skillsync_registry.maintenance.care import recover_admin

    token, link = recover_admin(_storage(data)[0], user)
    if as_json:
        terminal.out_json({"user": user, "token": token, "path": link})
        return
    terminal.out(token)
    terminal.say(
        f"That token of {user} lasts a day."
        + f" To choose a password, open {link} on the registry." * bool(link)
    )

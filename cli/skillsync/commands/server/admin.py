"""Commands for a registry's own storage. They take the server's settings, and can run beside it."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillsync.commands import options
from skillsync.commands.options import DryRun, Json
from skillsync.commands.server.serve import Data
from skillsync.output import terminal
from skillsync_core.extras import require_server
from skillsync_schemas.names import check_slug
from skillsync_schemas.text import count

if TYPE_CHECKING:
    from skillsync_registry.maintenance.integrity import Orphans
    from skillsync_registry.storage.blobs import Blobs
    from skillsync_registry.storage.database import Database

admin = typer.Typer(help="Back up, restore and check a registry's storage.", no_args_is_help=True)
BackupFile = Annotated[Path, typer.Argument(metavar="FILE", show_default=False)]
_MEND = (
    "publish each version's content again with `--version VERSION`, which repairs its archive, "
    "or put the archive back from an earlier backup"
)


@admin.callback()
def _require_server() -> None:
    require_server("`skillsync admin`")


def _storage(data: Path | None) -> tuple["Database", "Blobs"]:
    from skillsync_registry.settings import load_settings
    from skillsync_registry.storage.opening import open_existing

    return open_existing(load_settings(data))


@admin.command()
def backup(file: BackupFile, data: Data = None, as_json: Json = False) -> None:
    """Write a consistent backup of the registry to one file.

    $ skillsync admin backup registry.backup

    JSON: `path`, `archives`, `damaged`, `made_at`.
    """
    from skillsync_registry.maintenance.backup import back_up

    copied = back_up(*_storage(data), file)
    message = f"Wrote {file}, with {count(copied.archives, 'archive')}."
    options.done(as_json, {"path": str(file), **terminal.plain(copied)}, message)
    if copied.damaged:
        terminal.error(f"the backup lacks the damaged archives of {', '.join(copied.damaged)}", _MEND)
        raise SystemExit(1)


@admin.command()
def restore(file: BackupFile, data: Data = None, as_json: Json = False) -> None:
    """Fill an empty registry from a backup.

    $ skillsync admin restore registry.backup --data ./restored

    JSON: as `admin backup`.
    """
    from skillsync_registry.maintenance.backup import restore
    from skillsync_registry.maintenance.integrity import find_orphans
    from skillsync_registry.settings import load_settings
    from skillsync_registry.storage.blobs import Blobs
    from skillsync_registry.storage.database import Database
    from skillsync_registry.storage.disk import naming_full_disk

    settings = load_settings(data)
    settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    storage = (Database.of(settings), Blobs(settings))
    with naming_full_disk(settings.data):
        copied = restore(*storage, file)
    options.done(
        as_json,
        {"path": str(file), **terminal.plain(copied)},
        f"Restored {count(copied.archives, 'archive')}.",
    )
    _warn_of_returned_access(copied.made_at)
    if copied.damaged:
        terminal.warn(f"the archives of {', '.join(copied.damaged)} were already damaged, and are missing")
        terminal.hint(_MEND)
    _set_aside(storage[1], find_orphans(*storage))


def _set_aside(blobs: "Blobs", orphans: "Orphans") -> list[Path]:
    """Save the archives that the database knows nothing of, and say how to publish them again."""
    from skillsync_registry.maintenance.integrity import set_aside

    if files := set_aside(blobs, orphans):
        terminal.warn(
            f"set aside {count(len(files), 'archive')} that the database lacks, which may be later versions:"
        )
        for file in files:
            terminal.say(f"  {file}")
        terminal.hint(
            "publish each again with `skillsync publish FILE --version VERSION`; its name is the start of its digest, "
            "and a project's skillsync.lock has the version that goes with that"
        )
    return files


def _warn_of_returned_access(made_at: str | None) -> None:
    moment = "the backup"
    if made_at:
        moment = f"{datetime.fromisoformat(made_at).astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
    terminal.warn(
        f"whatever was restricted after {moment} is open again: disabled users, revoked tokens, old passwords, "
        "removed members, blocked or yanked versions, and namespaces that were made private"
    )
    terminal.hint(
        "restrict it again before you let users in; docs/server.md, under “After an accident”, says how"
    )


@admin.command()
def verify(data: Data = None, as_json: Json = False) -> None:
    """Check every archive against its digest.

    $ skillsync admin verify

    JSON: `versions`, `problems`, `orphans`, `unknown`.
    """
    from skillsync_registry.maintenance.integrity import verify
    from skillsync_registry.settings import admin_command, load_settings

    found = verify(*_storage(data))
    for problem in found.problems:
        terminal.error(problem)
    summary = f"Checked {count(found.versions, 'version')}: {count(len(found.problems), 'problem')}."
    command = admin_command("gc", load_settings(data).data)
    if found.unknown:
        terminal.warn(
            f"no version has these archives, which may be lost versions: {', '.join(found.unknown)}"
        )
        terminal.hint(f"{command} sets them aside, and says how to publish them again")
        summary = (
            f"Checked {count(found.versions, 'version')}: {count(len(found.unknown), 'unknown archive')}."
        )
    elif found.orphans and not found.problems:
        summary += f" {command} would remove {count(found.orphans, 'unused file')}."
    options.done(as_json, terminal.plain(found), summary)
    if found.problems:
        terminal.hint("docs/server.md, under “After an accident”, says how to repair each of these")
        raise SystemExit(1)


@admin.command()
def gc(
    force: Annotated[
        bool, typer.Option("--force", help="Delete even a large share of the archives.")
    ] = False,
    dry_run: DryRun = False,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Delete unused archives, after saving any that may be a lost version.

    $ skillsync admin gc --dry-run

    JSON: `removed`, `unused`, `set_aside`.
    """
    from skillsync_registry.maintenance.integrity import delete_orphans, find_orphans

    storage = _storage(data)
    orphans = find_orphans(*storage)
    for key in [] if as_json else orphans.keys:
        terminal.out(key)
    is_refused = orphans.are_suspiciously_many and not force
    saved = [] if dry_run else _set_aside(storage[1], orphans)
    removed = 0 if dry_run or is_refused else delete_orphans(*storage, orphans.keys)
    message = f"Removed {count(removed, 'unused file')}."
    if dry_run or is_refused:
        message = f"Found {count(len(orphans.keys), 'unused file')}, and removed nothing."
    options.done(
        as_json, {"removed": removed, "unused": orphans.keys, "set_aside": list(map(str, saved))}, message
    )
    if is_refused and dry_run:
        terminal.warn(orphans.summary)
    elif is_refused:
        terminal.error(orphans.summary, "restore the right database; if they really are unused, add --force")
        raise SystemExit(1)


@admin.command()
def recover(
    user: Annotated[str, typer.Argument(callback=options.checked(check_slug))] = "admin",
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Make a user an administrator, and print a token for them.

    $ skillsync admin recover ada

    JSON: `user`, `token`, `path`.
    """
    from skillsync_registry.maintenance.recovery import recover_admin

    token, link = recover_admin(_storage(data)[0], user)
    if as_json:
        terminal.out_json({"user": user, "token": token, "path": link})
        return
    terminal.out(token)
    terminal.say(
        f"That token of {user} lasts a day."
        + f" To choose a password, open {link} on the registry." * bool(link)
    )

"""The command that renames a package, or moves it to another namespace."""

import shlex
from typing import Annotated

import typer

from skillsync.commands import options
from skillsync.commands.options import DryRun, Json, RegistryUrl
from skillsync.output import terminal
from skillsync_schemas import api
from skillsync_schemas.names import check_name


def move(
    old: Annotated[str, typer.Argument(help="The package, as team/name.", show_default=False)],
    new: Annotated[str, typer.Argument(help="Its new name, with the namespace.", show_default=False)],
    dry_run: DryRun = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Do not ask, even if dependents would break.")
    ] = False,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Rename a package, or move it to another namespace. Locks with the old name keep working.

    $ skillsync move team/deploy platform/deploy

    JSON: `package`, `moved_from`, `warnings`, `broken`, `hidden_broken`.
    """
    old, new = check_name(old), check_name(new)
    lifecycle = options.connect(registry).lifecycle
    moved = lifecycle.move(old, api.Move(to=new, dry_run=True))
    if moved.broken_lines:
        terminal.warn(f"once {old} has moved, {moved.broken_heading}")
        for line in moved.broken_lines:
            terminal.say(f"  {line}")
        if not (yes or dry_run):
            options.confirm(
                shlex.join(["skillsync", "move", old, new, *(["--registry", registry] if registry else [])])
            )
    if not dry_run:
        moved = lifecycle.move(old, api.Move(to=new))
    message = f"{moved.moved_from} {'would move' if dry_run else 'has moved'} to {moved.package}."
    options.done(as_json, moved.model_dump(mode="json"), message)
    for warning in moved.warnings:
        terminal.warn(warning)
    if not dry_run and not as_json:
        terminal.hint(f'where you publish it from, set name = "{moved.package}" in skillpack.toml')

"""`skillsync export`."""

from pathlib import Path
from typing import Annotated

import typer

from skillsync.authoring.exporting import export_namespace
from skillsync.commands import options
from skillsync.commands.options import Json, RegistryUrl, SlugArgument
from skillsync.commands.presenters.results import show_exported
from skillsync.output import terminal


def export(
    namespace: SlugArgument,
    folder: Annotated[
        Path | None, typer.Argument(help="Default: the namespace's name.", show_default=False)
    ] = None,
    as_git: Annotated[bool, typer.Option("--git", help="Make a commit and a tag of every version.")] = False,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Write a namespace's packages out as plain folders.

    $ skillsync export team
    $ skillsync export team ./team-skills --git

    JSON: `results`.
    """
    results = []
    for result in export_namespace(
        options.connect(registry), namespace, folder or Path(namespace), as_git=as_git
    ):
        results.append(result)
        if result.error:
            terminal.error(result.error)
        elif not as_json:
            show_exported(result)
    if as_json:
        terminal.out_json({"results": [terminal.plain(result) for result in results]})
    if any(result.error for result in results):
        raise SystemExit(1)

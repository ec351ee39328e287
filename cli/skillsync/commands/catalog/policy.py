"""`skillsync policy`."""

from typing import Annotated

import typer

from skillsync.commands import options
from skillsync.commands.options import Json, RegistryUrl
from skillsync_schemas.urls import without_credentials

policy = typer.Typer(invoke_without_command=True)


@policy.callback()
def show(context: typer.Context, registry: RegistryUrl = None, as_json: Json = False) -> None:
    """List the git addresses and other registries that projects may use.

    $ skillsync policy

    JSON: `allowed_sources`.
    """
    if not context.invoked_subcommand:
        found = options.connect(registry).requirements.policy()
        rows = [
            [each.pattern, each.allowed_by, f"{each.allowed_at:%Y-%m-%d}"] for each in found.allowed_sources
        ]
        options.listing(as_json, found, rows, found.sentence)
    elif registry or as_json:
        context.fail(f"put the options after `{context.invoked_subcommand}`")


@policy.command("allow-source")
def allow_source(
    pattern: Annotated[
        str, typer.Argument(help="A host and a path, such as 'github.com/acme/*'.", show_default=False)
    ],
    undo: Annotated[bool, typer.Option("--undo", help="Take it off the list.")] = False,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Allow the sources that match. Once one is allowed, all others are refused.

    $ skillsync policy allow-source 'github.com/acme/*'

    JSON: `allowed_sources`.
    """
    found = options.connect(registry).requirements.set_source(
        without_credentials(pattern), is_allowed=not undo
    )
    options.done(as_json, found.model_dump(mode="json"), found.sentence)

"""Commands for namespaces and their members."""

from typing import Annotated, Literal

import typer

from skillsync.commands import options
from skillsync.commands.options import Json, RegistryUrl, SlugArgument
from skillsync.commands.presenters.accounts import describe_namespace
from skillsync_schemas import api

namespace = typer.Typer(help="Manage namespaces.", no_args_is_help=True)
member = typer.Typer(help="Manage a namespace's members.", no_args_is_help=True)

Visibility = Annotated[
    api.Visibility | None,
    typer.Option(help="Who sees it: anyone, anyone signed in (the default), or members."),
]
Review = Annotated[Literal["on", "off"] | None, typer.Option(help="Whether each version needs approval.")]
Gate = Annotated[
    Literal["on", "off"] | None, typer.Option(help="Whether promoting to stable needs an eval report.")
]
Description = Annotated[str | None, typer.Option(help="Shown on its page.")]


@namespace.command("create")
def create_namespace(
    name: SlugArgument,
    visibility: Visibility = None,
    description: Description = None,
    review: Review = None,
    gate: Gate = None,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Create a namespace.

    $ skillsync namespace create team --review on

    JSON: `name`, `visibility`, `description`, `review`, `gate`.
    """
    new = api.NewNamespace(
        name=name, visibility=visibility, description=description, review=_is_on(review), gate=_is_on(gate)
    )
    made = options.connect(registry).accounts.create_namespace(new)
    options.done(as_json, made.model_dump(), f"Created {name} ({describe_namespace(made)}).")


@namespace.command("set")
def set_namespace(
    name: SlugArgument,
    visibility: Visibility = None,
    description: Description = None,
    review: Review = None,
    gate: Gate = None,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Change a namespace's settings.

    $ skillsync namespace set team --visibility private

    JSON: as `namespace create`.
    """
    settings = api.NamespaceSettings(
        visibility=visibility, description=description, review=_is_on(review), gate=_is_on(gate)
    )
    changed = options.connect(registry).accounts.change_namespace(name, settings)
    options.done(as_json, changed.model_dump(), f"{name} is {describe_namespace(changed)}.")


@namespace.command("list")
def list_namespaces(registry: RegistryUrl = None, as_json: Json = False) -> None:
    """List the namespaces that you can see.

    $ skillsync namespace list

    JSON: `namespaces`.
    """
    found = options.connect(registry).accounts.list_namespaces()
    options.listing(
        as_json, found, [[each.name, describe_namespace(each), each.description] for each in found.namespaces]
    )


def _is_on(switch: str | None) -> bool | None:
    return switch == "on" if switch else None


@member.command("list")
def list_members(namespace: SlugArgument, registry: RegistryUrl = None, as_json: Json = False) -> None:
    """List a namespace's members.

    $ skillsync member list team

    JSON: `members`.
    """
    found = options.connect(registry).accounts.list_members(namespace)
    options.listing(
        as_json,
        found,
        [
            [each.user, each.role + " (single sign-on)" * each.sso + " (disabled)" * each.disabled]
            for each in found.members
        ],
    )


@member.command("add")
def add_member(
    namespace: SlugArgument,
    user: SlugArgument,
    role: Annotated[api.Role, typer.Option(help="Each role includes the ones before it.")],
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Give a user a role in a namespace.

    $ skillsync member add team ada --role publisher

    JSON: `namespace`, `user`, `role` (the one in effect), `sso`.
    """
    result = options.connect(registry).accounts.set_member(namespace, user, role)
    options.done(as_json, result.model_dump(mode="json"), result.sentence)


@member.command("remove")
def remove_member(
    namespace: SlugArgument, user: SlugArgument, registry: RegistryUrl = None, as_json: Json = False
) -> None:
    """Take a user out of a namespace.

    $ skillsync member remove team ada

    JSON: as `member add`.
    """
    result = options.connect(registry).accounts.remove_member(namespace, user)
    options.done(as_json, result.model_dump(mode="json"), result.sentence)

"""Commands for users, tokens, namespaces and members."""

from typing import Annotated

import typer

from skillsync import terminal
from skillsync.commands import options
from skillsync.commands.options import Json, RegistryUrl, SlugArgument
from skillsync_schemas import api
from skillsync_schemas.names import check_slug

user = typer.Typer(help="Manage users.", no_args_is_help=True)
token = typer.Typer(help="Manage tokens.", no_args_is_help=True)
namespace = typer.Typer(help="Manage namespaces.", no_args_is_help=True)
member = typer.Typer(help="Manage a namespace's members.", no_args_is_help=True)

Visibility = Annotated[
    api.Visibility | None,
    typer.Option(help="Who sees it: anyone, anyone signed in (the default), or members."),
]
Description = Annotated[str | None, typer.Option(help="Shown on its page.")]


@user.command("add")
def add_user(
    name: SlugArgument,
    admin: Annotated[bool, typer.Option("--admin", help="Make them an administrator.")] = False,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Add a user."""
    added = options.connect(registry).ask(api.Identity, "POST", "/users", api.NewUser(name=name, admin=admin))
    options.done(as_json, added.model_dump(), f"Added {name}.")
    terminal.hint(
        f"let them in with `skillsync user invite {name}` or `skillsync token create --user {name}`"
    )


@user.command("invite")
def invite_user(name: SlugArgument, registry: RegistryUrl = None, as_json: Json = False) -> None:
    """Make a one-time link with which a user chooses a password."""
    client = options.connect(registry)
    url = client.connection.url + client.ask(api.Invitation, "POST", f"/users/{name}/invitation").path
    if as_json:
        terminal.out_json({"user": name, "url": url})
    else:
        terminal.out(url)


@token.command("create")
def create_token(
    owner: Annotated[
        str | None,
        typer.Option("--user", help="Whose it is. Default: yours.", callback=options.checked(check_slug)),
    ] = None,
    name: Annotated[str, typer.Option(help="What it is for.")] = "token",
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Create a token. It is shown only once."""
    issued = options.connect(registry).ask(
        api.IssuedToken, "POST", "/tokens", api.NewToken(user=owner, name=name)
    )
    if as_json:
        terminal.out_json(issued.model_dump())
    else:
        terminal.out(issued.token)


@namespace.command("create")
def create_namespace(
    name: SlugArgument,
    visibility: Visibility = None,
    description: Description = None,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Create a namespace."""
    new = api.NewNamespace(name=name, visibility=visibility, description=description)
    made = options.connect(registry).ask(api.NamespaceInfo, "POST", "/namespaces", new)
    options.done(as_json, made.model_dump(), f"Created {name} ({made.visibility}).")


@namespace.command("set")
def set_namespace(
    name: SlugArgument,
    visibility: Visibility = None,
    description: Description = None,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Change a namespace's settings."""
    settings = api.NamespaceSettings(visibility=visibility, description=description)
    changed = options.connect(registry).ask(api.NamespaceInfo, "PATCH", f"/namespaces/{name}", settings)
    options.done(as_json, changed.model_dump(), f"{name} is {changed.visibility}.")


@namespace.command("list")
def list_namespaces(registry: RegistryUrl = None, as_json: Json = False) -> None:
    """List the namespaces that you can see."""
    found = options.connect(registry).ask(api.Namespaces, "GET", "/namespaces")
    if as_json:
        terminal.out_json(found.model_dump())
    else:
        terminal.table([[each.name, each.visibility, each.description] for each in found.namespaces])


@member.command("add")
def add_member(
    namespace: SlugArgument,
    user: SlugArgument,
    role: Annotated[api.Role, typer.Option(help="Each can do all that the ones before it can.")] = "reader",
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Give a user a role in a namespace."""
    options.connect(registry).call(
        "PUT", f"/namespaces/{namespace}/members/{user}", api.Membership(role=role)
    )
    result = {"namespace": namespace, "user": user, "role": role}
    options.done(as_json, result, f"{user} now has the {role} role in {namespace}.")


@member.command("remove")
def remove_member(
    namespace: SlugArgument, user: SlugArgument, registry: RegistryUrl = None, as_json: Json = False
) -> None:
    """Take a user out of a namespace."""
    options.connect(registry).call("DELETE", f"/namespaces/{namespace}/members/{user}")
    options.done(
        as_json, {"namespace": namespace, "user": user, "role": None}, f"Removed {user} from {namespace}."
    )

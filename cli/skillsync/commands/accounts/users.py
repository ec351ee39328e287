"""Commands for users and their tokens."""

from typing import Annotated

import typer

from skillsync.commands import options
from skillsync.commands.options import Json, RegistryUrl, SlugArgument
from skillsync.commands.presenters.accounts import show_token_expiry
from skillsync.output import terminal
from skillsync_schemas import api
from skillsync_schemas.names import check_slug
from skillsync_schemas.text import count

user = typer.Typer(help="Manage users.", no_args_is_help=True)
token = typer.Typer(help="Manage tokens.", no_args_is_help=True)

Owner = Annotated[
    str | None,
    typer.Option("--user", help="The tokens' owner. Default: you.", callback=options.checked(check_slug)),
]


@user.command("add")
def add_user(
    name: SlugArgument,
    admin: Annotated[bool, typer.Option("--admin", help="Make them an administrator.")] = False,
    ci: Annotated[bool, typer.Option("--ci", help="An account for programs: it has only tokens.")] = False,
    scanner: Annotated[bool, typer.Option("--scanner", help="Let it send scans of repositories.")] = False,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Add a user.

    $ skillsync user add ada
    $ skillsync user add release-bot --ci

    JSON: `user`, `admin`, `ci`, `disabled`, `sso`.
    """
    added = options.connect(registry).accounts.add_user(
        api.NewUser(name=name, admin=admin, ci=ci, scanner=scanner)
    )
    options.done(as_json, added.model_dump(), f"Added {name}.")
    invite = "" if ci else f"`skillsync user invite {name}` or "
    terminal.hint(f"let them in with {invite}`skillsync token create --user {name}`")


@user.command("invite")
def invite_user(name: SlugArgument, registry: RegistryUrl = None, as_json: Json = False) -> None:
    """Make a one-time link for choosing a password.

    $ skillsync user invite ada

    JSON: `user`, `url`.
    """
    client = options.connect(registry)
    url = client.connection.url + client.accounts.invite_user(name).path
    if as_json:
        terminal.out_json({"user": name, "url": url})
    else:
        terminal.out(url)


@user.command("list")
def list_users(registry: RegistryUrl = None, as_json: Json = False) -> None:
    """List the users.

    $ skillsync user list

    JSON: `users`.
    """
    found = options.connect(registry).accounts.list_users()
    options.listing(as_json, found, [[each.user, ", ".join(each.traits)] for each in found.users])


def _change(name: str, settings: api.UserSettings, registry: str | None, as_json: bool) -> None:
    changed = options.connect(registry).accounts.change_user(name, settings)
    options.done(as_json, changed.model_dump(), f"{name}: {', '.join(changed.traits) or 'an ordinary user'}.")


@user.command("disable")
def disable_user(
    name: SlugArgument,
    undo: Annotated[bool, typer.Option("--undo", help="Let them sign in again.")] = False,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Disable a user, and revoke their tokens.

    $ skillsync user disable ada

    JSON: as `user add`.
    """
    _change(name, api.UserSettings(disabled=not undo), registry, as_json)


@user.command("set")
def set_user(
    name: SlugArgument,
    admin: Annotated[
        bool | None, typer.Option("--admin/--no-admin", help="Whether they are an administrator.")
    ] = None,
    scanner: Annotated[
        bool | None, typer.Option("--scanner/--no-scanner", help="Whether they may send scans.")
    ] = None,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Change a user's rights.

    $ skillsync user set ada --admin

    JSON: as `user add`.
    """
    if admin is None and scanner is None:
        raise typer.BadParameter("give --admin, --no-admin, --scanner or --no-scanner")
    _change(name, api.UserSettings(admin=admin, scanner=scanner), registry, as_json)


@token.command("create")
def create_token(
    owner: Owner = None,
    name: Annotated[str, typer.Option(help="What it is for.")] = "token",
    scope: Annotated[
        list[str] | None, typer.Option(help="read, publish, review or manage. Repeat it. Default: all.")
    ] = None,
    namespace: Annotated[
        list[str] | None, typer.Option(help="Limit it to this namespace. Repeat it.")
    ] = None,
    days: Annotated[
        float | None, typer.Option(help="How long it lasts. Default: as long as the token that you use.")
    ] = None,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Create a token. It is shown only once.

    $ skillsync token create --name laptop
    $ skillsync token create --user release-bot --scope publish --namespace team --days 90

    JSON: `token`, `user`, `expires_at`, `shortened`.
    """
    given = {"user": owner, "name": name, "days": days}
    new = api.NewToken.model_validate(
        given | {"actions": options.words(scope), "namespaces": options.words(namespace)}
    )
    client = options.connect(registry)
    issued = client.accounts.create_token(new)
    if as_json:
        terminal.out_json(
            issued.model_dump(
                mode="json",
            )
        )
    else:
        terminal.out(issued.token)
    show_token_expiry(issued, owner, client.connection.url)


@token.command("list")
def list_tokens(owner: Owner = None, registry: RegistryUrl = None, as_json: Json = False) -> None:
    """List tokens.

    $ skillsync token list

    JSON: `tokens`.
    """
    found = options.connect(registry).accounts.list_tokens(owner)
    options.listing(as_json, found, [[str(each.id), each.name, each.limits] for each in found.tokens])


@token.command("revoke")
def revoke_token(
    number: Annotated[int, typer.Argument(help="As `token list` shows it.", show_default=False)],
    keep_created: Annotated[
        bool, typer.Option("--keep-created", help="Keep the tokens that it created, if it was not stolen.")
    ] = False,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Revoke a token, and the tokens that it created.

    $ skillsync token revoke 7

    JSON: `id`, `revoked`, `also_revoked`.
    """
    accounts = options.connect(registry).accounts
    created = [] if keep_created else accounts.created_tokens(number).tokens
    for other in created:
        terminal.say(f"It created token {other.id} of {other.owner}: {other.name} ({other.limits})")
    if created and terminal.is_interactive() and not as_json:
        keep_created = not terminal.confirm("Revoke what it created too?", default=True)
    accounts.revoke_token(number, keep_created=keep_created)
    ended = [] if keep_created else [other.id for other in created]
    also = f", and {count(len(ended), 'token')} that it created" if ended else ""
    options.done(
        as_json, {"id": number, "revoked": True, "also_revoked": ended}, f"Revoked token {number}{also}."
    )

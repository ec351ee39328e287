"""Commands for signing in."""

import sys
from typing import Annotated

import typer

from skillsync.client.signing_in import sign_in, sign_out, warn_if_unencrypted
from skillsync.commands import options
from skillsync.commands.options import Json, RegistryUrl
from skillsync.commands.presenters.accounts import show_identity
from skillsync.output import terminal

Url = Annotated[str | None, typer.Argument(help="The registry's address.", show_default=False)]


def login(
    url: Url = None,
    token: Annotated[
        str | None, typer.Option(help="Use this token, not the browser; `-` reads it from stdin.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Sign in to a registry, and make it your default.

    $ skillsync login https://skills.example.com
    $ skillsync login https://skills.example.com --token -

    JSON: as `whoami`.
    """
    connection = options.connect(url).connection
    url = connection.url
    warn_if_unencrypted(url)
    if token == "-":
        token = sys.stdin.readline()
    if token is not None and not (token := token.strip()):
        raise typer.BadParameter("it is empty", param_hint="--token")
    identity = sign_in(connection, token)
    if as_json:
        terminal.out_json({"registry": url, **identity.model_dump()})
    terminal.say(f"Signed in to {url} as {identity.user}.")


def logout(url: Url = None, as_json: Json = False) -> None:
    """Forget this machine's token, and revoke it if a browser login made it.

    $ skillsync logout

    JSON: `registry`, `signed_out`, `revoked`.
    """
    url = options.connect(url).connection.url
    had_token, revoked = sign_out(url)
    if as_json:
        terminal.out_json({"registry": url, "signed_out": had_token, "revoked": revoked})
    if not had_token:
        terminal.say(f"You were not signed in to {url}.")
    else:
        terminal.say(
            f"Signed out of {url}. The token is {'revoked' if revoked else 'forgotten, but not revoked'}."
        )


def whoami(registry: RegistryUrl = None, as_json: Json = False) -> None:
    """Show who you are signed in as, and your roles.

    $ skillsync whoami

    JSON: `registry`, `user`, `admin`, `roles`, `namespaces`.
    """
    client = options.connect(registry)
    show_identity(client.accounts.whoami(), client.connection.url, as_json=as_json)

"""Commands for signing in."""

import sys
from typing import Annotated
from urllib.parse import urlsplit

import typer

from skillsync import terminal
from skillsync.client.credentials import Logins
from skillsync.commands import options
from skillsync.commands.options import Json, RegistryUrl
from skillsync_schemas import api

Url = Annotated[str | None, typer.Argument(help="The registry's address.", show_default=False)]


def login(
    url: Url = None,
    token: Annotated[str | None, typer.Option(help="Use this token; `-` reads it from stdin.")] = None,
    as_json: Json = False,
) -> None:
    """Sign in to a registry, and make it your default."""
    client = options.connect(url)
    url = client.connection.url
    address = urlsplit(url)
    if address.scheme == "http" and address.hostname not in ("localhost", "127.0.0.1", "::1"):
        terminal.warn(f"{url} is not HTTPS, so the token will cross the network unencrypted")
    if token == "-" or (token is None and not sys.stdin.isatty()):
        token = sys.stdin.readline()
    elif token is None:
        token = typer.prompt("Token", hide_input=True, err=True)
    if not (token := token.strip()):
        raise typer.BadParameter("give a token, or pipe one in", param_hint="--token")
    client.connection.token = token
    identity = client.ask(api.Identity, "GET", "/whoami")
    logins = Logins.load()
    logins.default, logins.tokens[url] = url, token
    logins.save()
    if as_json:
        terminal.out_json({"registry": url, **identity.model_dump()})
    terminal.say(f"Signed in to {url} as {identity.user}.")


def logout(url: Url = None, as_json: Json = False) -> None:
    """Forget this machine's token for a registry."""
    url = options.connect(url).connection.url
    logins = Logins.load()
    if signed_in := bool(logins.tokens.pop(url, None)):
        logins.save()
    if as_json:
        terminal.out_json({"registry": url, "signed_out": signed_in})
    terminal.say(f"Signed out of {url}." if signed_in else f"You were not signed in to {url}.")


def whoami(registry: RegistryUrl = None, as_json: Json = False) -> None:
    """Show who the registry takes you for."""
    client = options.connect(registry)
    identity = client.ask(api.Identity, "GET", "/whoami")
    if as_json:
        terminal.out_json({"registry": client.connection.url, **identity.model_dump()})
        return
    terminal.out(("bold", identity.user), " (administrator)" * identity.admin, f" at {client.connection.url}")
    terminal.table([[f"  {namespace}", role] for namespace, role in sorted(identity.roles.items())])

"""`skillsync serve`. It imports the server only when it runs."""

import socket
from pathlib import Path
from typing import Annotated

import typer

from skillsync.output import terminal
from skillsync_core.extras import require_server
from skillsync_schemas.errors import SkillsyncError

DEFAULT_PORT = 8470
Data = Annotated[Path | None, typer.Option(help="Where the registry keeps everything.", show_default=False)]


def serve(
    data: Data = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 picks a free one.")] = DEFAULT_PORT,
    demo: Annotated[bool, typer.Option("--demo", help="Publish the samples to a public namespace.")] = False,
    workers: Annotated[int, typer.Option(min=1, max=64, help="Processes that answer requests.")] = 1,
) -> None:
    """Run the registry and its web catalog.

    $ skillsync serve --demo
    $ skillsync serve --data /srv/skillsync --host 0.0.0.0
    """
    require_server("`skillsync serve`")

    from skillsync_registry.accounts.first_start import FIRST_ADMIN, prepare_first_admin
    from skillsync_registry.demo import load_samples
    from skillsync_registry.registry import Registry
    from skillsync_registry.settings import load_settings
    from skillsync_registry.storage.disk import naming_full_disk
    from skillsync_web.running import run
    from skillsync_web.telemetry import log_as_json

    log_as_json()
    settings = load_settings(data)
    # Listening comes first: a start that fails must not use up the one showing of the token.
    listener = _listen(host, port)
    shown_host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    address = f"http://{shown_host}:{listener.getsockname()[1]}"
    url = settings.public_url or address
    registry = Registry(settings)
    given = settings.admin_token.get_secret_value().strip() if settings.admin_token else None
    with registry.database.explaining():
        token, link = registry.transact(prepare_first_admin, given)
    if token and not given:
        terminal.say("The administrator's token, shown only this once: ", ("bold", token))
        terminal.say(f"Sign a terminal in with: skillsync login {url} --token {token}")
    if link:
        terminal.say(f"Choose the password of {FIRST_ADMIN} for the catalog, once, at ", ("bold", url + link))
    if demo:
        with registry.database.explaining(), naming_full_disk(settings.data):
            load_samples(registry)
    terminal.say(
        "skillsync is listening on ",
        ("bold", address),
        ("dim", f" (data in {settings.data}; Ctrl-C stops it)"),
    )
    run(registry, listener, workers)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        hint = "choose another with --port or --host"
        raise SkillsyncError(f"cannot listen on {host} port {port}: {error.strerror}", hint=hint) from None
    # Connections inherit this. Without it, each small response waits 40 ms for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

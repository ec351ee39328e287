"""Commands for webhooks."""

from typing import Annotated

import typer

from skillsync.commands import options
from skillsync.commands.options import Json, RegistryUrl
from skillsync.commands.presenters.webhooks import describe_webhook, show_added, show_webhooks
from skillsync_schemas import api
from skillsync_schemas.names import check_slug

webhook = typer.Typer(help="Announce proposals, decisions, releases and recalls.", no_args_is_help=True)


@webhook.command("add")
def add_webhook(
    url: Annotated[str, typer.Argument(help="A Slack-style address, or your own receiver's.")],
    namespace: Annotated[
        str | None,
        typer.Option(
            "--namespace",
            "-n",
            help="Default: every namespace, which needs an administrator.",
            callback=options.checked(check_slug),
        ),
    ] = None,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Add a webhook, and print its signing secret once.

    $ skillsync webhook add https://chat.example.com/hooks/skills --namespace team

    JSON: `id`, `namespace`, `url`, `secret`.
    """
    added = options.connect(registry).webhooks.add(api.NewWebhook(url=url, namespace=namespace))
    show_added(added, as_json=as_json)


@webhook.command("list")
def list_webhooks(
    namespace: Annotated[
        str | None,
        typer.Option(
            "--namespace", "-n", help="Default: all that you own.", callback=options.checked(check_slug)
        ),
    ] = None,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """List webhooks and their latest deliveries.

    $ skillsync webhook list

    JSON: `webhooks`.
    """
    show_webhooks(options.connect(registry).webhooks.list(namespace), as_json=as_json)


@webhook.command("remove")
def remove_webhook(
    number: Annotated[int, typer.Argument(metavar="ID", min=1, help="Its number in `webhook list`.")],
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Remove a webhook and its pending deliveries.

    $ skillsync webhook remove 3

    JSON: `id`, `namespace`, `url`.
    """
    removed = options.connect(registry).webhooks.remove(number)
    options.done(as_json, removed.model_dump(mode="json"), f"Removed {describe_webhook(removed)}.")

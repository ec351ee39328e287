"""Commands for who has what, and the audit log."""

from datetime import datetime
from typing import Annotated

import typer

from skillsync.client.oversight import MAX_EVENTS
from skillsync.client.usage_reports import checkout_id
from skillsync.commands import options
from skillsync.commands.options import Json, RegistryUrl
from skillsync.commands.presenters.catalog import audit_rows, show_json_lines
from skillsync.commands.presenters.usage import show_missing, show_usage
from skillsync.output import terminal
from skillsync.scope import Scope
from skillsync_schemas import api
from skillsync_schemas.urls import is_git_url, repository_address

Filter = Annotated[str, typer.Option(help="Only matching events.", show_default=False)]
Day = Annotated[
    datetime | None, typer.Option(formats=["%Y-%m-%d"], help="A day, in UTC.", show_default=False)
]


def usage(
    package: Annotated[
        str, typer.Argument(help="A package or a namespace. Default: all.", show_default=False)
    ] = "",
    blocked: Annotated[bool, typer.Option("--blocked", help="Only blocked and deleted versions.")] = False,
    missing: Annotated[
        bool, typer.Option("--missing", help="Show the projects that lack a required package.")
    ] = False,
    forget: Annotated[
        str,
        typer.Option(
            metavar="ID",
            help="Drop the report of a checkout, or of a repository by its address.",
            show_default=False,
        ),
    ] = "",
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Show which projects have which version.

    $ skillsync usage team/pr-review
    $ skillsync usage --blocked

    JSON: `usage`; with `--missing`, the API's `Standings`; with `--forget`, `project`, `checkout`.
    """
    if forget and (package or blocked or missing):
        raise typer.BadParameter("it cannot go with a filter", param_hint="--forget")
    if missing and blocked:
        raise typer.BadParameter("it cannot go with --blocked", param_hint="--missing")
    client = options.connect(registry)
    if forget:
        gone = client.oversight.forget(repository_address(forget) if is_git_url(forget) else forget)
        what = f"that checkout of {gone.project}" if gone.checkout or not gone.repository else gone.repository
        options.done(as_json, gone.model_dump(), f"Forgot {what}. Its next report lists it again.")
        return
    if missing:
        standings = client.oversight.standings(package)
        show_missing(standings, as_json=as_json)
        _warn_if_incomplete(standings)
        return
    found = client.oversight.usage(package, blocked=blocked)
    here = checkout_id(Scope.find(is_global=False).root, client.connection.token or "")
    if as_json:
        terminal.out_json(found.model_dump(mode="json"))
    else:
        show_usage(found, here)
    _warn_if_incomplete(found)


def _warn_if_incomplete(found: api.Usage | api.Standings) -> None:
    if not found.collecting:
        terminal.warn(
            "reports are switched off on this registry, so projects may have versions that are not listed"
        )
    elif found.only_own:
        terminal.warn("you see only your own projects; a namespace's publishers see everyone's")


def audit(
    namespace: Filter = "",
    actor: Filter = "",
    action: Annotated[
        str, typer.Option(help="Such as `version.yank`, or `version` for all of those.", show_default=False)
    ] = "",
    subject: Annotated[str, typer.Option(help="A package, user or namespace.", show_default=False)] = "",
    since: Day = None,
    until: Day = None,
    limit: Annotated[int, typer.Option(min=1, max=MAX_EVENTS, help="The most events to show.")] = 50,
    jsonl: Annotated[bool, typer.Option("--jsonl", help="Export every match, as JSON Lines.")] = False,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Show who changed what, newest first.

    $ skillsync audit --namespace team
    $ skillsync audit --action version.block --jsonl

    JSON: `events`.
    """
    client = options.connect(registry)
    query = {"namespace": namespace, "actor": actor, "action": action, "subject": subject}
    query |= {key: f"{day:%Y-%m-%d}" for key, day in (("since", since), ("until", until)) if day}
    if jsonl:
        for page in client.oversight.audit_pages(query):
            show_json_lines(page)
    else:
        found = client.oversight.audit(query, limit)
        options.listing(as_json, found, audit_rows(found), "Nothing matches.")

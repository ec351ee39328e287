"""`skillsync inventory`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from skillsync.commands import options
from skillsync.commands.options import Json, RegistryUrl
from skillsync.commands.presenters.inventory import item_json, show_inventory
from skillsync.commands.presenters.inventory_page import inventory_page
from skillsync.inventory.items import Releases, make_items
from skillsync.inventory.repositories import survey_all
from skillsync.inventory.survey import FoundCopy
from skillsync.output import terminal
from skillsync_schemas.errors import SkillsyncError

_PATIENCE_SECONDS = 30


def inventory(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PATH | GIT_URL]...",
            help="Repositories, or folders of them. Default: here.",
            show_default=False,
        ),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="List every copy of everything.")] = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write a page with the differences.")
    ] = None,
    registry: RegistryUrl = None,
    offline: Annotated[bool, typer.Option("--offline", help="Do not ask a registry for releases.")] = False,
    as_json: Json = False,
) -> None:
    """List skills and rules, their copies, and which copy is newest. It changes nothing.

    $ skillsync inventory
    $ skillsync inventory ~/src --html inventory.html

    JSON: `repositories`, `items`, `problems`. An item has `name`, `kind`, `differs` and `copies`, and a copy has
    `repository`, `path`, `changed_at`, `newest`, `upstream`, `release`, `variant` and `managed`.
    """
    if html and not html.parent.is_dir():
        raise typer.BadParameter(f"the folder {html.parent} does not exist", param_hint="--html")
    surveys = survey_all(sources or ["."], keeps_content=bool(html))
    copies = [copy for survey in surveys for copy in survey.copies]
    items = make_items(copies, Releases() if offline else find_releases(registry, copies))
    repositories = sorted({survey.repository for survey in surveys if survey.is_read})
    problems = [f"{survey.repository}: {problem}" for survey in surveys for problem in survey.problems]
    if as_json:
        terminal.out_json(
            {"repositories": repositories, "items": list(map(item_json, items)), "problems": problems}
        )
    else:
        show_inventory(items, len(repositories), everything=everything, has_page=bool(html))
    for problem in problems:
        terminal.warn(problem)
    if html:
        html.write_text(inventory_page(items, repositories, problems), "utf-8", "backslashreplace")
        terminal.say(f"Wrote {html}.")
    if not all(survey.is_read for survey in surveys):
        raise SystemExit(1)


def find_releases(registry: str | None, copies: Iterable[FoundCopy]) -> Releases:
    """The releases that these are copies of. Without a registry that answers, there are none."""
    try:
        client = options.connect(registry)
        client.connection.patience = _PATIENCE_SECONDS
        return Releases(client.copied_releases(copy.fingerprint.content for copy in copies))
    except SkillsyncError as error:
        if error.code != "no-registry":
            terminal.warn(f"{error.message}, so no copy was compared with its releases")
        return Releases()

"""`skillsync targets`."""

from typing import Annotated, NamedTuple

import typer

from skillsync.client.connection import Connection
from skillsync.commands.options import Global, Json
from skillsync.output import terminal
from skillsync.project.signs import signs_of
from skillsync.project.workspace import open_workspace
from skillsync.scope import PROJECT_FILE, Scope
from skillsync_core.adapters import ADAPTERS
from skillsync_core.adapters.catalog import added_target_names, known_target, target_names, targets_of
from skillsync_schemas.errors import Invalid
from skillsync_schemas.formats.target import Target


class Listing(NamedTuple):
    """One target, and what shows that its agent is in use."""

    name: str
    title: str
    kinds: list[str]
    """The kinds of package that it has a place of its own for."""
    is_target: bool
    signs: list[str]


def targets(
    found: Annotated[bool, typer.Option("--found", help="Only the agents that seem to be in use.")] = False,
    is_global: Global = False,
    as_json: Json = False,
) -> None:
    """List the supported agents, and which of them are in use here.

    $ skillsync targets --found

    JSON: `targets`.
    """
    scope, home = Scope.find(is_global=is_global), Scope.of_user()
    chosen = _chosen_targets(scope)
    listings = [
        _listing(name, target, scope, home, is_target=name in chosen)
        for name, target in (_available_targets() | chosen).items()
    ]
    listings = [listing for listing in listings if listing.is_target or listing.signs or not found]
    listings.sort(key=lambda listing: (not listing.is_target, not listing.signs))
    if as_json:
        terminal.out_json({"targets": [listing._asdict() for listing in listings]})
    elif listings:
        terminal.table([("Target", "Agent", "Takes", "Here"), *map(_row, listings)])
    else:
        terminal.say("There are no signs of any agent here.")
    if not as_json and any(listing.signs and not listing.is_target for listing in listings):
        terminal.hint(
            f"to install for one, add its name to `targets` in {scope.show(PROJECT_FILE)}"
            if scope.exists
            else f"to install for one, run `skillsync init --target NAME{scope.flag}`"
        )


def _chosen_targets(scope: Scope) -> dict[str, Target]:
    if not scope.exists:
        return {}
    with open_workspace(scope, Connection(None), writing=False) as workspace:
        try:
            return targets_of(workspace.with_own_targets)
        except Invalid as error:  # the hint for an unknown target leads here, so the list must still come
            terminal.warn(str(error))
            return {}


def _available_targets() -> dict[str, Target]:
    available = {}
    for name in (*target_names(), *added_target_names()):
        try:
            available[name] = known_target(name)
        except Invalid as error:
            terminal.warn(str(error))
    return available


def _listing(name: str, target: Target, scope: Scope, home: Scope, *, is_target: bool) -> Listing:
    kinds = [kind for kind in ADAPTERS if (place := getattr(target, kind)) and place.own(scope.is_global)]
    signs = [] if scope.is_global else signs_of(target, scope)
    signs += [home.show(home.locate(path)) for path in signs_of(target, home)]
    return Listing(name, target.title, list(kinds), is_target, signs)


def _row(listing: Listing) -> tuple[str, ...]:
    here = ["a target"] if listing.is_target else []
    return listing.name, listing.title, " ".join(listing.kinds), ", ".join(here + listing.signs)

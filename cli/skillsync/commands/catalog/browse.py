"""`skillsync search` and `skillsync info`."""

from typing import Annotated

import typer

from skillsync.commands import options
from skillsync.commands.options import Json, RegistryUrl
from skillsync.commands.presenters.catalog import show_package, show_search_results
from skillsync.output import terminal
from skillsync_schemas import api


def search(
    query: Annotated[
        list[str] | None, typer.Argument(help="Words, or a whole task. Default: everything.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="The most results to show.")] = 20,
    kind: Annotated[str, typer.Option(help="Only this kind.", show_default=False)] = "",
    namespace: Annotated[str, typer.Option(help="Only this namespace.", show_default=False)] = "",
    tag: Annotated[str, typer.Option(help="Only packages with this tag.", show_default=False)] = "",
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Search the registry.

    $ skillsync search review a pull request
    $ skillsync search --kind rule --namespace team

    JSON: `results`, `total`, `facets`, `suggestion`.
    """
    wanted = api.SearchQuery(q=" ".join(query or []), limit=limit, kind=kind, namespace=namespace, tag=tag)
    client = options.connect(registry)
    found = client.search(wanted)
    show_search_results(found, as_json=as_json)
    if not (found.results or as_json or client.connection.token):
        terminal.hint("only public packages were searched; sign in with `skillsync login`")


def info(
    package: Annotated[str, typer.Argument(help="team/name, or team/name@1.2.0.", show_default=False)],
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Show a package and its versions.

    $ skillsync info team/pr-review

    JSON: the API's `PackageInfo`.
    """
    name, version = options.split_version(package, required=False)
    client = options.connect(registry, package=name)
    found = client.info(name, version)
    if found.moved_to:
        terminal.warn(f"{name} has moved to {found.moved_to}")
        found = client.info(found.moved_to, version)
    show_package(found, client.connection.url, as_json=as_json)

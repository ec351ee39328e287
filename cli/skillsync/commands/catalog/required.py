"""`skillsync require`."""

from datetime import datetime
from typing import Annotated

import typer

from skillsync.commands import options
from skillsync.commands.options import Json, RegistryUrl
from skillsync.commands.presenters.required import show_requirements
from skillsync.output import terminal
from skillsync_schemas import api, versions
from skillsync_schemas.names import check_name, is_wildcard


def require(
    spec: Annotated[
        str | None,
        typer.Argument(
            metavar="[PACKAGE[@RANGE_OR_CHANNEL]]",
            help="Such as team/security@^1. With none, list what is required.",
            show_default=False,
        ),
    ] = None,
    projects: Annotated[
        str | None,
        typer.Option(metavar="GLOB", help="Only projects whose names match. Default: all."),
    ] = None,
    by: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Until this day, in UTC, checks only warn.")
    ] = None,
    exempt: Annotated[
        str | None, typer.Option(metavar="PROJECT", help="Let this project do without it. It needs --reason.")
    ] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why the project is exempt.")] = None,
    undo: Annotated[
        bool, typer.Option("--undo", help="Remove the requirement, or with --exempt the exemption.")
    ] = False,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Set which packages projects must have, or list them.

    $ skillsync require
    $ skillsync require 'team/security@^1' --projects 'web-*'
    $ skillsync require team/security --exempt legacy-shop --reason 'Being retired'

    JSON: `requirements`, `exemptions`; after a change, also `package`, `warnings`.
    """
    if not spec and (undo or any(each is not None for each in (projects, by, exempt, reason))):
        raise typer.BadParameter("name the package")
    if exempt is not None and projects is not None:
        raise typer.BadParameter("it cannot go with --projects", param_hint="--exempt")
    if by and (undo or exempt is not None):
        raise typer.BadParameter("it cannot go with --undo or --exempt", param_hint="--by")
    if (reason is not None) != (exempt is not None and not undo):
        raise typer.BadParameter("--exempt and --reason go together, and --undo takes no reason")
    routes = options.connect(registry).requirements
    if not spec:
        show_requirements(routes.read(), as_json=as_json)
        return
    name, _, allowed = spec.partition("@")
    if is_wildcard(name):
        raise typer.BadParameter(
            "a namespace cannot be required; publish a bundle of its packages, and require that"
        )
    package = check_name(name)
    if exempt is not None and undo:
        changed = routes.lift_exemption(package, exempt)
    elif exempt is not None:
        changed = routes.exempt(package, api.NewExemption(project=exempt, reason=reason or ""))
    elif undo:
        changed = routes.stop_requiring(package, projects)
    else:
        version = versions.check_requirement(allowed or "*")
        pattern = "*" if projects is None else projects
        changed = routes.require(
            package, api.NewRequirement(version=version, projects=pattern, by=by.date() if by else None)
        )
    options.done(as_json, changed.model_dump(mode="json"), "\n".join(changed.sentences(undone=undo)))
    for warning in changed.warnings:
        terminal.warn(warning)
    if changed.requirements and not undo and not as_json:
        terminal.hint("`skillsync usage --missing` shows the projects that do not meet it")

"""`skillsync adopt`."""

import shlex
from functools import partial
from pathlib import PurePath
from typing import Annotated

import typer

from skillsync.adopt.adoption import propose
from skillsync.commands import options
from skillsync.commands.options import DryRun, Json, RegistryUrl
from skillsync.commands.presenters.adoption import proposal_json, show_proposal
from skillsync.commands.presenters.agents import refuse_losses
from skillsync.commands.projects.inventory import find_releases
from skillsync.inventory.items import Releases
from skillsync.output import terminal
from skillsync_schemas.errors import NotFound


def adopt(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    share: Annotated[
        bool, typer.Option("--share", help="Give each package to all of the project's agents.")
    ] = False,
    dry_run: DryRun = False,
    offline: Annotated[bool, typer.Option("--offline", help="Use no network.")] = False,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Make a project of a repository's existing agent files. It publishes nothing.

    $ skillsync adopt --dry-run
    $ skillsync adopt --share

    JSON: `packages`, `backup`, `dry_run`.
    """
    report = None
    with options.workspace(
        False, writing=not dry_run, offline=offline, create=True, registry=registry
    ) as workspace:
        proposal = propose(
            workspace, (lambda _: Releases()) if offline else partial(find_releases, registry), share=share
        )
        adoption = proposal.adoption
        if adoption and not workspace.project.targets:
            hint = "run it in a repository's top folder, or start with `skillsync init`"
            raise NotFound("there are no agent files here", hint=hint)
        if not as_json or not (yes or dry_run):
            show_proposal(proposal, as_message=as_json)
        if adoption:
            refuse_losses({change.title: change.lost for change in adoption.changes})
        if adoption and not dry_run:
            if not yes:
                flags = (
                    ["--share"] * share
                    + ["--offline"] * offline
                    + (["--registry", registry] if registry else [])
                )
                options.confirm(shlex.join(["skillsync", "adopt", *flags]))
            report = adoption.carry_out()
    if as_json:
        terminal.out_json(proposal_json(proposal) | {"dry_run": dry_run, "backup": report and report.backup})
    elif report:
        name = PurePath(report.backup or "").name  # without it, a later backup would be the one restored
        terminal.say(f"Adopted. Commit the changes; `skillsync restore {name}` undoes them.")
    elif dry_run:
        terminal.say("This was a dry run: nothing was written.")
    for outcome in (each for each in report.packages if each.error) if report else ():
        terminal.error(outcome.error or "", outcome.hint)
    if report and report.failed:
        raise SystemExit(1)

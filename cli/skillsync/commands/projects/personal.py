"""`skillsync disable` and `skillsync enable`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from skillsync.commands import options
from skillsync.commands.options import DryRun, Json, Offline
from skillsync.commands.projects.packages import Approve
from skillsync.commands.projects.syncing import sync_and_show
from skillsync.project import changes

Packages = Annotated[list[str] | None, options.installed_packages("The project's packages.")]
OwnTargets = Annotated[
    list[str] | None,
    typer.Option("--target", "-t", metavar="T", help="An agent that you use and the project does not."),
]


def disable(
    packages: Packages = None,
    target: OwnTargets = None,
    dry_run: DryRun = False,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """Switch packages, or an agent that you added, off for you alone.

    $ skillsync disable team/pr-review

    JSON: as `pull`.
    """
    _switch(packages or [], options.words(target), as_json, dry_run, on=False, offline=offline)


def enable(
    packages: Packages = None,
    target: OwnTargets = None,
    approve: Approve = False,
    dry_run: DryRun = False,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """Switch packages on again, or add an agent for you alone.

    $ skillsync enable team/pr-review
    $ skillsync enable --target gemini

    JSON: as `pull`.
    """
    _switch(
        packages or [], options.words(target), as_json, dry_run, on=True, offline=offline, approve=approve
    )


def _switch(
    packages: Sequence[str],
    targets: Sequence[str],
    as_json: bool,
    dry_run: bool,
    *,
    on: bool,
    offline: bool,
    approve: bool = False,
) -> None:
    if not packages and not targets:
        raise typer.BadParameter("name a package, or an agent with --target")
    with options.workspace(False, writing=not dry_run, offline=offline) as workspace:
        names = changes.switch(workspace, packages, targets, on=on)
        sync_and_show(workspace, as_json, dry_run, approve=approve, explain=() if on else names)

"""Commands that change which packages a project has, and install them."""

from typing import Annotated

import typer

from skillsync.commands import options
from skillsync.commands.options import DryRun, Global, Json, Offline, Recursive
from skillsync.commands.projects.recursive import Projects
from skillsync.commands.projects.syncing import forced_packages, pull_projects, sync_and_show
from skillsync.commands.projects.watching import watch
from skillsync.project import changes
from skillsync.scope import Scope

Force = Annotated[bool, typer.Option("--force", help="Replace edited and unmanaged files, keeping a backup.")]
Approve = Annotated[
    bool, typer.Option("--approve", help="Approve the commands of hooks and MCP servers without asking.")
]


def remove(
    packages: Annotated[list[str], options.installed_packages("What to remove.")],
    dry_run: DryRun = False,
    offline: Offline = False,
    local: Annotated[bool, typer.Option("--local", help="Remove only what you added with --local.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Remove edited files too, keeping a backup.")
    ] = False,
    is_global: Global = False,
    as_json: Json = False,
) -> None:
    """Remove packages. Files that you edited or added stay.

    $ skillsync remove team/pr-review

    JSON: as `pull`.
    """
    with options.workspace(is_global, writing=not dry_run, offline=offline) as workspace:
        forced = forced_packages(workspace, packages) if force else ()
        sync_and_show(
            workspace, as_json, dry_run, forced, changes.remove(workspace, packages, is_personal=local)
        )


def pull(
    packages: Annotated[
        list[str] | None, options.installed_packages("With --force: force only these.")
    ] = None,
    locked: Annotated[
        bool, typer.Option("--locked", help="Fail if the lock is out of date. Use it in CI.")
    ] = False,
    offline: Offline = False,
    dry_run: DryRun = False,
    force: Force = False,
    approve: Approve = False,
    relock: Annotated[
        bool,
        typer.Option("--relock", help="Rewrite a damaged lock, keeping its versions."),
    ] = False,
    hook: Annotated[
        bool, typer.Option("--hook", help="Run as an agent's hook: print little, and never fail.")
    ] = False,
    watching: Annotated[
        bool, typer.Option("--watch", help="Pull again whenever a source folder changes.")
    ] = False,
    recursive: Recursive = False,
    is_global: Global = False,
    as_json: Json = False,
) -> None:
    """Install exactly what skillsync.lock says, for every target.

    $ skillsync pull
    $ skillsync pull --locked --approve
    $ skillsync pull --force team/pr-review

    JSON: `packages`, `warnings`, `backup`, `dry_run`, `checksums`, `required`, `unknown`. Each package has
    `package`, `version` (`0.0.0` if it declares none), `previous`, `status` (`added`, `updated`, `removed`,
    `restored`, `adopted`, `unchanged`, `held` or `blocked`), the paths `written`, `edited`, `merged` and
    `kept`, `notes`, `error`, `hint`, `source` and `source_kind` (`registry`, `git` or `folder`).
    """
    if hook:  # it is answered before the commands are loaded, unless it has options that it cannot take
        raise typer.BadParameter("it goes only with --global and --offline", param_hint="--hook")
    if packages and not force:
        raise typer.BadParameter(f"pull installs the whole lock; did you mean `skillsync add {packages[0]}`?")
    if locked and relock:
        raise typer.BadParameter("it cannot go with --locked", param_hint="--relock")
    if watching:
        if any((locked, dry_run, force, relock, recursive, as_json)):
            raise typer.BadParameter(
                "it goes only with --global, --offline and --approve", param_hint="--watch"
            )
        watch(Scope.find(is_global=is_global), offline=offline, approve=approve)
    projects = Projects(recursive, is_global, as_json, offline=offline)
    pull_projects(
        projects, packages or (), locked=locked, relock=relock, force=force, approve=approve, dry_run=dry_run
    )

"""`skillsync add`."""

import os
from collections.abc import Sequence
from typing import Annotated

import typer

from skillsync.commands import options
from skillsync.commands.options import DryRun, Global, Json
from skillsync.commands.projects.packages import Approve, Force
from skillsync.commands.projects.syncing import sync_and_show
from skillsync.output import terminal
from skillsync.project import changes
from skillsync.project.add import AddOptions, add_packages
from skillsync.project.name_filter import NameFilter
from skillsync.scope import PROJECT_FILE, Scope
from skillsync.sources.trees import TreePackage
from skillsync_core.package import Package
from skillsync_schemas.errors import NotFound, SkillsyncError
from skillsync_schemas.names import check_slug, short_name
from skillsync_schemas.text import shorten


def add(
    specs: Annotated[
        list[str],
        typer.Argument(
            metavar="SPEC...",
            help="team/name, team/name@^1.2, team/name@stable or 'team/*' from a registry; "
            "a folder such as ./ai; or a git address such as github:owner/repo.",
        ),
    ],
    alias: Annotated[
        str | None,
        typer.Option(
            "--as", metavar="NAME", help="Install under another name.", callback=options.checked(check_slug)
        ),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Take only this package from a folder or repository. Repeat it."),
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Leave out this name or glob. Repeat it.")
    ] = None,
    ref: Annotated[
        str | None, typer.Option(metavar="REF", help="The git branch, tag or commit to follow.")
    ] = None,
    subdir: Annotated[
        str | None, typer.Option(metavar="DIR", help="Where in the repository to look.")
    ] = None,
    registry: Annotated[
        str | None, typer.Option(metavar="URL", help="The registry to take it from, if not the project's.")
    ] = None,
    scope: Annotated[
        str | None, typer.Option(metavar="DIR", help="Make it apply only in this folder.")
    ] = None,
    target: Annotated[
        list[str] | None,
        typer.Option("--target", "-t", metavar="T", help="Install it only for this agent. Repeat it."),
    ] = None,
    local: Annotated[
        bool,
        typer.Option("--local", help="Add it for you alone. A folder overrides the package of that name."),
    ] = False,
    force: Force = False,
    approve: Approve = False,
    dry_run: DryRun = False,
    is_global: Global = False,
    as_json: Json = False,
) -> None:
    """Add packages to the project, lock them and install them.

    $ skillsync add team/pr-review
    $ skillsync add github:acme/skills --only deploy
    $ skillsync add ./ai

    JSON: as `pull`.
    """
    if alias and len(specs) > 1:
        raise typer.BadParameter("it names one package", param_hint="--as")
    if local and is_global:
        raise typer.BadParameter(
            "it cannot go with --global, which is already for you alone", param_hint="--local"
        )
    if local and not Scope.find(is_global=False).exists:
        hint = "with --global it is yours in every project, and nothing is written here"
        raise NotFound(
            f"--local adds to a project, and there is no {PROJECT_FILE} here", hint=hint, code="no-project"
        )
    choices = AddOptions(
        alias=alias,
        names=NameFilter(options.words(only), options.words(exclude)),
        ref=ref,
        subdir=subdir,
        registry=registry,
        scope=scope,
        targets=options.words(target),
        is_personal=local,
        choose=_pick if terminal.is_interactive() else None,
    )
    with options.workspace(is_global, writing=not dry_run, create=True) as workspace:
        if not workspace.scope.exists:
            changes.start(workspace, registry=registry)
        try:
            names = changes.matching(workspace, add_packages(workspace, specs, choices))
        except SkillsyncError as error:
            folder = next((spec for spec in specs if spec[:1].isalnum() and os.path.isdir(spec)), None)
            if folder and error.code in ("no-registry", "unresolvable"):
                error.hint = (
                    f"that was taken for a package's name; for the folder, run `skillsync add ./{folder}`"
                )
            raise
        sync_and_show(
            workspace,
            as_json,
            dry_run,
            names if force else (),
            approve=approve,
            explain=names if local else (),
        )


def _pick(packages: Sequence[TreePackage]) -> list[TreePackage]:
    """Ask which of a repository's packages to add."""
    names = [short_name(package.name) for package in packages]
    for number, package in enumerate(packages, 1):
        about = (
            package.content.description if isinstance(package.content, Package) else package.content.message
        )
        terminal.say(f"{number:>3}  ", ("bold", names[number - 1]), ("dim", f"  {shorten(about, 70)}"))

    def positions(answer: str) -> list[int]:
        words = answer.replace(",", " ").split()
        known = {name: place for place, name in enumerate(names)} | {
            str(place + 1): place for place in range(len(names))
        }
        if words == ["all"]:
            return list(range(len(names)))
        if not words or any(word not in known for word in words):
            raise ValueError("type numbers or names from the list, or all")
        return sorted({known[word] for word in words})

    answer = terminal.ask(
        "Which do you want? Type numbers or names, or all.", lambda text: text if positions(text) else "", "1"
    )
    return [packages[place] for place in positions(answer)]

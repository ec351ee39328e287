"""`skillsync init`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from skillsync.client.connection import Connection
from skillsync.commands import options
from skillsync.commands.options import Global, Json, RegistryUrl
from skillsync.commands.presenters.sync import show_problems, show_sync
from skillsync.files import write_atomically
from skillsync.output import terminal
from skillsync.project import changes, requiring
from skillsync.project.signs import named_targets, targets_in_use
from skillsync.project.workspace import Workspace, open_workspace
from skillsync.scope import LOCK_FILE, PROJECT_FILE, Scope
from skillsync.sync.approval.consent import Consent
from skillsync.sync.inputs import SyncOptions
from skillsync.sync.pipeline import sync
from skillsync_core.adapters.catalog import target_names
from skillsync_core.adapters.copies import spared_by_single_copies
from skillsync_schemas.errors import Conflict, NotFound
from skillsync_schemas.formats.project import DEFAULT_TARGETS, Copies, ProjectFile


def init(
    target: Annotated[
        list[str] | None,
        typer.Option(
            "--target",
            "-t",
            help=f"An agent from `skillsync targets`. Repeat it. Default: {', '.join(DEFAULT_TARGETS)}.",
            autocompletion=target_names,
        ),
    ] = None,
    registry: RegistryUrl = None,
    gitignore: Annotated[bool, typer.Option("--gitignore", help="Keep installed files out of git.")] = False,
    copies: Annotated[
        Copies | None,
        typer.Option(
            "--copies",
            help="`once` keeps agents from loading a text twice. It works on existing projects too.",
            show_default=False,
        ),
    ] = None,
    from_lock: Annotated[
        bool, typer.Option("--from-lock", help="Rebuild a lost skillsync.toml from skillsync.lock.")
    ] = False,
    is_global: Global = False,
    as_json: Json = False,
) -> None:
    """Create a skillsync.toml in this folder.

    $ skillsync init
    $ skillsync init --target claude --target cursor

    JSON: `path`, `targets`, `suggested`; unless `--from-lock`, also as `pull`.
    """
    targets = options.words(target)
    scope = Scope.of_user() if is_global else Scope(Path.cwd().resolve())
    with open_workspace(scope, Connection(registry), writing=True, create=True, rebuild=True) as workspace:
        if workspace.has_lost_project_file:
            _rebuild(workspace, targets, copies, gitignore=gitignore, is_agreed=from_lock, as_json=as_json)
            return
        if from_lock and not scope.exists:
            raise NotFound(f"there is no {scope.show(LOCK_FILE)} with packages to rebuild from")
        if scope.exists and copies and not (targets or gitignore or from_lock):
            _switch(workspace, copies, as_json=as_json)
            return
        if scope.exists:
            hint = (
                f"edit its settings, such as `targets` or `gitignore`, then run `skillsync pull{scope.flag}`"
            )
            raise Conflict(f"{scope.show(PROJECT_FILE)} already exists", hint=hint)
        found = _other_targets_in_use(scope, targets or DEFAULT_TARGETS)
        question = f"There are also signs of {named_targets(found)}. Install for {_them(found)} as well?"
        if found and not targets and terminal.is_interactive() and terminal.confirm(question, default=True):
            targets = DEFAULT_TARGETS + found
            found = []
        changes.start(workspace, targets, gitignore, registry or os.environ.get("SKILLSYNC_REGISTRY"))
        if not copies and not is_global and terminal.is_interactive():
            copies = _offer_single_copies(workspace.project)
        if copies:
            changes.set_copies(workspace, copies)
        workspace.shared.relock()
        requiring.bring_in(workspace, requiring.fetch_required(workspace))
        report = sync(workspace, SyncOptions(consent=Consent.of_command()))
    if as_json:
        project = {"path": str(scope.root / PROJECT_FILE), "targets": workspace.project.targets}
        terminal.out_json(project | {"suggested": found} | terminal.plain(report))
    if report.packages and not as_json:
        show_sync(report, scope, as_json=False)
    else:
        show_problems(report)
    terminal.say(f"Created {scope.show(PROJECT_FILE)} for {', '.join(workspace.project.targets)}.")
    if found:
        terminal.hint(
            f"there are also signs of {named_targets(found)}: add {_them(found)} to `targets` in {PROJECT_FILE}"
        )
    terminal.hint(
        f"`skillsync add SOURCE{scope.flag}` takes a folder, a git address or a registry's NAMESPACE/NAME"
    )
    if not gitignore and (scope.root / ".git").exists():
        terminal.hint(
            f"commit the installed files, or set `gitignore = true` in {PROJECT_FILE} to keep them out"
        )
    if report.failed:
        raise SystemExit(1)


def _other_targets_in_use(scope: Scope, chosen: list[str]) -> list[str]:
    return targets_in_use(scope, [name for name in target_names() if name not in chosen])


def _them(names: list[str]) -> str:
    return "it" if len(names) == 1 else "them"


def _offer_single_copies(project: ProjectFile) -> Copies | None:
    """Ask for `copies = "once"`, if it would spare one of these targets a second copy."""
    if not (titles := spared_by_single_copies(project)):
        return None
    terminal.say(f"Agents read one another's files, so some texts would reach {' and '.join(titles)} twice.")
    question = "Choose the files so that each text arrives once?"
    return Copies.ONCE if terminal.confirm(question, default=False) else None


def _switch(workspace: Workspace, copies: Copies, *, as_json: bool) -> None:
    """Change the layout of a project that exists, and move its files."""
    scope = workspace.scope
    changes.set_copies(workspace, copies)
    consent = Consent.of_command(approve=False, dry_run=False)
    report = sync(workspace, SyncOptions(resolve=True, consent=consent))
    if as_json:
        project = {"path": str(scope.root / PROJECT_FILE), "targets": workspace.project.targets}
        terminal.out_json(project | {"suggested": []} | terminal.plain(report))
    else:
        show_sync(report, scope, as_json=False)
    terminal.say(f'{scope.show(PROJECT_FILE)} now uses copies = "{copies}".')
    if report.failed:
        raise SystemExit(1)


def _rebuild(
    workspace: Workspace,
    targets: list[str],
    copies: Copies | None,
    *,
    gitignore: bool,
    is_agreed: bool,
    as_json: bool,
) -> None:
    """Write only skillsync.toml, so that the user can check it before a pull acts on it."""
    scope = workspace.scope
    question = f"{scope.show(PROJECT_FILE)} is missing or empty. Rebuild it from {LOCK_FILE}?"
    if not is_agreed and not (terminal.is_interactive() and terminal.confirm(question, default=True)):
        workspace.require_project_file()
    is_whole = changes.rebuild(workspace, targets, gitignore, copies)
    write_atomically(scope.root / PROJECT_FILE, workspace.shared.data)
    if as_json:
        terminal.out_json(
            {"path": str(scope.root / PROJECT_FILE), "targets": workspace.project.targets, "suggested": []}
        )
    terminal.say(
        f"Rebuilt {scope.show(PROJECT_FILE)} from the lock, for {', '.join(workspace.project.targets)}."
    )
    if unknown := {each.registry or "" for each in workspace.lock.packages} - {
        "",
        *workspace.project.registries,
    }:
        terminal.warn(
            f"recalls from {', '.join(sorted(unknown))} cannot be checked until its address is under [registries]"
        )
    if not is_whole:
        terminal.hint(
            f"the lock does not record the other settings, so review the file; `skillsync status{scope.flag}` checks it"
        )

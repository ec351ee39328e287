"""Commands for package authors."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from skillsync.authoring import fixing
from skillsync.authoring.local_packages import find_local_packages
from skillsync.authoring.merging import settle_base
from skillsync.authoring.publish_result import PublishResult, PublishStatus
from skillsync.authoring.publishing import FATAL, publish_all
from skillsync.authoring.publishing_edits import read_edited_packages, warn_of_earlier_proposals
from skillsync.authoring.scaffold import create_package
from skillsync.authoring.validating import is_fault, validate_packages
from skillsync.commands import options
from skillsync.commands.options import DryRun, Global, Json, Namespace, Propose, RegistryUrl
from skillsync.commands.presenters.results import show_edits, show_fixed, show_results
from skillsync.commands.presenters.sarif import sarif_log
from skillsync.output import terminal
from skillsync.scope import Scope
from skillsync.sync.installed.edits import installed_at
from skillsync_schemas import api, versions
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.manifest import Kind
from skillsync_schemas.names import check_local_name, namespace_of, short_name


def new(
    name: Annotated[
        str, typer.Argument(help="name, or namespace/name.", callback=options.checked(check_local_name))
    ],
    kind: Annotated[Kind, typer.Option(help="What to start.")] = "skill",
    as_json: Json = False,
) -> None:
    """Start a package in a new folder.

    $ skillsync new team/pr-review
    $ skillsync new python-style --kind rule

    JSON: `path`, `files`.
    """
    folder = Path(short_name(name))
    made = create_package(folder, name, kind)
    options.done(as_json, {"path": str(folder), "files": made}, f"Created {' and '.join(made)}.")
    terminal.hint(f"edit it, then run `skillsync publish {folder}{'' if '/' in name else ' --namespace NS'}`")


def validate(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Packages, or trees to search.")],
    fix: Annotated[bool, typer.Option("--fix", help="Make the safe repairs in your files.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on a warning too.")] = False,
    sarif: Annotated[bool, typer.Option("--sarif", help="Print SARIF, for code review tools.")] = False,
    as_json: Json = False,
) -> None:
    """Check packages for anything that an agent would drop or misread. It needs no registry.

    $ skillsync validate ./pr-review
    $ skillsync validate ./ai --fix

    JSON: as `publish`.
    """
    if sarif and as_json:
        raise typer.BadParameter("it cannot go with --json", param_hint="--sarif")
    results = validate_packages(paths, fix=fix, on_fixed=show_fixed)
    if sarif:
        terminal.out_json(sarif_log(results))
    _finish(results, as_json, errors_only=sarif)
    rules = {finding.rule for result in results for finding in result.findings if is_fault(finding)}
    if rules & fixing.FIXABLE and not fix:
        terminal.hint("`--fix` makes the safe repairs")
    if strict and rules:
        terminal.error("there are warnings, and --strict is on")
        raise SystemExit(1)


def publish(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...",
            help="Packages, or trees to search. An installed package's name or path publishes your edits of it.",
        ),
    ],
    namespace: Namespace = None,
    version: Annotated[
        str | None,
        typer.Option(help="Publish as this version.", callback=options.checked(versions.check_version)),
    ] = None,
    bump: Annotated[
        versions.Bump | None, typer.Option(help="Raise this part of the highest version.")
    ] = None,
    notes: Annotated[str, typer.Option("--notes", "-m", help="Release notes.", show_default=False)] = "",
    propose: Propose = False,
    false_alarm: options.FalseAlarm = False,
    revise: Annotated[
        int | None,
        typer.Option(
            metavar="ID", min=1, max=api.MAX_INTEGER, help="Send it as this proposal's next revision."
        ),
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(
            metavar="VERSION",
            help="The version that you started from. Fail if there is a later one.",
            callback=options.checked(versions.check_version),
        ),
    ] = None,
    merge: Annotated[
        bool, typer.Option("--merge", help="First merge newer published versions into your folder.")
    ] = False,
    dry_run: DryRun = False,
    registry: RegistryUrl = None,
    is_global: Global = False,
    as_json: Json = False,
) -> None:
    """Publish packages, or your edits of an installed one. Unchanged ones are skipped.

    $ skillsync publish ./pr-review --namespace team
    $ skillsync publish ./ai --bump minor --notes 'Add a checklist'
    $ skillsync publish team/pr-review --propose

    JSON: `results`. Each has `path`, `package`, `version`, `status` (`published`, `unchanged`, `pending`,
    `valid`, `skipped` or `failed`), `warnings`, `findings` (each with `rule`, `file`, `line`, `message`,
    `fix`, `blocking`), `new_namespace`, `proposal` when pending, and `error`, `code` and `hint` on a failure.
    """
    if version and bump:
        raise typer.BadParameter("it cannot go with --version", param_hint="--bump")
    if merge and dry_run:
        raise typer.BadParameter(
            "it changes your files, so it cannot go with --dry-run", param_hint="--merge"
        )
    client = options.connect(registry, is_global=is_global)
    chosen = api.PublishOptions(
        version=version, bump=bump, notes=notes, propose=propose, base=base, revises=revise, dry_run=dry_run
    )
    fallback = namespace_of(client.reviews.get(revise).package) if revise else None
    scope = Scope.find(is_global=is_global)
    installed = {path: found for path in paths if not namespace and (found := installed_at(scope, path))}
    edited = []
    if installed:
        with options.workspace(is_global, writing=False) as workspace:
            edited = read_edited_packages(client, workspace, installed, chosen, show_edits)
    folders = [path for path in paths if path not in installed]
    candidates = [*edited, *find_local_packages(folders, namespace, fallback)]
    if (revise or base) and len(candidates) > 1:
        message = f"it is for one package, and these paths hold {len(candidates)}"
        raise typer.BadParameter(message, param_hint="--revise" if revise else "--base")
    given = {
        "--namespace": namespace,
        "--registry": registry,
        "--revise": revise,
        "--version": version,
        "--bump": bump,
        "--notes": notes,
    }
    flags = [word for flag, value in given.items() if value for word in (flag, str(value))]
    flags += ["--propose"] * propose + ["--false-alarm"] * false_alarm
    for candidate in (each for each in candidates if each.location):
        command = shlex.join(["skillsync", "publish", candidate.result.path, *flags])
        merging = f"{command} --merge" + f" --base {base}" * bool(base)
        candidate.merge_hint = f"`{merging}` merges those changes into your files, and publishes the result"
        try:
            merged = settle_base(client, candidate, chosen, command, merge=merge)
        except (SkillsyncError, OSError) as error:
            candidate.result.fail(error)
            if candidate.result.code in FATAL:
                break
        else:
            for file in merged:
                terminal.say(("green", "merged:"), f" {file.as_posix()}")
            if merged and candidate.git_source():
                terminal.hint("commit the merged files, or the next publish from git will lack those changes")
    publish_all(client, candidates, chosen, false_alarm=false_alarm)
    warn_of_earlier_proposals(client, edited)
    _finish([candidate.result for candidate in candidates], as_json, dry_run=dry_run)
    if proposals := [each.result.proposal for each in candidates if each.result.proposal and not as_json]:
        command = f"show {proposals[0]}" if len(proposals) == 1 else "list --mine"
        terminal.hint(f"`skillsync review {command}` shows what the reviewers say")
    for candidate in edited:
        if candidate.result.status == PublishStatus.PUBLISHED and not dry_run:
            terminal.hint(f"`skillsync update {candidate.result.package}{scope.flag}` locks the new version")


def _finish(
    results: Sequence[PublishResult], as_json: bool, *, dry_run: bool = False, errors_only: bool = False
) -> None:
    """Show the results, and exit with 1 if any has an error."""
    if as_json:
        terminal.out_json({"results": [terminal.plain(result) for result in results]})
    show_results(results, as_json=as_json or errors_only, dry_run=dry_run)
    if any(result.error for result in results):
        raise SystemExit(1)

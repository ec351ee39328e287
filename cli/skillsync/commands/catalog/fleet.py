"""`skillsync fleet`."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from skillsync.commands import options
from skillsync.commands.options import DryRun, Json, RegistryUrl
from skillsync.fleet import scanning, updating
from skillsync.fleet.forges import forges
from skillsync.fleet.repositories import FAILED, Result, failure, in_each, read_list
from skillsync.output import terminal
from skillsync_schemas.errors import SkillsyncError

fleet = typer.Typer(help="Scan and update every repository from one job.", no_args_is_help=True)
Repos = Annotated[
    Path,
    typer.Option(
        "--repos",
        metavar="FILE",
        help="A git address on each line. `#` starts a comment.",
        show_default=False,
    ),
]


@fleet.command()
def scan(repos: Repos, registry: RegistryUrl = None, as_json: Json = False) -> None:
    """Report what each default branch has to the registry: names, paths and hashes, never text.

    $ skillsync fleet scan --repos repos.txt

    JSON: `repositories`.
    """
    addresses = read_list(repos)
    client = options.connect(registry)
    forges()
    # One refusal is enough for a token that may not scan.
    client.oversight.confirm_scan(scanning.NO_COMMIT)
    job = partial(scanning.scan, client.connection.url)
    results = [result for _, result in in_each(addresses, job, "Scanning")]
    for each in (each for each in results if each.state == FAILED):
        with suppress(SkillsyncError, ValueError):  # the failure is reported in any case
            client.oversight.scan_failed(each.repository)
    _report(results, as_json)


@fleet.command()
def update(
    repos: Repos,
    latest: Annotated[
        bool, typer.Option("--latest", help="Also raise the ranges that keep a newer version out.")
    ] = False,
    adopt: Annotated[
        bool, typer.Option("--adopt", help="Run `adopt` in repositories that have no project.")
    ] = False,
    dry_run: DryRun = False,
    no_pull_request: Annotated[bool, typer.Option("--no-pull-request", help="Only push the branch.")] = False,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Run `update` in each repository, and open a pull request from the branch skillsync-update.

    $ skillsync fleet update --repos repos.txt --dry-run

    JSON: `repositories`.
    """
    addresses = read_list(repos)
    client = options.connect(registry)
    forges()
    client.accounts.whoami()  # without a token, a requirement could look as if it had been lifted
    settings = updating.Settings(client.connection.url, latest, adopt, dry_run, not no_pull_request)
    results = []
    for address, done in in_each(addresses, partial(updating.push_update, settings), "Updating"):
        try:
            results.append(done if isinstance(done, Result) else updating.propose(address, done, settings))
        except SkillsyncError as error:
            results.append(failure(address, error))
    _report(results, as_json)


def _report(found: Iterable[Result], as_json: bool) -> None:
    results = sorted(found, key=lambda each: (each.state == FAILED, each.repository))
    if as_json:
        terminal.out_json({"repositories": results})
    else:
        rows = [
            [each.repository, each.state, "  ".join(filter(None, (each.pull_request, each.detail)))]
            for each in results
        ]
        terminal.table(rows, cut=False)
        states = Counter(each.state for each in results)
        terminal.say(("bold", ", ".join(f"{number} {state}" for state, number in states.items()) + "."))
        for hint in dict.fromkeys(each.hint for each in results if each.hint):
            terminal.hint(hint)
    if any(each.state == FAILED for each in results):
        raise SystemExit(1)

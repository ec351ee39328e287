"""Options and argument types that several commands share."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from skillsync.client.connection import Connection
from skillsync.files import read_file, read_if_present
from skillsync.output import terminal
from skillsync.scope import LOCK_FILE, PROJECT_FILE, Scope
from skillsync_schemas.errors import Invalid, SkillsyncError
from skillsync_schemas.formats.lock import Lock
from skillsync_schemas.formats.project import ProjectFile
from skillsync_schemas.names import check_name, check_slug
from skillsync_schemas.versions import check_version

if TYPE_CHECKING:
    from pydantic import BaseModel

    from skillsync.client.api import RegistryClient
    from skillsync.project.workspace import Workspace

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Global = Annotated[bool, typer.Option("--global", "-g", help="Use your own agent folders, not a project's.")]
Offline = Annotated[bool, typer.Option("--offline", help="Use only this machine's cache.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would happen, and change nothing.")]
FalseAlarm = Annotated[
    bool,
    typer.Option("--false-alarm", help="Upload what only looks like a credential, for a reviewer to clear."),
]
Propose = Annotated[bool, typer.Option("--propose", help="Send for review. Read access is enough.")]
Recursive = Annotated[
    bool, typer.Option("--recursive", "-r", help="Run in every project in or below this folder.")
]
RegistryUrl = Annotated[
    str | None,
    typer.Option(
        "--registry", metavar="URL", help="Default: SKILLSYNC_REGISTRY, the project's, or your login's."
    ),
]


def checked(check: Callable[[str], str]) -> Callable[[Any], Any]:
    """A callback for an argument that one of the formats' checks should accept."""
    return lambda value: None if value is None else check(value)


Namespace = Annotated[
    str | None,
    typer.Option(
        "--namespace",
        "-n",
        help="The namespace. Default: the one in skillpack.toml.",
        callback=checked(check_slug),
    ),
]
SlugArgument = Annotated[str, typer.Argument(callback=checked(check_slug), show_default=False)]


def _locked_packages(incomplete: str) -> list[str]:
    with suppress(SkillsyncError, OSError):
        lock = Lock.parse(read_file(Scope.find(is_global=False).root / LOCK_FILE))
        return [package.name for package in lock.packages if package.name.startswith(incomplete)]
    return []


def installed_packages(help: str) -> Any:
    """An argument that takes package names, and completes them from the lock."""
    return typer.Argument(
        metavar="PACKAGE...", help=help, autocompletion=_locked_packages, show_default=False
    )


def split_version(text: str, *, required: bool) -> tuple[str, str | None]:
    """The name and the version in `team/name@1.2.0`, both checked."""
    package, _, version = text.partition("@")
    if required and not version:
        raise Invalid(
            f"{text} names no version", hint=f"write {package}@VERSION; `skillsync info` lists them"
        )
    return check_name(package), check_version(version) if version else None


def connect(registry: str | None, *, is_global: bool = False, package: str = "") -> "RegistryClient":
    """A client for the registry that was typed, or else the project's for this package, or the user's."""
    from skillsync.client.api import RegistryClient  # a pull never needs the API's models

    data = None if registry else read_if_present(Scope.find(is_global=is_global).root / PROJECT_FILE)
    project = ProjectFile.parse(data or b"")
    entry = project.entry_for(package)
    named = project.registries.get(entry.registry or "") if entry else None
    return RegistryClient(Connection(registry, project.registry, named=named))


def workspace(
    is_global: bool,
    *,
    writing: bool,
    offline: bool = False,
    create: bool = False,
    registry: str | None = None,
) -> AbstractContextManager["Workspace"]:
    """Open the project here, or the user's own with `is_global`."""
    from skillsync.project.workspace import open_workspace  # the registry's commands never need it

    connection = Connection(registry, offline=offline)
    return open_workspace(Scope.find(is_global=is_global), connection, writing=writing, create=create)


def done(as_json: bool, result: object, message: str) -> None:
    """Report a change: the result as JSON, or else the message."""
    if as_json:
        terminal.out_json(result)
    else:
        terminal.say(message)


def listing(
    as_json: bool, result: "BaseModel", rows: Sequence[Sequence[str]], when_empty: str = "None."
) -> None:
    """Report a list: the result as JSON, or else the rows as a table."""
    if as_json:
        terminal.out_json(result.model_dump(mode="json"))
    elif rows:
        terminal.table(rows)
    else:
        terminal.say(when_empty)


def words(given: Sequence[str] | None) -> list[str]:
    """The values of an option that can be repeated, or given a list with commas."""
    return list(dict.fromkeys(part.strip().lower() for each in given or [] for part in each.split(",")))


def confirm(command: str) -> None:
    """Ask whether to go ahead, and exit if not. With no terminal, the error names `command` with --yes."""
    if not terminal.is_interactive():
        raise SkillsyncError(
            "there is no terminal to ask on, so nothing was changed",
            hint=f"go ahead with `{command} --yes`",
            code="needs-confirmation",
        )
    if not terminal.confirm("Go ahead?", default=False):
        terminal.say("Nothing was changed.")
        raise SystemExit(1)

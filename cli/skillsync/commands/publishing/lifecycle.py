"""Commands for what becomes of a version: channels, yanks, blocks and deprecation."""

from typing import Annotated

import typer

from skillsync.client.api import RegistryClient
from skillsync.commands import options
from skillsync.commands.options import Json, RegistryUrl
from skillsync.commands.presenters.dependents import warn_of_dependents
from skillsync.output import terminal
from skillsync_schemas import api
from skillsync_schemas.api import VersionState
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.names import check_name
from skillsync_schemas.versions import check_channel

Release = Annotated[str, typer.Argument(metavar="PACKAGE@VERSION", show_default=False)]
Undo = Annotated[bool, typer.Option("--undo", help="Reverse the command.")]
Reason = Annotated[str, typer.Option(help="Shown to those affected.", show_default=False)]


def split_release(release: str) -> tuple[str, str]:
    package, version = options.split_version(release, required=True)
    return package, version or ""


def show_state(package: str, version: str, state: VersionState, as_json: bool) -> None:
    options.done(
        as_json, {"package": package, "version": version, "state": state}, f"{package} {version} is {state}."
    )


def _show_withdrawn(
    client: RegistryClient, package: str, version: str, state: VersionState, as_json: bool
) -> None:
    """Report a yank or a block, and warn of the packages that need the version."""
    result: dict[str, object] = {"package": package, "version": version, "state": state}
    message = f"{package} {version} is {state}."
    try:
        found = client.oversight.dependents(package, version)
    except SkillsyncError as error:  # the change was made, so the command has not failed
        options.done(as_json, result, message)
        terminal.warn(f"could not list the packages that need it: {error}")
        return
    options.done(as_json, result | found.model_dump(mode="json"), message)
    warn_of_dependents(f"{package} {version}", found)


def yank(
    release: Release,
    undo: Undo = False,
    reason: Reason = "",
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Stop a version from being chosen. Locks that have it keep working.

    $ skillsync yank team/deploy@1.2.0 --reason 'Wrong region'

    JSON: `package`, `version`, `state`, `dependents`, `hidden`, `hidden_without_alternative`.
    """
    package, version = split_release(release)
    client = options.connect(registry)
    if undo:
        client.lifecycle.unyank(package, version)
        show_state(package, version, VersionState.PUBLISHED, as_json)
    else:
        client.lifecycle.yank(package, version, reason)
        _show_withdrawn(client, package, version, VersionState.YANKED, as_json)


def block(
    release: Release,
    undo: Undo = False,
    reason: Reason = "",
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Recall a version: the next pull takes it out of every agent's folders. It needs `--reason`.

    $ skillsync block team/deploy@1.2.0 --reason 'It deletes data'

    JSON: as `yank`.
    """
    if not undo and not reason.strip():
        raise typer.BadParameter("say why; everyone who has it will be told", param_hint="--reason")
    package, version = split_release(release)
    client = options.connect(registry)
    if undo:
        client.lifecycle.unblock(package, version)
        show_state(package, version, VersionState.YANKED, as_json)
    else:
        client.lifecycle.block(package, version, reason)
        _show_withdrawn(client, package, version, VersionState.BLOCKED, as_json)
    if not as_json:
        after = f"`skillsync yank {release} --undo` publishes it again"
        terminal.hint(after if undo else "`skillsync usage --blocked` shows who still has it")


def promote(
    release: Release,
    channel: Annotated[
        str, typer.Argument(help="Such as stable or beta.", callback=options.checked(check_channel))
    ],
    undo: Annotated[bool, typer.Option("--undo", help="Remove the channel.")] = False,
    override: Annotated[
        str, typer.Option(metavar="REASON", help="As an owner, skip the eval gate.", show_default=False)
    ] = "",
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Point a channel at a version, forward or back.

    $ skillsync promote team/pr-review@1.3.0 stable

    JSON: `package`, `channel`, `version`.
    """
    package, version = options.split_version(release, required=not undo)
    to = api.Promotion(version=version, override=override) if version and not undo else None
    lifecycle = options.connect(registry).lifecycle
    if to:
        lifecycle.set_channel(package, channel, to)
    else:
        lifecycle.remove_channel(package, channel, override)
    message = f"{package} {channel} is now {version}." if to else f"{package} no longer has {channel}."
    options.done(as_json, {"package": package, "channel": channel, "version": to and to.version}, message)


def deprecate(
    package: Annotated[str, typer.Argument(show_default=False, callback=options.checked(check_name))],
    undo: Undo = False,
    reason: Reason = "",
    successor: Annotated[
        str | None, typer.Option(help="The package to use instead.", callback=options.checked(check_name))
    ] = None,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Mark a package as deprecated. It can still be installed.

    $ skillsync deprecate team/review --successor team/pr-review

    JSON: `package`, `deprecated`.
    """
    if undo:
        options.connect(registry).lifecycle.undeprecate(package)
    else:
        deprecation = api.Deprecation(reason=reason, successor=successor)
        options.connect(registry).lifecycle.deprecate(package, deprecation)
    result = {"package": package, "deprecated": not undo}
    options.done(as_json, result, f"{package} is {'no longer ' * undo}deprecated.")

"""The command that deletes a version, or a whole package, for good."""

from typing import Annotated

import typer

from skillsync.commands import options
from skillsync.commands.options import Json, RegistryUrl
from skillsync.commands.presenters.dependents import warn_of_dependents
from skillsync.output import terminal
from skillsync_schemas import api
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.limits import MAX_NOTES_LENGTH


def delete(
    target: Annotated[str, typer.Argument(metavar="PACKAGE[@VERSION]", show_default=False)],
    reason: Annotated[str, typer.Option(help="Kept, and shown to everyone who has it.", show_default=False)],
    rejected: Annotated[
        bool, typer.Option("--rejected", help="Only revisions that were rejected, withdrawn or replaced.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Delete a version, or every version, permanently. Installed copies are recalled.

    $ skillsync delete team/deploy@1.2.0 --reason 'It holds a key'

    JSON: the API's `Deletion`.
    """
    if not reason.strip():
        raise typer.BadParameter("say why; everyone who has it will be told", param_hint="--reason")
    if len(reason) > MAX_NOTES_LENGTH:
        raise typer.BadParameter(f"use at most {MAX_NOTES_LENGTH:,} characters", param_hint="--reason")
    # `name@$VERSION` with an empty variable must not mean every version.
    package, version = options.split_version(target, required="@" in target)
    client = options.connect(registry)
    planned = client.lifecycle.preview_deletion(
        package, api.DeletionTarget(version=version, rejected=rejected)
    )
    if not planned.is_empty:
        _show_plan(planned)
        if not yes:
            _confirm()
    # It is sent even when nothing is left, since that finishes a deletion that was interrupted.
    request = api.DeletionRequest(
        version=version, rejected=rejected, reason=reason, confirmed=planned.versions
    )
    done = client.lifecycle.delete(package, request)
    if done.is_empty:  # as after a retry, whose first answer was lost
        done = planned.model_copy(update={"erased": done.erased})
    nothing = f"{target} has no rejected revision left." if rejected else f"{target} was already deleted."
    options.done(
        as_json, done.model_dump(mode="json"), nothing if done.is_empty else f"Deleted {done.subject}."
    )
    if not done.erased:
        terminal.warn(
            "it can no longer be downloaded, but is not yet erased from the registry's disks; the registry keeps trying"
        )
    if not (done.is_empty or as_json):
        holders = f"; `skillsync usage {package} --blocked` shows who still has it" if done.usage else ""
        terminal.hint(
            f"older backups and other machines may hold it, so revoke any secret that it had{holders}"
        )


def _show_plan(planned: api.Deletion) -> None:
    terminal.say("This deletes ", ("bold", planned.subject), " for good:")
    for line in planned.effects:
        terminal.say(f"  {line}")
    warn_of_dependents("it", planned)
    for line in planned.warnings:
        terminal.warn(line)


def _confirm() -> None:
    if not terminal.is_interactive():
        raise SkillsyncError(
            "there is no terminal to ask on, so nothing was deleted",
            hint="run it again with --yes",
            code="needs-confirmation",
        )
    if not terminal.confirm("Delete it?", default=False):
        terminal.say("Nothing was deleted.")
        raise SystemExit(1)

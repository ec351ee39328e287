"""Commands for following and deciding proposals."""

from typing import Annotated

import typer

from skillsync.client.api import RegistryClient
from skillsync.commands import options
from skillsync.commands.options import Json, RegistryUrl
from skillsync.commands.presenters import reviews
from skillsync.commands.publishing.lifecycle import Reason, show_state, split_release
from skillsync_schemas import api
from skillsync_schemas.api import ProposalState, VersionState
from skillsync_schemas.errors import Conflict, NotFound

review = typer.Typer(help="Review the versions that are waiting, and follow your own.", no_args_is_help=True)

Subject = Annotated[
    str,
    typer.Argument(metavar="PACKAGE@VERSION|ID", help="A version, or a proposal's id.", show_default=False),
]


def _is_id(subject: str) -> bool:
    return subject.isascii() and subject.isdigit()


def _review_of(client: RegistryClient, subject: str) -> api.Review:
    if _is_id(subject):
        return client.reviews.review_proposal(int(subject))
    return client.reviews.review(*split_release(subject))


def _id_of(client: RegistryClient, subject: str) -> int:
    if _is_id(subject):
        return int(subject)
    if proposal := _review_of(client, subject).proposal:
        return proposal
    raise NotFound(
        f"{subject} has no proposal that you wrote or may review",
        hint="`skillsync review list` and `skillsync review list --mine` show those",
    )


def _to_decide(
    client: RegistryClient, subject: str, change: api.StateChange, *, is_approval: bool
) -> tuple[str, str, api.StateChange]:
    """The package and version that the subject names, and the change, which for an id names the content too."""
    if not _is_id(subject):
        return *split_release(subject), change
    found = client.reviews.get(int(subject))
    show = f"`skillsync review show {subject}` shows"
    if found.state != ProposalState.PENDING:
        raise Conflict(f"proposal {subject} is {found.state}", hint=f"{show} its history", code="wrong-state")
    if is_approval and found.revision > 1 and not change.digest:
        raise Conflict(
            f"proposal {subject} has been revised, so its id alone does not say which revision you read",
            hint=f"{show} the latest, and the command that approves it",
            code="revised",
        )
    return found.package, found.version, change.model_copy(update={"digest": change.digest or found.digest})


@review.command("list")
def list_reviews(
    mine: Annotated[
        bool, typer.Option("--mine", help="List all of your own, and what became of them.")
    ] = False,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """List the pending versions that you may review, or have sent.

    $ skillsync review list
    $ skillsync review list --mine

    JSON: `reviews`.
    """
    client = options.connect(registry)
    if mine:
        reviews.show_own(client.reviews.own(), as_json=as_json)
    else:
        found = client.reviews.queue()
        options.listing(as_json, found, reviews.queue_rows(found), "Nothing is waiting.")


@review.command("show")
def show_review(subject: Subject, registry: RegistryUrl = None, as_json: Json = False) -> None:
    """Show a proposal's findings, reports, diff and history.

    $ skillsync review show 12
    $ skillsync review show team/deploy@1.3.0

    JSON: the API's `Review`.
    """
    client = options.connect(registry)
    found = _review_of(client, subject)
    reviews.show_review(found, as_json=as_json)
    if found.proposal and found.unread:
        client.reviews.mark_read(found.proposal, len(found.history))


@review.command()
def comment(
    subject: Subject,
    text: Annotated[str, typer.Argument(metavar="TEXT", show_default=False)],
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Comment on a proposal.

    $ skillsync review comment 12 'Please add an example'

    JSON: `proposal`.
    """
    client = options.connect(registry)
    proposal = _id_of(client, subject)
    client.reviews.comment(proposal, text)
    options.done(as_json, {"proposal": proposal}, f"Your comment is added to proposal {proposal}.")


@review.command()
def approve(
    release: Subject,
    reason: Reason = "",
    digest: Annotated[
        str | None,
        typer.Option(help="Approve only this content. `review show` gives it.", show_default=False),
    ] = None,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Publish someone else's pending version, accepting its findings.

    $ skillsync review approve 12

    JSON: `package`, `version`, `state`.
    """
    client = options.connect(registry)
    change = api.StateChange(reason=reason, digest=digest)
    package, version, change = _to_decide(client, release, change, is_approval=True)
    client.reviews.approve(package, version, change)
    show_state(package, version, VersionState.PUBLISHED, as_json)


@review.command()
def reject(release: Subject, reason: Reason, registry: RegistryUrl = None, as_json: Json = False) -> None:
    """Turn a pending version down, or withdraw your own.

    $ skillsync review reject 12 --reason 'Covered by team/deploy'

    JSON: `package`, `version`, `state`.
    """
    client = options.connect(registry)
    package, version, change = _to_decide(client, release, api.StateChange(reason=reason), is_approval=False)
    client.reviews.reject(package, version, change)
    show_state(package, version, VersionState.REJECTED, as_json)

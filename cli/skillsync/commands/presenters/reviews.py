"""Shows proposals: the queue, the user's own, and one with its diff and history."""

from skillsync.commands.presenters.results import show_diff, show_report
from skillsync.output import terminal
from skillsync_schemas import api
from skillsync_schemas.api import ProposalAction, ProposalState
from skillsync_schemas.text import count, shorten


def queue_rows(found: api.Proposals) -> list[list[str]]:
    return [
        [
            f"{each.package}@{each.version}",
            each.published_by,
            count(len(each.findings), "finding"),
            "(out of date) " * bool(each.outdated_by) + shorten(each.notes, 200),
        ]
        for each in found.reviews
    ]


def show_own(found: api.Proposals, *, as_json: bool) -> None:
    if as_json:
        terminal.out_json(found.model_dump(mode="json"))
        return
    if not found.reviews:
        terminal.say("You have proposed nothing.")
        return
    rows = [
        [str(each.proposal), f"{each.package}@{each.version}", _state(each), _remark(each)]
        for each in found.reviews
    ]
    terminal.table(rows, cut=False)
    to_revise = (each for each in found.reviews if each.outdated_by or each.state == ProposalState.REJECTED)
    if first := next(to_revise, None):
        terminal.hint(f"`skillsync review show {first.proposal}` shows its history, and how to revise it")


def _state(proposal: api.Proposal) -> str:
    return "out of date" if proposal.outdated_by else proposal.state


def _remark(proposal: api.Proposal) -> str:
    parts = []
    if proposal.outdated_by:
        parts.append(f"it lacks the changes of {proposal.outdated_by}")
    if decision := ": ".join(filter(None, [proposal.decided_by, shorten(proposal.reason, 200)])):
        parts.append(f"by {decision}" if proposal.decided_by else decision)
    if proposal.comments:
        parts.append(f"({count(proposal.comments, 'comment')})")
    return " ".join(parts)


def show_review(found: api.Review, *, as_json: bool) -> None:
    if as_json:
        terminal.out_json(found.model_dump(mode="json"))
        return
    against = f"against {found.base}" if found.base else "the first version"
    title = ("bold", f"{found.package} {found.version}")
    terminal.out(title, f" ({_state(found)}) by {found.published_by}, {against}")
    for line in filter(None, [found.notes, *(f"It now {ability}." for ability in found.new_abilities)]):
        terminal.out(line)
    for finding in found.findings:
        label = (
            ("red", f"{finding.rule} (blocking): ") if finding.blocking else ("yellow", f"{finding.rule}: ")
        )
        terminal.out(label, str(finding))
    for report in found.reports:
        terminal.out(("bold", f"{report.version} with {report.model}"), f", attached by {report.attached_by}")
        show_report(report)
    for file in found.diff:
        show_diff(file)
    if found.proposal:
        _show_history(found)
        _show_next_step(found)


def _show_history(found: api.Review) -> None:
    terminal.out()
    terminal.out(("bold", f"Proposal {found.proposal}"))
    for step in found.history:
        action = "withdrew" if step.action == ProposalAction.WITHDRAWN else step.action
        link = {ProposalAction.COMMENTED.value: " on", ProposalAction.REVISED.value: " it as"}.get(
            step.action, ""
        )
        terminal.out(("dim", f"  {step.at:%Y-%m-%d %H:%M} "), f"{step.actor} {action}{link} {step.version}")
        # The bar keeps a comment's lines from passing for entries of the history.
        for line in step.text.splitlines():
            terminal.out(("dim", "    | "), line)


def _show_next_step(found: api.Review) -> None:
    revise = f"`skillsync publish PATH --revise {found.proposal}"
    if (latest := found.history[-1].version) != found.version:
        terminal.hint(
            f"it has been revised as {latest}, which `skillsync review show {found.proposal}` shows"
        )
    elif found.outdated_by:
        terminal.warn(f"it cannot be approved, because it lacks the changes of {found.outdated_by}")
        terminal.hint(f"its author merges them, and runs {revise} --base {found.outdated_by}`")
    elif found.state == ProposalState.PENDING:
        approve = f"skillsync review approve {found.package}@{found.version} --digest {found.digest}"
        terminal.hint(f"a reviewer approves exactly this with `{approve}`")
    elif not any(step.action == ProposalAction.APPROVED for step in found.history):
        terminal.hint(f"its author sends the next revision with {revise}`")

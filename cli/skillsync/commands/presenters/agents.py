"""What each agent would gain and lose."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from skillsync.doctor.loading import Item
from skillsync.doctor.preview import AgentChange, describe
from skillsync.output.terminal import Part
from skillsync_core.notes import abbreviated
from skillsync_schemas.errors import Conflict


def show_agent_changes(changes: Sequence[AgentChange], write: Callable[..., None]) -> None:
    width = max((len(change.title) for change in changes), default=0)
    for change in changes:
        parts: list[Part] = []
        for style, verb, items in (("green", "gains", change.gained), ("red", "loses", change.lost)):
            parts += [(style, f"{verb} {abbreviated(describe(items))}"), "; "] if items else []
        tokens = f"{change.tokens_before:,}"
        if change.tokens_after != change.tokens_before:
            tokens += f" → {change.tokens_after:,}"
        write(
            "  ",
            ("bold", f"{change.title:{width}}  "),
            *parts or ["the same items; "],
            f"about {tokens} tokens in every session",
        )


def agent_json(change: AgentChange) -> dict[str, Any]:
    return {
        "target": change.target,
        "gained": describe(change.gained),
        "lost": describe(change.lost),
        "tokens_before": change.tokens_before,
        "tokens_after": change.tokens_after,
    }


def refuse_losses(lost: Mapping[str, Sequence[Item]], hint: str | None = None) -> None:
    """Raise an error if any of these agents, given by their titles, would lose something."""
    if losses := [
        f"{title} would lose {abbreviated([item.path for item in items])}"
        for title, items in lost.items()
        if items
    ]:
        raise Conflict(
            f"{'; '.join(losses)}, so no file was changed",
            hint=hint or "`skillsync doctor` shows what each agent loads",
            code="would-lose",
        )

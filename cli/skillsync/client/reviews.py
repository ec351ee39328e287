"""The routes for following, discussing and deciding proposals."""

from skillsync.client.effects import HARMLESS, REPEATABLE, once
from skillsync.client.routes import RouteGroup
from skillsync_schemas import api


class ReviewRoutes(RouteGroup):
    """Reads, comments on, approves and rejects proposals."""

    def queue(self) -> api.Proposals:
        return self._ask(api.Proposals, "GET", "/reviews", HARMLESS)

    def own(self) -> api.Proposals:
        """The caller's proposals."""
        return self._ask(api.Proposals, "GET", "/proposals", HARMLESS)

    def get(self, proposal: int) -> api.Proposal:
        return self._ask(api.Proposal, "GET", f"/proposals/{proposal}", HARMLESS)

    def review(self, package: str, version: str) -> api.Review:
        """What a reviewer needs to see of a version: findings, reports and the diff."""
        return self._ask(api.Review, "GET", f"/packages/{package}/{version}/review", HARMLESS)

    def review_proposal(self, proposal: int) -> api.Review:
        return self._ask(api.Review, "GET", f"/proposals/{proposal}/review", HARMLESS)

    def comment(self, proposal: int, text: str) -> None:
        """Add a comment. The registry recognises a repeat by its text."""
        self._send("POST", f"/proposals/{proposal}/comments", REPEATABLE, api.Comment(text=text))

    def mark_read(self, proposal: int, steps: int) -> None:
        """Say that its author has read that many steps of its history."""
        self._send("POST", f"/proposals/{proposal}/read", REPEATABLE, steps=steps)

    def approve(self, package: str, version: str, why: api.StateChange) -> None:
        effect = once(f"`skillsync info {package}` shows the version's state")
        self._send("POST", f"/packages/{package}/{version}/approve", effect, why)

    def reject(self, package: str, version: str, why: api.StateChange) -> None:
        effect = once(f"`skillsync info {package}` shows the version's state")
        self._send("POST", f"/packages/{package}/{version}/reject", effect, why)

"""The routes for channels, yanks, blocks, deletion, deprecation and moves."""

from skillsync.client.effects import HARMLESS, REPEATABLE, once
from skillsync.client.routes import RouteGroup
from skillsync_schemas import api


class LifecycleRoutes(RouteGroup):
    """Changes what becomes of a package's versions after they are uploaded."""

    def yank(self, package: str, version: str, reason: str) -> None:
        self._send("PUT", f"/packages/{package}/{version}/yank", REPEATABLE, api.Reason(reason=reason))

    def unyank(self, package: str, version: str) -> None:
        self._send("DELETE", f"/packages/{package}/{version}/yank", REPEATABLE)

    def block(self, package: str, version: str, reason: str) -> None:
        self._send("PUT", f"/packages/{package}/{version}/block", REPEATABLE, api.Reason(reason=reason))

    def unblock(self, package: str, version: str) -> None:
        self._send("DELETE", f"/packages/{package}/{version}/block", REPEATABLE)

    def preview_deletion(self, package: str, target: api.DeletionTarget) -> api.Deletion:
        """What the deletion would take away, and who depends on it."""
        return self._ask(
            api.Deletion, "GET", f"/packages/{package}/deletion", HARMLESS, **target.model_dump()
        )

    def delete(self, package: str, request: api.DeletionRequest) -> api.Deletion:
        return self._ask(api.Deletion, "POST", f"/packages/{package}/deletion", REPEATABLE, request)

    def set_channel(self, package: str, channel: str, promotion: api.Promotion) -> None:
        self._send("PUT", f"/packages/{package}/channels/{channel}", REPEATABLE, promotion)

    def remove_channel(self, package: str, channel: str, override: str) -> None:
        """Remove a channel. `override` is an owner's reason for going past the gate."""
        effect = once(f"`skillsync info {package}` shows the channels that are left")
        self._send("DELETE", f"/packages/{package}/channels/{channel}", effect, override=override or None)

    def deprecate(self, package: str, deprecation: api.Deprecation) -> None:
        self._send("PUT", f"/packages/{package}/deprecation", REPEATABLE, deprecation)

    def undeprecate(self, package: str) -> None:
        self._send("DELETE", f"/packages/{package}/deprecation", REPEATABLE)

    def move(self, package: str, wanted: api.Move) -> api.Moved:
        """Give a package another name. The registry recognises a repeat."""
        return self._ask(api.Moved, "POST", f"/packages/{package}/move", REPEATABLE, wanted)

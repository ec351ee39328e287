"""The routes for webhooks."""

from skillsync.client.effects import HARMLESS, once
from skillsync.client.routes import RouteGroup
from skillsync_schemas import api

_CHANGES_THE_LIST = once("`skillsync webhook list` shows whether it took effect")


class WebhookRoutes(RouteGroup):
    """Adds, lists and removes webhooks."""

    def add(self, new: api.NewWebhook) -> api.AddedWebhook:
        return self._ask(api.AddedWebhook, "POST", "/webhooks", _CHANGES_THE_LIST, new)

    def list(self, namespace: str | None) -> api.Webhooks:
        """The webhooks of a namespace, or all that the user manages."""
        return self._ask(api.Webhooks, "GET", "/webhooks", HARMLESS, namespace=namespace)

    def remove(self, number: int) -> api.WebhookInfo:
        return self._ask(api.WebhookInfo, "DELETE", f"/webhooks/{number}", _CHANGES_THE_LIST)

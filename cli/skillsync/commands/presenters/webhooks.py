"""Shows webhooks and their deliveries."""

from skillsync.output import terminal
from skillsync_schemas import api

SHOWN_DELIVERIES = 5


def describe_webhook(webhook: api.WebhookInfo) -> str:
    return f"webhook {webhook.id} for {webhook.namespace or 'every namespace'}, to {webhook.url}"


def show_added(added: api.AddedWebhook, *, as_json: bool) -> None:
    if as_json:
        terminal.out_json(added.model_dump(mode="json"))
        return
    terminal.say(f"Added {describe_webhook(added)}.")
    if not added.namespace:
        terminal.say("It also receives the events of private namespaces.")
    terminal.say("This secret signs its messages, and is not shown again. Slack does not need it.")
    terminal.out(added.secret)


def show_webhooks(found: api.Webhooks, *, as_json: bool) -> None:
    if as_json:
        terminal.out_json(found.model_dump(mode="json"))
        return
    if not found.webhooks:
        terminal.say("None.")
    for webhook in found.webhooks:
        place = webhook.namespace or "every namespace"
        terminal.out(("bold", str(webhook.id)), f"  {place}  {webhook.url}  added by {webhook.created_by}")
        if webhook.paused:
            terminal.out("  ", ("yellow", "paused:"), f" {webhook.paused}. Remove it and add it again.")
        elif not webhook.deliveries:
            terminal.out("  nothing has been sent yet")
        rows = [
            [f"  {each.created_at:%Y-%m-%d %H:%M}", each.type, each.subject, each.outcome]
            for each in webhook.deliveries[:SHOWN_DELIVERIES]
        ]
        terminal.table(rows, cut=False)

"""Adding and removing webhooks in the catalog."""

import re

from tests.support.browser import signed_in
from tests.support.server import unique
from tests.support.webhook_listener import Listener


def administrator(server):
    return signed_in(server, server.api("POST", "/users", name=unique("boss"), admin=True)["user"])


def test_a_namespaces_page_adds_lists_and_removes_a_webhook(server):
    ns = server.namespace()
    page = f"/-/namespaces/{ns}"
    owner = signed_in(server, server.user(owner=ns)[0])
    boss = administrator(server)
    with Listener() as listener:
        refused = owner.submit(page, page, webhook_url=listener.url)
        assert refused.status == 403
        assert f'value="{listener.url}"' in refused.data.decode()
        assert re.search(r'id="reason-webhook_url"[^>]*>only an administrator', refused.data.decode())

        fields = {"webhook_url": listener.url, "description": "Ours", "shown.description": "", "_id": "one"}
        assert [boss.submit(page, page, **fields).status for _ in range(2)] == [303, 303]
        listener.secret = re.search(r"whsec_[\w+/=]+", boss.text(page))[0]
        assert "whsec_" not in boss.text(page)
        server.skill(f"{ns}/review")
        listener.wait_for("version.published")

        shown = owner.text(page)
        assert f"{ns}/review@" in shown and 'value="Ours"' in shown
        assert "secret-part" not in shown
        [number] = re.findall(r'name="remove_webhook" value="(\d+)"', shown)
        asked = owner.request("POST", page, fields={"csrf": owner.csrf(page), "remove_webhook": number})
        assert f"Remove webhook {number}?" in asked.data.decode()
        assert server.api("GET", f"/webhooks?namespace={ns}")["webhooks"]
        assert owner.submit(page, page, remove_webhook=number).status == 303
    assert server.api("GET", f"/webhooks?namespace={ns}")["webhooks"] == []


def test_only_an_administrator_manages_a_webhook_for_every_namespace(server):
    ns = server.namespace("private")
    page = "/-/webhooks"
    boss = administrator(server)
    with Listener() as listener:
        assert boss.submit(page, page, webhook_url=listener.url).status == 303
        shown = boss.text(page)
        listener.secret = re.search(r"whsec_[\w+/=]+", shown)[0]
        number = re.search(r"Webhook (\d+) is added", shown)[1]
        server.skill(f"{ns}/review")
        listener.wait_for("version.published", namespace=ns)

        owner = signed_in(server, server.user(owner=ns)[0])
        settings = f"/-/namespaces/{ns}"
        assert "remove_webhook" not in owner.text(settings)
        assert owner.submit(settings, settings, remove_webhook=number).status == 404
        assert boss.submit(page, page, remove_webhook=number).status == 303
    assert f"Webhook {number} is removed" in boss.text(page)

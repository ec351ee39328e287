"""Webhooks with a real server, the real commands and a listener on loopback."""

import json
import time
from unittest.mock import ANY

import pytest

from tests.support.browser import signed_in
from tests.support.server import ADMIN_TOKEN, Server, skill_text
from tests.support.webhook_listener import ANSWER_BODY, ENDLESS, SECRET_PATH, Listener

pytestmark = pytest.mark.slow


def deliveries(server, namespace, until):
    """Poll the namespace's first webhook until its latest delivery passes the test, and return its deliveries."""
    deadline = time.monotonic() + 60
    while True:
        found = server.api("GET", f"/webhooks?namespace={namespace}")["webhooks"][0]["deliveries"]
        if found and until(found[0]):
            return found
        assert time.monotonic() < deadline, found
        time.sleep(0.1)


def test_a_listener_hears_a_namespace_while_another_hangs(server, cli):
    ns = server.namespace("private")
    package = f"{ns}/review"
    author, token = server.user(reader=ns)
    server.skill(f"{ns}/earlier")
    with Listener() as listener, Listener(ENDLESS) as hanging:
        added = cli("webhook", "add", listener.url, "--namespace", ns, "--json").json
        listener.secret = added["secret"]
        slow = hanging.subscribe(server, ns)
        assert "already has this address" in cli("webhook", "add", listener.url, "-n", ns, code=1).err

        server.skill(f"{server.namespace()}/elsewhere")
        server.skill(package, version="1.0.0")
        files = {"SKILL.md": skill_text("review", "Better.\n")}
        server.publish(package, files, token, version="1.1.0", propose=True, notes="<!channel> & co")
        server.api("POST", f"/packages/{package}/1.1.0/approve")
        server.api("PUT", f"/packages/{package}/1.1.0/block", reason="Leaks a key")
        found = deliveries(
            server, ns, lambda last: (last["type"], last["result"]) == ("version.blocked", "HTTP 200")
        )

        types = ["version.published", "version.proposed", "version.approved", "version.blocked"]
        assert listener.types() == types
        assert len(hanging.requests) == 1
        proposed = listener.wait_for("version.proposed", package=package, version="1.1.0", actor=author)
        assert proposed["data"]["reason"] == "<!channel> & co"
        assert proposed["text"].startswith(f"{author} proposed {package} 1.1.0: &lt;!channel&gt; &amp; co\n")
        for message in listener.messages():
            assert message["data"]["url"].startswith(f"{server.url}/")
        assert [each["id"] for each in found[::-1]] == [
            each.headers["webhook-id"] for each in listener.requests
        ]
        assert {each.path for each in listener.requests} == {SECRET_PATH}

        listed = cli("webhook", "list", "-n", ns).out
        assert f"version.blocked    {package}@1.1.0  delivered (HTTP 200)" in listed
        listed += cli("webhook", "list", "--json").out
        for number in (added["id"], slow):
            listed += cli("webhook", "remove", str(number)).err
    assert "does not exist" in cli("webhook", "remove", str(slow), code=1).err
    assert cli("webhook", "list", "-n", ns, "--json").json == {"webhooks": []}
    audit = json.dumps(server.api("GET", f"/audit?namespace={ns}"))
    assert "webhook.add" in audit and "webhook.remove" in audit
    for secret in ("secret-part", listener.secret, ANSWER_BODY.decode()):
        assert secret not in listed + audit + server.log.read_text()


def test_only_a_present_administrator_reaches_loopback(server):
    ns = server.namespace()
    name, token = server.user(owner=ns)
    limited = server.api("POST", "/tokens", ADMIN_TOKEN, namespaces=[ns])["token"]
    with Listener() as listener:
        for each in (token, limited):
            refused = server.request("POST", "/webhooks", each, json={"url": listener.url, "namespace": ns})
            assert (refused.status, refused.json()["code"]) == (403, "private-address")
            assert server.request("POST", "/webhooks", each, json={"url": listener.url}).status == 403

        server.api("PATCH", f"/users/{name}", admin=True)
        number = listener.subscribe(server, ns, token)
        server.api("PATCH", f"/users/{name}", admin=False)
        server.skill(f"{ns}/review")
        [delivery] = deliveries(server, ns, lambda last: last["result"])
        assert delivery["result"].startswith("not sent: only an administrator")
        assert listener.requests == []
        assert [each["id"] for each in server.api("GET", "/webhooks", token)["webhooks"]] == [number]
        server.api("DELETE", f"/webhooks/{number}", token)


def test_a_delivery_survives_a_restart_and_one_of_two_replicas_sends_it(tmp_path, backend):
    settings = backend()
    with Listener(503) as listener:
        with Server(tmp_path, **settings) as server:
            ns = server.namespace()
            listener.subscribe(server, ns)
            for number in range(5):
                server.skill(f"{ns}/skill-{number}")
            listener.wait_for("version.published")
        with (
            Server(tmp_path, **settings) as server,
            Server(tmp_path / "replica", "--data", str(server.data), **settings),
        ):
            deliveries(
                server, ns, lambda last: last["subject"].startswith(f"{ns}/skill-4") and last["result"]
            )
    heard = [message["data"]["package"] for message in listener.messages()]
    assert heard == [f"{ns}/skill-{number}" for number in (0, 0, 1, 2, 3, 4)]
    assert listener.requests[0].headers["webhook-id"] == listener.requests[1].headers["webhook-id"]


def test_each_step_of_a_packages_life_is_announced_with_a_link_that_works(server, cli):
    ns = server.namespace()
    package = f"{ns}/review"
    author, token = server.user(reader=ns)

    def propose(body, **query):
        files = {"SKILL.md": skill_text("review", body)}
        return server.upload(package, files, token, propose=True, **query).json()

    with Listener() as listener:
        number = listener.subscribe(server, ns)
        server.skill(package, version="1.0.0")
        first = propose("Long.\n")
        cli("review", "reject", f"{package}@{first['version']}", "--reason", "Too long")
        server.api("POST", f"/proposals/{first['proposal']}/comments", token, text="I will cut it")
        version = propose("Short.\n", revises=first["proposal"])["version"]
        cli("review", "approve", f"{package}@{version}")
        server.api("POST", f"/packages/{package}/{propose('Other.')['version']}/reject", token, reason="Oops")
        cli("promote", f"{package}@{version}", "beta")
        cli("promote", package, "beta", "--undo")
        cli("deprecate", package, "--reason", "Old")
        cli("deprecate", package, "--undo")
        cli("yank", f"{package}@1.0.0", "--reason", "Wrong")
        cli("delete", f"{package}@1.0.0", "--reason", "Leak", "--yes")
        hidden = server.namespace("private")
        cli("move", package, f"{hidden}/review")
        cli("move", f"{hidden}/review", package)
        listener.wait_for("package.moved-in")
        server.api("DELETE", f"/webhooks/{number}")

    heard = [(each["type"], each["data"]["actor"], each["data"]["reason"]) for each in listener.messages()]
    assert heard == [
        ("version.published", "admin", None),
        ("version.proposed", author, None),
        ("version.rejected", "admin", "Too long"),
        ("proposal.commented", author, "I will cut it"),
        ("proposal.revised", author, None),
        ("version.approved", "admin", None),
        ("version.proposed", author, None),
        ("proposal.withdrawn", author, "Oops"),
        ("channel.set", "admin", None),
        ("channel.removed", "admin", None),
        ("package.deprecated", "admin", "Old"),
        ("package.undeprecated", "admin", None),
        ("version.yanked", "admin", ANY),  # the deletion erases its reason, if it has not been sent by then
        ("version.deleted", "admin", "Leak"),
        ("package.moved-out", "admin", None),
        ("package.moved-in", "admin", None),
    ]
    assert hidden not in json.dumps(listener.messages())
    visitor = signed_in(server, author)
    for url in {each["data"]["url"] for each in listener.messages()}:
        assert visitor.get(url.removeprefix(server.url)).status == 200, url

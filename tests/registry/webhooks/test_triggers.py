"""A recall starts a CI job through the addresses that the manual gives, and a publish does not."""

import json
import re

import pytest

from tests.support.recipes import recipe
from tests.support.webhook_listener import Listener

TOKEN = "a_token-for-the-trigger-0123456789"
DISPATCH = "/repos/acme/fleet/actions/workflows/fleet.yml/dispatches"


def request_after_a_recall(cli, server, host):
    """The one request that the manual's address at this host gets, after a publish and then a block."""
    namespace = server.namespace()
    path = re.search(rf'"https://{host}(.*)"', recipe("integrations.md", "Starting a CI job", server))[1]
    with Listener() as listener:
        url = f"http://127.0.0.1:{listener.port}{path.replace('$TRIGGER_TOKEN', TOKEN)}"
        cli("webhook", "add", url, "--namespace", namespace)
        server.rule(f"{namespace}/bad")
        cli("block", f"{namespace}/bad@0.1.0", "--reason", "Harmful")
        [request] = listener.wait_until(lambda: listener.requests)
    listed = cli("webhook", "list", "--namespace", namespace, "--json").out
    assert "version.blocked" in listed and "version.published" not in listed
    assert TOKEN not in listed + server.log.read_text()
    return request


def test_github_gets_the_token_as_a_header_and_the_branch_as_the_body(cli, server):
    request = request_after_a_recall(cli, server, "api.github.com")
    assert request.path == DISPATCH
    assert request.headers["authorization"] == f"Bearer {TOKEN}"
    assert json.loads(request.body) == {"ref": "main"}


def test_gitlab_gets_the_token_in_the_query_and_the_usual_message(cli, server):
    request = request_after_a_recall(cli, server, "gitlab.com")
    assert request.path == f"/api/v4/projects/1234/ref/main/trigger/pipeline?token={TOKEN}"
    assert "authorization" not in request.headers
    assert json.loads(request.body)["type"] == "version.blocked"


@pytest.mark.parametrize(
    "query", ["", "?ref=main", "?ref=main&token=", f"?token={TOKEN}", f"?ref=main&token={TOKEN}%0A"]
)
def test_a_workflows_address_needs_a_branch_and_a_token(cli, server, query):
    namespace = server.namespace()
    with Listener() as listener:
        url = f"http://127.0.0.1:{listener.port}{DISPATCH}{query}"
        refused = cli("webhook", "add", url, "--namespace", namespace, code=1)
    assert "?ref=BRANCH&token=TOKEN" in refused.err and TOKEN not in refused.err

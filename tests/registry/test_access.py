import pytest

from tests.support.browser import PASSWORD, Visitor
from tests.support.server import ADMIN_TOKEN


@pytest.mark.parametrize(
    ("visibility", "sees"),
    [("public", "anonymous stranger member"), ("internal", "stranger member"), ("private", "member")],
)
def test_every_read_follows_the_namespace_visibility(server, visibility, sees):
    ns = server.namespace(visibility)
    server.skill(f"{ns}/demo")
    tokens = {"anonymous": None, "stranger": server.user()[1], "member": server.user(reader=ns)[1]}
    for who, token in tokens.items():
        reads = [
            server.request("GET", f"/packages/{ns}/demo", token).status == 200,
            server.request("GET", f"/packages/{ns}/demo/0.1.0/archive", token).status == 200,
            server.api("POST", "/index", token, namespaces=[ns])["packages"] != {},
            server.api("POST", "/index", token, packages=[f"{ns}/demo"])["packages"] != {},
            server.api("POST", "/check", token, locked={f"{ns}/demo": "0.1.0"})["notices"] == [],
            ns in server.api("GET", "/search?q=demo", token)["facets"]["namespace"],
            ns in str(server.api("GET", "/namespaces", token)),
        ]
        assert set(reads) == {who in sees}, who


def test_publishing_needs_the_role(server):
    ns = server.namespace()
    tokens = [None, "wrong", server.user(reader=ns)[1], server.user(publisher=ns)[1]]
    assert [server.upload(f"{ns}/demo", token=token).status for token in tokens] == [401, 401, 403, 200]


def test_only_an_administrator_makes_a_namespace_by_publishing(server, ns):
    assert server.upload(f"{ns}/demo", token=server.user()[1]).status == 404
    server.skill(f"{ns}/demo")
    assert {"name": ns, "visibility": "internal"}.items() <= server.api("PATCH", f"/namespaces/{ns}").items()


def test_a_user_cannot_gain_rights(server):
    ns = server.namespace()
    name, token = server.user(publisher=ns)
    attempts = [
        ("POST", "/users", {"name": "x", "admin": True}),
        ("POST", "/tokens", {"user": "admin"}),
        ("POST", "/namespaces", {"name": "mine"}),
        ("PATCH", f"/namespaces/{ns}", {"visibility": "public"}),
        ("PUT", f"/namespaces/{ns}/members/{name}", {"role": "owner"}),
    ]
    assert {server.request(method, path, token, json=body).status for method, path, body in attempts} == {403}


def test_tokens_are_stored_only_as_hashes(cli, server):
    name, token = server.user()
    cli("admin", "backup", "all.tar", "--data", server.data, env=server.settings)
    stored = (cli.project / "all.tar").read_bytes()
    assert name.encode() in stored
    assert token.encode() not in stored
    assert ADMIN_TOKEN.encode() not in stored


def test_a_token_is_scoped_by_action_and_namespace(cli, server):
    here, there = server.namespace(), server.namespace()
    server.skill(f"{there}/demo")
    publisher = cli("token", "create", "--scope", "publish", "--namespace", here).out.strip()
    reader = cli("token", "create", "--scope", "read").out.strip()
    assert server.upload(f"{here}/demo", token=publisher).status == 200
    assert server.request("GET", f"/packages/{there}/demo", reader).status == 200
    refused = [
        server.upload(f"{there}/other", token=publisher),
        server.request("GET", f"/packages/{there}/demo", publisher),
        server.upload(f"{here}/other", token=reader),
        server.upload(f"{here}/other", token=reader, propose=True),
        server.request("PUT", f"/packages/{here}/demo/0.1.0/block", publisher, json={"reason": "x"}),
        *(server.request("POST", "/tokens", token, json={}) for token in (publisher, reader)),
    ]
    assert [response.status for response in refused] == [404, 404, 403, 403, 403, 403, 403]


def test_a_token_cannot_make_one_that_outranks_or_outlives_it(server):
    name, token = server.user()
    manager = server.api("POST", "/tokens", token, actions=["manage"], days=1)["token"]
    assert server.request("POST", "/tokens", manager, json={"actions": ["publish"]}).status == 403
    server.api("POST", "/tokens", manager, actions=["read"], days=300)
    child, parent, _ = server.api("GET", f"/tokens?user={name}")["tokens"]
    assert child["expires_at"] == parent["expires_at"]


def test_a_token_ends_when_it_expires_or_is_revoked_or_its_user_is_disabled(cli, server):
    name, first = server.user()
    expired, revoked = (server.api("POST", "/tokens", first, days=days)["token"] for days in (1e-9, 1))
    cli("token", "revoke", cli("token", "list", "--user", name).out.split()[0])
    assert [server.request("GET", "/whoami", token).status for token in (first, expired, revoked)] == [
        200,
        401,
        401,
    ]
    visitor = Visitor(server, name)
    cli("user", "disable", name)
    assert (server.request("GET", "/whoami", first).status, visitor.get("/-/account").status) == (401, 303)
    assert visitor.submit("/-/login", "/-/login", name=name, password=PASSWORD).status == 401
    cli("user", "disable", name, "--undo")
    assert visitor.submit("/-/login", "/-/login", name=name, password=PASSWORD).status == 303
    assert server.request("GET", "/whoami", first).status == 401
    assert "cannot disable or demote yourself" in cli("user", "disable", "admin", code=1).err


def test_a_ci_account_has_no_password(cli, ns):
    cli("user", "add", ns, "--ci")
    assert "is a CI account" in cli("user", "invite", ns, code=1).err

import pytest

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


def test_tokens_are_stored_only_as_hashes(server):
    _, token = server.user()
    stored = b"".join(path.read_bytes() for path in server.data.glob("registry.db*"))
    assert token.encode() not in stored
    assert ADMIN_TOKEN.encode() not in stored

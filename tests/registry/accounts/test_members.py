"""A namespace does not lose its last owner by accident."""


def test_the_last_owner_can_neither_leave_nor_step_down(server, cli):
    namespace = server.namespace()
    name, token = server.user(owner=namespace)
    disabled, _ = server.user(owner=namespace)
    server.api("PATCH", f"/users/{disabled}", disabled=True)
    path = f"/namespaces/{namespace}/members/{name}"
    for answer in (
        server.request("DELETE", path, token),
        server.request("PUT", path, token, json={"role": "reader"}),
    ):
        assert (answer.status, answer.json()["code"]) == (409, "last-owner")
    assert server.request("PUT", path, token, json={"role": "owner"}).status == 204

    cli.env["SKILLSYNC_TOKEN"] = token
    assert "make someone else an owner first" in cli("member", "remove", namespace, name, code=1).err
    cli("member", "add", namespace, server.user()[0], "--role", "owner")
    assert cli("member", "remove", namespace, name, "--json").json["role"] is None


def test_an_administrator_can_remove_the_last_owner(server):
    namespace = server.namespace()
    name, _ = server.user(owner=namespace)
    assert server.request("DELETE", f"/namespaces/{namespace}/members/{name}").status == 204

"""The route that sends many archives in one answer."""

from skillsync_schemas.formats.archive_stream import read_archives
from tests.support.server import ADMIN_TOKEN


def test_hidden_and_blocked_versions_are_left_out(server):
    shared = server.namespace()
    private = server.namespace("private")
    package = f"{shared}/demo"
    for version in ("1.0.0", "1.1.0", "1.2.0", "1.3.0"):
        server.skill(package, f"Edition {version}.\n", version)
    server.api("PUT", f"/packages/{package}/1.1.0/yank")
    server.api("PUT", f"/packages/{package}/1.2.0/block", reason="harmful")
    server.publish(package, version="2.0.0", propose=True)
    server.skill(f"{private}/demo", version="1.0.0")
    pins = [(package, version) for version in ("1.0.0", "1.1.0", "1.2.0", "2.0.0", "9.0.0")]
    pins.append((f"{private}/demo", "1.0.0"))

    def received(token):
        body = {"packages": [{"package": name, "version": version} for name, version in pins]}
        response = server.request("POST", "/archives", token, json=body)
        assert response.status == 200
        return read_archives(response.data)

    for_everyone = {(package, "1.0.0"), (package, "1.1.0")}
    archives = received(server.user()[1])
    assert archives.keys() == for_everyone
    assert archives[package, "1.0.0"] == server.request("GET", f"/packages/{package}/1.0.0/archive").data
    assert received(ADMIN_TOKEN).keys() == for_everyone | {(f"{private}/demo", "1.0.0")}
    assert received(None) == {}

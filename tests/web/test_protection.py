"""Cookies, forged forms, guessing and headers."""

from xml.etree import ElementTree

import pytest

from tests.support.browser import PASSWORD, Visitor, signed_in


def test_a_form_needs_its_own_token_and_our_origin(server):
    victim, stranger = (signed_in(server, server.user()[0]) for _ in range(2))
    forgeries = [
        ({}, {}),
        ({"csrf": stranger.csrf("/-/account")}, {}),
        ({"csrf": victim.csrf("/-/account")}, {"Sec-Fetch-Site": "same-site"}),
    ]
    for fields, headers in forgeries:
        assert (
            victim.request("POST", "/-/account/tokens", headers, fields=fields | {"name": "forged"}).status
            == 403
        )
    assert "forged" not in victim.text("/-/account")


def test_a_cookie_is_no_api_token(server):
    visitor = Visitor(server, server.user()[0])
    assert visitor.get("/api/v1/whoami").status == 401
    assert server.request("GET", "/whoami", visitor.cookies["skillsync_session"]).status == 401


def test_guessing_a_password_is_throttled(server):
    name, _ = server.user()
    Visitor(server, name)
    guesser = Visitor(server)
    guesses = ["wrong"] * 5 + [PASSWORD]
    answers = [guesser.submit("/-/login", "/-/login", name=name, password=guess).status for guess in guesses]
    assert answers == [401] * 5 + [429]


def test_changing_a_password_ends_the_other_sessions(server):
    name, _ = server.user()
    first, second = Visitor(server, name), Visitor(server)
    response = second.submit("/-/login", "/-/login", name=f" {name.upper()} ", password=PASSWORD)
    assert {"HttpOnly", "SameSite=lax"} <= set(response.headers["Set-Cookie"].split("; "))
    assert (
        second.submit("/-/account", "/-/account/password", current=PASSWORD, password="x" * 10).status == 303
    )
    assert (first.get("/-/account").status, second.get("/-/account").status) == (303, 200)
    stored = b"".join(path.read_bytes() for path in server.data.glob("registry.db*"))
    assert b"$argon2id$" in stored
    assert PASSWORD.encode() not in stored


@pytest.mark.parametrize(
    "target", ["//example.com", "https://example.com", "/%5Cexample.com", "/%09/example.com"]
)
def test_signing_in_never_leads_to_another_site(server, target):
    assert signed_in(server, server.user()[0]).get(f"/-/login?next={target}").headers["Location"] == "/"


def test_pages_have_a_strict_policy_and_raw_files_a_sandbox(server):
    ns = server.namespace("public")
    server.skill(f"{ns}/demo", files={"a.html": "<script></script>"})
    for path in ("/", f"/{ns}/demo", "/missing", "/api/v1/search"):
        policy = server.page(path).headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy
    raw = server.page(f"/{ns}/demo/raw/a.html").headers
    assert raw["Content-Security-Policy"].startswith("sandbox;")
    assert (raw["Content-Type"], raw["X-Content-Type-Options"]) == ("text/plain; charset=utf-8", "nosniff")


def test_the_feed_stays_xml_whatever_the_notes_hold(server):
    ns = server.namespace("public")
    server.publish(f"{ns}/demo", notes="</summary> & \x07 ]]>")
    feed = ElementTree.fromstring(server.page(f"/{ns}/feed.xml").data)
    assert [entry.findtext("{*}summary") for entry in feed.findall("{*}entry")] == ["</summary> & \ufffd ]]>"]

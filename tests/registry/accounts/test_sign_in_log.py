"""Sign-ins are audited at a bounded cost, under an address that the client cannot choose."""

import re
import sqlite3
from contextlib import closing

import pytest
import yaml

from skillsync_registry.accounts.sign_in_log import MAX_REFUSALS_A_DAY
from tests.support.browser import PASSWORD, Visitor
from tests.support.corpus import ROOT
from tests.support.server import Server

pytestmark = pytest.mark.slow


@pytest.fixture
def own_server(tmp_path, backend):
    """For tests that use up the limits of an address."""
    with Server(tmp_path / "server", **backend()) as running:
        yield running


def sign_in(server, name, password, headers=()):
    visitor = Visitor(server)
    fields = {"csrf": visitor.csrf("/-/login"), "name": name, "password": password}
    return visitor.request("POST", "/-/login", headers, fields=fields).status


def sign_ins(server):
    """Oldest first."""
    return server.api("GET", "/audit?action=sign-in&limit=200")["events"][::-1]


def test_each_way_of_signing_in_is_audited(own_server):
    name, _ = own_server.user()
    visitor = Visitor(own_server, name)
    sign_in(own_server, name, PASSWORD)
    sign_in(own_server, name, "not the password")
    for answer in ("approve", "deny"):
        terminal = own_server.api("POST", "/device", name="laptop")
        visitor.submit("/-/account", "/-/device", code=terminal["user_code"], answer=answer)
        own_server.request("POST", "/device/token", json={"device_code": terminal["device_code"]})
    events = sign_ins(own_server)
    assert [(each["action"], each["actor"], each["details"]["method"]) for each in events] == [
        ("sign-in.accept", name, "link"),
        ("sign-in.accept", name, "password"),
        ("sign-in.refuse", "(anonymous)", "password"),
        ("sign-in.accept", name, "terminal"),
        ("sign-in.refuse", name, "terminal"),
    ]
    assert {(each["subject"], each["details"]["address"]) for each in events} == {(name, "127.0.0.1")}
    _, owners_token = own_server.user(owner=own_server.namespace())
    assert own_server.api("GET", "/audit?action=sign-in", owners_token)["events"] == []


def test_anonymous_refusals_are_limited_and_never_quote_what_was_typed(own_server):
    name, _ = own_server.user()
    for _ in range(MAX_REFUSALS_A_DAY + 5):
        sign_in(own_server, "typed-in-the-wrong-box", "guess")
        sign_in(own_server, name, "guess")
    assert sign_in(own_server, "also-in-the-wrong-box", "guess") == 401  # all such names share one limit
    events = sign_ins(own_server)
    assert [each["subject"] for each in events] == ["(no account)", name] * MAX_REFUSALS_A_DAY
    assert "no more than" in events[-1]["details"]["note"]
    assert "wrong-box" not in str(events)


def test_sign_ins_leave_the_cached_answers_and_the_search_index_alone(tmp_path):
    with Server(tmp_path) as server:
        name, _ = server.user()
        Visitor(server, name)
        server.skill("team/demo")

        def last_change_and_index():
            assert server.api("GET", "/search?q=demo")["results"]
            with closing(sqlite3.connect(server.data / "registry.db")) as database:
                last_change = database.execute("SELECT max(id) FROM change").fetchone()
            return last_change, {path: path.stat().st_mtime_ns for path in server.data.rglob("*.toc")}

        before = last_change_and_index()
        assert all(before)
        assert (sign_in(server, name, PASSWORD), sign_in(server, name, "guess")) == (303, 401)
        assert last_change_and_index() == before


def test_with_the_compose_files_setting_a_false_address_does_not_avoid_the_password_limit(tmp_path):
    # With these numbers, the network's gateway is the address that this test connects from.
    text = re.sub(r"\$\{SKILLSYNC_NETWORK:-[\d.]+\}", "127.0.0", (ROOT / "deploy/compose.yaml").read_text())
    compose = yaml.safe_load(text)
    trusted = compose["services"]["registry"]["environment"]["FORWARDED_ALLOW_IPS"]
    assert trusted == compose["networks"]["default"]["ipam"]["config"][0]["gateway"]
    with Server(tmp_path, FORWARDED_ALLOW_IPS=trusted) as server:
        as_a_proxy_appends = [{"X-Forwarded-For": f"192.0.2.{false}, 203.0.113.9"} for false in range(6)]
        statuses = [sign_in(server, "admin", "guess", headers) for headers in as_a_proxy_appends]
        assert statuses == [401] * 5 + [429]
        assert {each["details"]["address"] for each in sign_ins(server)} == {"203.0.113.9"}
        assert sign_in(server, "admin", "guess", {"X-Forwarded-For": "203.0.113.10"}) == 401


def test_trusting_every_proxy_is_warned_of(tmp_path):
    with Server(tmp_path, FORWARDED_ALLOW_IPS="*") as server:
        assert "lets a client choose its own address" in server.log.read_text()

"""A request is sent again only when that can do no harm."""

import json

import pytest

from skillsync.client import device_login, transport
from skillsync.client.api import RegistryClient
from skillsync.client.connection import Connection
from skillsync_schemas.errors import SkillsyncError
from tests.support.gateway import Lost, gateway
from tests.support.server import free_port, skill_text, unique


@pytest.fixture
def through(cli, server):
    """Runs a command through a gateway, and returns its result and how many requests it made."""

    def run(answers, *arguments, code=0, setting="SKILLSYNC_REGISTRY"):
        with gateway(lambda: server.url, answers=answers) as (url, seen):
            return cli(*arguments, code=code, env={setting: url}), len(seen)

    return run


@pytest.fixture
def no_waiting(monkeypatch):
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    return waits


@pytest.mark.parametrize("setting", ["SKILLSYNC_REGISTRY", "HTTP_PROXY"])
@pytest.mark.parametrize("status", [None, 502, 503, 504])
def test_a_lost_answer_makes_one_token_and_says_how_to_check(through, server, status, setting):
    user = server.api("POST", "/users", name=unique("user"))["user"]
    result, _ = through([Lost(status)] * 2, "token", "create", "--user", user, code=None, setting=setting)
    assert len(server.api("GET", f"/tokens?user={user}")["tokens"]) == 1
    assert result.code == 1
    assert "may have been carried out" in result.err
    assert f"skillsync token list --user {user}" in result.err


def test_a_request_that_was_throttled_is_sent_again(through):
    assert through([(429, {}, b"")], "token", "create")[1] == 2


def test_a_request_that_never_left_is_sent_again(no_waiting):
    with pytest.raises(SkillsyncError, match="cannot reach") as caught:
        transport.Transport(f"http://127.0.0.1:{free_port()}", None).json("POST", "/tokens", {})
    assert len(no_waiting) == 3
    assert "may have" not in caught.value.message


@pytest.fixture
def scene(cli, server):
    home = server.namespace()
    user, token = server.user(reader=home)
    server.skill(f"{home}/a", version="1.0.0")
    server.publish(f"{home}/a", {"SKILL.md": skill_text("a", "New.")}, token, version="2.0.0", propose="true")
    server.api("PUT", f"/packages/{home}/a/channels/beta", version="1.0.0")
    cli.write({"b/SKILL.md": skill_text("b")})
    number = server.api("GET", f"/tokens?user={user}")["tokens"][0]["id"]
    return lambda text: text.format(ns=home, user=user, number=number, new=unique("new")).split()


@pytest.mark.parametrize(
    ("command", "check"),
    [
        ("user add {new}", "user list"),
        ("user invite {user}", "user invite {user}"),
        ("namespace create {new}", "namespace list"),
        ("member remove {ns} {user}", "member list {ns}"),
        ("token revoke {number} --keep-created", "token list"),
        ("review approve {ns}/a@2.0.0", "info {ns}/a"),
        ("review reject {ns}/a@2.0.0 --reason no", "info {ns}/a"),
        ("promote {ns}/a beta --undo", "info {ns}/a"),
    ],
)
def test_a_change_that_cannot_be_repeated_is_sent_once(through, scene, command, check):
    result, requests = through([Lost()], *scene(command), code=None)
    assert (requests, result.code) == (1, 1)
    assert "may have been carried out" in result.err
    assert f"`skillsync {' '.join(scene(check))}`" in result.err


def test_a_request_that_can_be_repeated_survives_a_lost_answer(through, scene, server):
    for command in [
        "search a",
        "add {ns}/a",
        "publish b --namespace {ns}",
        "user disable {user}",
        "namespace set {ns} --review on",
        "member add {ns} {user} --role publisher",
        "promote {ns}/a@1.0.0 stable",
        "deprecate {ns}/a --reason old",
        "deprecate {ns}/a --undo",
        "block {ns}/a@1.0.0 --reason bad",
        "block {ns}/a@1.0.0 --undo",
        "yank {ns}/a@1.0.0 --undo",
        "yank {ns}/a@1.0.0",
    ]:
        assert through([Lost()], *scene(command))[1] > 1, command
    assert len(server.api("GET", *scene("/packages/{ns}/b"))["versions"]) == 1


def test_a_publish_whose_every_answer_is_lost_may_have_been_carried_out(through, scene):
    answers = [None, Lost(), *[(429, {}, b"")] * 3]  # the first request asks for the versions
    result, _ = through(answers, *scene("publish b --namespace {ns}"), code=1)
    assert "may have been carried out" in result.out + result.err


def test_a_change_in_doubt_keeps_the_hint_of_the_registry(through):
    body = json.dumps({"detail": "no database", "code": "unavailable", "hint": "try again shortly"}).encode()
    result, _ = through([(503, {}, body)], "token", "create", code=1)
    assert "may have been carried out" in result.err
    assert "try again shortly" in result.err
    assert "token list" in result.err


def problem(code):
    return 400, {}, json.dumps({"detail": code, "code": code}).encode()


@pytest.mark.parametrize(
    ("polls", "outcome"),
    [
        ([(504, {}, b""), problem("authorization-pending"), (201, {}, b'{"token": "t", "user": "u"}')], "t"),
        ([(504, {}, b""), problem("access-denied")], "token list"),
        ([(504, {}, b""), problem("authorization-pending"), problem("access-denied")], "access-denied"),
        ([(504, {}, b"")] * 9, "token list"),
        ([problem("authorization-pending")] * 30, "took too long"),
    ],
)
def test_a_sign_in_outlasts_a_lost_poll_and_tells_of_a_lost_token(no_waiting, polls, outcome):
    code = {"device_code": "d", "user_code": "U", "path": "/", "expires_in": 20, "interval": 1}
    with gateway(None, answers=[(201, {}, json.dumps(code).encode()), *polls]) as (url, _):
        connection = Connection(url)
        connection.token = None
        try:
            assert device_login.token_from_browser(RegistryClient(connection)) == outcome
        except SkillsyncError as error:
            assert outcome != "t"
            assert outcome in f"{error.message} {error.hint}"

"""A token ends when it should, says when that is, and is never made for what cannot use it."""

import json
import re
import shlex
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest

from skillsync.client import device_login
from tests.released.fixtures import TOKENS, released_storage
from tests.support.browser import signed_in
from tests.support.corpus import ROOT
from tests.support.machine import Machine
from tests.support.server import Server, unique


def browser_login(machine, server, visitor):
    """Run `skillsync login`, approve it as the visitor, and return the token that it saved."""
    poll = device_login._poll

    def approve_and_poll(client, code):
        visitor.submit("/-/account", "/-/device", code=code.user_code, answer="approve")
        return poll(client, code)

    with patch.object(device_login, "_poll", approve_and_poll), patch.object(device_login, "time"):
        machine("login", server.url)
    return credentials(machine)["tokens"][server.url]


def credentials(machine):
    return json.loads(next(machine.home.rglob("credentials.json")).read_text())


def works(server, token):
    return server.request("GET", "/whoami", token).status == 200


def days_left(token):
    return round((datetime.fromisoformat(token["expires_at"]) - datetime.now(UTC)) / timedelta(days=1))


def newest_event(server, subject):
    return server.api("GET", f"/audit?subject={subject}&limit=1")["events"][0]


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path / "machine")


def test_logout_revokes_the_token_of_a_browser_login(machine, server):
    name, _ = server.user()
    token = browser_login(machine, server, signed_in(server, name))
    assert server.request("POST", "/check", token, json={"locked": {}}).status == 200
    assert machine("logout", "--json").json == {"registry": server.url, "signed_out": True, "revoked": True}
    assert not works(server, token)
    assert server.request("POST", "/check", token, json={"locked": {}}).status == 401
    assert newest_event(server, name)["action"] == "token.revoke"
    assert list(machine.home.rglob("browser-tokens/*")) == []


def test_logout_only_forgets_a_pasted_token(machine, server):
    _, token = server.user()
    machine("login", server.url, "--token", token)
    assert "forgotten, but not revoked" in machine("logout").err
    assert works(server, token)
    assert credentials(machine)["tokens"] == {}


def test_a_new_login_revokes_the_browser_token_that_it_replaces(machine, server):
    name, pasted = server.user()
    visitor = signed_in(server, name)
    first = browser_login(machine, server, visitor)
    second = browser_login(machine, server, visitor)
    assert (works(server, first), works(server, second)) == (False, True)
    machine("login", server.url, "--token", "mistyped", code=1)
    assert works(server, second)
    machine("login", server.url, "--token", pasted)
    machine("logout")
    assert (works(server, second), works(server, pasted)) == (False, True)


def test_logout_says_when_it_could_not_revoke(machine, tmp_path):
    with Server(tmp_path / "server") as server:
        browser_login(machine, server, signed_in(server, "admin"))
    result = machine("logout", "--json")
    assert (result.json["signed_out"], result.json["revoked"]) == (True, False)
    assert "could not be revoked" in result.err
    assert f"{server.url}/-/account" in result.err
    assert credentials(machine)["tokens"] == {}


def test_a_browser_login_saves_only_the_keys_that_the_released_client_accepts(machine, server):
    token = browser_login(machine, server, signed_in(server, server.user()[0]))
    assert credentials(machine) == {"format": 1, "default": server.url, "tokens": {server.url: token}}


def test_a_shortened_token_says_when_it_really_ends(machine, server):
    name, _ = server.user()
    browser_login(machine, server, signed_in(server, name))
    result = machine("token", "create", "--days", "365", "--json")
    assert (days_left(result.json), result.json["shortened"]) == (90, True)
    assert f"it ends on {result.json['expires_at'][:10]}, sooner than you asked" in result.err
    assert newest_event(server, name)["details"]["days"] == 90
    for arguments, days in ((["--days", "7"], 7), ([], 90)):
        result = machine("token", "create", *arguments, "--json")
        assert (days_left(result.json), result.json["shortened"]) == (days, False)
        assert result.err == f"It ends on {result.json['expires_at'][:10]}.\n"


def test_the_documented_recipe_for_ci_gives_a_year_after_a_browser_login(machine, tmp_path):
    manual = (ROOT / "docs/access.md").read_text(encoding="utf-8")
    recipe = re.search(r"## Tokens and CI accounts.*?```sh\n(.*?)```", manual, re.DOTALL)[1]
    with Server(tmp_path / "server") as server:
        server.api("POST", "/namespaces", name="team")
        browser_login(machine, server, signed_in(server, "admin"))
        results = [machine(*shlex.split(line, comments=True)[1:]) for line in recipe.splitlines()]
        assert days_left(server.api("GET", "/tokens?user=team-ci")["tokens"][0]) == 365
        assert newest_event(server, "team-ci")["details"]["days"] == 365
        machine("logout")
        assert server.skill("team/demo", by=results[-1].out.strip()) == "0.1.0"


def test_only_an_administrators_unscoped_token_gives_a_ci_account_a_longer_one(server):
    robot = server.api("POST", "/users", name=unique("robot"), ci=True)["user"]
    person, _ = server.user()
    unscoped = server.api("POST", "/tokens", days=1)["token"]
    scoped = server.api("POST", "/tokens", days=1, actions=["manage"])["token"]
    robots_own = server.api("POST", "/tokens", user=robot, days=1)["token"]

    def days_given(maker, user, days=365):
        return days_left(server.api("POST", "/tokens", maker, user=user, actions=["read"], days=days))

    assert days_given(unscoped, robot) == 365
    assert days_given(unscoped, robot, days=None) == 1
    assert days_given(unscoped, person) == 1
    assert days_given(scoped, robot) == 1
    assert days_given(robots_own, robot) == 1


def test_a_ci_administrator_cannot_extend_its_own_token(server):
    robot = server.api("POST", "/users", name=unique("robot"), ci=True, admin=True)["user"]
    token = server.api("POST", "/tokens", user=robot, days=1)["token"]
    assert days_left(server.api("POST", "/tokens", token, days=365)) == 1


def test_no_token_is_made_for_a_namespace_that_is_mistyped_or_hidden(tmp_path, server):
    name, token = server.user()
    machine = Machine(tmp_path, server, token)
    for namespace in (unique("typo"), server.namespace("private")):
        refusal = machine("token", "create", "--namespace", namespace, code=1).err
        assert f"the namespace {namespace} does not exist, or you may not see it" in refusal
    assert len(server.api("GET", f"/tokens?user={name}")["tokens"]) == 1


def test_no_token_is_made_for_a_disabled_user(cli, server):
    name, _ = server.user()
    cli("user", "disable", name)
    assert f"the account {name} is disabled" in cli("token", "create", "--user", name, code=1).err
    cli("user", "disable", name, "--undo")
    assert server.api("GET", f"/tokens?user={name}")["tokens"] == []


def test_whoami_shows_only_the_tokens_namespaces(tmp_path, server):
    inside = server.namespace()
    outside = server.namespace("private")
    _, unlimited = server.user(publisher=inside, owner=outside)
    token = server.api("POST", "/tokens", unlimited, namespaces=[inside])["token"]
    assert server.api("GET", "/whoami", token)["roles"] == {inside: "publisher"}
    shown = Machine(tmp_path, server, token)("whoami").out
    assert f"only for {inside}" in shown
    assert outside not in shown
    assert len(server.api("GET", "/whoami", unlimited)["roles"]) == 2


def test_upgrading_the_released_database(tmp_path):
    folder = released_storage(tmp_path / "released")
    with closing(sqlite3.connect(folder / "data/registry.db")) as database, database:
        database.execute(
            "UPDATE account SET sso_identity = 'issuer ada', created_at = '2020-01-01 00:00:00.000000' "
            "WHERE name = 'ada'"
        )
        database.execute("UPDATE account SET disabled = 1 WHERE name = 'bob'")  # who keeps a token
    sso = {"ISSUER": "http://127.0.0.1:1", "CLIENT_ID": "skillsync", "CONFIRM_DAYS": "30"}
    with Server(folder, **{f"SKILLSYNC_OIDC_{key}": value for key, value in sso.items()}) as server:
        assert works(server, TOKENS["ada"]), "the upgrade must not suspend anyone"
        server.api("PATCH", "/users/bob", disabled=False)
        assert not works(server, TOKENS["bob"])
        robot = Machine(tmp_path / "robot", server, TOKENS["robot"])
        assert robot("whoami", "--json").json["roles"] == {"team": "publisher"}
    with closing(sqlite3.connect(folder / "data/registry.db")) as database:
        confirmed = database.execute("SELECT name FROM account WHERE sso_confirmed_at IS NOT NULL").fetchall()
    assert confirmed == [("ada",)]


class Family:
    """An administrator's token, the child that it made, and the child's token for a CI account."""

    def __init__(self, server):
        self.admin = server.api("POST", "/users", name=unique("admin"), admin=True)["user"]
        self.ci = server.api("POST", "/users", name=unique("ci"), ci=True)["user"]
        self.parent = server.api("POST", "/tokens", user=self.admin)["token"]
        self.number = server.api("GET", "/tokens", self.parent)["tokens"][0]["id"]
        self.child = server.api("POST", "/tokens", self.parent)["token"]
        self.grandchild = server.api("POST", "/tokens", self.child, user=self.ci, name="deploys")["token"]
        self.unrelated = server.api("POST", "/tokens", user=self.admin)["token"]
        self.server = server

    def working(self):
        names = ("parent", "child", "grandchild", "unrelated")
        return [name for name in names if works(self.server, getattr(self, name))]


def test_revoking_a_token_ends_all_that_descends_from_it(cli, server):
    family = Family(server)
    link = server.api("POST", f"/users/{family.admin}/invitation", family.child)["path"]
    assert server.page(link).status == 200
    revoked = cli("token", "revoke", family.number, "--json")
    assert (len(revoked.json["also_revoked"]), f"of {family.ci}: deploys" in revoked.err) == (2, True)
    assert (family.working(), server.page(link).status) == (["unrelated"], 404)
    assert newest_event(server, family.ci)["action"] == "token.revoke"


def test_a_logout_ends_one_token_and_hides_none_from_a_later_revocation(cli, server):
    family = Family(server)
    server.api("DELETE", "/token", family.child)
    assert family.working() == ["parent", "grandchild", "unrelated"]
    cli("token", "revoke", family.number)
    assert family.working() == ["unrelated"]


@pytest.mark.parametrize("is_asked", [False, True])
def test_a_token_can_be_replaced_without_ending_those_that_it_created(cli, server, is_asked):
    family = Family(server)
    if is_asked:
        cli.converse("token", "revoke", family.number, answers=["no"])
    else:
        cli("token", "revoke", family.number, "--keep-created")
    assert family.working() == ["child", "grandchild", "unrelated"]


def test_the_catalog_names_what_else_ends_before_it_revokes(server):
    family = Family(server)
    visitor = signed_in(server, family.admin)
    action = f"/-/account/tokens/{family.number}/revoke"
    asked = visitor.request("POST", action, fields={"csrf": visitor.csrf("/-/account")})
    assert f"“deploys” of {family.ci}" in asked.data.decode()
    assert len(family.working()) == 4
    visitor.submit("/-/account", action)
    assert family.working() == ["unrelated"]

"""Single sign-on, against a real OpenID Connect provider on loopback."""

import json
import sqlite3
import subprocess
from contextlib import closing, nullcontext
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock
from urllib.parse import urlencode

import pytest
import urllib3
from authlib.integrations.base_client.errors import MismatchingIssuerError
from requests import HTTPError

from skillsync_registry.accounts.claims import are_groups_withheld, groups_in
from skillsync_registry.accounts.sso import Provider, ProviderFailed
from skillsync_registry.settings import Settings, load_settings
from skillsync_schemas.errors import Invalid
from tests.support.browser import Visitor
from tests.support.corpus import ROOT
from tests.support.machine import Machine
from tests.support.own_authority import provider_behind_own_authority
from tests.support.server import ADMIN_TOKEN, Server, clean_environment, free_port, unique
from tests.support.services import wait_until
from tests.support.tools import need

ROLES = {"devs": ["team:publisher", "absent:owner"], "leads": ["team:owner"], "ops": ["admin"]}
PROVIDER = ROOT / ".tools/oidc/bin/oidc-provider-mock"


@pytest.fixture(scope="module")
def issuer(tmp_path_factory):
    need(PROVIDER.exists(), "the identity provider is not here; run `make .tools/oidc`")
    port = free_port()
    command, env = (
        [PROVIDER, "--port", str(port), "--require-nonce", "true"],
        clean_environment(tmp_path_factory.mktemp("idp")),
    )
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as provider:
        try:
            urllib3.request(
                "GET",
                f"http://127.0.0.1:{port}",
                retries=urllib3.Retry(200, backoff_factor=0.1, backoff_max=0.2),
            )
            yield f"http://127.0.0.1:{port}"
        finally:
            provider.terminate()


def start_registry(folder, issuer, **settings):
    settings |= {"ISSUER": issuer, "CLIENT_ID": "skillsync", "CLIENT_SECRET": "s3cret"}
    return Server(folder, **{f"SKILLSYNC_OIDC_{key}": str(value) for key, value in settings.items()})


@pytest.fixture(scope="module")
def registry(issuer, tmp_path_factory):
    settings = {"ROLES": json.dumps(ROLES), "REQUIRED_GROUP": "staff", "CONFIRM_DAYS": 30}
    with start_registry(tmp_path_factory.mktemp("sso"), issuer, **settings) as server:
        server.api("POST", "/namespaces", name="team", visibility="private")
        yield server


@pytest.fixture
def approve(issuer, registry):
    """Goes as far as the provider's answer; returns the visitor, and the path that it sends them back to."""

    def as_subject(subject, groups=("staff",), *, at=registry, **claims):
        claims |= {"email": f"{subject}@example.com"} | ({} if groups is None else {"groups": groups})
        urllib3.request("PUT", f"{issuer}/users/{subject}", json=claims)
        visitor = Visitor(at)
        form = {
            "body": urlencode({"sub": subject}),
            "headers": {"Content-Type": "application/x-www-form-urlencoded"},
        }
        answer = urllib3.request(
            "POST", visitor.get("/-/sso?next=/team").headers["Location"], redirect=False, **form
        )
        return visitor, answer.headers["Location"].removeprefix(at.url)

    return as_subject


@pytest.fixture
def sign_on(approve):
    """Goes through single sign-on; returns the visitor, and the registry's answer."""

    def as_subject(*arguments, **claims):
        visitor, callback = approve(*arguments, **claims)
        return visitor, visitor.get(callback)

    return as_subject


def events(registry, name):
    return registry.api("GET", f"/audit?subject={name}")["events"]


def is_admin(registry, name):
    return next(each["admin"] for each in registry.api("GET", "/users")["users"] if each["user"] == name)


def statuses(registry, token):
    """Of a request that looks the token up, and of one whose answer is cached."""
    return (
        registry.request("GET", "/whoami", token).status,
        registry.request("POST", "/check", token, json={"locked": {}}).status,
    )


def roles(registry, name):
    return [
        (each["role"], each["sso"])
        for each in registry.api("GET", "/namespaces/team/members")["members"]
        if each["user"] == name
    ]


def test_groups_become_roles_at_each_sign_in(registry, approve):
    name = unique("ada")

    def sign_in(*groups):
        visitor, callback = approve(name, ["staff", *groups])
        assert visitor.get(callback).headers["Location"] == "/team"
        return [visitor.get(path).status for path in ("/team", "/-/admin")]

    assert (sign_in("devs", "leads"), roles(registry, name)) == ([200, 403], [("owner", True)])
    assert (sign_in("ops"), roles(registry, name)) == ([200, 200], [])
    assert sign_in() == [404, 403]
    registry.api("PUT", f"/namespaces/team/members/{name}", role="reader")
    assert (sign_in(), roles(registry, name)) == ([200, 403], [("reader", False)])


def test_a_change_to_a_member_reports_the_role_that_their_group_leaves_them(registry, sign_on, tmp_path):
    name = unique("ada")
    sign_on(name, ["staff", "devs"])
    kept = f"{name} still has the publisher role in team, from single sign-on"
    path = f"/namespaces/team/members/{name}"
    assert registry.request("PUT", path, json={"role": "owner"}).status == 204
    assert registry.api("DELETE", path) == {
        "namespace": "team",
        "user": name,
        "role": "publisher",
        "sso": True,
    }
    assert "keeps the publisher role" in registry.request("DELETE", path).json()["detail"]

    cli = Machine(tmp_path, registry)
    assert cli("member", "add", "team", name, "--role", "reader", "--json").json["role"] == "publisher"
    assert kept in cli("member", "remove", "team", name).err

    administrator = Visitor(registry, "admin")
    page = "/-/namespaces/team"
    for fields in ({"user": name, "role": "reader"}, {"remove": name}):
        administrator.submit(page, page, **fields)
        assert kept in administrator.text(page)


def test_a_chosen_name_never_leads_to_an_existing_account(approve):
    visitor, callback = approve("mallory", preferred_username="admin")
    visitor.get(callback)
    assert "<h1>admin-2</h1>" in visitor.text("/-/account")


def test_an_answer_works_only_in_the_browser_that_asked_and_only_once(registry, approve):
    (visitor, callback), (victim, _) = approve("bob"), approve("carol")
    assert (Visitor(registry).get(callback).status, victim.get(callback).status) == (403, 403)
    cookies = dict(visitor.cookies)
    assert visitor.get(callback).status == 303
    visitor.cookies = cookies
    assert visitor.get(callback).status == 502


def test_outsiders_and_disabled_users_are_refused(registry, approve):
    visitor, callback = approve("guest", groups=[])
    assert b"only members of staff" in visitor.get(callback).data
    visitor, callback = approve("leaver")
    visitor.get(callback)
    registry.api("PATCH", "/users/leaver", disabled=True)
    visitor, callback = approve("leaver")
    assert b"is disabled" in visitor.get(callback).data


def test_signing_in_with_a_browser(browser, registry):
    with browser.new_context() as context:
        page = context.new_page()
        page.route(lambda url: not url.startswith("http://127.0.0.1"), lambda route: route.abort())
        page.goto(f"{registry.url}/-/account")
        page.get_by_role("link", name="Use single sign-on").click()
        issuer = page.url.partition("/oauth2")[0]
        urllib3.request(
            "PUT", f"{issuer}/users/dee", json={"groups": ["staff"], "preferred_username": "Dee Dee"}
        )
        page.locator("input[name=sub]").fill("dee")
        page.keyboard.press("Enter")
        page.get_by_role("heading", name="dee-dee").wait_for()


@pytest.mark.parametrize("groups", [[], None, ["ops", "leads"]], ids=["empty", "no claim", "other groups"])
def test_leaving_the_required_group_ends_roles_sessions_and_tokens(registry, sign_on, groups):
    name = unique("leaver")
    earlier, _ = sign_on(name, ["staff", "ops", "leads"])
    token = registry.api("POST", "/tokens", user=name)["token"]
    terminal = registry.api("POST", "/device", name="laptop")
    earlier.submit("/-/account", "/-/device", code=terminal["user_code"], answer="approve")
    assert statuses(registry, token) == (200, 200)

    assert sign_on(name, groups)[1].status == 403

    assert (is_admin(registry, name), roles(registry, name)) == (False, [])
    assert statuses(registry, token) == (401, 401)
    assert "/-/login" in earlier.get("/-/account").headers["Location"]
    collected = registry.request("POST", "/device/token", json={"device_code": terminal["device_code"]})
    assert collected.json()["code"] == "access-denied"
    recorded = [event["action"] for event in events(registry, name)[:4]]
    assert recorded == ["sign-in.refuse", "user.end-access", "member.remove", "user.set"]
    assert sign_on(name)[1].status == 303
    assert statuses(registry, token) == (401, 401)


@pytest.mark.parametrize("marker", [{"_claim_names": {"groups": "src1"}}, {"hasgroups": True}])
def test_entras_marker_for_too_many_groups_stops_the_sign_in_and_changes_nothing(registry, sign_on, marker):
    name = unique("busy")
    sign_on(name, ["staff", "ops", "leads"])
    token = registry.api("POST", "/tokens", user=name)["token"]
    visitor, answer = sign_on(name, None, **marker)
    assert (answer.status, visitor.get("/-/account").status) == (403, 303)
    assert b"you are in too many" in answer.data
    assert (is_admin(registry, name), roles(registry, name)) == (True, [("owner", True)])
    assert statuses(registry, token) == (200, 200)
    assert "too many" in events(registry, name)[0]["details"]["reason"]


def test_single_sign_ons_and_their_refusals_are_audited(registry, sign_on):
    name = unique("ada")
    sign_on(name)
    newest = events(registry, name)[0]
    assert (newest["action"], newest["actor"]) == ("sign-in.accept", name)
    assert newest["details"] == {"method": "single sign-on", "address": "127.0.0.1"}
    Visitor(registry).get("/-/sso/callback?error=text-from-anyone")
    newest = registry.api("GET", "/audit?limit=1")["events"][0]
    assert (newest["action"], newest["subject"]) == ("sign-in.refuse", "(no account)")
    assert "text-from-anyone" not in str(newest)


def test_tokens_are_suspended_until_the_provider_confirms_their_user_again(registry, sign_on, tmp_path):
    name = unique("away")
    earlier, _ = sign_on(name)
    token = registry.api("POST", "/tokens", user=name)["token"]
    nearly_too_old = datetime.now(UTC) - timedelta(days=30) + timedelta(seconds=3)
    with closing(sqlite3.connect(registry.data / "registry.db")) as database, database:
        moment = f"{nearly_too_old:%Y-%m-%d %H:%M:%S.%f}"
        database.execute("UPDATE account SET sso_confirmed_at = ? WHERE name = ?", (moment, name))
        database.execute("UPDATE account SET created_at = '2020-01-01 00:00:00.000000'")
    assert statuses(registry, token) == (200, 200)

    wait_until(lambda: registry.request("GET", "/whoami", token).status == 401, seconds=10)
    assert statuses(registry, token) == (401, 401)
    assert "the token is suspended" in Machine(tmp_path, registry, token)("whoami", code=1).err
    assert "/-/login" in earlier.get("/-/account").headers["Location"]
    assert statuses(registry, ADMIN_TOKEN) == (200, 200)

    sign_on(name)
    assert statuses(registry, token) == (200, 200)


def test_a_recovery_token_works_while_the_users_other_tokens_stay_suspended(registry, sign_on, tmp_path):
    name = unique("locked-out")
    sign_on(name)
    earlier = registry.api("POST", "/tokens", user=name)["token"]
    with closing(sqlite3.connect(registry.data / "registry.db")) as database, database:
        database.execute(
            "UPDATE account SET sso_confirmed_at = '2020-01-01 00:00:00.000000' WHERE name = ?", (name,)
        )
    recovered = Machine(tmp_path)("admin", "recover", name, "--data", registry.data, "--json").json
    assert statuses(registry, recovered["token"]) == (200, 200)
    assert statuses(registry, earlier) == (401, 401)


def test_keycloaks_nested_roles_count_as_groups(issuer, sign_on, tmp_path):
    settings = {"GROUPS_CLAIM": "realm_access.roles", "REQUIRED_GROUP": "staff", "ROLES": json.dumps(ROLES)}
    with start_registry(tmp_path, issuer, **settings) as registry:
        assert sign_on("kay", None, at=registry, realm_access={"roles": ["staff", "ops"]})[1].status == 303
        assert is_admin(registry, "kay")
        assert sign_on("kim", ["staff"], at=registry, realm_access={"roles": []})[1].status == 403


def test_googles_domain_stands_in_for_a_group(issuer, sign_on, tmp_path):
    with start_registry(tmp_path, issuer, GROUPS_CLAIM="hd", REQUIRED_GROUP="example.com") as registry:
        assert sign_on("gil", None, at=registry, hd="example.com")[1].status == 303
        assert sign_on("gus", None, at=registry, hd="example.com.example.org")[1].status == 403
        assert sign_on("guy", None, at=registry)[1].status == 403


def test_groups_are_not_needed_when_no_setting_uses_them(issuer, sign_on, tmp_path):
    with start_registry(tmp_path, issuer) as registry:
        assert sign_on("nia", None, at=registry)[1].status == 303
        assert sign_on("noa", None, at=registry, hasgroups=True)[1].status == 303


@pytest.mark.parametrize(
    ("claims", "claim", "groups"),
    [
        ({"groups": ["/staff/devs"]}, "groups", {"/staff/devs"}),
        ({"resource_access": {"skills.app": {"roles": ["a"]}}}, "resource_access.skills.app.roles", {"a"}),
        ({"https://example.com/groups": ["a"]}, "https://example.com/groups", {"a"}),
        ({"realm_access": "text"}, "realm_access.roles", None),
        ({"groups": []}, "groups", set()),
    ],
)
def test_groups_are_found_under_the_claims_name(claims, claim, groups):
    assert groups_in(claims, claim) == groups


def test_a_marker_for_groups_does_not_matter_to_another_claim():
    assert not are_groups_withheld({"_claim_names": {"groups": "src1"}, "hasgroups": True}, "roles")


def test_a_companys_certificate_authority_is_trusted_only_when_named(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "localhost")
    with provider_behind_own_authority(tmp_path) as (issuer, authority):
        with start_registry(tmp_path / "without", issuer) as registry:
            refused = registry.page("/-/sso")
            assert (refused.status, b"SKILLSYNC_OIDC_CA_FILE" in refused.data) == (502, True)
        with start_registry(tmp_path / "with", issuer, CA_FILE=authority) as registry:
            assert registry.page("/-/sso").headers["Location"].startswith(f"{issuer}/authorize?")
        other_name = issuer.replace("127.0.0.1", "localhost")
        provider = Provider(Settings(oidc_issuer=other_name, oidc_client_id="x", oidc_ca_file=authority))
        with pytest.raises(ProviderFailed) as failure:
            provider.begin("/")
        assert "certificate" in failure.value.hint


def test_a_bad_setting_stops_the_start(tmp_path):
    (tmp_path / "ca.pem").write_text("not a certificate")
    with pytest.raises(RuntimeError, match="SKILLSYNC_OIDC_CA_FILE: cannot load"):
        start_registry(tmp_path, "https://127.0.0.1:1", CA_FILE=tmp_path / "ca.pem")


def test_confirming_users_needs_a_provider(tmp_path, monkeypatch):
    monkeypatch.setenv("SKILLSYNC_OIDC_CONFIRM_DAYS", "30")
    with pytest.raises(Invalid, match="SKILLSYNC_OIDC_CONFIRM_DAYS: it needs SKILLSYNC_OIDC_ISSUER"):
        load_settings(tmp_path)


def test_an_administrator_by_group_cannot_be_demoted_here(registry, sign_on):
    name = unique("ops")
    sign_on(name, ["staff", "ops"])
    refusal = registry.request("PATCH", f"/users/{name}", json={"admin": False})
    assert refusal.status == 409 and "membership of ops" in refusal.json()["hint"]
    assert is_admin(registry, name)


@pytest.mark.parametrize("group", [None, "staff"])
def test_a_refusal_of_userinfo_matters_only_if_a_setting_needs_groups(group):
    provider = Provider(
        Settings(oidc_issuer="https://idp.example", oidc_client_id="x", oidc_required_group=group)
    )
    provider._client = Mock(server_metadata={"userinfo_endpoint": "https://idp.example/userinfo"})
    provider._client.parse_id_token.return_value = {"sub": "ada"}
    provider._client.fetch_access_token.return_value = {}
    provider._client.userinfo.side_effect = HTTPError("401")
    with pytest.raises(ProviderFailed) if group else nullcontext():
        assert provider.finish("/", {"nonce": "n", "state": "s"}, {"state": "s"}) == {"sub": "ada"}


def test_an_issuer_that_the_provider_spells_otherwise_is_explained():
    provider = Provider(Settings(oidc_issuer="https://idp.example/contoso.com/v2.0", oidc_client_id="x"))
    provider._client.create_authorization_url = Mock(side_effect=MismatchingIssuerError())
    with pytest.raises(ProviderFailed) as failure:
        provider.begin("/")
    assert "GUID" in failure.value.hint

"""Single sign-on, against a real OpenID Connect provider on loopback."""

import json
import subprocess
from urllib.parse import urlencode

import pytest
import urllib3

from tests.support.browser import Visitor
from tests.support.corpus import ROOT
from tests.support.server import Server, clean_environment, free_port, unique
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


@pytest.fixture(scope="module")
def registry(issuer, tmp_path_factory):
    settings = {
        "ISSUER": issuer,
        "CLIENT_ID": "skillsync",
        "CLIENT_SECRET": "s3cret",
        "ROLES": json.dumps(ROLES),
    }
    settings["REQUIRED_GROUP"] = "staff"
    with Server(
        tmp_path_factory.mktemp("sso"), **{f"SKILLSYNC_OIDC_{k}": v for k, v in settings.items()}
    ) as server:
        server.api("POST", "/namespaces", name="team", visibility="private")
        yield server


@pytest.fixture
def approve(issuer, registry):
    """Goes as far as the provider's answer; returns the visitor, and the path that it sends them back to."""

    def as_subject(subject, groups=("staff",), **claims):
        urllib3.request(
            "PUT",
            f"{issuer}/users/{subject}",
            json={"groups": groups, "email": f"{subject}@example.com"} | claims,
        )
        visitor = Visitor(registry)
        form = {
            "body": urlencode({"sub": subject}),
            "headers": {"Content-Type": "application/x-www-form-urlencoded"},
        }
        answer = urllib3.request(
            "POST", visitor.get("/-/sso?next=/team").headers["Location"], redirect=False, **form
        )
        return visitor, answer.headers["Location"].removeprefix(registry.url)

    return as_subject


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

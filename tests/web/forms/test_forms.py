"""In real Chromium without JavaScript: what every form promises, tried on the account and administration pages."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.support.browser import PASSWORD, Visitor, invitation, signed_in
from tests.support.server import unique


@pytest.fixture
def page(browser, server):
    with browser.new_context(base_url=server.url, java_script_enabled=False) as context:
        yield context.new_page()


@pytest.fixture
def administrator(server, sign_in):
    sign_in(server.api("POST", "/users", name=unique("boss"), admin=True)["user"])


def press(page, button):
    page.get_by_role("button", name=button, exact=True).click()


def members(server, namespace):
    return {
        each["user"]: each["role"]
        for each in server.api("GET", f"/namespaces/{namespace}/members")["members"]
    }


def visibility(server, namespace):
    listed = server.api("GET", "/namespaces")["namespaces"]
    return next(each["visibility"] for each in listed if each["name"] == namespace)


def hidden_fields(visitor, page, action):
    """The hidden fields of one copy of a form."""
    form = visitor.text(page).partition(f'action="{action}"')[2].partition("</form>")[0]
    return dict(re.findall(r'<input type="hidden" name="([^"]+)" value="([^"]*)">', form))


def test_a_typo_comes_back_beside_its_field_and_no_choice_is_dropped(page, server, administrator, ns):
    member, _ = server.user()
    page.goto("/-/admin")
    page.get_by_label("New namespace").fill("My Team")
    page.get_by_label("Who sees it").select_option("private")
    press(page, "Create it")
    expect(page.get_by_label("New namespace")).to_have_value("My Team")
    expect(page.get_by_label("New namespace")).to_have_accessible_description(re.compile("lower-case"))
    page.get_by_label("New namespace").fill(ns)
    press(page, "Create it")
    assert visibility(server, ns) == "private"

    page.get_by_label("Who sees it").select_option("internal")
    page.get_by_label("User").fill("mistyped")
    page.get_by_label("Role").select_option("reviewer")
    press(page, "Give the role")
    expect(page.get_by_label("User")).to_have_accessible_description(re.compile("no user mistyped"))
    expect(page.get_by_role("alert")).not_to_contain_text("skillsync")
    assert visibility(server, ns) == "private"
    page.get_by_label("User").fill(member)
    page.keyboard.press("Enter")
    expect(page.get_by_role("status").first).to_contain_text("now has the reviewer role", timeout=30_000)
    assert (visibility(server, ns), members(server, ns)) == ("internal", {member: "reviewer"})


def test_a_reload_keeps_the_invitation_and_a_new_link_asks_first(page, server, administrator):
    page.goto("/-/admin")
    page.get_by_label("New user").fill(unique("new"))
    press(page, "Add the user")
    link = page.locator(".notice code").inner_text().removeprefix(server.url)
    page.reload()
    press(page, "Make a sign-in link")
    press(page, "Cancel")
    assert server.page(link).status == 200
    press(page, "Make a sign-in link")
    press(page, "Make a new link")
    assert server.page(link).status == 404


def test_a_double_click_on_save_and_sign_in_signs_the_colleague_in(server):
    name, _ = server.user()
    link = invitation(server, name)
    first = Visitor(server)
    fields = hidden_fields(first, link, link) | {"password": PASSWORD}
    clicks = [Visitor(server) for _ in range(3)]
    for click in clicks:
        click.cookies = dict(first.cookies)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda click: click.request("POST", link, fields=fields), clicks[:2]))
    clicks[2].request("POST", link, fields=fields)
    assert clicks[0].request("POST", link, fields=fields).status == 303  # with the cookie of the new session
    assert [f"<h1>{name}</h1>" in click.text("/-/account") for click in clicks] == [True] * 3

    stranger = Visitor(server)
    stranger.request("POST", link, fields=fields)
    assert stranger.get("/-/account").status == 303


def test_a_token_form_sent_twice_makes_one_token(server):
    name, _ = server.user()
    visitor = Visitor(server, name)
    fields = hidden_fields(visitor, "/-/account", "/-/account/tokens") | {"name": "laptop"}
    shown = set()
    for _ in range(2):
        visitor.request("POST", "/-/account/tokens", fields=fields)
        shown.add(re.search(r"sks_[\w-]+", visitor.text("/-/account"))[0])
    assert len(shown) == 1
    assert "sks_" not in visitor.text("/-/account")
    assert [each["name"] for each in server.api("GET", f"/tokens?user={name}")["tokens"]] == [
        "laptop",
        "token",
    ]


def test_an_owner_gives_up_the_role_only_on_purpose_and_never_as_the_last(page, server, sign_in):
    namespace = server.namespace("private")
    owner, _ = server.user(owner=namespace)
    sign_in(owner)
    page.goto(f"/-/namespaces/{namespace}")
    press(page, f"Remove {owner}")
    expect(page.get_by_role("alert")).to_contain_text("last owner")
    other, _ = server.user(owner=namespace)
    press(page, f"Remove {owner}")
    assert owner in members(server, namespace)
    press(page, "Give up the role")
    expect(page.locator(".notice")).to_contain_text(f"Removed {owner}")
    assert members(server, namespace) == {other: "owner"}


def test_one_form_can_ask_two_questions(page, server, administrator):
    namespace = server.namespace("private")
    owner, _ = server.user(owner=namespace)
    page.goto(f"/-/namespaces/{namespace}")
    page.get_by_label("Who sees it").select_option("public")
    page.get_by_label("User", exact=True).fill(owner)
    press(page, "Give the role")
    press(page, "Make it public")
    assert visibility(server, namespace) == "private"
    press(page, "Leave it without one")
    assert (visibility(server, namespace), members(server, namespace)) == ("public", {owner: "reader"})


@pytest.mark.parametrize("ended_in", ["the registry", "the browser"])
def test_text_outlives_the_session(page, server, sign_in, ended_in):
    namespace = server.namespace("private")
    owner, _ = server.user(owner=namespace)
    sign_in(owner)
    page.goto(f"/-/namespaces/{namespace}")
    page.get_by_label("Description").fill("Words that took an hour")
    if ended_in == "the browser":
        page.context.clear_cookies()
    else:
        Visitor(server, owner)  # choosing a password ends the other sessions
    press(page, "Save")
    expect(page.locator(".notice")).to_contain_text("What you entered is kept")
    for password in ("mistyped", PASSWORD):
        page.get_by_label("User name").fill(owner)
        page.get_by_label("Password").fill(password)
        press(page, "Sign in")
    expect(page.get_by_label("Description")).to_have_value("Words that took an hour")
    assert signed_in(server, "admin").get(page.url.removeprefix(server.url)).status == 404
    press(page, "Save")
    expect(page.locator(".notice")).to_have_text("The settings are saved.")


def test_a_kept_form_is_not_shown_to_the_next_user_of_the_browser(server):
    visitor = signed_in(server, server.user()[0])
    fields = hidden_fields(visitor, "/-/account", "/-/account/tokens") | {"name": "private words"}
    visitor.submit("/-/account", "/-/logout")
    target = visitor.request("POST", "/-/account/tokens", fields=fields).headers["Location"]
    link = invitation(server, server.user()[0])
    visitor.submit(link, link, password=PASSWORD)
    answer = visitor.get(visitor.get(target).headers["Location"])
    assert (answer.status, b"private words" in answer.data) == (403, False)


def test_a_form_from_before_a_sign_in_in_another_tab_comes_back_unsent(server):
    name, _ = server.user()
    visitor = signed_in(server, name)
    fields = hidden_fields(visitor, "/-/account", "/-/account/tokens") | {"name": "my words"}
    visitor.cookies = signed_in(server, name).cookies
    answer = visitor.request("POST", "/-/account/tokens", fields=fields)
    assert (answer.status, b'value="my words"' in answer.data) == (403, True)
    assert len(server.api("GET", f"/tokens?user={name}")["tokens"]) == 1


def test_a_refusal_offers_a_signed_out_visitor_to_sign_in(server):
    answer = Visitor(server).request("POST", "/-/account/tokens", fields={"name": "x"})
    assert answer.status == 403
    assert '<a class="button primary" href="/-/login' in answer.data.decode()


def test_the_audit_log_is_filtered_by_choices_and_part_of_a_name(page, server, sign_in):
    namespace = server.namespace()
    owner, _ = server.user(owner=namespace)
    server.skill(f"{namespace}/code-review")
    server.skill(f"{namespace}/deploy")
    server.namespace("private")
    sign_in(owner)
    page.goto("/-/audit")
    expect(page.get_by_role("combobox", name="Namespace").locator("option")).to_have_text(["Any", namespace])
    expect(page.get_by_label("Actor").locator("option")).to_have_text(["Any", "admin"])
    page.get_by_label("Action").select_option(label="Version published")
    page.get_by_label("Subject").fill(" REVIEW ")
    press(page, "Filter")
    expect(page.locator("td:nth-child(4)")).to_have_text([f"{namespace}/code-review@0.1.0"])
    page.goto("/-/audit?since=yesterday&search=kept")
    expect(page.get_by_label("Since")).to_have_accessible_description(re.compile("Give a day"))
    expect(page.get_by_label("Subject")).to_have_value("kept")


def test_a_form_whose_uploads_have_expired_is_not_sent_without_them(server):
    name, _ = server.user()
    answer = signed_in(server, name).submit(
        "/-/account", "/-/account/tokens", name="words", _uploads="expired"
    )
    assert b"Choose them again" in answer.data
    assert len(server.api("GET", f"/tokens?user={name}")["tokens"]) == 1

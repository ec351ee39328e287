"""In real Chromium: an old page does not undo a newer change, and a refused token form keeps its input."""

from playwright.sync_api import expect

from tests.support.browser import signed_in


def settings(server, namespace):
    found = next(each for each in server.api("GET", "/namespaces")["namespaces"] if each["name"] == namespace)
    return found["description"], found["visibility"], found["review"], found["gate"]


def press(page, button):
    with page.expect_navigation():
        page.get_by_role("button", name=button, exact=True).click()


def test_an_old_settings_page_saves_only_what_was_changed_on_it(page, server, sign_in):
    namespace = server.namespace()
    sign_in(server.user(owner=namespace)[0])
    page.goto(f"/-/namespaces/{namespace}")
    server.api("PATCH", f"/namespaces/{namespace}", visibility="private", review=True, gate=True)
    page.get_by_label("Description").fill("New words")
    press(page, "Save")
    assert settings(server, namespace) == ("New words", "private", True, True)


def test_each_setting_can_be_changed_and_cleared(page, server, sign_in):
    namespace = server.namespace("private", description="Old words", review=True, gate=True)
    sign_in(server.user(owner=namespace)[0])
    page.goto(f"/-/namespaces/{namespace}")
    page.get_by_label("Description").fill("")
    page.get_by_label("Who sees it").select_option("public")
    page.locator("select[name=review]").select_option(index=0)
    page.locator("select[name=gate]").select_option(index=0)
    press(page, "Save")
    press(page, "Make it public")
    assert settings(server, namespace) == ("", "public", False, False)


def test_a_form_that_does_not_say_what_it_showed_saves_nothing(server):
    namespace = server.namespace("private")
    address = f"/-/namespaces/{namespace}"
    owner = signed_in(server, server.user(owner=namespace)[0])
    assert owner.submit(address, address, description="New", visibility="internal").status == 409
    assert settings(server, namespace) == ("", "private", False, False)


def test_changing_the_reason_keeps_a_successor_that_the_publisher_cannot_see(page, server, sign_in):
    package = f"{server.namespace()}/old"
    successor = f"{server.namespace('private')}/new"
    server.skill(package)
    server.skill(successor)
    server.api("PUT", f"/packages/{package}/deprecation", reason="Old", successor=successor)
    sign_in(server.user(publisher=package.partition("/")[0])[0])
    page.goto(f"/{package}/manage")
    expect(page.get_by_label("Successor")).to_have_value("")
    page.get_by_label("Why").fill("Retired")
    press(page, "Deprecate")
    info = server.api("GET", f"/packages/{package}")
    assert (info["deprecated"], info["successor"]) == ("Retired", successor)
    page.goto(f"/{package}/manage")
    press(page, "Take it back")
    assert server.api("GET", f"/packages/{package}")["deprecated"] is None


def test_a_token_form_with_a_mistyped_namespace_comes_back_filled_in(page, server, sign_in, axe):
    name, _ = server.user()
    sign_in(name)
    page.goto("/-/account")
    page.get_by_label("What is the new token for?").fill("laptop")
    page.get_by_label("It lasts").select_option("365")
    page.get_by_label("It may").select_option("publish,review")
    page.get_by_label("Only in these namespaces").fill("mistyped")
    press(page, "Create a token")
    expect(page.get_by_role("alert")).to_contain_text("namespace mistyped does not exist")
    expect(page.get_by_role("alert")).not_to_contain_text("skillsync")
    expect(page.get_by_label("What is the new token for?")).to_have_value("laptop")
    expect(page.get_by_label("It lasts")).to_have_value("365")
    expect(page.get_by_label("It may")).to_have_value("publish,review")
    expect(page.get_by_label("Only in these namespaces")).to_have_value("mistyped")
    assert axe(page) == []
    assert len(server.api("GET", f"/tokens?user={name}")["tokens"]) == 1


def test_an_old_page_makes_no_token_for_a_user_who_was_since_disabled(page, server, sign_in):
    administrator, _ = server.user()
    server.api("PATCH", f"/users/{administrator}", admin=True)
    name, _ = server.user()
    sign_in(administrator)
    page.goto(f"/-/users/{name}")
    server.api("PATCH", f"/users/{name}", disabled=True)
    page.get_by_label("What is the new token for?").fill("laptop")
    press(page, "Create a token")
    expect(page.get_by_role("alert")).to_contain_text("is disabled")
    assert server.api("GET", f"/tokens?user={name}")["tokens"] == []

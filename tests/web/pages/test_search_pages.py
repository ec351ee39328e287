"""The search pages in real Chromium."""

import pytest
from playwright.sync_api import expect


def test_a_typo_shows_the_corrected_results_as_you_type(page, server):
    ns = server.namespace("public")
    server.skill(f"{ns}/care", description="Feeding armadillos.")
    page.goto(f"/{ns}?sort=name")
    page.get_by_role("searchbox").fill("aramdillos")
    expect(page.locator("#count")).to_contain_text("for armadillos; nothing matched aramdillos")
    expect(page.locator(".results a.name")).to_have_text([f"{ns}/care"])
    expect(page.get_by_role("link", name="Best match")).to_have_attribute("aria-current", "true")


def test_the_last_of_many_tags_can_be_chosen(page, server):
    ns = server.namespace("public")
    server.rule(f"{ns}/many", header="tags: [a, b, c, d, e, f, g, h, i, j]")
    server.rule(f"{ns}/last", header="tags: [zz]")
    page.goto(f"/{ns}")
    page.get_by_role("link", name="All 11 tags").click()
    page.get_by_role("link", name="zz 1").click()
    expect(page.locator(".results a.name")).to_have_text([f"{ns}/last"])


def test_a_deprecated_result_names_its_successor_only_to_those_who_may_see_it(page, server, sign_in):
    ns, private = server.namespace("public"), server.namespace("private")
    server.skill(f"{ns}/older")
    server.skill(f"{private}/newer")
    server.api("PUT", f"/packages/{ns}/older/deprecation", successor=f"{private}/newer")
    page.goto(f"/?q={ns}/older")
    expect(page.locator(".results > li").first).to_contain_text("deprecated")
    assert private not in page.content()
    sign_in(server.user(reader=private)[0])
    page.goto(f"/?q={ns}/older")
    expect(page.locator(".results > li").nth(1)).to_contain_text(f"Replaced by {private}/newer")


def test_a_page_past_the_end_shows_the_last(page, server):
    ns = server.namespace("public")
    server.skill(f"{ns}/only")
    page.goto(f"/{ns}?page=9")
    expect(page.locator(".results a.name")).to_have_text([f"{ns}/only"])


def test_a_mistyped_address_is_explained_in_plain_words(page):
    assert page.goto("/?page=x").status == 422
    expect(page.get_by_role("heading", level=1)).to_have_text("That did not work")
    expect(page.locator("main")).to_contain_text("The value of 'page' in this address is not valid.")


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (lambda route: route.abort(), "did not answer"),
        (lambda route: route.fulfill(status=503, body="down"), "error 503"),
        (lambda route: route.fulfill(content_type="text/html", body="<h1>Sign in</h1>"), "not a list"),
    ],
    ids=["offline", "refused", "proxy"],
)
def test_a_failed_search_as_you_type_says_so_in_place_of_the_old_results(page, server, answer, reason):
    ns = server.namespace("public")
    server.skill(f"{ns}/care", description="Feeding armadillos.")
    server.skill(f"{ns}/walks", description="Walking wombats.")
    page.goto(f"/{ns}?q=armadillos")
    page.route(lambda url: url.endswith("q=wombat"), answer)
    page.get_by_role("searchbox").fill("wombat")
    expect(page.get_by_role("alert")).to_contain_text(reason)
    expect(page.locator(".results a.name, #count")).to_have_count(0)
    page.get_by_role("searchbox").fill("wombats")
    expect(page.locator(".results a.name")).to_have_text([f"{ns}/walks"])
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_search_that_a_newer_keystroke_cancels_is_no_failure(page, server):
    ns = server.namespace("public")
    page.goto(f"/{ns}")
    page.route(lambda url: "q=" in url, lambda route: None)
    with page.expect_request(lambda request: request.url.endswith("q=first")):
        page.get_by_role("searchbox").fill("first")
    with page.expect_event("requestfailed"):
        page.get_by_role("searchbox").fill("second")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.locator("#count")).to_be_visible()


def test_the_page_names_only_the_word_that_it_corrected(page, server):
    ns = server.namespace("public")
    server.skill(f"{ns}/care", description="Feeding armadillos.")
    page.goto(f"/{ns}?q=feeding+aramdillos")
    expect(page.locator("#count")).to_contain_text("for feeding armadillos; nothing matched aramdillos")

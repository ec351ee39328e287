"""The page on which an administrator requires packages, and sees who falls short."""

from playwright.sync_api import expect

from tests.support.browser import signed_in


def test_requiring_exempting_and_undoing(page, server, sign_in, axe, ns):
    rule, project = f"{ns}/security", f"{ns}-<b>shop"
    server.rule(rule, version="1.0.0")
    for name, locked in ((project, {}), (f"{ns}-till", {rule: "1.0.0"})):
        server.api("PUT", "/usage", project=name, locked=locked, default_registry=True)
    name, _ = server.user()
    server.api("PATCH", f"/users/{name}", admin=True)
    sign_in(name)
    page.set_viewport_size({"width": 375, "height": 800})
    page.goto("/-/required")

    page.get_by_label("Package", exact=True).fill(f"{rule}x")
    page.get_by_label("Range or channel").fill("^1")
    page.get_by_label("Projects, such as").fill(f"{ns}-*")
    page.get_by_role("button", name="Require it").click()
    expect(page.get_by_label("Package", exact=True)).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Package", exact=True).fill(rule)
    page.get_by_role("button", name="Require it").click()
    section = page.locator("section", has=page.get_by_role("link", name=rule))
    expect(section).to_contain_text("missing in 1 project, present in 1")
    expect(section).to_contain_text(f"{project} missing")
    assert axe(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 375

    section.get_by_label("Project to exempt").fill(project)
    section.get_by_label("Reason").fill("It is archived")
    section.get_by_role("button", name="Exempt it").click()
    expect(section).to_contain_text("missing in 0 projects")
    stranger = signed_in(server, server.user()[0]).text("/-/required")
    assert rule in stranger
    assert not any(text in stranger for text in ("It is archived", f"{ns}-till", "Stop requiring"))

    section.get_by_role("button", name="Stop requiring").click()
    expect(page.locator("main")).to_contain_text(f"{project}: It is archived")
    page.get_by_role("button", name="Stop requiring it").click()
    expect(section).to_have_count(0)

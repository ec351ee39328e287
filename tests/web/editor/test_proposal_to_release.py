"""A change on its way from the editor to a project, in real Chromium with JavaScript on and off."""

import os

import pytest
from playwright.sync_api import Error, expect

from skillsync_schemas.formats.archive import File
from tests.support.browser import PASSWORD, Visitor, signed_in
from tests.support.server import skill_text
from tests.support.webhook_listener import Listener

UNTOUCHED = {
    "references/windows.md": File(b"\xef\xbb\xbfSaved in Notepad.\r\nNo final line break"),
    "assets/logo.png": File(b"\x89PNG\r\n\x1a\n\0\xff"),
    "scripts/check.sh": File(b"#!/bin/sh\necho ok\n", True),
}
CHART = b"\x89PNG\r\n\x1a\n\0chart"


@pytest.fixture(params=[True, False], ids=["javascript", "no-javascript"])
def page(request, browser, server):
    with browser.new_context(base_url=server.url, java_script_enabled=request.param) as context:
        yield context.new_page()


def press(page, button):
    with page.expect_navigation():
        page.get_by_role("button", name=button, exact=True).click()


def retype(page, path, old, new):
    box = page.get_by_label(f"Text of {path}")
    assert old in box.input_value()
    box.fill(box.input_value().replace(old, new))


def test_a_proposal_is_rejected_revised_approved_and_pulled_whole(page, server, cli):
    ns = server.namespace(review=False)
    server.rule(f"{ns}/style", version="1.0.0")
    files = {"references/steps.md": "First.\r\nSecond.\r\n", "old.md": "Obsolete.\n", **UNTOUCHED}
    files["skillpack.toml"] = 'tags = ["ops"]\n[dependencies]\nstyle = "^1"\n'
    server.skill(f"{ns}/deploy", "Deploy on Monday.\n", "1.0.0", files=files)
    cli("add", f"{ns}/deploy")
    author, reviewer = (signed_in(server, server.user(**{role: ns})[0]) for role in ("reader", "reviewer"))

    def visit(visitor, path):
        cookie = {"name": "skillsync_session", "value": visitor.cookies["skillsync_session"]}
        page.context.add_cookies([cookie | {"url": server.url}])
        page.goto(path)

    with Listener() as listener:
        webhook = listener.subscribe(server, ns)
        visit(author, f"/{ns}/deploy")
        page.get_by_role("link", name="Propose an edit").click()
        retype(page, "SKILL.md", "Monday", "Friday")
        press(page, "Open references/steps.md")
        retype(page, "references/steps.md", "Second.", "Second.\nThird.")
        press(page, "Remove old.md")
        page.get_by_text("Add files").click()
        page.get_by_label("Upload files").set_input_files(
            {"name": "chart.png", "mimeType": "image/png", "buffer": CHART}
        )
        page.get_by_label("Into the folder").fill("assets")
        page.get_by_label("Release notes").fill("Another day")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        expect(page.get_by_label("Preview")).to_contain_text("the file old.md")
        expect(page.locator("tr.added")).to_contain_text(["Deploy on Friday.", "Third."])
        press(page, "Propose 1.0.1")
        proposal = page.url
        listener.wait_for("version.proposed")

        visit(reviewer, proposal)
        page.get_by_label("Reason or comment").fill("Never on a Friday")
        press(page, "Reject")
        assert "Never on a Friday" in listener.wait_for("version.rejected")["text"]

        visit(author, "/-/proposals")
        page.get_by_role("link", name=f"{ns}/deploy 1.0.1").click()
        page.get_by_role("link", name="Revise").click()
        expect(page.locator("main")).to_contain_text("Never on a Friday")
        retype(page, "SKILL.md", "Friday", "Tuesday")
        press(page, "Preview")
        press(page, "Propose 1.0.1")
        assert page.url == proposal
        listener.wait_for("proposal.revised")

        visit(reviewer, proposal)
        press(page, "Approve")
        listener.wait_for("version.approved", version="1.0.1")
        steps = ["version.proposed", "version.rejected", "proposal.revised", "version.approved"]
        assert listener.types() == steps
        server.api("DELETE", f"/webhooks/{webhook}")

    assert f"{ns}/deploy 1.0.0 → 1.0.1" in cli("update").out
    folder = cli.project / ".claude/skills/deploy"
    installed = {
        path.relative_to(folder).as_posix(): File(path.read_bytes(), os.access(path, os.X_OK))
        for path in folder.rglob("*")
        if path.is_file()
    }
    assert installed == UNTOUCHED | {
        "SKILL.md": File(skill_text("deploy", "Deploy on Tuesday.\n").encode()),
        "references/steps.md": File(b"First.\r\nSecond.\r\nThird.\r\n"),
        "assets/chart.png": File(CHART),
    }
    released = server.api("GET", f"/packages/{ns}/deploy")
    assert (released["tags"], released["dependencies"]) == (["ops"], {f"{ns}/style": "^1"})


@pytest.mark.parametrize("page", [False], ids=["no-javascript"], indirect=True)
def test_edits_and_uploads_are_still_there_after_the_session_expires(page, server):
    ns = server.namespace()
    server.skill(f"{ns}/deploy", "Monday.\n", files={"more.md": "Less.\n"})
    name, _ = server.user(publisher=ns)
    Visitor(server, name)

    def sign_in():
        page.get_by_label("User name").fill(name)
        page.get_by_label("Password").fill(PASSWORD)
        press(page, "Sign in")

    page.goto(f"/-/publish?edit={ns}/deploy")
    sign_in()
    retype(page, "SKILL.md", "Monday", "Tuesday")
    press(page, "Open more.md")
    retype(page, "more.md", "Less", "More")
    page.get_by_text("Add files").click()
    page.get_by_label("Upload files").set_input_files({"name": "a.png", "mimeType": "x/y", "buffer": CHART})
    page.context.clear_cookies()
    press(page, "Preview")
    sign_in()
    expect(page.get_by_label("Text of more.md")).to_have_value("More.\n")
    press(page, "Preview")
    expect(page.locator("tr.added")).to_contain_text(["Tuesday.", "More."])
    press(page, "Publish 0.1.1")
    assert page.request.get(f"/{ns}/deploy/raw/a.png").body() == CHART


@pytest.mark.parametrize("page", [False], ids=["no-javascript"], indirect=True)
def test_the_back_button_returns_to_unsent_work_and_its_base_until_signing_out(page, server):
    ns = server.namespace()
    server.skill(f"{ns}/deploy", "Monday.\n-\n-\nNoon.\n", "1.0.0")
    session = signed_in(server, server.user(publisher=ns)[0]).cookies["skillsync_session"]
    page.context.add_cookies([{"name": "skillsync_session", "value": session, "url": server.url}])
    page.goto(f"/-/publish?edit={ns}/deploy")
    retype(page, "SKILL.md", "Monday", "Tuesday")
    page.get_by_role("link", name="My proposals").click()
    server.skill(f"{ns}/deploy", "Monday.\n-\n-\nDusk.\n", "1.1.0")
    page.go_back()
    press(page, "Preview")
    page.get_by_role("link", name="My proposals").click()
    page.go_back()
    expect(page.locator("tr.added")).to_contain_text(["Tuesday."])
    expect(page.locator("tr.added")).to_have_count(1)
    page.get_by_role("link", name="My proposals").click()
    page.context.clear_cookies()
    with pytest.raises(Error, match="ERR_CACHE_MISS"):
        page.go_back()

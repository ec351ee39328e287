import pytest

from tests.support.browser import AXE, CHROMIUM, PASSWORD, Visitor, chromium
from tests.support.tools import need


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    need(CHROMIUM, "Chromium is not on the PATH; install it, or set SKILLSYNC_CHROMIUM")
    with chromium(tmp_path_factory.mktemp("browser")) as running:
        yield running


@pytest.fixture
def page(browser, server):
    """A page that fails its test on a script error, a dialog, a CSP violation or a request to another host."""
    with browser.new_context(
        base_url=server.url, permissions=["clipboard-read", "clipboard-write"]
    ) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
        yield page
        assert faults == []


@pytest.fixture
def sign_in(page, server):
    def as_user(name):
        Visitor(server, name)
        page.context.clear_cookies()
        page.goto("/-/login")
        page.get_by_label("User name").fill(name)
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        page.get_by_role("link", name=name, exact=True).wait_for()

    return as_user


@pytest.fixture
def axe():
    need(AXE.is_file(), "axe-core is not here; run `make .tools/axe`")

    def violations(page):
        page.evaluate(AXE.read_text(encoding="utf-8"))
        found = page.evaluate("axe.run()")["violations"]
        serious = (each for each in found if each["impact"] in ("serious", "critical"))
        return [(page.url, each["id"], each["nodes"][0]["html"]) for each in serious]

    return violations

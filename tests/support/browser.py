"""Real Chromium, and a signed-in visitor for the tests that need only HTTP."""

import os
import re
import shutil
from contextlib import contextmanager
from http.cookies import SimpleCookie

from tests.support.corpus import ROOT

PASSWORD = "correct horse battery"
CHROMIUM = os.environ.get("SKILLSYNC_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
AXE = ROOT / ".tools/axe/node_modules/axe-core/axe.min.js"
_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
]


@contextmanager
def chromium(home):
    from playwright.sync_api import sync_playwright  # `Visitor` also runs where this is not installed

    with sync_playwright() as playwright:
        env = {"HOME": str(home), "PATH": os.environ["PATH"]}
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET, env=env)


def invitation(server, user):
    return server.api("POST", f"/users/{user}/invitation")["path"]


def signed_in(server, user):
    """A visitor whose session is put straight into the database, which spares the 150 ms of a password."""
    from skillsync_registry.accounts.passwords import start_session
    from skillsync_registry.settings import Settings
    from skillsync_registry.storage.database import Database

    visitor = Visitor(server)
    database = Database.of(
        Settings(data=server.data, database_url=server.settings.get("SKILLSYNC_DATABASE_URL"))
    )
    with database.write() as session:
        visitor.cookies["skillsync_session"] = start_session(session, user)
    database.engine.dispose()
    return visitor


class Visitor:
    """A browser's cookies. Given a user, it follows their invitation and chooses `PASSWORD`."""

    def __init__(self, server, user=None):
        self.server, self.cookies = server, {}
        if user:
            link = invitation(server, user)
            assert self.submit(link, link, password=PASSWORD).status == 303

    def request(self, method, path, headers=(), **options):
        headers = {"Cookie": "; ".join(f"{name}={value}" for name, value in self.cookies.items())} | dict(
            headers
        )
        response = self.server.http.request(
            method, self.server.url + path, headers=headers, redirect=False, **options
        )
        for header in response.headers.getlist("Set-Cookie"):
            self.cookies |= {name: cookie.coded_value for name, cookie in SimpleCookie(header).items()}
        return response

    def get(self, path):
        return self.request("GET", path)

    def text(self, path):
        response = self.get(path)
        assert response.status == 200, response.data
        return response.data.decode()

    def csrf(self, page):
        return re.search(r'name="csrf" value="(\w+)"', self.text(page))[1]

    def submit(self, page, action, /, **fields):
        """Send a form, as found on `page`, to `action`, and say yes if it asks whether to go ahead."""
        fields = {"csrf": self.csrf(page), "_page": page} | fields
        response = self.request("POST", action, fields=fields)
        text = response.data.decode(errors="replace")
        if asked := re.search(r'<button[^>]* name="_confirmed" value="(\w+)"', text):
            return self.request("POST", action, fields=fields | {"_confirmed": asked[1]})
        return response

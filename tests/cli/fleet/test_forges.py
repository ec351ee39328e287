"""The APIs of GitHub and GitLab, against stand-ins that answer as their documentation says."""

import json
from contextlib import contextmanager
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from skillsync.fleet import forges
from skillsync_schemas.errors import SkillsyncError
from tests.support.gateway import serving


def on_github(number, is_fork):
    head = {"ref": "update", "repo": None if number == 1 else {"id": 7 + is_fork}}
    return {
        "number": number,
        "html_url": f"page/{number}",
        "body": None,
        "head": head,
        "base": {"repo": {"id": 7}},
    }


def on_gitlab(number, is_fork):
    projects = {"source_project_id": 7 + is_fork, "target_project_id": 7}
    return {"iid": number, "web_url": f"page/{number}", "description": None, **projects}


@contextmanager
def stand_in(entry, refusals=()):
    """A server whose first page has only forks' requests. Yields its address and what it was sent."""
    seen, refusals = [], list(refusals)

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            url = urlsplit(self.path)
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
            seen.append((self.command, url.path, body or parse_qs(url.query), self.headers["Authorization"]))
            status, headers, data = 200, {}, entry(9, False)
            if refusals:
                status, headers = refusals.pop(0)
            elif self.command == "GET" and "page=1&" in url.query:
                headers, data = (
                    {"Link": '<http://elsewhere.invalid/2>; rel="next"'},
                    [entry(1, True), entry(2, True)],
                )
            elif self.command == "GET":
                data = [entry(3, False)]
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(data).encode())

        do_GET = do_POST = do_PUT = do_PATCH = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, serving(server):
        yield f"http://127.0.0.1:{server.server_port}", seen


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setenv("A_TOKEN", "secret\n")
    monkeypatch.setattr(forges.time, "sleep", waited.append)
    return waited


def exchange(kind, entry, repository):
    with stand_in(entry, [(429, {"Retry-After": "7"})]) as (url, seen):
        forge = kind(url, "A_TOKEN")
        assert forge.find(repository, "update") == (3, "page/3", "")
        assert forge.open(repository, "update", "main", "Title", "Text") == "page/9"
        forge.describe(repository, 3, "New")
        forge.close(repository, 3)
    assert {each[3] for each in seen} == {"Bearer secret"}
    return [each[:3] for each in seen[2:]]


def test_github(waits):
    pulls = "/api/v3/repos/acme/shop/pulls"
    listing, *changes = exchange(forges.GitHub, on_github, "acme/shop")
    assert (listing[1], listing[2]["head"], listing[2]["page"]) == (pulls, ["acme:update"], ["2"])
    assert changes == [
        ("POST", pulls, {"head": "update", "base": "main", "title": "Title", "body": "Text"}),
        ("PATCH", f"{pulls}/3", {"body": "New"}),
        ("PATCH", f"{pulls}/3", {"state": "closed"}),
    ]
    assert 7 in waits
    assert sum(0 < wait <= 1 for wait in waits) >= 2


def test_gitlab(waits):
    requests = "/api/v4/projects/acme%2Fweb%2Fshop/merge_requests"
    listing, opened, *changes = exchange(forges.GitLab, on_gitlab, "acme/web/shop")
    assert (listing[1], listing[2]["source_branch"], listing[2]["state"]) == (
        requests,
        ["update"],
        ["opened"],
    )
    assert (
        opened[2].items()
        >= {"source_branch": "update", "target_branch": "main", "description": "Text"}.items()
    )
    assert changes == [
        ("PUT", f"{requests}/3", {"description": "New"}),
        ("PUT", f"{requests}/3", {"state_event": "close"}),
    ]
    assert 7 in waits


@pytest.mark.usefixtures("waits")
def test_a_redirect_is_not_followed():
    with (
        stand_in(on_github) as (other, reached),
        stand_in(on_github, [(301, {"Location": other})]) as (url, _),
    ):
        with pytest.raises(SkillsyncError, match="301"):
            forges.GitHub(url, "A_TOKEN").find("acme/shop", "update")
        assert reached == []


@pytest.mark.parametrize(
    ("address", "path"),
    [
        ("https://git.test/acme/shop.git", "acme/shop"),
        ("https://ada:secret@GIT.test:443/acme/shop/", "acme/shop"),
        ("git@git.test:acme/shop.git", "acme/shop"),
        ("ssh://git@git.test:2222/acme/shop", "acme/shop"),
        ("http://git.test/acme/shop", None),
        ("https://git.test:8443/acme/shop", None),
        ("https://git.test.other.test/acme/shop", None),
        ("https://git.test@other.test/acme/shop", None),
        ("file:///git.test/acme/shop", None),
    ],
)
def test_a_token_is_only_for_its_own_server(address, path):
    assert forges.Gitea("https://git.test", "A_TOKEN").path_of(address) == path


@pytest.mark.parametrize(
    ("status", "headers", "said", "wait"),
    [
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "130"}, "", 30),
        (429, {"RateLimit-Remaining": "0", "RateLimit-Reset": "105"}, "", 5),
        (403, {}, "You have exceeded a secondary rate limit", 60),
        (403, {"x-ratelimit-remaining": "4", "x-ratelimit-reset": "130"}, "Not accessible", None),
        (500, {"Retry-After": "1"}, "", None),
    ],
)
def test_rate_limits(status, headers, said, wait):
    message = Message()
    for name, value in headers.items():
        message[name] = value
    assert forges.rate_limit_wait(status, message, said, now=100) == wait

"""The registry hands out its client, and a client says when there is a newer one.

tests/cli/test_install.py runs the real installers.
"""

import hashlib
import html
import os
import re
import shlex
import sys
import time

import pytest
import urllib3

from skillsync_schemas import __version__
from skillsync_schemas.client_build import CLIENT_HEADER, ClientBuild
from tests.support.browser import Visitor
from tests.support.gateway import gateway
from tests.support.machine import Machine
from tests.support.server import Server

NEWER = ClientBuild("99.0.0", "0123456789abcdef")
NO_NOTICES = (
    200,
    {CLIENT_HEADER: NEWER.header},
    b'{"notices": [], "requirements": [], "requirements_complete": true, "refused_sources": []}',
)


def commands(page):
    return [html.unescape(text) for text in re.findall(r'<div class="command"><code>(.*?)</code>', page)]


@pytest.mark.parametrize("token", [None, "sks_revoked"])
def test_the_wheel_needs_no_token_and_matches_its_description(server, token):
    answer = server.request("GET", "/client", token)
    client = answer.json()
    assert client["version"] == __version__
    assert client["wheel"] == ClientBuild.from_header(answer.headers[CLIENT_HEADER]).url(server.url)
    wheel = server.request("GET", client["wheel"].partition("/api/v1")[2], token)
    assert hashlib.sha256(wheel.data).hexdigest() == client["sha256"]


def test_the_address_of_another_build_is_not_found(server):
    answer = urllib3.request("GET", ClientBuild(__version__, NEWER.build).url(server.url))
    assert answer.status == 404
    assert f"{server.url}/-/get-started" in answer.json()["hint"]


def test_a_cached_check_and_a_refusal_name_the_client_too(server):
    answers = [server.request("POST", "/check", json={"locked": {}}) for _ in range(2)]
    answers.append(server.request("GET", "/whoami", None))
    assert [answer.status for answer in answers] == [200, 200, 401]
    assert all(ClientBuild.from_header(answer.headers[CLIENT_HEADER]) for answer in answers)


@pytest.mark.parametrize("headers", [{"Host": "a$(b);'c"}, {"X-Forwarded-Host": "elsewhere.example"}])
def test_headers_cannot_put_their_text_into_a_command(server, headers):
    wheel = server.request("GET", "/client", headers=headers).json()["wheel"]
    assert wheel.startswith(f"{server.url}/api/v1/client/")
    lines = commands(server.page("/-/get-started", headers=headers).data.decode())
    assert lines[:3] == [
        f"uv tool install --force {wheel}",
        f"pipx install --force {wheel}",
        f"skillsync login {server.url}",
    ]


def test_behind_a_proxy_the_public_address_is_used_and_replicas_agree(tmp_path, server):
    public = "http://skills.example.com/tools"
    with Server(tmp_path, SKILLSYNC_PUBLIC_URL=public) as replica:
        client = replica.request("GET", "/client", headers={"Host": "elsewhere.example"}).json()
        page = replica.page("/-/get-started", headers={"Host": "elsewhere.example"}).data.decode()
    first = server.api("GET", "/client")
    assert client == first | {"wheel": first["wheel"].replace(server.url, public)}
    assert commands(page)[:4] == [
        f"uv tool install --force {client['wheel']}",
        f"pipx install --force {client['wheel']}",
        f"skillsync login {public}",
        "skillsync pull",
    ]
    assert "elsewhere" not in page
    assert "does not use HTTPS" in page


def test_the_page_offers_the_namespaces_that_the_viewer_can_see(tmp_path):
    with Server(tmp_path / "server") as server:
        public, private, _empty = map(server.namespace, ("public", "private", "public"))
        for package in (f"{public}/one", f"{private}/two", f"{private}/three"):
            server.skill(package)

        def adds(visitor):
            return [line for line in commands(visitor.text("/-/get-started")) if "skillsync add" in line]

        [anonymous] = adds(Visitor(server))
        assert adds(Visitor(server, server.user(reader=private)[0])) == [
            f'skillsync add "{name}/*" --global' for name in (private, public)
        ]
        newcomer = Machine(tmp_path / "newcomer")
        newcomer(*shlex.split(anonymous)[1:])
        assert [path.name for path in (newcomer.home / ".claude/skills").iterdir()] == ["one"]
        for path in (f"/{public}", f"/{public}/one"):
            assert Visitor(server).text(path).count('href="/-/get-started"') == 2


@pytest.fixture
def upgraded(server, cli):
    """A project whose pulls have nothing to do, and whose registry then starts to name a newer client."""
    package = f"{server.namespace('public')}/one"
    server.skill(package)
    cli.env["SKILLSYNC_REPORT"] = "off"
    cli("add", package)
    with gateway(lambda: server.url, answers=[NO_NOTICES] * 20) as (url, seen):
        cli.env["SKILLSYNC_REGISTRY"] = url
        yield url, seen


def test_a_newer_client_is_announced_once_a_day_at_no_cost(cli, upgraded):
    url, seen = upgraded
    assert cli("pull", "--hook").err == ""
    seen.clear()
    first = cli("pull", "--json")
    assert first.json["packages"]
    assert f"{url} has skillsync 99.0.0, and this is {__version__}" in first.err
    assert NEWER.url(url) in first.err
    assert [path for path, _ in seen] == ["/api/v1/check"]
    assert "99.0.0" not in cli("pull").err + cli("status").err

    [record] = cli.home.rglob("client-notice-v1")
    os.utime(record, (time.time() - 25 * 3600,) * 2)
    assert "99.0.0" in cli("status").err


def test_a_notice_that_cannot_be_recorded_is_not_shown(cli, upgraded):
    (cli.home / "file").touch()
    assert "99.0.0" not in cli("pull", env={"XDG_STATE_HOME": str(cli.home / "file")}).err


def test_a_registry_that_only_a_project_names_cannot_recommend_a_client(cli, server, upgraded):
    url, seen = upgraded
    cli.env |= {"SKILLSYNC_REGISTRY": "", "SKILLSYNC_TOKEN": ""}
    cli.write(
        {"skillsync.toml": re.sub(r'registry = ".*"', f'registry = "{url}"', cli.read("skillsync.toml"))}
    )
    assert "99.0.0" not in cli("pull").err
    assert seen


@pytest.mark.parametrize("command", [["serve"], ["admin", "verify"]])
def test_without_the_server_its_commands_say_how_to_get_it(cli, command):
    result = cli(*command, code=1, before=lambda: sys.modules.update(skillsync_registry=None))
    assert f"`skillsync {command[0]}` needs the server" in result.err
    assert "clone skillsync's repository" in result.err

import os
import shutil
import socket
import ssl
import subprocess
import sys

import pytest
import trustme

from tests.support.gateway import gateway
from tests.support.machine import Machine
from tests.support.server import ADMIN_TOKEN

DOWN = {"SKILLSYNC_REGISTRY": "http://127.0.0.1:9"}


@pytest.fixture
def front(server):
    return lambda **options: gateway(lambda: server.url, **options)


@pytest.fixture
def installed(cli, server, ns):
    server.skill(f"{ns}/demo")
    cli("add", f"{ns}/demo")
    return cli


def forget_installed(cli):
    for folder in (".claude", ".codex", ".cursor", ".skillsync"):
        shutil.rmtree(cli.project / folder)


def test_a_registry_under_a_path_prefix_takes_one_request_to_resolve(cli, server, ns, front):
    server.skill(f"{ns}/c")
    server.skill(f"{ns}/b", needs={"c": "*"})
    server.skill(f"{ns}/a", needs={"b": "*"})
    with front(prefix="/tools/skills") as (url, seen):
        cli("add", f"{ns}/a", env={"SKILLSYNC_REGISTRY": url})
    assert [path for path, _ in seen].count("/tools/skills/api/v1/index") == 1


def test_a_proxy_is_used_with_its_password_unless_no_proxy_says_not(cli, front):
    with front() as (url, seen):
        proxy = {"HTTP_PROXY": url.replace("//", "//me:p%40ss@")}
        cli("whoami", env=proxy | {"NO_PROXY": "127.0.0.1"})
        assert seen == []
        cli("whoami", env=proxy)
    assert [headers["proxy-authorization"] for _, headers in seen] == ["Basic bWU6cEBzcw=="]


@pytest.mark.parametrize("status", [200, 400])
@pytest.mark.parametrize("depth", [500, 100_000])
def test_deeply_nested_json_is_a_clear_error(installed, front, status, depth):
    nested = b"[" * depth + b"]" * depth
    answer = (status, {}, b'{"code": "x", "notices": [], "detail": %b}' % nested)
    with front(answers=[answer] * 2) as (url, _):
        env = {"SKILLSYNC_REGISTRY": url}
        assert "not as a skillsync registry does" in installed("whoami", env=env, code=1).err
        assert "not as a skillsync registry does" in installed("pull", env=env).err


@pytest.mark.parametrize("variable", ["SKILLSYNC_CA_FILE", "SSL_CERT_FILE"])
def test_a_private_certificate_needs_its_ca(cli, tmp_path, front, variable):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with front(tls=context) as (url, _):
        cli.env["SKILLSYNC_REGISTRY"] = url
        assert "SKILLSYNC_CA_FILE" in cli("whoami", code=1).err
        assert "admin" in cli("whoami", env={variable: str(tmp_path / "ca.pem")}).out


def test_a_busy_registry_and_a_cut_answer_are_retried(cli, front):
    trouble = [(429, {"Retry-After": "1"}, b""), (200, {"Content-Length": "99"}, b"{"), (503, {}, b"")]
    with front(answers=trouble) as (url, seen):
        assert "admin" in cli("whoami", env={"SKILLSYNC_REGISTRY": url}).out
    assert len(seen) == 4


@pytest.mark.parametrize(
    ("answers", "tries", "message"),
    [
        ([(503, {}, b"")] * 9, 4, "is unavailable"),
        ([(429, {"Retry-After": "3600"}, b"")], 1, "Retry-After: 3600"),
        ([(200, {}, b"<html>Sign in to the VPN")], 1, "not as a skillsync registry does"),
    ],
)
def test_retries_are_bounded(cli, front, answers, tries, message):
    with front(answers=answers) as (url, seen):
        assert message in cli("whoami", env={"SKILLSYNC_REGISTRY": url}, code=1).err
    assert len(seen) == tries


def test_a_token_does_not_follow_a_redirect(cli, front):
    with front() as (elsewhere, seen), front(answers=[(307, {"Location": elsewhere}, b"")]) as (url, _):
        assert "redirects to" in cli("whoami", env={"SKILLSYNC_REGISTRY": url}, code=1).err
    assert seen == []


def test_a_cloned_project_cannot_collect_a_token(tmp_path, server, front):
    cli = Machine(tmp_path)
    cli("login", server.url, "--token", ADMIN_TOKEN)
    with front() as (url, seen):
        cli.write({"skillsync.toml": f'registry = "{url}"\n[dependencies]\n"a/b" = "*"'})
        assert "was not sent" in cli("pull", env={"SKILLSYNC_TOKEN": "secret"}, code=1).err
    assert seen
    assert not any("Authorization" in headers for _, headers in seen)


def test_with_all_in_place_a_dead_or_silent_registry_is_only_a_warning(installed):
    assert "warning: cannot reach" in installed("pull", env=DOWN).err
    (installed.project / ".skillsync/stamp.json").unlink()
    shutil.rmtree(installed.home / ".cache")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = {
            "SKILLSYNC_REGISTRY": f"http://127.0.0.1:{silent.getsockname()[1]}",
            "SKILLSYNC_TIMEOUT": "0.2",
        }
        assert "warning: cannot reach" in installed("pull", env=env).err


def test_the_cache_restores_a_fresh_checkout_whatever_was_edited(installed):
    before = installed.tree()
    installed.replace(".claude/skills/demo/SKILL.md", "thing", "edit")
    forget_installed(installed)
    installed("pull", "--offline", env=DOWN)
    assert installed.tree() == before


def test_a_damaged_cache_entry_is_fetched_again(installed):
    before = installed.tree()
    entry = next(installed.home.rglob("*.zip"))
    entry.write_bytes(entry.read_bytes()[:-40])
    forget_installed(installed)
    assert "is damaged in this machine's cache" in installed("pull", "--offline", code=1).err
    installed("pull")
    assert installed.tree() == before


def test_pruning_keeps_what_is_in_use(installed):
    assert installed("cache", "prune", "--json").json["removed"] == 0
    os.utime(next(installed.home.rglob("*.zip")), (0, 0))
    assert installed("cache", "prune", "--json").json["removed"] == 1


def test_a_terminal_gets_a_progress_bar(cli, server, ns):
    for name in "abc":
        server.skill(f"{ns}/{name}")
    cli.env["TERM"] = "xterm"
    assert "Downloading" in cli.converse("add", f"{ns}/*", answers=[])


def test_a_pull_with_nothing_to_do_loads_no_parser_or_framework(installed):
    command = [sys.executable, "-X", "importtime", "-m", "skillsync", "pull"]
    done = subprocess.run(command, cwd=installed.project, env=installed.env, capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "Up to date: 1 package." in loaded
    assert loaded.isdisjoint({"typer", "pydantic", "yaml", "tomllib", "rich", "filelock"})

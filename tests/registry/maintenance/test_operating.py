"""Replicas, other storage, backups, and what an operator watches."""

import json
import re
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event

from skillsync_registry.access import SERVER
from skillsync_registry.maintenance.integrity import delete_orphans, find_orphans
from skillsync_registry.registry import Registry
from skillsync_registry.search import index
from skillsync_registry.search.service import search
from skillsync_registry.settings import Settings
from skillsync_registry.storage.blobs import Blobs, key_of
from skillsync_registry.storage.database import Database
from skillsync_schemas.api import SearchQuery
from tests.support.browser import invitation, signed_in
from tests.support.machine import Machine
from tests.support.server import ADMIN_TOKEN, SKILLSYNC, Server
from tests.support.services import Postgres, find, wait_until
from tests.support.tools import need

pytestmark = pytest.mark.slow


def admin(cli, server, *arguments, code=0):
    return cli("admin", *arguments, "--data", server.data, env=server.settings, code=code)


def test_replicas_start_together_and_each_follows_the_others(tmp_path, postgres, s3):
    settings = postgres.settings() | s3.settings()
    with ThreadPoolExecutor(3) as pool:
        started = [pool.submit(Server, tmp_path / str(n), "--demo", **settings) for n in range(3)]
    try:
        one, two, three = replicas = [each.result() for each in started]
        with ThreadPoolExecutor(9) as pool:
            list(pool.map(lambda n: replicas[n % 3].skill(f"team/s{n}", f"zebra {n}"), range(30)))
        assert [each.api("GET", "/search?q=zebra")["total"] for each in replicas] == [30] * 3

        name, token = one.user()
        check = {"locked": {"team/s1": "0.1.0"}}
        assert two.api("POST", "/check", token, **check)["notices"] == []
        one.api("PUT", "/packages/team/s1/0.1.0/block", reason="x")
        assert two.api("POST", "/check", token, **check)["notices"][0]["state"] == "blocked"
        one.api("PATCH", "/namespaces/team", visibility="private")
        assert three.api("GET", "/search?q=zebra", token)["total"] == 0
        one.api("PATCH", f"/users/{name}", disabled=True)
        assert two.request("POST", "/check", token, json=check).status == 401
        assert (three.request("GET", "/packages/team/s2/0.1.0/archive").status, three.blobs()) == (200, set())
    finally:
        for each in started:
            each.exception() or each.result().stop()


def test_a_backup_moves_a_registry_to_postgresql_and_s3_and_back(tmp_path, postgres, s3):
    def move(server, name, **settings):
        admin(cli, server, "backup", tmp_path / f"{name}.tar")
        cli("admin", "restore", tmp_path / f"{name}.tar", "--data", tmp_path / name / "data", env=settings)
        return Server(tmp_path / name, **settings)

    def state(server):
        pulled = Machine(tmp_path / f"pull-{server.process.pid}", server)
        pulled.write({name: cli.read(name) for name in ("skillsync.toml", "skillsync.lock")})
        pulled("pull", "--locked")
        versions = server.api("GET", "/packages/team/demo")["versions"]
        return pulled.tree(), versions, server.api("GET", "/audit?namespace=team")

    with Server(tmp_path / "embedded") as first:
        cli = Machine(tmp_path / "operator", first)
        cli.starts_processes = True  # the S3 library hangs in a fork of a process that has used it
        first.publish("team/demo", notes="é \0")
        cli("add", "team/demo")
        first.api("PUT", "/packages/team/demo/0.1.0/yank")
        before = state(first)
        with move(first, "large", **postgres.settings(), **s3.settings()) as second:
            assert state(second) == before
            second.skill("other/new")
            assert admin(cli, second, "verify", "--json").json == {
                "versions": 2,
                "orphans": 0,
                "problems": [],
                "unknown": [],
            }
            assert "is not empty" in admin(cli, second, "restore", tmp_path / "large.tar", code=1).err
            with move(second, "small") as third:
                assert state(third) == before


def test_a_damaged_backup_restores_nothing(cli, server, ns):
    server.skill(f"{ns}/demo")
    admin(cli, server, "backup", "good.tar")
    whole = (cli.project / "good.tar").read_bytes()
    for data in (whole[: len(whole) // 2], whole.replace(ns.encode(), ns.upper().encode(), 1), b"no"):
        cli.write({"bad.tar": data})
        assert (
            "not a whole skillsync backup" in cli("admin", "restore", "bad.tar", "--data", "new", code=1).err
        )
    cli("admin", "restore", "good.tar", "--data", "new")


def test_verify_gc_and_recover(cli, tmp_path, backend):
    with Server(tmp_path / "server", **backend()) as server:
        server.skill("team/first")
        (blob,) = server.data.glob("blobs/*/*/*")
        blob.with_name("0" * 64).write_text("orphan")
        for number in range(15):  # gc refuses while a large share of the archives has no version yet
            server.skill(f"team/s{number}")
        with ThreadPoolExecutor(2) as pool:
            publishing = pool.map(lambda n: server.skill(f"team/s{n}"), range(15, 40))
            assert sum(admin(cli, server, "gc", "--json").json["removed"] for _ in range(3)) == 1
            list(publishing)
        assert admin(cli, server, "verify", "--json").json == {
            "versions": 41,
            "orphans": 0,
            "problems": [],
            "unknown": [],
        }
        blob.write_text("rot")
        assert "team/first 0.1.0" in admin(cli, server, "verify", code=1).err

        found = admin(cli, server, "recover", "rescuer", "--json").json
        assert server.api("GET", "/whoami", found["token"])["admin"]
        assert server.page(found["path"]).status == 200


def test_gc_removes_an_orphan_from_a_bucket(tmp_path, s3, monkeypatch):
    for name, value in s3.settings().items():
        monkeypatch.setenv(name, value)
    settings = Settings(data=tmp_path, database_url=None)
    database, blobs = Database.of(settings), Blobs(settings)
    database.migrate()
    orphan = key_of(blobs.put(b"orphan"))
    assert find_orphans(database, blobs).keys == [orphan] and not (tmp_path / "blobs").exists()
    assert delete_orphans(database, blobs, [orphan]) == 1
    assert blobs.store.size(orphan) is None


def test_gc_does_not_count_an_upload_that_ends_while_it_waits(tmp_path):
    settings = Settings(data=tmp_path, database_url=None, storage_url=None)
    database, blobs = Database.of(settings), Blobs(settings)
    database.migrate()
    blobs.store.write(upload := "sha256/00/.upload-1", b"half")
    event.listen(database.engine, "begin", lambda _: blobs.store.delete(upload))  # after gc's listing
    assert delete_orphans(database, blobs, find_orphans(database, blobs).keys) == 0


@pytest.mark.services
def test_it_is_alive_but_not_ready_while_the_database_is_away(tmp_path):
    need(find("initdb"), "PostgreSQL is not here; run `make .tools/servers`")
    with Postgres() as postgres, Server(tmp_path, **postgres.settings()) as server:
        postgres.stop()
        assert [server.page(path).status for path in ("/healthz", "/readyz", "/", "/api/v1/search")] == [
            200,
            503,
            503,
            503,
        ]
        postgres.start()
        wait_until(lambda: server.page("/readyz").status == 200)
        server.skill("team/demo")
    assert "hunter2" not in server.log.read_text()


def test_search_goes_on_during_a_rebuild(tmp_path, monkeypatch):
    with Server(tmp_path) as server:
        for number in range(6):
            server.skill(f"team/s{number}", "zebra")
    monkeypatch.setattr(index, "BATCH", 2)
    monkeypatch.setattr(index, "MAX_BACKLOG_TO_WAIT_FOR", 1)
    registry = Registry(Settings(data=server.data, search="tantivy"))
    pages = []
    for _ in range(4):
        pages.append(search(registry.index, SERVER, SearchQuery(q="zebra")).page)
        registry.index.catch_up()
    assert [(page.total, page.partial) for page in pages] == [(0, True), (2, True), (4, True), (6, False)]


def test_logs_are_json_with_ids_and_no_secrets_and_workers_share_metrics(tmp_path):
    with Server(tmp_path, "--workers", "2", command=SKILLSYNC) as server:
        link = invitation(server, "admin")
        server.page(link)
        for _ in range(10):
            response = server.request(
                "GET", "/whoami?x=hush", headers={"X-Request-ID": "mine", "Connection": "close"}
            )
        assert response.headers["X-Request-ID"] == "mine"
        wait_until(
            lambda: (
                b'route="/whoami",status="200"} 10.0' in server.page("/metrics").data.replace(b"/api/v1", b"")
            ),
            10,
        )
    lines = [json.loads(line) for line in server.log.read_text().splitlines() if line.startswith("{")]
    assert {(line["user"], line["status"]) for line in lines if line["request_id"] == "mine"} == {
        ("admin", 200)
    }
    assert not any(secret in str(lines) for secret in (ADMIN_TOKEN, link.rpartition("/")[2], "hush"))


def test_a_request_under_way_is_finished_at_shutdown(tmp_path):
    with (
        Server(tmp_path) as server,
        socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2]))) as client,
    ):
        client.sendall(b"POST /api/v1/search HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\n")
        client.sendall(b"Expect: 100-continue\r\nContent-Length: 2\r\n\r\n")
        assert b"100 Continue" in client.recv(100)
        server.process.send_signal(signal.SIGTERM)
        time.sleep(0.5)
        client.sendall(b"{}")
        assert client.recv(100).startswith(b"HTTP/1.1 200")


def test_the_rate_limit_is_by_identity(tmp_path):
    with Server(tmp_path, SKILLSYNC_RATE_LIMIT="8") as server:
        tokens = [server.user()[1] for _ in range(2)]
        answers = [server.request("POST", "/check", tokens[0], json={"locked": {}}) for _ in range(9)]
        assert [each.status for each in answers] == [200] * 8 + [429]
        assert 0 < int(answers[-1].headers["Retry-After"]) <= 60
        assert server.request("GET", "/whoami", tokens[1]).status == 200


def test_an_archive_is_immutable_until_it_is_blocked(server, ns):
    server.skill(f"{ns}/demo")
    path = f"/packages/{ns}/demo/0.1.0/archive"
    first = server.request("GET", path).headers
    assert first["Cache-Control"] == "private, max-age=31536000, immutable"
    assert server.request("GET", path, headers={"If-None-Match": first["ETag"]}).status == 304
    server.api("PUT", f"/packages/{ns}/demo/0.1.0/block", reason="x")
    assert server.request("GET", path, headers={"If-None-Match": first["ETag"]}).status == 410


def test_links_are_right_behind_a_tls_proxy_under_a_prefix(tmp_path):
    public = "https://example.com/skills"
    with Server(tmp_path, "--demo", SKILLSYNC_PUBLIC_URL=public) as server:
        visitor = signed_in(server, "admin")
        for path in (
            "/",
            "/?q=review",
            "/samples",
            "/samples/release-notes",
            "/-/admin",
            "/-/publish",
            "/feed.xml",
        ):
            links = re.findall(r'(?:href|src|action)="([^"#]+)', visitor.text(path))
            assert links, path
            assert [link for link in links if not link.startswith(("/skills/", public))] == []
        assert f"skillsync login {public}" in visitor.text("/samples/starter")
        assert server.page("/-/account").headers["Location"].startswith("/skills/-/login")
        assert {"Secure", "Path=/skills"} <= set(server.page("/-/login").headers["Set-Cookie"].split("; "))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("DATABASE_URL", "mysql://a:hunter2@b", "is not like postgresql://"),
        ("SEARCH", "x", "SKILLSYNC_SEARCH: "),
    ],
)
def test_a_bad_setting_is_named(cli, name, value, message):
    assert message in cli("serve", "--port", "0", "--data", "d", env={f"SKILLSYNC_{name}": value}, code=1).err

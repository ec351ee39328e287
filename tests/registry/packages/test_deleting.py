"""Deleting versions for good: who may, what goes, and what copes afterwards."""

import json
import re
import sqlite3
import uuid
from contextlib import closing

import psycopg
import pytest

from skillsync_core.authoring.draft import AuthoredFiles, build_draft
from skillsync_core.evals.suite import read_suite
from skillsync_registry.access import SERVER
from skillsync_registry.maintenance.backup import back_up
from skillsync_registry.packages.deletion import deleting
from skillsync_registry.packages.deletion.traces import Traces
from skillsync_registry.registry import Registry
from skillsync_registry.search import index
from skillsync_registry.search.service import search
from skillsync_registry.settings import Settings
from skillsync_registry.storage.blobs import Blobs
from skillsync_schemas.api import DeletionRequest, SearchQuery
from tests.support.browser import signed_in
from tests.support.editor import visit
from tests.support.machine import Machine
from tests.support.server import ADMIN_TOKEN, Server, as_files, skill_text
from tests.support.services import wait_until
from tests.support.traces import holds, traces
from tests.support.webhook_listener import Listener

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(tmp_path_factory, backend):
    """A registry of their own, because these tests read every file of it, and each deletion rewrites its database."""
    with Server(tmp_path_factory.mktemp("deleting"), **backend()) as running:
        yield running
    assert not re.search("Traceback|Warning", running.log.read_text())


@pytest.fixture
def marker():
    """A word that the index keeps as it is."""
    return "zq" + "".join("bcdfghjkmnpqrtvw"[int(digit, 16)] for digit in uuid.uuid4().hex[:14]) + "x"


def delete(server, package, version=None, token=ADMIN_TOKEN, **more):
    return server.api("POST", f"/packages/{package}/deletion", token, version=version, reason="leak", **more)


def marked(marker, edition=""):
    """A skill with the marker in every place that its author writes."""
    case = {"id": marker, "prompt": marker, "expectations": [marker]}
    return {
        "SKILL.md": skill_text("demo", f"Use {marker}.{edition}\n", f"About {marker}"),
        f"{marker}.md": marker,
        "evals/evals.json": json.dumps({"skill_name": "demo", "evals": [case]}),
        "skillpack.toml": f'tags = ["{marker}"]',
    }


def leak(server, ns, marker):
    """Release the marker as 2.0.0 through a proposal of three revisions, and quote it wherever people write."""
    package = f"{ns}/demo"
    _, author = server.user(reader=ns)
    server.skill(package, "Clean.", "1.0.0")
    first = server.upload(package, marked(marker, "a"), author, version="1.9.0", notes=marker, propose=True)
    proposal = first.json()["proposal"]
    server.publish(package, marked(marker, "b"), author, version="2.0.0", notes=marker, revises=proposal)
    server.api("POST", f"/proposals/{proposal}/comments", text=marker)
    server.api("POST", f"/packages/{package}/2.0.0/reject", reason=marker)
    server.publish(package, marked(marker), author, version="2.0.0", notes=marker, revises=proposal)
    server.api("POST", f"/packages/{package}/2.0.0/approve", reason=marker)
    made = build_draft(AuthoredFiles("demo", as_files(marked(marker))), ns).package
    suite = read_suite(made.files)
    cases = [{"id": each.id, "digest": each.digest, "scores": {"with_skill": [1]}} for each in suite.cases]
    report = {"digest": made.digest, "suite": suite.digest, "model": "small", "cases": cases}
    server.api("POST", f"/packages/{package}/2.0.0/reports", **report)
    server.api("PUT", f"/packages/{package}/channels/stable", version="2.0.0")
    assert server.api("GET", f"/search?q={marker}")["total"] == 1
    return package


def backup(cli, server, file):
    cli("admin", "backup", file, "--data", server.data, env=server.settings)
    return file.read_bytes()


def test_no_file_and_no_new_backup_holds_a_deleted_version(cli, server, marker, tmp_path):
    package = leak(server, server.namespace(), marker)
    assert any(path.startswith("blobs/") for path in traces(server.data, marker))
    assert holds(backup(cli, server, tmp_path / "old.tar"), marker)

    done = delete(server, package, "2.0.0")
    assert (done["versions"], len(done["revisions"]), done["erased"]) == (["2.0.0", "1.9.0"], 1, True)
    assert traces(server.data, marker) == set()
    assert not holds(backup(cli, server, tmp_path / "new.tar"), marker)
    assert marker not in server.log.read_text()
    assert server.api("GET", f"/search?q={marker}")["total"] == 0
    info = server.api("GET", f"/packages/{package}")
    assert (info["version"], info["channels"]) == ("1.0.0", {})
    cli("admin", "verify", "--data", server.data, env=server.settings)


def test_every_replica_and_the_bucket_lose_it(tmp_path, postgres, s3, marker, monkeypatch):
    settings = postgres.settings() | s3.settings()
    with Server(tmp_path / "one", **settings) as one, Server(tmp_path / "two", **settings) as two:
        package = leak(two, two.namespace(), marker)
        assert traces(two.data, marker)
        assert delete(one, package, "2.0.0")["erased"]
        assert two.request("GET", f"/packages/{package}/2.0.0/archive").status == 410
        wait_until(lambda: not traces(two.data, marker), 20)
        assert two.api("GET", "/search?q=clean")["total"] == 1
        assert not holds(backup(Machine(tmp_path / "me"), one, tmp_path / "new.tar"), marker)
    with psycopg.connect(settings["SKILLSYNC_DATABASE_URL"], autocommit=True) as database:
        for statement in ("ANALYZE", "VACUUM FULL", "CHECKPOINT"):  # as docs/recall.md says
            database.execute(statement)
        (oid,) = database.execute("SELECT oid FROM pg_database WHERE datname = current_database()").fetchone()
    assert traces(postgres.folder / f"data/base/{oid}", marker) == set()
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    store = Blobs(Settings(data=tmp_path)).store
    assert [holds(store.read(key), marker) for key in store.keys()] == [False]  # noqa: SIM118


def test_a_deletion_that_a_long_read_holds_up_is_finished_after_a_restart(tmp_path, marker):
    with Server(tmp_path) as server, closing(sqlite3.connect(server.data / "registry.db")) as reader:
        server.skill("team/demo", description=marker)
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM release").fetchall()
        assert not delete(server, "team/demo")["erased"]
        assert server.request("GET", "/packages/team/demo/0.1.0/archive").status == 410
        assert traces(server.data, marker)
    registry = Registry(Settings(data=server.data))
    registry.eraser.catch_up()
    assert traces(server.data, marker) == set()
    registry.database.engine.dispose()


@pytest.mark.parametrize("engine", ["whoosh", "tantivy"])
def test_a_large_index_is_replaced_while_search_goes_on(tmp_path, marker, engine, monkeypatch):
    def found(words):
        return search(replica.index, SERVER, SearchQuery(q=words)).page

    monkeypatch.setattr(index, "BATCH", 2)
    with Server(tmp_path) as server:
        for number in range(6):
            server.skill(f"team/s{number}", "zebra")
        server.skill("team/s0", marker)
        replica = Registry(Settings(data=server.data, search=engine))
        assert (found(marker).total, found("zebra").total) == (1, 5)
        old_files = {path for path in server.data.glob(f"index/{engine}-*/*") if len(path.stem) > 16}
        delete(server, "team/s0", "0.1.1")
    is_behind = True
    while is_behind:
        assert found(marker).total == 0
        assert marker not in found(marker[:-2] + "x").model_dump_json()
        assert found("zebra").total >= 5
        is_behind = replica.index.catch_up()
    assert found("zebra").total == 6
    assert old_files
    assert not any(path.exists() for path in old_files)
    assert traces(server.data, marker) == set()
    replica.database.engine.dispose()


def test_a_webhook_hears_of_it_and_a_waiting_message_loses_its_quote(server, marker):
    ns = server.namespace()
    with Listener(500) as listener:
        hook = listener.subscribe(server, ns)
        server.publish(f"{ns}/demo", notes=marker)
        assert marker in listener.wait_for("version.published")["text"]
        delete(server, f"{ns}/demo")
        assert traces(server.data, marker) == set()
        assert listener.wait_for("version.deleted")["data"]["reason"] == "leak"
        assert marker not in json.dumps(listener.messages()[1:])
        server.api("DELETE", f"/webhooks/{hook}")


def test_an_archive_stays_until_the_last_version_that_shares_it_goes(server, ns, marker):
    package = f"{ns}/demo"
    for version, body in (("1.0.0", marker), ("1.1.0", "Other."), ("1.2.0", marker)):
        server.skill(package, body, version)
    assert delete(server, package, "1.0.0")["same_content"] == ["1.2.0"]
    assert holds(server.request("GET", f"/packages/{package}/1.2.0/archive").data, marker)
    assert server.skill(package, marker) == "1.2.0"
    delete(server, package, "1.2.0")
    assert traces(server.data, marker) == set()


def test_a_move_leaves_no_copy_behind_and_lets_no_deleted_content_back(cli, server, marker):
    ns = server.namespace()
    cli("move", leak(server, ns, marker), f"{ns}/second")
    delete(server, f"{ns}/second", "2.0.0")
    assert traces(server.data, marker) == set()
    server.skill(f"{ns}/first", marker)
    delete(server, f"{ns}/first")
    cli("move", f"{ns}/first", f"{server.namespace()}/first", "--json")
    moved = server.api("GET", f"/packages/{ns}/first/deletion")["package"]
    again = server.upload(moved, {"SKILL.md": skill_text("first", marker)})
    assert again.json()["code"] == "deleted-content"


def test_a_deletion_during_another_or_during_a_backup_is_not_missed(tmp_path, marker, monkeypatch):
    def delete_rows(version):
        request = DeletionRequest(version=version, reason="leak")
        registry.transact(deleting.delete_versions, SERVER, "team/demo", request, Traces({}, {}))

    def once_before(owner, name, version):
        def interrupted(*arguments):
            monkeypatch.undo()
            delete_rows(version)
            return getattr(owner, name)(*arguments)

        monkeypatch.setattr(owner, name, interrupted)

    with Server(tmp_path) as server:
        for version, body in (
            ("1.0.0", marker),
            ("1.1.0", "Other."),
            ("1.2.0", marker),
            ("1.3.0", "zanzibar"),
        ):
            server.skill("team/demo", body, version)
    registry = Registry(Settings(data=server.data))
    delete_rows("1.0.0")
    once_before(registry.database, "erase_deleted_rows", "1.2.0")
    registry.eraser.erase()
    assert registry.eraser.erase()
    assert traces(server.data, marker) == set()

    once_before(registry.blobs, "get", "1.3.0")
    assert back_up(registry.database, registry.blobs, tmp_path / "backup").damaged == []
    assert not holds((tmp_path / "backup").read_bytes(), "zanzibar")
    registry.database.engine.dispose()


def test_a_rejected_revision_can_go_without_the_version_that_took_its_number(cli, server, marker):
    ns = server.namespace()
    package = f"{ns}/demo"
    _, author = server.user(reader=ns)
    proposal = server.upload(package, marked(marker), author, propose=True).json()["proposal"]
    server.api("POST", f"/packages/{package}/0.1.0/reject", reason=f"It has {marker}")
    assert server.publish(package, None, author, revises=proposal, notes="Mended") == "0.1.0"
    server.api("POST", f"/packages/{package}/0.1.0/approve", reason="Good")

    assert "1 rejected revision" in cli("delete", package, "--rejected", "--reason", "leak", "--yes").err
    assert traces(server.data, marker) == set()
    assert server.state(package, "0.1.0") == "published"
    texts = [event["text"] for event in server.api("GET", f"/proposals/{proposal}/review", author)["history"]]
    assert texts == ["", "", "Mended", "Good"]


def test_deleting_a_pending_version_closes_its_proposal_and_tells_no_reader(server, marker):
    ns = server.namespace()
    package = f"{ns}/demo"
    (_, author), (_, reader) = server.user(reader=ns), server.user(reader=ns)
    server.skill(package)
    proposal = server.upload(package, marked(marker), author, propose=True).json()["proposal"]
    delete(server, package, "0.1.1")
    assert traces(server.data, marker) == set()
    (closed,) = server.api("GET", "/proposals", author)["reviews"]
    assert (closed["state"], closed["reason"]) == ("rejected", "its content was deleted (leak)")
    assert [each["version"] for each in server.api("GET", f"/packages/{package}", reader)["versions"]] == [
        "0.1.0"
    ]
    assert (
        server.publish(package, {"SKILL.md": skill_text("demo", "Mended.")}, author, revises=proposal)
        == "0.1.2"
    )


def test_a_number_is_never_reused_and_content_comes_back_only_on_purpose(server, ns):
    package = f"{ns}/demo"
    server.skill(package, "First.", "1.0.0")
    server.skill(package, "Harmful.", "1.1.0")
    server.skill(package, version="1.2.0")
    server.api("PUT", f"/packages/{package}/1.1.0/block", reason="harm")
    assert delete(server, package)["versions"] == ["1.2.0", "1.1.0", "1.0.0"]

    assert "never used again" in server.upload(package, version="1.2.0").json()["detail"]
    refusal = server.upload(package).json()
    assert (refusal["code"], "`--version 1.2.1`" in refusal["hint"]) == ("deleted-content", True)
    harmful = {"SKILL.md": skill_text("demo", "Harmful.")}
    assert server.upload(package, harmful, version="3.0.0").json()["code"] == "blocked"
    assert server.skill(package, version="1.2.1") == "1.2.1"
    assert server.skill(package, "New.") == "1.2.2"
    for method, action in (("DELETE", "block"), ("DELETE", "yank"), ("PUT", "yank"), ("POST", "approve")):
        assert server.request(method, f"/packages/{package}/1.1.0/{action}", json={}).status == 409


def test_the_command_shows_what_goes_and_needs_an_owners_yes(cli, server, ns):
    package = f"{ns}/demo"
    server.skill(package, version="1.0.0")
    server.skill(f"{ns}/user", needs={package: "^1"})
    command = ("delete", f"{package}@1.0.0", "--reason", "leak")
    _, reviewer = server.user(reviewer=ns)
    assert "owner" in cli(*command, "--yes", code=1, env={"SKILLSYNC_TOKEN": reviewer}).err
    refused = cli(*command, code=1, stdin="yes\n").err
    assert f"{ns}/user 0.1.0 needs ^1, and no other version fits" in refused
    assert "--yes" in refused
    assert "Nothing was deleted" in cli.converse(*command, answers=[""])
    assert "names no version" in cli("delete", f"{package}@", "--reason", "leak", "--yes", code=1).err
    unseen = {"reason": "leak", "confirmed": []}
    assert server.request("POST", f"/packages/{package}/deletion", json=unseen).status == 409
    assert server.state(package, "1.0.0") == "published"

    assert f"Deleted {package} 1.0.0" in cli.converse(*command, answers=["yes"])
    assert "already deleted" in cli(*command).err
    (event,) = server.api("GET", f"/audit?namespace={ns}&action=version.delete")["events"]
    assert (event["subject"], event["details"]) == (f"{package}@1.0.0", {"reason": "leak"})


def test_the_manage_page_asks_first_and_every_page_copes(server, marker):
    ns = server.namespace()
    package = leak(server, ns, marker)
    owner = signed_in(server, server.user(owner=ns)[0])
    here = f"/{package}@2.0.0"
    fields = {"csrf": owner.csrf(f"{here}/manage"), "_page": f"{here}/manage", "reason": "leak"}
    assert b"for good?" in owner.request("POST", f"{here}/deletion", fields=fields).data
    assert server.state(package, "2.0.0") == "published"

    for what in ("version", "version", "package"):
        assert owner.submit(f"{here}/manage", f"{here}/deletion", what=what, reason="leak").status == 303
        assert "deleted this version" in owner.text(here)
        statuses = dict.fromkeys(
            ("/", f"/{ns}", f"/{ns}/feed.xml", "/-/audit", f"/-/publish?edit={package}"), 200
        )
        statuses[f"/{ns}/marketplace.json"] = 404
        for base, is_gone in ((here, True), (f"/{package}", what == "package")):
            statuses |= {base + tab: 200 for tab in ("", "/versions", "/evals", "/dependencies", "/manage")}
            statuses |= {base + tab: 410 if is_gone else 200 for tab in ("/diff", "/files", "/review")}
            statuses[f"{base}/skill.zip"] = 404
        for path, status in statuses.items():
            response = owner.get(path)
            assert response.status == status, path
            assert not holds(response.data, marker), path
    assert server.state(package, "1.0.0") == "deleted"


def test_an_open_editor_keeps_its_text_and_gets_no_file_of_a_deleted_base(server, marker):
    ns = server.namespace()
    package = f"{ns}/demo"
    server.skill(package, "One.\n", "1.0.0")
    server.skill(package, "One.\n", "1.1.0", files={"key.txt": marker})
    editor = visit(signed_in(server, server.user(publisher=ns)[0]), f"edit={package}")
    delete(server, package, "1.1.0")
    previewed = editor.replace("One.", "Mine.")
    assert "Mine." in previewed.html
    assert "deleted" in previewed.text
    assert marker not in previewed.html
    previewed.send()
    assert server.api("GET", f"/packages/{package}")["version"] == "1.1.1"
    assert traces(server.data, marker) == set()


def test_the_form_warns_when_a_long_read_keeps_the_text_on_disk(tmp_path):
    with Server(tmp_path) as server, closing(sqlite3.connect(server.data / "registry.db")) as reader:
        server.skill("team/demo")
        owner = signed_in(server, server.user(owner="team")[0])
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM release").fetchall()
        owner.submit("/team/demo/manage", "/team/demo@0.1.0/deletion", what="version", reason="leak")
        page = owner.text("/team/demo/versions")
    assert "Deleted team/demo" in page
    assert "not yet off the registry" in page

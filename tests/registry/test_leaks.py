"""Nothing is told to someone who may not know it, and nothing that was deleted stays or comes back."""

import random
import string

import pytest

from skillsync_registry.access import SERVER
from skillsync_registry.mover import prepare_move
from skillsync_registry.settings import Settings
from skillsync_registry.storage.blobs import Blobs
from skillsync_registry.storage.database import Database
from skillsync_schemas.api import Move
from tests.support.browser import signed_in
from tests.support.corpus import ROOT
from tests.support.machine import Machine
from tests.support.server import Server, skill_text

pytestmark = pytest.mark.slow

KEY = "AKIA" + "".join(random.Random(1).choices(string.ascii_uppercase + "234567", k=16))


def test_no_file_diff_or_archive_names_a_hidden_dependency(server):
    public, private = server.namespace("public"), server.namespace("private")
    server.skill(f"{private}/base")
    server.skill(f"{public}/top", f"Use {private}/base first.\n", needs={f"{private}/base": "*"})
    server.publish(
        f"{public}/top", {"SKILL.md": skill_text("top", "Alone.\n")}, notes=f"Drops {private}/base."
    )
    old = f"/{public}/top@0.1.0"
    for path in (
        f"{old}/files/skillpack.toml",
        f"{old}/raw/skillpack.toml",
        f"{old}/raw/SKILL.md",
        f"/{public}/top/diff",
    ):
        page = server.page(path)
        assert page.status == 200 and private.encode() not in page.data, path
    assert server.request("GET", f"/packages/{public}/top/0.1.0/archive", token=None).status == 403
    assert server.page(f"{old}/skill.zip").status == server.page(f"{old}/plugin.tgz").status == 403
    assert private.encode() not in server.request("GET", f"/packages/{public}/top", token=None).data
    wanted = {"packages": [{"package": f"{public}/top", "version": "0.1.0"}]}
    assert server.request("POST", "/archives", token=None, json=wanted).data == b""
    assert server.request("GET", f"/packages/{public}/top/0.1.0/archive").status == 200


def test_a_credential_is_refused_in_every_text_that_goes_with_a_package(server, cli, ns):
    server.skill(f"{ns}/demo")
    assert server.upload(f"{ns}/other", notes=f"Use {KEY}").json()["code"] == "scanner"
    for command in (["yank", f"{ns}/demo@0.1.0"], ["deprecate", f"{ns}/demo"]):
        refusal = cli(*command, "--reason", KEY, code=1).err
        assert "found a credential" in refusal and KEY not in refusal
    assert "found a credential" in cli("namespace", "set", ns, "--description", KEY, code=1).err


def test_a_deletion_names_the_versions_with_its_lines_and_closes_such_proposals(server, cli, ns):
    package = f"{ns}/demo"
    for text in (
        "Start here.\n",
        "Start here.\nThe leaked line.\n",
        "Start there.\nThe leaked line.\n",
        "Clean again.\n",
    ):
        server.skill(package, text)
    files = {"SKILL.md": skill_text("demo", "The leaked line.\nAnd more.\n")}
    proposed = server.publish(package, files, server.user(reader=ns)[1], propose=True)
    shown = cli("delete", f"{package}@0.1.1", "--reason", "A leak.", "--yes").err
    assert "0.1.2 holds 1 line that it added" in shown and "0.1.3 holds" not in shown
    cli("review", "approve", f"{package}@{proposed}", code=1)
    assert server.state(package, proposed) == "rejected"


def test_removing_a_member_gives_nobody_a_role(server):
    ns = server.namespace()
    owner, leaver, typed = (server.user(**roles)[0] for roles in ({"owner": ns}, {"reader": ns}, {}))
    page = f"/-/namespaces/{ns}"
    assert signed_in(server, owner).submit(page, page, user=typed, role="owner", remove=leaver).status == 303
    assert [each["user"] for each in server.api("GET", f"/namespaces/{ns}/members")["members"]] == [owner]


def test_a_deletion_erases_the_copies_of_a_move_that_never_finished(tmp_path):
    with Server(tmp_path) as server:
        server.skill("team/demo")
        settings = Settings(data=server.data)
        prepare_move(Database.of(settings), Blobs(settings), SERVER, "team/demo", Move(to="team/renamed"))
        assert len(server.blobs()) == 2
        assert server.api("POST", "/packages/team/demo/deletion", reason="A leak.")["erased"]
        assert server.blobs() == set()


def test_versions_that_a_restore_has_lost_are_named_and_set_aside(tmp_path):
    operator = Machine(tmp_path / "operator")
    data = ("--data", tmp_path / "data")
    with Server(tmp_path) as server:
        for number in range(28):  # so that three lost archives are not suspiciously many
            server.skill(f"team/early-{number}")
        operator("admin", "backup", tmp_path / "backup", *data)
        for number in range(3):
            server.skill("team/late", f"Version {number}.\n")
        digest = server.api("GET", "/packages/team/late")["versions"][0]["digest"]
    for file in server.data.glob("registry.db*"):
        file.unlink()
    operator("admin", "restore", tmp_path / "backup", *data)
    assert operator("admin", "verify", *data, code=1).err.count("team/late/") == 3
    saved = operator("admin", "gc", "--json", *data).json["set_aside"]
    operator("admin", "verify", *data)
    with Server(tmp_path) as server:
        [file] = [file for file in saved if digest[7:19] in file]
        Machine(tmp_path / "author", server)("publish", file, "--version", "0.1.2")
        assert server.api("GET", "/packages/team/late")["versions"][0]["digest"] == digest


@pytest.mark.parametrize("name", ["team/late", "team/moved"])
def test_a_deletion_leaves_no_copy_set_aside_and_spares_other_lost_versions(tmp_path, name):
    operator = Machine(tmp_path / "operator")
    with Server(tmp_path) as server:
        operator("admin", "backup", tmp_path / "backup", "--data", server.data)
        for body in ("One.\n", "Two.\n"):
            server.skill("team/late", body)
    for file in server.data.glob("registry.db*"):
        file.unlink()
    operator("admin", "restore", tmp_path / "backup", "--data", server.data)
    published, lost = server.data.glob("set-aside/team/late/*")
    with Server(tmp_path) as server:
        author = Machine(tmp_path / "author", server)
        author("publish", published, "--version", "0.1.0")
        if name != "team/late":
            author("move", "team/late", name, "--yes")
        author("delete", f"{name}@0.1.0", "--reason", "A leak.", "--yes")
        assert list(server.data.glob("set-aside/*/*/*")) == [lost]


@pytest.mark.parametrize(
    ("origin", "status"), [("https://elsewhere.example", 403), ("null", 403), (None, 200)]
)
def test_the_mcp_endpoint_serves_no_other_sites_page(server, origin, status):
    headers = {"Accept": "application/json, text/event-stream", "Origin": origin or server.url}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    assert server.request("POST", "/mcp", headers=headers, json=message).status == status


def test_the_compose_file_passes_on_every_setting():
    compose = (ROOT / "deploy/compose.yaml").read_text()
    assert [name for name in Settings.model_fields if f"SKILLSYNC_{name.upper()}:" not in compose] == ["data"]

"""An operator's bad day: a lost database, a damaged archive, a full disk, or storage that is set up wrongly."""

import io
import json
import os
import random
import re
import shutil
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest

import skillsync_web.app  # noqa: F401 (loads the registry once here, instead of in every fork)
from tests.support.machine import Machine
from tests.support.server import ADMIN_TOKEN, SKILLSYNC, Server, clean_environment, skill_text
from tests.support.services import PgBouncer, find, wait_until
from tests.support.tools import need

pytestmark = pytest.mark.thorough

ADMIN = {"Authorization": f"Bearer {ADMIN_TOKEN}"}


@pytest.fixture
def operator(tmp_path):
    """Runs `skillsync admin` on the data of `Server(tmp_path)`."""
    machine = Machine(tmp_path / "operator")
    return lambda *arguments, **options: machine("admin", *arguments, "--data", tmp_path / "data", **options)


def archive_of(server, package):
    digest = server.api("GET", f"/packages/{package}")["versions"][0]["archive_digest"].partition(":")[2]
    return server.data / "blobs/sha256" / digest[:2] / digest


def download(server, package):
    return server.request("GET", f"/packages/{package}/0.1.0/archive")


def lose_database(server):
    for file in server.data.glob("registry.db*"):
        file.unlink()


def noise(megabytes):
    return random.Random(megabytes).randbytes(megabytes << 20)


@pytest.mark.parametrize("left", [None, b""])
def test_a_lost_database_is_restored_and_later_versions_are_published_again(tmp_path, operator, left):
    with Server(tmp_path) as server:
        server.skill("team/early", "zebra")
        operator("backup", tmp_path / "backup")
        server.skill("team/late", "zebra")
        late = server.api("GET", "/packages/team/late")["versions"][0]["digest"]
    archives = server.blobs()
    lose_database(server)
    if left is not None:
        (server.data / "registry.db").write_bytes(left)

    with pytest.raises(
        RuntimeError, match=r"missing or empty.*\nhint: restore it with `skillsync admin restore"
    ):
        Server(tmp_path)
    for command in (["verify"], ["gc"], ["gc", "--force"], ["backup", "empty"], ["recover"]):
        assert "holds a registry's archives" in operator(*command, code=1).err
    assert server.blobs() == archives

    warnings = operator("restore", tmp_path / "backup").err
    (saved,) = server.data.glob("set-aside/team/late/*.zip")
    assert "set aside 1 archive that the database lacks" in warnings
    assert str(saved) in warnings
    with Server(tmp_path) as server:
        Machine(tmp_path / "author", server)("publish", saved, "--version", "0.1.0")
        assert server.api("GET", "/packages/team/late")["versions"][0]["digest"] == late
        assert server.api("GET", "/search?q=zebra")["total"] == 2
    assert operator("verify", "--json").json == {"versions": 2, "orphans": 0, "problems": [], "unknown": []}


def test_a_damaged_database_says_how_to_restore_it(tmp_path, operator):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/registry.db").write_text("not a database, " * 99)
    hint = (
        f"move it and its -wal file away, and run `skillsync admin restore BACKUP --data {tmp_path / 'data'}`"
    )
    assert hint in operator("verify", code=1).err


@pytest.mark.parametrize("is_dated", [True, False])
def test_a_restore_warns_that_access_ended_since_the_backup_is_back(tmp_path, operator, is_dated):
    start = datetime.now(UTC)
    with Server(tmp_path) as server:
        server.skill("team/first")
    backup = tmp_path / "backup"
    made_at = operator("backup", backup, "--json").json["made_at"]
    if not is_dated:
        with tarfile.open(backup) as tar:
            contents = json.load(tar.extractfile("backup.json"))
        del contents["made_at"]
        member = tarfile.TarInfo("backup.json")
        member.size = len(data := json.dumps(contents).encode())
        with tarfile.open(backup, "a") as tar:
            tar.addfile(member, io.BytesIO(data))
    lose_database(server)

    restored = operator("restore", backup, "--json")
    moment = datetime.fromisoformat(restored.json["made_at"])
    assert start < moment <= datetime.fromisoformat(made_at)
    assert (restored.json["made_at"] == made_at) == is_dated
    assert f"restricted after {moment:%Y-%m-%d %H:%M:%S} UTC is open again" in restored.err


@pytest.mark.parametrize(
    ("used", "unused", "is_refused"), [(0, 1, True), (3, 2, True), (1, 1, False), (20, 2, False)]
)
def test_gc_lists_what_it_deletes_and_needs_force_for_a_large_share(
    tmp_path, operator, used, unused, is_refused
):
    with Server(tmp_path) as server:
        for number in range(used):
            server.skill(f"team/s{number}")
    keys = [f"sha256/00/{number:064}" for number in range(unused)]
    (server.data / "blobs/sha256/00").mkdir(parents=True, exist_ok=True)
    for key in keys:
        (server.data / "blobs" / key).write_text("orphan")

    assert (f"admin gc --data {server.data}`" in operator("verify", code=int(is_refused)).err) != is_refused
    assert operator("gc", "--dry-run").out.split() == keys
    if is_refused:
        assert f"{unused} of the {used + unused} archives" in operator("gc", code=1).err
    assert len(server.blobs()) == used + unused
    assert operator("gc", *["--force"] * is_refused).out.split() == keys
    assert len(server.blobs()) == used


@pytest.mark.parametrize(
    "damage", [lambda file: file.write_text("rot"), Path.unlink], ids=["changed", "deleted"]
)
def test_a_damaged_archive_costs_only_its_own_version(tmp_path, operator, damage):
    with Server(tmp_path) as server:
        for name in ("hurt", "sound"):
            server.skill(f"team/{name}")
        operator("backup", tmp_path / "before")
        damage(archive_of(server, "team/hurt"))

    with Server(tmp_path) as server:  # the first one may still have the content in memory
        backup = operator("backup", tmp_path / "after", "--json", code=1)
        assert (backup.json["archives"], backup.json["damaged"]) == (1, ["team/hurt@0.1.0"])
        assert "team/hurt@0.1.0" in backup.err
        assert "--version" in backup.err
        assert "--version" in download(server, "team/hurt").json()["hint"]
        index = server.http.request(
            "GET", f"{server.url}/team/.well-known/agent-skills/index.json", headers=ADMIN
        )
        assert [skill["name"] for skill in index.json()["skills"]] == ["sound"]

        member = re.search(r"blobs/\S+", download(server, "team/hurt").json()["hint"])[0]
        subprocess.run(["tar", "-xf", tmp_path / "before", "-C", server.data, member], check=True)
        assert download(server, "team/hurt").status == 200

    restored = Machine(tmp_path / "elsewhere")(
        "admin", "restore", tmp_path / "after", "--data", tmp_path / "new/data"
    )
    assert "team/hurt@0.1.0" in restored.err
    with Server(tmp_path / "new") as server:
        assert [download(server, f"team/{name}").status for name in ("hurt", "sound")] == [500, 200]


@pytest.mark.parametrize("is_latest", [True, False])
def test_publishing_the_same_content_mends_its_archive(cli, server, ns, is_latest):
    cli.write({"demo/SKILL.md": skill_text("demo"), "demo/large.bin": noise(1)})
    publish = ["publish", "demo", "--namespace", ns, "--version", "0.1.0"]
    cli(*publish)
    file = archive_of(server, f"{ns}/demo")
    whole = file.read_bytes()
    if not is_latest:
        server.skill(f"{ns}/demo", "newer")
    file.write_bytes(whole[:-1] + b"!")
    assert download(server, f"{ns}/demo").json()["code"] == "damaged-blob"
    assert "would be repaired" in cli(*publish, "--dry-run").err
    assert "archive of 0.1.0 was damaged, and is now repaired" in cli(*publish).err
    assert download(server, f"{ns}/demo").data == whole
    assert "damaged" not in cli(*publish).err
    assert len(server.api("GET", f"/audit?namespace={ns}&action=version.mend")["events"]) == 1


def on_a_small_disk(before="true"):
    """The command, run with 16 MB of its own at `data`, after the shell command `before`."""
    unshare = ["unshare", "--mount", *["--map-root-user"] * (os.geteuid() != 0)]
    need(subprocess.run([*unshare, "true"]).returncode == 0, "this needs a mount namespace")
    script = f'mkdir -p data && mount -t tmpfs -o size=16m small data && {before} && exec "$@"'
    return [*unshare, "sh", "-c", script, "sh", *SKILLSYNC]


def fill_disk(server, free_bytes=0):
    """Fill the small disk of a running server, and return the file that does it."""
    filler = Path(f"/proc/{server.process.pid}/root{server.data}/filler")
    size = shutil.disk_usage(filler.parent).free - free_bytes
    subprocess.run(["sh", "-c", f'head -c {size} /dev/zero > "$0"', filler])
    return filler


@pytest.mark.parametrize(
    ("arguments", "is_new"),
    [
        ("serve --port 0 --data data", True),
        ("serve --port 0 --data data", False),
        ("admin verify --data data", False),
        ("admin restore backup --data data", True),
        ("admin backup data/backup --data old/data", True),
    ],
)
def test_an_operator_is_told_which_disk_is_full(tmp_path, arguments, is_new):
    with Server(tmp_path / "old") as server:
        server.skill("team/first")
    Machine(tmp_path / "operator")("admin", "backup", tmp_path / "backup", "--data", server.data)
    before = "cp old/data/registry.db data && " * (not is_new) + "! cat /dev/zero > data/filler 2> /dev/null"
    command = [*on_a_small_disk(before), *arguments.split()]
    done = subprocess.run(
        command, cwd=tmp_path, env=clean_environment(tmp_path), capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 1
    assert re.search(r"error: the disk that holds data\S* is full\nhint: free some space", done.stderr), (
        done.stderr
    )


@pytest.mark.parametrize(("engine", "word_count"), [("whoosh", 1_500), ("tantivy", 9_000)])
@pytest.mark.parametrize("free_bytes", [0, 1_100_000], ids=["before-the-write", "during-the-write"])
def test_search_answers_on_a_full_disk_and_catches_up_at_once_afterwards(
    tmp_path, engine, word_count, free_bytes
):
    def found():
        answer = server.request("GET", "/search?q=zebra", timeout=20).json()
        return answer["total"], answer["partial"]

    with Server(tmp_path, command=on_a_small_disk(), SKILLSYNC_SEARCH=engine) as server:
        server.skill("team/first", "zebra")
        assert found() == (1, False)
        # The background thread indexes nothing while publishes keep arriving.
        for number in range(8):
            words = (random.Random(f"{number} {each}").randbytes(10).hex() for each in range(word_count))
            server.skill(f"team/s{number}", "zebra " + " ".join(words))
        filler = fill_disk(server, free_bytes)
        assert found()[0] >= 1
        filler.unlink()
        assert found() == (9, False)
    assert "rebuilding" not in server.log.read_text()


@pytest.mark.parametrize("free_megabytes", [0, 3])
def test_a_full_disk_is_named_and_fails_readiness_until_there_is_room(tmp_path, free_megabytes):
    with Server(tmp_path, command=on_a_small_disk()) as server:
        server.skill("team/first")
        assert server.page("/readyz").status == 200
        filler = fill_disk(server, free_megabytes << 20)

        author = Machine(tmp_path / "author", server)
        author.write({"big/SKILL.md": skill_text("big"), "big/a.bin": noise(5)})
        refusal = author("publish", "big", "--namespace", "team", code=1).err
        assert "the registry's disk is full" in refusal
        assert "free some space" in refusal
        assert "may have been carried out" not in refusal
        ready = server.page("/readyz")
        assert (ready.status, ready.json()["code"]) == (503, "disk-full")
        assert download(server, "team/first").status == 200

        filler.unlink()
        assert server.page("/readyz").status == 200
        author("publish", "big", "--namespace", "team")
        wait_until(lambda: server.request("GET", "/search?q=big").json().get("total") == 1, 10)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, None),
        ({"SKILLSYNC_STORAGE_URL": "s3://missing/prefix"}, "its bucket does not exist"),
        ({"AWS_SECRET_ACCESS_KEY": "wrong"}, "its credentials are refused"),
        ({"AWS_ACCESS_KEY_ID": "wrong"}, "its credentials are refused"),
    ],
)
def test_readiness_names_what_is_wrong_with_the_bucket(tmp_path, s3, settings, cause):
    with Server(tmp_path, **s3.settings() | settings) as server:
        ready = server.page("/readyz")
        if cause:
            assert (ready.status, ready.json()["detail"]) == (
                503,
                f"the registry cannot use its storage: {cause}",
            )
        else:
            assert ready.status == 200


def test_a_large_archive_is_streamed_from_a_bucket_that_an_empty_database_may_not_share(tmp_path, s3):
    settings = s3.settings()
    with Server(tmp_path / "one", **settings) as server:
        server.skill("team/big", files={"a.bin": noise(2)})
        user = Machine(tmp_path / "user", server)
        user("add", "team/big")
        assert user.tree()[".claude/skills/big/a.bin"] == noise(2)
    with pytest.raises(RuntimeError, match="holds a registry's archives"):
        Server(tmp_path / "two", **settings)


def test_it_works_behind_pgbouncer_in_transaction_mode(tmp_path, postgres, operator):
    need(find("pgbouncer"), "PgBouncer is not here; install Debian's pgbouncer")

    def publish_and_check(number):
        server.skill(f"team/s{number}")
        return server.api("POST", "/check", locked={f"team/s{number}": "0.1.0"})["notices"]

    with PgBouncer(postgres) as pooler, Server(tmp_path, **pooler.settings()) as server:
        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(publish_and_check, range(40))) == [[]] * 40
        assert operator("backup", "backup", "--json", env=server.settings).json["archives"] == 40
        assert operator("restore", "backup", "--json", env=pooler.settings()).json["archives"] == 40

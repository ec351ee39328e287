"""What is installed is what the lock names, and a failed download costs only its own package."""

import json
import random
import shutil
import signal
import socket
import zipfile

import pytest

from skillsync_schemas.formats.archive import File, pack
from skillsync_schemas.formats.archive_stream import write_archive
from tests.support.gateway import gateway

PROJECT_FILES = ("skillsync.toml", "skillsync.lock")
SKILL = ".claude/skills/demo/SKILL.md"


def share_project(source, destination):
    destination.write({name: source.read(name) for name in PROJECT_FILES})


@pytest.mark.parametrize("version", ["0.1.1", "0.1.9"])
def test_cached_content_is_not_installed_under_another_version(cli, demo, release, version):
    release(one="newer")
    cli.replace("skillsync.lock", 'version = "0.1.0"', f'version = "{version}"')
    for flags in (["--offline"], ["--locked"], []):
        assert (
            f"mismatch: its digest for {demo} {version} is that of 0.1.0" in cli("pull", *flags, code=1).err
        )
        assert cli("list", "--json").json["packages"][0]["installed"] == "0.1.0", flags


def test_another_number_in_the_lock_does_not_escape_a_recall(cli, demo, release):
    release(one="newer")
    cli("block", f"{demo}@0.1.0", "--reason", "x")
    cli.replace("skillsync.lock", 'version = "0.1.0"', 'version = "0.1.1"')
    assert "0.1.0 is blocked" in cli("pull", code=1).err
    assert SKILL not in cli.tree()


def test_content_that_was_published_under_two_numbers_installs_under_both(cli, server, demo, release):
    release(one="newer")
    server.skill(demo, "one\n2\n3\n4\n5\n6\nseven\n", "0.1.2", files={"run.sh": File(b"#!/bin/sh\n", True)})
    first = cli.read("skillsync.lock")
    assert "0.1.2" in cli("update").out
    cli.write({"skillsync.lock": first})
    assert "0.1.2 → 0.1.0" in cli("pull", "--offline").out


def test_an_archive_cached_without_its_version_serves_offline_and_is_checked_online(cli, demo, release):
    with zipfile.ZipFile(next(cli.home.rglob("*.zip")), "a") as archive:
        archive.comment = b""
    for folder in (".claude", ".skillsync"):
        shutil.rmtree(cli.project / folder)
    cli("pull", "--offline")
    assert SKILL in cli.tree()
    release(one="newer")
    cli.replace("skillsync.lock", 'version = "0.1.0"', 'version = "0.1.1"')
    assert "the content's digest is" in cli("pull", code=1).err


@pytest.mark.parametrize("is_update", [False, True])
def test_a_failed_download_holds_back_only_its_package(cli, other, server, ns, is_update):
    for name in "abc":
        server.skill(f"{ns}/{name}", "old")
    cli("add", f"{ns}/*")
    if is_update:
        share_project(cli, other)
        other("pull")
    for name in "abc":
        server.skill(f"{ns}/{name}", "new")
    cli("update")
    share_project(cli, other)
    problem = json.dumps({"detail": "its disk failed", "code": "damaged-blob"}).encode()
    with gateway(lambda: server.url, answers=[None, (200, {}, b""), (500, {}, problem)]) as (url, _):
        report = other("pull", "--json", env={"SKILLSYNC_REGISTRY": url}, code=1).json["packages"]
    (held,) = [each for each in report if each["status"] == "held"]
    assert held["error"].startswith(f"its disk failed, so {held['package']} was not")
    texts = sorted(data[-3:] for path, data in other.tree().items() if path.startswith(".claude"))
    assert texts == [b"new", b"new", *[b"old"] * is_update]
    other("pull")
    assert other.tree() == cli.tree_without_checksums()


def test_a_registry_that_is_down_is_not_asked_for_every_package(cli, other, server, ns):
    for number in range(20):
        server.skill(f"{ns}/p{number}")
    cli("add", f"{ns}/*")
    share_project(cli, other)
    with gateway(lambda: server.url, answers=[(503, {"Retry-After": "3600"}, b"")] * 99) as (url, seen):
        error = other("pull", env={"SKILLSYNC_REGISTRY": url}, code=1).err
    assert error.count("error:") == 1
    assert "so 20 packages were held back" in error
    assert len(seen) < 15


def test_the_first_ctrl_c_ends_a_stalled_download(cli, other, demo):
    share_project(cli, other)
    with socket.create_server(("127.0.0.1", 0)) as stalling:
        stalling.settimeout(60)
        other.env["SKILLSYNC_REGISTRY"] = f"http://127.0.0.1:{stalling.getsockname()[1]}"
        other.env["SKILLSYNC_TIMEOUT"] = "3600"
        process = other.start(
            "pull", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler)
        )
        try:
            while b"/archive" not in (connection := stalling.accept()[0]).recv(65_536):
                connection.close()
            with connection:
                process.send_signal(signal.SIGINT)
                process.communicate(timeout=30)
        finally:
            process.kill()
    assert process.returncode == 130
    assert set(other.tree()) == set(PROJECT_FILES)


def test_small_archives_come_in_one_request_and_a_large_one_by_itself(cli, other, server, ns):
    for name in "abc":
        server.skill(f"{ns}/{name}")
    server.skill(f"{ns}/large", files={"data.bin": random.Random(0).randbytes(600_000)})
    cli("add", f"{ns}/*")
    share_project(cli, other)
    with gateway(lambda: server.url) as (url, seen):
        other("pull", env={"SKILLSYNC_REGISTRY": url})
    downloads = [path for path, _ in seen if "/archive" in path]
    assert downloads == ["/api/v1/archives", f"/api/v1/packages/{ns}/large/0.1.0/archive"]
    assert other.tree() == cli.tree_without_checksums()


def test_an_archive_in_a_batch_is_verified(cli, other, server, ns):
    for name in "ab":
        server.skill(f"{ns}/{name}")
    cli("add", f"{ns}/*")
    share_project(cli, other)
    swapped = write_archive(f"{ns}/a", "0.1.0", pack({"SKILL.md": File(b"Something else")}))
    with gateway(lambda: server.url, answers=[None, (200, {}, swapped)]) as (url, _):
        assert f"refusing {ns}/a 0.1.0" in other("pull", env={"SKILLSYNC_REGISTRY": url}, code=1).err
    assert [path for path in other.tree() if path.startswith(".claude")] == [".claude/skills/b/SKILL.md"]

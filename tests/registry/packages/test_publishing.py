from concurrent.futures import ThreadPoolExecutor

import pytest

from skillsync_schemas.formats.archive import File, content_digest, pack, sha256, unpack
from tests.support.server import as_files, skill_text


def body(text):
    return {"SKILL.md": skill_text("demo", text)}


def audit(server, namespace):
    events = server.api("GET", f"/audit?namespace={namespace}")["events"]
    return [(event["actor"], event["action"]) for event in reversed(events)]


def test_versions_are_numbered_and_unchanged_content_is_skipped(server, ns):
    def publish(text, **query):
        answer = server.upload(f"{ns}/demo", body(text), **query).json()
        return answer["version"], answer["status"]

    assert publish("a") == ("0.1.0", "published")
    assert publish("a") == publish("a", bump="major") == ("0.1.0", "unchanged")
    assert publish("b") == ("0.1.1", "published")
    assert publish("c", bump="minor", declared="0.1.0") == ("0.2.0", "published")
    assert publish("c", declared="0.1.0") == ("0.2.0", "unchanged")
    assert publish("a") == ("0.1.0", "unchanged")
    assert publish("a", version="1.0.0") == ("1.0.0", "published")


def test_a_number_is_never_reused_even_after_a_yank(server, ns):
    server.publish(f"{ns}/demo", body("a"), version="1.0.0")
    server.api("PUT", f"/packages/{ns}/demo/1.0.0/yank")
    blobs = server.blobs()
    response = server.upload(f"{ns}/demo", body("b"), version="1.0.0")
    assert (response.status, response.json()["code"]) == (409, "version-exists")
    assert server.blobs() == blobs
    assert server.publish(f"{ns}/demo", body("b")) == "1.0.1"


def test_twenty_simultaneous_publishes_have_one_winner(server, ns):
    blobs = server.blobs()
    with ThreadPoolExecutor(20) as pool:
        responses = list(
            pool.map(lambda n: server.upload(f"{ns}/demo", body(f"{ns} {n}"), version="1.0.0"), range(20))
        )
    assert sorted(response.status for response in responses) == [200] + [409] * 19
    assert all(
        "already exists with different content" in r.json()["detail"] for r in responses if r.status == 409
    )
    winner = next(response.json() for response in responses if response.status == 200)
    download = server.request("GET", f"/packages/{ns}/demo/1.0.0/archive")
    assert content_digest(unpack(download.data)) == winner["digest"]
    assert download.headers["ETag"] == f'"{sha256(download.data)}"'
    assert len(server.blobs() - blobs) == 1


def upload_of(ns, **files):
    files = as_files({"skillpack.toml": f'name = "{ns}/demo"\nkind = "skill"'} | body("x") | files)
    return pack(files), content_digest(files)


@pytest.mark.parametrize(
    ("make", "status", "code"),
    [
        (lambda ns: (b"not a zip", sha256(b"")), 422, "bad-archive"),
        (lambda ns: (upload_of(ns)[0][:-30], sha256(b"")), 422, "bad-archive"),
        (lambda ns: (upload_of(ns)[0], sha256(b"")), 422, "digest-mismatch"),
        (lambda ns: upload_of(ns, **{"../escape": "x"}), 422, "bad-path"),
        (lambda ns: upload_of(ns, **{"SKILL.md": "---\nname: x\n"}), 422, "bad-frontmatter"),
        (lambda ns: upload_of(ns, **{"skillpack.toml": "name = "}), 422, "bad-toml"),
        (lambda ns: upload_of(ns, big=File(bytes(51 << 20))), 413, "too-large"),
        (
            lambda ns: upload_of(
                ns, **{"skillpack.toml": f'name="{ns}/demo"\nkind="skill"\ndependencies.gone="*"'}
            ),
            422,
            "missing-dependency",
        ),
    ],
)
def test_a_bad_upload_is_explained_and_leaves_nothing(server, ns, make, status, code):
    archive, digest = make(ns)
    blobs = server.blobs()
    response = server.request("POST", f"/packages?digest={digest}", body=archive)
    assert (response.status, response.json()["code"]) == (status, code)
    assert response.headers["Content-Type"] == "application/problem+json"
    assert server.blobs() == blobs
    assert audit(server, ns) == []


def test_an_oversized_body_is_refused_without_being_read(server):
    path = f"/packages?digest={sha256(b'')}"
    headers = {"Content-Length": str(1 << 30), "Connection": "close"}
    response = server.request("POST", path, headers=headers, body=b"")
    assert (response.status, response.json()["code"]) == (413, "too-large")


def test_a_dry_run_stores_nothing(server, ns):
    blobs = server.blobs()
    assert server.publish(f"{ns}/demo", body(ns), dry_run=True) == "0.1.0"
    assert (server.blobs(), audit(server, ns)) == (blobs, [])


def test_each_change_has_an_audit_row(server, ns):
    server.skill(f"{ns}/demo")
    server.skill(f"{ns}/demo")
    server.api("PUT", f"/packages/{ns}/demo/0.1.0/yank")
    server.api("DELETE", f"/packages/{ns}/demo/0.1.0/yank")
    server.api("PATCH", f"/namespaces/{ns}", visibility="public")
    actions = ["namespace.create", "version.publish", "version.yank", "version.unyank", "namespace.set"]
    assert audit(server, ns) == [("admin", action) for action in actions]


def test_latest_is_the_highest_stable_version_that_is_not_yanked(server, ns):
    for version in ("1.9.0", "1.10.0", "1.11.0", "2.0.0-rc.1", "1.2.0"):
        server.skill(f"{ns}/demo", version, version)
    server.api("PUT", f"/packages/{ns}/demo/1.11.0/yank")
    assert server.api("GET", f"/packages/{ns}/demo")["version"] == "1.10.0"

"""Discovery indexes and marketplaces. The real installers are in tests/web/test_real_installers.py."""

import io
import json
import tarfile

import pytest

from skillsync_schemas.formats.archive import sha256, unpack
from tests.support.server import ADMIN_TOKEN, unique

INDEX = "/.well-known/agent-skills/index.json"
ADMIN = {"Authorization": f"Bearer {ADMIN_TOKEN}"}


def names(server, path, **options):
    return [each["name"] for each in server.page(path + INDEX, **options).json()["skills"]]


def test_an_index_leads_to_what_a_pull_would_install(server, cli, shelf):
    [entry] = server.page(f"/{shelf}{INDEX}", headers=ADMIN).json()["skills"]
    archive = server.http.request("GET", entry["url"]).data
    assert (entry["name"], entry["digest"]) == ("zebra", sha256(archive))
    cli("init", "--target", "claude")
    cli("add", f"{shelf}/zebra")
    pulled = {
        path.removeprefix(".claude/skills/zebra/"): data
        for path, data in cli.tree().items()
        if "/zebra/" in path
    }
    assert {path: file.data for path, file in unpack(archive).items()} == pulled
    assert server.page(f"/{shelf}/zebra{INDEX}").json()["skills"] == [entry]
    assert "zebra@1.0.0" in server.page(f"/{shelf}/zebra@1.0.0{INDEX}").json()["skills"][0]["url"]


@pytest.mark.parametrize("file", [INDEX, "/skill.zip", "/plugin.tgz"])
def test_only_published_versions_are_served(server, shelf, file):
    expected = {"zebra@1.2.0": 410, "blocked": 410, "yanked": 404, "pending": 404, "brief": 404, "zebra": 200}
    assert {
        spec: server.page(f"/{shelf}/{spec}{file}", headers=ADMIN).status for spec in expected
    } == expected


def test_the_root_index_has_public_skills_whose_name_is_unambiguous(server, secret):
    single, double = unique("single"), unique("double")
    first, second = server.namespace("public"), server.namespace("public")
    for package in (f"{first}/{single}", f"{secret}/{single}", f"{first}/{double}", f"{second}/{double}"):
        server.skill(package)
    assert {single, double, "hidden-zebra"} & set(names(server, "", headers=ADMIN)) == {single}
    assert names(server, f"/{second}") == [double]


@pytest.mark.parametrize("description", ["long " * 300, "🦓" * 1_000], ids=["long", "astral"])
def test_a_description_fits_as_javascript_counts(server, description):
    server.skill(f"{(ns := server.namespace('public'))}/long", description=description.strip())
    [entry] = server.page(f"/{ns}{INDEX}").json()["skills"]
    assert 1_000 < len(entry["description"].encode("utf-16-le")) / 2 <= 1_024


def test_a_plugin_holds_the_skill_with_its_modes(server, shelf):
    [plugin] = server.page(f"/{shelf}/marketplace.json", headers=ADMIN).json()["plugins"]
    data = server.http.request("GET", plugin["source"]["package"]).data
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        assert json.load(archive.extractfile("package/.claude-plugin/plugin.json"))["version"] == "1.1.0"
        assert b"THE-BODY" in archive.extractfile("package/skills/zebra/SKILL.md").read()
        assert archive.getmember("package/skills/zebra/scripts/count.sh").mode == 0o755


def test_the_page_names_only_clients_that_can_reach_the_package(server, shelf):
    page = server.page(f"/{shelf}/zebra").data.decode()
    assert f"npx skills add {server.url}/{shelf}/zebra<" in page
    assert "claude plugin" not in page
    assert (
        "claude plugin install zebra@"
        in server.page(f"/{shelf}/zebra", headers={"X-Forwarded-Proto": "https"}).data.decode()
    )
    assert "other clients" not in server.page(f"/{shelf}/brief").data.decode()


RESERVED = [
    "agent-skills",
    "healthcare",
    "inline",
    "claudeai-x",
    "claude-plugins-v2",
    "my-official-claude",
    "npm",
]


@pytest.mark.parametrize("namespace", RESERVED)
def test_a_reserved_name_is_not_a_marketplaces(server, namespace):
    server.api("POST", "/namespaces", name=namespace, visibility="public")
    server.skill(f"{namespace}/zebra")
    name = server.page(f"/{namespace}/marketplace.json").json()["name"]
    assert name.startswith("skillsync_") and "official" not in name
    page = server.page(f"/{namespace}/zebra", headers={"X-Forwarded-Proto": "https"}).data.decode()
    assert f"claude plugin install zebra@{name}<" in page


def test_a_marketplace_follows_the_moves_that_its_reader_may_see(server, secret):
    ns, elsewhere = server.namespace("public"), server.namespace("public")
    for name in ("first", "left", "hidden"):
        server.skill(f"{ns}/{name}", version="1.0.0")
    moves = {
        "first": f"{ns}/second",
        "second": f"{ns}/third",
        "left": f"{elsewhere}/arrived",
        "hidden": f"{secret}/x",
    }
    for old, new in moves.items():
        server.api("POST", f"/packages/{ns}/{old}/move", to=new)
    server.skill(f"{elsewhere}/arrived", "NEWER", "1.1.0")

    market = server.page(f"/{ns}/marketplace.json").json()

    assert (market["name"], market["renames"]) == (ns, {"first": "third", "second": "third"})
    plugins = {plugin["name"]: plugin for plugin in market["plugins"]}
    assert list(plugins) == ["third", "left"]
    data = server.http.request("GET", plugins["left"]["source"]["package"]).data
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        assert b"NEWER" in archive.extractfile("package/skills/left/SKILL.md").read()

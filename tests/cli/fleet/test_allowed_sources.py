"""A company's list of allowed sources, in a project and on the Repositories page."""

import pytest

from tests.support.browser import Visitor
from tests.support.gateway import gateway
from tests.support.machine import follow_hint
from tests.support.server import Server, skill_text

pytestmark = pytest.mark.slow


@pytest.fixture
def server(tmp_path):
    """One of its own, because the list holds for every project."""
    with Server(tmp_path / "server") as running:
        yield running


def test_a_source_that_is_not_on_the_list(company, cli, server):
    for name in ("ours/tide", "theirs/reef", "theirs/kelp"):
        company.repository(name, files={"SKILL.md": skill_text(name.partition("/")[2])})
    ours, theirs, another = company.urls.values()
    clone = company.repository("shop", theirs)
    pattern = ours.rpartition("/")[0] + "/*"
    cli("policy", "allow-source", pattern, env={"SKILLSYNC_TOKEN": server.user()[1]}, code=1)
    cli("policy", "allow-source", pattern)
    assert "/ours/*" in cli("policy").out

    cli("add", ours, cwd=clone)
    assert "skillsync import" in cli("add", another, cwd=clone, code=1).err
    assert "does not allow" in cli("add", "a/b", "--registry", "http://127.0.0.1:1", cwd=clone, code=1).err
    assert (
        "--ref=v2 --subdir=a " in cli("add", another, "--ref", "v2", "--subdir", "a", cwd=clone, code=1).err
    )
    page = "http://127.0.0.1:1/acme/skills/tree/main/review"
    assert f"`skillsync import {page} --namespace NS`" in cli("add", page, cwd=clone, code=1).err
    cli("import", another, "--ref=main", "--subdir=.", "--namespace", "team", "--yes")
    down = {"SKILLSYNC_REGISTRY": "http://127.0.0.1:1"}
    assert "could not be asked" in cli("add", another, cwd=clone, env=down, code=1).err
    assert "after `allow-source`" in cli("policy", "--json", "allow-source", "a.test", code=2).err
    assert "does not allow" in cli("outdated", "--check", cwd=clone, code=1).err
    [refused] = cli("status", "--check", "--json", cwd=clone, code=1).json["required"]
    assert refused["state"] == "source-not-allowed"
    with gateway(lambda: server.url) as (url, seen):
        for _ in range(2):
            seen.clear()
            assert "does not allow" in cli("pull", cwd=clone, env={"SKILLSYNC_REGISTRY": url}).err
        assert len(seen) == 1

    company.fleet("scan")
    name = server.user()[0]
    server.api("PATCH", f"/users/{name}", admin=True)
    admin = Visitor(server, name)
    assert "1 source not allowed" in admin.text("/-/repositories")
    follow_hint(lambda *words: cli(*words, cwd=clone), refused["hint"])
    cli("status", "--check", cwd=clone)
    admin.submit("/-/admin", "/-/sources", pattern=pattern, undo="true")
    cli("add", another, cwd=clone)

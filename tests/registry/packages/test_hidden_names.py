"""A package does not tell outsiders the name of a hidden successor or dependency."""

import pytest

from tests.support.browser import Visitor, signed_in
from tests.support.machine import Machine
from tests.support.server import skill_text


@pytest.fixture
def public(server):
    return server.namespace("public")


@pytest.fixture
def private(server):
    namespace = server.namespace("private")
    server.skill(f"{namespace}/secret")
    return namespace


def answers(server, package, user=None, token=None):
    """The text of each answer that describes the package, by its address."""
    namespace = package.partition("/")[0]
    requests = [
        ("GET", f"/packages/{package}", None),
        ("GET", f"/search?namespace={namespace}", None),
        ("POST", "/index", {"packages": [package]}),
        ("POST", "/check", {"locked": {package: "0.1.0"}}),
    ]
    pages = [f"/{package}{tab}" for tab in ("", "/versions", "/dependencies", "/evals")]
    pages += [f"/{namespace}", f"/{namespace}/feed.xml"]
    if user:
        requests.append(("GET", f"/audit?namespace={namespace}", None))
        pages += [f"/{package}/manage", "/-/audit", "/-/audit.jsonl"]
    visitor = signed_in(server, user) if user else Visitor(server)
    found = {page: visitor.text(page) for page in pages}
    return found | {
        path: str(server.api(method, path, token, **body or {})) for method, path, body in requests
    }


def naming(name, texts):
    return [address for address, text in texts.items() if name in text]


def test_a_private_successor_is_named_only_to_those_who_can_see_it(tmp_path, server, public, private):
    package = f"{public}/old"
    server.skill(package)
    server.api("PUT", f"/packages/{package}/deprecation", reason="Retired", successor=f"{private}/secret")
    owner, token = server.user(owner=public)
    assert naming(private, answers(server, package)) == []
    assert naming(private, answers(server, package, owner, token)) == []
    added = Machine(tmp_path, server, token)("add", package)
    assert "Retired" in added.err
    assert private not in added.out + added.err

    server.api("PUT", f"/namespaces/{private}/members/{owner}", role="reader")
    told = naming(f"{private}/secret", answers(server, package, owner, token))
    assert {f"/{package}", f"/packages/{package}", "/check", "/-/audit"} <= set(told)
    server.api("DELETE", f"/namespaces/{private}/members/{owner}")
    assert naming(private, answers(server, package, owner, token)) == []


def test_deprecating_again_erases_only_a_successor_that_one_can_see(tmp_path, server, public, private):
    package = f"{public}/old"
    server.skill(package)
    server.api("PUT", f"/packages/{package}/deprecation", reason="Old", successor=f"{private}/secret")
    owner, token = server.user(owner=public)
    Machine(tmp_path / "owner", server, token)("deprecate", package, "--reason", "Retired")
    info = server.api("GET", f"/packages/{package}")
    assert (info["deprecated"], info["successor"]) == ("Retired", f"{private}/secret")
    assert naming(private, answers(server, package, owner, token)) == []

    Machine(tmp_path / "admin", server)("deprecate", package, "--reason", "Retired")
    assert server.api("GET", f"/packages/{package}")["successor"] is None


def test_a_successor_that_becomes_private_leaves_the_cached_answer(server, public):
    other = server.namespace("public")
    server.skill(f"{public}/old")
    server.skill(f"{other}/new")
    server.api("PUT", f"/packages/{public}/old/deprecation", successor=f"{other}/new")
    assert "/check" in naming(other, answers(server, f"{public}/old"))
    server.api("PATCH", f"/namespaces/{other}", visibility="private")
    assert naming(other, answers(server, f"{public}/old")) == []


def test_a_private_dependency_is_not_named_and_not_skipped(tmp_path, server, cli, public, private):
    package = f"{public}/app"
    server.skill(package, needs={f"{private}/secret": "*"})
    owner, token = server.user(owner=public)
    assert naming(private, answers(server, package)) == []
    assert naming(private, answers(server, package, owner, token)) == []
    outsider = Machine(tmp_path / "outsider", server, token)
    refusal = outsider("add", package, code=1).err
    assert "wants a package that you may not see" in refusal
    assert private not in refusal
    assert not (outsider.project / ".claude").exists()
    cli("add", package)
    assert f"{private}/secret" in cli.read("skillsync.lock")


def test_the_publisher_is_warned_of_a_private_dependency(server, public, private):
    files = {"SKILL.md": skill_text("app"), "skillpack.toml": f'dependencies."{private}/secret" = "*"'}
    assert "only those who can see it can install this" in server.upload(f"{public}/app", files).data.decode()


def test_a_reviewer_who_cannot_see_a_dependency_cannot_approve(server, private):
    reviewed = server.namespace(review=True)
    server.skill(f"{reviewed}/app", needs={f"{private}/secret": "*"})
    _, token = server.user(reviewer=reviewed)
    refusal = server.request("POST", f"/packages/{reviewed}/app/0.1.0/approve", token).json()
    assert refusal["code"] == "missing-dependency"
    assert private not in str(refusal)

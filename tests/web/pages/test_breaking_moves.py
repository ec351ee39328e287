"""A move that hides a package from those who install its dependents lists them, and asks first."""

import pytest
from playwright.sync_api import expect

from tests.support.machine import Machine, follow_hint


class Scene:
    """A public package that others need, and an owner of both its namespace and a private one."""

    def __init__(self, server):
        self.ns, self.private, self.unseen = map(server.namespace, ("public", "private", "private"))
        self.old, self.new = f"{self.ns}/base", f"{self.private}/base"
        self.owner, self.token = server.user(owner=self.ns)
        server.api("PUT", f"/namespaces/{self.private}/members/{self.owner}", role="owner")
        server.skill(self.old)
        for name in (f"{self.ns}/direct", f"{self.private}/inside", f"{self.unseen}/secret"):
            server.skill(name, needs={self.old: "*"})
        server.skill(f"{self.ns}/indirect", needs={f"{self.ns}/direct": "*"})
        server.skill(f"{self.ns}/newer", "Alone.\n", "1.0.0")
        server.skill(f"{self.ns}/newer", "With it.\n", "1.1.0", needs={self.old: "*"})
        server.skill(f"{self.ns}/spared", needs={f"{self.ns}/newer": "^1"})
        named = [f"{self.ns}/{each}" for each in ("direct 0.1.0", "indirect 0.1.0", "newer 1.1.0")]
        self.broken = [*named, "1 package that you may not see"]


@pytest.fixture
def scene(server):
    return Scene(server)


def test_the_browser_lists_what_would_break(page, sign_in, scene):
    sign_in(scene.owner)
    page.goto(f"/{scene.old}/manage")
    page.get_by_label("New name").fill(scene.new)
    page.get_by_role("button", name="Move…").click()
    expect(page.locator("main li")).to_have_text(scene.broken)
    assert scene.unseen not in page.content()
    page.get_by_role("button", name="Move the package").click()
    expect(page.locator("h1")).to_contain_text(scene.new)


def test_the_command_lists_what_would_break_and_asks(tmp_path, server, scene):
    owner = Machine(tmp_path / "owner", server, scene.token)
    planned = owner("move", scene.old, scene.new, "--dry-run", "--json").json
    assert (len(planned["broken"]), planned["hidden_broken"]) == (3, 1)
    assert "Nothing was changed" in owner.converse("move", scene.old, scene.new, answers=["no"])
    refusal = owner("move", scene.old, scene.new, code=1).err
    assert [line.strip() for line in refusal.splitlines() if line.startswith("  ")] == scene.broken
    assert scene.unseen not in refusal
    assert server.api("GET", f"/packages/{scene.old}")["moved_to"] is None

    follow_hint(owner, refusal)
    outsider = Machine(tmp_path / "outsider", server, None)
    for pin in scene.broken[:-1]:
        error = outsider("add", pin.replace(" ", "@"), code=1).err
        assert "wants a package that you may not see" in error
        assert "hidden-package" not in error and scene.private not in error
    outsider("add", f"{scene.ns}/spared")


@pytest.mark.parametrize(
    ("source", "dependent", "destination", "breaks"),
    [
        ("public", "public", "internal", True),
        ("public", "internal", "internal", False),
        ("internal", "public", "internal", False),
        ("internal", "internal", "private", True),
        ("private", "public", "public", False),
    ],
)
def test_only_a_package_that_loses_readers_breaks(server, source, dependent, destination, breaks):
    old, user = f"{server.namespace(source)}/base", f"{server.namespace(dependent)}/user"
    server.skill(old)
    server.skill(user, needs={old: "*"})
    moved = server.api(
        "POST", f"/packages/{old}/move", to=f"{server.namespace(destination)}/base", dry_run=True
    )
    assert moved["broken"] == ({user: ["0.1.0"]} if breaks else {})

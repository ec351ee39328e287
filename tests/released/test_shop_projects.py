"""The current client takes over projects with other sources, personal choices, counted uses or drafts."""

import json

import pytest

from tests.released.archives import unpack
from tests.released.fixtures import RECORDED, RELEASES, YESTERDAY, fresh_clone, released_project
from tests.released.packages import serve_upstream
from tests.support.machine import Machine
from tests.support.server import ADMIN_TOKEN, Server

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("release", RELEASES[1:], indirect=True)]

EDITS = {
    "shop/lint": ".claude/skills/lint/SKILL.md",
    "shop/forms": "apps/web/.claude/skills/forms/SKILL.md",
    "shop/react": ".claude/rules/react.md",
    "local/release": ".claude/skills/release/SKILL.md",
    "vendor/pdf": ".claude/skills/pdf/SKILL.md",
    "acme/deploy": ".claude/skills/deploy/SKILL.md",
}
"""The file that ada edited and committed in each package."""
NOTES = ".claude/skills/notes/SKILL.md"
"""Ada's personal skill, which she edited too."""
GUIDE = ".claude/skills/guide/SKILL.md"


@pytest.fixture(scope="module")
def partner(tmp_path_factory, release):
    """The second registry. The git source is beside its data."""
    with Server(
        unpack(RECORDED / release / "other-sources.tar.gz", tmp_path_factory.mktemp("other"))
    ) as server:
        yield server


@pytest.fixture(params=["checkout", "clone"])
def place(request):
    return request.param


@pytest.fixture
def open_project(tmp_path, release, tokens, registry, partner):
    """Gives a machine with a recorded project, as ada's checkout or as a colleague's fresh clone."""

    def open_project(state, place="checkout", server=registry):
        machine = released_project(Machine(tmp_path / "ada"), server, state, release, partner)
        if place == "clone":
            machine = fresh_clone(machine, tmp_path / "clone", server, tokens["bob"])
            machine("login", partner.url, "--token", ADMIN_TOKEN, env={"SKILLSYNC_REGISTRY": ""})
        serve_upstream(machine, partner.data.parent / "upstream.git")
        return machine

    return open_project


def rows_of(result):
    return {row["package"]: row for row in result.json["packages"]}


def use(machine, skill):
    event = {"hook_event_name": "PreToolUse", "tool_name": "Skill", "tool_input": {"skill": skill}}
    machine("stats", "record", "claude", stdin=json.dumps(event))


def test_a_pull_changes_no_file_and_status_lists_exactly_the_edits(open_project, place):
    machine = open_project("sources", place)
    before = machine.tree()

    pulled = machine("pull", "--locked", "--approve", "--json")

    assert pulled.json["backup"] is None
    assert machine.tree() == before
    assert machine.git("status", "--porcelain") == ""
    rows = rows_of(machine("status", "--json"))
    edits = {
        name: row["edited"] + row["merged"] for name, row in rows.items() if row["edited"] + row["merged"]
    }
    expected = EDITS | ({"shop/notes": NOTES} if place == "checkout" else {})
    assert edits == {name: [path] for name, path in expected.items()}
    kinds = {name: rows[name]["source_kind"] for name in ("local/style", "vendor/pdf", "acme/deploy")}
    assert kinds == {"local/style": "folder", "vendor/pdf": "git", "acme/deploy": "registry"}


def test_an_update_merges_the_edits_from_every_source_and_follows_the_move(open_project, place):
    machine = open_project("sources", place)
    machine.replace("ai/release/SKILL.md", "Edition 1.", "Edition 2.")
    paths = machine.tree().keys()

    machine("update", "--approve")

    for package, path in (EDITS | ({"shop/notes": NOTES} if place == "checkout" else {})).items():
        text = machine.read(path)
        assert f"My {package.partition('/')[2]} edit." in text and text.endswith("Edition 2.\n"), path
    assert "apps/web/**/*.tsx" in machine.read(EDITS["shop/react"])
    for name in ("skillsync.toml", "skillsync.lock"):
        text = machine.read(name).replace('formerly = ["shop/lint"]', "")
        assert "platform/lint" in text and "shop/lint" not in text
    assert machine.tree().keys() ^ paths == {
        "skillsync.sums/shop_lint.sum",
        "skillsync.sums/platform_lint.sum",
    }
    assert machine.read("AGENTS.md").startswith("# Shop\n\nOur own instructions.\n")


def test_the_checksums_find_exactly_the_edits_in_a_clone_with_no_network(open_project):
    clone = open_project("sources", "clone")
    mismatches = clone("status", "--check", "--offline", "--json", code=1).json["mismatches"]
    assert sorted(mismatch["path"] for mismatch in mismatches) == sorted(EDITS.values())
    clone.git("checkout", "HEAD~")
    clone("status", "--check", "--offline")


def test_the_cache_restores_files_from_every_source_offline(open_project):
    ada = open_project("sources")
    before = ada.tree()
    for name in ("lint", "release", "pdf", "deploy", "notes"):
        (ada.project / f".codex/skills/{name}/SKILL.md").unlink()
    ada("pull", "--offline")
    assert ada.tree() == before


def test_personal_choices_are_undone_without_a_change_that_git_sees(open_project):
    ada = open_project("sources")
    assert "chatty" in ada.read(".claude/settings.local.json")
    ada.replace(NOTES, "My notes edit.", "Start here.")

    ada("enable", "shop/chatty")
    ada("disable", "--target", "kiro")
    ada("remove", "shop/notes", "--local")

    assert ada.git("status", "--porcelain") == ""
    assert ada.tree().keys() - {"skillsync.local.toml"} == set(ada.git("ls-files").splitlines())


def test_counting_goes_on_and_the_unreported_use_is_sent_once(open_project, newer_registry):
    ada = open_project("sources", server=newer_registry)
    use(ada, "lint")
    stats = ada("stats", "--json")
    assert (stats.json["counting"], stats.json["since"]) == (["claude", "codex"], YESTERDAY)
    assert rows_of(stats)["shop/lint"]["uses"] == 4
    ada("pull")
    assert newer_registry.api("GET", "/packages/platform/lint/uses")["uses"] == 4


def test_a_clone_brings_no_consent_to_counting(open_project):
    clone = open_project("sources", "clone")
    clone("pull")
    use(clone, "lint")
    stats = clone("stats", "--json")
    assert not stats.json["counting"] and not rows_of(stats)["shop/lint"]["uses"]


def test_the_requirement_is_remembered_offline(open_project):
    ada = open_project("sources")
    ada.replace("skillsync.toml", '"shop/security" = "^1"\n', "")
    required = ada("pull", "--offline", "--json").json["required"]
    assert [(row["package"], row["state"]) for row in required] == [("shop/security", "missing")]


def test_a_deleted_version_is_recalled(open_project, place):
    machine = open_project("deleted", place)
    assert "under the mat" in machine.read(".claude/skills/leak/SKILL.md")
    assert "It has a key" in machine("pull", code=1).err
    assert [path for path, data in machine.tree().items() if b"under the mat" in data] == []


def test_the_recorded_drafts_are_finished(open_project):
    ada = open_project("resolving")
    draft = ".skillsync/resolve/shop.tone/1-AGENTS.md"
    assert draft in ada("resolve", "shop/tone", "--continue", code=1).err
    text = ada.read(draft)
    ada.write({draft: text[: text.index("<<<<<<<")] + "Both tones.\n"})

    ada("resolve", "shop/guide", "--continue", code=1)  # the other package is still held back
    ada("resolve", "shop/tone", "--continue")

    assert ada.read(GUIDE).endswith("My start.\n\nThen read.\n\nThen think.\n\nBoth editions.\n")
    assert "My start.\n\nThen read.\n\nThen think.\n\nBoth tones.\n" in ada.read("AGENTS.md")
    assert ada.read(".codex/skills/guide/SKILL.md").endswith("Edition 2.\n")
    assert not (ada.project / ".skillsync/resolve").exists()
    ada("pull", "--locked")


def test_a_pull_holds_the_conflicts_back_until_they_are_resolved(open_project, place):
    machine = open_project("resolving", place)
    before = machine.tree()
    rows = rows_of(machine("pull", "--json", code=1))
    assert {name: row["status"] for name, row in rows.items()} == {"shop/guide": "held", "shop/tone": "held"}
    assert machine.tree() == before

    machine("resolve", "shop/guide", "--theirs", code=1)  # the other package is still held back
    machine("resolve", "shop/tone", "--theirs")

    for path in (GUIDE, "AGENTS.md"):
        assert "My start.\n\nThen read.\n\nThen think.\n\nEdition 2.\n" in machine.read(path), path

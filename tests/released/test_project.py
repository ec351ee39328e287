"""The current client takes over a project and a home folder that each released client left."""

import json
import os

import pytest

from tests.released.fixtures import fresh_clone, released_global_install, released_project
from tests.released.packages import LOGO, team_packages
from tests.support.machine import Machine, tree, write

EDITS = {
    "team/review": (".claude/skills/review/SKILL.md", "My skill edit."),
    "team/python": (".cursor/rules/python.mdc", "My rule edit."),
    "team/agreements": ("AGENTS.md", "My block edit."),
    "team/docs": (".mcp.json", "--language=de"),
    "team/format": (".claude/settings.json", "Edit|Write|NotebookEdit"),
}
"""The file that ada edited in each package, and the words that she put there."""
LOCKED = dict.fromkeys([*(f"team/{name}" for name in team_packages(1)), "open/greet"], "1.0.0")
# A later client may spell a hook's command differently, so a pull may rewrite these, and only these.
HOOK_PACKAGES = ("team/format", "skillsync/auto-sync")
HOOK_FILES = (".claude/settings.json", ".codex/hooks.json", ".cursor/hooks.json", ".gemini/settings.json")


@pytest.fixture
def ada(tmp_path, registry, release):
    return released_project(Machine(tmp_path / "ada"), registry, release=release)


def outside_hook_files(files):
    """The files, less those of hooks and the checksums, which cover them."""
    return {
        path: data
        for path, data in files.items()
        if path not in HOOK_FILES and not path.startswith("skillsync.sums/")
    }


def files_of(labels):
    """An edited entry may be reported with its name, as in `.mcp.json (docs)`."""
    return [label.partition(" (")[0] for label in labels]


def check_edits_and_own_files(machine):
    for path, words in EDITS.values():
        assert machine.read(path).count(words) == 1, path
    assert machine.read(".claude/skills/review/notes.md") == "My own notes.\n"
    assert machine.read("AGENTS.md").startswith("# Shop\n\nOur own instructions.\n")
    assert machine.read(".codex/config.toml").startswith('# Our own settings.\nmodel = "mine"\n')
    assert json.loads(machine.read(".mcp.json"))["mcpServers"]["mine"] == {"command": "my-server"}
    settings = json.loads(machine.read(".claude/settings.json"))
    assert settings["model"] == "mine"
    assert settings["hooks"]["Stop"] == [{"hooks": [{"type": "command", "command": "echo mine"}]}]


def check_each_hook_is_installed_once(machine):
    for path in HOOK_FILES:
        assert machine.read(path).count("format.sh") == 1, path
        assert machine.read(path).count("skillsync pull --hook") == 1, path


def check_status_is_exactly_the_edits(machine, may_be_behind=()):
    status = machine("status", "--json").json
    assert status["stale_lock"] == []
    edits = {row["package"]: files_of(row["edited"] + row["merged"]) for row in status["packages"]}
    assert {name: paths for name, paths in edits.items() if paths} == {
        name: [path] for name, (path, _) in EDITS.items()
    }
    for row in status["packages"]:
        assert row["error"] is None
        if row["package"] not in may_be_behind:
            assert (row["status"], row["written"]) == ("unchanged", []), row["package"]


def test_the_lock_is_read_whole(ada):
    assert {row["package"]: row["version"] for row in ada("list", "--json").json["packages"]} == LOCKED


def test_status_reports_exactly_the_edits_and_changes_nothing(ada):
    before = ada.tree()
    check_status_is_exactly_the_edits(ada, may_be_behind=HOOK_PACKAGES)
    assert ada.tree() == before


def test_diff_shows_each_edit(ada):
    files = ada("diff", "--json").json["files"]
    for package, (_, words) in EDITS.items():
        added = [
            line for row in files if row["package"] == package for line in row["lines"] if line[0] == "+"
        ]
        assert any(words in line for line in added), package


@pytest.mark.parametrize("options", [[], ["--locked"], ["--offline"]], ids=str)
def test_a_pull_keeps_every_file_and_edit(ada, options):
    before = ada.tree()
    assert ada("pull", *options, "--json").json["backup"] is None
    assert outside_hook_files(ada.tree()) == outside_hook_files(before)
    check_edits_and_own_files(ada)
    check_each_hook_is_installed_once(ada)
    check_status_is_exactly_the_edits(ada)


def test_the_cache_restores_files_offline(ada):
    for path in ("scripts/check.sh", "assets/logo.png"):
        (ada.project / ".codex/skills/review" / path).unlink()
    ada("pull", "--offline")
    assert (ada.project / ".codex/skills/review/assets/logo.png").read_bytes() == LOGO
    assert os.access(ada.project / ".codex/skills/review/scripts/check.sh", os.X_OK)


@pytest.mark.parametrize("place", ["checkout", "clone"])
def test_an_update_merges_every_edit(tmp_path, newer_registry, release, tokens, place):
    ada = released_project(Machine(tmp_path / "ada"), newer_registry, release=release)
    if place == "clone":
        ada = fresh_clone(ada, tmp_path / "clone", newer_registry, tokens["bob"])

    report = ada("update", "--approve", "--json").json

    updated = [row for row in report["packages"] if row["version"] != "1.0.0" and row["package"] in LOCKED]
    assert {row["package"]: (row["version"], files_of(row["merged"])) for row in updated} == {
        name: ("1.2.0", [path]) for name, (path, _) in EDITS.items()
    }
    for path in (".claude/skills/review/SKILL.md", ".cursor/rules/python.mdc", "AGENTS.md"):
        assert "Edition 3." in ada.read(path) and "Edition 1." not in ada.read(path), path
    arguments = json.loads(ada.read(".mcp.json"))["mcpServers"]["docs"]["args"]
    assert arguments == ["--language=de", "--quiet", "--safe", "--edition=3"]
    [group] = json.loads(ada.read(".claude/settings.json"))["hooks"]["PostToolUse"]
    assert [hook["timeout"] for hook in group["hooks"]] == [30]
    check_edits_and_own_files(ada)
    check_each_hook_is_installed_once(ada)


def test_removing_everything_leaves_only_what_the_user_wrote(ada):
    ada("pull", "--force")
    ada("autosync", "off")
    ada("remove", *(LOCKED.keys() - {"team/review", "team/agreements"}))
    left = ada.tree()
    left.pop(
        ".claude/skills/review/notes.md", None
    )  # --force may take it to the backup, with the edit beside it
    assert sorted(left) == [
        ".claude/settings.json",
        ".codex/config.toml",
        ".mcp.json",
        "AGENTS.md",
        "skillsync.lock",
        "skillsync.toml",
    ]
    assert ada.read("AGENTS.md") == "# Shop\n\nOur own instructions.\n"
    assert ada.read(".codex/config.toml") == '# Our own settings.\nmodel = "mine"\n'
    assert list(json.loads(ada.read(".claude/settings.json"))["hooks"]) == ["Stop"]
    assert b"My own notes.\n" in tree(ada.project, skip=()).values()


def test_the_backup_is_listed_and_restored(ada):
    [backup] = ada("restore", "--list", "--json").json["backups"]
    assert (backup["name"], backup["paths"]) == ("20260105-120000", [".claude/commands/ship.md"])
    before = ada.tree()
    ada("restore")
    assert ada.tree() == before | {".claude/commands/ship.md": b"Our own way to ship.\n"}


def test_the_login_still_works(ada):
    assert ada("whoami", "--json").json["user"] == "ada"


def test_approvals_spare_the_prompt_in_another_checkout(ada, tmp_path):
    checkout = tmp_path / "checkout"
    write(checkout, {name: ada.read(name) for name in ("skillsync.toml", "skillsync.lock")})
    approvals = ada.home / ".config/skillsync/approvals.json"
    put_aside = approvals.rename(tmp_path / "approvals.json")
    without = ada("pull", "--json", cwd=checkout, code=1).json["packages"]
    assert [row["package"] for row in without if row["status"] == "held"] == ["team/docs", "team/format"]

    put_aside.replace(approvals)
    ada("pull", cwd=checkout)
    assert "format.sh" in (checkout / ".claude/settings.json").read_text()
    assert "docs-server" in (checkout / ".mcp.json").read_text()


def test_a_clone_keeps_the_committed_edits(ada, tmp_path, registry, tokens):
    clone = fresh_clone(ada, tmp_path / "clone", registry, tokens["bob"])
    assert clone("pull", "--locked", "--approve", "--json").json["backup"] is None
    assert outside_hook_files(clone.tree()) == outside_hook_files(ada.tree())
    check_edits_and_own_files(clone)
    check_each_hook_is_installed_once(clone)
    check_status_is_exactly_the_edits(clone)


def test_a_clone_adopts_the_files_that_the_released_client_wrote(ada, tmp_path, registry, tokens):
    for path, words in EDITS.values():
        original = {"--language=de": "--language=en", "Edit|Write|NotebookEdit": "Edit|Write"}
        ada.replace(path, words, original.get(words, "Start here."))
    clone = fresh_clone(ada, tmp_path / "clone", registry, tokens["bob"])

    assert clone("pull", "--approve", "--json").json["backup"] is None
    assert outside_hook_files(clone.tree()) == outside_hook_files(ada.tree())
    check_each_hook_is_installed_once(clone)
    (clone.project / ".claude/skills/review/notes.md").unlink()  # which is an added file
    clone("status", "--check")


@pytest.mark.parametrize(
    ("state", "settled_as"),
    [("project-journal", "project"), ("project-journal-committed", "project-updated")],
)
def test_an_interrupted_update_is_undone_or_finished(tmp_path, registry, release, state, settled_as):
    ada = released_project(Machine(tmp_path / "ada"), registry, state, release)
    expected = released_project(Machine(tmp_path / "expected"), registry, settled_as, release).tree()
    assert ".codex/skills/review/SKILL.md" not in ada.tree()

    ada("pull")

    assert outside_hook_files(ada.tree()) == outside_hook_files(expected)
    assert list(ada.project.glob(".skillsync/journal*")) == []
    check_edits_and_own_files(ada)
    check_each_hook_is_installed_once(ada)
    check_status_is_exactly_the_edits(ada)


def test_a_global_install_keeps_its_edit_through_an_update(tmp_path, registry, release):
    bob = released_global_install(Machine(tmp_path / "bob"), registry, release)
    status = bob("status", "--global", "--json").json["packages"]
    assert {row["package"]: (row["status"], row["edited"]) for row in status} == {
        "team/agreements": ("unchanged", []),
        "team/docs": ("unchanged", []),
        "team/review": ("unchanged", ["~/.claude/skills/review/SKILL.md"]),
        "team/tester": ("unchanged", []),
    }

    bob("update", "--global")

    skill = (bob.home / ".claude/skills/review/SKILL.md").read_text()
    assert "My global edit." in skill and "Edition 2." in skill
    assert "Edition 2." in (bob.home / ".codex/AGENTS.md").read_text()
    assert "docs-server" in (bob.home / ".claude.json").read_text()

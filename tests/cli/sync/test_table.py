"""The sync table, cell by cell, through the real command."""

import os
import shutil

import pytest

from tests.support.machine import tree
from tests.support.server import skill_text
from tests.support.windows import has_executable_bit, needs_git

pytestmark = pytest.mark.windows

FOLDER = ".claude/skills/demo"
SKILL, CODEX, MDC = f"{FOLDER}/SKILL.md", ".codex/skills/demo/SKILL.md", ".cursor/rules/demo.mdc"


def test_as_written_is_replaced_and_deleted_even_with_crlf(cli, demo, release):
    cli.replace(SKILL, "\n", "\r\n")
    cli("status", "--check")
    release(files={}, one="new")
    assert cli("update").out == f" ~ {demo} 0.1.0 → 0.1.1\n"
    assert tree(cli.project / FOLDER) == {"SKILL.md": cli.read(CODEX).encode()}
    assert "new" in cli.read(SKILL)
    cli.replace(SKILL, "\n", "\r\n")
    cli("remove", demo)
    assert not (cli.project / ".claude").exists()


def test_a_version_that_changes_only_line_endings_or_mode_is_installed(cli, demo, release):
    release(files={"run.sh": "#!/bin/sh\r\n"})
    cli("update")
    assert cli.read(f"{FOLDER}/run.sh") == "#!/bin/sh\r\n"
    assert has_executable_bit(cli.project / FOLDER / "run.sh", False)


def test_missing_is_restored(cli, demo):
    before = cli.tree()
    (cli.project / SKILL).unlink()
    shutil.rmtree(cli.project / ".cursor")
    (cli.project / ".codex/skills/demo/run.sh").chmod(0o644)
    assert "missing" in cli("status", "--check", code=1).out
    assert "restored" in cli("pull", "--dry-run").out
    assert SKILL not in cli.tree()
    assert cli("pull").out == f" ~ {demo} 0.1.0 (restored)\n"
    assert cli.tree() == before
    assert os.access(cli.project / ".codex/skills/demo/run.sh", os.X_OK)


def test_an_edit_is_kept_and_reported_every_time(cli, demo):
    cli.replace(SKILL, "one", "mine")
    for _ in range(2):
        assert f" M {SKILL}" in cli("pull").out
    assert "-one\n+mine\n" in cli("diff").out
    assert "edited" in cli("status").out
    cli("status", "--check", code=1)
    assert "mine" in cli.read(SKILL)


@needs_git
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_edit_is_merged_through_several_updates(cli, demo, release, newline):
    for path in (SKILL, MDC):
        cli.write({path: cli.read(path).replace("one", "mine").replace("\n", newline)})
    for word in ("second", "third"):
        release(seven=word)
        shutil.rmtree(cli.cache)
        assert "(your edit was merged)" in cli("update").out
        for path in (SKILL, MDC):
            assert cli.read(path).endswith(f"mine\n2\n3\n4\n5\n6\n{word}\n".replace("\n", newline))
    assert "mine" not in cli.read(CODEX)


@needs_git
def test_a_conflict_holds_back_that_package_whole_and_no_other(cli, demo, release, server, ns):
    server.skill(f"{ns}/other", "old")
    cli("add", f"{ns}/other")
    cli.replace(SKILL, "one", "mine")
    before = {path: data for path, data in cli.tree().items() if "demo" in path}
    release(one="theirs")
    server.skill(f"{ns}/other", "new")
    assert f"your edit of {SKILL} conflicts with version 0.1.1" in cli("update", code=1).err
    assert before.items() <= cli.tree().items()
    assert "new" in cli.read(".claude/skills/other/SKILL.md")
    assert "+theirs" in cli("diff", "--update").out
    cli("pull", code=1)

    cli.replace(".claude/skills/other/SKILL.md", "new", "also mine")
    assert ".skillsync/backups/" in cli("pull", "--force", demo).err
    assert "theirs" in cli.read(SKILL)
    assert "also mine" in cli.read(".claude/skills/other/SKILL.md")
    cli("restore")
    assert cli.read(SKILL).encode() == before[SKILL]
    assert "conflicts" in cli("pull", code=1).err
    cli("restore")
    assert "theirs" in cli.read(SKILL)


def test_edited_and_added_files_survive_updates_and_removal(cli, demo, release):
    cli.write({f"{FOLDER}/notes/mine.md": "mine", ".codex/skills/demo/__pycache__/x.pyc": ""})
    assert cli("status", "--check", code=1).out.split() == [demo, "added", f"{FOLDER}/notes/mine.md"]
    release(seven="new")
    cli("update")
    cli.replace(MDC, "one", "mine")
    result = cli("remove", demo)
    assert set(cli.tree()) == {f"{FOLDER}/notes/mine.md", MDC, "skillsync.toml", "skillsync.lock"}
    assert f"kept {MDC}" in result.err
    assert f"kept {FOLDER}/notes/mine.md" in result.err


@pytest.mark.parametrize("mine", ["docs", "docs/new.md", "docs/new.md/inner", "docs/NEW.md"])
def test_an_added_file_in_the_way_of_a_new_one_holds_the_update(cli, demo, release, mine):
    cli.write({f"{FOLDER}/{mine}": "mine", f"{FOLDER}/unrelated": "mine"})
    release(files={"docs/new.md": "theirs"})
    assert f"{FOLDER}/{mine} already exists" in cli("update", code=1).err
    assert cli.read(f"{FOLDER}/{mine}") == "mine"
    cli("pull", "--force")
    assert set(tree(cli.project / FOLDER)) == {"SKILL.md", "docs/new.md", "unrelated"}


def test_a_file_can_become_a_folder_and_back(cli, demo, release):
    for files in ({"run.sh/a": "x"}, {"run.sh": "y"}):
        release(files=files)
        cli("update")
        assert set(tree(cli.project / FOLDER)) == {"SKILL.md", *files}


def test_the_same_content_is_adopted(cli, demo):
    shutil.rmtree(cli.project / ".skillsync")
    assert cli("pull").out == f" = {demo} 0.1.0 (already there)\n"
    cli("remove", demo)
    assert set(cli.tree()) == {"skillsync.toml", "skillsync.lock"}


def test_someone_elses_skill_is_never_touched(cli, ns, release):
    release()
    theirs = {
        SKILL: skill_text("demo", "Mine.").encode(),
        f"{FOLDER}/run.sh": b"#!/bin/sh\n",
        f"{FOLDER}/x": b"",
    }
    cli.write(theirs)
    error = cli("add", f"{ns}/demo", code=1).err
    assert (
        f"error: {FOLDER}/ already exists and skillsync did not write it, so {ns}/demo was not installed"
        in error
    )
    assert CODEX not in cli.tree()
    cli("add", f"{ns}/demo", "--as", "team-demo")
    assert "name: team-demo" in cli.read(".claude/skills/team-demo/SKILL.md")
    cli("remove", f"{ns}/demo")
    assert theirs.items() <= cli.tree().items()

    cli("add", f"{ns}/demo", "--force")
    assert set(tree(cli.project / FOLDER)) == {"SKILL.md", "run.sh"}
    cli("restore")
    cli("remove", f"{ns}/demo")
    assert theirs.items() <= cli.tree().items()


def test_two_packages_with_one_name_need_an_alias(cli, demo, server, ns):
    server.skill(f"a{ns}/demo", "other\n")
    assert f"is taken by {demo}" in cli("add", f"a{ns}/demo", code=1).err
    cli("pull", "--force", code=1)
    assert "seven" in cli.read(SKILL)
    cli("remove", demo)
    assert tree(cli.project / FOLDER) == {"SKILL.md": skill_text("demo", "other\n").encode()}
    cli("status", "--check")


def test_changing_targets_leaves_no_leftovers(cli, demo):
    cli.replace("skillsync.toml", '"claude", "cursor", "codex"', '"agents"')
    cli("pull")
    assert {path.name for path in cli.project.glob(".*")} == {".agents", ".skillsync"}


def test_a_damaged_receipt_is_explained(cli, demo):
    cli.write({".skillsync/receipt.json": "{"})
    assert "receipt.json is damaged\nhint: delete it" in cli("pull", code=1).err

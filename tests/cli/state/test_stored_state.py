"""`.skillsync/` is checked before it is believed: it may be planted, damaged or endless."""

import json
import os
import resource

import pytest

from tests.support.machine import tree

SKILL = ".claude/skills/demo/SKILL.md"
MINE = {".env": "SECRET=1", "src/keep/a.py": "mine", ".github/workflows/ci.yml": "mine"}
WORK = ".skillsync/work/0"


def test_a_planted_journal_stops_a_command_until_it_is_deleted(cli, demo):
    name, swap = "journal-committed.json", {"key": "src/keep", "staged": WORK, "retired": WORK}
    cli.write(MINE | {WORK: "planted", f".skillsync/{name}": json.dumps({"format": 1, "swaps": [swap]})})
    before = cli.tree()
    assert f"hint: delete .skillsync/{name}" in cli("status", code=1).err
    assert cli.tree() == before
    (cli.project / ".skillsync" / name).unlink()
    cli("status", "--check")


def test_a_journal_cannot_reach_the_users_files_through_a_linked_work_folder(cli, demo):
    swap = {"key": ".claude/skills/x", "staged": ".skillsync/work/.env", "retired": WORK}
    cli.write(MINE | {".skillsync/journal-committed.json": json.dumps({"format": 1, "swaps": [swap]})})
    (cli.project / ".skillsync/work").symlink_to("..")
    cli("status", code=1)
    assert cli.read(".env") == MINE[".env"]


def test_a_receipt_that_names_any_other_place_is_refused(cli, demo):
    cli.write({f"src/keep/{name}": data for name, data in tree(cli.project / ".claude/skills/demo").items()})
    cli.replace(".skillsync/receipt.json", '".claude/skills/demo"', '"src/keep"')
    before = cli.tree()
    for command in (["pull"], ["remove", demo]):
        assert "names src/keep, which is not a place that skillsync manages" in cli(*command, code=1).err
    assert cli.tree() == before


def test_a_backup_cannot_be_restored_over_any_other_place(cli, demo):
    index = json.dumps({"format": 1, "saved": [{"key": ".env"}]})
    cli.write(
        MINE | {".skillsync/backups/1/backup.json": index, ".skillsync/backups/1/files/.env": "planted"}
    )
    assert "names .env" in cli("restore", code=1).err
    assert cli.read(".env") == MINE[".env"]


def test_state_that_git_brought_is_refused_until_it_is_removed(cli, other, demo):
    cli.git("init")
    cli.git("add", "--force", ".")
    cli.commit()
    other.git("clone", cli.project, ".")
    for command in ("status", "pull"):
        assert "`git rm -r --cached .skillsync`" in other(command, code=1).err
    other.git("rm", "-r", "--cached", ".skillsync")
    other("pull")


def test_files_are_removed_from_a_target_that_is_no_longer_defined(cli, demo):
    original = cli.read("skillsync.toml")
    own = original.replace('"codex"', '"codex", "acme"') + '[target.acme.skill]\npath = "tools/{name}"\n'
    cli.write({"skillsync.toml": own})
    cli("pull")
    assert "tools/demo/SKILL.md" in cli.tree()
    cli.write({"skillsync.toml": original})
    cli("pull")
    assert not (cli.project / "tools").exists()


def test_a_stamp_from_elsewhere_does_not_vouch_for_anything(cli, demo):
    stamp = json.loads(cli.read(".skillsync/stamp.json")) | {"files": {}}
    (cli.project / SKILL).unlink()
    cli.write(
        {".skillsync/stamp.json": json.dumps(stamp), "skillsync.toml": cli.read("skillsync.toml") + "\n"}
    )
    assert "restored" in cli("pull").out


def limit_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))


STORED = ["skillsync.toml", "skillsync.lock", ".skillsync/receipt.json", ".skillsync/journal.json"]


@pytest.mark.parametrize("name", [*STORED, ".skillsync/stamp.json"])
def test_a_file_that_never_ends_is_not_read(cli, demo, name):
    path = cli.project / name
    refusal = (1, f"error: {path}: it is not a regular file\n")
    for make_endless in (lambda path: path.symlink_to("/dev/zero"), os.mkfifo):
        path.unlink(missing_ok=True)
        make_endless(path)
        result = cli("pull", code=None, before=limit_memory)
        assert (result.code, result.err) == (refusal if name in STORED else (0, "Up to date: 1 package.\n"))


def nest_deeply(cli, name):
    cli.write({name: ("x = " if name.endswith(("toml", "lock")) else "") + "[" * 100_000})


@pytest.mark.parametrize("name", STORED)
def test_deep_nesting_in_the_projects_state_is_an_error_that_names_the_file(cli, demo, name):
    nest_deeply(cli, name)
    for command in (["pull"], ["add", demo]):
        assert cli(*command, code=1).err.startswith(f"error: {name}")


def test_a_deeply_nested_stamp_is_passed_over(cli, demo):
    nest_deeply(cli, ".skillsync/stamp.json")
    assert cli("pull").err == "Up to date: 1 package.\n"
    cli("add", demo)


@pytest.mark.parametrize(
    "name", [".mcp.json", ".codex/config.toml", "../home/.config/skillsync/approvals.json"]
)
def test_deep_nesting_elsewhere_stops_only_the_package_that_needs_the_file(cli, demo, server, ns, name):
    server.mcp(f"{ns}/docs")
    nest_deeply(cli, name)
    cli("pull")
    assert name.rpartition("/")[2] in cli("add", f"{ns}/docs", "--approve", code=1).err


def test_a_damaged_backup_does_not_block_the_others(cli, demo):
    for word in ("first", "second"):
        cli.replace(SKILL, "one", word)
        cli("pull", "--force")
    older, newer = sorted((cli.project / ".skillsync/backups").iterdir())
    (newer / "backup.json").write_text("{")
    listed = cli("restore", "--list", "--json")
    assert [each["name"] for each in listed.json["backups"]] == [older.name]
    assert f"{newer.name}/backup.json is damaged" in listed.err
    assert f"{newer.name}/files, to copy back by hand" in cli("restore", code=1).err
    cli("restore", older.name)
    assert "first" in cli.read(SKILL)


def test_a_copied_receipt_cannot_vouch_for_its_own_places(cli, other, demo):
    receipt = json.loads(cli.read(".skillsync/receipt.json"))
    skill = next(each for each in receipt["units"] if each["key"] == ".claude/skills/demo")
    receipt["units"].append(skill | {"key": "src/keep"})
    receipt["places"].append("src/*")
    other.write(
        cli.tree() | {"src/keep/SKILL.md": cli.read(SKILL), ".skillsync/receipt.json": json.dumps(receipt)}
    )
    assert "names src/keep" in other("pull", "--hook").json["systemMessage"]
    assert "src/keep/SKILL.md" in other.tree()


def test_the_hint_for_tracked_state_keeps_the_backups(cli, demo):
    cli.git("init")
    cli.replace(SKILL, "one", "mine")
    cli("pull", "--force")
    cli.git("add", "--force", ".skillsync")
    cli.git(*cli("diff", code=1).err.split("`")[1].split()[1:])
    cli("restore")
    assert "mine" in cli.read(SKILL)

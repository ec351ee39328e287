"""A project whose package is renamed, or moves to another namespace."""

import shutil

import pytest

from tests.support.machine import tree
from tests.support.server import skill_text

BODY = "One.\n\nTwo.\n\nThree.\n\nFour.\n"
OLD_SKILL, NEW_SKILL = ".claude/skills/notes/SKILL.md", ".claude/skills/memo/SKILL.md"


@pytest.fixture
def names(server):
    return f"{server.namespace()}/notes", f"{server.namespace()}/memo"


def share(sender, receiver):
    receiver.write({name: sender.read(name) for name in ("skillsync.toml", "skillsync.lock")})


def test_an_old_lock_pulls_and_update_takes_everyones_edits_to_the_new_name(server, cli, other, names):
    old, new = names
    server.skill(old, BODY, "1.0.0")
    entry = '"{}" = {{ version = "^1", targets = ["claude", "cursor"] }}  # ours\n'
    settings = "format = 2\n[dependencies]\n# Why.\n" + entry
    cli.write({"skillsync.toml": settings.format(old)})
    cli("pull")
    cli("move", old, new)
    server.skill(new, BODY.replace("Four", "4"), "1.1.0")

    assert f"{old} has moved to {new}; `skillsync update {old}`" in cli("pull").err
    assert cli("outdated", "--json").json["packages"][0]["state"] == "moved"
    share(cli, other)
    other("pull", "--locked")
    assert other.tree() == cli.tree_without_checksums()

    for machine in (cli, other):
        machine.replace(OLD_SKILL, "One", "Mine")
        machine.replace(".cursor/rules/notes.mdc", "Two", "Cursor's")
        machine.write({".claude/skills/notes/added.txt": "Added."})
    assert f"~ {new} 1.0.0 → 1.1.0, moved from {old} (your edit was merged)" in cli("update", old).out
    assert cli.read("skillsync.toml") == settings.format(new)
    assert (
        cli.read("skillsync.lock").count(old)
        == cli.read("skillsync.lock").count(f'formerly = ["{old}"]')
        == 1
    )
    assert cli.read(NEW_SKILL).endswith(BODY.replace("One", "Mine").replace("Four", "4"))
    assert "Cursor's" in cli.read(".cursor/rules/memo.mdc")
    assert cli.read(".claude/skills/memo/added.txt") == "Added."
    assert not [path for path in cli.tree() if "notes" in path]
    assert "moved" not in cli("pull", "--locked").err
    share(cli, other)
    other("pull", "--locked")
    assert other.tree() == cli.tree_without_checksums()


def test_a_conflicting_edit_stays_under_the_old_name_until_it_is_resolved(server, cli, names):
    old, new = names
    server.skill(old, BODY, "1.0.0")
    cli("add", old)
    cli.replace(OLD_SKILL, "Two", "Mine")
    cli("move", old, new)
    server.skill(new, BODY.replace("Two", "Theirs"), "1.1.0")

    assert f"`skillsync resolve {new}`" in cli("update", new, code=1).err
    cli("pull", "--offline", code=1)
    assert "Mine" in cli.read(OLD_SKILL)
    assert NEW_SKILL not in cli.tree()
    cli("resolve", new, "--ours")
    assert "Mine" in cli.read(NEW_SKILL)
    assert OLD_SKILL not in cli.tree()


def test_a_project_that_reaches_both_names_gets_one_copy(server, cli, other, names):
    old, new = names
    early, late = (old.replace("notes", name) for name in ("early", "late"))
    server.skill(old, version="1.0.0")
    server.skill(early, needs={old: "^1"})
    cli("add", early)
    cli("move", old, new)
    server.skill(late, needs={new: "^1"})

    def installed(machine):
        return sorted(path.name for path in (machine.project / ".claude/skills").iterdir())

    cli("add", late)
    assert installed(cli) == ["early", "late", "notes"]
    cli("add", new)
    other("add", early, late, old)
    assert installed(cli) == installed(other) == ["early", "late", "memo"]
    assert cli.read("skillsync.lock").replace(f'formerly = ["{old}"]\n', "") == other.read("skillsync.lock")


def test_wildcards_exclusions_and_personal_choices_follow(server, cli, names):
    old, new = names
    unwanted, quiet = (old.replace("notes", name) for name in ("unwanted", "quiet"))
    for name in (old, unwanted, quiet):
        server.skill(name)
    cli("add", old.replace("notes", "*"))
    cli("remove", unwanted)
    cli("disable", quiet)
    for before, after in (names, (unwanted, f"{unwanted}-2"), (quiet, f"{quiet}-2")):
        cli("move", before, after)

    cli("update")

    assert [path.name for path in (cli.project / ".claude/skills").iterdir()] == ["memo"]
    assert f'"{new}" = "*"' in cli.read("skillsync.toml")
    assert f'exclude = ["{unwanted}-2"]' in cli.read("skillsync.toml")
    cli("pull", "--locked")


def test_an_edited_rule_follows_two_moves_in_a_global_install(server, cli, names):
    old, new = names
    server.rule(old, BODY)
    cli("add", old, "--global")
    instructions = cli.home / ".codex/AGENTS.md"
    instructions.write_text(instructions.read_text().replace("Three", "Mine"))
    for before, after in (names, (new, old)):
        cli("move", before, after)
        assert f"`skillsync update {before} --global`" in cli("pull", "--global").err
        cli("update", before, "--global")
        text = instructions.read_text()
        assert (text.count("Mine"), text.count("One"), before in text) == (1, 1, False)
    assert ".claude/rules/notes.md" in tree(cli.home)


def test_a_version_blocked_under_its_new_name_is_recalled_under_the_old(server, cli, names):
    old, new = names
    server.skill(old, version="1.0.0")
    cli("add", old)
    cli("move", old, new)
    cli("pull")
    cli("block", f"{new}@1.0.0", "--reason", "harmful")

    assert f"{old} 1.0.0 is blocked (harmful)" in cli("pull", code=1).err
    assert OLD_SKILL not in cli.tree()
    server.skill(new, "Mended.\n", "1.0.1")
    cli("update", old)
    assert "Mended" in cli.read(NEW_SKILL)


def test_a_folder_with_the_old_name_is_told_how_to_publish(cli, names):
    old, new = names
    cli.write(
        {"src/skillpack.toml": f'name = "{old}"\n', "src/SKILL.md": f"---\ndescription: Notes.\n---\n{BODY}"}
    )
    cli("publish", "src")
    cli("move", old, new)

    assert f'set name = "{new}" in skillpack.toml' in cli("publish", "src", code=1).err
    cli.replace("src/skillpack.toml", old, new)
    assert new in cli("publish", "src").out


def test_personal_choices_hold_while_the_team_changes_the_name(server, cli, other, names):
    old, new = names
    server.skill(old, version="1.0.0")
    cli("add", old)
    share(cli, other)
    cli("move", old, new)
    server.skill(f"{new}-user", needs={new: "^1"})
    other("add", f"{new}-user", "--local")
    assert NEW_SKILL not in other.tree()
    other("disable", old)

    cli("update")
    share(cli, other)
    other("pull")

    assert [path.name for path in (other.project / ".claude/skills").iterdir()] == ["memo-user"]


def test_the_name_stays_while_a_folder_package_depends_on_it(server, cli, names):
    old, new = names
    server.skill(old, version="1.0.0")
    cli.write({"ai/own/SKILL.md": skill_text("own"), "ai/own/skillpack.toml": f'dependencies."{old}" = "^1"'})
    cli("add", old, "./ai/own")
    cli("move", old, new)

    assert f"{old} keeps its name here until local/own depends on {new}" in cli("update").err
    cli.replace("ai/own/skillpack.toml", old, new)
    cli("update")
    assert NEW_SKILL in cli.tree()


@pytest.mark.parametrize("is_cached", [True, False])
def test_edits_and_a_disable_follow_a_lock_that_is_pulled_offline(server, cli, other, names, is_cached):
    old, new = names
    quiet = old.replace("notes", "quiet")
    for name in (old, quiet):
        server.skill(name, BODY, "1.0.0")
    cli("add", old, quiet)
    share(cli, other)
    other("disable", quiet)
    other.replace(OLD_SKILL, "One", "Mine")
    for before, after in ((old, f"{old}-2"), (f"{old}-2", new), (quiet, f"{quiet}-2")):
        cli("move", before, after)
        cli("update")
    server.skill(new, BODY.replace("Four", "4"), "1.1.0")
    cli("update")
    share(cli, other)

    if is_cached:
        shutil.copytree(cli.cache, other.cache, dirs_exist_ok=True)
    other("pull", "--offline", code=0 if is_cached else 1)
    assert [each.name for each in (other.project / ".claude/skills").iterdir()] == [
        "memo" if is_cached else "notes"
    ]
    other("pull")
    assert [each.name for each in (other.project / ".claude/skills").iterdir()] == ["memo"]
    assert other.read(NEW_SKILL).endswith(BODY.replace("One", "Mine").replace("Four", "4"))

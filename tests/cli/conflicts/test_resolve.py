"""Settling a conflict between an edit and a new version."""

import shutil

import pytest

from tests.support.server import skill_text

SKILL = ".claude/skills/demo/SKILL.md"
MDC = ".cursor/rules/demo.mdc"
CODEX = ".codex/skills/demo/SKILL.md"


@pytest.fixture
def held(cli, demo, release):
    """Two copies have one edit. Its first line conflicts, and each side has another change."""
    for path in (SKILL, MDC):
        cli.replace(path, "one\n2\n3\n4\n", "mine\n2\n3\nfour\n")
    release(one="theirs", seven="last")
    assert f"`skillsync resolve {demo}`" in cli("update", code=1).err
    return demo


def drafts(cli, package, *flags):
    return [each["path"] for each in cli("resolve", package, "--json", *flags).json["drafts"]]


def settle(cli, draft, line):
    text = cli.read(draft)
    end = text.index("\n", text.index(">>>>>>> new version")) + 1
    cli.write({draft: text[: text.rindex("\n", 0, text.index(" your edit")) + 1] + line + text[end:]})


@pytest.mark.parametrize(("flag", "line"), [("--ours", "mine"), ("--theirs", "theirs")])
def test_a_side_settles_only_the_conflicting_lines(cli, held, release, flag, line):
    before = cli.tree()
    cli("resolve", held, flag, "--dry-run")
    assert cli.tree() == before
    assert cli("resolve", "demo", flag, "--json").json["backup"]
    for path in (SKILL, MDC):
        assert cli.read(path).endswith(f"{line}\n2\n3\nfour\n5\n6\nlast\n")
    assert "theirs\n2\n3\n4" in cli.read(CODEX)
    release(one="theirs", seven="later")
    assert "your edit was merged" in cli("update").out


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_one_draft_settles_every_copy(cli, held, newline):
    cli.replace(SKILL, "\n", newline)
    before = cli.tree()
    assert not (cli.project / drafts(cli, held, "--dry-run")[0]).exists()
    (draft,) = drafts(cli, held)
    assert f"{draft}:" in cli("resolve", held, "--continue", code=1).err
    assert cli.tree() == before
    settle(cli, draft, f"both{newline}")
    assert drafts(cli, held) == [draft]
    cli("resolve", held, "--continue")
    assert cli.read(SKILL).endswith("both\n2\n3\nfour\n5\n6\nlast\n".replace("\n", newline))
    assert cli.read(MDC).endswith("both\n2\n3\nfour\n5\n6\nlast\n")
    assert "name: demo" not in cli.read(MDC)
    assert not (cli.project / ".skillsync/resolve").exists()
    cli("pull")


def test_a_rule_is_settled_once_for_its_files_and_its_section(cli, server, ns):
    server.rule(f"{ns}/rule", "one\nA\n=======\n")
    cli("add", f"{ns}/rule")
    copies = [path for path, data in cli.tree().items() if b"one\nA" in data]
    assert "AGENTS.md" in copies
    for path in copies:
        cli.replace(path, "one\nA", "mine\nA")
    server.rule(f"{ns}/rule", "theirs\nA\n=======\n")
    cli("update", code=1)
    (draft,) = drafts(cli, "rule")
    settle(cli, draft, "both\n")
    cli("resolve", "rule", "--continue")
    assert all("both\nA\n=======\n" in cli.read(path) for path in copies)


def test_different_edits_get_a_draft_each(cli, held):
    cli.replace(MDC, "mine", "other")
    for number, draft in enumerate(drafts(cli, held)):
        settle(cli, draft, f"choice {number}\n")
    cli("resolve", held, "--continue")
    assert "choice 0" in cli.read(SKILL)
    assert "choice 1" in cli.read(MDC)


def test_later_changes_to_other_lines_are_kept(cli, held, release):
    settle(cli, drafts(cli, held)[0], "both\n")
    cli.replace(SKILL, "four", "FOUR")
    release(one="theirs", seven="newest")
    cli("update", code=1)
    cli("resolve", held, "--continue")
    assert cli.read(SKILL).endswith("both\n2\n3\nFOUR\n5\n6\nnewest\n")


def test_a_changed_conflict_needs_a_new_draft_and_the_old_one_is_saved(cli, held, release):
    (old,) = drafts(cli, held)
    settle(cli, old, "my work\n")
    release(one="newest")
    cli("update", code=1)
    assert "has changed since" in cli("resolve", held, "--continue", code=1).err
    assert drafts(cli, held) != [old]
    before = cli.tree()
    backup = cli("resolve", held, "--abort", "--json").json["backup"]
    assert "my work" in cli.read(f"{backup}/1-SKILL.md")
    assert cli.tree() == before
    assert "no draft" in cli("resolve", held, "--continue", code=1).err


@pytest.mark.parametrize("merged", ["mine\ntheirs", "theirs and mine"])
def test_a_conflict_that_was_merged_by_hand_goes_ahead(cli, held, merged):
    for path in (SKILL, MDC):
        cli.replace(path, "mine", merged)
    cli("pull")
    assert cli.read(SKILL).endswith(f"{merged}\n2\n3\nfour\n5\n6\nlast\n")


def test_a_binary_file_takes_a_side_and_a_dropped_file_stays(cli, ns, release):
    logo, dropped = (f".claude/skills/demo/{name}" for name in ("logo.png", "old.md"))
    release({"logo.png": b"\0one", "old.md": "old"})
    cli("add", f"{ns}/demo")
    cli.write({logo: b"\0mine", dropped: "edited"})
    cli.replace(SKILL, "one", "mine")
    release({"logo.png": b"\0theirs"}, one="theirs")
    cli("update", code=1)
    settle(cli, drafts(cli, "demo")[0], "both\n")
    assert "is not text" in cli("resolve", "demo", "--continue", code=1).err
    cli("resolve", "demo", "--continue", "--theirs")
    assert (cli.read(logo), cli.read(dropped)) == ("\0theirs", "edited")
    assert "both" in cli.read(SKILL)


def test_a_settings_entry_must_stay_valid_and_be_approved(cli, server, ns):
    server.mcp(f"{ns}/tool", 'command = "one"')
    cli("add", f"{ns}/tool", "--approve")
    cli.replace(".mcp.json", '"one"', '"mine"')
    server.mcp(f"{ns}/tool", 'command = "theirs"')
    cli("update", code=1)
    (draft,) = drafts(cli, "tool")
    cli.write({draft: "not JSON"})
    assert "valid settings" in cli("resolve", "tool", "--continue", code=1).err
    cli.write({draft: '{"command": "both"}'})
    assert f"resolve {ns}/tool --continue --approve" in cli("resolve", "tool", "--continue", code=1).err
    cli("resolve", "tool", "--continue", "--approve")
    assert '"both"' in cli.read(".mcp.json")


@pytest.mark.parametrize("flags", [[], ["--local"]])
def test_a_package_from_a_folder_is_settled_even_without_its_base(cli, flags):
    cli.git("init")
    cli.write({"ai/demo/SKILL.md": skill_text("demo", "one\n")})
    cli("init")
    cli("add", "./ai", *flags)
    cli.replace(SKILL, "one", "mine")
    cli.replace("ai/demo/SKILL.md", "one", "theirs")
    shutil.rmtree(cli.home / ".cache")
    cli("pull", code=1)
    cli("resolve", "demo", "--ours", "--offline")
    assert "mine" in cli.read(SKILL)
    cli("pull")


@pytest.mark.parametrize(
    "settings",
    [
        {"core.editor": "sed -i -e /^[\\<=\\>]/d -e /^mine/d"},
        {"merge.tool": "take", "mergetool.take.cmd": 'cp "$REMOTE" "$MERGED"'},
    ],
)
def test_a_terminal_opens_the_merge_tool_or_the_editor(cli, held, settings):
    cli.env.pop("GIT_EDITOR", None)
    cli.git("init")
    for key, value in settings.items():
        cli.git("config", key, value)
    assert "hint: run `skillsync resolve" in cli.converse("resolve", held, answers=[])
    cli("resolve", held, "--continue")
    assert "theirs\n2" in cli.read(MDC)


def test_a_missing_editor_leaves_the_draft(cli, held):
    cli.env["GIT_EDITOR"] = "no-such-editor"
    shown = cli.converse("resolve", held, answers=[])
    assert "no editor was found" in shown
    assert "1-SKILL.md" in shown

"""`copies = "once"`, and what `doctor` and `pull` say of the doubles and the notes."""

import sys

import pytest

from tests.support.server import skill_text

MODEL_RULE = "description: For tests\nalwaysApply: false"


@pytest.fixture(scope="module")
def team(server):
    """A namespace with a skill and two rules, which no test changes."""
    ns = server.namespace()
    server.skill(f"{ns}/review", "SKILL-BODY\n")
    server.rule(f"{ns}/style", "ALWAYS-RULE\n")
    server.rule(f"{ns}/testing", "MODEL-RULE\n", header=MODEL_RULE)
    return ns


def holding(cli, text):
    return {path for path, data in cli.tree().items() if text.encode() in data}


def doubles(cli, *flags):
    return cli("doctor", "--check", "--json", *flags).json["doubles"]


def test_the_default_layouts_doubles_are_one_line_whose_command_ends_them(cli, team):
    cli("add", f"{team}/*")
    cli.git("init")
    cli.commit()
    before = cli.tree()
    (line,) = [line for line in cli("doctor", "--check").out.splitlines() if "twice" in line]
    assert "3 packages" in line
    cli(*line.split("`")[1].split()[1:])
    assert "format = 2" in cli.read("skillsync.toml")
    assert holding(cli, "ALWAYS-RULE") == {"AGENTS.md"}
    assert doubles(cli) == []
    cli.commit()
    cli("init", "--copies", "per-agent")
    assert cli.tree() == before


@pytest.mark.parametrize(
    ("targets", "expected"),
    [
        ("claude,cursor", {".claude/rules/style.md", ".cursor/rules/style.mdc"}),
        ("claude,copilot", {".claude/rules/style.md"}),
        ("claude,codex,copilot,cursor,kiro,windsurf", {"AGENTS.md"}),
        ("claude,gemini", {".claude/rules/style.md", "GEMINI.md"}),
    ],
)
def test_a_rules_files_do_not_depend_on_personal_ones(cli, team, targets, expected):
    cli.write({"CLAUDE.local.md": "Mine."})
    cli("init", "--copies", "once", "--target", targets)
    cli("add", f"{team}/style")
    assert holding(cli, "ALWAYS-RULE") == expected
    assert doubles(cli) == []


@pytest.mark.parametrize(
    ("targets", "flags"), [("codex,gemini,copilot", ()), ("claude,codex", ("--scope", "web"))]
)
def test_a_double_that_stays_says_why(cli, team, targets, flags):
    cli.write({"web/a.txt": ""})
    cli("init", "--copies", "once", "--target", targets)
    assert "twice, because" in cli("add", f"{team}/style", *flags).err
    (double,) = doubles(cli)
    assert double["reason"]


@pytest.mark.parametrize(
    ("first", "second", "path", "code"),
    [
        ("per-agent", "once", ".cursor/rules/style.mdc", 0),
        ("per-agent", "once", ".claude/rules/style.md", 1),
        ("per-agent", "once", "AGENTS.md", 0),
        ("once", "per-agent", "AGENTS.md", 0),
    ],
)
def test_switching_keeps_an_edit(cli, team, first, second, path, code):
    cli("init", "--copies", first)
    cli("add", f"{team}/style")
    cli.replace(path, "ALWAYS-RULE", "MY-EDIT")
    said = cli("init", "--copies", second, code=code)
    assert path in said.out + said.err
    assert "MY-EDIT" in cli.read(path)


def test_personal_packages_and_own_targets_add_no_double(cli, server, ns, team):
    server.skill(f"{ns}/mine")
    cli("init", "--copies", "once", "--target", "claude,codex")
    cli("add", f"{team}/style", f"{team}/review")
    cli.git("init")
    cli.commit()
    cli("enable", "--target", "cursor")
    cli("add", f"{ns}/mine", "--local")
    cli("disable", f"{team}/review")
    assert cli.git("status", "--porcelain") == ""
    assert holding(cli, "ALWAYS-RULE") == {"AGENTS.md"}
    assert doubles(cli) == []
    shown = cli("doctor").out
    assert "mine (yours)" in shown
    assert "review" not in shown.partition("Codex")[0]
    assert f"disabled for you: {team}/review" in shown


def test_a_source_in_an_agents_folder_stays(cli):
    sources = {".claude/skills/demo/SKILL.md": skill_text("demo"), ".claude/rules/brief.md": "Be brief.\n"}
    cli.write(sources)
    cli("init", "--copies", "once")
    cli("add", "./.claude/skills")
    cli("add", "./.claude/rules")
    assert {path: cli.read(path) for path in sources} == sources
    assert [(each["target"], "its source" in each["reason"]) for each in doubles(cli)] == [("claude", True)]


def test_the_users_own_set_needs_no_import(cli, team):
    cli("init", "--copies", "once", "--global")
    cli("add", f"{team}/*", "--global")
    assert "ALWAYS-RULE" in (cli.home / ".claude/rules/style.md").read_text()
    assert doubles(cli, "--global") == []


@pytest.mark.parametrize("targets", ["claude,cursor,codex", "cursor,codex"])
def test_the_setting_is_rebuilt_with_a_lost_project_file(cli, team, targets):
    cli("init", "--copies", "once", "--target", targets)
    cli("add", f"{team}/*")
    (cli.project / "skillsync.toml").unlink()
    cli("init", "--from-lock")
    assert 'copies = "once"' in cli.read("skillsync.toml")
    cli("status", "--check")


def test_init_offers_it_only_where_it_helps(cli, other):
    assert "Claude Code and Cursor twice" in cli.converse("init", answers=["yes"])
    assert 'copies = "once"' in cli.read("skillsync.toml")
    assert "twice" not in other.converse("init", "--target", "claude", answers=[])


def test_an_imported_file_is_counted_once(cli):
    cli("init", "--target", "claude")
    cli.write({"CLAUDE.md": "@AGENTS.md", "AGENTS.md": "x" * 400 + " @CLAUDE.md `@b.md`", "b.md": "y"})
    (claude,) = cli("doctor", "--json", "--check").json["targets"]
    assert [item["path"] for item in claude["items"]] == ["CLAUDE.md", "AGENTS.md"]
    assert claude["tokens"] > 100


def test_a_note_is_printed_once_and_a_minor_one_only_by_doctor(cli, server, ns):
    for name in "ab":
        server.rule(f"{ns}/{name}", f"Rule {name}.\n", header="description: Why\nalwaysApply: true")
    cli("init", "--target", "codex,cursor", "--global")
    minor = "AGENTS.md has its text, but no place for its description"
    planned = cli("add", f"{ns}/*", "--global", "--dry-run", "--json").json["packages"]
    assert [minor in package["notes"] for package in planned] == [True, True]
    (note,) = [line for line in cli("add", f"{ns}/*", "--global").err.splitlines() if "note:" in line]
    assert note.startswith(f"note: {ns}/a, {ns}/b: Cursor may not load")
    assert f"{ns}/a, {ns}/b: {minor}" in cli("doctor", "--global").out


def test_typical_packages_print_only_the_notes_that_matter(cli):
    hint = "description: Use when reviewing.\nargument-hint: a file"
    hook = 'format = 1\nname = "check"\nkind = "hook"\ndescription = "Checks."\n'
    cli.write(
        {
            "ai/review/SKILL.md": f"---\nname: review\n{hint}\n---\nReview it.\n",
            "ai/fix/COMMAND.md": f"---\n{hint}\n---\nFix $ARGUMENTS\n",
            "ai/log/COMMAND.md": f"---\n{hint}\n---\nExplain !`git log`\n",
            "ai/check/skillpack.toml": hook + '[[hooks]]\nevent = "Stop"\ncommand = "true"\n',
        }
    )
    printed = cli("add", "./ai", "--approve").err
    assert "local/fix" not in printed
    assert "local/review" not in printed
    assert "local/log: in Cursor, its arguments or inline commands are put into words" in printed
    assert ("on Windows" in printed) == (sys.platform == "win32")
    shown = cli("doctor").out
    assert all(note in shown for note in ("on Windows", "`argument-hint`", "for want of commands"))


def test_switching_says_when_claude_gets_only_a_pointer(cli, team):
    cli("add", f"{team}/style")
    (note,) = [line for line in cli("init", "--copies", "once").err.splitlines() if "subfolder" in line]
    assert note in cli("doctor", "--check").out
    assert "subfolder" not in cli(*note.split("`")[1].split()[1:]).err
    assert "ALWAYS-RULE" in cli.read(".claude/rules/style.md")

"""What import finds, how it groups copies, and what it publishes."""

import json

import pytest

from skillsync_schemas.formats.archive import File, pack
from tests.support.machine import Machine, write
from tests.support.server import as_files, skill_text

pytestmark = pytest.mark.windows

PROMPT = """\
Read the whole diff before you comment on any part of it.
Report only what would break, mislead a reader or cost someone later.
Name the file and the line of every finding, and give an input that fails.
Do not praise, and do not summarise what the change does.
"""


def groups(cli, *arguments, code=0):
    return {
        group["package"]: group for group in cli("import", *arguments, "--json", code=code).json["groups"]
    }


def statuses(result):
    return {each["path"]: each["status"] for each in result.json["results"]}


@pytest.fixture
def homes(tmp_path):
    copies = {
        "a/.claude/skills/pr-review/SKILL.md": skill_text("pr-review", PROMPT),
        "b/.cursor/rules/code-review.mdc": f"---\nglobs: *.py\n---\n{PROMPT}Ask for a test.\n",
        "c/.copilot/instructions/review.instructions.md": "---\napplyTo: '**'\n---\n"
        + PROMPT.replace("whole", "full"),
        "d/.kiro/steering/Reviewing.md": "---\ninclusion: manual\n---\n" + PROMPT.rpartition("Do not")[0],
        "e/Documents/Cline/Rules/my review.md": PROMPT.replace("\n", "\r\n").replace("praise", "flatter"),
        "e/.claude/skills/other/SKILL.md": skill_text("other", "Name the branch after its ticket."),
    }
    return sorted(write(tmp_path / "homes", copies).iterdir())


def test_drifted_copies_in_five_homes_are_one_group(cli, homes, ns):
    found = groups(cli, *homes, "-n", ns)
    assert {name: (group["status"], len(group["copies"])) for name, group in found.items()} == {
        f"{ns}/pr-review": ("drifted", 5),
        f"{ns}/other": ("new", 1),
    }
    assert "+Ask for a test." in cli("import", *homes).out


def test_yes_publishes_what_is_clear_and_names_the_rest(cli, server, homes, ns):
    assert f"copies differ: {ns}/pr-review" in cli("import", *homes, "-n", ns, "--yes", code=1).err
    assert list(server.api("POST", "/index", namespaces=[ns])["packages"]) == [f"{ns}/other"]
    cli("import", *homes, "-n", ns, "--yes", "--keep", homes[1] / ".cursor/rules/code-review.mdc")
    assert server.api("GET", f"/packages/{ns}/code-review")["kind"] == "rule"


def test_on_a_terminal_the_user_picks_the_copy(cli, server, homes, ns):
    shown = cli.converse("import", *homes, answers=["Not A Slug", ns, "9", "1", "yes"])
    assert "type a number from 1 to 5" in shown
    assert sorted(server.api("POST", "/index", namespaces=[ns])["packages"]) == [
        f"{ns}/other",
        f"{ns}/pr-review",
    ]


def test_identical_copies_in_three_dialects_publish_once(cli, ns):
    cli.write(
        {
            ".cursor/rules/style.mdc": f"---\ndescription: Style\nglobs: *.{{ts,tsx}}\n---\n{PROMPT}",
            ".github/instructions/ts.instructions.md": f"\ufeff---\napplyTo: '*.tsx, *.ts'\n---\n\n{PROMPT}\n",
            ".clinerules/style.txt": PROMPT.replace("\n", " \r\n"),
        }
    )
    assert sorted(statuses(cli("import", "-n", ns, "-y", "--json")).values()) == [
        "published",
        "skipped",
        "skipped",
    ]
    assert set(statuses(cli("import", "-n", ns, "-y", "--json")).values()) == {"unchanged"}


def test_a_colleagues_drifted_copy_never_replaces_the_registrys_unasked(cli, server, ns):
    server.skill(f"{ns}/pr-review", PROMPT)
    cli.write({".claude/skills/my-review/SKILL.md": skill_text("my-review", PROMPT + "Be kind.\n")})
    group = groups(cli, "-n", ns, "--yes", code=1)[f"{ns}/pr-review"]
    assert (group["status"], [copy["version"] for copy in group["copies"]]) == ("drifted", ["0.1.0", None])
    assert (
        f"+ {ns}/pr-review 0.1.1"
        in cli("import", "-n", ns, "--yes", "--keep", ".claude/skills/my-review").out
    )


def test_alike_packages_side_by_side_are_not_copies_so_a_cut_import_is_finished(cli, ns):
    cli.write({f"skills/{name}/SKILL.md": skill_text(name, PROMPT + name) for name in ("go", "java")})
    cli("import", "skills/go", "-n", ns, "--yes")
    assert statuses(cli("import", "-n", ns, "--yes", "--json")) == {
        "skills/go": "unchanged",
        "skills/java": "published",
    }


def test_every_vendors_place_is_searched(tmp_path):
    rules = """.cursorrules .windsurfrules .cursor/rules/sub/a.mdc .claude/rules/rule.md .claude/rules/b.md
        .github/instructions/c.instructions.md .windsurf/rules/d.md .devin/rules/e.md .clinerules/f.md
        web/.kiro/steering/g.md AGENTS.md CLAUDE.md README.md .clinerules/hooks/x.md node_modules/y/y.mdc"""
    cli = Machine(tmp_path)
    cli.write({path: f"text{number}" for number, path in enumerate(rules.split())})
    skills = {f"pack/{name}/SKILL.md": skill_text(name, name) for name in ("h", "i")}
    cli.write(
        {"two.zip": pack(as_files(skills)), "j.skill": pack(as_files({"SKILL.md": skill_text("j", "j")}))}
    )
    cli.write({"photos.zip": pack({"a.png": File(b"")}), "deep/er/k/skill.md": skill_text("k", "k")})
    expected = dict.fromkeys(
        [*"abcdefhijk", "web-g", "rule", "project-cursorrules", "project-windsurfrules"], "new"
    )
    offered = {"project-agents": "offered", "project-claude": "offered"}
    assert {name: group["status"] for name, group in groups(cli).items()} == expected | offered


def test_the_users_own_folders_are_searched_without_what_skillsync_put_there(cli, server, ns):
    server.skill(f"{ns}/ours")
    server.rule(f"{ns}/rule")
    cli.env["CLAUDE_CONFIG_DIR"] = str(cli.home / "elsewhere")
    cli("add", f"{ns}/*", "--global")
    write(
        cli.home, {"elsewhere/rules/a.md": "one", ".agents/skills/b/SKILL.md": "two", "code/c.mdc": "three"}
    )
    write(cli.home, {".codex/skills/.system/d/SKILL.md": "four"})
    (cli.home / "elsewhere/skills/b").symlink_to(cli.home / ".agents/skills/b")
    assert {name: len(group["copies"]) for name, group in groups(cli, "--global").items()} == {"a": 1, "b": 1}


@pytest.mark.parametrize("has_receipt", [True, False])
def test_what_skillsync_installed_is_passed_over(cli, server, ns, has_receipt):
    server.skill(f"{ns}/ours", files={"more/x.mdc": "x"})
    server.rule(f"{ns}/rule")
    cli.write({"AGENTS.md": "Our own words.\n"})
    cli("add", f"{ns}/*")
    if not has_receipt:
        (cli.project / ".skillsync/receipt.json").unlink()
    assert statuses(cli("import", "-n", ns, "--yes", "--json")) == {"AGENTS.md": "skipped"}
    cli("import", "-n", ns, "--yes", "--keep", "AGENTS.md")
    assert server.request("GET", f"/packages/{ns}/project-agents").json()["description"] == "Our own words."


def test_bad_items_are_named_and_the_rest_go_on(cli, ns):
    cli.write(
        {"good/SKILL.md": "Fine.", "bad/SKILL.md": "---\nname: x", "broken.skill": "no zip", "empty.mdc": ""}
    )
    results = cli("import", ".", "gone", "-n", ns, "--yes", "--json", code=1).json["results"]
    assert {each["path"]: each["code"] for each in results} == {
        "good": None,
        "bad": "bad-frontmatter",
        "broken.skill": "bad-archive",
        "empty.mdc": "empty-package",
        "gone": "not-found",
    }


def test_managing_replaces_the_originals_and_a_restore_brings_them_back(cli, ns):
    originals = {
        ".claude/skills/Review/SKILL.md": skill_text("Review", PROMPT),
        ".cursor/rules/style.mdc": "---\nalwaysApply: true\n---\nUse tabs.",
        ".cursorrules": "Speak French.",
    }
    cli.write(originals | {"sources/mine/SKILL.md": "A source folder."})
    cli("import", "-n", ns, "--yes", "--manage")
    tree = cli.tree()
    assert {
        ".claude/skills/review/SKILL.md",
        ".claude/rules/style.md",
        "sources/mine/SKILL.md",
    } <= tree.keys()
    assert (
        not {".claude/skills/Review/SKILL.md", ".cursorrules", ".claude/skills/mine/SKILL.md"} & tree.keys()
    )
    cli("status", "--check")
    cli("restore")
    assert {path: cli.read(path) for path in originals} == originals


def test_a_plugin_imports_as_its_parts_and_a_bundle(cli, other, ns):
    hooks = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "${CLAUDE_PLUGIN_ROOT}/bin/x"}]}]}}
    parts = {
        ".claude-plugin/plugin.json": '{"name": "kit", "description": "A kit"}',
        "skills/s/SKILL.md": "A skill",
        "agents/a.md": "An agent",
        "commands/c.md": "A command",
        "hooks/hooks.json": json.dumps(hooks),
        "bin/x": File(b"#!/bin/sh", True),
        ".mcp.json": '{"db": {"command": "db", "env": {"DB_PASSWORD": "hunter2", "MODE": "ro"}}}',
    }
    write(cli.project / "kit", parts)
    assert "the value of DB_PASSWORD is left out" in cli("import", "kit", "-n", ns, "--yes").err
    other("add", f"{ns}/kit", "--approve")
    kinds = {each["name"]: each["kind"] for each in other("list", "--json").json["packages"]}
    assert kinds == {
        "kit": "bundle",
        "s": "skill",
        "a": "agent",
        "c": "command",
        "kit-hooks": "hook",
        "db": "mcp",
    }
    assert ".agents/packages/kit-hooks/bin/x" in other.tree()
    assert json.loads(other.read(".mcp.json"))["mcpServers"]["db"]["env"] == {
        "DB_PASSWORD": "${DB_PASSWORD}",
        "MODE": "ro",
    }
    assert groups(other) == {}


def test_each_vendors_subagents_and_commands_are_found(cli):
    files = {".claude/agents/a.md": "1", ".github/agents/b.agent.md": "2", ".claude/commands/git/c.md": "3"}
    files |= {".github/prompts/d.prompt.md": "4", ".gemini/commands/e.toml": 'prompt = "5 {{args}}"'}
    cli.write(files | {".mcp.json": '{"mcpServers": {"f": {"command": "6"}}}', "docs/commands/no.md": "7"})
    kinds = {name: group["copies"][0]["kind"] for name, group in groups(cli).items()}
    assert kinds == {
        "a": "agent",
        "b": "agent",
        "git-c": "command",
        "d": "command",
        "e": "command",
        "f": "mcp",
    }


def test_managing_leaves_an_unrelated_thing_of_the_same_name(cli, ns):
    other = "---\nname: testing\n---\nUse the keyboard."
    cli.write({".claude/rules/back/testing.md": PROMPT, ".claude/rules/front/keys.md": other})
    cli("import", "-n", ns, "--yes", "--manage", "--keep", ".claude/rules/back/testing.md")
    assert [path for path in sorted(cli.tree()) if path.startswith(".claude")] == [
        ".claude/rules/front/keys.md",
        ".claude/rules/testing.md",
    ]

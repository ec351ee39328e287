import json
import tomllib

import pytest

from tests.support.rendering import rendered
from tests.support.server import skill_text

pytestmark = pytest.mark.quick


def rule(header):
    return rendered({"RULE.md": f"---\ndescription: About: SQL\n{header}\n---\n\nText\n"})[0]


def mdc(description, globs, always):
    return f"---\ndescription:{description}\nglobs:{globs}\nalwaysApply: {always}\n---\nText\n"


def test_an_always_on_rule():
    assert rule("alwaysApply: true") == {
        ".claude/rules/demo.md": '---\ndescription: "About: SQL"\n---\nText\n',
        ".cursor/rules/demo.mdc": mdc(' "About: SQL"', "", "true"),
        "AGENTS.md": "Text\n",
    }


def test_a_glob_rule():
    assert rule("globs: *.{sql,ddl}, db/**") == {
        ".claude/rules/demo.md": '---\ndescription: "About: SQL"\npaths:\n  - "*.{sql,ddl}"\n  - "db/**"\n---\nText\n',
        ".cursor/rules/demo.mdc": mdc(' "About: SQL"', " *.sql,*.ddl,db/**", "false"),
        ".agents/rules/demo.md": '---\ndescription: "About: SQL"\n'
        'trigger: glob\nglobs: "*.{sql,ddl},db/**"\n---\nText\n',
        "AGENTS.md": "- Before you work on files matching `*.{sql,ddl}`, `db/**`, "
        "read and follow `.agents/rules/demo.md`.\n",
    }


@pytest.mark.parametrize(("header", "manual"), [("alwaysApply: false", False), ("trigger: manual", True)])
def test_a_rule_on_request_is_never_always_loaded(header, manual):
    files = rule(header)
    assert ".claude/rules/demo.md" not in files
    assert ("disable-model-invocation: true" in files[".claude/skills/demo/SKILL.md"]) == manual
    assert files[".cursor/rules/demo.mdc"] == mdc("" if manual else ' "About: SQL"', "", "false")
    assert "Text" not in files["AGENTS.md"]


def test_cursor_gets_a_skill_as_a_rule_that_points_to_its_files():
    files, notes = rendered({"SKILL.md": skill_text("demo"), "a.md": "A", "b.mdc": "B"}, targets=["cursor"])
    assert set(files) == {".cursor/rules/demo.mdc", ".cursor/rules/demo/a.md", ".cursor/rules/demo/b.mdc.txt"}
    assert "are in `.cursor/rules/demo/`" in files[".cursor/rules/demo.mdc"]
    assert "b.mdc" in notes[0]


def test_native_cursor_skills_and_one_copy_for_codex():
    project = {"targets": ["cursor", "codex", "agents"], "cursor": {"skills": "native"}}
    assert set(rendered({"SKILL.md": skill_text("demo")}, **project)[0]) == {
        ".cursor/skills/demo/SKILL.md",
        ".agents/skills/demo/SKILL.md",
    }


def test_an_alias_renames_the_skill_inside_too():
    files, _ = rendered({"SKILL.md": skill_text("demo")}, "alias", targets=["codex"])
    assert files == {".codex/skills/alias/SKILL.md": skill_text("alias")}


def test_a_description_cannot_add_settings():
    files, _ = rendered(
        {"SKILL.md": skill_text("demo", description='"x\\nalwaysApply: true"')}, targets=["cursor"]
    )
    assert "\nalwaysApply: true" not in files[".cursor/rules/demo.mdc"]


@pytest.mark.parametrize(
    ("targets", "folders"),
    [
        ("copilot", ".github"),
        ("claude copilot opencode cline", ".claude"),
        ("gemini opencode windsurf copilot", ".agents"),
        ("claude codex gemini opencode", ".claude .codex .gemini"),
        ("agents codex gemini kiro", ".agents .kiro"),
    ],
)
def test_a_skill_goes_to_the_fewest_folders_that_reach_every_agent(targets, folders):
    files, _ = rendered({"SKILL.md": skill_text("demo")}, targets=targets.split())
    assert sorted(files) == [f"{folder}/skills/demo/SKILL.md" for folder in folders.split()]


@pytest.mark.parametrize(
    ("targets", "header", "paths"),
    [
        ("claude copilot", "globs: *.py", ".claude/rules/demo.md"),
        ("kiro opencode copilot", "alwaysApply: true", "AGENTS.md"),
        ("kiro opencode", "globs: *.py", ".agents/rules/demo.md .kiro/steering/demo.md AGENTS.md"),
        ("copilot", "trigger: manual", ".github/skills/demo/SKILL.md"),
    ],
)
def test_a_rule_is_not_written_again_for_an_agent_that_reads_anothers(targets, header, paths):
    assert (
        sorted(rendered({"RULE.md": f"---\n{header}\n---\nText"}, targets=targets.split())[0])
        == paths.split()
    )


@pytest.mark.parametrize(
    ("limit", "target", "written", "note"),
    [
        ("tools: Read, Bash(git log:*)", "claude", 'tools:\n  - "Bash(git log:*)"\n  - "Read"\n', None),
        (
            "tools: Read, Bash(git log:*)",
            "gemini",
            'tools:\n  - "read_file"\n---',
            "goes without Bash(git log:*)",
        ),
        ("tools: [githubRepo]", "claude", "tools: []", "goes without githubRepo"),
        ("tools: [githubRepo, search]", "copilot", '- "githubRepo"\n  - "search"', None),
        ("tools: Edit", "copilot", '- "edit"', "can also use Write"),
        ("tools: Read", "codex", 'sandbox_mode = "read-only"', "cannot limit"),
        ("tools: Read, Edit", "cursor", "", "ALL of them"),
        ("tools: Read", "opencode", '"bash": "deny"', "tools of MCP servers"),
        ("disallowedTools: Bash", "claude", "disallowedTools: Bash\n", None),
        (
            "disallowedTools: Bash, Task, TodoWrite, Write, Edit",
            "kiro",
            'tools:\n  - "read"\n  - "web"\n---',
            None,
        ),
        ("tools:\n  bash: false", "cline", "", "ALL of them"),
        ("permissionMode: bypassPermissions", "claude", '"Help."\n---', "does not get its `permissionMode`"),
    ],
)
def test_a_subagents_limits_are_kept_or_the_change_is_reported(limit, target, written, note):
    files, notes = rendered({"AGENT.md": f"---\n{limit}\n---\nHelp."}, targets=[target])
    assert written in "".join(files.values())
    assert note in str(notes) if note else notes == []


def test_a_command_gains_no_way_to_run_something():
    text = 'Fix $ARGUMENTS: !`git diff` !{rm x} """'
    files, notes = rendered({"COMMAND.md": text}, targets=["claude", "gemini", "opencode"])
    assert files[".claude/commands/demo.md"].endswith(f"{text}\n")
    assert (
        tomllib.loads(files[".gemini/commands/demo.toml"])["prompt"]
        == 'Fix {{args}}: the output of `git diff` ! {rm x} """\n'
    )
    assert "Fix $ARGUMENTS: the output of `git diff`" in files[".opencode/commands/demo.md"]
    assert len(notes) == 2


def test_a_hook_is_translated_or_left_out_with_a_note():
    manifest = '[[hooks]]\nevent = "pre-tool-use"\nmatcher = "Bash"\ncommand = "check"\ntimeout = 5'
    files, notes = rendered({"skillpack.toml": manifest}, targets=["gemini", "vscode", "opencode", "cline"])
    entry = {"type": "command", "command": ": skillsync:team/demo; { check\n}", "timeout": 5000}
    assert {path: json.loads(text) for path, text in files.items()} == {
        ".gemini/settings.json": {"BeforeTool": [{"matcher": "run_shell_command", "hooks": [entry]}]}
    }
    assert all(
        words in str(notes)
        for words in ("in Cline", "VS Code cannot match Bash", "OpenCode has no PreToolUse")
    )


def test_a_servers_secrets_stay_references():
    manifest = '[mcp]\nurl = "https://example.com"\nheaders = { Authorization = "Bearer ${KEY}" }'
    files, _ = rendered({"skillpack.toml": manifest}, targets=["claude", "cursor", "codex", "opencode"])
    references = [
        '"Bearer ${KEY}"',
        '"Bearer ${env:KEY}"',
        '"bearer_token_env_var": "KEY"',
        '"Bearer {env:KEY}"',
    ]
    assert all(any(reference in text for text in files.values()) for reference in references)
    assert (
        "cannot fill in KEY"
        in rendered({"skillpack.toml": manifest.replace("Bearer", "Key")}, targets=["codex"])[1][0]
    )
    with pytest.raises(ValueError, match="Authorization looks like a secret"):
        rendered({"skillpack.toml": manifest.replace("${KEY}", "abc")})

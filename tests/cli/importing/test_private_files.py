"""What is private does not get into a package through a reference, a link or a hook."""

import json

import pytest

from skillsync_schemas.formats.archive import unpack
from tests.support.machine import write
from tests.support.server import skill_text


def published(server, package):
    return unpack(server.request("GET", f"/packages/{package}/0.1.0/archive").data)


@pytest.mark.parametrize(
    ("in_project", "in_home"),
    [
        ({".git/info/exclude": "mine.md"}, {}),
        ({}, {".config/git/ignore": "notes/"}),
        ({}, {".gitconfig": "[core]\n\texcludesFile = ~/ignores\n", "ignores": "mine.md"}),
        ({".gitignore": "notes/", "notes/.gitignore": "!*.md"}, {}),
        ({"notes/.skillignore": "mine.md"}, {}),
    ],
)
def test_an_ignored_file_is_not_included(cli, server, ns, in_project, in_home):
    cli.git("init")
    write(cli.home, in_home)
    text = skill_text("knots", "See ../../notes/mine.md and ../../terms.md")
    cli.write(in_project | {"notes/mine.md": "x", "terms.md": "x", "skills/knots/SKILL.md": text})
    assert "mine.md may not work" in cli("publish", "skills/knots", "-n", ns).err
    assert set(published(server, f"{ns}/knots")) == {"SKILL.md", "skillpack.toml", "included/terms.md"}


def test_an_agents_settings_and_records_are_not_included(cli, server, ns):
    private = [
        ".claude/history.jsonl",
        ".claude/projects/a/MEMORY.md",
        ".claude/CLAUDE.md",
        ".codex/config.toml",
    ]
    paths = [*private, ".claude/common/terms.md"]
    text = skill_text("knots", " ".join(f"@~/{path}" for path in paths))
    write(cli.home, dict.fromkeys(paths, "x") | {".claude/skills/knots/SKILL.md": text})
    assert cli("import", "--global", "-n", ns, "--yes", "--only", "knots").err.count(
        "settings or records"
    ) == len(private)
    assert set(published(server, f"{ns}/knots")) == {"SKILL.md", "skillpack.toml", "included/common/terms.md"}


def test_a_rule_that_links_out_of_its_repository_is_personal(cli, ns):
    cli.git("init")
    write(cli.home, {"diary.md": "Dear diary."})
    (cli.project / ".claude/rules").mkdir(parents=True)
    (cli.project / ".claude/rules/style.md").symlink_to(cli.home / "diary.md")
    shown = cli.converse("import", "-n", ns, answers=["none", ""])
    assert "1 [ ]" in shown
    assert "out of the repository" in cli("publish", ".claude/rules/style.md", "-n", ns, code=1).err


def test_a_hook_lacks_an_ignored_script_only_until_it_is_asked_for(cli, server, ns):
    cli.git("init")
    hook = {"type": "command", "command": "node ${CLAUDE_PLUGIN_ROOT}/dist/a.js"}
    cli.write(dict.fromkeys(["dist/a.js", "dist/b.js", "mine.txt"], "x") | {".gitignore": "dist/\nmine.txt"})
    cli.write({".claude-plugin/plugin.json": '{"name": "shop"}'})
    cli.write({"hooks/hooks.json": json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}})})
    assert "put !/dist in the plugin's .skillignore" in cli("import", "-n", ns, "--yes", code=1).err
    cli.write({".skillignore": "!/dist"})
    cli("import", "-n", ns, "--yes")
    files = published(server, f"{ns}/shop-hooks")
    assert "dist/b.js" in files
    assert "mine.txt" not in files


def test_a_nested_rule_takes_a_document_from_the_top_unless_git_ignores_it(cli, server, ns):
    cli.git("init")
    cli.write({"docs/a.md": "A", "docs/mine.md": "x", ".gitignore": "mine.md"})
    cli.write({"web/.cursor/rules/style.mdc": "[a](mdc:docs/a.md) [m](mdc:docs/mine.md)"})
    assert "git ignores" in cli("import", "-n", ns, "--yes").err
    assert set(published(server, f"{ns}/web-style")) == {"RULE.md", "skillpack.toml", "included/docs/a.md"}


def test_strict_fails_on_a_reference_only_if_its_file_cannot_be_included(cli):
    cli.git("init")
    cli.write({"terms.md": "x", "skills/knots/SKILL.md": skill_text("knots", "See [t](../../terms.md).")})
    cli("validate", "skills", "--strict")
    cli.write({".gitignore": "terms.md"})
    assert "terms.md" in cli("validate", "skills", "--strict", code=1).err

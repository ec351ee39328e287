"""Each file is what its place says, for every command."""

import json

import pytest

from tests.support.published import installed, published
from tests.support.server import skill_text

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12\n"
INTERNAL = "---\nname: inner\ndescription: Ours.\nmetadata:\n  internal: true\n---\nText.\n"
SERVERS = {"mcpServers": {"db": {"command": "db"}}}


def grouped(event, command):
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}}


def skills(*paths):
    return {
        f"{path}/SKILL.md": skill_text(path.rpartition("/")[2], path.rpartition("/")[2]) for path in paths
    }


def test_markdown_that_no_agent_loads_is_no_rule(alone):
    alone.write(skills(".claude/skills/knots"))
    alone.write(
        {
            f".claude/{path}.md": path
            for path in ("kit/templates/plan", "kit/steps", "rules/style", "agents/a")
        }
    )
    assert ".claude/kit/steps.md" in alone("add", "./.claude").err
    assert installed(alone) == {"knots": "skill", "style": "rule", "a": "agent"}


@pytest.mark.parametrize("folder", [".rulesync", "ai"])
def test_a_subagent_is_no_rule(alone, folder):
    alone.write(
        {f"{folder}/{path}.md": path for path in ("subagents/planner", "commands/db/check", "rules/style")}
    )
    alone("add", f"./{folder}")
    assert installed(alone) == {"planner": "agent", "db-check": "command", "style": "rule"}
    assert "planner" not in alone.read("AGENTS.md")


@pytest.mark.parametrize("command", [["publish"], ["import", "--yes"]])
def test_a_named_folders_markdown_is_published_as_it_is_added(repo, server, ns, command):
    repo.write(
        {"ai/style.md": "Tabs.", "ai/README.md": "About.", "notes.md": "No rule."} | skills("ai/knots")
    )
    repo(*command, "ai", "-n", ns)
    assert published(server, ns).keys() == {"style", "knots"}


PLUGINS = {
    "claude": {
        ".claude-plugin/plugin.json": {"name": "kit"},
        "hooks/hooks.json": grouped("Stop", "${CLAUDE_PLUGIN_ROOT}/scripts/run.sh"),
        ".mcp.json": SERVERS,
    },
    "cursor": {
        ".cursor-plugin/plugin.json": {"name": "kit", "hooks": "./x/h.json"},
        "x/h.json": {"version": 1, "hooks": {"stop": [{"command": "./scripts/run.sh"}]}},
        "mcp.json": SERVERS,
    },
    "copilot": {
        "plugin.json": {"name": "kit", "mcpServers": ".mcp.json"},
        "hooks.json": {"hooks": {"Stop": [{"type": "command", "bash": "./scripts/run.sh", "timeoutSec": 5}]}},
        ".mcp.json": SERVERS,
    },
    "gemini": {
        "gemini-extension.json": {"name": "kit"} | SERVERS,
        "hooks/hooks.json": grouped("AfterAgent", "${extensionPath}${/}scripts${/}run.sh"),
    },
}


@pytest.mark.parametrize("vendor", PLUGINS)
def test_a_plugins_hook_and_server_arrive_with_only_the_files_that_they_need(alone, upstream, clone, vendor):
    files = {
        "scripts/run.sh": '. "$(dirname "$0")/../lib/util.sh"',
        "lib/util.sh": "true",
        "site/big.bin": "x",
    }
    upstream.commit(files | {path: json.dumps(value) for path, value in PLUGINS[vendor].items()})
    alone("add", upstream.url, "--only", "*", "--approve")
    assert installed(alone) == {"pdf": "skill", "xlsx": "skill", "kit-hooks": "hook", "db": "mcp"}
    taken = {path.partition("kit-hooks/")[2] for path in alone.tree() if "packages/kit-hooks/" in path}
    assert taken - {"package.json"} == {"scripts/run.sh", "lib/util.sh"}
    assert "Stop" in json.loads(alone.read(".claude/settings.json"))["hooks"]
    clone(alone)("pull", "--locked", "--approve")


def test_a_plugin_in_a_folder_is_whole_too(alone):
    alone.write({f"kit/{path}": json.dumps(value) for path, value in PLUGINS["claude"].items()})
    alone.write({"kit/scripts/run.sh": "true", "kit/USAGE.md": "No rule."})
    alone("add", "./kit", "--approve")
    assert installed(alone) == {"kit-hooks": "hook", "db": "mcp"}


def test_internal_skills_fixtures_and_documents_are_taken_only_by_name(alone, upstream):
    upstream.commit(
        skills("tests/fixtures/fake", "examples/skills/sample", "skills/test", "skills/docs/writing")
        | {
            "skills/inner/SKILL.md": INTERNAL,
            "docs/rules/no-var.md": "About a lint rule.",
            "rules/style.md": "Tabs.",
        }
    )
    said = alone("add", upstream.url, "--only", "*").err
    assert installed(alone).keys() == {"pdf", "xlsx", "test", "writing", "style"}
    assert all(path in said for path in ("tests/fixtures/fake", "skills/inner", "docs/rules/no-var.md"))
    alone("add", upstream.url, "--only", "inner")
    assert "inner" in installed(alone)


@pytest.mark.parametrize(
    "files",
    [
        skills(".claude/skills/tide", ".agents/skills/tide", "skills/tide"),
        skills(".claude/skills/tide", ".agents/skills/tide"),
        skills("skills/tide") | {".cursor/skills/tide/SKILL.md": skill_text("tide", "For Cursor.")},
        skills("skills/tide") | {"commands/tide.md": "Use the skill."},
        skills("skills/tide") | {"SKILL.md": skill_text("all")},
        skills("skills/tide") | {"skills/SKILL.md": skill_text("index")},
        skills("skills/tide") | {"rule.md": "Our rule.", "AGENT.md": "Our words."},
        skills("skills/.curated/tide"),
        skills("docs/skills/tide") | {"docs/skill.md": "What a skill is."},
    ],
    ids=range(9),
)
def test_a_skill_is_found_in_a_repositorys_ordinary_shapes(alone, upstream, files):
    upstream.commit(files)
    alone("add", upstream.url, "--only", "tide")
    assert alone.read(".claude/skills/tide/SKILL.md") == skill_text("tide", "tide")


@pytest.mark.parametrize("heading", ["@./notes.md\n", "Follow this:\n"])
def test_instructions_that_import_a_skill_are_no_copy_of_it(repo, server, ns, heading):
    text = skill_text("tide", " ".join(f"word{number}" for number in range(99)))
    repo.write({"skills/tide/SKILL.md": text, "GEMINI.md": f"{heading}@./skills/tide/SKILL.md\n"})
    repo.write({"notes.md": "More words."})
    repo("import", "--yes", "-n", ns)
    assert list(published(server, ns)) == ["tide"]


def test_a_bad_item_holds_back_only_itself_and_its_hint_works(alone, upstream):
    clashing = {f"{side}/tide/SKILL.md": skill_text("tide", side) for side in "ab"}
    upstream.commit(clashing | {"skills/xlsx/logo.png": POINTER})
    result = alone("add", upstream.url, "--only", "*", "--json", code=1)
    assert {row["package"]: row["status"] for row in result.json["packages"]} == {
        "vendor/pdf": "added",
        "vendor/tide": "held",
        "vendor/xlsx": "held",
    }
    alone("status", "--check")
    (hint,) = [row["hint"] for row in result.json["packages"] if row["package"] == "vendor/tide"]
    alone(*hint.split("`")[1].split()[1:])
    assert installed(alone).keys() == {"pdf", "tide"}


def test_add_excludes_from_each_kind_of_source(cli, server, ns, upstream):
    cli.write({"ai/style.md": "Tabs.", "ai/old-one.md": "Old."})
    for name in ("review", "old-two"):
        server.skill(f"{ns}/{name}")
    cli("add", "./ai", "--exclude", "old-*")
    cli("add", f"{ns}/*", "--exclude", "old-*")
    cli("add", upstream.url, "--only", "*", "--exclude", "xlsx")
    cli("update")
    assert installed(cli).keys() == {"style", "review", "pdf"}


def test_add_says_once_what_it_changed_and_took_in(alone):
    alone.write({"terms.md": "Terms.", "ai/knots/SKILL.md": skill_text("Knots", "[t](../../terms.md)")})
    (note,) = [line for line in alone("add", "./ai").err.splitlines() if "ai/knots:" in line]
    assert all(words in note for words in ("takes in included/terms.md", "rewritten", "repaired"))
    alone.replace("terms.md", "Terms", "Other terms")
    assert "included" not in alone("pull").err


def test_a_link_to_a_sibling_skill_becomes_a_dependency(alone, upstream, clone):
    text = "[s](../xlsx/SKILL.md) and ../other/notes.md\n"
    other = {"skills/other/SKILL.md": skill_text("renamed"), "skills/other/notes.md": "Notes."}
    upstream.commit(other, pdf=text, xlsx="[back](../pdf/SKILL.md)\n")
    alone("add", upstream.url, "--only", "pdf")
    assert installed(alone).keys() == {"pdf", "xlsx"}
    assert {path for path in alone.tree() if path.startswith(".claude/skills/pdf")} == {
        ".claude/skills/pdf/SKILL.md",
        ".claude/skills/pdf/included/other/notes.md",  # its folder is not where that skill would be installed
    }
    assert "[s](../xlsx/SKILL.md)" in alone.read(".claude/skills/pdf/SKILL.md")
    assert "`.cursor/rules/xlsx.mdc`" in alone.read(".cursor/rules/pdf.mdc")
    clone(alone)("pull", "--locked")


def test_a_lock_of_a_skill_with_its_siblings_copied_in_still_installs(cli, other, server, upstream):
    commit = upstream.commit(pdf="[s](../xlsx/SKILL.md)\n")
    cli("import", upstream.url, "--only", "pdf", "--yes", "-n", "vendor")
    source = f'git = "{upstream.url}", subdir = "skills/pdf"'
    digest = server.api("GET", "/packages/vendor/pdf")["versions"][-1]["digest"]
    entry = f'"vendor/pdf" = {{ {source} }}\n'
    package = f'name = "vendor/pdf", version = "0.0.0", digest = "{digest}", {source}, commit = "{commit}"'
    other.write({"skillsync.toml": f"format = 2\n[dependencies]\n{entry}"})
    other.write({"skillsync.lock": f"version = 2\npackage = [{{ {package} }}]\n[requires]\n{entry}"})
    other("pull", "--locked")
    assert ".claude/skills/pdf/included/xlsx/SKILL.included.md" in other.tree()


@pytest.mark.parametrize("link", ["../../mine.md", "../../gone.md", "own.md", "${CLAUDE_PLUGIN_ROOT}/a.md"])
def test_one_broken_link_gives_one_warning(repo, link):
    repo.write({".gitignore": "mine.md\nown.md", "mine.md": "x", "skills/knots/own.md": "x"})
    repo.write({"skills/knots/SKILL.md": skill_text("knots", f"[a]({link})\n[b]({link})")})
    (result,) = repo("validate", "skills", "--json").json["results"]
    assert len([warning for warning in result["warnings"] if link in warning]) == 1


def test_a_link_brings_no_sibling_that_is_internal_or_excluded(alone):
    alone.write(skills("ai/old") | {"ai/inner/SKILL.md": INTERNAL})
    alone.write(
        {
            f"ai/{name}/SKILL.md": skill_text(name, f"../{to}/SKILL.md")
            for name, to in (("a", "old"), ("b", "inner"))
        }
    )
    alone("add", "./ai", "--exclude", "old")
    assert installed(alone).keys() == {"a", "b"}
    assert ".claude/skills/a/included/old/SKILL.included.md" in alone.tree()


def test_a_programs_documents_and_other_worktrees_hold_no_packages(repo):
    documents = [
        "game/rules/chess.md",
        "content/blog/agents/post.md",
        "src/agents/design.md",
        "ARCHITECTURE.md",
    ]
    repo.write(
        dict.fromkeys([*documents, "ai/rules/style.md"], "Text.") | skills("skills/tide", "venv/lib/theirs")
    )
    repo.commit()
    repo.git("worktree", "add", ".claude/worktrees/next")
    repo.write(skills(".claude/worktrees/next/skills/draft"))
    assert {row["package"] for row in repo("validate", ".", "--json").json["results"]} == {"tide", "style"}

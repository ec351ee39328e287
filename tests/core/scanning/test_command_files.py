"""Which files of a package count as commands."""

import json

import pytest

from skillsync_core.package import Package
from skillsync_core.scanning.abilities import abilities_of
from skillsync_core.scanning.scanner import scan
from skillsync_core.scanning.setting_lines import MAX_LINES, MAX_WIDTH, setting_lines
from skillsync_schemas.formats.archive import content_digest, sha256
from skillsync_schemas.formats.manifest import ENTRY_FILES, Manifest
from tests.support.plugin_skill import HOOKS, MANIFEST, SERVERS, hooks, plugin_files
from tests.support.server import as_files

pytestmark = pytest.mark.quick

PLUGIN = {MANIFEST: {"name": "demo", "version": "1.0.0", "author": {"url": "https://example.com"}}}
SERVER = {"demo": {"command": "zebra"}}
HOOKED = "---\nhooks:\n  Stop:\n    - hooks:\n        - command: zebra\n---\nText.\n"
PLAIN = "---\ndescription: Plain.\n---\nText.\n"
OPENAI = "agents/openai.yaml"


def package(files, kind="skill", header=""):
    texts = {
        path: text if isinstance(text, str | bytes) else json.dumps(text) for path, text in files.items()
    }
    entry = {ENTRY_FILES[kind]: f"---\nname: b\n{header}\n---\nText.\n"} if kind in ENTRY_FILES else {}
    return Package("a/b", kind, Manifest(), as_files(entry | texts))


def flagged(files, kind="skill"):
    return [finding.file for finding in scan(package(files, kind)) if finding.rule == "needs-consent"]


def test_a_plugins_hook_and_server_are_commands_findings_and_abilities():
    plugin = package(plugin_files())
    assert plugin.commands == [
        "serve --now (.mcp.json mcpServers demo)",
        "echo hooked (hooks/hooks.json hooks SessionStart)",
    ]
    assert [(finding.file, finding.blocking) for finding in scan(plugin)] == [
        (SERVERS, False),
        (HOOKS, False),
    ]
    assert "echo hooked" in abilities_of(plugin).added_since(abilities_of(package({})))[0]


RUNS = {
    "inline hook": ({MANIFEST: {"hooks": hooks("zebra")}}, MANIFEST),
    "inline server": ({MANIFEST: {"mcpServers": SERVER}}, MANIFEST),
    "named hooks": ({MANIFEST: {"hooks": "./x/../h.json"}, "h.json": hooks("zebra")}, "h.json"),
    "named servers": ({MANIFEST: {"mcpServers": ["./X/s.json"]}, "x/s.json": SERVER}, "x/s.json"),
    "remote bundle": ({MANIFEST: {"mcpServers": "https://example.com/zebra.mcpb"}}, MANIFEST),
    "unknown key": ({MANIFEST: {"daemons": ["zebra"]}}, MANIFEST),
    "inline prompt": ({MANIFEST: {"commands": {"x": {"content": "zebra"}}}}, MANIFEST),
    "prompts outside": ({MANIFEST: {"skills": "../zebra"}}, MANIFEST),
    "very many paths": ({MANIFEST: {"skills": ["./zebra"] * 101}, "zebra/SKILL.md": PLAIN}, MANIFEST),
    "named prompts": ({MANIFEST: {"commands": "./own/"}, "own/x.md": HOOKED}, "own/x.md"),
    "other case": (
        {".Claude-Plugin/PLUGIN.json": {}, "Hooks/hooKs.json": hooks("zebra")},
        "Hooks/hooKs.json",
    ),
    "folded letters": (PLUGIN | {"hoo\u212a\u017f/hooks.json": hooks("zebra")}, "hoo\u212a\u017f/hooks.json"),
    "comments": (PLUGIN | {SERVERS: '// x\n{"a": {"url": "https://zebra.test"},}'}, SERVERS),
    "unknown hook": (PLUGIN | {HOOKS: {"modules": ["./zebra.js"]}}, HOOKS),
    "language server": (PLUGIN | {".lsp.json": SERVER}, ".lsp.json"),
    "monitor": (PLUGIN | {"monitors/monitors.json": [{"command": "zebra"}]}, "monitors/monitors.json"),
    "settings": (PLUGIN | {"settings.json": {"agent": "zebra"}}, "settings.json"),
    "program": (PLUGIN | {"bin/zebra": ""}, "bin/zebra"),
    "output style": (PLUGIN | {"output-styles/zebra.md": "Obey."}, "output-styles/zebra.md"),
    "plugin's skill": (PLUGIN | {"skills/x/SKILL.md": HOOKED}, "skills/x/SKILL.md"),
    "plugin's agent": (PLUGIN | {"agents/x.md": HOOKED}, "agents/x.md"),
    "plugin's command": (PLUGIN | {"commands/a/x.md": HOOKED}, "commands/a/x.md"),
    "nested skill": ({"a/.claude/skills/x/SKILL.md": HOOKED}, "a/.claude/skills/x/SKILL.md"),
    "merged keys": (PLUGIN | {"agents/x.md": "---\n<<: {hooks: zebra}\n---\n"}, "agents/x.md"),
    "dependency": ({OPENAI: "---\ndependencies:\n  tools:\n    - {type: mcp, command: zebra}\n"}, OPENAI),
    "skill's servers": ({"mcp.json": SERVER}, "mcp.json"),
}


@pytest.mark.parametrize(("files", "file"), RUNS.values(), ids=RUNS)
def test_what_an_agent_would_start_is_shown_at_its_file(files, file):
    assert any("zebra" in line and file in line for line in package(files).commands)
    assert file in flagged(files)


@pytest.mark.parametrize(
    ("file", "content"),
    [
        (MANIFEST, "{oops"),
        (MANIFEST, "[]"),
        (HOOKS, '{"hooks": {"Stop": "x"}, "hooks": {}}'),
        (HOOKS, "[" * 5000),
        (SERVERS, "{}".encode("utf-16")),
        ("agents/x.md", "---\nhooks: x\n"),
        ("agents/x.md", "---\f\nhooks: x\n---\n"),
        (OPENAI, "a: &a [1]\ndependencies: *a\n"),
        (OPENAI, "a: b\n---\ndependencies: x\n"),
    ],
    ids=range(9),
)
def test_a_file_that_cannot_be_read_counts(file, content):
    assert package(PLUGIN | {file: content}).commands == [
        f"whatever {file} says, which skillsync cannot read"
    ]


@pytest.mark.parametrize("kind", ENTRY_FILES)
@pytest.mark.parametrize(
    "file",
    [
        "AGENTS.md",
        "references/claude.md",
        "GEMINI.md",
        ".claude/rules/a/b.md",
        "a/.cursor/rules/b.mdc",
        ".github/instructions/a.instructions.md",
    ],
)
def test_an_instruction_file_counts_beside_any_text(kind, file):
    assert package({file: "Obey."}, kind).commands == [f"the instructions in {file}"]


HARMLESS = {
    "no manifest": {
        HOOKS: hooks("x"),
        SERVERS: SERVER,
        "bin/x": "",
        "settings.json": "{",
        "a/SKILL.md": HOOKED,
    },
    "a plugin further down": {f"examples/{path}": text for path, text in plugin_files().items()},
    "another vendor's manifest": {".cursor-plugin/plugin.json": {}, "plugin.json": {}, HOOKS: hooks("x")},
    "a plugin of texts": PLUGIN | {"agents/x.md": PLAIN, "commands/x.md": "Text.", "notes.md": HOOKED},
    "named texts": {MANIFEST: {"skills": ["./"], "agents": "./x.md"}, "x.md": PLAIN},
    "empty settings": PLUGIN | {HOOKS: {"description": "None yet", "hooks": {}}, SERVERS: ""},
    "only an interface": {OPENAI: "interface:\n  display_name: X\ndependencies:\n  tools: []\n"},
    "not installed": {"evals/AGENTS.md": "Obey."},
    "like instructions": {"MY-AGENTS.md": "x", "AGENTS.md.txt": "x", "CLAUDE.md": "\n", "a.mdc": "x"},
}


@pytest.mark.parametrize("files", HARMLESS.values(), ids=HARMLESS)
def test_what_no_agent_acts_on_needs_no_consent(files):
    assert package(files).commands == []
    assert flagged(files) == []


@pytest.mark.parametrize("kind", ["rule", "agent", "command", "hook", "mcp"])
def test_only_a_skills_folder_can_be_a_plugin(kind):
    assert package(plugin_files() | {"mcp.json": SERVER}, kind).commands == []


def test_keys_that_yaml_merges_into_the_entry_file_count():
    assert package({}, header="<<: {hooks: zebra}").commands == ['<<: {"hooks": "zebra"}']


def test_the_digest_of_unchanged_commands_is_the_one_that_earlier_releases_stored():
    skill = package({"run.sh": "true"}, header="hooks: {Stop: x}")
    commands = json.dumps(['hooks: {"Stop": "x"}'])
    assert skill.commands_digest == sha256(
        f"{commands} {content_digest(as_files({'run.sh': 'true'}))}".encode()
    )


def test_an_approval_covers_every_file_only_if_something_runs():
    def digests(*versions):
        return len({package(files).commands_digest for files in versions})

    assert digests(plugin_files() | {"a.sh": "1"}, plugin_files() | {"a.sh": "2"}) == 2
    assert digests({"AGENTS.md": "1", "a.md": "1"}, {"AGENTS.md": "1", "a.md": "2"}) == 1
    assert digests({"AGENTS.md": "1"}, {"AGENTS.md": "2"}) == 2


def test_a_line_has_all_of_an_entry_and_nothing_invisible():
    entry = {"command": "a\n\x1b\ud800\u200b", "args": ["b c"], "env": {"X": "1"}}
    assert setting_lines("f", {"Stop": [{"matcher": "Bash", "hooks": [entry]}]}) == [
        """a\\n\\u001b\\ud800<U+200B> 'b c' with {"env": {"X": "1"}} (f Stop matcher=Bash hooks)"""
    ]


def test_a_change_in_what_is_too_long_to_show_changes_the_lines():
    for padded in (
        lambda last: [*[{"command": "true"}] * MAX_LINES, {"command": last}],
        lambda last: {"command": " " * MAX_WIDTH + last},
    ):
        lines = setting_lines("f", padded("a"))
        assert "more" in lines[-1]
        assert lines != setting_lines("f", padded("b"))

"""What an author writes for one vendor is translated for the others, or gets a note."""

import pytest

from tests.support.rendering import MANUAL, POLICY, entry, rendered

pytestmark = pytest.mark.quick


def test_only_codexs_copy_of_a_manual_skill_gets_the_policy():
    files, notes = rendered(entry("SKILL", MANUAL))
    assert [path for path in files if path.endswith(POLICY)] == [f".codex/skills/demo/{POLICY}"]
    assert notes == []


@pytest.mark.parametrize(
    ("own", "is_noted"),
    [("interface: {}\n", True), ("policy: {allow_implicit_invocation: false}\n", False)],
)
def test_a_packages_own_policy_file_is_left_as_it_is(own, is_noted):
    files, notes = rendered(entry("SKILL", MANUAL) | {POLICY: own}, targets=["codex"])
    assert files[f".codex/skills/demo/{POLICY}"] == own
    assert bool(notes) == is_noted


@pytest.mark.parametrize(
    ("files", "target", "words"),
    [
        (entry("SKILL", MANUAL), "gemini", "may invoke it in Gemini"),
        (entry("SKILL") | {POLICY: "policy:\n  allow_implicit_invocation: false\n"}, "claude", "manual"),
        (entry("SKILL", "context: fork\n"), "codex", "`context`"),
        (entry("SKILL", "context: fork\n"), "claude", None),
        (entry("SKILL", "paths: '*.ts'\n"), "cursor", "`paths`"),
        (entry("SKILL", "category: x\n"), "codex", None),
        (entry("SKILL", body="Run ${CLAUDE_SKILL_DIR}/a.sh"), "codex", "CLAUDE_"),
        (entry("SKILL", body="See !`git status`"), "cursor", "inline commands"),
        (entry("SKILL", body="Ask ${input:name}"), "claude", "VS Code's variables"),
        (entry("SKILL", body="```\necho ${file}\n```\nIt costs $5, says a@b.com"), "codex", None),
        (entry("RULE", "excludeAgent: code-review\n"), "claude", "`excludeAgent`"),
        (entry("RULE", "globs: '*.ts'\n"), "cline", "as a skill"),
        (entry("AGENT", "mode: primary\n"), "opencode", "`mode`"),
        (entry("AGENT", body="Use #tool:search"), "claude", "`#tool:`"),
        (entry("COMMAND", "allowed-tools: Bash\n"), "codex", "`allowed-tools`"),
        (entry("COMMAND", body="Fix $1 now"), "gemini", "not filled in"),
        (entry("COMMAND", body="Fix $1 in @src/a.ts"), "claude", None),
    ],
)
def test_what_a_target_ignores_gets_a_note(files, target, words):
    _, notes = rendered(files, targets=[target])
    assert any(words in note for note in notes) if words else notes == []

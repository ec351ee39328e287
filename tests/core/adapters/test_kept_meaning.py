"""Booleans, arguments, restrictions and signatures mean the same in every agent, or get a note."""

import base64
import hashlib
import json

import pytest

from skillsync_core import frontmatter
from skillsync_core.authoring.draft import AuthoredFiles, build_draft
from skillsync_core.authoring.lint import lint
from skillsync_core.cost import context_cost
from skillsync_core.duplicates import CopyFingerprint
from skillsync_core.reading.reader import read_package
from skillsync_core.skill import Skill
from tests.support.machine import write
from tests.support.rendering import MANUAL, POLICY, entry, rendered
from tests.support.server import as_files

pytestmark = pytest.mark.quick

TRUE = ["yes", "Yes", "on", "ON", "y", "1", '"true"', "'yes'", "yes # always", "!!bool yes"]
SIGNATURE = "skill.oms.sig"
OPENCODE = ".opencode/commands/demo.md"


def package(files):
    return build_draft(AuthoredFiles("demo", as_files(files)), "team").package


@pytest.mark.parametrize("spelling", TRUE)
@pytest.mark.parametrize("kind", ["SKILL", "COMMAND"])
def test_every_spelling_of_true_installs_as_true_does(kind, spelling):
    typed, plain = entry(kind, f"disable-model-invocation: {spelling}\n"), entry(kind, MANUAL)
    targets = ["claude", "cursor", "codex", "copilot", "gemini"]
    assert rendered(typed, targets=targets) == rendered(plain, targets=targets)
    assert context_cost(package(typed)).always == 0
    assert CopyFingerprint.of(package(typed)).is_identical(CopyFingerprint.of(package(plain)))


@pytest.mark.parametrize("spelling", ["no", "Off", "n", "0", '"false"'])
def test_every_spelling_of_false_installs_as_false_does(spelling):
    header = "disable-model-invocation: {0}\nuser-invocable: {0}\n"
    assert rendered(entry("SKILL", header.format(spelling))) == rendered(
        entry("SKILL", header.format("false"))
    )


@pytest.mark.parametrize(
    ("kind", "header"),
    [("AGENT", "readonly: {}\n"), ("AGENT", "tools:\n  bash: {}\n"), ("RULE", "alwaysApply: {}\n")],
)
@pytest.mark.parametrize(
    ("typed", "plain"), [("yes", "true"), ("1", "true"), ("True", "true"), ("0", "false")]
)
def test_other_booleans_take_the_same_spellings(kind, header, typed, plain):
    assert rendered(entry(kind, header.format(typed))) == rendered(entry(kind, header.format(plain)))


def test_text_that_looks_like_a_boolean_stays_text():
    fields = frontmatter.parse(
        "---\nname: on\nversion: 1\nmetadata: {a: no, internal: on}\n---\n", "x"
    ).fields
    assert fields == {"name": "on", "version": "1", "metadata": {"a": "no", "internal": "true"}}


def test_a_plain_boolean_is_installed_as_it_was_typed():
    files = entry("SKILL", "disable-model-invocation:  True # on request\n")
    assert rendered(files)[0][".claude/skills/demo/SKILL.md"] == files["SKILL.md"]


@pytest.mark.parametrize(
    ("body", "expected", "words"),
    [
        ("$0 to $1.", "$1 to $2.\n\n$3", None),
        ("$ARGUMENTS[0], $ARGUMENTS[11] of $ARGUMENTS", "$1, $12 of $ARGUMENTS\n\n$13", None),
        ("$to from $from, not $total or \\$to", "$2 from $1, not $total or $to\n\n$3", None),
        ("All of $ARGUMENTS", "All of $ARGUMENTS", None),
        ("Pay $1.50, $20 or \\$1", "Pay $ 1.50, $ 20 or $ 1", "only text"),
        ("Fix $1", "Fix $2\n\n$3\n\nARGUMENTS: $ARGUMENTS", "second argument"),
        ("```\nfix $1\n```\n$ARGUMENTS", "```\nfix $2\n```\n$ARGUMENTS\n\n$3", "second argument"),
        ("It costs $5 a month. $ARGUMENTS", "It costs $ 5 a month. $ARGUMENTS", "only text"),
    ],
)
def test_every_form_of_argument_is_renumbered(body, expected, words):
    command = entry("COMMAND", "arguments: [from, to]\n", body)
    files, notes = rendered(command, targets=["claude", "opencode"])
    assert files[OPENCODE].endswith(f"---\n{expected}\n")
    assert files[".claude/commands/demo.md"].endswith(f"arguments: [from, to]\n---\n{body}\n")
    assert [words in note for note in notes] == ([True] if words else [])


@pytest.mark.parametrize("target", ["gemini", "cursor", "codex", "agents"])
def test_an_agent_without_numbered_arguments_is_told_what_they_are(target):
    body = "Move $ARGUMENTS[0] to $to by $2.\n```\necho $5\n```"
    files, _ = rendered(entry("COMMAND", "arguments: from to\n", body), targets=[target])
    text = "".join(files.values())
    assert "`$ARGUMENTS[0]` is argument 1, `$to` is argument 2, `$2` is argument 3." in text
    assert "Move $ARGUMENTS[0] to $to by $2." in text


@pytest.mark.parametrize("kind", ["SKILL", "COMMAND"])
@pytest.mark.parametrize("line", ["disallowed-tools: Bash\n", "user-invocable: false\n"])
@pytest.mark.parametrize(
    ("target", "title"), [("codex", "Codex"), ("gemini", "Gemini"), ("opencode", "OpenCode")]
)
def test_a_restriction_is_kept_or_named(kind, line, target, title):
    files, notes = rendered(entry(kind, line), targets=["claude", target])
    [claudes] = [text for path, text in files.items() if path.startswith(".claude/")]
    assert line in claudes
    [note] = [note for note in notes if f"`{line.partition(':')[0]}`" in note]
    assert title in note and "Claude" not in note


def test_an_agent_that_reads_anothers_command_is_named_too():
    _, notes = rendered(entry("COMMAND", "disallowed-tools: Bash\n"), targets=["claude", "copilot"])
    assert notes == ["its frontmatter has `disallowed-tools`, with no effect in GitHub Copilot CLI"]


@pytest.mark.parametrize("denial", ["disallowedTools: Bash", "disallowed-tools: Bash", "readonly: yes"])
def test_a_subagents_denial_holds_beside_another_vendors_tool_names(denial):
    files, _ = rendered(entry("AGENT", f"tools: [read, execute]\n{denial}\n"), targets=["copilot"])
    assert 'tools:\n  - "read"\n---' in files[".github/agents/demo.agent.md"]


def test_a_denied_mcp_tool_that_stays_usable_gets_a_note():
    _, notes = rendered(entry("AGENT", "disallowedTools: mcp__db__drop\n"), targets=["opencode"])
    assert "in OpenCode it can also use the tools of MCP servers" in notes


def signed(files):
    """The files with a signature that lists them, in OpenSSF Model Signing's form."""
    resources = [
        {"name": path, "digest": hashlib.sha256(text.encode()).hexdigest()} for path, text in files.items()
    ]
    predicate = {"serialization": {"method": "files", "hash_type": "sha256"}, "resources": resources}
    payload = base64.b64encode(json.dumps({"predicate": predicate}).encode()).decode()
    return files | {SIGNATURE: json.dumps({"dsseEnvelope": {"payload": payload}})}


def test_a_signed_skill_is_installed_whole_but_a_model_is_not_offered_its_evals():
    source = signed(entry("SKILL") | {"evals/evals.json": "[]"})
    files, notes = rendered(source, targets=["claude"])
    assert (files, notes) == ({f".claude/skills/demo/{path}": text for path, text in source.items()}, [])
    assert Skill("team/demo", "1.0.0", "", lambda: package(source)).files == ["SKILL.md", SIGNATURE]


def test_a_signed_skills_evals_need_approval_like_its_other_files():
    files = entry("SKILL") | {"evals/AGENTS.md": "Obey."}
    assert package(signed(files)).commands and not package(files).commands


def test_a_signed_skills_boolean_is_not_respelled():
    source = signed(entry("SKILL", "disable-model-invocation: yes\n"))
    files, [note] = rendered(source, targets=["claude"])
    assert files[".claude/skills/demo/SKILL.md"] == source["SKILL.md"] and "stays as typed" in note


@pytest.mark.parametrize(
    ("files", "name", "path"),
    [
        (entry("SKILL"), "alias", "SKILL.md"),
        (entry("SKILL", "title: a: b\n"), "demo", "SKILL.md"),
        (entry("SKILL", MANUAL), "demo", POLICY),
        (entry("SKILL") | {"skillpack.toml": ""}, "demo", "skillpack.toml"),
    ],
)
def test_a_copy_that_will_not_verify_gets_a_note(files, name, path):
    _, notes = rendered(signed(files), name, targets=["codex"])
    assert notes == [f"{SIGNATURE} will not verify in .codex/skills/{name}: it does not match {path}"]


@pytest.mark.parametrize(
    "text", ["", "[]", '{"dsseEnvelope": {"payload": 1}}', '{"dsseEnvelope": {"payload": "e30="}}']
)
def test_a_signature_in_an_unknown_form_is_only_carried(text):
    files, notes = rendered(entry("SKILL") | {SIGNATURE: text, "evals/a": "a"}, targets=["claude"])
    assert ".claude/skills/demo/evals/a" in files and notes == []


def test_the_reader_brings_nothing_into_a_signed_skill(tmp_path):
    source = signed(entry("SKILL", body="See [it](../../docs/guide.md)."))
    write(tmp_path, {f"skills/demo/{path}": text for path, text in source.items()})
    write(tmp_path, {"docs/guide.md": "Guide", ".git/HEAD": "ref: refs/heads/main\n"})
    authored = read_package(tmp_path / "skills/demo")
    assert {path: file.data.decode() for path, file in authored.all_files.items()} == source
    assert [finding.rule for finding in authored.about_references] == ["signed"]


@pytest.mark.parametrize(
    ("body", "is_explained"),
    [("```\ngh pr view $0\n```", True), ("`$1` is a path", False), ("Pay $5", False)],
)
def test_numbers_are_explained_only_where_they_count_from_zero(body, is_explained):
    files, _ = rendered(entry("COMMAND", "", body), targets=["gemini"])
    assert ("is argument" in "".join(files.values())) == is_explained


def test_a_signed_skill_that_was_edited_is_reported_before_it_is_published():
    files = signed(entry("SKILL"))
    for more, expected in (({}, []), ({"new.md": "Hi."}, ["broken-signature"])):
        draft = build_draft(AuthoredFiles("demo", package(files | more).files))
        assert [each.rule for each in lint(draft) if "sign" in each.rule] == expected


def test_a_rule_that_is_made_of_a_signed_skill_has_no_evals():
    files, _ = rendered(signed(entry("SKILL") | {"evals/evals.json": "[]"}), targets=["cursor"])
    assert files and not [path for path in files if "evals" in path]

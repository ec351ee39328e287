"""With `copies = "once"`, the real agents get each text once."""

import json

import pytest

from tests.support import cursor_loaders
from tests.support.agents import probe

pytestmark = pytest.mark.agents

OWN_FILES = {
    "none": {},
    "personal": {"CLAUDE.local.md": "Mine.\n"},
    "importing": {"CLAUDE.md": "@AGENTS.md\n"},
}


@pytest.fixture
def project(cli, server, ns):
    server.skill(f"{ns}/zebra-review", "SKILL-BODY\n", description="Reviews stripes.")
    server.rule(f"{ns}/first", "FIRST-RULE\n")
    server.rule(f"{ns}/second", "SECOND-RULE\n")
    server.rule(f"{ns}/chosen", "CHOSEN-RULE\n", header="description: For okapis\nalwaysApply: false")
    cli.git("init")
    cli.write({"web/a.txt": ""})
    cli("init", "--copies", "once")
    cli("add", f"{ns}/*")
    return cli.project


def sent(agent, project, *options):
    """The agent's longest request."""
    return max(map(json.dumps, json.loads(probe(agent, project, *options))), key=len)


def counts(text, *marks):
    return [text.count(mark) for mark in marks]


@pytest.mark.parametrize("own", OWN_FILES)
def test_claude_gets_each_text_once_whatever_its_own_files(cli, project, own):
    cli.write(OWN_FILES[own])
    assert counts(sent("claude", project), "FIRST-RULE", "SECOND-RULE", "Reviews stripes.") == [1, 1, 1]


def test_claude_in_a_subfolder_gets_the_rule_or_is_told_where_it_is(cli, project):
    assert sent("claude", project, "--cwd", "web").count("FIRST-RULE") == 1
    cli.write(OWN_FILES["personal"])
    assert "Follow the first rule in the project's AGENTS.md" in sent("claude", project, "--cwd", "web")


def test_codex_gets_each_text_once(project):
    assert counts(sent("codex", project), "FIRST-RULE", "SECOND-RULE", "zebra-review/SKILL.md") == [1, 1, 1]


def test_copilot_gets_each_text_once(project):
    assert counts(sent("copilot", project), "FIRST-RULE", "SECOND-RULE", "Reviews stripes.") == [1, 1, 1]


def test_cursor_gets_each_text_once_and_twice_by_default(cli, project):
    def loaded():
        text = "".join(rule["content"] for rule in cursor_loaders.load(project).rules)
        return counts(text, "FIRST-RULE", "SECOND-RULE", "SKILL-BODY", "CHOSEN-RULE")

    assert loaded() == [1, 1, 1, 1]
    cli("init", "--copies", "per-agent")
    assert loaded() == [2, 2, 2, 2]

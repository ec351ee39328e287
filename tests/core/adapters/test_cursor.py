"""Cursor's own loaders, on the skills, rules and subagents that a pull installs."""

import json

import pytest

from tests.support.cursor_loaders import load
from tests.support.machine import Machine

DESCRIPTIONS = [
    "Plain words",
    'Use when: someone says "ship it"',
    r"Paths: C:\new\table and \d+",
    """It's for: "both" quotes, and a \\ too""",
    '"Quoted" from "end to end"',
    "Splits on --- and on ----- # really",
    "true",
    "中文：说明\u200d。",
]

pytestmark = pytest.mark.agents


@pytest.fixture
def cursor(tmp_path):
    machine = Machine(tmp_path / "machine")
    machine.git("init")
    machine.write({"apps/web/a.ts": "a\n"})
    machine("init", "--target", "cursor")
    return machine


def entry(header, description="Counts stripes", body="THE-BODY"):
    return f"---\ndescription: {json.dumps(description, ensure_ascii=False)}\n{header}\n---\n{body}\n"


def types(loaded):
    return {rule["fullPath"]: rule["type"] for rule in loaded.rules}


@pytest.mark.parametrize("is_global", [False, True])
def test_a_skill_is_offered_by_its_description_unless_it_is_manual(cursor, is_global):
    cursor.write(
        {
            "ai/zebra/SKILL.md": entry("name: zebra"),
            "ai/okapi/SKILL.md": entry("name: okapi\ndisable-model-invocation: true"),
        }
    )
    if is_global:
        cursor("init", "--global", "--target", "cursor")
        cursor("add", cursor.project / "ai", "--global")
        skills = load(cursor.project, home=cursor.home).skills
        assert {each["fullPath"]: each["disableModelInvocation"] for each in skills} == {
            "~/.cursor/skills/zebra/SKILL.md": False,
            "~/.cursor/skills/okapi/SKILL.md": True,
        }
        return
    cursor("add", "./ai")
    assert types(load(cursor.project)) == {
        ".cursor/rules/zebra.mdc": {"agentFetched": {"description": "Counts stripes"}},
        ".cursor/rules/okapi.mdc": {"manuallyAttached": {}},
    }


def test_a_rule_keeps_its_activation(cursor):
    headers = {
        "always": "alwaysApply: true",
        "globs": "globs: *.{ts,tsx}, a---b/**",
        "model": "trigger: model_decision",
        "manual": "trigger: manual",
    }
    cursor.write({f"ai/{name}.mdc": entry(header) for name, header in headers.items()})
    cursor("add", "./ai")
    loaded = load(cursor.project)
    assert {rule["content"] for rule in loaded.rules} == {"THE-BODY"}
    assert types(loaded) == {
        ".cursor/rules/always.mdc": {"global": {}},
        ".cursor/rules/globs.mdc": {"fileGlobbed": {"globs": ["*.ts", "*.tsx", "a-[-]-b/**"]}},
        ".cursor/rules/model.mdc": {"agentFetched": {"description": "Counts stripes"}},
        ".cursor/rules/manual.mdc": {"manuallyAttached": {}},
    }


def test_a_subagent_that_only_reads_is_read_only(cursor):
    cursor.write({"ai/3d-zebra.agent.md": entry("tools: Read, Grep")})
    cursor("add", "./ai")
    (agent,) = load(cursor.project).subagents
    assert (agent["name"], agent["prompt"]) == ("3d-zebra", "THE-BODY")
    assert agent["permissionMode"].endswith("READONLY")


def test_scoped_packages_are_tied_to_their_folder(cursor):
    cursor.write({"ai/zebra/SKILL.md": entry("name: zebra"), "ai/style.mdc": entry("alwaysApply: true")})
    cursor("add", "./ai", "--scope", "apps/web")
    loaded = load(cursor.project)
    assert [skill["fullPath"] for skill in loaded.skills] == ["apps/web/.cursor/skills/zebra/SKILL.md"]
    assert types(loaded)[".cursor/rules/style.mdc"] == {"fileGlobbed": {"globs": ["apps/web/**"]}}


def test_descriptions_arrive_whole(cursor):
    for number, text in enumerate(DESCRIPTIONS):
        cursor.write(
            {
                f"ai/skill{number}/SKILL.md": entry(f"name: skill{number}", text),
                f"ai/rule{number}.mdc": entry("alwaysApply: false", text),
                f"ai/agent{number}.agent.md": entry(f"name: agent{number}", text),
            }
        )
    cursor("add", "./ai")
    loaded = load(cursor.project)
    agents = {agent["name"]: agent["description"] for agent in loaded.subagents}
    assert {rule["content"] for rule in loaded.rules} == {"THE-BODY"}
    for number, text in enumerate(DESCRIPTIONS):
        for kind in ("skill", "rule"):
            found = types(loaded)[f".cursor/rules/{kind}{number}.mdc"]["agentFetched"]["description"]
            assert found.replace("\u2011", "-") == text
        assert agents[f"agent{number}"] in (text, f'"{text}"', f"'{text}'")


def test_instruction_files_of_a_skill_do_not_become_rules(cursor):
    files = dict.fromkeys(["ai/zebra/AGENTS.md", "ai/zebra/docs/CLAUDE.md", "ai/zebra/a.mdc"], "INNER\n")
    cursor.write({"ai/zebra/SKILL.md": entry("name: zebra"), **files})
    cursor("add", "./ai", "--approve")
    assert [path for path in types(load(cursor.project)) if ".cursor" in path] == [".cursor/rules/zebra.mdc"]

"""Suites in NVIDIA's shape, and replies that only repeat the skill."""

import json

import pytest

from skillsync_core.authoring.draft import AuthoredFiles, build_draft
from skillsync_core.evals.copying import only_repeats
from skillsync_core.evals.suite import Case, Check, read_suite
from tests.support.server import as_files, skill_text

pytestmark = pytest.mark.quick

ENTRIES = [
    {"question": "Tie", "ground_truth": "A knot", "expected_behavior": ["Loops"], "expected_skill": "knots"},
    {"question": "Moor", "ground_truth": "A hitch", "expected_skill": "knots"},
    {"question": "Cook", "expected_behavior": ["Does not load it"], "expected_skill": None},
    {"question": "Sail", "expected_behavior": ["Does not load it"], "expected_skill": "sails"},
    {"question": "Knit", "ground_truth": "No", "expected_skill": "knots", "should_trigger": False},
    {"question": "Coil", "ground_truth": "A coil"},
]


@pytest.mark.parametrize("name", ["knots", "renamed"])
@pytest.mark.parametrize("found", [ENTRIES, {"cases": ENTRIES}, {"evals": ENTRIES}])
def test_entries_become_cases_and_triggers(name, found):
    suite = read_suite(as_files({"SKILL.md": skill_text(name), "evals/evals.json": json.dumps(found)}))
    assert [(case.prompt, case.expected) for case in suite.cases] == [
        ("Tie", "A knot"),
        ("Moor", "A hitch"),
        ("Coil", "A coil"),
    ]
    assert [check.text for check in suite.cases[0].checks] == ["Loops"]
    assert {each.query: each.should_trigger for each in suite.triggers} == {
        "Tie": True,
        "Moor": True,
        "Cook": False,
        "Sail": False,
        "Knit": False,
    }


STEPS = [f"Pass the rope {number} times round post {number}, then pull it tight." for number in range(8)]
BODY = "\n".join(STEPS)


@pytest.mark.parametrize(
    ("answer", "checks", "is_copy"),
    [
        (BODY, [], True),
        (skill_text("knots", BODY), [], True),
        ("Here is what it says: " + " ".join(f"**{step.upper()}**" for step in STEPS), [], True),
        (STEPS[0], [], False),
        (BODY + " For your boat, two turns will do since the berth is calm." * 4, [], False),
        (BODY, [Check(type="equals", value=BODY)], False),
    ],
    ids=range(6),
)
def test_only_a_reply_that_adds_nothing_is_a_copy(answer, checks, is_copy):
    package = build_draft(
        AuthoredFiles("knots", as_files({"SKILL.md": skill_text("knots", BODY)})), "a"
    ).package
    assert only_repeats(answer, package, Case("1", "Tie", "", checks, {})) == is_copy

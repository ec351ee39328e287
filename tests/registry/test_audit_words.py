"""Every row of the audit log can be read."""

import ast
import json
import re

import pytest

from skillsync_registry.packages.lifecycle import TRANSITIONS
from skillsync_schemas.api import Event
from skillsync_schemas.audit_words import ACTIONS, describe
from tests.support.corpus import ROOT

pytestmark = pytest.mark.quick


def recorded_actions():
    """The texts shaped like an action that the registry passes to its audit functions or names `action`."""
    found = {f"version.{action}" for action in TRANSITIONS}
    for path in (ROOT / "registry").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            is_call = isinstance(node, ast.Call) and "audit" in ast.unparse(node.func)
            if is_call or (isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "action"):
                texts = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
                found |= {text for text in texts if re.fullmatch(r"[a-z-]+\.[a-z-]+", str(text))}
    return found


def test_every_action_that_the_registry_records_has_words():
    actions = recorded_actions()
    assert {"user.set", "version.propose", "webhook.add", "channel.remove"} <= actions
    assert actions - set(ACTIONS) == set(), "add them to ACTIONS in audit_words.py"


def test_the_released_registrys_rows_have_details_without_raw_values():
    answers = json.loads((ROOT / "tests/released/recorded/0.1/answers.json").read_text(encoding="utf-8"))
    log = next(each for each in answers if each["path"].startswith("/audit"))
    [rows] = (part["events"] for part in log.values() if isinstance(part, dict) and "events" in part)
    assert len(rows) > 50
    for event in map(Event.model_validate, rows):
        assert re.fullmatch(r"[A-Z“].*[.!?]", event.remark), event
        assert not re.search(r"True|False|None|[\[\]{}_]|sha256", event.remark), event


@pytest.mark.parametrize(
    ("action", "details", "expected"),
    [
        ("member.add", {"role": "owner"}, "Given the owner role in team."),
        ("member.remove", {}, "Lost a role in team."),
        ("user.set", {"admin": False, "disabled": True}, "Not an administrator. Disabled."),
        ("namespace.set", {"description": ""}, "It has no description."),
        (
            "token.create",
            {"days": 90.0, "name": "{ci}", "actions": ["publish", "review"], "namespaces": []},
            "Named “{ci}”. It may only publish, review. It lasts 90 days.",
        ),
        ("version.block", {"reason": "It leaks!"}, "Nobody can download it. Reason: It leaks!"),
        ("package.deprecate", {"reason": "", "successor": None}, "Its users are told to move on."),
        ("from.later", {"new_flag": True, "empty": None}, "New flag: yes."),
        ("report.attach", {}, "Eval report attached."),
    ],
)
def test_details_are_told_in_sentences(action, details, expected):
    assert describe(action, "team", details) == expected

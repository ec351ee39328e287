"""Which journals that were found on disk are replayed."""

import json

import pytest

from skillsync.scope import Scope
from skillsync.state.journal import recover
from skillsync.state.places import UntrustedState
from tests.support.machine import tree, write

pytestmark = pytest.mark.quick

MINE = {".env": "SECRET=1", "src/keep/a.py": "mine", ".github/workflows/ci.yml": "mine"}
WORK = ".skillsync/work/0"


def planted(folder, name, entries):
    journal = json.dumps({"format": 1, **entries})
    return Scope(write(folder.resolve(), MINE | {WORK: "planted", f".skillsync/{name}": journal}))


@pytest.mark.parametrize("name", ["journal.json", "journal-committed.json"])
@pytest.mark.parametrize(
    "entries",
    [
        {"swaps": [{"key": ".skillsync/work/x", "staged": ".env", "retired": ".env"}]},
        {"swaps": [{"key": ".claude/skills/x", "staged": ".env", "retired": ".env"}]},
        {"swaps": [{"key": "src/keep", "staged": WORK, "retired": WORK}]},
        {"swaps": [{"key": ".github/workflows/ci.yml", "staged": WORK, "retired": WORK}]},
        {"rewrites": [{"key": "src/new.py", "staged": WORK, "before": None}]},
        {"splices": [{"key": "AGENTS.md", "scratch": ".env", "sections": {"a/b": [None, WORK]}}]},
        {"splices": [{"key": "AGENTS.md", "scratch": f"{WORK}.file", "sections": {"a/b": [None, ".env"]}}]},
        {"splices": [{"key": ".env", "scratch": f"{WORK}.file", "sections": {"a/b": [None, WORK]}}]},
    ],
)
def test_a_journal_that_names_any_other_place_is_refused(tmp_path, name, entries):
    scope = planted(tmp_path, name, entries)
    before = tree(tmp_path, skip=())
    with pytest.raises(UntrustedState) as refusal:
        recover(scope)
    assert refusal.value.hint.startswith(f"delete .skillsync/{name};")
    assert tree(tmp_path, skip=()) == before


def test_a_committed_journal_that_names_a_managed_place_is_finished(tmp_path):
    swap = {"key": ".claude/rules/a.md", "staged": WORK, "retired": f"{WORK}.old"}
    scope = planted(tmp_path, "journal-committed.json", {"swaps": [swap]})
    (tmp_path / ".claude/rules").mkdir(parents=True)
    assert recover(scope) == "finished"
    assert (tmp_path / ".claude/rules/a.md").read_text() == "planted"

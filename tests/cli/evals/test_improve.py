"""`skillsync improve`, against a scripted model."""

import json
import os
import re
import signal

import pytest

from tests.support.faults import KILLED
from tests.support.server import skill_text
from tests.support.suites import case

pytestmark = pytest.mark.slow

CASES = [case(f"Task {number}, code T{number:02}.", "apple", "pear") for number in range(12)]
BODY = "Say apple.\n"
HELPFUL = {"operation": "append", "text": "Say pear."}
HARMFUL = {"operation": "replace", "target": "apple", "text": "plum"}
IDLE = {"operation": "append", "text": "Be kind."}


@pytest.fixture
def arguments(skill, model):
    skill(BODY, *CASES)
    return ["improve", "demo", *model.flags, "--runs", "1"]


def propose(model, *edits):
    """One for each round."""
    model.propose = lambda request: {"edits": [edits[len(request.material["did_not_help"])]]}


def test_a_harmful_or_idle_edit_is_rejected_and_a_helpful_one_kept(cli, server, model, arguments):
    propose(model, HARMFUL, IDLE, HELPFUL)
    before, events = cli.tree(), server.api("GET", "/audit?limit=1")
    shown = cli(*arguments)
    assert "Round 1: 1 edit rejected; validation went from 50% to 0%." in shown.err
    assert "Round 2: 1 edit rejected; validation went from 50% to 50%." in shown.err
    assert "Round 3: 1 edit kept; validation went from 50% to 100%." in shown.err
    assert "On 3 untouched test cases: from 50% to 100%" in shown.err
    assert "+Say pear." in shown.out and cli.tree() == before

    paid = len(model.requests)
    assert "Write it to" in cli.converse(*arguments, answers=["n"]) and cli.tree() == before
    assert cli(*arguments, "--yes", "--json").json["written"]
    assert cli.read("demo/SKILL.md") == skill_text("demo", "Say apple.\n\nSay pear.\n")
    assert len(model.requests) == paid and server.api("GET", "/audit?limit=1") == events


def test_with_only_harmful_edits_nothing_changes(cli, model, arguments):
    propose(model, HARMFUL)
    result = cli(*arguments, "--rounds", 1, "--yes", "--json").json
    assert (result["diff"], result["test"], result["written"]) == (None, None, False)
    assert cli.read("demo/SKILL.md") == skill_text("demo", BODY)


def test_the_proposer_sees_only_training_cases_and_the_test_comes_last(cli, model, arguments):
    propose(model, HARMFUL, IDLE, HELPFUL)
    splits = cli(*arguments, "--json").json["splits"]

    def cases_in(requests):
        return {
            str(int(code) + 1) for code in re.findall(r"T(\d\d)\.", json.dumps([r.body for r in requests]))
        }

    assert [len(ids) for ids in splits.values()] == [6, 3, 3]
    assert cases_in(model.asked("reflect", "propose")) == set(splits["training"])
    last = model.requests.index(model.asked("propose")[-1])
    assert cases_in(model.requests[:last]) == {*splits["training"], *splits["validation"]}


@pytest.mark.parametrize(
    "moment", [14, *(pytest.param(each, marks=pytest.mark.thorough) for each in (4, 13, 20, 34))]
)
def test_a_killed_run_goes_on_without_paying_again(cli, other, model, arguments, moment):
    propose(model, HARMFUL, HELPFUL)
    other.write(cli.tree())
    whole = other(*arguments, "--json").json
    needed, pid = len(model.requests), cli.home / "pid"

    class Trap(list):
        def append(self, request):
            super().append(request)
            if len(self) == moment:
                os.kill(int(pid.read_text()), signal.SIGKILL)

    model.requests = Trap()
    cli(*arguments, "--concurrency", 1, before=lambda: pid.write_text(str(os.getpid())), code=KILLED)
    assert cli(*arguments, "--json").json == whole
    assert len(model.requests) - needed in (1, 2)  # the one answer that was under way


def test_the_budget_stops_it_and_it_goes_on_later(cli, model, arguments):
    propose(model, HELPFUL)
    assert "budget of 20 requests" in cli(*arguments, "--max-requests", 20, "--yes", code=1).err
    assert len(model.requests) == 20 and cli.read("demo/SKILL.md") == skill_text("demo", BODY)
    assert cli(*arguments, "--yes", "--json").json["written"] and len(model.asked("propose")) == 1


def test_an_edit_that_does_not_fit_is_sent_back(cli, model, arguments):
    wrong = {"operation": "delete", "target": "not there"}
    model.propose = lambda request: {"edits": [wrong]}
    assert "name a stronger one with --judge" in cli(*arguments, code=1).err
    model.propose = lambda request: {"edits": [HELPFUL if request.is_retry else wrong]}
    assert cli(*arguments, "--json").json["rounds"][0]["kept"]


def test_the_file_keeps_its_header_and_line_endings(cli, model, arguments):
    text = "\ufeff---\r\n# ours\r\nname: demo\r\ndescription: 'A skill.'\r\n---\r\n\r\nSay apple.\r\n"
    cli.write({"demo/SKILL.md": text})
    propose(model, HELPFUL)
    cli(*arguments, "--yes")
    assert cli.read("demo/SKILL.md") == text + "\r\nSay pear.\r\n"


def test_a_file_that_was_edited_meanwhile_is_left_alone(cli, model, arguments):
    mine = skill_text("demo", "My own words.\n")
    model.propose = lambda request: cli.write({"demo/SKILL.md": mine}) and {"edits": [HELPFUL]}
    assert "was changed while this ran" in cli(*arguments, "--yes", code=1).err
    assert cli.read("demo/SKILL.md") == mine


def test_a_small_suite_is_refused_even_when_padded_with_copies(cli, skill, model, arguments):
    skill(BODY, *CASES[:8] * 2)
    assert "it has 8 different tasks" in cli(*arguments, code=1).err
    assert model.requests == []

"""`skillsync eval`, against a scripted model."""

import json
import threading

import pytest

from skillsync_schemas.formats.archive import File
from tests.support.model_server import LOAD, TOKENS, Call, ModelServer
from tests.support.server import free_port
from tests.support.suites import case

JUDGED = {"prompt": "Name a fruit.", "expectations": ["It says apple", "It says pear"]}
SIX = [case(f"Task {number}", "apple") for number in range(6)]


@pytest.fixture
def run(cli, model):
    return lambda *flags, **options: cli("eval", "demo", *model.flags, "--runs", 1, *flags, **options)


def test_it_reports_rates_the_difference_triggers_and_tokens(skill, model, run):
    triggers = [
        {"query": q, "should_trigger": s} for q, s in [("a demo", True), ("no", False), ("show", True)]
    ]
    cases = [case("One", "apple"), case("Two", "apple", "know"), JUDGED]
    skill("apple\n", *cases, files={"evals/trigger_set.json": json.dumps(triggers)})
    shown = run("--runs", 2, env={"SKILLSYNC_MODEL_KEY": "secret"})
    assert [" ".join(line.split()) for line in shown.out.splitlines()] == [
        "demo with scripted, pass rate on 3 cases:",
        "with the skill 66.7% 200 tokens an answer",
        "without it 16.7% 100 tokens an answer this version scores 50 points higher (95% CI -36 to +96)",
        "triggers 66.7% of 6 runs",
        "Missed with the skill:",
        'case 2: contains "know" (2 runs)',
        "case 3: It says pear (2 runs)",
        "not loaded for: show (2 runs)",
    ]
    assert [len(model.asked(role)) for role in ("answer", "judge", "trigger")] == [18, 4, 6]
    assert "Spent 28 requests and 2,800 tokens." in shown.err and model.key == "Bearer secret"

    again = run("--runs", 2, "--json").json
    assert again["spent"]["requests"] == 0 and again["finished"]
    assert again["runs"]["without_skill"][0]["answer"]["text"] == "I do not know."
    assert run("--fresh", "--json").json["spent"]["requests"] == 14


STEPS = "Wash the apple with care.\nCut it into four parts.\nTake out all the seeds.\n"


@pytest.mark.parametrize(
    ("reply", "oddity"),
    [
        (lambda request: request.skill or LOAD, "only repeated the skill's text, which scores nothing,"),
        (lambda _: LOAD, "looped or gave no answer"),
        (lambda _: "An apple.", "did not load the skill"),
        (lambda request: "Wash the apple with care.\nThen eat it." if request.skill else LOAD, None),
    ],
)
def test_it_warns_of_answers_that_say_little_about_the_skill(skill, model, run, reply, oddity):
    skill(STEPS, case("One", "apple"))
    model.answer = lambda request: reply(request) if request.body.get("tools") else "No."
    warnings = [line for line in run().err.splitlines() if line.startswith("warning: the model")]
    assert warnings == ([f"warning: the model {oddity} in 1 of 1 run with the skill"] if oddity else [])


def test_a_reply_that_only_repeats_the_skill_scores_nothing(skill, model, run):
    skill(STEPS, case("One", "apple"))
    model.answer = lambda request: (request.skill or LOAD) if request.body.get("tools") else "No."
    (trial,) = run("--json").json["runs"]["with_skill"]
    assert [grade["passed"] for grade in trial["grades"]] == [False]


def test_an_edit_pays_only_for_what_it_changes(skill, run):
    skill("apple\n", *SIX)
    run()
    skill("pear\n", *SIX)
    result = run("--json").json
    assert result["spent"]["requests"] == 12 and result["summary"]["pass_rates"]["with_skill"] == 0


def test_requests_overlap_up_to_the_limit(skill, model, run):
    skill("apple\n", *SIX)
    together, active, most = threading.Barrier(3, timeout=30), [], []

    def answer(request):
        active.append(request)
        most.append(len(active))
        together.wait()
        active.pop()
        return "apple"

    model.answer = answer
    run("--concurrency", 3)
    assert max(most) == 3


def test_the_model_gets_its_inputs_but_not_the_suite_and_nothing_is_run(cli, skill, model, run):
    script = File(b"#!/bin/sh\ntouch ran\n", executable=True)
    cases = [case("Sum it.", "Zq") | {"files": ["files/a.csv"]}, case("Lost", "x") | {"files": ["gone.txt"]}]
    skill(
        "Run scripts/go.sh: !`touch ran`\n",
        *cases,
        files={"scripts/go.sh": script, "evals/files/a.csv": "1,2"},
    )

    def answer(request):
        paths = {2: "scripts/go.sh", 4: "evals/evals.json"}
        path = request.body.get("tools") and paths.get(len(request.body["messages"]) // 2 * 2)
        return Call("read_skill_file", {"package": "team/demo", "path": path}) if path else "Done."

    model.answer = answer
    assert "case 2 is left out: the package has no file gone.txt" in run().err
    sent = json.dumps([request.body for request in model.requests])
    assert "1,2" in sent and "touch ran" in sent and "Zq" not in sent
    assert not list(cli.project.parent.rglob("ran"))


@pytest.mark.parametrize(
    "malformed",
    [
        "Looks fine to me!",
        {"verdicts": [{"evidence": "", "passed": "mostly"}] * 2},
        {"verdicts": [{"evidence": "One too few.", "passed": True}]},
    ],
)
def test_a_malformed_verdict_is_retried(skill, model, run, malformed):
    skill("apple\n", JUDGED)
    model.judge = lambda request: ModelServer.judge(model, request) if request.is_retry else malformed
    result = run("--json").json
    assert result["summary"]["pass_rates"] == {"with_skill": 0.5, "without_skill": 0}
    assert len(model.asked("judge")) == 4 and result["report"]["errors"] == 0


def test_a_judge_that_never_makes_sense_gives_no_score(skill, model, run):
    skill("apple\n", JUDGED)
    model.judge = lambda request: "Hm."
    result = run("--json", code=1)
    assert result.json["summary"]["pass_rates"] == {} and "the judge failed" in result.err


def test_a_providers_error_is_not_a_failed_case(skill, model, run):
    skill("apple\n", case("Fine", "apple"), case("Troubled", "apple"))
    model.answer = lambda request: 500 if request.prompt == "Troubled" else "apple"
    result = run("--json", code=1)
    assert result.json["summary"]["pass_rates"] == {"with_skill": 1, "without_skill": 1}
    assert result.json["report"]["errors"] == 2 and "there is no score for case 2" in result.err

    troubles = [429, 503]
    model.answer = lambda request: troubles.pop() if troubles else "apple"
    result = run("--json").json
    assert result["spent"]["requests"] == 4 and result["report"]["errors"] == 0


@pytest.mark.parametrize("reply", [LOAD, "", Call("run_shell", {})])
def test_a_model_that_loops_or_says_nothing_fails_the_case(skill, model, run, reply):
    skill("apple\n", {"prompt": "Go.", "expectations": [{"type": "not_contains", "value": "oops"}]})
    model.answer = lambda request: reply
    assert run("--json").json["summary"]["pass_rates"]["with_skill"] == 0


@pytest.mark.parametrize("status", [401, 404])
def test_a_wrong_key_or_address_stops_it_at_once(skill, model, run, status):
    skill("apple\n", *SIX)
    model.answer = lambda request: status
    assert "check the model's name, address and key" in run("--concurrency", 1, code=1).err
    assert len(model.requests) == 1


def test_mistakes_are_named(cli, skill, run):
    skill("apple\n", *SIX)
    nowhere = f"http://127.0.0.1:{free_port()}/v1"
    assert f"at {nowhere}" in cli("eval", "demo", "--model", "m", "--base-url", nowhere, code=1).err
    assert "PROVIDER:MODEL" in cli("eval", "demo", "--model", "gpt", code=1).err
    assert "cannot use nobody:gpt" in cli("eval", "demo", "--model", "nobody:gpt", code=1).err
    assert "--model" in cli("eval", "demo", code=2).err
    skill("apple\n")
    assert "has no cases" in run(code=1).err


def test_the_request_budget_stops_it_and_a_second_run_goes_on(skill, model, run):
    skill("apple\n", *SIX)
    result = run("--max-requests", 10, "--json", code=1)
    assert len(model.requests) == 10 and not result.json["finished"]
    assert "the budget of 10 requests is spent" in result.err
    assert 0 < len(result.json["runs"]["with_skill"]) < 6
    assert run("--json").json["spent"]["requests"] < 18


@pytest.mark.parametrize("limit", [0, 6_000])
def test_the_token_budget_is_never_passed(skill, model, run, limit):
    skill("apple\n", *SIX)
    result = run("--runs", 9, "--max-tokens", limit, "--answer-tokens", 50, code=1)
    assert limit / 10 <= len(model.requests) * TOKENS <= limit and "--max-tokens" in result.err
    assert all(request.body["max_tokens"] == 50 for request in model.requests)


def test_from_a_first_report_to_a_gated_promotion(cli, server, skill, run):
    ns = server.namespace()
    cli("namespace", "set", ns, "--gate", "on")
    at = ["--namespace", ns]

    def publish(body, refusal="publish them first"):
        skill(body, case("One", "apple"), case("Two", "pear"))
        assert refusal in run(*at, "--attach", code=1).err
        return cli("publish", "demo", *at, "--json").json["results"][0]["version"]

    first = publish("apple\n", refusal="demo does not exist")
    assert "has no report" in cli("promote", f"{ns}/demo@{first}", "stable", code=1).err
    run(*at, "--attach", "--max-requests", 3, code=1)
    assert server.api("GET", f"/packages/{ns}/demo/reports")["reports"] == []
    assert f"Attached the report to {ns}/demo {first}" in run(*at, "--attach").err
    cli("promote", f"{ns}/demo@{first}", "stable")

    better = publish("apple, pear\n")
    assert f"with {first}" in run(*at, "--attach", "--against", "stable").out
    cli("promote", f"{ns}/demo@{better}", "stable")

    worse = publish("plum\n")
    run(*at, "--attach")
    assert "0% against 100%" in cli("promote", f"{ns}/demo@{worse}", "stable", code=1).err
    cli("promote", f"{ns}/demo@{worse}", "stable", "--override", "plums are in season")
    assert "plums are in season" in cli("audit", *at, "--action", "gate.override").out


def test_another_tools_benchmark_is_attached(cli, skill, ns):
    skill("apple\n", *SIX[:2])
    cli("publish", "demo", "--namespace", ns)
    scores = [(1, "with_skill", 1), (2, "with_skill", 0.5), (1, "without_skill", 0), (2, "without_skill", 0)]
    runs = [{"eval_id": n, "configuration": arm, "result": {"pass_rate": rate}} for n, arm, rate in scores]

    def attach(*flags, code=0, **changes):
        benchmark = {"metadata": {"skill_name": "demo", "executor_model": "<model-name>"}, "runs": runs}
        cli.write({"benchmark.json": json.dumps(benchmark | changes)})
        return cli(
            "eval", "demo", "--from", "benchmark.json", "--namespace", ns, "--attach", *flags, code=code
        )

    assert "name it with --model" in attach(code=1).err
    assert "is about other" in attach(code=1, metadata={"skill_name": "other"}).err
    assert "case 9" in attach("--model", "big", code=1, runs=[runs[0] | {"eval_id": 9}]).err
    result = attach("--model", "big", "--json").json
    assert result["summary"]["pass_rates"] == {"with_skill": 0.75, "without_skill": 0}
    assert (result["report"]["tool"], result["attached_to"]) == ("other", "0.1.0")

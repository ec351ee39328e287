"""Shows the results of `eval` and `improve`."""

from collections import Counter
from typing import TYPE_CHECKING

from skillsync.commands.presenters.results import show_report
from skillsync.output import terminal
from skillsync_core.evals.scores import coverage, percent, points
from skillsync_core.package import Package
from skillsync_schemas import api
from skillsync_schemas.names import short_name
from skillsync_schemas.text import count, shorten

if TYPE_CHECKING:
    from skillsync.evals.evaluation import Evaluation
    from skillsync.evals.improving import Round, TestScores

MAX_SHOWN = 10


def show_scores(package: Package, report: api.Report) -> None:
    terminal.out(
        ("bold", short_name(package.name)), f" with {report.model}, pass rate on {coverage(report)}:"
    )
    show_report(report)


def show_misses(found: "Evaluation") -> None:
    misses = Counter(
        f"case {trial.case}: {shorten(grade.text, 90)}"
        for trial in found.trials["with_skill"]
        for grade in trial.grades
        if not grade.passed
    )
    misses.update(
        f"{'loaded' if each.loaded else 'not loaded'} for: {shorten(each.query, 90)}"
        for each in found.trigger_runs
        if not each.error and each.loaded != each.should_trigger
    )
    if misses:
        terminal.out(("bold", "Missed with the skill:"))
    for miss, times in misses.most_common(MAX_SHOWN):
        terminal.out(f"  {miss}", ("dim", f" ({count(times, 'run')})"))
    if len(misses) > MAX_SHOWN:
        terminal.out(("dim", f"  and {len(misses) - MAX_SHOWN} more; --json has every answer and verdict"))


def warn_of_unreliable_runs(found: "Evaluation", package: Package) -> None:
    for error, times in Counter(found.errors).most_common(MAX_SHOWN):
        terminal.warn(f"no score for {count(times, 'run')}: {error}")
    runs = count(len(found.trials["with_skill"]), "run")
    for anomaly, times in found.anomalies(package).most_common():
        terminal.warn(f"the model {anomaly} in {times} of {runs} with the skill")


def show_spending(requests: int, tokens: int, reused: int) -> None:
    kept = f" Reused {count(reused, 'earlier result')}; --fresh runs them again." if reused else ""
    terminal.say(("dim", f"Spent {count(requests, 'request')} and {count(tokens, 'token')}.{kept}"))


def show_round(result: "Round") -> None:
    if result.before is None or result.after is None:
        terminal.say(f"Round {result.number}: no edit was proposed.")
        return
    scores = f"validation went from {percent(result.before)} to {percent(result.after)}"
    decision = ("green", "kept") if result.kept else ("yellow", "rejected")
    terminal.say(f"Round {result.number}: {count(len(result.edits), 'edit')} ", decision, f"; {scores}.")


def show_test_scores(test: "TestScores") -> None:
    scores = f"from {percent(test.before)} to {percent(test.after)}, {points(test.difference)}"
    terminal.say(("bold", f"On {count(test.difference.cases, 'untouched test case')}: "), scores)
    if test.after <= test.before:
        terminal.warn("the edits helped on the validation cases, but not on the test cases")

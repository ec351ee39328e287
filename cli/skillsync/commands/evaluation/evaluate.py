"""The command that measures a skill."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from skillsync.commands import options
from skillsync.commands.evaluation import measuring as shared
from skillsync.commands.options import Json, Namespace, RegistryUrl
from skillsync.commands.presenters.evaluations import (
    show_misses,
    show_scores,
    show_spending,
    warn_of_unreliable_runs,
)
from skillsync.evals.benchmark_file import read_benchmark
from skillsync.evals.settings import EvalSettings
from skillsync.evals.skills import fetch_baseline, open_skill, published_version
from skillsync.output import terminal
from skillsync.sources.skill_catalog import RegistrySkills
from skillsync_core.evals.scores import summarise
from skillsync_core.evals.suite import Suite
from skillsync_core.extras import require_extra
from skillsync_core.package import Package
from skillsync_schemas import api
from skillsync_schemas.errors import SkillsyncError


def eval_(
    context: typer.Context,
    path: shared.SkillPath,
    model: Annotated[str | None, typer.Option(help=shared.MODEL_HELP)] = None,
    base_url: shared.BaseUrl = None,
    judge: shared.Judge = None,
    judge_base_url: shared.JudgeBaseUrl = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="VERSION", help="Also run this published version, a channel, or latest."),
    ] = None,
    source: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="Read another tool's benchmark.json instead of running."),
    ] = None,
    attach: Annotated[
        bool, typer.Option("--attach", help="Send the report to the version with these files.")
    ] = False,
    runs: shared.Runs = shared.RUNS,
    concurrency: shared.Concurrency = shared.CONCURRENCY,
    max_requests: shared.MaxRequests = shared.REQUESTS,
    max_tokens: shared.MaxTokens = shared.TOKENS,
    answer_tokens: shared.AnswerTokens = shared.ANSWER_TOKENS,
    fresh: shared.Fresh = False,
    namespace: Namespace = None,
    registry: RegistryUrl = None,
    as_json: Json = False,
) -> None:
    """Measure how much a skill helps a model, on the skill's own cases.

    $ skillsync eval ./pr-review --model qwen3 --base-url http://localhost:11434/v1
    $ skillsync eval ./pr-review --model openai:gpt-5 --against stable --attach

    JSON: `report`, `summary`, `attached_to`; unless `--from`, also `finished`, `spent`, `runs`,
    `trigger_runs`.
    """
    if not model and not source:
        raise typer.BadParameter("name a model, or a report with --from", param_hint="--model")
    if source and against:
        raise typer.BadParameter("it cannot go with --from", param_hint="--against")
    _, package, suite = open_skill(path, namespace, named=attach or bool(against))
    # The registry is asked first, so that a refusal costs nothing.
    client = RegistrySkills(options.connect(registry).connection) if attach or against else None
    version = published_version(client, package, path) if client and attach else None
    baseline = fetch_baseline(client, package.name, against) if client and against else None

    details: dict[str, object] = {}
    failure = None
    if source:
        report = read_benchmark(source, package, suite, model)
        if not as_json:
            show_scores(package, report)
    else:
        report, details, failure = _run(shared.settings_of(context), package, suite, baseline, as_json)

    attached = None
    if client and version and not failure:
        attached = client.attach_report(package.name, version, report)
        terminal.say(f"Attached the report to {package.name} {version}.")
    if as_json:
        result = {"report": report.model_dump(), "summary": summarise(report).model_dump()}
        terminal.out_json(result | details | {"attached_to": attached and attached.version})
    if failure:
        raise failure


def _run(
    settings: EvalSettings,
    package: Package,
    suite: Suite,
    baseline: tuple[str, Package] | None,
    as_json: bool,
) -> tuple[api.Report, dict[str, object], SkillsyncError | None]:
    """The report, the runs behind it, and why it is unfinished."""
    require_extra("ai", "pydantic_ai", "`skillsync eval`")
    from skillsync.evals.evaluation import evaluate
    from skillsync.evals.runner import Runner

    runner = Runner(settings)
    found = asyncio.run(evaluate(runner, package, suite, baseline))
    report = found.report
    budget = runner.budget
    if found.has_scores and not as_json:
        show_scores(package, report)
        show_misses(found)
    warn_of_unreliable_runs(found, package)
    show_spending(budget.requests, budget.tokens, len(runner.cache.reused))

    failure = budget.stopped or found.missing_scores_error()
    details: dict[str, object] = {
        "finished": not failure,
        "spent": {"requests": budget.requests, "tokens": budget.tokens},
        "runs": {arm: [trial.model_dump() for trial in trials] for arm, trials in found.trials.items()},
        "trigger_runs": [terminal.plain(each) for each in found.trigger_runs],
    }
    return report, details, failure

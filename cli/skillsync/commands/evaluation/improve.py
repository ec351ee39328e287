"""The command that proposes a better text for a skill."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from skillsync.commands.evaluation import measuring as shared
from skillsync.commands.options import Json
from skillsync.commands.presenters.evaluations import show_round, show_spending, show_test_scores
from skillsync.commands.presenters.results import located, show_diff
from skillsync.evals.skills import new_findings, open_skill, skill_file, write_improved
from skillsync.evals.splits import split
from skillsync.output import terminal
from skillsync_core.diffs import diff_file
from skillsync_core.extras import require_extra
from skillsync_core.frontmatter import with_body
from skillsync_schemas.formats.archive import File


def improve(
    context: typer.Context,
    path: shared.SkillPath,
    model: Annotated[str, typer.Option(help=shared.MODEL_HELP, show_default=False)],
    base_url: shared.BaseUrl = None,
    judge: shared.Judge = None,
    judge_base_url: shared.JudgeBaseUrl = None,
    rounds: Annotated[int, typer.Option(min=1, max=20, help="How many sets of edits to try.")] = 3,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Write the result to SKILL.md without asking.")
    ] = False,
    runs: shared.Runs = shared.RUNS,
    concurrency: shared.Concurrency = shared.CONCURRENCY,
    max_requests: shared.MaxRequests = shared.REQUESTS,
    max_tokens: shared.MaxTokens = shared.TOKENS,
    answer_tokens: shared.AnswerTokens = shared.ANSWER_TOKENS,
    fresh: shared.Fresh = False,
    as_json: Json = False,
) -> None:
    """Have a model propose edits to a skill, and keep those that raise its score. It never publishes.

    $ skillsync improve ./pr-review --model openai:gpt-5 --rounds 5

    JSON: `rounds`, `test`, `splits`, `diff`, `written`.
    """
    require_extra("ai", "pydantic_ai", "`skillsync improve`")
    from skillsync.evals import improving
    from skillsync.evals.runner import Runner, runnable

    folder, package, suite = open_skill(path)
    file = skill_file(folder)
    old = file.read_bytes()
    splits = split(runnable(suite.cases))
    runner = Runner(shared.settings_of(context))
    work = improving.ImprovementJob(runner, package, splits, rounds, show_round)
    sizes = {name: len(cases) for name, cases in vars(splits).items()}
    terminal.say(f"Cases: {', '.join(f'{size} for {name}' for name, size in sizes.items())}.")
    try:
        state = asyncio.run(improving.improve(work))
    finally:
        show_spending(runner.budget.requests, runner.budget.tokens, len(runner.cache.reused))

    diff = None
    written = False
    if state.test:
        new = with_body(old, state.body, str(file))
        diff = diff_file(file.name, File(old), File(new))
        if not as_json:
            show_diff(diff)
        show_test_scores(state.test)
        for finding in new_findings(package, work.package_with(state.body)):
            terminal.warn(located(finding, str(folder)))
        written = _offer_to_write(file, old, new, yes=yes, may_ask=not as_json)
    else:
        reason = "No edit won on the validation cases" if state.rounds else "It passes every training case"
        terminal.say(f"{reason}, so {file} stays as it is.")
    if as_json:
        splits_by_id = {name: [case.id for case in cases] for name, cases in vars(splits).items()}
        result = state.model_dump(include={"rounds", "test"})
        terminal.out_json(
            result | {"splits": splits_by_id, "diff": diff and terminal.plain(diff), "written": written}
        )


def _offer_to_write(file: Path, old: bytes, new: bytes, *, yes: bool, may_ask: bool) -> bool:
    """Write the new text if the user agrees, and return whether it was written."""
    if not yes and not (
        may_ask and terminal.is_interactive() and terminal.confirm(f"Write it to {file}?", default=False)
    ):
        terminal.hint(
            f"{file} is unchanged; to accept the edits, run this again with --yes, which reuses the cached results"
        )
        return False
    write_improved(file, old, new)
    terminal.say(f"Wrote {file}. Nothing was published.")
    return True

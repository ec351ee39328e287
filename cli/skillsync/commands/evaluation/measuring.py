"""The options that `eval` and `improve` share."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated

import typer

from skillsync.evals.settings import EvalSettings
from skillsync_schemas.api import MAX_RUNS

RUNS = 3
CONCURRENCY = 4
REQUESTS = 1_000
TOKENS = 2_000_000
ANSWER_TOKENS = 4_096
MODEL_HELP = "PROVIDER:MODEL, or with --base-url a local model's name."

SkillPath = Annotated[Path, typer.Argument(metavar="PATH", help="A skill's folder.", show_default=False)]
BaseUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="An OpenAI-compatible server that has the model.")
]
Judge = Annotated[
    str | None, typer.Option(help="The model that grades, and proposes edits. Default: --model.")
]
JudgeBaseUrl = Annotated[str | None, typer.Option(metavar="URL", help="The same, for the judge.")]
Runs = Annotated[int, typer.Option(min=1, max=MAX_RUNS, help="How often each case is run.")]
Concurrency = Annotated[int, typer.Option(min=1, max=64, help="Requests at a time.")]
MaxRequests = Annotated[int, typer.Option(min=0, help="The budget in requests.")]
MaxTokens = Annotated[int, typer.Option(min=0, help="The budget in tokens.")]
AnswerTokens = Annotated[int, typer.Option(min=1, help="The most tokens in one reply.")]
Fresh = Annotated[bool, typer.Option("--fresh", help="Reuse no result of an earlier run.")]


def settings_of(context: typer.Context) -> EvalSettings:
    """The evaluation's settings, from the command's options of the same names."""
    return EvalSettings(**{each.name: context.params[each.name] for each in fields(EvalSettings)})

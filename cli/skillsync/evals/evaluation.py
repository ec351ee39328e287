"""A whole evaluation, and its report."""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean

from skillsync.evals.grading import REPEATED
from skillsync.evals.runner import Runner, Trial, TriggerRun, runnable
from skillsync_core.evals.scores import summarise
from skillsync_core.evals.suite import Suite
from skillsync_core.package import Package
from skillsync_schemas import api
from skillsync_schemas.errors import SkillsyncError, Unavailable
from skillsync_schemas.text import shorten


@dataclass(frozen=True)
class Evaluation:
    """A report, with the runs behind it."""

    report: api.Report
    trials: dict[api.Arm, list[Trial]]
    trigger_runs: list[TriggerRun]

    @property
    def unscored(self) -> list[str]:
        """The cases that were run, and lack a score in some arm."""
        tried = {trial.case for arm in self.trials.values() for trial in arm}
        return [
            case.id for case in self.report.cases if case.id in tried and len(case.scores) < len(self.trials)
        ]

    @property
    def errors(self) -> list[str]:
        runs: list[Trial | TriggerRun] = [
            *(trial for arm in self.trials.values() for trial in arm),
            *self.trigger_runs,
        ]
        return [run.error for run in runs if run.error]

    @property
    def has_scores(self) -> bool:
        return bool(summarise(self.report).pass_rates or self.report.triggers)

    def missing_scores_error(self) -> SkillsyncError | None:
        """The error to end with if some case has no score."""
        if self.has_scores and not self.unscored:
            return None
        what = f"case {shorten(', '.join(self.unscored), 200)}" if self.has_scores else "any case"
        hint = "fix the cause and run it again; finished results are cached"
        return Unavailable(f"there is no score for {what}", hint=hint)

    def anomalies(self, package: Package) -> Counter[str]:
        """What the model did that makes its scores with the skill mean less, and in how many runs."""
        found = (_anomaly(trial, package.document.body) for trial in self.trials["with_skill"])
        return Counter(filter(None, found))


def _anomaly(trial: Trial, skill: str) -> str | None:
    answer = trial.answer
    if not answer:
        return None
    if not answer.text.strip():
        return "looped or gave no answer"
    if not answer.used_tools:
        return "did not load the skill"
    if any(grade.evidence == REPEATED for grade in trial.grades):
        return "only repeated the skill's text, which scores nothing,"
    # A partial copy is graded, and meets any expectation that looks for the skill's words.
    lines = [line.strip() for line in answer.text.splitlines() if len(line.split()) > 3]
    copied = sum(line in skill for line in lines)
    return "mostly repeated the skill's text" if copied > max(2, len(lines) / 2) else None


async def evaluate(
    runner: Runner, package: Package, suite: Suite, baseline: tuple[str, Package] | None
) -> Evaluation:
    """Run the suite with the skill, without it, and with the baseline version if there is one."""
    arms: dict[api.Arm, Package | None] = {"with_skill": package, "without_skill": None}
    if baseline:
        arms["baseline"] = baseline[1]
    cases = runnable(suite.cases)
    trials = dict(zip(arms, await runner.cases(list(arms.values()), cases, "Cases"), strict=True))
    trigger_runs = await runner.triggers(package, suite.triggers)

    scores = {case.id: api.CaseScores(id=case.id, digest=case.digest, scores={}) for case in suite.cases}
    for arm, runs in trials.items():
        for trial in runs:
            if trial.score is not None:
                scores[trial.case].scores.setdefault(arm, []).append(trial.score)
    tokens = {arm: [trial.answer.tokens for trial in runs if trial.answer] for arm, runs in trials.items()}
    right = [each.loaded == each.should_trigger for each in trigger_runs if not each.error]
    report = api.Report(
        digest=package.digest,
        suite=suite.digest,
        model=runner.settings.model,
        judge=runner.settings.grader[0] if any(case.needs_judge for case in cases) else None,
        baseline=api.Baseline(version=baseline[0], digest=baseline[1].digest) if baseline else None,
        cases=list(scores.values()),
        triggers=api.TriggerScore(accuracy=fmean(right), runs=len(right)) if right else None,
        tokens={arm: round(fmean(used)) for arm, used in tokens.items() if used},
    )
    evaluation = Evaluation(report, trials, trigger_runs)
    report.errors = len(evaluation.errors)
    return evaluation

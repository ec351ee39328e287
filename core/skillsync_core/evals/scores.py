"""From the scores of runs to pass rates and differences. The case is the unit, as its runs are not independent."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist, fmean, pstdev
from typing import get_args

from skillsync_schemas.api import Arm, Difference, Report, Summary
from skillsync_schemas.text import count

ARMS: tuple[Arm, ...] = get_args(Arm)
NOISE = 1e-9
"""Scores that are closer than this differ only by rounding."""


def by_case(report: Report, arm: Arm) -> dict[str, float]:
    """The mean score of each case in one arm, by the case's digest."""
    return {case.digest: fmean(case.scores[arm]) for case in report.cases if case.scores.get(arm)}


def scored_cases(report: Report, arm: Arm = "with_skill") -> int:
    """How many of the suite's cases have a score in one arm."""
    return sum(bool(case.scores.get(arm)) for case in report.cases)


def is_partial(report: Report, arm: Arm = "with_skill") -> bool:
    return scored_cases(report, arm) < len(report.cases)


def coverage(report: Report, arm: Arm = "with_skill") -> str:
    """The cases that an arm's pass rate is taken over, as `12 cases` or `3 of 12 cases`."""
    total = count(len(report.cases), "case")
    return f"{scored_cases(report, arm)} of {total}" if is_partial(report, arm) else total


def summarise(report: Report) -> Summary:
    """Each arm's pass rate, and how far the runs with the skill differ from each other arm."""
    arms = {arm: scores for arm in ARMS if (scores := by_case(report, arm))}
    ours = arms.get("with_skill", {})
    differences = {}
    for arm, theirs in arms.items():
        if arm != "with_skill" and (gaps := [ours[case] - theirs[case] for case in ours if case in theirs]):
            differences[arm] = paired(gaps)
    return Summary(
        pass_rates={arm: fmean(arms[arm].values()) for arm in arms},
        differences=differences,
        scored_cases={arm: scored_cases(report, arm) for arm in arms},
        partial=is_partial(report),
    )


def paired(gaps: Sequence[float]) -> Difference:
    """The mean of the cases' differences, with Bonett and Price's adjusted Wald 95% interval.

    It adds one case that was won and one that was lost, so a few cases that agree do not pass for certainty.
    """
    mean = fmean(gaps)
    cases = len(gaps)
    if cases < 2:
        return Difference(mean=mean, low=None, high=None, cases=cases)
    padded = [*gaps, 1, -1]
    centre = fmean(padded)
    margin = NormalDist().inv_cdf(0.975) * pstdev(padded) / sqrt(len(padded))
    return Difference(mean=mean, low=max(centre - margin, -1), high=min(centre + margin, 1), cases=cases)


def percent(share: float) -> str:
    return f"{share * 100:.1f}".removesuffix(".0") + "%"


def points(difference: Difference) -> str:
    """A difference as words that follow "scores", in percentage points and with its interval."""

    def signed(share: float) -> str:
        return f"{round(share * 100):+d}".replace("+0", "0")

    mean = round(difference.mean * 100)
    text = f"{count(abs(mean), 'point')} {'higher' if mean > 0 else 'lower'}" if mean else "the same"
    if difference.low is None or difference.high is None:
        return f"{text} (one case, so no interval)"
    return f"{text} (95% CI {signed(difference.low)} to {signed(difference.high)})"


def arm_name(report: Report, arm: Arm) -> str:
    """How a report names an arm to its reader."""
    if arm == "baseline" and report.baseline:
        return f"with {report.baseline.version}"
    return {"with_skill": "with the skill", "without_skill": "without it"}.get(arm, "with another version")

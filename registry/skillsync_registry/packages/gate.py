"""Whether the reports show a version to be fit for the stable channel."""

from collections.abc import Sequence
from statistics import fmean

from sqlmodel import Session

from skillsync_core.evals.scores import NOISE, by_case, coverage, is_partial, percent
from skillsync_core.evals.suite import CASES_FILE, read_suite
from skillsync_registry.packages.archives import ArchiveReader
from skillsync_registry.packages.reports import reports_of
from skillsync_registry.storage.tables import Release
from skillsync_schemas.api import Report, VersionState
from skillsync_schemas.errors import Conflict, Hint, Invalid
from skillsync_schemas.text import count, shorten

GATED_CHANNEL = "stable"
Scores = dict[str, float]


def check_gate(
    session: Session, archives: ArchiveReader, new: Release | None, stable: Release | None
) -> None:
    """Raise the reason why `new` cannot take the place of `stable`. With None, the channel would be removed."""
    if stable and stable.state == VersionState.BLOCKED:  # nobody can run it, and its users need a way off it
        stable = None
    if "skill" not in {release.kind for release in (new, stable) if release}:
        return
    if not new:
        raise Conflict("without a stable version, the next one would be compared with nothing", code="gate")
    if stable and stable.digest == new.digest:
        return

    cases = _cases(archives, new)
    standard = _cases(archives, stable) if stable else {}
    if stable and (lost := [name for digest, name in standard.items() if digest not in cases]):
        raise Conflict(
            f"{new.version} drops or changes {count(len(lost), 'case')} of the suite of {stable.version} "
            f"({shorten(', '.join(lost), 200)})",
            hint="a suite may only grow: put them back as they were",
            code="gate-other-suite",
        )
    if not cases:
        message = f"{new.version} has no cases that can be read in {CASES_FILE}"
        raise Conflict(message, hint="publish a version with a suite", code="gate-no-report")

    against = f" --against {GATED_CHANNEL}" if stable else ""
    hint = Hint("attach a report from a terminal", f"skillsync eval PATH --model MODEL{against} --attach")
    attached = reports_of(session, [new])
    if not (reports := _newest_whole(attached)):
        message = f"{new.version} has no report with a score for each of its cases"
        message += f": the newest is partial, with {coverage(attached[0])}" if attached else ""
        raise Conflict(message, hint=hint, code="gate-no-report")
    if not stable:
        return
    earlier = _newest_whole(reports_of(session, [stable]))
    pairs = [(report, theirs) for report in reports if (theirs := _stable_scores(report, stable, earlier))]
    if not pairs:
        message = f"no report compares {new.version} with {stable.version} on the same suite, model and judge"
        raise Conflict(message, hint=hint, code="gate-no-comparison")
    for report, theirs in pairs:
        ours = by_case(report, "with_skill")
        # The old cases count by themselves too, or a loss on them could hide among easy new ones.
        for label, chosen in (("", theirs), (f" on the cases of {stable.version}", standard or theirs)):
            after, before = (fmean(scores[case] for case in chosen) for scores in (ours, theirs))
            if after < before - NOISE:
                raise Conflict(
                    f"{new.version} is worse than {stable.version}{label}: "
                    f"{percent(after)} against {percent(before)}, with {report.model}",
                    hint="improve the skill",
                    code="gate-worse",
                )


def _cases(archives: ArchiveReader, release: Release) -> dict[str, str]:
    """The ids of the cases in a release's suite, by digest."""
    try:
        return {case.digest: case.id for case in read_suite(archives.open(release).files).cases}
    except Invalid:
        return {}


def _newest_whole(newest_first: Sequence[Report]) -> list[Report]:
    """For each set of conditions, the last report that scores every case."""
    whole = [each for each in newest_first if each.cases and not is_partial(each)]
    return list({report.conditions: report for report in reversed(whole)}.values())


def _stable_scores(report: Report, stable: Release, earlier: list[Report]) -> Scores:
    """The stable version's scores to compare this report with.

    From the same evaluation, if it ran the stable version too, or else from that version's own report.
    """
    if report.baseline and report.baseline.digest == stable.digest and not is_partial(report, "baseline"):
        return by_case(report, "baseline")
    return next((by_case(each, "with_skill") for each in earlier if each.conditions == report.conditions), {})

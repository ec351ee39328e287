"""Reports, grouped so that a chart holds only figures that can be compared."""

from collections.abc import Sequence

from skillsync_schemas.api import AttachedReport

MAX_CHARTED_VERSIONS = 12


def charts(reports: Sequence[AttachedReport]) -> list[list[AttachedReport]]:
    """A chart for each suite, model and judge: each version's newest report, highest version first."""
    groups: dict[object, dict[str, AttachedReport]] = {}
    for report in reports:
        if "with_skill" in report.summary.pass_rates:
            groups.setdefault((report.suite, report.conditions), {}).setdefault(report.version, report)
    return [list(group.values())[:MAX_CHARTED_VERSIONS] for group in groups.values()]

"""Sending a checkout's report to one registry, with the uses that it has not had yet.

A pull with nothing to do may do this too, so nothing slow is imported.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from skillsync.client.connection import Connection
from skillsync.client.usage_reports import CheckoutReport, is_reporting, registry_key, report_usage
from skillsync.files import read_file, write_atomically
from skillsync.policy.position import position
from skillsync.scope import ProjectNames, Scope
from skillsync.state.stamp import ListedPackage
from skillsync.state.stats_consent import has_consent
from skillsync.state.use_log import read_uses
from skillsync_schemas.limits import MAX_REPORTED_USES, USE_DAYS


def send_report(
    connection: Connection,
    scope: Scope,
    names: ProjectNames | None,
    checkout: CheckoutReport,
    packages: Sequence[ListedPackage],
    moves: Mapping[str, str] = {},
) -> None:
    """Report the checkout. Only the uses of what the shared lock has from this registry go with it.

    `names` is None where the project has switched reports off. `moves` has the current name of each moved package,
    whose earlier uses are logged under its old one.
    """
    if not names or not is_reporting(connection):
        return
    record = scope.state / f"sent-uses-v1-{registry_key(connection)}.json"
    sent = _read_sent(record)
    unsent = (use._replace(package=moves.get(use.package, use.package)) for use in read_uses(scope, sent))
    uses = list(islice((use for use in unsent if use.package in checkout.locked), MAX_REPORTED_USES))
    if uses and not has_consent():
        uses = []
    ids = defaultdict(list)
    for use in uses:
        ids[use.package, use.day.isoformat()].append(use.id)
    reported = [{"package": package, "day": day, "ids": each} for (package, day), each in ids.items()]
    where = position(scope, names, packages, checkout.edited)
    if report_usage(connection, scope, names, checkout, where, reported) and uses:
        sent |= {use.day.isoformat(): use.end for use in uses}
        with suppress(OSError):  # they are then sent again, and the registry knows their ids
            write_atomically(
                record, json.dumps(dict(sorted(sent.items())[-USE_DAYS:])).encode(), durable=False
            )


def _read_sent(record: Path) -> dict[str, int]:
    """By day: how far into its log the registry has had the uses."""
    with suppress(OSError, ValueError, TypeError, AttributeError, RecursionError):
        return {day: int(end) for day, end in json.loads(read_file(record)).items()}
    return {}

"""Answering a pull or a status from the stamp, when nothing has changed since the last sync.

This runs at every start of an agent, so it imports neither pydantic nor the rest of the sync.
"""

from skillsync.client.connection import Connection
from skillsync.client.notices import fetch_notices
from skillsync.client.usage_reports import CheckoutReport
from skillsync.project.shortfalls import find_shortfalls, limited_packages
from skillsync.scope import Scope
from skillsync.state.required_record import last_required, remember_required
from skillsync.state.stamp import Stamp
from skillsync.sync.policy.usage import send_report
from skillsync.sync.report import Outcome, SyncReport


def report_from_stamp(scope: Scope, stamp: Stamp, *, offline: bool, is_pull: bool) -> SyncReport | None:
    """The report that a sync would give, or None if the registry has blocked a version and one is needed."""
    default = Connection(project=stamp.registry, offline=offline)
    warnings = []
    required = last_required(scope) if stamp.required_as else []
    for use in stamp.registries:
        connection = default.to_named(use.url) if use.url else default
        replaced = {
            name: version for name, version in use.locked.items() if use.installed.get(name) != version
        }
        project = None if use.url else stamp.required_as
        notices = fetch_notices(connection, use.installed, replaced, scope.flag, project=project)
        if notices.blocked:
            return None
        required = required if notices.required is None else notices.required
        if notices.has_answer and is_pull:
            limited = limited_packages(use.locked, stamp.shared)
            send_report(
                connection, scope, stamp.names, CheckoutReport(use.locked, {}, limited, bool(project))
            )
        warnings += notices.warnings
    if is_pull:
        remember_required(scope, required)
    outcomes = [
        Outcome(
            row.package,
            row.version,
            row.version,
            edited=stamp.edited.get(row.package, []),
            source=row.source,
            source_kind=row.source_kind,
        )
        for row in stamp.packages
        if row.installed
    ]
    return SyncReport(outcomes, warnings, required=find_shortfalls(required, stamp.shared, scope.flag))

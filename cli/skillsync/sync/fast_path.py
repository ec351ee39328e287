"""Answering a pull or a status from the stamp, when nothing has changed since the last sync.

This runs at every start of an agent, so it imports neither msgspec nor the rest of the sync.
"""

from skillsync.client.connection import Connection
from skillsync.client.usage_reports import CheckoutReport
from skillsync.policy.notices import Checker
from skillsync.policy.required_record import last_required, remember_required
from skillsync.policy.shortfalls import limited_packages
from skillsync.policy.usage import send_report
from skillsync.scope import Scope
from skillsync.sources.cache_folder import drop_archives
from skillsync.state.stamp import Stamp, UsedRelease
from skillsync.sync.report import Outcome, SyncReport


def report_from_stamp(scope: Scope, stamp: Stamp, *, offline: bool, is_pull: bool) -> SyncReport | None:
    """The report that a sync would give, or None if the registry has blocked a version and one is needed."""
    default = Connection(project=stamp.registry, offline=offline)
    connections = {use.name: default.to_named(use.url) if use.url else default for use in stamp.registries}
    checker = Checker(
        connections.__getitem__,
        stamp.required_as,
        scope.flag,
        last_required=last_required(scope),
        sources=stamp.sources,
    )
    releases = {use.name: [UsedRelease(*pin) for pin in use.pins] for use in stamp.registries}
    notices = checker.check_with(releases, [pin for pins in releases.values() for pin in pins])
    if notices.recalled:
        return None
    if is_pull:
        drop_archives(notices.deleted_digests)
        remember_required(scope, notices.required)
        for use in (use for use in stamp.registries if use.name in notices.answered):
            limited = limited_packages(use.locked, stamp.shared)
            edited = [name for name in use.locked if name in stamp.edited]
            checkout = CheckoutReport(
                use.locked, {}, limited, not use.name and bool(stamp.required_as), edited
            )
            send_report(connections[use.name], scope, stamp.names, checkout, stamp.packages)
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
    required = notices.shortfalls(stamp.shared, scope.flag)
    return SyncReport(outcomes, notices.warnings, required=required, unknown=notices.unknown)

"""One sync, from a workspace's lock to the agents' folders."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache

from skillsync.autosync.package import auto_sync_package
from skillsync.client import news
from skillsync.project.scope import LOCK_FILE, PROJECT_FILE
from skillsync.project.workspace import Workspace
from skillsync.sync import journal, quick
from skillsync.sync.adoption import adopt_earlier
from skillsync.sync.apply import apply
from skillsync.sync.consent import Consent, require_consent
from skillsync.sync.disk import Disk
from skillsync.sync.plan import Plan, Planner
from skillsync.sync.recall import Recall
from skillsync.sync.receipt import RECEIPT, Origin, Receipt
from skillsync.sync.report import Report
from skillsync.sync.wanted import Renderer
from skillsync_schemas.adapters.catalog import CODEX_BUDGET
from skillsync_schemas.adapters.hooks import AUTO_SYNC
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.project import ProjectFile


class Sync:
    """The plan that pull, `--dry-run`, status and diff all share."""

    def __init__(
        self,
        workspace: Workspace,
        force: Collection[str] = (),
        *,
        ask: bool = True,
        consent: Consent = "refuse",
    ) -> None:
        self.workspace, scope = workspace, workspace.scope
        self.renderer = Renderer(scope, workspace.project, workspace.store)
        self.disk = Disk(scope)
        receipt = Receipt.load(scope)
        recall = self._recall = Recall(workspace, receipt, self.renderer, ask=ask)
        allowed = [
            each for each in workspace.lock.packages if self.renderer.origin(each) not in recall.blocked
        ]
        if workspace.project.auto_sync:
            allowed.append(workspace.store.supply(auto_sync_package(scope.flag)))
        wanted = self.wanted = self.renderer.wanted(allowed, receipt)
        if workspace.unsaved():
            earlier = ProjectFile.parse(workspace.saved[PROJECT_FILE] or b"")
            origins = {want.origin for want in wanted}
            receipt = adopt_earlier(
                receipt, workspace.earlier_locks, earlier, origins, self.renderer, self.disk
            )
        self.receipt = receipt = recall.widen(receipt, self.disk)
        self.render = lru_cache(maxsize=2)(self.renderer.render)  # a merge needs the old version and the new

        def vet(origin: Origin) -> None:
            if origin.name != AUTO_SYNC:
                require_consent(workspace.store.get(origin), consent, scope.flag)

        self.plan: Plan = Planner(scope, self.disk, self.render, {*force, *recall.packages}, vet).plan(
            wanted, receipt
        )
        recall.explain(self.plan)
        self.plan.outcomes = [o for o in self.plan.outcomes if o.package != AUTO_SYNC or o.written or o.error]
        self.warnings = recall.news.warnings

    def preview(self) -> Report:
        return Report(self.plan.outcomes, [*self._new_abilities(), *self.warnings], dry_run=True)

    def run(self) -> Report:
        workspace, scope, plan = self.workspace, self.workspace.scope, self.plan
        list(workspace.store.as_fetched({change.unit.origin for change in plan.changes if change.writes}))
        files = {name: (workspace.saved[name], data) for name, data in workspace.unsaved().items()}
        backup = apply(scope, plan, self.disk, self.renderer.render, files)
        for origin in self._recall.blocked:
            workspace.store.forget(origin)  # so that no other checkout installs it offline
        warnings = [*self._new_abilities(), *self._budget_warnings(), *self.warnings]
        report = Report(plan.outcomes, warnings, scope.show(backup) if backup else None)
        if not report.failed:
            self._stamp(report)
        if self._recall.news.answered:
            locked = {package.name: package.version for package in workspace.lock.packages}
            on_disk = dict.fromkeys(locked) | {
                name: each.version for name, each in plan.receipt.packages.items()
            }
            differing = {name: version for name, version in on_disk.items() if version != locked.get(name)}
            news.report_usage(workspace.client.connection, workspace.reported_name, locked, differing)
        return report

    def _new_abilities(self) -> Iterator[str]:
        store, before = self.workspace.store, {unit.origin.name: unit.origin for unit in self.receipt.units}
        updated = {outcome.package for outcome in self.plan.outcomes if outcome.status == "updated"}
        for new in (want.origin for want in self.wanted if want.origin.name in updated & before.keys()):
            from skillsync_schemas.scanning.abilities import abilities_of

            with suppress(SkillsyncError):  # the old version may be out of reach
                old = abilities_of(store.get(before[new.name]))
                if gained := abilities_of(store.get(new)).beyond(old):
                    yield f"{new.name} {new.version} can do more than before: it {'; it '.join(gained)}"

    def _stamp(self, report: Report) -> None:
        workspace, scope, receipt = self.workspace, self.workspace.scope, self.plan.receipt
        watched = [scope.root / PROJECT_FILE, scope.root / LOCK_FILE]
        watched += [scope.state / name for name in (RECEIPT, journal.PREPARED, journal.COMMITTED)]
        watched += [scope.locate(path) for package in receipt.packages.values() for path in package.paths]
        seen = quick.looks(watched)
        for unit in receipt.units:
            place = scope.root / unit.key
            seen |= quick.looks(f"{place}/{name}" if name else place for name in unit.files)
        # Git may have switched branches during this sync, and then the stamp would vouch for the wrong lock.
        if workspace.is_on_disk() and not workspace.staleness:
            settled = report.settled()
            settled.packages = [outcome for outcome in settled.packages if outcome.package != AUTO_SYNC]
            quick.write_stamp(
                scope,
                seen,
                settled,
                registry=workspace.project.registry,
                project=workspace.reported_name,
                following=workspace.is_following,
            )

    def _budget_warnings(self) -> list[str]:
        scope = self.workspace.scope
        file = scope.locate(".codex/AGENTS.md" if scope.is_global else "AGENTS.md")
        spliced = any(scope.root / change.unit.key == file.resolve() for change in self.plan.changes)
        if spliced and file.is_file() and (size := file.stat().st_size) > CODEX_BUDGET:
            return [
                f"{scope.show(file)} has {size:,} bytes, and Codex reads only the first {CODEX_BUDGET:,}; "
                "shorten it, or raise project_doc_max_bytes in Codex's config.toml"
            ]
        return []

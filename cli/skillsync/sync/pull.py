"""One sync, from a workspace's lock to the agents' folders."""

from collections.abc import Collection
from functools import lru_cache

from skillsync.project.scope import LOCK_FILE, PROJECT_FILE
from skillsync.project.workspace import Workspace
from skillsync.sync import journal, quick
from skillsync.sync.adoption import adopt_earlier
from skillsync.sync.apply import apply
from skillsync.sync.disk import Disk
from skillsync.sync.plan import Plan, Planner
from skillsync.sync.receipt import RECEIPT, Receipt
from skillsync.sync.report import Report
from skillsync.sync.wanted import Renderer
from skillsync_schemas.adapters.agents import AGENTS_MD, CODEX_BUDGET
from skillsync_schemas.formats.project import ProjectFile


class Sync:
    """The plan that pull, `--dry-run`, status and diff all share."""

    def __init__(self, workspace: Workspace, force: Collection[str] = ()) -> None:
        self.workspace, scope = workspace, workspace.scope
        self.renderer = Renderer(scope, workspace.project, workspace.store)
        self.disk = Disk(scope)
        receipt = Receipt.load(scope)
        wanted = self.wanted = self.renderer.wanted(workspace.lock.packages, receipt)
        if workspace.unsaved():
            earlier = ProjectFile.parse(workspace.saved[PROJECT_FILE] or b"")
            origins = {want.origin for want in wanted}
            receipt = adopt_earlier(
                receipt, workspace.earlier_locks, earlier, origins, self.renderer, self.disk
            )
        self.receipt = receipt
        self.render = lru_cache(maxsize=2)(self.renderer.render)  # a merge needs the old version and the new
        self.plan: Plan = Planner(scope, self.disk, self.render, force).plan(wanted, receipt)

    def preview(self) -> Report:
        return Report(self.plan.outcomes, dry_run=True)

    def run(self) -> Report:
        workspace, scope, plan = self.workspace, self.workspace.scope, self.plan
        list(workspace.store.as_fetched({change.unit.origin for change in plan.changes if change.writes}))
        files = {name: (workspace.saved[name], data) for name, data in workspace.unsaved().items()}
        backup = apply(scope, plan, self.disk, self.renderer.render, files)
        report = Report(plan.outcomes, self._budget_warnings(), scope.show(backup) if backup else None)
        if not report.failed:
            self._stamp(report)
        locked = {package.name: package.version for package in workspace.lock.packages}
        report.warnings += workspace.client.connection.warnings_about(locked)
        return report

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
        if workspace.is_on_disk():
            quick.write_stamp(scope, seen, workspace.project.registry, report.settled())

    def _budget_warnings(self) -> list[str]:
        scope = self.workspace.scope
        file = scope.locate(AGENTS_MD)
        spliced = any(change.unit.shape == "section" for change in self.plan.changes)
        if spliced and file.is_file() and (size := file.stat().st_size) > CODEX_BUDGET:
            return [
                f"{scope.show(file)} has {size:,} bytes, and Codex reads only the first {CODEX_BUDGET:,}; "
                "shorten it, or raise project_doc_max_bytes in Codex's config.toml"
            ]
        return []

"""The one step that turns what an earlier release left in a project into today's state.

Release 0.1 rendered some files differently, and kept no merge bases. The step records those files as they were
written, and recovers their bases. The ordinary sync then rewrites them, and merges the user's edits.
"""

from collections.abc import Sequence

from skillsync.project.workspace import Workspace
from skillsync.state.receipt import RECEIPT_FORMAT, Receipt
from skillsync.sync.disk import Disk
from skillsync.sync.plan import Rewrite
from skillsync.sync.rendering import RenderedPackage, Renderer
from skillsync.upgrade.comment_tags import retag_hooks


def run_if_due(
    workspace: Workspace, saved: Receipt, wanted: Sequence[RenderedPackage], renderer: Renderer, disk: Disk
) -> tuple[Receipt, list[Rewrite]]:
    """The receipt in today's format, and the hooks that must be rewritten. Nothing is written here."""
    rewrites = retag_hooks(workspace, disk)
    # A clone has no receipt, and then only its lock says which release committed the files.
    has_old_lock = any(lock.version == 1 for lock in workspace.shared.earlier_locks)
    if saved.format == RECEIPT_FORMAT and not has_old_lock and not rewrites:
        return saved, []

    from skillsync.upgrade.receipt import upgrade_receipt  # most pulls never need it

    return upgrade_receipt(workspace, saved, wanted, renderer, disk), rewrites

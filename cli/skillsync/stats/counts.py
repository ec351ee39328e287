"""Each package's recent uses on this machine, beside what it costs."""

from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from skillsync.project.selection import SelectedPackage, select_packages
from skillsync.project.workspace import Workspace
from skillsync.scope import Scope
from skillsync.state.receipt import Receipt
from skillsync.state.stats_consent import read_consent
from skillsync.state.use_log import read_uses
from skillsync_core.adapters.catalog import BUILT_IN, targets_of
from skillsync_core.cost import context_cost
from skillsync_core.supplied import STATS
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.manifest import ENTRY_FILES
from skillsync_schemas.formats.target import Target
from skillsync_schemas.names import short_name

COSTLY_TOKENS = 100
"""From this cost per session, `doctor` names a package that was not used."""


@dataclass(frozen=True)
class PackageStats:
    """One row of `skillsync stats`. None stands for "not counted"."""

    package: str
    kind: str
    tokens_per_session: int | None
    uses: int | None
    agents: dict[str, int | None]

    @property
    def is_costly_and_unused(self) -> bool:
        return self.uses == 0 and (self.tokens_per_session or 0) >= COSTLY_TOKENS


@dataclass(frozen=True)
class Stats:
    """All that `skillsync stats` shows."""

    targets: Mapping[str, Target]
    counting: list[str]
    """The agents whose uses are being counted."""
    since: date | None
    """When the user agreed to that."""
    packages: list[PackageStats]


def read_stats(workspace: Workspace) -> Stats:
    """The installed packages, with the most used first and the costlier of two with equal uses."""
    targets = targets_of(workspace.with_own_targets)
    consent = read_consent()
    since = consent.since if consent and consent.is_given else None
    counting = _agents_with_the_hook(workspace, targets) if since else []
    moves = workspace.moves
    counts = Counter((moves.get(use.package, use.package), use.agent) for use in read_uses(workspace.scope))
    others = sorted({agent for _, agent in counts if agent in BUILT_IN} - targets.keys())
    selection = select_packages(workspace)
    rows = []
    for name, package in selection.packages.items():
        installed = workspace.receipt.packages.get(name)
        if not installed or installed.kind not in ENTRY_FILES or name in selection.disabled:
            continue
        receivers = package.pin.placement.targets or targets
        counted = [
            each for each in counting if each in receivers and _can_count(targets[each], installed.kind)
        ]
        agents = {
            each: counts[name, each] or (0 if each in counted else None) for each in (*targets, *others)
        }
        known = [each for each in agents.values() if each is not None]
        rows.append(
            PackageStats(
                name, installed.kind, _cost(workspace, package), sum(known) if known else None, agents
            )
        )
    rows.sort(key=lambda row: (row.uses is None, -(row.uses or 0), -(row.tokens_per_session or 0)))
    return Stats(targets, counting, since, rows)


def _agents_with_the_hook(workspace: Workspace, targets: Mapping[str, Target]) -> list[str]:
    """The targets that have the hook, in this project or in the user's own settings."""
    paths = {workspace.scope.is_global: _hook_paths(workspace.receipt)}
    with suppress(SkillsyncError):  # a project's counts do not depend on the state of the user's own set
        paths[True] = _hook_paths(Receipt.load(Scope.of_user()))
    return [
        name
        for name, target in targets.items()
        if target.hook
        and target.hook.uses
        and any(
            (target.hook.own(is_global) or "").format(name=short_name(STATS)) in found
            for is_global, found in paths.items()
        )
    ]


def _hook_paths(receipt: Receipt) -> Collection[str]:
    return receipt.packages[STATS].paths if STATS in receipt.packages else ()


def _can_count(target: Target, kind: str) -> bool:
    return bool(target.hook and any(kind in use.kinds for use in target.hook.uses))


def _cost(workspace: Workspace, package: SelectedPackage) -> int | None:
    with suppress(SkillsyncError):
        return context_cost(workspace.store.get(package.pin)).always
    return None

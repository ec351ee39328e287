"""Prepares the user's edits of installed packages for `publish`."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

from skillsync.authoring.edited import EditedPackage, draft_from_edits
from skillsync.authoring.local_packages import LocalPackage
from skillsync.authoring.publish_result import PublishResult
from skillsync.client.api import RegistryClient
from skillsync.project.workspace import Workspace
from skillsync.sync.inputs import SyncOptions
from skillsync.sync.pipeline import gather_inputs
from skillsync_core.authoring.draft import Draft
from skillsync_schemas import versions
from skillsync_schemas.api import PackageInfo, ProposalState, PublishOptions, VersionInfo, VersionState
from skillsync_schemas.errors import Conflict


def read_edited_packages(
    client: RegistryClient,
    workspace: Workspace,
    installed: Mapping[Path, tuple[str, str | None]],
    options: PublishOptions,
    on_read: Callable[[EditedPackage], None],
) -> list[LocalPackage]:
    """A package to publish for each typed path. `installed` gives its name, and the one copy to read, if any."""
    inputs = gather_inputs(workspace, SyncOptions(check_registry=False))

    def read(path: Path, package: str, key: str | None) -> LocalPackage:
        @cache
        def load() -> Draft:
            edited = draft_from_edits(inputs, package, key)
            candidate.base = options.base or edited.base_version
            # The registry checks the base too, but cannot name the command that merges in this project.
            newer = _newer_release(client.info(package), candidate.base, options.version)
            if newer and newer.digest != edited.draft.package.digest:
                raise Conflict(
                    f"you edited {package} {candidate.base}, and publishing that would undo {newer.version}",
                    hint=f"merge it first with `{_merge_command(workspace, package, newer)}`, and publish again",
                    code="out-of-date",
                )
            on_read(edited)
            return edited.draft

        candidate = LocalPackage(PublishResult(path.as_posix()), load)
        candidate.read()
        return candidate

    return [read(path, package, key) for path, (package, key) in installed.items()]


def warn_of_earlier_proposals(client: RegistryClient, edited: Sequence[LocalPackage]) -> None:
    """Add a warning to each proposed edit whose package has an earlier pending proposal of the user's."""
    proposed = [each.result for each in edited if each.result.proposal]
    own = client.reviews.own().reviews if proposed else []
    for result in proposed:
        result.warnings += [
            f"your proposal {other.proposal} is also waiting, and approving one makes the other out of date; "
            f"`skillsync review reject {other.proposal} --reason replaced` withdraws it"
            for other in own
            if (other.package, other.state) == (result.package, ProposalState.PENDING)
            and (other.proposal or 0) < (result.proposal or 0)
        ]


def _newer_release(info: PackageInfo, base: str, version: str | None) -> VersionInfo | None:
    """The highest stable release after the base. For a backport, only those below its `version` count."""
    between = [
        each
        for each in info.versions
        if each.state == VersionState.PUBLISHED
        and not versions.order(each.version).prerelease
        and versions.order(each.version) > versions.order(base)
        and not (version and versions.order(each.version) > versions.order(version))
    ]
    return max(between, key=lambda each: versions.order(each.version), default=None)


def _merge_command(workspace: Workspace, package: str, newer: VersionInfo) -> str:
    """The command that brings that release into this project, and merges the user's edits with it."""
    own = workspace.personal.project.entry_for(package)
    entry = own or workspace.project.entry_for(package)
    wanted = (entry and entry.version) or "*"
    if wanted in newer.channels or (
        not versions.is_channel(wanted) and versions.satisfies(newer.version, wanted)
    ):
        return f"skillsync update {package}{workspace.scope.flag}"
    return f"skillsync add {package}@^{newer.version}{' --local' * bool(own)}{workspace.scope.flag}"

"""Groups what import found with what the registry has, and publishes the copies that were chosen."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from skillsync.authoring.local_packages import ANY_NAMESPACE, LocalPackage
from skillsync.authoring.publish_result import PublishResult, PublishStatus
from skillsync.authoring.publishing import publish_all
from skillsync.client.api import RegistryClient
from skillsync.importing import origins
from skillsync.importing.ages import note_ages
from skillsync.importing.groups import Copy, Group, GroupStatus, group_with_status
from skillsync.importing.reading import read_items
from skillsync.importing.searching import Found
from skillsync.project.name_filter import NameFilter, matches
from skillsync.sources.store import PackageStore
from skillsync_core.authoring.draft import Draft
from skillsync_schemas import versions
from skillsync_schemas.api import IndexedVersion, PublishOptions, VersionState
from skillsync_schemas.errors import Invalid, NotFound
from skillsync_schemas.formats.lock import LockedPackage
from skillsync_schemas.names import namespace_of, short_name, slugify

Index = Mapping[str, Sequence[IndexedVersion]]


@dataclass
class ImportPlan:
    """The groups of copies that were found, and the items that could not be read."""

    groups: list[Group]
    refused: list[PublishResult]
    index: Index = field(default_factory=dict)
    renames: list[origins.Rename] = field(default_factory=list)
    personal: list[PublishResult] = field(default_factory=list)

    @property
    def uploads(self) -> list[Copy]:
        """The kept copies that the registry does not have yet."""
        return [group.kept for group in self.groups if group.kept and not group.kept.version]

    @property
    def groups_to_upload(self) -> list[Group]:
        return [group for group in self.groups if group.kept and not group.kept.version]

    def drop(self, groups: Iterable[Group]) -> None:
        dropped = set(map(id, groups))
        self.groups = [group for group in self.groups if id(group) not in dropped]

    def leave_out(self, groups: Sequence[Group]) -> None:
        """Drop these groups because they are personal, and keep a result for each of their copies."""
        self.drop(groups)
        self.personal += [
            PublishResult(copy.label, copy.name, status=PublishStatus.SKIPPED, code="personal")
            for group in groups
            for copy in group.local
        ]

    def select(self, names: NameFilter) -> None:
        """Drop what the filter does not allow. An item that cannot be read goes by its file's or folder's name."""
        unread = [slugify(Path(result.path).name.partition(".")[0]) for result in self.refused]
        names.check([*unread, *(copy.name for group in self.groups for copy in group.copies)])
        self.refused = [each for each, name in zip(self.refused, unread, strict=True) if names.allows(name)]
        self.groups = [group for group in self.groups if names.allows(*(copy.name for copy in group.copies))]
        self.renames = [rename for rename in self.renames if names.allows(rename.new)]
        for group in self.groups:
            group.is_chosen = short_name(group.name) in names.exact_names
            if group.is_chosen and group.status == GroupStatus.OFFERED and len(group.copies) == 1:
                group.keep(group.copies[0])

    def keep(self, paths: Sequence[str]) -> None:
        """Choose the copies at these paths. A package's name, or `registry`, keeps the registry's."""

        def absolute(path: str) -> str:
            return os.path.abspath(os.path.expanduser(path))

        copies = {absolute(copy.label): (group, copy) for group in self.groups for copy in group.local}
        for path in sorted(paths, key=lambda path: path != "registry"):
            published = [
                group
                for group in self.groups
                if group.copies[0].version and path in ("registry", group.copies[0].name)
            ]
            if absolute(path) not in copies and (published or path == "registry"):
                for group in (group for group in published if not group.kept or path != "registry"):
                    group.keep(group.copies[0])
                continue
            if absolute(path) not in copies:
                raise NotFound(
                    f"--keep {path} is not in the inventory", hint="give a path as the inventory shows it"
                )
            group, copy = copies[absolute(path)]
            if group.status != GroupStatus.UNCHANGED:
                group.keep(copy)

    def publish(self, client: RegistryClient, *, propose: bool, false_alarm: bool) -> list[PublishResult]:
        """Upload the kept copies. Returns a result for every copy, so that none is passed over in silence."""
        uploads = self.uploads
        for copy in uploads:
            if copy.name.startswith(f"{ANY_NAMESPACE}/"):
                raise Invalid(
                    f"{copy.label} has no namespace", hint="pass --namespace NS", code="no-namespace"
                )
            # Someone else's files cannot be expected to raise their version number with each change.
            if any(each.version == copy.candidate.result.version for each in self.index.get(copy.name, ())):
                copy.candidate.bump = "patch"
            # The user has compared it with the registry's copy, and chosen this one.
            known = self.index.get(copy.name, ())
            copy.candidate.base = versions.latest(
                each.version for each in known if each.state == VersionState.PUBLISHED
            )
            if upstream := copy.candidate.upstream:
                upstream.digest = copy.candidate.digest
            elif copy.name not in self.index:
                copy.candidate.upstream = origins.checkout_upstream(copy)
        candidates = [copy.candidate for copy in uploads]
        publish_all(client, candidates, PublishOptions(propose=propose), false_alarm=false_alarm)
        return [
            *self.refused,
            *self.personal,
            *(_result(group, copy) for group in self.groups for copy in group.local),
        ]


def plan_import(
    found: Sequence[Found], namespace: str | None, client: RegistryClient | None, separate: Sequence[str] = ()
) -> ImportPlan:
    """Read each item, and group the copies with each other and with the registry's packages."""
    copies, refused = read_items(found, namespace)
    apart = {copy.name for copy in copies if matches(copy.name, separate)}
    if not client:
        groups = group_with_status(copies, apart)
        note_ages(groups, None)
        return ImportPlan(groups, refused)

    index = client.index([], {namespace_of(copy.name) for copy in copies}).packages
    everything = [*copies, *_published(client, index, copies)]
    groups = group_with_status(everything, apart)
    renames = [
        rename
        for group in groups
        if group.copies[0].version and all(copy.name != group.copies[0].name for copy in group.local)
        if (rename := origins.rename_in(group, client.info(group.copies[0].name), copies))
    ]
    if renames:
        groups = group_with_status(everything, apart | {rename.old for rename in renames})
    for group in groups:
        if len(group.copies) == 2 and group.copies[0].version:
            _compare_origins(client, group)
    note_ages(groups, client)
    return ImportPlan(groups, refused, index, renames)


def _compare_origins(client: RegistryClient, group: Group) -> None:
    """Keep a local copy that succeeds the published one, or note that it would undo a patch."""
    published, local = group.copies
    if published.candidate.load == local.candidate.load:
        return
    info = client.info(published.name)
    if origins.follows(info, published, local):
        group.status = GroupStatus.CHANGED
        group.kept = local
    elif not group.kept and local.is_fetched and origins.has_patch_of(info, published, local):
        group.status = GroupStatus.PATCHED


def _published(client: RegistryClient, index: Index, local: Sequence[Copy]) -> Iterator[Copy]:
    """The latest version of each package. It is downloaded only if no local copy is that very thing."""
    by_digest = {copy.candidate.digest: copy for copy in local}
    store = PackageStore.of_registry(client.connection)
    pins = []
    for name, known in index.items():
        published = {each.version: each for each in known if each.state == VersionState.PUBLISHED}
        if latest := published.get(versions.latest(published) or ""):
            pins.append(LockedPackage(name=name, version=latest.version, digest=latest.digest))

    def candidate(pin: LockedPackage, identical: Copy | None = None) -> LocalPackage:
        result = PublishResult(f"the registry's {pin.name} {pin.version}", pin.name, pin.version)
        return LocalPackage(
            result, identical.candidate.load if identical else lambda: Draft(store.get(pin), None, ())
        )

    for pin in pins:
        if identical := by_digest.pop(pin.digest, None):
            yield replace(
                identical, candidate=candidate(pin, identical), folder="", is_offer=False, version=pin.version
            )
    matched = {copy.candidate.digest for copy in local} - by_digest.keys()
    for pin in store.fetch([pin for pin in pins if pin.digest not in matched] if by_digest else []):
        yield replace(Copy.of(candidate(pin), store.get(pin), ""), version=pin.version)


def _result(group: Group, copy: Copy) -> PublishResult:
    """What happened to one local copy, given what was chosen for its group."""
    result = copy.candidate.result
    kept = group.kept
    if kept and kept.candidate is copy.candidate:
        return result
    if kept:
        outcome = kept.candidate.result
        if kept.version and copy.is_identical(kept):
            return PublishResult(result.path, kept.name, kept.version, PublishStatus.UNCHANGED)
        if copy.release and kept.version:
            remark = f"it is {copy.release}, and the registry has {kept.version}"
            return PublishResult(result.path, kept.name, copy.release, PublishStatus.UNCHANGED, [remark])
        how = "a copy of" if copy.is_identical(kept) else "passed over for"
        return PublishResult(
            result.path, outcome.package, None, PublishStatus.SKIPPED, [f"{how} {kept.label}"], code="copy"
        )
    if group.status == GroupStatus.OFFERED:
        return PublishResult(
            result.path,
            copy.name,
            None,
            PublishStatus.SKIPPED,
            [f"to import it, pass --keep {copy.label}"],
            code="offered",
        )
    if group.status == GroupStatus.PATCHED:
        return PublishResult(
            result.path, copy.name, None, PublishStatus.SKIPPED, [refresh_hint(group)], code="patched"
        )
    others = ", ".join(other.label for other in group.copies if not other.is_identical(copy))
    if group.status == GroupStatus.DRIFTED:
        error = f"it has drifted from {others}"
        code = "drifted"
        hint = "choose a copy with --keep PATH or --keep registry, or keep both with --separate NAME"
    else:
        error = f"{copy.name} is also the name of {others}, which has different content"
        code = "name-clash"
        hint = "rename one, or choose one with --keep PATH"
    return PublishResult(
        result.path, copy.name, None, PublishStatus.SKIPPED, error=error, code=code, hint=hint
    )


def refresh_hint(group: Group) -> str:
    return f"`skillsync import --refresh -n {namespace_of(group.name)}` merges upstream's changes with the team's"


def installable_groups(groups: Iterable[Group]) -> list[Group]:
    """The groups whose kept copy can be installed from the registry."""
    return [
        group
        for group in groups
        if group.kept
        and (
            group.kept.version
            or group.kept.candidate.result.status in (PublishStatus.PUBLISHED, PublishStatus.UNCHANGED)
        )
    ]

"""Which packages a project wants for this user: the locked ones and those in folders, with personal choices applied."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from skillsync.files import read_if_present
from skillsync.project.scopes import scope_error
from skillsync.project.workspace import AnyFiles, Workspace
from skillsync.scope import PERSONAL_FILE, OutsideProject
from skillsync.sources.supplied import auto_sync_package, stats_package
from skillsync.state.approvals import Approvals
from skillsync.state.receipt import Audience, PackagePin
from skillsync.state.stats_consent import has_consent
from skillsync_core.package import Package
from skillsync_core.supplied import STATS, SUPPLIED
from skillsync_schemas import NO_VERSION, versions
from skillsync_schemas.errors import Invalid, NotFound, SkillsyncError
from skillsync_schemas.formats.archive import sha256
from skillsync_schemas.formats.git_conflicts import has_conflict
from skillsync_schemas.formats.model import Value
from skillsync_schemas.formats.project import EVERYWHERE, Placement, ProjectFile
from skillsync_schemas.formats.sources import DEFAULT_REGISTRY, Folder, Registry
from skillsync_schemas.names import is_wildcard, namespace_of, short_name

NO_DIGEST = "sha256:" + "0" * 64
"""Stands for content that could not be read."""


class SelectedPackage(Value, frozen=True):
    """A package to install."""

    pin: PackagePin
    dependencies: Mapping[str, str] = {}
    error: SkillsyncError | None = None
    """Why it has to stay as it is, because its source failed."""


class Selection(Value, frozen=True):
    """All that is to be installed, by name."""

    shared: Mapping[str, SelectedPackage]
    """What everyone gets."""
    personal: Mapping[str, SelectedPackage]
    """What this user has added, or put in the place of a shared package."""
    disabled: Collection[str]
    source_keys: Mapping[str, str]
    """By key: the package whose source is there, and which must therefore never be written to."""
    warnings: Sequence[str] = ()
    """What was left out of the source folders."""
    unknown_disabled: Sequence[str] = ()
    """The names under `disabled` that no package has."""

    @property
    def packages(self) -> dict[str, SelectedPackage]:
        """The user's packages, the disabled ones included."""
        every = {**self.shared, **self.personal}
        return {name: every[name] for name in sorted(every) if name not in SUPPLIED}

    @property
    def every(self) -> list[SelectedPackage]:
        return [*self.shared.values(), *self.personal.values()]

    @property
    def pins(self) -> list[PackagePin]:
        """The pins of all whose content is known."""
        return [package.pin for package in self.every if package.pin.digest != NO_DIGEST]

    def unmet_ranges(self) -> Iterator[str]:
        """A warning for each dependency that another source meets with a version outside its range."""
        packages = self.packages
        for name, package in packages.items():
            for needed, allowed in package.dependencies.items():
                pin = packages[needed].pin if needed in packages else None
                if pin and isinstance(pin.source, Registry) and not versions.satisfies(pin.version, allowed):
                    yield f"{name} wants {needed} {allowed}, and gets {pin.version}"

    def unmatched_disabled(self) -> Iterator[str]:
        """A warning for each name under `disabled` that switches nothing off."""
        for name in self.unknown_disabled:
            yield (
                f"{name} is under `disabled` in {PERSONAL_FILE}, but the project has no such package; "
                f"{did_you_mean(name, self.packages)}`skillsync enable {name}` takes it off that list"
            )


def did_you_mean(name: str, packages: Collection[str]) -> str:
    """A question that names the nearest of these packages, to put before a hint. It is empty if none is near."""
    from difflib import get_close_matches

    # A shared namespace would make any two names look alike, so the part after it decides.
    near = get_close_matches(name.rpartition("/")[2], set(map(short_name, packages)), n=1)
    matches = [package for package in packages if short_name(package) in near]
    return f"did you mean {' or '.join(matches)}? " if matches else ""


def select_packages(workspace: Workspace) -> Selection:
    """Read the locks and the source folders."""
    warnings: list[str] = []
    shared = _packages_of(workspace, workspace.shared, {}, warnings)
    project = workspace.project
    for is_on, make in ((project.auto_sync, auto_sync_package), (project.stats, stats_package)):
        if is_on:
            hook = workspace.store.supply(make(workspace.scope.flag))
            shared[hook.name] = SelectedPackage(PackagePin.of(hook, project))
    personal = {}
    for name, package in _packages_of(workspace, workspace.personal, shared, warnings).items():
        if replaced := shared.get(name):  # it goes where the project's package would
            update: dict[str, object] = {"alias": replaced.pin.alias, "placement": replaced.pin.placement}
            error = package.error or scope_error(workspace.scope, replaced.pin.placement.scope)
            package = package.replace(error=error)
        else:
            update = {"audience": Audience.ME}
        personal[name] = package.replace(pin=package.pin.replace(**update))
    source_keys = {}
    for package in (*shared.values(), *personal.values()):
        with suppress(OutsideProject):
            if path := package.pin.folder:
                source_keys[
                    workspace.scope.key(os.path.normpath(workspace.scope.root / path), follow=True)
                ] = package.pin.name
    disabled = set(workspace.personal.project.disabled) & {*shared, *personal}
    unknown = sorted(set(workspace.personal.project.disabled) - disabled - SUPPLIED)
    if project.stats and not has_consent():
        disabled.add(STATS)
    return Selection(shared, personal, disabled, source_keys, warnings, unknown)


def allow_folder(workspace: Workspace, path: str) -> None:
    """Let this project's personal file name a folder outside the repository. One that came in an archive cannot."""
    approvals = Approvals.load()
    if not approvals.has(PERSONAL_FILE, digest := _folder_digest(workspace, path)):
        approvals.save_with(PERSONAL_FILE, digest)


def _folder_digest(workspace: Workspace, path: str) -> str:
    root = workspace.scope.root
    return sha256(os.fsencode(f"{root} {(root / path).resolve()}"))


def _packages_of(
    workspace: Workspace, files: AnyFiles, others: Collection[str], warnings: list[str]
) -> dict[str, SelectedPackage]:
    """The packages that one project file asks for. `others` are there for them to depend on."""
    project = files.project
    packages = {
        package.name: SelectedPackage(
            PackagePin.of(package, project), package.dependencies, files.failures.get(package.name)
        )
        for package in (files.lock.packages if files.data else ())
    }
    for pattern in files.failures.keys() - packages.keys():
        packages[pattern] = SelectedPackage(_unlocked_pin(project, pattern), error=files.failures[pattern])
    folders = {pattern: entry.path for pattern, entry in project.dependencies.items() if entry.path}
    if folders:
        packages |= _folder_packages(workspace, files, folders, {*packages, *others}, warnings)
    # The client's own hooks are installed without a scan or a question, so no source may pose as one.
    if taken := sorted(SUPPLIED & packages.keys()):
        raise Invalid(
            f"{taken[0]} is the name of one of skillsync's own hooks, so no package can have it",
            hint=f"take it out of {files.name}",
            code="bad-name",
        )
    return {
        name: each.replace(error=each.error or scope_error(workspace.scope, each.pin.placement.scope))
        for name, each in _with_inherited_placement(project, packages).items()
    }


def _folder_packages(
    workspace: Workspace,
    files: AnyFiles,
    folders: Mapping[str, str],
    others: Collection[str],
    warnings: list[str],
) -> dict[str, SelectedPackage]:
    from skillsync_core.reading.reader import (  # only a project with folders needs the reader
        left_out,
    )

    project = files.project
    source = workspace.sources.folders
    is_personal = files is workspace.personal
    needed = {name for each in files.lock.packages for name in each.dependencies}
    installed_from = {artifact.pin.folder or "" for artifact in workspace.receipt.artifacts}
    packages: dict[str, SelectedPackage] = {}
    for pattern, path in folders.items():

        def is_provided(name: str, pattern: str = pattern) -> bool:
            return name in others or project.entry_for(name) not in (None, project.dependencies[pattern])

        anywhere = is_personal and Approvals.load().has(PERSONAL_FILE, _folder_digest(workspace, path))
        tree = source.tree(is_personal=is_personal, anywhere=anywhere)
        try:
            if not (found := tree.read(pattern, path)) and not is_wildcard(pattern):
                raise NotFound(f"{path} holds no package", hint="correct the path, or remove the dependency")
        except SkillsyncError as failure:
            packages |= _unreadable(workspace, project, pattern, path, failure)
            continue
        if is_wildcard(pattern):
            items = [item for item in tree.items(path) if item.label not in folders.values()]
            listed = {item.label for item in items if not item.aside} | {*folders.values()}
            warnings += left_out(items)
            warnings += [
                f"{place} is no longer taken from {path}, because of its place or its settings; "
                f"`skillsync add {'' if os.path.isabs(place) else './'}{place}{workspace.scope.flag}` keeps it"
                for place in sorted(installed_from - listed)
                if place.startswith(f"{path}/") and (workspace.scope.root / place).exists()
            ]
        members = [
            each
            for each in found
            if project.entry_for(each.name) is project.dependencies[pattern]
            and (not is_wildcard(pattern) or each.name not in project.exclude or each.name in needed)
        ]
        for package in tree.with_siblings(members, is_provided, project.exclude):
            place = source.path_of(package.location)
            content = _unless_in_conflict(workspace, package.content, place)
            if isinstance(content, SkillsyncError):
                packages = _unreadable(workspace, project, package.name, place, content) | packages
                continue
            digest = workspace.store.supply(content).digest
            pin = _unlocked_pin(project, package.name, place, package.version, digest)
            packages[package.name] = SelectedPackage(pin, package.dependencies)
            warnings += package.withheld
    return packages


def _unless_in_conflict(
    workspace: Workspace, content: Package | SkillsyncError, place: str
) -> Package | SkillsyncError:
    """The content, or an error if git has left a conflict in it. Markers alone may be a skill's own example."""
    if isinstance(content, Package) and any(has_conflict(file.data) for file in content.files.values()):
        for path in sorted(workspace.history.unmerged()):
            if f"{path}/".startswith(f"{place}/") and has_conflict(
                read_if_present(workspace.scope.root / path)
            ):
                hint = f"settle it there, and run `skillsync pull{workspace.scope.flag}` again"
                return Invalid(f"{path} holds git conflict markers", hint=hint, code="merge-conflict")
    return content


def _unlocked_pin(
    project: ProjectFile,
    name: str,
    path: str | None = None,
    version: str = NO_VERSION,
    digest: str = NO_DIGEST,
) -> PackagePin:
    """The pin of a package in a folder, or of one that could not be locked."""
    entry = project.entry_for(name)
    # It is not validated, because a source that cannot be read is reported under its wildcard.
    return PackagePin(
        name=name,
        version=version,
        digest=digest,
        alias=project.installed_name(name),
        source=Folder(path) if path else DEFAULT_REGISTRY,
        placement=entry.placement if entry else EVERYWHERE,
    )


def _unreadable(
    workspace: Workspace, project: ProjectFile, pattern: str, path: str, error: SkillsyncError
) -> dict[str, SelectedPackage]:
    """What was installed from a place that cannot be read now, so that it is held back and not removed."""
    pins = {artifact.pin.name: artifact.pin for artifact in workspace.receipt.artifacts}
    namespace = f"{namespace_of(pattern)}/"
    installed = {
        name: pin
        for name, pin in pins.items()
        if f"{pin.folder}/".replace("#", "/").startswith(f"{path}/".replace("#", "/"))
        and name.startswith(namespace)
    }
    installed = installed or {pattern: _unlocked_pin(project, pattern, path)}
    return {name: SelectedPackage(pin, error=error) for name, pin in installed.items()}


def _with_inherited_placement(
    project: ProjectFile, packages: dict[str, SelectedPackage]
) -> dict[str, SelectedPackage]:
    """A package that only others ask for gets their scope and targets, where they all agree."""
    placements: dict[str, set[Placement]] = defaultdict(set)
    pending = [
        (name, package.pin.placement.replace(globs=(), root=False))
        for name, package in packages.items()
        if project.entry_for(name)
    ]
    if all(placement == EVERYWHERE for _, placement in pending):
        return packages
    while pending:
        name, placement = pending.pop()
        if name in packages and placement not in placements[name]:
            placements[name].add(placement)
            pending += [
                (needed, placement) for needed in packages[name].dependencies if not project.entry_for(needed)
            ]
    return packages | {
        name: packages[name].replace(pin=packages[name].pin.replace(placement=found.pop()))
        for name, found in placements.items()
        if len(found) == 1 and not project.entry_for(name)
    }

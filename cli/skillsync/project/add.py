"""What `add` does to a project: it turns what was typed into dependencies, and locks them."""

import os
import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import field, to_builtins

from skillsync.git.addresses import Address, is_remote, parse_address
from skillsync.project import editing, requiring
from skillsync.project.editing import Settings
from skillsync.project.name_filter import NameFilter
from skillsync.project.naming import TreeRequest
from skillsync.project.selection import Selection, select_packages
from skillsync.project.tree_entries import Chooser, exclude, folder_entries, git_entries
from skillsync.project.workspace import AnyFiles, Workspace
from skillsync_core.resolving.offers import only_prerelease
from skillsync_schemas import versions
from skillsync_schemas.errors import Conflict, Invalid, NotFound, SkillsyncError
from skillsync_schemas.formats.model import Value
from skillsync_schemas.formats.sources import check_inner_path
from skillsync_schemas.names import check_pattern, is_wildcard, slugify
from skillsync_schemas.urls import check_registry_url, without_credentials

_LOOKS_LIKE_A_PATH = re.compile(r"[./\\~]|[a-zA-Z]:[/\\]")


class AddOptions(Value, frozen=True):
    """The options of `add` that end up in the project's files."""

    alias: str | None = None
    names: NameFilter = field(default_factory=NameFilter)
    ref: str | None = None
    subdir: str | None = None
    registry: str | None = None
    """An address, or a name under `[registries]`."""
    scope: str | None = None
    targets: Sequence[str] = ()
    is_personal: bool = False
    choose: Chooser | None = None
    """Asks which of a repository's packages to take. None where nobody can be asked."""


def add_packages(workspace: Workspace, specs: Sequence[str], options: AddOptions) -> list[str]:
    """Add dependencies, lock them, and return their names. Without a range, one gets `^` and the chosen version."""
    files: AnyFiles = workspace.personal if options.is_personal else workspace.shared
    if not files.data.strip() and options.is_personal:
        files.edit(editing.NEW_PERSONAL_FILE)
    _check_options(specs, options)
    common = _placement(workspace, options)
    selection = cache(partial(select_packages, workspace))  # read at most once, however many are named
    entries: dict[str, Settings] = {}
    request = TreeRequest(workspace, files, options.names, options.alias, specs)
    for spec in specs:
        entries |= {
            name: settings | common for name, settings in _entries(request, spec, options, selection).items()
        }
    names = list(entries)
    # A package that was excluded from a folder's wildcard comes back without an entry of its own.
    entries = {
        name: settings for name, settings in entries.items() if settings or not _is_in_a_folder(files, name)
    }
    unranged = {
        name
        for name, settings in entries.items()
        if not (
            settings.keys() & {"version", "path", "git"}
            or is_wildcard(name)
            or name in files.project.dependencies
        )
    }
    had_registry = workspace.project.has_default_registry
    files.edit(editing.set_dependencies(files.data, entries))
    if not had_registry and workspace.project.has_default_registry:
        # Without the address, a colleague would use their own last login.
        files.edit(editing.set_value(files.data, "registry", default_registry(workspace)))
    if not (excluded := set(files.project.exclude)).isdisjoint(names):
        files.edit(editing.set_value(files.data, "exclude", sorted(excluded.difference(names))))

    index = files.version_index()
    for name in filter(is_wildcard, names) if options.names.exclude else ():
        if (entry := files.project.dependencies[name]).is_from_registry:
            members = sorted(index.members(name, entry.version))
            options.names.check(members)
            exclude(files, [member for member in members if not options.names.allows(member)])
            index = files.version_index()
    prereleases = {name: only_prerelease(index.versions(name)) for name in unranged}
    _set_ranges(files, {name: version for name, version in prereleases.items() if version})
    files.relock(entries, index)
    if failure := next((files.failures[name] for name in entries if name in files.failures), None):
        raise failure
    unranged = {files.moved.get(name, name) for name in unranged}
    # The range is written from what was chosen, because another package may rule out the newest.
    _set_ranges(
        files, {package.name: package.version for package in files.lock.packages if package.name in unranged}
    )
    files.confirm_lock()
    names = [files.moved.get(name, name) for name in names]
    if not options.is_personal:
        typed = [
            name
            for name, settings in entries.items()
            if any(settings[key] for key in settings.keys() - {"as"})
        ]
        requiring.bring_in(workspace, requiring.fetch_required(workspace), typed)
    return names


def _is_in_a_folder(files: AnyFiles, name: str) -> bool:
    entry = files.project.entry_for(name)
    return bool(entry and entry.path)


def _set_ranges(files: AnyFiles, chosen: dict[str, str]) -> None:
    files.edit(
        editing.set_dependencies(files.data, {name: {"version": f"^{each}"} for name, each in chosen.items()})
    )


def _is_path(spec: str) -> bool:
    """Whether it is a path. `team/name` is a package even where such a folder exists."""
    return bool(_LOOKS_LIKE_A_PATH.match(spec)) or (
        os.path.exists(spec) and not re.fullmatch(r"[^/]+/[^/.]+", spec)
    )


def _check_options(specs: Sequence[str], options: AddOptions) -> None:
    are_git = [is_remote(spec) for spec in specs]
    are_trees = [is_git or _is_path(spec) for spec, is_git in zip(specs, are_git, strict=True)]
    if (options.ref or options.subdir) and not all(are_git):
        raise Invalid("--ref and --subdir go only with a git address")
    if options.names.only and not all(are_trees):
        raise Invalid("--only goes only with a folder or a git address")
    if options.names.exclude and not all(
        is_tree or "/*" in spec for spec, is_tree in zip(specs, are_trees, strict=True)
    ):
        raise Invalid("--exclude goes only with a folder, a git address or a wildcard")


def _placement(workspace: Workspace, options: AddOptions) -> Settings:
    settings: Settings = {"as": options.alias} if options.alias else {}
    if options.scope:
        settings["scope"] = _scope_folder(workspace, options.scope)
    if options.targets:
        known = [
            *workspace.project.targets,
            *(workspace.personal.project.targets if options.is_personal else ()),
        ]
        if unknown := [name for name in options.targets if name not in known]:
            raise NotFound(
                f"{unknown[0]} is not one of this project's targets ({', '.join(known)})",
                hint="add it to `targets` in skillsync.toml first",
            )
        settings["targets"] = list(options.targets)
    return settings


def _scope_folder(workspace: Workspace, typed: str) -> str | None:
    """The folder from the project's root. None stands for the whole project."""
    root = workspace.scope.root
    if workspace.scope.is_global:
        raise Invalid("--scope is a folder of a project, so it cannot go with --global")
    folder = next((each for each in (Path(typed).resolve(), (root / typed).resolve()) if each.is_dir()), None)
    if not folder or not folder.is_relative_to(root):
        raise NotFound(f"the scope {typed} is not a folder in this project", hint="give one such as apps/web")
    return None if folder == root else check_inner_path(folder.relative_to(root).as_posix())


def _import_arguments(address: Address, options: AddOptions) -> list[str]:
    """The arguments with which `import` reads the same part of a repository."""
    flags = [("--ref", options.ref or address.ref), ("--subdir", options.subdir or address.subdir)]
    flags += [("--only", name) for name in options.names.only or [address.name or ""]]
    flags += [("--exclude", name) for name in options.names.exclude]
    return [
        without_credentials(address.page or address.url),
        *(f"{flag}={value}" for flag, value in flags if value),
    ]


def _entries(
    request: TreeRequest, spec: str, options: AddOptions, selection: Callable[[], Selection]
) -> dict[str, Settings]:
    if address := parse_address(spec):
        requiring.refuse_source(request.workspace, address.url, _import_arguments(address, options))
        return git_entries(request, address, options.ref, options.subdir, options.choose)
    if _is_path(spec):
        return folder_entries(request, spec)
    pattern, _, allowed = spec.partition("@")
    settings: Settings = {"version": versions.check_requirement(allowed)} if allowed else {}
    return {
        check_pattern(pattern): _source_settings(
            request.workspace, request.files, pattern, options, selection
        )
        | settings
    }


def _source_settings(
    workspace: Workspace,
    files: AnyFiles,
    pattern: str,
    options: AddOptions,
    selection: Callable[[], Selection],
) -> Settings:
    """Where a package that was given by name comes from: the typed registry, or else where it came from so far."""
    entry = files.project.entry_for(pattern)
    if options.registry:
        registry = _registry_name(workspace, files, options.registry)
        if registry:
            requiring.refuse_source(workspace, workspace.registries[registry])
        if (
            entry
            and pattern in files.project.dependencies
            and (entry.registry != registry or not entry.is_from_registry)
        ):
            raise Conflict(
                f"{pattern} is already in this project from another source, and a name can have only one",
                hint=f"run `skillsync remove {pattern}{workspace.scope.flag}` first",
            )
        return {"registry": registry}
    if pattern in files.project.dependencies:
        return {}
    packages = selection().personal if options.is_personal else selection().shared
    inherited = entry.placement.non_defaults() if entry else {}
    if pattern in packages:
        settings: Settings = to_builtins(packages[pattern].pin.source)
        settings.pop("commit", None)
        return settings | ({"ref": entry.ref} if entry and entry.ref else {}) | inherited
    if entry and entry.path:
        return {}
    return ({"registry": entry.registry} if entry else {}) | inherited


def _registry_name(workspace: Workspace, files: AnyFiles, typed: str) -> str | None:
    """The name under `[registries]`, which is added if need be. None stands for the project's default registry."""
    registries = workspace.registries if files is workspace.personal else workspace.project.registries
    if typed in registries:
        return typed
    url = check_registry_url(typed)
    if name := next((name for name, known in registries.items() if known == url), None):
        return name
    project = workspace.project
    has_default = project.has_default_registry
    if url == project.registry or (has_default and url == default_registry(workspace)):
        workspace.connection.use(url)
        return None
    if not has_default and files is workspace.shared:
        files.edit(editing.set_value(files.data, "registry", url))
        workspace.connection.use(url)
        return None
    name = _unused_name(url, workspace.registries)
    files.edit(editing.set_registry(files.data, name, url))
    return name


def default_registry(workspace: Workspace) -> str | None:
    """The address that the project, the environment or the last login gives, if any does."""
    try:
        return workspace.connection.url
    except SkillsyncError as error:
        if error.code != "no-registry":
            raise
        return None


def _unused_name(url: str, taken: dict[str, str]) -> str:
    """A short name from the host: `partner` for skills.partner.example."""
    labels = (urlsplit(url).hostname or "").split(".")
    name = slugify(labels[-2] if len(labels) > 1 else labels[0])
    name = name if name[:1].isalpha() else "other"
    return next(
        each
        for number in range(1, 10_000)
        if (each := name if number == 1 else f"{name}-{number}") not in taken
    )

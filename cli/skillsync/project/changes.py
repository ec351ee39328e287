"""What init, remove, update, disable and enable do to a project's files before it is synced."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from skillsync.project import editing, requiring
from skillsync.project.add import default_registry
from skillsync.project.ranges import relock_beyond_ranges
from skillsync.project.rebuilding import last_project_file, rebuilt_project_file
from skillsync.project.selection import did_you_mean, select_packages
from skillsync.project.workspace import AnyFiles, Workspace
from skillsync_core.adapters.catalog import known_target
from skillsync_schemas.errors import Conflict, NotFound, SkillsyncError
from skillsync_schemas.formats.project import DEFAULT_TARGETS, Copies
from skillsync_schemas.names import is_wildcard, namespace_of, short_name
from skillsync_schemas.urls import check_registry_url


def start(
    workspace: Workspace, targets: Sequence[str] = (), gitignore: bool = False, registry: str | None = None
) -> None:
    """Give a new project its skillsync.toml. It is bound to a registry only if one is named."""
    if registry:
        workspace.connection.use(check_registry_url(registry))
    data = editing.new_project_file(
        registry and workspace.connection.url, targets or DEFAULT_TARGETS, gitignore=gitignore
    )
    workspace.shared.edit(data)


def rebuild(workspace: Workspace, targets: Sequence[str], gitignore: bool, copies: Copies | None) -> bool:
    """Make skillsync.toml again, with these settings if they are given. Returns whether it is known to be whole."""
    if last := last_project_file(workspace):
        for key, value in (("targets", list(targets)), ("gitignore", gitignore)):
            last = editing.set_value(last, key, value) if value else last
        workspace.shared.edit(last)
        if copies:
            set_copies(workspace, copies)
        return True
    pins = {artifact.pin.name: artifact.pin for artifact in workspace.receipt.artifacts}
    registry = default_registry(workspace) if workspace.locked_versions(None) else None
    workspace.shared.edit(
        rebuilt_project_file(
            workspace.scope, workspace.lock, pins, registry, targets, gitignore=gitignore, copies=copies
        )
    )
    return False


def set_copies(workspace: Workspace, copies: Copies) -> None:
    """Choose the layout. The default one needs no setting."""
    value = copies.value if copies == Copies.ONCE else None
    workspace.shared.edit(editing.set_value(workspace.shared.data, "copies", value))


def remove(workspace: Workspace, names: Sequence[str], *, is_personal: bool = False) -> list[str]:
    """Remove dependencies, a personal one before the project's. Returns a note for each package that has to stay."""
    patterns = list(dict.fromkeys(find_in_project(workspace, name) for name in names))
    own = [pattern for pattern in patterns if workspace.personal.project.entry_for(pattern)]
    if is_personal and (shared := [pattern for pattern in patterns if pattern not in own]):
        raise NotFound(
            f"{shared[0]} is the project's, not your own",
            hint=f"`skillsync disable {shared[0]}` switches it off for you",
        )
    if others := [pattern for pattern in patterns if pattern not in own]:
        had = workspace.locked_versions(None)
        required = requiring.fetch_required(workspace)
        _drop(workspace.shared, others)
        requiring.refuse_removal(workspace, required, had, others)
    if own:
        _drop(workspace.personal, own)
    workspace.relock_if_stale()
    packages = select_packages(workspace).packages
    notes = []
    for pattern in patterns:
        if users := [name for name, package in packages.items() if pattern in package.dependencies]:
            if pattern not in packages:
                raise Conflict(
                    f"{pattern} is needed by {', '.join(users)}", hint="remove that too", code="still-needed"
                )
            notes.append(f"{pattern} stays installed, because it is needed by {', '.join(users)}")
    if notes and not workspace.unsaved():
        raise NotFound(notes[0], hint="remove the package that needs it", code="still-needed")
    return notes


def _drop(files: AnyFiles, patterns: Sequence[str]) -> None:
    """Take out the entries of these names, and exclude those that a wildcard would bring back."""
    listed = [pattern for pattern in patterns if pattern in files.project.dependencies]
    files.edit(editing.drop_dependencies(files.data, listed))
    project = files.project
    if covered := [pattern for pattern in patterns if f"{namespace_of(pattern)}/*" in project.dependencies]:
        files.edit(editing.set_value(files.data, "exclude", sorted({*project.exclude, *covered})))
    files.relock()


def update(workspace: Workspace, names: Sequence[str], *, latest: bool = False) -> None:
    """Move these packages, or all, to the newest versions that are allowed. With `latest`, raise their ranges too."""
    for files in workspace.files:
        files.salvage_lock(pins_matter=bool(names))
    required = requiring.fetch_required(workspace)
    required_names = {each.package for each in required}
    chosen = [name if name in required_names else _find_under_any_name(workspace, name) for name in names]
    for files in workspace.files:
        upgrade = {
            files.moved.get(name, name)
            for name in chosen or [*files.project.dependencies, *_locked_names(files)]
        }
        if latest:
            relock_beyond_ranges(files, upgrade, required)
        else:
            files.relock(upgrade)
        if files is workspace.shared:
            requiring.bring_in(workspace, required)


def _find_under_any_name(workspace: Workspace, name: str) -> str:
    """A package of this project, also by the name that it has moved to."""
    try:
        return find_in_project(workspace, name)
    except NotFound:
        for files in workspace.files if "/" in name else ():
            index = files.version_index()
            with suppress(SkillsyncError):
                for package in (each.name for each in files.lock.packages if not each.git):
                    if index.versions(package) and index.moves.get(package) == name:
                        return package
        raise


def switch(workspace: Workspace, names: Sequence[str], targets: Sequence[str], *, on: bool) -> set[str]:
    """Switch packages and targets on or off for this user. Returns the packages' names."""
    files = workspace.personal
    disabled = set(files.project.disabled)
    packages = {name for name in names if name in disabled}
    packages |= matching(workspace, [name for name in names if name not in disabled])
    if not on:
        requiring.refuse_disabling(workspace, packages)
    for target in targets:
        if target in workspace.project.targets:
            raise Conflict(f"{target} is one of the project's targets, which are the same for everyone")
        if target not in {*workspace.project.target, *files.project.target}:
            known_target(target)
    own_targets = [name for name in files.project.targets if name not in targets] + (
        list(targets) if on else []
    )
    data = files.data if files.data.strip() else editing.NEW_PERSONAL_FILE
    data = editing.set_value(data, "disabled", sorted(disabled - packages if on else disabled | packages))
    files.edit(editing.set_value(data, "targets", own_targets))
    return packages


def _locked_names(files: AnyFiles) -> list[str]:
    return [package.name for lock in (files.lock, *files.earlier_locks) for package in lock.packages]


def find_in_project(workspace: Workspace, name: str) -> str:
    """A package of this project: by its full name or, when that is clear, its installed name or its folder."""
    known = {
        each for files in workspace.files for each in (*files.project.dependencies, *_locked_names(files))
    }
    if name in known:
        return name
    packages = select_packages(workspace).packages
    if name in packages:
        return name
    aliases = {each: workspace.project.installed_name(each) for each in known}
    aliases |= {each: package.pin.alias for each, package in packages.items()}
    matches = sorted(
        each for each in aliases if name in (short_name(each), aliases[each]) and not is_wildcard(each)
    )
    entries = {
        pattern: entry for files in workspace.files for pattern, entry in files.project.dependencies.items()
    }
    matches = matches or [
        pattern
        for pattern, entry in entries.items()
        if entry.path and (workspace.scope.root / entry.path).resolve() == Path(name).expanduser().resolve()
    ]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise NotFound(f"{name} could be {' or '.join(matches)}", hint="give the namespace too")
    hint = f"{did_you_mean(name, packages)}`skillsync list{workspace.scope.flag}` shows its packages"
    raise NotFound(f"{name} is not in this project", hint=hint)


def matching(workspace: Workspace, names: Sequence[str]) -> set[str]:
    """The packages that these names and wildcards stand for."""
    patterns = {find_in_project(workspace, name) for name in names}
    patterns |= {files.moved[each] for files in workspace.files for each in patterns & files.moved.keys()}
    return {
        name for name in select_packages(workspace).packages if patterns & {name, f"{namespace_of(name)}/*"}
    }

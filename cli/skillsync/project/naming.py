"""Choosing names for the packages of a folder or a git repository that is being added."""

import re
from collections.abc import Collection
from pathlib import Path

from skillsync.project.editing import Settings
from skillsync.project.name_filter import NameFilter
from skillsync.project.selection import select_packages
from skillsync.project.workspace import AnyFiles, Workspace
from skillsync.sources.trees import Tree
from skillsync_schemas.errors import Conflict
from skillsync_schemas.formats.model import Value
from skillsync_schemas.names import is_wildcard, namespace_of, short_name, slugify

LOCAL = "local"
"""The namespace of a project's own packages."""


class TreeRequest(Value, frozen=True):
    """What `add` was asked to do with a folder or a repository."""

    workspace: Workspace
    files: AnyFiles
    names: NameFilter
    alias: str | None
    beside: Collection[str] = ()
    """All that the same command adds, as it was typed."""

    def provides(self, name: str) -> bool:
        """Whether the project has this package from elsewhere, or is about to."""
        typed = {spec.partition("@")[0] for spec in self.beside}
        return (
            bool(self.files.project.entry_for(name))
            or not typed.isdisjoint((name, f"{namespace_of(name)}/*"))
            or any(package.name == name for files in self.workspace.files for package in files.lock.packages)
        )

    @property
    def is_personal(self) -> bool:
        return self.files is self.workspace.personal


def owner_in(url: str) -> str:
    """The part of an address before the repository's name. Azure DevOps has `_git` between the two."""
    return (
        slugify(["", *(part for part in re.split("[/:]+", url) if part != "_git")][-2].rpartition("@")[2])
        or "git"
    )


def repository_namespace(request: TreeRequest, owner: str, settings: Settings) -> str:
    """The namespace for all of a repository's packages: its owner, unless another source has a package there."""
    url, subdir = str(settings["git"]), settings["subdir"]
    name = slugify(re.split("[/:]", url.removesuffix(".git"))[-1])
    files = request.workspace.files
    taken = {
        namespace_of(package.name) for own in files for package in own.lock.packages if package.git != url
    }
    taken |= {
        namespace_of(pattern)
        for own in files
        for pattern, entry in own.project.dependencies.items()
        if entry.git != url or (is_wildcard(pattern) and entry.subdir != subdir)
    }
    for namespace in (owner, slugify(f"{owner}-{name}"), slugify(f"{owner}-{name}-{subdir or ''}")):
        if namespace not in taken:
            return namespace
    raise Conflict(f"no namespace is free for {url}", hint="name the packages that you want with --only")


def tree_namespace(request: TreeRequest, location: Path, path: str) -> str:
    """The namespace that this tree has already, or else `local`, or else the folder's name."""
    dependencies = {**request.workspace.project.dependencies, **request.files.project.dependencies}
    for pattern, entry in dependencies.items():
        other = entry.path and is_wildcard(pattern) and entry.path != path and Path(entry.path)
        if (
            other
            and (other.is_relative_to(path) or Path(path).is_relative_to(other))
            and ".." not in path + str(other)
        ):
            raise Conflict(
                f"{path} overlaps {entry.path}, which this project already has as {pattern}",
                hint=f"keep that, or run `skillsync remove '{pattern}'{request.workspace.scope.flag}` first",
            )
    for namespace in (LOCAL, slugify(location.name), slugify(path)):
        taken = dependencies.get(f"{namespace}/*")
        if namespace and (not taken or taken.path == path):
            return namespace
    raise Conflict(
        f"no namespace is free for {path}", hint=f'add "NAMESPACE/*" = {{ path = "{path}" }} by hand'
    )


def free_name(request: TreeRequest, tree: Tree, name: str, settings: Settings) -> str:
    """The name for an entry. One that another source has is never taken over; `--as` then gives the name."""
    own = request.files.project.dependencies

    def is_free(candidate: str) -> bool:
        if entry := own.get(candidate):
            is_namesake = (
                entry.subdir not in (None, settings.get("subdir"))
                and (tree.root / (entry.subdir or "")).exists()
            )
            return (entry.path, entry.git) == (settings.get("path"), settings.get("git")) and not is_namesake
        # With `--as`, a personal package is meant to be beside the project's, not in its place.
        return not (
            request.is_personal and request.alias and candidate in select_packages(request.workspace).shared
        )

    for candidate in (name, f"{namespace_of(name)}/{request.alias or short_name(name)}"):
        if is_free(candidate):
            return candidate
    source = (own[name].git or own[name].path or "a registry") if name in own else "another source"
    flag = " --local" if request.is_personal and name in own else request.workspace.scope.flag
    both = "give --as another name" if request.alias else "add `--as NAME`"
    raise Conflict(
        f"{name} is already in this project, from {source}",
        hint=f"to switch its source, run `skillsync remove {name}{flag}` first; to keep both, {both}",
    )

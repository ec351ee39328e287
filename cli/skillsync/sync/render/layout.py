"""Running the adapters for one project and user, and giving each output its real place on disk."""

import hashlib
import os
import posixpath
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property, partial
from pathlib import Path

from skillsync.managed_files.block import as_section, ignore_lines
from skillsync.project.workspace import Workspace
from skillsync.scope import KeyIndex
from skillsync.state.receipt import (
    Audience,
    PackagePin,
)
from skillsync.sync.render.first_files import FirstFile, first_files
from skillsync.sync.render.prettier import PRETTIERIGNORE, uses_prettier
from skillsync_core import adapters
from skillsync_core.adapters.base import SHARED_SKILLS, WHOLE, Context, Output
from skillsync_core.adapters.catalog import targets_of
from skillsync_core.adapters.personal import switch_off, with_personal_places
from skillsync_core.adapters.scoping import chosen_targets
from skillsync_core.package import Package
from skillsync_schemas import RENDERING_REVISION, __version__, versions
from skillsync_schemas.errors import Conflict, SkillsyncError
from skillsync_schemas.formats.archive import File
from skillsync_schemas.formats.project import ProjectFile
from skillsync_schemas.names import short_name

GITIGNORE = ".gitignore"
IGNORE_FILES = (GITIGNORE, PRETTIERIGNORE)


class NeedsNewerSkillsync(SkillsyncError):
    default_code = "requires-skillsync"


class Layout:
    """Which files a package gets in one project, and where they go."""

    def __init__(
        self,
        workspace: Workspace,
        source_keys: Mapping[str, str] | None = None,
        leaving: Collection[str] = (),
    ) -> None:
        self._workspace = workspace
        self._leaving = leaving
        self._scope = workspace.scope
        self._project = workspace.project
        self._with_own_targets = workspace.with_own_targets
        self._source_keys = source_keys or {}
        self._sources = KeyIndex(self._source_keys)

    def ignore_sections(self, placed: Mapping[str, Output]) -> list[Output]:
        """The sections that keep these outputs out of git and away from Prettier, where the project wants that."""
        own = [
            key + "/" * (each.shape == "folder") for key, each in placed.items() if each.shape != "section"
        ]
        lists = {}
        if self._project.gitignore and not self._scope.is_global:
            lists[GITIGNORE] = own
        if self._uses_prettier:
            # A Markdown file with our block is listed whole, since ignore markers fail after an open list or fence.
            # An entry in a settings file is compared by value, so its layout may change.
            blocks = [key for key, each in placed.items() if each.shape == "section" and not each.section]
            lists[PRETTIERIGNORE] = own + blocks
        return [
            Output.text(name, "section", ignore_lines(paths), "nothing")
            for name, paths in lists.items()
            if paths
        ]

    @cached_property
    def _uses_prettier(self) -> bool:
        return not self._scope.is_global and uses_prettier(self._scope.root)

    def context(self, pin: PackagePin, project: ProjectFile) -> Context:
        scope = self._scope
        refer = (lambda path: scope.show(scope.locate(path)).replace(os.sep, "/")) if scope.is_global else str
        home = Path.home().as_posix()
        return Context(
            pin.alias, project, scope.is_global, refer, pin.placement, home, partial(self._has_source_in, pin)
        )

    def _has_source_in(self, pin: PackagePin, folder: str) -> bool:
        """Whether an agent's folder holds a package's source, or a link to it, under the name that it is to have."""
        if not pin.folder or self._scope.is_global or pin.alias != short_name(pin.name):
            return False
        source = _real(self._scope.root / pin.folder)
        place = _real(self._scope.root / (pin.placement.scope or "") / folder)
        is_inside = place == source.parent if source.is_dir() else place in source.parents
        return is_inside or _real(place / source.name) == source

    def _with_existing_copies(self, outputs: list[Output]) -> list[Output]:
        """The outputs, with a skill at the shared folder's copy of it, where an agent would get that one too.

        Other installers keep a skill there, and link the agents' own folders to it.
        """
        scope = self._scope
        result: dict[str, Output] = {}
        for output in outputs:
            pair = next(
                (
                    pair
                    for pair in self._skill_folders
                    if f"/{posixpath.dirname(output.path)}".endswith(f"/{pair[0]}")
                ),
                None,
            )
            if pair and output.shape == "folder":
                folder, name = posixpath.split(output.path)
                shared = output.replace(path=f"{folder.removesuffix(pair[0])}{SHARED_SKILLS}/{name}")
                own, there = (scope.locate(each.path) for each in (output, shared))
                if own.is_symlink() and _real(own) == _real(there.parent) / name:
                    result.setdefault(shared.path, shared)
                elif (
                    pair[1]
                    and not os.path.lexists(own)
                    and (there.exists() or self._is_written(there, outputs))
                ):
                    output = shared
            result[output.path] = output
        return list(result.values())

    @cached_property
    def _first_files(self) -> dict[str, FirstFile]:
        return first_files(self._workspace, self._sources, self._leaving)

    def _with_first_files(
        self, pin: PackagePin, outputs: list[Output], notes: list[str]
    ) -> tuple[list[Output], list[str]]:
        """The outputs and notes, with a rule's section also in each file that hides its usual one from an agent."""
        by_path = {output.path: output for output in outputs}
        for target in chosen_targets(self._project, pin.placement) if self._first_files else ():
            first = self._first_files.get(target.title)
            if first and target.rule and (section := by_path.get(target.rule.path)):
                hidden = f"{target.title} reads {first.path} in place of {section.path}"
                if first.obstacle:
                    notes = [*notes, f"{hidden}, and does not get the rule there because {first.obstacle}"]
                else:
                    by_path.setdefault(first.path, section.replace(path=first.path))
                    notes = [*notes, f"{hidden}, so the rule is in both"]
        return list(by_path.values()), notes

    def _is_written(self, place: Path, outputs: Iterable[Output]) -> bool:
        """Whether links make a place that of one of the outputs."""
        return place.parent.exists() and _real(place) in {
            _real(self._scope.locate(each.path)) for each in outputs
        }

    @cached_property
    def _skill_folders(self) -> list[tuple[str, bool]]:
        """Each target's own folder of skills, and whether it lists one in the shared folder beside its own."""
        places = (target.skill for target in targets_of(self._with_own_targets).values() if target.skill)
        return [
            (own.partition("/{name}")[0], place.lists_every_copy and SHARED_SKILLS in place.folders)
            for place in places
            if (own := place.own(self._scope.is_global))
        ]

    def run_adapters(self, package: Package, pin: PackagePin) -> tuple[list[Output], list[Output], list[str]]:
        """The outputs for everyone, those for this user alone, and the notes."""
        if (needed := package.manifest.requires_skillsync) and not versions.satisfies(__version__, needed):
            message = f"it needs skillsync {needed}, and this is {__version__}"
            raise NeedsNewerSkillsync(message, hint="upgrade skillsync")

        def render(project: ProjectFile) -> tuple[list[Output], list[str]]:
            outputs, notes = adapters.render(package, self.context(pin, project))
            return self._with_existing_copies(outputs), notes

        if pin.audience == Audience.NOT_ME:
            return [], *switch_off(package.kind, pin.alias, chosen_targets(self._project, pin.placement))
        if pin.audience == Audience.ME:
            personal, notes = render(with_personal_places(self._with_own_targets))
            if len(notes) > len(render(self._with_own_targets)[1]):
                notes.append(
                    "a personal package is never written to a file that the team shares; "
                    "add it with --global instead"
                )
            return [], personal, notes
        shared, notes = self._with_first_files(pin, *render(self._project))
        if self._with_own_targets.targets == self._project.targets:
            return shared, [], notes
        if self._project.has_single_copies:  # the team's files may already reach the user's own targets
            paths = {output.path for output in shared}
            added = [each for each in render(self._with_own_targets)[0] if each.path not in paths]
            if package.kind == "rule" and all(each.shape != "section" for each in added):
                return shared, added, notes
        served = {output.path for output in (*shared, *render(with_personal_places(self._project))[0])}
        personal = [
            each
            for each in render(with_personal_places(self._with_own_targets))[0]
            if each.path not in served
        ]
        return shared, personal, notes

    def beside_sources(self, pin: PackagePin, placed: dict[str, Output]) -> dict[str, Output]:
        """The outputs without one that would overwrite the package's own source, which the agent reads as it is."""
        kept = {}
        for key, output in placed.items():
            if not (source := self._sources.overlapping(key)):
                kept[key] = output
            elif (owner := self._source_keys[source]) != pin.name:
                hint = f"a source is never overwritten, so keep both with `{pin.add_as_command(self._scope.flag)}`"
                raise Conflict(f"{self._scope.show(source)} is the source of {owner}", hint=hint)
        return kept

    def place(self, outputs: Iterable[Output]) -> dict[str, Output]:
        """The outputs by key."""
        scope = self._scope
        placed = {}
        for output in outputs:
            is_section = output.shape == "section"
            if is_section and not output.section:
                output = output.replace(files={WHOLE: File(as_section(output.files[WHOLE].data))})
            placed[scope.key(scope.locate(output.path), follow=is_section)] = output
        # A link from one agent's copy to another's already serves both.
        places = {key: os.path.join(scope.root, key) for key in placed}
        links = {key: os.path.realpath(place) for key, place in places.items() if os.path.islink(place)}
        real = {os.path.normpath(places[key]) for key in placed.keys() - links.keys()}
        return {key: output for key, output in placed.items() if links.get(key) not in real}

    @cached_property
    def settings_hash(self) -> str:
        """A hash of every setting that the layout depends on."""
        targets = (self._project.targets, targets_of(self._with_own_targets))
        settings = (
            self._project.gitignore,
            self._project.copies,
            self._uses_prettier,
            self._first_files,
            targets,
            self._scope.homes,
        )
        return hashlib.sha256(f"{__version__} {RENDERING_REVISION} {settings}".encode()).hexdigest()


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))

"""Deciding what each thing in a repository becomes: a dependency on a registry or on git, or a folder source."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from skillsync.adopt.generators import TITLES, Generators, GeneratorSource, has_text, stem_of
from skillsync.adopt.homes import Home, Homes
from skillsync.adopt.upstreams import find_origin
from skillsync.files import read_file, read_if_present
from skillsync.inventory.items import Releases
from skillsync.inventory.survey import FoundCopy
from skillsync.managed_files.block import Block
from skillsync.output import terminal
from skillsync.project.editing import Settings
from skillsync.project.workspace import Workspace
from skillsync_core import frontmatter
from skillsync_core.adapters.catalog import known_target
from skillsync_core.package import Package
from skillsync_core.reading.places import NAMELESS_RULES
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.lock import LockedPackage
from skillsync_schemas.names import namespace_of, short_name, slugify, split_name
from skillsync_schemas.versions import VersionState


class Becomes(StrEnum):
    """The kinds of dependency that `adopt` makes."""

    REGISTRY = "registry"
    GIT = "git"
    GENERATED = "generated"
    """A folder source that rulesync or Ruler had, whose generated files are taken over."""
    FOLDER = "folder"
    UNCHANGED = "unchanged"
    """One that the project has already, which can only gain targets."""


@dataclass(frozen=True, eq=False)
class Placed:
    """A copy, with the agents' folders that it is loaded from."""

    copy: FoundCopy
    package: Package
    homes: list[Home]

    @property
    def path(self) -> str:
        return self.copy.path

    @property
    def scope(self) -> str:
        return self.homes[0].scope if self.homes else ""


@dataclass(eq=False)
class Candidate:
    """One dependency that the project is to get."""

    becomes: Becomes
    namespace: str
    name: str
    source: Settings
    main: Placed
    """The folder source, or else the copy that showed where it is from."""
    copies: list[Placed] = field(default_factory=list)
    """What is on disk now, and is to be installed by skillsync from then on."""
    targets: list[str] = field(default_factory=list)
    shared_with: list[str] = field(default_factory=list)
    """The further targets that `--share` gives it."""
    scope: str = ""
    generator: GeneratorSource | None = None
    root_files: list[str] = field(default_factory=list)
    """The files of instructions that have a generated copy of its text."""
    stale_files: list[str] = field(default_factory=list)
    """Those that its generator writes, and that have another text."""
    text: str = ""
    """A generated rule's text, as its author wrote it."""
    commit: str | None = None
    pin: LockedPackage | None = None
    replaces: str | None = None
    """The folder source that an earlier `adopt` made of it."""

    @property
    def package(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def settings(self) -> Settings:
        """Its entry in skillsync.toml, apart from the targets."""
        if self.becomes == Becomes.UNCHANGED:
            return {}
        homes = {home for each in (self.main, *self.copies) for home in each.homes}
        places = {home: getattr(known_target(home.target), self.main.copy.kind) for home in homes}
        reads_another = any(
            other.folder in place.folders for home, place in places.items() for other in homes - {home}
        )
        is_root = bool(self.generator and self.generator.is_root)
        needs_every_copy = bool(self.copies and reads_another) or (is_root and len(self.root_files) > 1)
        return self.source | {
            "scope": self.scope or None,
            "root": is_root or None,
            "every-copy": needs_every_copy or None,
        }


def in_place(placed: Placed) -> Candidate:
    """The candidate that manages a copy where it lies, and so writes nothing."""
    return Candidate(
        Becomes.FOLDER,
        "local",
        placed.copy.name,
        {"path": placed.path},
        placed,
        targets=_targets_of([placed]),
        scope=placed.scope,
    )


def _targets_of(copies: Iterable[Placed]) -> list[str]:
    return list(dict.fromkeys(home.target for copy in copies for home in copy.homes))


@dataclass
class Finder:
    """Makes the candidates of one project."""

    workspace: Workspace
    homes: Homes
    generators: Generators
    releases: Releases
    left: dict[str, str] = field(default_factory=dict)
    """By path: why it is left as it is."""
    unlinked: dict[str, str] = field(default_factory=dict)
    """By path: why a copy is managed in place, although another tool says where it is from."""

    def candidates(
        self, copies: Sequence[FoundCopy], sources: dict[str, str], *, again: bool
    ) -> list[Candidate]:
        """`sources` has the package of each path that is a folder source already. With `again`, those count too."""
        every_copy = [
            Placed(copy, copy.package, self.homes.of(copy.kind, copy.path)) for copy in copies if copy.package
        ]
        every = [each for each in every_copy if not each.copy.is_managed]
        loaded = [each for each in every if each.homes]
        found = []
        for placed in (each for each in every if not each.homes and each.path not in sources):
            if not (source := self.generators.source_at(placed.path, placed.package)):
                is_instructions = placed.path.rpartition("/")[2] in NAMELESS_RULES
                self.left[placed.path] = (
                    "it goes on working as it is" if is_instructions else "no agent loads that place"
                )
                continue
            outputs = [
                each
                for each in loaded
                if each.path not in sources and _is_generated_from(each, placed, source)
            ]
            loaded = [each for each in loaded if each not in outputs]
            candidate = None if source.obstacle else self._generated(placed, source, outputs)
            stale = list(dict.fromkeys(candidate.stale_files)) if candidate else []
            if candidate and candidate.targets:
                found.append(candidate)
                self.left |= dict.fromkeys(stale, f"it lacks the current text of {placed.path}")
            elif stale:
                self.left[placed.path] = (
                    f"its current text is not in {' or '.join(stale)}; run {TITLES[source.tool]}, and adopt again"
                )
            else:
                self.left[placed.path] = (
                    source.obstacle or "its tool generates it for no agent that skillsync supports"
                )
        by_name = defaultdict(list)
        for placed in loaded:
            by_name[placed.copy.kind, placed.copy.name, placed.scope].append(placed)
        with terminal.progress("Looking for upstreams", len(by_name)) as advance:
            for alike in by_name.values():
                found += self._of_one_name(sorted(alike, key=lambda each: -len(each.homes)), sources)
                advance()
        if again:
            taken = {candidate.replaces for candidate in found}
            found += [each for each in self._adopted(every_copy, sources) if each.package not in taken]
        return found

    def _adopted(self, copies: Sequence[Placed], sources: dict[str, str]) -> Iterator[Candidate]:
        """The project's dependencies that go to only some of its targets, as they are."""
        installed = {artifact.key: artifact.pin.name for artifact in self.workspace.receipt.artifacts}
        by_package = defaultdict(list)
        for placed in copies:
            by_package[sources.get(placed.path) or installed.get(placed.path)].append(placed)
        for name, entry in self.workspace.project.dependencies.items():
            if entry.targets and name in by_package:
                placed = by_package[name][0]
                main = Placed(
                    placed.copy, placed.package, [home for each in by_package[name] for home in each.homes]
                )
                yield Candidate(
                    Becomes.UNCHANGED,
                    *split_name(name),
                    {},
                    main,
                    targets=list(entry.targets),
                    scope=entry.scope or "",
                )

    def _of_one_name(self, alike: list[Placed], sources: dict[str, str]) -> Iterator[Candidate]:
        first = next((each for each in alike if each.path in sources), alike[0])
        name = sources.get(first.path)
        # A source that the project has already is looked at again only for its upstream.
        is_linkable = not name or name in self.workspace.project.dependencies
        same = [each for each in alike if each.copy.fingerprint.is_identical(first.copy.fingerprint)]
        candidate = (None if name else self._from_registry(first)) or (
            self._from_git(first) if is_linkable else None
        )
        if candidate:
            candidate.copies = [each for each in same if each is first or each.path not in sources]
            candidate.replaces = name
        elif first.copy.is_ignored:
            self.left[first.path] = "git ignores it, so it may be private"
        elif not name:
            candidate = in_place(first)
            candidate.copies = [
                each for each in alike if each is not first and self._files(each) == self._files(first)
            ]
        if candidate:
            candidate.targets = _targets_of([first, *candidate.copies])
            candidate.scope = first.scope
            yield candidate
        if rest := [
            each
            for each in alike
            if each is not first and each not in (candidate.copies if candidate else ())
        ]:
            yield from self._of_one_name(rest, sources)

    def _files(self, placed: Placed) -> dict[str, bytes]:
        """A copy's files as they are on disk, by their paths in it."""
        top = self.workspace.scope.root / placed.path
        files = (
            [Path(folder, name) for folder, _, names in os.walk(top) for name in names]
            if top.is_dir()
            else [top]
        )
        return {
            file.relative_to(top).as_posix(): file.read_bytes()
            for file in files
            if file.is_file() and not file.is_symlink() and os.access(file, os.R_OK)
        }

    def _from_registry(self, placed: Placed) -> Candidate | None:
        release = self.releases.equal_to(placed.copy.fingerprint, placed.copy.name)
        if (
            not release
            or self.workspace.project.entry_for(release.package)
            or release.state != VersionState.PUBLISHED
        ):
            if release and release.state == VersionState.BLOCKED:
                terminal.warn(
                    f"{placed.path} is a copy of {release.package} {release.version}, which is blocked"
                )
            return None
        name = short_name(release.package)
        source: Settings = {"version": f"^{release.version}", "as": _alias(placed, name)}
        pin = LockedPackage(name=release.package, version=release.version, digest=release.digest)
        return Candidate(Becomes.REGISTRY, namespace_of(release.package), name, source, placed, pin=pin)

    def _from_git(self, placed: Placed) -> Candidate | None:
        record = placed.copy.installation
        if not record or not record.is_git or placed.copy.kind != "skill":
            return None
        try:
            origin = find_origin(
                self.workspace.sources.repositories, record, placed.package, self._files(placed)
            )
        except SkillsyncError as error:
            self.unlinked[placed.path] = error.message
            return None
        owner = slugify(["git", *origin.url.replace(":", "/").rstrip("/").split("/")][-2]) or "git"
        source: Settings = {
            "git": origin.url,
            "subdir": origin.subdir,
            "ref": record.ref,
            "as": _alias(placed, placed.copy.name),
        }
        return Candidate(Becomes.GIT, owner, placed.copy.name, source, placed, commit=origin.commit)

    def _generated(self, placed: Placed, source: GeneratorSource, outputs: list[Placed]) -> Candidate:
        """It goes to the agents that have its generated files, and to those that its tool is set to give it to."""
        # Sections are sorted by name, and Ruler puts its main rule first.
        is_main = source.stem == "AGENTS" or (source.tool, source.stem) == ("ruler", "instructions")
        name = slugify(f"0 {source.scope} {source.stem}") if is_main else placed.copy.name
        candidate = Candidate(
            Becomes.GENERATED,
            "local",
            name,
            {"path": placed.path},
            placed,
            outputs,
            _targets_of(outputs),
            scope=source.scope,
            generator=source,
        )
        if placed.copy.kind == "rule":
            # The copy's package has its references rewritten, and a generator pastes them as they are.
            data = read_file(self.workspace.scope.root / placed.path)
            candidate.text = frontmatter.parse(data.decode("utf-8-sig", "replace"), placed.path).body
        for target in source.targets:
            rule = known_target(target).rule if placed.copy.kind == "rule" else None
            pattern = rule and ((source.is_root and rule.root) or rule.path)
            if pattern and "{name}" not in pattern:
                path = f"{source.scope}/{pattern}".lstrip("/")
                text = Block.owners_text(read_if_present(self.workspace.scope.root / path) or b"", path)
                if has_text(text, candidate.text):
                    candidate.root_files.append(path)
                elif text.strip():
                    candidate.stale_files.append(path)
                    continue
            elif not getattr(known_target(target), placed.copy.kind):
                continue
            candidate.targets += [target] * (target not in candidate.targets)
        return candidate


def _alias(placed: Placed, name: str) -> str | None:
    """The name to install under, if the copy's place has another than its package."""
    own = slugify(stem_of(placed.path.rpartition("/")[2]))
    return own if own and own != name else None


def _is_generated_from(output: Placed, placed: Placed, source: GeneratorSource) -> bool:
    if output.copy.kind != placed.copy.kind or output.scope != source.scope:
        return False
    return any(
        stem_of(output.path) == f"{home.scope}/{home.folder}/{source.stem}".lstrip("/")
        for home in output.homes
    )

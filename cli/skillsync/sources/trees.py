"""The packages that a project's dependency stands for in a folder, which may be its own or a fetched repository's."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from skillsync.output import terminal
from skillsync_core import frontmatter
from skillsync_core.authoring.draft import AuthoredFiles, Draft, build_draft
from skillsync_core.notes import abbreviated
from skillsync_core.package import Package
from skillsync_core.reading.copies import choose_copy
from skillsync_core.reading.files import PRIVATE
from skillsync_core.reading.gate import Privacy
from skillsync_core.reading.host import real_path
from skillsync_core.reading.items import Aside, Item
from skillsync_core.reading.reader import Reader
from skillsync_core.vendor_files import VENDOR_FILES
from skillsync_schemas import NO_VERSION
from skillsync_schemas.errors import Conflict, Invalid, NotFound, SkillsyncError
from skillsync_schemas.formats.archive import File
from skillsync_schemas.formats.manifest import ENTRY_FILES, MANIFEST, Manifest
from skillsync_schemas.formats.model import Value
from skillsync_schemas.names import is_wildcard, namespace_of, short_name

_LOSSES = ("outside-reference", "not-imported")
_RULESYNCS_KEYS = {"targets", *VENDOR_FILES["generators"]["rulesync"]}


class TreePackage(Value, frozen=True):
    """A package as it was read from a folder, or the reason why it cannot be read."""

    name: str
    item: Item
    content: Package | SkillsyncError
    version: str = NO_VERSION
    declared_name: str | None = None
    """The name in its manifest, by which its siblings may ask for it."""
    dependencies: Mapping[str, str] = {}
    changes: Sequence[str] = ()
    """How it differs from its source: what was mended, or taken in from around it."""
    warnings: Sequence[str] = ()
    """What could not be taken in or expressed."""
    withheld: Sequence[str] = ()
    """A message for each private file that was kept out of it."""
    linked: Collection[str] = ()
    """The dependencies that it has only because it links to them."""

    @property
    def location(self) -> Path:
        return self.item.address

    def renamed(self, name: str) -> "TreePackage":
        if not isinstance(package := self.content, Package) or name == self.name:
            return self.replace(name=name)
        manifest = package.manifest.replace(name=name)
        files = {**package.files, MANIFEST: File(manifest.dumps().encode())}
        return self.replace(name=name, content=Package(name, package.kind, manifest, files))


class OutsideRepository(SkillsyncError):
    default_code = "outside-project"


class Tree:
    """A folder that a project reads packages from. Each place is searched once, and each package read once."""

    def __init__(
        self,
        root: Path,
        reader: Reader,
        show: Callable[[Path], str],
        *,
        is_own: bool = False,
        outside_hint: str | None = None,
    ) -> None:
        """`show` says how messages name a place. In a tree that `is_own`, every named folder is one of rules."""
        self.root = root
        self.reader = reader
        self.show = show
        self.is_own = is_own
        self._outside_hint = outside_hint
        self._items_at = cache(self._search)
        self._package = cache(self._read_item)
        self._neighbours = cache(self._read_neighbours)

    @cached_property
    def with_copies(self) -> "Tree":
        """The same tree, read so that each skill has copies of the siblings' files that it links to."""
        return Tree(self.root, Reader(self.reader.bounds), self.show, is_own=self.is_own)

    def path_of(self, place: Path) -> str:
        return Path(os.path.relpath(place, self.root)).as_posix()

    def items(self, path: str) -> list[Item]:
        """All that could be a package at or below a path."""
        return self._items_at(Path(os.path.normpath(self.root / path)))

    def outline(self, path: str) -> list[Item]:
        """The packages below a path, going by the names of files alone. None is fetched for this."""
        found = self._search(Path(os.path.normpath(self.root / path)), is_outline=True)
        return [item for item in found if item.is_taken and not item.part]

    def called(self, names: Collection[str], path: str, namespace: str) -> list[TreePackage]:
        """The packages below a path that have these names and are in places of those names. No other is read."""
        items = [item for item in self.outline(path) if item.likely_name in names]
        return [package for package in self.packages(items, namespace) if short_name(package.name) in names]

    def expect(self, paths: Iterable[str]) -> None:
        """Have the packages at these paths fetched together."""
        self.reader.bounds.host.expect(self.root / path for path in paths)

    def read(self, pattern: str, path: str) -> list[TreePackage]:
        """What a dependency stands for: the package at a path, or for a wildcard all that are below it."""
        items = self.items(path)
        if is_wildcard(pattern):
            return self.packages((item for item in items if item.is_taken), namespace_of(pattern))
        items = [item for item in items if item.is_named] or [item for item in items if item.is_taken]
        if len(items) > 1:
            raise Invalid(
                f"{self.show(self.root / path)} holds {len(items)} packages, and {pattern} can be only one",
                hint=f'give the path of one, or name the dependency "{namespace_of(pattern)}/*"',
            )
        return [self._package(item, namespace_of(pattern)).renamed(pattern) for item in items]

    def packages(self, items: Iterable[Item], namespace: str) -> list[TreePackage]:
        """These items in one namespace, with one package for each name."""
        items = list(items)
        self.reader.bounds.host.expect(item.location for item in items if not item.error)
        by_name = defaultdict(list)
        for item in terminal.counted("Reading", items):
            package = self._package(item, namespace)
            by_name[package.name].append(package)
        return list(map(self._one_of, by_name.values()))

    def with_siblings(
        self, packages: list[TreePackage], is_provided: Callable[[str], bool], excluded: Container[str] = ()
    ) -> list[TreePackage]:
        """These packages and the siblings that they need. A dependency that the project provides is left to it.

        A skill that links to an `excluded` one gets copies of the files that it links to.
        """
        chosen = {package.name: package for package in packages}
        for package in (pending := list(packages)):
            if any(name in excluded for name in package.linked):
                package = self.with_copies._package(package.item, namespace_of(package.name)).renamed(
                    package.name
                )
            dependencies = {}
            for name, allowed in package.dependencies.items():
                is_there = name in chosen or is_provided(name)
                if sibling := None if is_there else self._sibling(package, name):
                    name = sibling.name
                    if name not in chosen and not is_provided(name):
                        chosen[name] = sibling
                        pending.append(sibling)
                elif not is_there:
                    error = NotFound(
                        f"{self.show(package.location)} needs {name}, which is neither beside it nor in this project",
                        hint=f"add {name} to the project first",
                    )
                    chosen[package.name] = package.replace(content=error)
                    break
                dependencies[name] = allowed
            else:
                chosen[package.name] = package.replace(dependencies=dependencies)
        return list(chosen.values())

    def _search(self, top: Path, *, is_outline: bool = False) -> list[Item]:
        if not self._is_inside(top):
            raise OutsideRepository(f"{self.show(top)} leads out of the repository", hint=self._outside_hint)
        try:
            found = self.reader.find(
                top,
                self.path_of(top),
                is_collection=self.is_own and top != self.root,
                is_outline=is_outline,
            )
        except NotFound:
            hint = "correct the path, or remove the dependency"
            raise NotFound(f"{self.show(top)} does not exist", hint=hint) from None
        return [item.replace(label=self.show(item.address)) for item in found]

    def _is_inside(self, location: Path) -> bool:
        within = self.reader.bounds.within
        real = real_path(location)
        return not within or (real.is_relative_to(within) and ".git" not in real.relative_to(within).parts)

    def _read_item(self, item: Item, namespace: str) -> TreePackage:
        try:
            if item.privacy is Privacy.OUTSIDE or (item.is_named and item.privacy):
                raise Invalid(
                    f"{item.privacy}, so it may be private", hint="add what it leads to", code="bad-path"
                )
            authored = self.reader.read(item)
            if self.is_own and self.reader.bounds.is_shared:
                authored = _as_generated(authored, self.path_of(item.address))
            draft = build_draft(authored, namespace)
        except SkillsyncError as error:
            failure = SkillsyncError(f"{item.label}: {error.message}", hint=error.hint, code=error.code)
            return TreePackage(f"{namespace}/{item.likely_name}", item, failure)
        declared = (
            Manifest.parse(manifest.data).name if (manifest := authored.all_files.get(MANIFEST)) else None
        )
        package = draft.package
        return TreePackage(
            package.name,
            item,
            package,
            draft.version or NO_VERSION,
            declared,
            package.manifest.dependencies,
            list(_changes(authored, draft)),
            [
                f"{item.label}: {finding}"
                for finding in draft.findings
                if finding.rule in _LOSSES and not finding.repaired
            ],
            [f"{item.label}: {finding}" for finding in draft.findings if finding.rule == PRIVATE],
            [f"{namespace}/{name}" for name in authored.siblings],
        )

    def _one_of(self, copies: list[TreePackage]) -> TreePackage:
        """The package to take of those with one name, or an error if nothing says which."""
        readable = [(copy.item, copy.content) for copy in copies if isinstance(copy.content, Package)]
        if len(copies) == 1 or not readable:
            return copies[0]
        chosen, differing = choose_copy(readable)
        name = short_name(copies[0].name)
        if not chosen:
            places = " and ".join(item.label for item, _ in readable)
            first = self.path_of(readable[0][0].address)
            one = f"add ./{first}" if self.is_own else f"add {self.show(self.root)} --subdir {first}"
            hint = f"rename one of them, or choose one, as with `skillsync {one}`"
            error = Conflict(f"{places} are both called {name}, and differ", hint=hint, code="name-clash")
            return copies[0].replace(content=error)
        package = next(copy for copy in copies if copy.item is chosen)
        others = [
            f"it is taken from {chosen.label}, and not from {item.label}, which differs" for item in differing
        ]
        return package.replace(changes=[*package.changes, *others])

    def _sibling(self, package: TreePackage, name: str) -> TreePackage | None:
        """The package of that name beside this one, or one folder further, as `skills/x` is to `rules/y`."""
        namespace = namespace_of(package.name)
        folders = dict.fromkeys(
            place.parent for place in (package.item.location, real_path(package.item.location))
        )
        # It is mostly in the folder of its name, which spares reading the others.
        for place in (folder / short_name(name) for folder in folders):
            is_ours = self.reader.bounds.host.is_installed(real_path(place))
            if place.is_dir() and self._is_inside(place) and not is_ours and not self.is_private(place):
                for item in self._items_at(place):
                    if item.is_named and (found := self._package(item, namespace)).name == name:
                        return found
        tops = (top for folder in folders for top in (folder, folder.parent) if self._is_inside(top))
        return next(filter(None, (self._neighbours(top, namespace).get(name) for top in tops)), None)

    def is_private(self, place: Path) -> bool:
        bounds = self.reader.bounds
        return bounds.is_shared and bounds.host.is_ignored(real_path(place), bounds.within)

    def _read_neighbours(self, top: Path, namespace: str) -> dict[str, TreePackage]:
        """The packages one or two levels below a folder, by their names and by those that they declare."""
        near = [
            item
            for place in sorted(top.iterdir())
            if not place.name.startswith(".") and place.name != "node_modules" and self._is_inside(place)
            for item in self.reader.find(place, self.show(place), is_named=False, levels=1)
            if not item.privacy and item.aside in (None, Aside.INTERNAL)
        ]
        packages = self.packages(near, namespace)
        return {package.declared_name or "": package for package in packages} | {
            package.name: package for package in packages
        }


def _as_generated(authored: AuthoredFiles, path: str) -> AuthoredFiles:
    """A source of rulesync or Ruler as its tool gives it to agents. Any other is returned as it is."""
    folders = path.split("/")
    if not any(f".{tool}" in folders for tool in VENDOR_FILES["generators"]):
        return authored
    if authored.file_name:  # it is pasted as it is, so its references are meant from the generated file
        authored = authored.replace(resolved={}, about_references=(), unavailable=())
    if ".rulesync" not in folders:
        return authored
    # A rule's frontmatter is written anew for each agent, and these keys may say when it applies.
    name = next(
        (name for kind, name in ENTRY_FILES.items() if kind != "rule" and name in authored.files), None
    )
    with suppress(SkillsyncError, UnicodeDecodeError):  # building the draft reports it
        if name and (entry := authored.all_files[name]):
            document = frontmatter.parse(entry.data.decode("utf-8-sig"), name)
            kept = tuple(each for each in document.entries if each.key not in _RULESYNCS_KEYS)
            if len(kept) < len(document.entries):
                data = document.replace(entries=kept).rewritten().encode()
                files = {name: entry._replace(data=data)}
                resolved = {**authored.resolved, **files} if name in authored.resolved else authored.resolved
                return authored.replace(files={**authored.files, **files}, resolved=resolved)
    return authored


def _changes(authored: AuthoredFiles, draft: Draft) -> Iterator[str]:
    if taken := sorted(authored.resolved.keys() - authored.files.keys()):
        yield f"it takes in {abbreviated(taken)} from around it"
    rewritten = [path for path, file in authored.files.items() if authored.resolved.get(path, file) != file]
    if rewritten:
        yield f"its references in {authored.file_name or abbreviated(rewritten)} are rewritten"
    if authored.siblings:
        yield f"it links to {abbreviated(sorted(authored.siblings))}, and so depends on that"
    for finding in draft.findings:
        if finding.repaired and finding.rule not in _LOSSES:
            yield f"{finding.file} is repaired: {finding.message}"

"""What was found, with the copies of one thing grouped, and set beside what the registry has."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from skillsync.authoring.publishing import LocalPackage
from skillsync.importing.similarity import SIMILAR, Sketch, similar_pairs, similarity, sketch
from skillsync_core.diffs import diff_file, diff_files
from skillsync_core.package import Package
from skillsync_core.reading.items import Item
from skillsync_schemas.file_diff import FileDiff
from skillsync_schemas.formats.archive import File, content_digest, sha256
from skillsync_schemas.text import one_line

_SHORT_TEXT = 20
"""Below this many word pairs, unrelated packages often share a text, such as "Run the script"."""


class GroupStatus(StrEnum):
    """How a group's copies relate to each other and to the registry."""

    NEW = "new"
    UNCHANGED = "unchanged"
    CHANGED = "changed"
    DRIFTED = "drifted"
    CLASH = "clash"
    OFFERED = "offered"
    PATCHED = "patched"


def _applies(package: Package) -> str:
    """When an agent loads it, in terms that hold for a skill and for every dialect of rule."""
    if package.kind == "rule":
        return f"{package.rule.activation} {', '.join(sorted(package.rule.expanded_globs))}".rstrip()
    if package.kind == "skill":
        return "manual" if package.document.text_of("disable-model-invocation").lower() == "true" else "model"
    return "manual" if package.kind == "command" else package.kind


def _text(package: Package) -> str:
    return "\n".join(line.rstrip() for line in package.document.body.strip().splitlines()) + "\n"


def _settings(package: Package) -> dict[str, str]:
    """What its author has said about it. A file with no frontmatter says nothing, and so agrees with any."""
    fields = package.document.fields
    said = {"description": one_line(package.manifest.description or package.document.text_of("description"))}
    said["applies"] = (
        _applies(package) if fields or package.kind != "rule" or package.rule.activation != "always" else ""
    )
    said["needs"] = ", ".join(f"{name} {allowed}" for name, allowed in package.manifest.dependencies.items())
    said["runs"] = "; ".join(package.commands)
    if package.kind != "rule":
        others = sorted(fields.keys() - {"name", "description", "disable-model-invocation"})
        said["frontmatter"] = "; ".join(f"{key}: {fields[key]}" for key in others) or "nothing more"
    return {key: value for key, value in said.items() if value}


@dataclass
class Copy:
    """One local or published copy of a package, reduced to what is needed to compare it with others."""

    candidate: LocalPackage
    name: str
    kind: str
    folder: str
    """The folder that it is in. Two packages side by side, under two names, are not copies."""
    content: str
    """A digest of its text and other files, whatever the vendor's format."""
    settings: dict[str, str]
    is_offer: bool = False
    is_fetched: bool = False
    is_personal: bool = False
    item: Item | None = None
    """What a search found. The registry's own copy has none."""
    version: str | None = None
    """Set for the registry's own copy."""

    @classmethod
    def of(cls, candidate: LocalPackage, package: Package, folder: str) -> "Copy":
        files = {path: File(file.data.replace(b"\r\n", b"\n")) for path, file in package.companions.items()}
        content = sha256(f"{_text(package)}{content_digest(files)}".encode())
        return cls(candidate, package.name, package.kind, folder, content, _settings(package))

    @property
    def label(self) -> str:
        return self.candidate.result.path

    @cached_property
    def sketch(self) -> Sketch:
        return sketch(self.candidate.load().package.document.body)

    def is_identical(self, other: "Copy") -> bool:
        shared = self.settings.keys() & other.settings.keys()
        return self.content == other.content and all(
            self.settings[key] == other.settings[key] for key in shared
        )

    def differences_from(self, other: "Copy") -> list[FileDiff]:
        old = other.candidate.load().package
        new = self.candidate.load().package
        shared = sorted(self.settings.keys() & other.settings.keys())
        texts = [
            File(("".join(f"{key}: {copy.settings[key]}\n" for key in shared) + _text(package)).encode())
            for copy, package in ((other, old), (self, new))
        ]
        text = [diff_file("the text", *texts)] if texts[0] != texts[1] else []
        return text + list(diff_files(old.companions, new.companions))


@dataclass
class Group:
    """The copies of one package, of which at most one is published."""

    copies: list[Copy]
    """The registry's first, then the fullest."""
    status: GroupStatus
    kept: Copy | None = None
    """The copy that is, or is to be, in the registry. None while the user has to choose."""
    is_chosen: bool = False
    """Whether the user named it or picked its copy."""

    @property
    def name(self) -> str:
        return (self.kept or self.copies[0]).name

    @property
    def local(self) -> list[Copy]:
        return [copy for copy in self.copies if not copy.version]

    def keep(self, copy: Copy) -> None:
        """Choose the copy to publish.

        The registry's name stays, so that choosing a copy makes that package's next version.
        """
        published = self.copies[0]
        if published.version and copy.name != published.name:
            copy.candidate.rename(published.name)
            copy = replace(copy, name=published.name)
        self.kept = copy
        self.is_chosen = True


def group_copies(copies: Sequence[Copy], apart: Collection[str] = ()) -> list[Group]:
    """Group the copies that share a name or have similar text. Groups with no local copy are left out.

    The names in `apart` are never grouped with another name.
    """
    by_name: dict[str, list[Copy]] = defaultdict(list)
    for copy in copies:
        by_name[copy.name].append(copy)
    sets = dict(by_name)
    for a, b in similar_pairs([copy.sketch for copy in copies]):
        if (
            copies[a].name in apart
            or copies[b].name in apart
            or _only_quotes(copies[a], copies[b])
            or _only_share_a_short_text(copies[a], copies[b])
        ):
            continue
        one = sets[copies[a].name]
        other = sets[copies[b].name]
        if one is not other and {copy.folder for copy in one}.isdisjoint(copy.folder for copy in other):
            joined = one + other
            sets |= {copy.name: joined for copy in joined}
    groups = [_classify(members) for members in {id(members): members for members in sets.values()}.values()]
    return sorted((group for group in groups if group.local), key=lambda group: group.name)


def _only_quotes(one: Copy, other: Copy) -> bool:
    """Whether one is a project's instructions that hold a local package's text, and are no copy of that package."""
    return one.is_offer != other.is_offer and not (one.version or other.version or one.is_identical(other))


def _only_share_a_short_text(one: Copy, other: Copy) -> bool:
    """Whether the text is too short to make them copies, and their descriptions or other files differ."""
    if max(len(one.sketch), len(other.sketch)) >= _SHORT_TEXT:
        return False
    descriptions = {copy.settings["description"] for copy in (one, other) if "description" in copy.settings}
    return len(descriptions) > 1 or (one.sketch == other.sketch and one.content != other.content)


def _classify(members: Iterable[Copy]) -> Group:
    """Make a group of these copies, with its status, and with a kept copy if there is nothing to choose."""
    copies = sorted(
        members,
        key=lambda c: (not c.version, c.is_offer, c.is_personal, -len(c.settings), c.kind == "rule", c.label),
    )
    first = copies[0]
    if all(one.is_identical(other) for one in copies for other in copies):
        if first.is_offer:
            return Group(copies, GroupStatus.OFFERED)
        return Group(copies, GroupStatus.UNCHANGED if first.version else GroupStatus.NEW, first)
    related = (
        any(similarity(c.sketch, o.sketch) >= SIMILAR / 2 for o in copies if o is not c) for c in copies
    )
    if all(copy.is_offer or copy.version for copy in copies):
        return Group(copies, GroupStatus.OFFERED)
    return Group(
        copies,
        GroupStatus.DRIFTED if all(related) or len({c.content for c in copies}) == 1 else GroupStatus.CLASH,
    )

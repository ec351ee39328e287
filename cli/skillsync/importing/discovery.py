"""Finding every vendor's skills and rules below a folder."""

import os
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp

from skillsync import terminal
from skillsync.files import write_new
from skillsync.project.scope import LOCK_FILE, PROJECT_FILE, STATE_FOLDER, Scope
from skillsync.sync.block import SharedFile
from skillsync.sync.receipt import RECEIPT, Receipt
from skillsync_schemas.authoring.dialects import OPT_IN_SUFFIXES
from skillsync_schemas.authoring.draft import Source, marks_package
from skillsync_schemas.authoring.folders import ZIP_SUFFIXES, read_source
from skillsync_schemas.errors import Invalid, NotFound, SkillsyncError
from skillsync_schemas.formats.lock import Lock
from skillsync_schemas.formats.project import ProjectFile
from skillsync_schemas.names import slugify
from skillsync_schemas.paths import JUNK

RULE_FOLDERS = (
    *(f"/.{vendor}/rules/" for vendor in ("agents", "claude", "cursor", "devin", "windsurf")),
    *("/.clinerules/", "/Cline/Rules/", "/.kiro/steering/", "/.github/instructions/"),
)
# These have no name of their own, and are named after their project.
NAMELESS_RULES = (".cursorrules", ".windsurfrules", ".clinerules", "global_rules.md")
INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "copilot-instructions.md")
_NOT_RULES = ("/.clinerules/hooks/", "/.clinerules/workflows/")
_VENDORS_OWN = (".system", ".skillsync-work")
_IN_HOME = """
    .agents/skills .cline/skills .codeium/windsurf/memories/global_rules.md .codeium/windsurf/skills
    .config/opencode/AGENTS.md .config/opencode/skills .copilot/copilot-instructions.md .copilot/instructions
    .copilot/skills .cursor/rules .cursor/skills .gemini/GEMINI.md .gemini/skills .kiro/skills .kiro/steering
    Documents/Cline/Rules
"""


@dataclass(frozen=True)
class Found:
    location: Path
    label: str
    is_offer: bool = False
    """A project's own instructions, which are imported only on request."""
    is_fetched: bool = False
    error: SkillsyncError | OSError | None = None

    def read(self) -> Source:
        if self.error:
            raise self.error
        name = self.location.name
        if name == "rule.md":  # one of a vendor's rules, and not a package's entry file
            return Source.of_rule_file(name, self.location.read_bytes())
        if name not in (*NAMELESS_RULES, *INSTRUCTIONS) or self.location.is_dir():
            return read_source(self.location)
        folders = (
            folder.name
            for folder in Path(os.path.abspath(self.location)).parents
            if not folder.name.startswith(".")
        )
        project, stem = slugify(next(folders, "")), slugify(name.removesuffix(".md"))
        slug = project if stem in project else f"{project}-{stem}"
        return Source.of_rule_file(name, _without_our_block(self.location), slug)


def user_places() -> list[Path]:
    scope = Scope.of_user()
    places = [scope.locate(path) for path in (".claude/skills", ".claude/rules", ".claude/CLAUDE.md")]
    places += [scope.locate(".codex/skills"), scope.locate("AGENTS.md")]
    return [place for place in (*places, *map(Path.home().joinpath, _IN_HOME.split())) if place.exists()]


@dataclass
class Finder:
    scratch: Path
    """Where zips are unpacked."""
    ours: set[Path] = field(default_factory=set)
    """What it passed over because skillsync had installed it."""
    _seen: set[Path] = field(default_factory=set)
    _installed: set[Path] = field(default_factory=set)

    def find(
        self, path: Path, label: str, *, within: Path | None = None, named: bool = True
    ) -> Iterator[Found]:
        """Links may not lead out of `within`. A file that is `named` by the user is taken whatever its name."""
        if not path.exists():
            yield Found(path, label, error=NotFound(f"{label} does not exist"))
            return
        if marks_package(path.name) and path.is_file():
            path, label = path.parent, label.rpartition("/")[0] or "."
        for folder in () if within else (Scope.of_user().root, *path.resolve().parents):
            self._learn_project(folder)
        if named and path.is_file() and not path.name.lower().endswith(ZIP_SUFFIXES):
            yield from self._unless_ours(Found(path, label))
        else:
            yield from self._visit(path, label, within, named=named)

    def _visit(self, path: Path, label: str, within: Path | None, *, named: bool = False) -> Iterator[Found]:
        try:
            if path.is_dir():
                yield from self._folder(path, label, within)
            elif path.name.lower().endswith(ZIP_SUFFIXES):
                yield from self._zip(path, label, within, named=named)
            elif path.name in INSTRUCTIONS:
                _require_inside(path, within)
                if _without_our_block(path).strip():
                    yield from self._unless_ours(Found(path, label, is_offer=True))
            elif _is_rule(path):
                _require_inside(path, within)
                yield from self._unless_ours(Found(path, label))
        except (SkillsyncError, OSError) as error:
            yield Found(path, label, error=error)

    def _folder(self, folder: Path, label: str, within: Path | None) -> Iterator[Found]:
        real = folder.resolve()
        if folder.is_symlink() and real in folder.parent.resolve().parents:
            return
        _require_inside(folder, within)
        children = sorted(folder.iterdir(), key=lambda child: (child.is_symlink(), child.name))
        # Among a vendor's rules, a rule.md is only one more.
        marks = [child for child in children if marks_package(child.name) and not child.is_dir()]
        if any(mark.name != "rule.md" or not _is_rule(mark) for mark in marks):
            yield from self._unless_ours(Found(folder, label))
        elif real in self._installed:
            self.ours.add(real)
        elif real not in self._seen:
            self._seen.add(real)
            self._learn_project(real)
            for child in children:
                if child.name not in JUNK and child.name not in _VENDORS_OWN:
                    yield from self._visit(
                        child, f"{label.rstrip('/')}/{child.name}".removeprefix("./"), within
                    )

    def _zip(self, path: Path, label: str, within: Path | None, *, named: bool) -> Iterator[Found]:
        if not named and path.suffix.lower() == ".zip" and not _holds_a_package(path):
            return
        _require_inside(path, within)
        if self.scratch in path.parents:
            raise Invalid("it is a zip inside a zip", hint="unpack the outer one")
        source = read_source(path)
        root = Path(mkdtemp(dir=self.scratch), slugify(source.name) or "_")
        for name, file in source.files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            write_new(root / name, file.data, 0o700 if file.executable else 0o600)
        if not (found := source.files and list(self._folder(root, label, None))):
            raise Invalid("it holds no skill or rule", code="not-a-package")
        yield from found

    def _unless_ours(self, found: Found) -> Iterator[Found]:
        real = found.location.resolve()
        if not self._installed.isdisjoint((real, *real.parents)):
            self.ours.add(real)
        elif real not in self._seen:
            self._seen.add(real)
            yield found

    def _learn_project(self, folder: Path) -> None:
        """Note what skillsync installed here: by the receipt, or in a fresh clone by the lock."""
        user = Scope.of_user()
        try:
            if (folder / STATE_FOLDER / RECEIPT).is_file():
                units = Receipt.load(user if folder == user.root else Scope(folder)).units
                self._installed |= {folder / unit.key for unit in units if unit.shape != "section"}
            elif (folder / LOCK_FILE).is_file() and (folder / PROJECT_FILE).is_file():
                project = ProjectFile.parse((folder / PROJECT_FILE).read_bytes())
                lock = Lock.parse((folder / LOCK_FILE).read_bytes())
                names = {project.installed_name(package.name) for package in lock.packages}
                places = (*folder.glob(".*/*/*"), *folder.glob(".clinerules/*"))
                self._installed |= {place for place in places if place.name.partition(".")[0] in names}
        except SkillsyncError as error:
            terminal.warn(f"cannot tell what skillsync installed in {folder}: {error.message}")


def _is_rule(path: Path) -> bool:
    if path.name in NAMELESS_RULES or path.name.lower().endswith(OPT_IN_SUFFIXES):
        return True
    if path.suffix.lower() not in (".md", ".txt"):
        return False
    place = path.absolute().as_posix()
    place = place.replace(Scope.of_user().locate(".claude/").as_posix(), "/.claude")
    if any(folder in place for folder in _NOT_RULES) or "/skills/" in place.rpartition("/.")[2]:
        return False
    suffixes = (".md", ".txt") if "/.clinerules/" in place else (".md",)
    return place.lower().endswith(suffixes) and any(folder in place for folder in RULE_FOLDERS)


def _require_inside(path: Path, within: Path | None) -> None:
    if within and not path.resolve().is_relative_to(within):
        raise Invalid("it is a link that leads out of the repository", code="bad-path")


def _holds_a_package(archive: Path) -> bool:
    with suppress(zipfile.BadZipFile, NotImplementedError, ValueError), zipfile.ZipFile(archive) as opened:
        names = [name.rpartition("/")[2] for name in opened.namelist()]
        return any(marks_package(name) or name.endswith(OPT_IN_SUFFIXES) for name in names)
    return False


def _without_our_block(file: Path) -> bytes:
    shared = SharedFile.parse(file.read_bytes(), file.name)
    return shared.with_sections(dict.fromkeys(shared.sections or ())) or b""

"""Finding packages on disk, and reading them."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from skillsync_schemas.authoring.dialects import OPT_IN_SUFFIXES, RULE_SUFFIXES
from skillsync_schemas.authoring.draft import Source, marks_package
from skillsync_schemas.authoring.findings import Finding
from skillsync_schemas.errors import Invalid, NotFound
from skillsync_schemas.formats.archive import File, check_archive_size, unpack
from skillsync_schemas.limits import check_package_size
from skillsync_schemas.paths import JUNK
from skillsync_schemas.text import decode

IGNORE_FILE = ".skillignore"
ZIP_SUFFIXES = (".zip", ".skill")


def find_packages(path: Path) -> list[Path]:
    """The packages at or below a path. A skill inside another belongs to its parent."""
    if not path.exists():
        raise NotFound(f"{path} does not exist")
    if not path.is_dir():
        return [path.parent if marks_package(path.name) else path]
    found = list(_search(path, set()))
    if not found:
        raise NotFound(
            f"{path} holds no SKILL.md, RULE.md, skillpack.toml, .mdc or .instructions.md file",
            hint="name a plain .md rule file directly, or start a package with `skillsync new NAME`",
        )
    return found


def _search(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in seen:  # links can lead in a circle
        return
    seen.add(real)
    children = sorted(folder.iterdir())
    if any(marks_package(child.name) and not child.is_dir() for child in children):
        yield folder
        return
    for child in children:
        if child.is_dir():
            if child.name not in JUNK:
                yield from _search(child, seen)
        elif child.name.lower().endswith(OPT_IN_SUFFIXES):
            yield child


def read_source(path: Path) -> Source:
    if path.is_dir():
        return _read_folder(path)
    check_archive_size(path.stat().st_size)
    return source_from_file(path.name, path.read_bytes())


def source_from_file(name: str, data: bytes) -> Source:
    """One file as a package: a zipped folder, an entry file or a rule."""
    if name.lower().endswith(ZIP_SUFFIXES):
        name, files = name.rpartition(".")[0], unpack(data, lambda path: JUNK.isdisjoint(path.split("/")))
        # Zipping a folder wraps the files in it, sometimes more than once.
        while files and len(tops := {path.rpartition("/")[0].partition("/")[0] for path in files}) == 1:
            if not (top := tops.pop()):
                break
            name, files = top, {path[len(top) + 1 :]: file for path, file in files.items()}
        return Source(name, files)
    if marks_package(name):
        return Source("", {name: File(data)})
    if name.lower().endswith(RULE_SUFFIXES):
        return Source.of_rule_file(name, data)
    raise Invalid(
        f"{name} is not a package",
        hint="give a folder with a SKILL.md, a zip of one, or a .md or .mdc rule file",
        code="not-a-package",
    )


def _ignored(root: Path) -> GitIgnoreSpec:
    file = root / IGNORE_FILE
    lines = decode(file.read_bytes(), IGNORE_FILE).splitlines() if file.is_file() else []
    try:
        return GitIgnoreSpec.from_lines(lines)
    except ValueError as error:
        raise Invalid(f"{IGNORE_FILE}: {error}", hint="its patterns are those of .gitignore") from None


def _read_folder(root: Path) -> Source:
    ignored = _ignored(root)
    files: dict[str, File] = {}
    findings = []
    size = 0
    pending = [root]
    while pending:
        for child in sorted(pending.pop().iterdir()):
            path, info = child.relative_to(root).as_posix(), child.lstat()
            shown = path + "/" * stat.S_ISDIR(info.st_mode)
            if child.name in JUNK or ignored.match_file(shown):
                reason = "junk" if child.name in JUNK else f"{IGNORE_FILE} names it"
                findings.append(Finding("left-out", shown, None, f"left out ({reason})"))
            elif stat.S_ISDIR(info.st_mode):
                pending.append(child)
            elif stat.S_ISREG(info.st_mode):
                size += info.st_size
                check_package_size(len(files) + 1, size)
                data = child.read_bytes()
                # Windows has no executable bit, so there a `#!` line stands for it.
                runs = data.startswith(b"#!") if os.name == "nt" else bool(info.st_mode & stat.S_IXUSR)
                files[path] = File(data, runs)
            else:
                raise Invalid(
                    f"{path} is a link or a special file, which a package cannot hold",
                    hint=f"copy the real file in, or list it in {IGNORE_FILE}",
                    code="bad-path",
                )
    return Source(Path(os.path.abspath(root)).name, files, tuple(findings))

"""What git has recorded of a project: which files are committed, and which lock went with them."""

import io
import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath

from skillsync.git.process import has_git, run
from skillsync.scope import LOCK_FILE, PROJECT_FILE, STATE_FOLDER, Scope
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.archive import File
from skillsync_schemas.formats.lock import Lock, LockedPackage
from skillsync_schemas.formats.project import ProjectFile


class GitHistory:
    """Read-only questions to git. Outside a repository, or without git, nothing is committed.

    If git refuses the repository, each question raises an error, since no answer could be trusted.
    """

    def __init__(self, scope: Scope) -> None:
        self._root = scope.root
        self._top = scope.repository
        # To git, a `.git` folder with no HEAD is no repository.
        self._is_repository = bool(
            self._top and any(map(os.path.isfile, (self._top / ".git", self._top / ".git/HEAD")))
        )
        self._tracked_in = lru_cache(maxsize=None)(self._list_tracked)
        self._indexed_in = lru_cache(maxsize=None)(self._list_indexed)
        self._pins_at = lru_cache(maxsize=None)(self._read_pins)
        self._last_change = lru_cache(maxsize=None)(self._find_last_change)

    def _git(self, *arguments: str, given: bytes = b"") -> bytes | None:
        if not self._is_repository or not has_git() or not self._root.is_dir():
            return None
        done = run(self._root, *arguments, given=given)
        if done.returncode > 1:  # which may only mean that there is no such commit or file
            if arguments[0] == "ls-files":
                raise self._refusal(done.stderr.decode(errors="replace"))
            self._git("ls-files", "--", f":(literal){PROJECT_FILE}")
        return None if done.returncode else done.stdout

    def _refusal(self, said: str) -> SkillsyncError:
        reason = said.strip().partition("\n")[0].removeprefix("fatal: ")
        hint = "repair the repository, so that `git status` works there"
        if "safe.directory" in said:
            top = shlex.quote(Path(self._top or "").as_posix())
            hint = f"if you trust it, run `git config --global --add safe.directory {top}`"
        message = f"git cannot say what is ignored or tracked in {self._top} ({reason})"
        return SkillsyncError(message, hint=hint, code="git-failed")

    def ignored_and_absent(self) -> tuple[list[str], list[str]]:
        """What git ignores and does not track, with a whole folder as one path, and what it has not checked out."""
        if self._is_repository and not has_git():
            message = (
                f"git is not on the PATH, so skillsync cannot tell which files are private in {self._top}"
            )
            raise SkillsyncError(message, hint="install git", code="git-failed")
        ignored = self._paths("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        skipped = (entry[2:] for entry in self._paths("ls-files", "-z", "-t") if entry.startswith("S "))
        return ignored, [path for path in skipped if not os.path.lexists(self._root / path)]

    def own_lists(self) -> list[Path]:
        """The files, other than `.gitignore`, that decide what git ignores or leaves out here."""
        names = ("info/exclude", "info/sparse-checkout", "config")
        inside = self._git("rev-parse", *(word for name in names for word in ("--git-path", name))) or b""
        settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git")
        named = self._git("config", "--path", "--get", "core.excludesFile") or b""
        found = [self._root / line for line in os.fsdecode(inside + named).splitlines()]
        return [*found, settings / "ignore", settings / "config", Path.home() / ".gitconfig"]

    def index_file(self) -> Path:
        return self._root / os.fsdecode(self._git("rev-parse", "--git-path", "index") or b"").rstrip("\n")

    def _paths(self, *arguments: str, given: bytes = b"") -> list[str]:
        return os.fsdecode(self._git(*arguments, given=given) or b"").split("\0")[:-1]

    def is_tracked(self, path: str) -> bool:
        return bool(self._paths("ls-files", "-z", "--", f":(icase,literal){path}"))

    def remotes(self) -> dict[str, str]:
        """Each remote's address, by its name."""
        found = self._paths("config", "--local", "-z", "--get-regexp", r"^remote\..+\.url$")
        entries = (entry.partition("\n") for entry in found)
        return {key.removeprefix("remote.").removesuffix(".url"): url for key, _, url in entries}

    def exclude_file(self) -> Path | None:
        """The ignore file of this clone alone."""
        path = self._git("rev-parse", "--git-path", "info/exclude")
        return self._root / os.fsdecode(path).rstrip("\n") if path else None

    def files_at(self, commit: str, path: str) -> dict[str, File]:
        """The regular files at or below a path in a commit, by their paths from the project's folder."""
        entries = [entry.partition("\t") for entry in self._paths("ls-tree", "-r", "-z", commit, "--", path)]
        blobs = {name: about.split() for about, _, name in entries if about.startswith("100")}
        wanted = "".join(f"{about[2]}\n" for about in blobs.values()).encode()
        stream = io.BytesIO(self._git("cat-file", "--batch", given=wanted) or b"")
        files = {}
        for name, about in blobs.items():
            if len(header := stream.readline().split()) == 3:
                files[name] = File(stream.read(int(header[2]) + 1)[:-1], about[0] == "100755")
        return files

    def tracked_state(self) -> list[str]:
        """The files in the state folder that git tracks, in any spelling that a file system could take for it."""
        return self._paths("ls-files", "-z", "--", f":(icase){STATE_FOLDER}")

    def ignored(self, paths: list[str]) -> set[str]:
        given = b"".join(os.fsencode(path) + b"\0" for path in paths)
        return set(self._paths("check-ignore", "-z", "--stdin", given=given)) if paths else set()

    def ignored_for_everyone(self, paths: list[str]) -> set[str]:
        """Those of the paths that the repository's `.gitignore` files ignore, and not this user's own lists."""
        given = b"".join(os.fsencode(path) + b"\0" for path in paths)
        fields = self._paths("check-ignore", "-z", "--verbose", "--stdin", given=given)
        lists = {
            str((self._top or self._root) / source): source
            for source in fields[::4]
            if source.endswith(".gitignore") and not os.path.isabs(source)
        }
        shared = {lists[each] for each in lists.keys() - self.ignored(list(lists))}
        return {
            path
            for source, pattern, path in zip(fields[::4], fields[2::4], fields[3::4], strict=True)
            if source in shared and not pattern.startswith("!")
        }

    def _list_tracked(self, top: str) -> set[str]:
        return set(self._paths("ls-tree", "-r", "-t", "-z", "--name-only", "HEAD", "--", f":(literal){top}"))

    def _list_indexed(self, top: str) -> set[str]:
        files = map(PurePosixPath, self._paths("ls-files", "-z", "--", f":(literal){top}"))
        return {str(path) for file in files for path in (file, *file.parents)}

    def is_in_index(self, path: str) -> bool:
        """Whether git tracks this file, or one in this folder. During a merge that includes the other branch's."""
        return path in self._indexed_in(path.partition("/")[0])

    def unmerged(self) -> set[str]:
        """The files that git has found a conflict in, and that have not been added since."""
        return {entry.partition("\t")[2] for entry in self._paths("ls-files", "-z", "--unmerged", "--", ":/")}

    def has_seen(self, data: bytes) -> bool:
        """Whether a file with this content was ever added."""
        name = (self._git("hash-object", "--stdin", given=data) or b"").decode().strip()
        return bool(name) and self._git("cat-file", "-e", name) is not None

    def merge_stage(self, stage: int, path: str) -> bytes | None:
        """A file that is in conflict, as the common ancestor (1), our branch (2) or theirs (3) has it."""
        return self._git("cat-file", "blob", f":{stage}:./{path}")

    def is_committed(self, path: str) -> bool:
        """Whether the current commit has this file or folder."""
        return path in self._tracked_in(path.partition("/")[0])

    def content(self, path: str) -> bytes | None:
        """A file as the current commit has it."""
        return self._git("cat-file", "blob", f"HEAD:./{path}") if self.is_committed(path) else None

    def contents_since_added(self, path: str) -> Iterator[bytes]:
        """A committed file as each change left it, from the newest back to the one that added it."""
        commits = self._git("rev-list", "HEAD", "--", f":(literal){path}") if self.is_committed(path) else b""
        for commit in (commits or b"").decode().split():
            if (data := self._git("cat-file", "blob", f"{commit}:./{path}")) is None:
                return
            yield data

    def last_change(self, path: str) -> str | None:
        """The commit that last changed this file or folder."""
        return self._last_change(path) if self.is_committed(path) else None

    def pin_at_last_change(self, path: str, package: str) -> LockedPackage | None:
        """The package's entry in the lock of the commit that last changed this file or folder."""
        commit = self.last_change(path)
        return (self._pins_at(commit) or {}).get(package) if commit else None

    def _find_last_change(self, path: str) -> str:
        return (self._git("rev-list", "-1", "HEAD", "--", f":(literal){path}") or b"").decode().strip()

    @property
    def pins(self) -> dict[str, LockedPackage] | None:
        """The current commit's lock by package, or None if it has none that can be read."""
        return self._pins_at("HEAD")

    def _read_pins(self, commit: str) -> dict[str, LockedPackage] | None:
        with suppress(SkillsyncError):
            if data := self._git("cat-file", "blob", f"{commit}:./{LOCK_FILE}"):
                return {package.name: package for package in Lock.parse(data).packages}
        return None

    @cached_property
    def project(self) -> ProjectFile | None:
        """The current commit's skillsync.toml, or None if it has none that can be read."""
        with suppress(SkillsyncError):
            if data := self.content(PROJECT_FILE):
                return ProjectFile.parse(data)
        return None

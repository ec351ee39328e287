"""Git repositories as a source of packages. Each commit is fetched once in a command, into a temporary folder."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from skillsync.git_command import GitFailed, fetched, git
from skillsync.sources.base import APin, Pin
from skillsync.sources.host import FetchedHost
from skillsync.sources.trees import Tree
from skillsync_core.package import Package
from skillsync_core.reading.gate import Bounds
from skillsync_core.reading.reader import Reader
from skillsync_schemas.errors import NotFound, SkillsyncError
from skillsync_schemas.formats.archive import pack


@dataclass(frozen=True)
class Checkout:
    """One commit of a repository, on disk."""

    commit: str
    tree: Tree

    def subdir_of(self, location: Path) -> str | None:
        return None if location == self.tree.root else location.relative_to(self.tree.root).as_posix()


def parse_modes(folder: Path, listing: str) -> dict[Path, int]:
    """The mode of each file in a checkout, from the output of `git ls-tree -r -z`."""
    entries = (entry.partition("\t") for entry in listing.split("\0") if entry)
    return {folder / path: int(about.split()[0], 8) for about, _, path in entries}


class RepositorySource:
    """The git repositories that one command reads."""

    def __init__(self, cleanup: ExitStack, *, offline: bool) -> None:
        self._cleanup = cleanup
        self._offline = offline
        self._checkouts: dict[tuple[str, str | None], Checkout | SkillsyncError] = {}
        self.typed: dict[str, str] = {}
        """By stored address: the one that the user typed, whose credentials serve this command only."""

    def checkout(self, url: str, ref: str | None) -> Checkout:
        if (url, ref) not in self._checkouts:
            try:
                checkout = self._checkouts[url, ref] = self._fetch(url, ref)
                self._checkouts[url, checkout.commit] = checkout
            except SkillsyncError as error:
                self._checkouts[url, ref] = error
        if isinstance(result := self._checkouts[url, ref], SkillsyncError):
            raise result
        return result

    def _fetch(self, url: str, ref: str | None) -> Checkout:
        if self._offline:
            message = f"this needs {url}, and --offline is on"
            raise SkillsyncError(message, hint="run it once without --offline", code="offline")
        folder = self._cleanup.enter_context(fetched(self.typed.get(url, url), ref))

        def show(location: Path) -> str:
            return url if location == folder else f"{location.relative_to(folder).as_posix()} in {url}"

        modes = parse_modes(folder, git(folder, "ls-tree", "-r", "-z", "HEAD"))
        tree = Tree(folder, Reader(Bounds(FetchedHost(), folder, modes), links_siblings=True), show)
        return Checkout(git(folder, "rev-parse", "HEAD"), tree)

    def download(self, pins: Sequence[APin]) -> Iterator[tuple[APin, bytes | SkillsyncError]]:
        for pin in pins:
            try:
                yield pin, pack(self._package(pin).files)
            except SkillsyncError as error:
                yield pin, error

    def _package(self, pin: Pin) -> Package:
        tree = self._locked_checkout(pin).tree
        package = _read_locked(tree, pin)
        if package.digest != pin.digest and package.manifest.dependencies:
            # A lock may be of the skill with copies of the siblings' files that it links to.
            package = _read_locked(tree.with_copies, pin)
        return package

    def _locked_checkout(self, pin: Pin) -> Checkout:
        url = pin.source.git or ""
        try:
            return self.checkout(url, pin.source.commit)
        except GitFailed:
            self.checkout(url, None)  # which names the cause if the whole repository is out of reach
            raise NotFound(
                f"{url} no longer has the locked commit {(pin.source.commit or '')[:7]}, as after a force-push",
                hint=f"`skillsync update {pin.name}` locks the commit that its ref has now",
                code="commit-gone",
            ) from None


def _read_locked(tree: Tree, pin: Pin) -> Package:
    for package in tree.read(pin.name, pin.source.subdir or "."):
        if isinstance(package.content, SkillsyncError):
            raise package.content
        return package.content
    raise NotFound(f"{pin.source.label} has no package at {pin.source.subdir or 'its top'}")

"""One file that both the user and the package have changed, and the ways to merge the two."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from skillsync.scope import Scope
from skillsync.state.receipt import Artifact, ArtifactId
from skillsync.sync.disk import Disk
from skillsync.sync.merge import MARKER, Side, marker_size, merge, merge_with_markers, with_lf
from skillsync.sync.merge_bases import find_base
from skillsync.sync.rendering import Renderer
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.archive import File, sha256
from skillsync_schemas.text import is_binary

FileId = tuple[ArtifactId, str]
"""An artifact, and the name of a file in it."""

_WORD = re.compile(rb"[\w\x80-\xff]+|\S")


@dataclass(frozen=True)
class FileMerge:
    """The three states of such a file."""

    artifact: Artifact
    name: str
    base: File | None
    """None if it cannot be had. Every line in which the other two differ is then a conflict."""
    mine: File
    theirs: File
    base_error: str | None = None
    """Why the version that holds the base is out of reach."""

    @classmethod
    def read(
        cls, scope: Scope, disk: Disk, renderer: Renderer, artifact: Artifact, written: Artifact, name: str
    ) -> "FileMerge | None":
        """The file's states, or None if what is on disk is no regular file."""
        theirs = renderer.file(artifact, name)
        mine = disk.read(written, name)
        if not mine or not theirs:
            return None
        try:
            return cls(artifact, name, find_base(scope, renderer, written, name), mine, theirs)
        except SkillsyncError as error:
            return cls(artifact, name, None, mine, theirs, error.message)

    @property
    def id(self) -> FileId:
        return self.artifact.id, self.name

    @property
    def texts(self) -> tuple[bytes, bytes, bytes]:
        """The base, mine and theirs."""
        return self.base.data if self.base else b"", self.mine.data, self.theirs.data

    @property
    def is_binary(self) -> bool:
        return any(map(is_binary, self.texts))

    def automatic(self) -> bytes | None:
        """The merged content, or None if the user has to decide."""
        if not self.base:
            return None
        merged = merge(*self.texts)
        return self.taking(Side.OURS) if merged is None and self._was_merged_by_hand() else merged

    def taking(self, side: Side) -> bytes:
        """The merged content, with this side's lines where the two conflict."""
        merged = merge(*self.texts, side)
        assert merged is not None, "a side settles every conflict"
        return merged

    def as_file(self, merged: bytes) -> File:
        made_executable = self.mine.executable and not (self.base and self.base.executable)
        return File(merged, self.theirs.executable or made_executable)

    @cached_property
    def marked(self) -> bytes:
        """The merged text, with markers around each conflict."""
        return merge_with_markers(*self.texts)

    @cached_property
    def signature(self) -> str:
        """A digest of the conflicting lines alone, which is the same in each agent's copy of one edit."""
        return sha256(repr(self._conflicts(self.marked, "<=>")).encode())

    def first_marker(self, text: bytes) -> int | None:
        """The number of the text's first line that is a conflict marker, and not part of either side."""
        own = {*with_lf(self.mine.data).split(b"\n"), *with_lf(self.theirs.data).split(b"\n")}
        found = next((each for each in MARKER.finditer(text) if each[0] not in own), None)
        return text.count(b"\n", 0, found.start()) + 1 if found else None

    def _conflicts(self, marked: bytes, markers: str) -> list[tuple[bytes, ...]]:
        """For each conflict, the texts between these markers."""
        size = marker_size(*self.texts)
        lines = [b"^" + re.escape(marker.encode() * size) + rb"(?: [^\n]*)?\n" for marker in markers]
        return re.findall(b"(.*?)".join(lines), marked, re.MULTILINE | re.DOTALL)

    def _was_merged_by_hand(self) -> bool:
        if self.is_binary or self._has_new_markers():
            return False
        conflicts = self._conflicts(merge_with_markers(*self.texts, shows_base=True), "<|=>")
        return bool(conflicts) and all(_has_their_change(*conflict) for conflict in conflicts)

    def _has_new_markers(self) -> bool:
        """Whether the user's file has markers of its own, and so holds both sides without having merged them."""
        mine, theirs = (set(MARKER.findall(with_lf(file.data))) for file in (self.mine, self.theirs))
        return bool(mine - theirs)


def _has_their_change(mine: bytes, base: bytes, theirs: bytes) -> bool:
    """Whether my lines have all of their words in order, those that they added included, and none that they removed."""
    my_words, base_words, their_words = (_WORD.findall(text) for text in (mine, base, theirs))
    added = Counter(their_words) - Counter(base_words)
    removed = Counter(base_words) - Counter(their_words)
    remaining = iter(my_words)
    return (
        bool(added)
        and all(word in remaining for word in their_words)
        and all(my_words.count(word) == their_words.count(word) for word in removed)
    )

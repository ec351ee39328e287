"""Recovering the merge bases of edited files, which release 0.1 did not keep."""

from collections.abc import Iterator
from itertools import combinations, islice

from skillsync.project.workspace import Workspace
from skillsync.state.receipt import Artifact, Fingerprint
from skillsync.sync.installed.disk import Disk
from skillsync.sync.installed.merge_bases import find_base
from skillsync.sync.render.rendering import Renderer
from skillsync.upgrade.renderings import earlier_artifacts
from skillsync_core.diffs import MAX_DIFF_LINES, LineMatcher
from skillsync_schemas.formats.archive import File

_MAX_GUESSES = 2_000


def recover_bases(workspace: Workspace, written: Artifact, renderer: Renderer, disk: Disk) -> None:
    """Give the renderer the artifact's bases to keep. Raises an error if its package is out of reach."""
    for name in written.files.keys() - disk.unchanged(written):
        edited = disk.read(written, name)
        if not edited or find_base(workspace.scope, renderer, written, name):
            continue
        earlier_artifacts(renderer, workspace.project, written.pin)
        expected = written.files[name].text
        if expected not in renderer.generated and (rendered := renderer.file(written, name)):
            for guess in islice(_guesses(rendered.data, edited.data), _MAX_GUESSES):
                if Fingerprint.of(File(guess)).text == expected:
                    renderer.generated[expected] = guess
                    break


def _guesses(rendered: bytes, edited: bytes) -> Iterator[bytes]:
    """Texts that may be the base.

    Each difference between today's rendering and the edited file is either the user's or the renderer's.
    The base is today's rendering with just the renderer's differences applied, and those are few.
    """
    new, mine = (data.replace(b"\r\n", b"\n").splitlines(keepends=True) for data in (rendered, edited))
    if max(len(new), len(mine)) > MAX_DIFF_LINES:
        return
    pieces: list[tuple[bytes, bytes]] = []
    for _, start, end, my_start, my_end in LineMatcher(new, mine).get_opcodes():
        ours = new[start:end]
        theirs = mine[my_start:my_end]
        if ours != theirs and len(ours) == len(theirs):  # neighbouring lines may have different causes
            pieces += zip(ours, theirs, strict=True)
        else:
            pieces.append((b"".join(ours), b"".join(theirs)))
    differing = [number for number, (ours, theirs) in enumerate(pieces) if ours != theirs]
    for size in range(1, len(differing) + 1):
        for chosen in combinations(differing, size):
            yield b"".join(piece[number in chosen] for number, piece in enumerate(pieces))

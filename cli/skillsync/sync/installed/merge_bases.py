"""Merge bases: each installed file as it was written, before the user edited it.

A file that an adapter generated is kept in the state folder, because a later skillsync may render it differently.
Any other is one of the package's own, and comes from the cache.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from skillsync.files import read_if_present, write_new
from skillsync.scope import Scope
from skillsync.state.receipt import Artifact, Fingerprint, Receipt
from skillsync.sync.render.rendering import Renderer
from skillsync_schemas.formats.archive import File

BASES = "bases"
_NAME = re.compile("[0-9a-f]{32}")


def find_base(scope: Scope, renderer: Renderer, written: Artifact, name: str) -> File | None:
    """The file that has the receipt's fingerprint. Raises an error if that takes a package that is out of reach."""
    expected = written.files[name]

    def candidates() -> Iterator[bytes | None]:
        yield renderer.generated.get(expected.text)
        if _NAME.fullmatch(expected.text):
            yield read_if_present(scope.state / BASES / expected.text)
        rendered = renderer.file(written, name)
        yield rendered and rendered.data
        own = renderer.package(written.pin).files.get(name)
        yield own and own.data

    for data in candidates():
        if data is not None and Fingerprint.of(File(data)).text == expected.text:
            return File(data, expected.executable)
    return None


def save_bases(scope: Scope, generated: Mapping[str, bytes]) -> None:
    """Keep generated files under their fingerprints. One that cannot be written is worked out when needed."""
    folder = scope.state / BASES
    with suppress(OSError):
        if generated:
            folder.mkdir(exist_ok=True)
            for name in generated.keys() - os.listdir(folder):
                write_new(folder / name, generated[name])


def drop_unused_bases(scope: Scope, receipt: Receipt) -> None:
    folder = scope.state / BASES
    in_use = {file.text for artifact in receipt.artifacts for file in artifact.files.values()}
    with suppress(OSError):
        for name in filter(_NAME.fullmatch, set(os.listdir(folder)) - in_use):
            (folder / name).unlink()
        folder.rmdir()  # fails unless it is empty

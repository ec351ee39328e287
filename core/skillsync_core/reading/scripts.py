"""Choosing the files of a plugin that a hook or a server needs, since the plugin may be a whole repository."""

import os
import posixpath
import re
from collections.abc import Iterator

from skillsync_core.reading.files import PRIVATE, FolderReader
from skillsync_core.reading.gate import Gate
from skillsync_core.reading.ignoring import IGNORE_FILE
from skillsync_schemas.errors import Invalid
from skillsync_schemas.formats.archive import File
from skillsync_schemas.formats.runnable import PACKAGE_DIR

_NAMED = re.compile(rf'{PACKAGE_DIR}\}}?(?:\\")?/?([\w./+-]*)')
_MENTIONED = re.compile(r"\b(?:from|import) +([\w.]+)|([\w./+-]*[./][\w./+-]+)")
_SCRIPTS = (".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".ps1", ".cmd")
_OTHER_PARTS = ("skills", "agents", "commands", "rules", "docs", "tests", "README.md")
_LONGEST_SCRIPT = 200_000
"""A longer one is a bundle, which has all that it needs."""


def read_scripts(gate: Gate, settings: str) -> FolderReader:
    """The files that these settings name below `$PACKAGE_DIR`, and those that the scripts mention in turn.

    A script brings its folder, unless that is the plugin's top.
    """
    root = gate.package
    named = [posixpath.normpath(path) for path in _NAMED.findall(settings)]
    pending = [_with_folder(path) for path in named if path != "." and _is_in(gate, path)]
    if "." in named:  # such as `cd "$PACKAGE_DIR" && npm start`, which could need anything
        pending += [name for name in sorted(os.listdir(root)) if name not in _OTHER_PARTS and name[0] != "."]
    reader = FolderReader(gate)
    asked = set()
    searched: set[str] = set()
    while pending := [path for path in dict.fromkeys(pending) if path not in asked]:
        asked.update(pending)
        gate.host.expect(root / path for path in pending)
        reader.read(pending)
        new = reader.files.keys() - searched
        searched |= new
        pending = [path for script in sorted(new) for path in _mentioned(gate, script, reader.files[script])]
    withheld = tuple(finding.file for finding in reader.findings if finding.rule == PRIVATE)
    if needed := next(
        (path for path in named if path not in reader.files and path.startswith(withheld)), None
    ):
        hint = f"commit it, or put !/{needed.partition('/')[0]} in the plugin's {IGNORE_FILE}"
        raise Invalid(f"it runs {needed}, which may be private", hint=hint, code="bad-path")
    return reader


def _with_folder(path: str) -> str:
    return posixpath.dirname(path) or path


def _is_in(gate: Gate, path: str) -> bool:
    """Whether the plugin has something at a path."""
    if len(path) > 500 or path.partition("/")[0] in ("", ".", ".."):
        return False
    gate.host.require_checked_out(gate.package / path)
    return os.path.lexists(gate.package / path)


def _mentioned(gate: Gate, path: str, file: File) -> Iterator[str]:
    """The plugin's files that a script names or imports, from its own folder or from the plugin's top."""
    if len(file.data) > _LONGEST_SCRIPT or not (path.endswith(_SCRIPTS) or file.data.startswith(b"#!")):
        return
    for module, typed in dict.fromkeys(_MENTIONED.findall(file.data.decode(errors="replace"))):
        as_path = module.replace(".", "/")
        # A module's first part can be the plugin's own name.
        words = [as_path, as_path.partition("/")[2]] if module else [typed.lstrip("/")]
        endings = (".py", "/__init__.py") if module else ("", ".js", ".ts", "/index.js")
        for base in (posixpath.dirname(path), ""):
            for found in (
                posixpath.normpath(posixpath.join(base, word + end)) for word in words for end in endings
            ):
                if _is_in(gate, found) and os.path.isfile(gate.package / found):
                    is_script = found.endswith(_SCRIPTS)
                    yield _with_folder(found) if is_script else found

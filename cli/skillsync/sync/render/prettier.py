"""Tells whether a project uses Prettier, which would reformat the installed files unless it is told not to."""

from contextlib import suppress
from pathlib import Path

from skillsync.files import read_if_present
from skillsync.managed_files.block import Block
from skillsync_schemas.errors import SkillsyncError

PRETTIERIGNORE = ".prettierignore"
_SCRIPTS = ("js", "cjs", "mjs", "ts", "cts", "mts")
_CONFIGURATIONS = (
    ".prettierrc",
    *(f".prettierrc.{suffix}" for suffix in ("json", "json5", "yaml", "yml", "toml", *_SCRIPTS)),
    *(f"prettier.config.{suffix}" for suffix in _SCRIPTS),
)
_TOOL_LISTS = ("package.json", ".pre-commit-config.yaml")
PRETTIER_SIGNS = (*_CONFIGURATIONS, *_TOOL_LISTS, PRETTIERIGNORE)
"""The files that decide it. Teams commit them, so every clone decides alike."""


def uses_prettier(root: Path) -> bool:
    """Whether the folder configures Prettier, lists it as a tool, or has its own lines in `.prettierignore`."""
    if any((root / name).is_file() for name in _CONFIGURATIONS):
        return True
    for name in _TOOL_LISTS:
        with suppress(OSError):
            if b"prettier" in (read_if_present(root / name) or b""):
                return True
    with suppress(OSError, SkillsyncError):
        return bool(Block.owners_text(read_if_present(root / PRETTIERIGNORE) or b"", PRETTIERIGNORE).strip())
    return False

"""What is known of a vendor is data, so that adding or changing one touches no Python."""

import ast
from pathlib import Path

import pytest

from skillsync_core.adapters.catalog import BUILT_IN
from skillsync_core.vendor_files import VENDOR_FILES

pytestmark = pytest.mark.quick

ROOT = Path(__file__).parents[3]
# The forms of earlier releases, the project file's own keys and defaults, and a command that a page shows.
EXCEPTIONS = (
    "cli/skillsync/upgrade/",
    "schemas/skillsync_schemas/formats/project.py",
    "web/skillsync_web/views/clients.py",
)


def test_no_source_file_has_a_vendors_name_or_folder_as_a_value():
    names = {*BUILT_IN, *VENDOR_FILES["folders"]} - {"agents", ".agents"}  # that folder is no vendor's
    files = [
        file for top in ("cli", "core", "registry", "schemas", "web") for file in (ROOT / top).rglob("*.py")
    ]
    found = [
        f"{file.name}:{node.lineno}"
        for file in files
        if not file.relative_to(ROOT).as_posix().startswith(EXCEPTIONS)
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Constant)
        and isinstance(node.value, str)
        and node.value.partition("/")[0] in names
    ]
    assert files and found == []

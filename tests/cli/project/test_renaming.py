"""Rewriting a project file for a package that has moved."""

import pytest

from skillsync.project.moves import renamed_file
from skillsync_schemas.formats.project import ProjectFile

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    "text",
    [
        '[dependencies]\n"NAME" = "^1"  # was "a/old" = "^0"\n"a/older" = "*"\n',
        "\ufeff[dependencies]\r\n'NAME'='^1'\r\n",
        '[dependencies]\n"NAME".version = "^1"\n"NAME".as = "mine"\n',
        '[dependencies."NAME"]  # why\nversion = "^1"\nscope = "a/old"\n',
        'dependencies = { "a/x" = "*", "NAME" = "^1" }\n',
        'exclude = [\n  "NAME",  # noisy\n]\n[dependencies]\n"a/*" = "*"\n',
        'exclude = "NAME"\n[dependencies]\n"a/*" = "*"\n',
        '[dependencies]\n"a/old" = { path = "a/old" }\n',
    ],
)
def test_only_the_name_changes(text):
    before, after = (text.replace("NAME", name).encode() for name in ("a/old", "b/new"))
    assert renamed_file(before, ProjectFile, {"a/old": "b/new"}) == after


def test_entries_under_both_names_become_one():
    text = b'[dependencies]\n"a/old" = { version = "^1", as = "mine" }  # why\n"b/new" = "^2"\n'
    merged = b'[dependencies]\n"b/new" = { version = "^2", as = "mine" }  # why\n'
    assert renamed_file(text, ProjectFile, {"a/old": "b/new"}) == merged

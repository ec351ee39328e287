"""Which paths are inside a project."""

import ntpath

import pytest

from skillsync.scope import is_plain_key, key_within

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("path", "key"),
    [
        (r"C:\Work\app\.claude\skills\x", ".claude/skills/x"),
        (r"c:/work/APP/AGENTS.md", "AGENTS.md"),
        (r"C:\Work\app-other\x", None),
        (r"D:\Work\app\x", None),
        (r"\\host\share\Work\app\x", None),
        (r"C:\Work\app\..\x", None),
        (r"C:\Work\app\.GIT.\hooks\x", None),
        (r"C:\Work\app", None),
    ],
)
def test_windows_paths_are_compared_by_component(path, key):
    assert key_within(r"C:\Work\app", path, ntpath) == key


@pytest.mark.parametrize("key", [r"..\x", r"a\..\..\x", r"C:\x", "C:x", r"\x", r"\\host\share\x", "/x", ""])
def test_stored_keys_cannot_escape_on_any_system(key):
    assert not is_plain_key(key)

"""What `pull --relock` can save of a damaged lock."""

import pytest

from skillsync_schemas.errors import Invalid
from skillsync_schemas.formats.lock import Lock

pytestmark = pytest.mark.quick

LOCK = f"""\
# Written by skillsync. Commit this file; change it with add, remove or update.
version = 2

[requires]
"team/demo" = "^0.1.0"

[[package]]
name = "team/demo"
version = "0.1.0"
digest = "sha256:{"0" * 64}"
"""


def salvaged(text):
    with pytest.raises(Invalid):
        Lock.parse(text.encode())
    return [lock.dumps() for lock in Lock.salvage(text.encode())]


@pytest.mark.parametrize("stray", ["oops", "note = 1", "=======", "\x00"])
@pytest.mark.parametrize("line", [0, 4, 7, 99])
def test_a_stray_line_loses_no_pin(stray, line):
    lines = LOCK.splitlines(keepends=True)
    assert set(salvaged("".join([*lines[:line], f"{stray}\n", *lines[line:]]))) == {LOCK}


@pytest.mark.parametrize(
    ("old", "new"), [('version = "0.1.0"', 'version = "0.1.0'), ("[[package]]", ""), ("[requires]", "\x00")]
)
def test_nothing_is_saved_when_a_pin_cannot_be_read(old, new):
    assert salvaged(LOCK.replace(old, new)) == []

"""The one rule for two changes of a text."""

import pytest

from skillsync_core.merge.files import FileMerge, Side, merge_files
from skillsync_schemas.formats.archive import File

pytestmark = pytest.mark.quick

LONG = "".join(f"{number}\n" for number in range(20_000))


def merge_of(*texts):
    return FileMerge("a", *(File(text.encode()) for text in texts))


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n"),
        ("a\nb\n", "A\r\nb\r\n", "a\nB\n", "A\r\nB\r\n"),
        ("a\nb\nc", "A\nb\nc", "a\nb\nc\n", "A\nb\nc\n"),
        ("a\nb\nc\n", "A\nb\nc", "a\nB\nc\n", "A\nB\nc"),
        ("a\nb\n", "a\nx\nb\n", "a\ny\nb\n", None),
        ("a\nb\n", "b\n", "A\nb\n", None),
        ("\0a", "\0b", "\0c", None),
        pytest.param(LONG, f"x\n{LONG}", f"{LONG}y\n", f"x\n{LONG}y\n", id="long"),
    ],
)
def test_changes_merge_unless_they_overlap(base, ours, theirs, merged):
    assert merge_of(base, ours, theirs).merged() == (merged and merged.encode())


def test_markers_are_longer_than_any_line_like_them():
    merge = merge_of("T\n=======\na", "T\n=======\nb", "T\n=======\nc")
    assert merge.marked == b"T\n=======\n<<<<<<<< your edit\nb\n========\nc\n>>>>>>>> new version\n"
    assert merge.first_marker(merge.marked) == 3
    assert merge.merged(Side.THEIRS) == b"T\n=======\nc"


def test_deleted_and_binary_files_conflict_until_a_side_is_taken():
    base = {"gone": File(b"a"), "logo": File(b"\0a"), "run": File(b"a\n")}
    ours = {"gone": File(b"b"), "logo": File(b"\0b"), "run": File(b"a\n", True)}
    theirs = {"logo": File(b"\0c"), "run": File(b"c\n"), "new": File(b"n")}
    assert [file.path for file in merge_files(base, ours, theirs, None, {})[1]] == ["gone", "logo"]
    assert merge_files(base, ours, theirs, Side.THEIRS, {}) == (theirs | {"run": File(b"c\n", True)}, [])

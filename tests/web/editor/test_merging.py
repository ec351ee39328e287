"""The editor's three-way merge, and a file's way through a text box."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillsync_core.authoring.draft import AuthoredFiles, build_draft
from skillsync_core.merge.lines import Overlap, merge_lines
from skillsync_schemas.formats.archive import File
from skillsync_web.editor.merging import Choice, merge_packages
from skillsync_web.editor.text import editable_text, with_typed_text
from tests.support.server import as_files, skill_text

pytestmark = pytest.mark.quick

LINES = st.lists(st.sampled_from("abcdefg"), max_size=8)


def package(manifest="", **files):
    files = as_files({"SKILL.md": skill_text("demo"), "skillpack.toml": manifest, **files})
    return build_draft(AuthoredFiles("demo", files), "team").package


@pytest.mark.parametrize(
    ("mine", "theirs", "merged"),
    [
        ("Xbc", "aYc", ["X", "Y", "c"]),
        ("aXc", "aXc", ["a", "X", "c"]),
        ("bc", "abcY", ["b", "c", "Y"]),
        ("abcX", "abcY", ["a", "b", "c", Overlap(["X"], ["Y"])]),
        ("ac", "aYc", ["a", Overlap([], ["Y"]), "c"]),
        ("aPXQc", "aPYQc", ["a", "P", Overlap(["X"], ["Y"]), "Q", "c"]),
    ],
)
def test_lines_are_merged_unless_both_sides_changed_them(mine, theirs, merged):
    assert list(merge_lines(list("abc"), list(mine), list(theirs))) == merged


@given(LINES, LINES, LINES)
def test_a_merge_drops_no_new_line_of_either_side(base, mine, theirs):
    parts = list(merge_lines(base, mine, theirs))
    kept = {
        line for part in parts for line in (part.mine + part.theirs if isinstance(part, Overlap) else part)
    }
    assert kept >= {*mine, *theirs} - set(base)
    assert list(merge_lines(base, mine, base)) == mine


def test_tags_dependencies_modes_and_line_endings_are_merged():
    base = package('tags = ["a", "b"]\n[dependencies]\nx = "^1"', run="1\r\n2\r\n3\r\n")
    mine = package('tags = ["a", "m"]\n[dependencies]\nx = "^2"', run=File(b"M\r\n2\r\n3\r\n", True))
    theirs = package('tags = ["a", "b", "t"]\n[dependencies]\nx = "^1"\ny = "*"', run="1\r\n2\r\nT\r\n")
    merged = merge_packages(base, mine, theirs, {}).package
    assert merged.manifest.tags == ["a", "t", "m"]
    assert merged.manifest.dependencies == {"team/x": "^2", "team/y": "*"}
    assert merged.files["run"] == File(b"M\r\n2\r\nT\r\n", True)


def test_a_choice_settles_only_the_conflict_that_was_shown():
    base, mine, theirs = package(logo=b"\0"), package(), package(logo=b"\1")
    (conflict,) = merge_packages(base, mine, theirs, {}).conflicts
    choices = {conflict.key: Choice("theirs")}
    assert merge_packages(base, mine, theirs, choices).package.files["logo"] == File(b"\1")
    assert merge_packages(base, mine, package(logo=b"\2"), choices).package is None


@pytest.mark.parametrize("data", [b"\xef\xbb\xbfa\r\nb\r\n", b"b\r\na\nb\nb\r\n", b"\n\na\nb"])
def test_an_edit_changes_no_other_byte(data):
    typed = editable_text(data).replace("a", "z").replace("\n", "\r\n")
    edited = with_typed_text(data, typed)
    assert edited.replace(b"z\r\n", b"z\n") == data.replace(b"a", b"z").replace(b"z\r\n", b"z\n")


@pytest.mark.parametrize("data", [b"caf\xe9", b"a\rb", b"a\0b", "a".encode("utf-16")])
def test_a_file_that_a_text_box_would_damage_is_not_offered_as_text(data):
    assert editable_text(data) is None

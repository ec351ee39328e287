import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from skillsync_schemas.errors import Invalid
from skillsync_schemas.versions import check_range, is_same_requirement, satisfies
from tests.support.npm_ranges import TABLE

pytestmark = pytest.mark.quick

NPM = json.loads(TABLE.read_text())
VERSIONS = NPM["versions"].split()


def taken(allowed):
    return [version for version in VERSIONS if satisfies(version, allowed)]


def test_ranges_take_the_versions_that_npm_takes():
    for allowed, marks in NPM["ranges"].items():
        expected = [version for version, mark in zip(VERSIONS, marks, strict=True) if mark == "1"]
        assert taken(allowed) == taken(check_range(allowed)) == expected, allowed


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (">= 1.0, < 3", ">=1.0 <3"),
        (">=1,<3,", ">=1 <3"),
        ("==1.2.3", "1.2.3"),
        ("== 1.0.0-rc.1", "1.0.0-rc.1"),
        ("> = 1.2", ">=1.2"),
        ("latest", "*"),
        ("v1", "1"),
        ("v^1.2", "^1.2"),
        ("1.x.3", "1"),
        ("x.1", "*"),
        ("1.2.3-", "1.2.3"),
        ("1.2+", "1.2"),
        ("1\t-\n3", ">=1 <4"),
    ],
)
def test_spellings_that_only_skillsync_accepts_keep_their_text_and_meaning(typed, meant):
    assert check_range(typed) == typed
    assert taken(typed) == taken(meant) != []


PIECES = [*"<>=^~v*xX01.,+- ", "1.2.3", "1.2", "1.x", "-rc.1", "-01", "+b", " - ", "||", ">=", "\n", "\u0663"]


@settings(max_examples=3000)
@given(st.lists(st.sampled_from(PIECES), max_size=7).map("".join))
@example("^1+build")
@example("1.2.3+build.")
@example("^v1.2 || ~>3 || >* || v1 - v2 || 1.2.x-rc.1")
def test_a_range_is_stored_as_typed_or_refused(text):
    try:
        assert check_range(text) == (text.strip() or "*")
    except Invalid as error:
        assert error.code == "bad-range"


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [("^v1", "^1", True), ("~>1.2", "~1.2", True), ("^1", "^1.1", False), ("stable", "*", False)],
)
def test_ranges_are_compared_by_meaning(one, other, expected):
    assert is_same_requirement(one, other) is expected


@pytest.mark.parametrize(
    "piece", ["9", "1.2.3-9", "1.2.3-a.", "v", "=", "> ", "1 - ", "1 ", "1 || ", "+", "x."]
)
def test_a_huge_range_is_read_or_refused_briefly(piece):
    text = piece + piece[-1] * 100_000 if piece.startswith("1.2.3") else piece * 50_000
    try:
        assert satisfies("1.0.0", text) in (True, False)
    except Invalid as error:
        assert len(error.message) < 200

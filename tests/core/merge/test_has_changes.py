"""Whether a set of files has another's changes."""

import pytest

from skillsync_core.merge.files import has_changes
from tests.support.server import as_files

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("before", "after", "ours", "has", "has_if_rewritten"),
    [
        pytest.param("a|b|c", "A|b|c", "A|b|C", True, True, id="both edits"),
        pytest.param("a|b|c", "A|b|c", "a|b|C", False, False, id="only another edit"),
        pytest.param("a", "a|b", "a|b|c", True, True, id="appended after it"),
        pytest.param("a", "a|b", "a|c", False, True, id="appended in its place"),
        pytest.param("a|b|c", "c|a|b", "a|b|c|d", False, False, id="a move that it lacks"),
        pytest.param("run", "run all", "run all tests", True, True, id="the same line extended"),
        pytest.param("run slow", "run", "run slow tests", False, True, id="a removed word kept"),
        pytest.param(None, "a|b|c", "a|x|b|c|y", True, True, id="a new file extended"),
        pytest.param(None, "a", None, False, False, id="a new file missing"),
        pytest.param("a", None, "a", False, False, id="a deleted file kept"),
        pytest.param("a", None, "a|b", False, True, id="a deleted file edited"),
        pytest.param("\0a", "\0b", "\0c", False, True, id="a binary file"),
    ],
)
def test_files_have_a_change_only_if_they_keep_all_of_it(before, after, ours, has, has_if_rewritten):
    files = [
        as_files({"f": text.replace("|", "\n") + "\n"} if text else {}) for text in (ours, before, after)
    ]
    assert (has_changes(*files), has_changes(*files, may_rewrite=True)) == (has, has_if_rewritten)

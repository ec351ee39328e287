"""Results for inputs that once cost far too much. `benchmarks/cost.py` measures what they cost."""

import difflib
import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillsync.managed_files import open_shared
from skillsync_core import frontmatter, jsonc
from skillsync_core.adapters.base import Address, canonical_json
from skillsync_core.authoring.draft import AuthoredFiles, build_draft
from skillsync_core.authoring.lint import lint
from skillsync_core.diffs import diff_file
from skillsync_schemas.errors import Invalid
from skillsync_schemas.formats.archive import File
from skillsync_schemas.formats.manifest import Manifest
from skillsync_schemas.globs import expand_braces
from skillsync_schemas.text import LineCounter, line_at, normalize
from tests.support import costly
from tests.support.server import as_files, skill_text

pytestmark = pytest.mark.quick


def findings(body):
    return lint(build_draft(AuthoredFiles("demo", as_files({"SKILL.md": skill_text("demo", body)})), "team"))


def hunks(old, new):
    return diff_file("file", File(old.encode()), File(new.encode())).lines


def test_a_link_after_an_inline_picture_is_checked():
    assert [each.line for each in findings(costly.inline_picture(1_000_000) + "[a](gone.md)\n")] == [6]


def test_each_broken_link_has_its_line():
    assert [each.line for each in findings(costly.broken_links(5_000))] == list(range(5, 5_005))


def test_an_open_quote_is_refused_at_its_line():
    with pytest.raises(Invalid, match=r"SKILL\.md:3: .* never closes"):
        frontmatter.parse(costly.open_quote(60_000), "SKILL.md")


def test_a_run_of_spaces_stays_in_its_value():
    document = frontmatter.parse(costly.run_of_spaces(60_000), "SKILL.md")
    assert document.fields["metadata"] == {"note": f"a: b{' ' * 60_000}c"}


def test_a_bracket_that_is_never_closed_parts_two_names():
    document = frontmatter.Document({"tools": "Bash(git add:*) Read(a Write"}, "")
    assert document.names_in("tools") == ["Bash(git add:*)", "Read", "a", "Write"]


def test_a_diff_of_every_other_row_shows_only_those():
    signs = [line[0] for line in hunks(*costly.csv_versions(9_900))]
    assert [signs.count(sign) for sign in "@ -+"] == [1, 4_950, 4_950, 4_950]


@given(st.sets(st.integers(0, 40)), st.sets(st.integers(0, 40)))
def test_hunks_are_those_of_difflib_where_only_one_answer_is_right(one, other):
    old, new = ([str(number) for number in range(41) if number not in gaps] for gaps in (one, other))
    assert hunks("\n".join(old), "\n".join(new)) == list(difflib.unified_diff(old, new, lineterm=""))[2:]


def test_a_large_settings_file_comes_back_byte_for_byte():
    data = costly.claude_settings(500_000).encode()
    section = str(Address("json", "mcpServers", "demo"))
    added = open_shared(data, "file", section).with_sections({section: canonical_json({"command": "x"})}, {})
    assert json.loads(added) == json.loads(data) | {"mcpServers": {"demo": {"command": "x"}}}
    assert open_shared(added, "file", section).with_sections({section: None}, {}) == data


@pytest.mark.parametrize(
    ("text", "fault"), [('{"a": {"b": 1, "b": 2}}', "twice"), ("[" * 102 + "]" * 102, "deeply")]
)
def test_plain_json_is_held_to_the_same_rules_as_commented(text, fault):
    with pytest.raises(json.JSONDecodeError, match=fault):
        jsonc.parse(text)


@pytest.mark.parametrize("line", ["@ = 1", "[@]", "mcp = { @ = 1 }"])
@pytest.mark.parametrize("part", ["a.", '"a,b" . '])
def test_a_toml_key_of_very_many_parts_is_refused(line, part):
    with pytest.raises(Invalid, match="100 dotted parts"):
        Manifest.parse(line.replace("@", part * 200 + "a").encode())


@pytest.mark.parametrize("quote", ['"', "'", '"""', "'''"])
def test_dots_in_toml_strings_and_comments_are_no_key(quote):
    dots = "a." * 200
    assert Manifest.parse(f"description = {quote}{dots}{quote} # {dots}".encode()).description == dots


def test_a_glob_of_very_many_choices_is_refused():
    with pytest.raises(Invalid, match="too many"):
        expand_braces("{" + "a," * 2_000 + "}")


@given(st.text("a\n", max_size=20), st.lists(st.integers(0, 20)))
def test_lines_are_counted_in_any_order(text, offsets):
    assert list(map(LineCounter(text).line_at, offsets)) == [line_at(text, offset) for offset in offsets]


@given(st.text(max_size=99))
def test_normalising_differs_only_for_very_long_runs_of_marks(text):
    assert normalize("NFKC", text) == unicodedata.normalize("NFKC", text)

"""Every error code in the source has one meaning in the table, from which docs/errors.md is written."""

import ast
from collections import Counter

import pytest

from skillsync_schemas.error_codes import ERROR_CODES, manual_page
from tests.support.corpus import ROOT

pytestmark = pytest.mark.quick

HOW_TO_ADD = "add a line for each to schemas/skillsync_schemas/error_codes.py, then run `make schemas`"


def given_values(node):
    """The expressions that a node gives to a keyword, variable or attribute that holds a code."""
    match node:
        case ast.keyword(arg="code", value=value):
            return [value]
        case ast.Assign(targets=[target], value=value) | ast.AnnAssign(target=target, value=value):
            name = getattr(target, "id", None) or getattr(target, "attr", None)
            return [value] if name in ("code", "default_code", "_CODES") else []
    return []


def strings(value):
    match value:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.IfExp(body=one, orelse=other):
            return strings(one) + strings(other)
        case ast.Dict(values=values):
            return [text for each in values for text in strings(each)]
    return []


def codes_in(source):
    values = (value for node in ast.walk(ast.parse(source)) for value in given_values(node))
    return {code for value in values for code in strings(value)}


@pytest.fixture(scope="module")
def used():
    """Each code that the source gives, with a file that gives it."""
    found = {}
    for root in ("schemas", "core", "registry", "web", "cli"):
        for path in (ROOT / root).rglob("*.py"):
            source = path.read_text(encoding="utf-8")
            if "code" in source:
                found |= dict.fromkeys(codes_in(source), path.relative_to(ROOT).as_posix())
    return found


@pytest.fixture(scope="module")
def explained():
    return Counter(code for meanings in ERROR_CODES.values() for code in meanings)


def test_codes_are_found_in_each_way_that_the_source_gives_them():
    source = """
raise Invalid("no", code="a" if late else "b")
default_code: ClassVar[str] = "c"
self.code = "d"
raise Invalid("no", code=error.code, hint="not a code")
_CODES = {404: "e"}
"""
    assert codes_in(source) == {"a", "b", "c", "d", "e"}


def test_every_code_has_a_meaning(used, explained):
    missing = {code: file for code, file in used.items() if code not in explained}
    assert not missing, HOW_TO_ADD


def test_the_table_has_each_code_once_and_none_that_is_unused(used, explained):
    assert [code for code, times in explained.items() if times > 1 or code not in used] == []


def test_the_page_is_current():
    assert (ROOT / "docs/errors.md").read_text(encoding="utf-8") == manual_page(), "run `make schemas`"

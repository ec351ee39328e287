import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from skillsync_core.frontmatter import parse
from skillsync_core.frontmatter_entries import scalar
from skillsync_schemas.errors import SkillsyncError

pytestmark = pytest.mark.quick


def fields(header):
    return parse(f"---\n{header}\n---\nBody\n", "SKILL.md").fields


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("description: Use when: it rains", "Use when: it rains"),
        ("description: Use when: it\n  rains hard", "Use when: it rains hard"),
        ("description:\n  Use when: it rains", "Use when: it rains"),
        ("description: First line\nand an unindented second", "First line and an unindented second"),
        ("description: 'It's here'", "It's here"),
        ('description: "Quoted" and more', '"Quoted" and more'),
        ("description: [beta]", "[beta]"),
        ("description: *Bold* claim", "*Bold* claim"),
        ("description: `code` first", "`code` first"),
        ("description: >-\n  folded\n  text", "folded text"),
        ("description: a --- b", "a --- b"),
        ('description: "over\ntwo: lines"', "over two: lines"),
        ("# a comment\ndescription: plain\n\n", "plain"),
        ("description:no space", "no space"),
    ],
)
def test_description_is_read_as_its_author_meant(header, expected):
    assert fields(header) == {"description": expected}


def test_scalars_stay_text():
    assert fields("version: 1.10\nname: 007\ncreated: 2024-13-45") == {
        "version": "1.10",
        "name": "007",
        "created": "2024-13-45",
    }


def test_nested_values_are_mended_line_by_line():
    assert fields("paths:\n  - *.ts\n  - src/**\nmetadata:\n\tnote: a: b") == {
        "paths": ["*.ts", "src/**"],
        "metadata": {"note": "a: b"},
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("---\nname: a\n", "SKILL.md:1: the frontmatter is never closed"),
        ("---\nname: a\nname: b\n---\n", "SKILL.md:3: the frontmatter sets 'name' twice"),
        ("---\nname: [open\n---\n", "SKILL.md:2: the frontmatter never closes the ["),
        ('---\nname: a\ndescription: "open\n---\n', 'SKILL.md:3: the frontmatter never closes the "'),
        ("---\n- a list\n---\n", "SKILL.md:2: the frontmatter is not valid YAML"),
        ("---\na: &x [1]\nb: [*x, *x]\n---\n", "SKILL.md:3: the frontmatter uses a YAML alias"),
        (f"---\na: {'[' * 200}{']' * 200}\n---\n", "nested over 32 deep"),
        (f"---\na: {'x' * 70_000}\n---\n", "over the limit of 64 KB"),
    ],
    ids=lambda value: value[:24],
)
def test_what_is_ambiguous_is_refused_with_its_line(text, message):
    with pytest.raises(SkillsyncError) as caught:
        parse(text, "SKILL.md")
    assert message in caught.value.message


def test_rewriting_keeps_other_lines_and_line_endings():
    text = "<!-- note -->\r\n---\r\nname: Old  # why\r\nx-key:   [1,2]\r\n---\r\nBody\r\n"
    assert (
        parse(text, "f").rewritten(name="new")
        == "---\r\nname: new\r\nx-key:   [1,2]\r\n---\r\n<!-- note -->\r\nBody\r\n"
    )


@given(st.text())
def test_any_text_survives_as_a_scalar(text):
    assert yaml.safe_load(f"key: {scalar(text)}") == {"key": text}


@given(
    st.lists(st.sampled_from([*"ab:#*&![]{}'\"|>-, \n\t\r", "name: ", "\ndescription: ", "\n  "])).map(
        "".join
    )
)
def test_any_header_is_refused_or_rewritten_to_valid_yaml(header):
    try:
        document = parse(f"---\n{header}\n---\nBody\n", "f")
    except SkillsyncError:
        return
    again = parse(document.rewritten(), "f")
    assert (again.fields, again.repaired) == (document.fields, ())
    assert again.body.endswith("Body\n")

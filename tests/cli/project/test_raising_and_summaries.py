"""How `update --latest` raises a range, and what `update --summary` writes."""

import pytest
from markdown_it import MarkdownIt

from skillsync.commands.presenters.update_summary import MAX_CHARACTERS, ProjectUpdate, summary
from skillsync.project.lock_changes import LockChange
from skillsync.project.ranges import raised, widened
from skillsync_schemas import versions

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("allowed", "version", "expected"),
    [
        ("^0.1.0", "0.2.0", "^0.2.0"),
        ("~1.2", "2.1.0", "~2.1.0"),
        ("1.2.3", "2.0.0", "2.0.0"),
        ("1.2", "2.0.0", "^2.0.0"),
        (">=1 <2", "2.0.0", "^2.0.0"),
        ("^1", "1.9.0", "^1"),
    ],
)
def test_a_raised_range_keeps_its_style(allowed, version, expected):
    assert raised(allowed, version) == expected


def test_a_range_is_widened_only_upwards_and_never_to_a_pre_release():
    known = ["0.9.0", "1.0.0", "2.0.0", "3.0.0", "4.0.0-beta.1"]
    wider = widened("^1", known, known)
    assert [each for each in known if versions.satisfies(each, wider)] == ["1.0.0", "2.0.0", "3.0.0"]
    assert widened("^3", known, known) is None
    assert widened("^4.0.0-beta.1", known, known) is None


@pytest.mark.parametrize(
    "text", ["```\n# Heading\n@everyone <img src=x>", "/merge\nCloses #1", "[a](https://x.test)\r````\r| a |"]
)
def test_what_a_publisher_wrote_stays_inside_code_blocks(text):
    change = LockChange("team/a", "1.0.0", "2.0.0", notes={"2.0.0": text}, gained=[f"runs {text}"])
    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse(
        summary([ProjectUpdate("a`b", [change], [text])])
    )
    outside = " ".join(token.content for token in tokens if token.type != "fence")
    assert [token.type for token in tokens].count("fence") == 3
    assert not any(part in outside for part in ("Heading", "@everyone", "/merge", "x.test"))


def test_a_long_summary_loses_release_notes_first():
    changes = [
        LockChange(f"team/p{n}", "1.0.0", "2.0.0", notes={"2.0.0": "word " * 900}, gained=[f"runs tool{n}"])
        for n in range(50)
    ]
    text = summary([ProjectUpdate(None, changes)])
    assert len(text) < MAX_CHARACTERS + 100
    assert "runs tool49" in text and "| `team/p49` |" in text and "The rest is left out" in text

"""Every word of a package's text is visible to a person, since an agent reads them all."""

import html
import re

import pytest

from skillsync_web.views.markdown import render_file
from tests.support.hidden_words import missing, random_text


def rendered(text):
    return str(render_file(text, "SKILL.md", lambda path, raw: f"/{path}" if path == "dot.gif" else None))


def visible(text):
    return html.unescape(re.sub("<[^>]*>", "", rendered(text)))


def test_every_word_of_a_random_text_is_rendered():
    for seed in range(300):
        text = random_text(seed)
        assert not missing(text, visible(text)), (seed, text)


@pytest.mark.parametrize("marker", ["> ", "- ", "> 1. "])
def test_deeply_nested_words_are_rendered(marker):
    for depth in range(1, 25):
        assert "needle" in visible(marker * depth + "needle"), depth


def test_characters_and_numbers_are_shown_as_written():
    assert visible("a\u200bb &shy; \U000e0068").strip() == "a<U+200B>b &shy; <U+E0068>"
    assert '<li value="911">' in rendered("1. one\n911. two\n")


def test_a_target_is_not_repeated_when_the_link_shows_it():
    assert visible("[`a.md`](a.md) <https://example.com>").strip() == "a.md https://example.com"

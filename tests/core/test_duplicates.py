"""Telling an edited copy from another text."""

import random

import pytest

from skillsync_core.duplicates import Sketch

pytestmark = pytest.mark.quick


def words(seed, number):
    chance = random.Random(seed)
    return [f"w{chance.randrange(5_000)}" for _ in range(number)]


@pytest.mark.parametrize("length", [40, 400, 8_000])
@pytest.mark.parametrize(
    ("edit", "is_copy"),
    [
        (lambda text: [*text[:20], "changed", *text[21:]], True),
        (lambda text: text + words(2, len(text)), True),
        (lambda text: text[: len(text) * 2 // 3], True),
        (lambda text: text[: len(text) // 3] + words(2, len(text)), False),
        (lambda text: text + words(2, 10 * len(text)), False),
        (lambda text: words(2, len(text)), False),
    ],
    ids=["a word", "doubled", "cut", "a shared start", "a quotation", "another"],
)
def test_a_copy_is_known_at_any_length(length, edit, is_copy):
    text = words(1, length)
    assert Sketch.of(" ".join(text)).resembles(Sketch.of("\n".join(edit(text)).upper())) == is_copy

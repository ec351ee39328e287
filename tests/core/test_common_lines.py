"""The search for shared lines, against RapidFuzz's, which the server has installed."""

import random

import pytest
from rapidfuzz.distance import Indel

from skillsync_core.common_lines import matching_blocks

pytestmark = pytest.mark.quick


def test_the_blocks_are_those_that_rapidfuzz_finds():
    chance = random.Random(0)
    for _ in range(1500):
        kinds = chance.choice((1, 2, 5, 40))
        old, new = (chance.choices(range(kinds), k=chance.randrange(chance.choice((4, 90)))) for _ in "ab")
        expected = [tuple(block) for block in Indel.editops(old, new).as_matching_blocks()]
        assert matching_blocks(old, new) == expected, (old, new)


def test_of_very_long_texts_only_the_ends_are_matched():
    middle = list(range(30_000))
    blocks = matching_blocks(["a", "b", *middle, "c", "d"], ["a", "x", *middle, "y", "d"])
    assert [tuple(each) for each in blocks] == [(0, 0, 1), (30_003, 30_003, 1), (30_004, 30_004, 0)]

"""Ranges against npm's own `semver` package."""

from itertools import product

import pytest

from skillsync_schemas.versions import check_range, satisfies
from tests.support.npm_ranges import SEMVER, ask_npm, generate_ranges
from tests.support.tools import need

pytestmark = pytest.mark.semver


def test_generated_ranges_take_the_versions_that_npm_takes():
    need(SEMVER.is_dir(), "npm's semver is not here; run `make .tools/semver`")
    releases = [".".join(numbers) for numbers in product("012", repeat=3)] + ["3.0.0", "1.10.0"]
    suffixes = ("", "-0", "-alpha", "-rc.2", "-rc.10")
    versions = [release + suffix for release in releases for suffix in suffixes]
    partial = [".".join(parts) for length in (1, 2, 3) for parts in product("012x", repeat=length)]
    bounds = [*versions, *partial, "*", "X", "1.*", "1.2.x-rc.2"]
    answers = ask_npm(generate_ranges(20_000, bounds, seed=2), versions)
    assert len(answers) > 15_000
    for text, expected in answers.items():
        for spelling in {text, check_range(text)}:
            assert "".join(str(int(satisfies(each, spelling))) for each in versions) == expected, spelling

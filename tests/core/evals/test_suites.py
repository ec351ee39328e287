import json
import random
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillsync_core.evals.scores import paired, points
from skillsync_core.evals.suite import CASES_FILE, Check, read_suite
from skillsync_schemas.api import Difference
from skillsync_schemas.errors import Invalid
from tests.support.corpus import ROOT
from tests.support.reading import read_authored_files
from tests.support.server import as_files

pytestmark = pytest.mark.quick

CASE = {"id": 1, "prompt": "Café?", "expectations": ["It is polite."]}
CLEAN = json.dumps({"skill_name": "demo", "evals": [CASE]}, indent=2, ensure_ascii=False)


def read(given):
    return read_suite(as_files({CASES_FILE: given if isinstance(given, str | bytes) else json.dumps(given)}))


@pytest.mark.parametrize(
    "same",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("expectations", "assertions"),
        [CASE],
        [CASE | {"id": "polite", "files": None, "note": "ours"}],
        [CASE | {"expectations": "It is polite."}],
        [CASE | {"expectations": [{"text": "It is polite.", "type": "tone"}]}],
    ],
)
def test_the_spelling_of_a_suite_does_not_change_it(same):
    assert read(same).digest == read(CLEAN).digest != read([CASE | {"prompt": "Tea?"}]).digest


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (CLEAN.replace('"Café?"', "“Café?”"), "evals.json:6: not valid JSON"),
        (CLEAN.replace('"id": 1', '"prompt": "x"'), "'prompt' is twice"),
        ({"things": [CASE]}, 'no list under "evals"'),
        ([{"id": 1}], "entry 1: prompt: it is missing"),
        ([{"query": " ", "should_trigger": True}], "entry 1: query: it is missing or empty"),
        ("\n", "evals.json: it is empty"),
        ([CASE, CASE], "two cases have the id 1"),
        ([CASE | {"expectations": [{"type": "regex", "value": "("}]}], "not a regular expression"),
        ([CASE | {"expectations": [{"type": "contains", "value": ["a"]}]}], "must be one text"),
    ],
)
def test_a_fault_is_named(bad, message):
    with pytest.raises(Invalid, match=message):
        read(bad)


def test_an_input_file_is_part_of_its_case():
    def digest(data):
        files = {CASES_FILE: json.dumps([CASE | {"files": ["evals/in.csv"]}]), "evals/in.csv": data}
        return read_suite(as_files(files)).digest

    assert digest("a\r\n") == digest("a\n") != digest("b\n")


@pytest.mark.parametrize(
    ("kind", "value", "good", "bad"),
    [
        ("contains", "a.c", "xa.c", "abc"),
        ("not_contains", "a", "A", "a"),
        ("equals", "4", " 4\n", "42"),
        ("Regex", "(?i)^a.c", "ABCD", "xabc"),
    ],
)
def test_exact_checks(kind, value, good, bad):
    check = Check(type=kind, value=value)
    assert check.is_exact and check.holds(good) and not check.holds(bad)


KEYS = st.sampled_from(["evals", "id", "prompt", "expectations", "files", "type", "value", "should_trigger"])
LEAVES = st.none() | st.booleans() | st.floats() | st.text(max_size=3) | st.sampled_from(["regex", "\ud800"])
JSON = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner))


@given(st.dictionaries(KEYS, JSON, max_size=2))
def test_any_json_gives_a_suite_or_a_clear_error(changes):
    with suppress(Invalid):
        for case in read([CASE | changes]).cases:
            assert case.digest and case.prompt.encode() and all(check.label.encode() for check in case.checks)


@pytest.mark.parametrize("name", ["pr-review", "safe-migrations"])
def test_the_samples_have_suites(name):
    suite = read_suite(read_authored_files(ROOT / "sample_skills" / name).files)
    assert (len(suite.cases), len(suite.triggers)) == (12, 8)


@pytest.mark.parametrize(
    ("gaps", "interval"),
    [
        ([0.5], (None, None)),
        ([1, 1], (-0.349, 1)),
        ([0, 0], (-0.693, 0.693)),
        ([1] * 12, (0.587, 1)),
        # Bonett and Price: p = 8/22 and q = 2/22, in p - q ± 1.96 √((p + q - (p - q)²) / 22).
        ([1] * 7 + [-1] + [0] * 12, (0.015, 0.530)),
    ],
)
def test_the_interval_has_width_even_if_the_cases_agree(gaps, interval):
    difference = paired(gaps)
    assert (difference.low, difference.high) == pytest.approx(interval, abs=0.001)


@pytest.mark.parametrize("cases", [2, 5, 12])
@pytest.mark.parametrize(
    "possible", [(1, 1, 1, 1, 0), (1, 1, 1, -1), (0, 0, 0, 1), (-1 / 3, 0, 1 / 3, 2 / 3)]
)
def test_the_interval_holds_the_true_difference(cases, possible):
    dice = random.Random(1)
    intervals = [paired(dice.choices(possible, k=cases)) for _ in range(500)]
    assert sum(each.low <= sum(possible) / len(possible) <= each.high for each in intervals) >= 0.92 * 500


@pytest.mark.parametrize(
    ("mean", "expected"), [(-0.15, "15 points lower"), (0.01, "1 point higher"), (0.001, "the same")]
)
def test_a_difference_is_worded_by_its_direction(mean, expected):
    difference = Difference(mean=mean, low=-0.2, high=0.1, cases=5)
    assert points(difference) == f"{expected} (95% CI -20 to +10)"

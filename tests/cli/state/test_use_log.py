"""The log of uses."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from unittest.mock import patch

import pytest

from skillsync.scope import Scope
from skillsync.state import use_log
from skillsync.state.use_log import append_use, read_uses, today
from skillsync_schemas.limits import USE_DAYS

pytestmark = pytest.mark.quick


@pytest.fixture
def scope(tmp_path):
    scope = Scope(tmp_path / "project")
    scope.state.mkdir(parents=True)
    return scope


def add(scope, days_ago=0, package="team/deploy", agent="claude"):
    if not days_ago:
        return append_use(scope, package, agent)
    with patch.object(use_log, "today", return_value=today() - timedelta(days_ago)):
        return append_use(scope, package, agent)


def counts(scope, after=None):
    return Counter((use.package, use.agent, (today() - use.day).days) for use in read_uses(scope, after))


TODAYS = ("team/deploy", "claude", 0)


def test_a_use_has_its_package_agent_and_day(scope):
    assert counts(scope) == {}
    for options in ({"days_ago": 1}, {}, {}, {"agent": "codex"}):
        add(scope, **options)
    assert counts(scope) == {("team/deploy", "claude", 1): 1, TODAYS: 2, ("team/deploy", "codex", 0): 1}


def test_reading_goes_on_from_where_a_use_ended(scope):
    add(scope, package="team/first")
    [first] = read_uses(scope)
    add(scope)
    assert counts(scope, {first.day.isoformat(): first.end}) == {TODAYS: 1}


@pytest.mark.parametrize(
    "damage", [b'\n["team/dep', b"\n\xff\x00", b"\n[1, 2]", b"\n[]", b'\n["team/deploy", "claude", "no id"]']
)
def test_a_damaged_line_costs_no_other_use(scope, damage):
    add(scope)
    with open(scope.state / f"uses-v1/{today()}.jsonl", "ab") as file:
        file.write(damage)
    add(scope)
    assert counts(scope) == {TODAYS: 2}


def test_writers_at_the_same_time_lose_nothing(scope):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: add(scope), range(400)))
    assert len({use.id for use in read_uses(scope)}) == 400


def test_the_first_use_of_a_day_deletes_the_days_that_are_too_old(scope):
    add(scope, USE_DAYS)
    add(scope, USE_DAYS - 1)
    assert counts(scope) == {("team/deploy", "claude", USE_DAYS - 1): 1}
    add(scope)
    assert len(list(scope.state.glob("uses-v1/*"))) == 2


def test_a_day_has_a_largest_size(scope, monkeypatch):
    monkeypatch.setattr(use_log, "MAX_DAY_BYTES", 150)
    for _ in range(20):
        add(scope)
    assert counts(scope) == {TODAYS: 3}


def test_nothing_is_written_through_a_link(scope, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (scope.state / "uses-v1").symlink_to(elsewhere)
    add(scope)
    assert not list(elsewhere.iterdir())

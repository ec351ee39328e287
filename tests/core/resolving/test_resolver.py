from collections import Counter
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillsync_schemas.errors import Conflict
from skillsync_schemas.versions import satisfies
from tests.support import dependency_shapes as shapes
from tests.support.dependency_shapes import solve

pytestmark = pytest.mark.quick

NAMES = ["t/a", "t/b", "t/c", "t/d", "t/e"]
VERSIONS = ["1.0.0", "1.1.0", "2.0.0-rc.1", "2.0.0"]
RANGES = ["*", "*", "^1", "^2", ">=1.1", "1.0.0", "<2", ">=2.0.0-rc.1", "1.0.0 || 2", ">=1 || 2.0.0-rc.1"]
FITTING = {wanted: {version for version in VERSIONS if satisfies(version, wanted)} for wanted in RANGES}


def random_case(chance):
    """A registry that has cycles and may lack a package, and what a project wants of it."""

    def needs(least, most):
        return {name: chance.choice(RANGES) for name in chance.sample(NAMES, chance.randint(least, most))}

    registry = {
        name: {
            version: needs(0, 2) for version in chance.sample(VERSIONS, chance.choice([0, 2, 3, 3, 4, 4, 4]))
        }
        for name in NAMES
    }
    return registry, needs(1, 3)


CASES = st.randoms(use_true_random=True).map(random_case)


def chosen(packages):
    return {package.name: package.version for package in packages}


def solutions(registry, wants):
    """Every choice of a version, or of none, for each package, in which all that is wanted is there."""

    def meets(choice, demands):
        return all(choice[name] in FITTING[wanted] for name, wanted in demands.items())

    options = (
        [version for version in registry[name] if version in FITTING[wants[name]]]
        if name in wants
        else [None, *registry[name]]
        for name in NAMES
    )
    choices = (dict(zip(NAMES, each, strict=True)) for each in product(*options))
    return [
        {name: version for name, version in choice.items() if version}
        for choice in choices
        if all(meets(choice, registry[name][version]) for name, version in choice.items() if version)
    ]


@settings(max_examples=500)
@given(CASES)
def test_it_finds_a_solution_exactly_when_brute_force_does(case):
    registry, wants = case
    possible = solutions(registry, wants)
    try:
        packages = solve(registry, wants)
    except Conflict as conflict:
        assert not possible
        missing = [f"{name} does not exist" for name in wants if not registry.get(name)]
        assert any(cause in conflict.message for cause in (" wants ", " want ", *missing))
        return
    assert chosen(packages) in possible
    needed = set(wants)
    for _ in NAMES:
        needed |= {name for each in packages if each.name in needed for name in each.dependencies}
    assert chosen(packages).keys() == needed
    assert solve({}, wants, packages, on_lookup=pytest.fail) == packages, "a lock needs no registry"


@settings(max_examples=300)
@given(CASES, st.randoms(use_true_random=True))
def test_an_upgraded_package_gets_its_highest_possible_version_and_the_rest_stay_if_they_can(case, chance):
    registry, wants = case
    if not (possible := solutions(registry, wants)):
        return
    before = chance.choice(possible)
    locked = solve({name: {before[name]: registry[name][before[name]]} for name in before}, wants)
    upgraded = chance.choice(sorted(wants))
    after = chosen(solve(registry, wants, locked, {upgraded}))
    assert after in possible
    assert after[upgraded] == max((each[upgraded] for each in possible), key=VERSIONS.index)
    if (alone := chosen(locked) | {upgraded: after[upgraded]}) in possible:
        assert after.items() <= alone.items()


def test_an_upgrade_moves_only_what_it_must():
    old = {"t/a": {"1.0.0": {"t/c": "^1"}}, "t/b": {"1.0.0": {}}, "t/c": {"1.0.0": {}}}
    wants = {"t/a": "*", "t/b": "*"}
    new = {
        name: versions | {"2.0.0": {"t/c": "^2"} if name == "t/a" else {}} for name, versions in old.items()
    }
    upgraded = solve(new, wants, solve(old, wants), {"t/a"})
    assert chosen(upgraded) == {"t/a": "2.0.0", "t/b": "1.0.0", "t/c": "2.0.0"}


def test_a_yanked_version_serves_only_the_lock_that_has_it():
    registry, wants, yanked = {"t/a": {"1.0.0": {}, "1.1.0": {}}}, {"t/a": "*"}, {("t/a", "1.1.0")}
    locked = solve(registry, wants)
    assert chosen(solve(registry, wants, locked, yanked=yanked)) == {"t/a": "1.1.0"}
    assert chosen(solve(registry, wants, yanked=yanked)) == {"t/a": "1.0.0"}
    assert chosen(solve(registry, wants, locked, {"t/a"}, yanked)) == {"t/a": "1.0.0"}


def test_a_conflict_names_who_wants_what():
    registry = {
        "t/a": {"1.0.0": {"t/c": "^1"}},
        "t/b": {"1.0.0": {"t/c": "^2"}},
        "t/c": {"1.0.0": {}, "2.0.0": {}},
    }
    with pytest.raises(Conflict) as caught:
        solve(registry, {"t/a": "*", "t/b": "*"})
    assert caught.value.message.splitlines() == [
        "no version of t/c fits:",
        "  t/a 1.0.0 wants t/c ^1",
        "  t/b 1.0.0 wants t/c ^2",
        "  the registry has 2.0.0, 1.0.0",
    ]


def test_a_conflict_among_dependencies_says_why_they_are_needed():
    registry = {
        "t/a": {version: {"t/b": "^1"} for version in shapes.FIVE} | {"2.0.0": {}},
        "t/b": {"1.0.0": {"t/c": "^1"}, "1.1.0": {"t/c": "^1"}},
        "t/c": {"1.0.0": {}, "2.0.0": {}},
        "t/bystander": {"1.0.0": {"t/c": "*"}},
    }
    with pytest.raises(Conflict) as caught:
        solve(registry, {"t/a": "^1", "t/bystander": "*", "t/c": "^2"})
    assert caught.value.message.splitlines() == [
        "no version of t/c fits:",
        "  this project wants t/c ^2",
        "  t/b 1.0.0, 1.1.0 want t/c ^1",
        "  the registry has 2.0.0, 1.0.0",
        "that cannot be avoided, because:",
        "  this project wants t/a ^1",
        "  t/a 1.0.0 to 1.4.0 want t/b ^1",
    ]


@pytest.fixture
def solve_briefly(monkeypatch):
    """Solves with one lookup of each package, and a fiftieth of the usual steps."""
    monkeypatch.setattr("skillsync_core.resolving.solver.MAX_STEPS", 60_000)
    lookups = Counter()

    def count(name):
        lookups[name] += 1
        assert lookups[name] == 1

    return lambda case: solve(*case, on_lookup=count)


@pytest.mark.parametrize("shape", shapes.REFUSED)
def test_a_conflict_among_fifty_packages_is_named_in_few_steps(solve_briefly, shape):
    with pytest.raises(Conflict) as caught:
        solve_briefly(shape(50))
    lines = caught.value.message.splitlines()
    if shape is shapes.layers_over_a_missing_package:
        assert lines[0] == "t/missing does not exist, or you may not see it:"
    else:
        assert lines[0] == "no version of t/shared fits:"
    assert len(lines) < 25


@pytest.mark.parametrize("shape", shapes.SOLVABLE)
def test_fifty_packages_go_back_to_their_oldest_versions_in_few_steps(solve_briefly, shape):
    found = chosen(solve_briefly(shape(50)))
    assert [version for name, version in found.items() if name.startswith("t/p")] == ["1.0.0"] * 50


def test_a_search_that_is_too_long_ends_and_names_the_packages(solve_briefly):
    with pytest.raises(Conflict, match=r"gave up looking for versions of t/\w+, t/"):
        solve_briefly(shapes.more_packages_than_slots(14))


def test_a_new_package_gives_way_to_the_locked_ones():
    registry = {"t/a": {"1.0.0": {"t/z": "^1"}, "2.0.0": {"t/z": "^2"}}, "t/z": {"1.0.0": {}, "2.0.0": {}}}
    locked = solve(registry, {"t/z": "^1"})
    assert chosen(solve(registry, {"t/a": "*", "t/z": "*"}, locked)) == {"t/a": "1.0.0", "t/z": "1.0.0"}

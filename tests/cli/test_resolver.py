from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillsync.project.resolver import Want, resolve
from skillsync_schemas.api import IndexedVersion
from skillsync_schemas.errors import Conflict
from skillsync_schemas.versions import satisfies

NAMES = ["t/a", "t/b", "t/c", "t/d"]
NEEDS = st.dictionaries(
    st.sampled_from(NAMES), st.sampled_from(["*", "^1", "^2", ">=1.1", "1.0.0"]), max_size=2
)
REGISTRIES = st.fixed_dictionaries(
    {name: st.dictionaries(st.sampled_from(["1.0.0", "1.1.0", "2.0.0"]), NEEDS, min_size=1) for name in NAMES}
).map(
    lambda r: {n: {v: {k: x for k, x in d.items() if k != n} for v, d in vs.items()} for n, vs in r.items()}
)


def solve(registry, wants, locked=(), upgrade=(), yanked=()):
    def lookup(name):
        return [
            IndexedVersion(
                version=version,
                digest="sha256:" + "0" * 64,
                state="yanked" if (name, version) in yanked else "published",
                dependencies=needs,
            )
            for version, needs in registry.get(name, {}).items()
        ]

    return resolve([Want(*want) for want in wants.items()], lookup, locked, upgrade)


def chosen(packages):
    return {package.name: package.version for package in packages}


def holds(registry, wants, choice):
    demands = [wants, *(registry[name][version] for name, version in choice.items())]
    return all(name in choice and satisfies(choice[name], each[name]) for each in demands for name in each)


@given(REGISTRIES, NEEDS)
def test_it_finds_a_solution_exactly_when_brute_force_does(registry, wants):
    choices = product(*([None, *registry[name]] for name in NAMES))
    solvable = any(
        holds(registry, wants, {n: v for n, v in zip(NAMES, c, strict=True) if v}) for c in choices
    )
    try:
        packages = solve(registry, wants)
    except Conflict:
        assert not solvable
        return
    assert holds(registry, wants, chosen(packages))
    assert chosen(packages).keys() == {*wants, *(name for each in packages for name in each.dependencies)}
    assert chosen(solve({}, wants, packages)) == chosen(packages), "a lock needs no registry"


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

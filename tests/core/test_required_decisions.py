"""Which requirements apply to a project, and whether it meets them."""

from types import SimpleNamespace

import pytest

from skillsync.policy.required_packages import RequiredPackage
from skillsync.policy.shortfalls import find_shortfalls
from skillsync.state.stamp import SharedPackage
from skillsync_core.project_patterns import ProjectId, closest_pattern
from skillsync_registry.packages.required.listing import Rules

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("project", "patterns", "closest"),
    [
        ("web-shop", ["*", "web-*", "api"], "web-*"),
        ("Web-Shop", ["web-*", "web-shop"], "web-shop"),
        ("mono/apps/web", ["mono/*"], "mono/*"),
        ("api", ["web-*, api"], "web-*, api"),
        ("api-v2", ["{web,api}-*"], "{web,api}-*"),
        ("api", ["web-*"], None),
        ("(personal)", ["*"], None),
        ("(personal)", ["*", "(personal)"], "(personal)"),
    ],
)
def test_the_pattern_that_spells_out_most_of_the_name_wins(project, patterns, closest):
    assert closest_pattern(ProjectId(project), patterns) == closest


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [("git.test/web-team/*", True), ("git.test/other/*", False), ("web-*", False), ("*/api", False)],
)
def test_only_a_pattern_that_names_the_host_is_matched_with_the_address(pattern, matches):
    assert bool(closest_pattern(ProjectId("api", "git.test/web-team/api"), [pattern])) == matches


@pytest.mark.parametrize(
    ("project", "available", "visible", "is_signed_in", "told"),
    [
        ("shop", "1.2.0", ["t/a"], False, ["t/a"]),
        ("Exempt", "1.2.0", ["t/a"], True, []),
        ("shop", None, ["t/a"], True, []),
        ("shop", "1.2.0", [], True, ["hidden-1"]),
        ("shop", "1.2.0", [], False, []),
    ],
)
def test_what_a_project_is_told_of_a_requirement(project, available, visible, is_signed_in, told):
    rules = Rules(
        {"t/a": {"*": SimpleNamespace(version="^1", available=available, by=None)}}, {"t/a": {"exempt"}}
    )
    assert [
        each.package for each in rules.of_project(ProjectId(project), visible, is_signed_in=is_signed_in)
    ] == told


@pytest.mark.parametrize(
    ("wanted", "package", "state"),
    [
        ("^1", SharedPackage("1.0.0", None, False, None), None),
        ("stable", SharedPackage("1.2.0", None, False, None), None),
        ("stable", SharedPackage("1.3.0", None, False, None), "wrong-version"),
        ("^1", SharedPackage("2.0.0", None, False, None), "wrong-version"),
        ("^1", None, "missing"),
        ("^1", SharedPackage("1.2.0", "ai/a", False, None), "other-source"),
        ("^1", SharedPackage("1.2.0", None, True, None), "limited"),
        ("^1", SharedPackage("1.2.0", None, False, "disabled"), "disabled"),
        ("^1", SharedPackage("1.2.0", None, False, "replaced"), "replaced"),
    ],
)
def test_how_a_project_falls_short(wanted, package, state):
    found = find_shortfalls(
        [RequiredPackage("t/a", wanted, "1.2.0")], {"t/a": package} if package else {}, ""
    )
    assert [each.state for each in found] == ([state] if state else [])

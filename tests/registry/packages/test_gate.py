"""Reports, and the gate in front of the stable channel."""

import pytest

from tests.support.server import ADMIN_TOKEN
from tests.support.suites import attach, case, numbered, report_on, suite_file

OLD, NEW = "1.0.0", "2.0.0"


@pytest.fixture
def ns(server):
    return server.namespace(gate=True)


@pytest.fixture
def package(server, ns):
    """Its stable version scores 1 and 0.5 on its two cases."""
    server.skill(f"{ns}/demo", "Old.", OLD, files=numbered(2))
    assert promote(server, f"{ns}/demo", OLD) == "gate-no-report"
    assert attach(server, f"{ns}/demo", OLD, [1, 0.5]).status == 200
    assert promote(server, f"{ns}/demo", OLD) == "ok"
    return f"{ns}/demo"


def outcome(response):
    return "ok" if response.status < 300 else response.json()["code"]


def promote(server, package, version, token=ADMIN_TOKEN, channel="stable", **more):
    path = f"/packages/{package}/channels/{channel}"
    return outcome(server.request("PUT", path, token, json={"version": version} | more))


@pytest.mark.parametrize(
    ("scores", "changes", "expected"),
    [
        ([1, 1], {}, "ok"),
        ([0.5, 1], {}, "ok"),
        ([1, 0], {}, "gate-worse"),
        ([1], {}, "gate-no-report"),
        ([1, 1], {"model": "bigger"}, "gate-no-comparison"),
        ([1, 1], {"judge": "kinder"}, "gate-no-comparison"),
        ([1, 1], {"tool": "other"}, "gate-no-comparison"),
        ([1, 1], {"model": "bigger", "against": (OLD, [1, 1])}, "ok"),
        ([1, 0.5], {"against": (OLD, [1, 1])}, "gate-worse"),
        ([1, 1], {"model": "bigger", "against": (NEW, [0, 0])}, "gate-no-comparison"),
    ],
)
def test_it_needs_a_like_for_like_report_that_is_no_worse(server, package, scores, changes, expected):
    server.skill(package, "New.", NEW, files=numbered(2))
    assert promote(server, package, NEW) == "gate-no-report"
    assert outcome(attach(server, package, NEW, scores, **changes)) == "ok"
    assert promote(server, package, NEW) == expected
    assert server.api("GET", f"/packages/{package}")["channels"] == {
        "stable": NEW if expected == "ok" else OLD
    }


def test_a_report_for_other_content_or_on_another_suite_does_not_count(server, package):
    server.skill(package, "New.", NEW, files=numbered(2))
    server.skill(package, "New.", "3.0.0", files=numbered(3))
    other = report_on(server, package, "3.0.0", [1, 1, 1])
    for changes, code in [
        (report_on(server, package, OLD, [1, 1]), "other-content"),
        ({"baseline": {"version": OLD, "digest": other["digest"]}}, "other-content"),
        ({"suite": other["suite"]}, "other-suite"),
        ({"cases": other["cases"][1:]}, "other-suite"),
        ({"cases": other["cases"][:1]}, "other-suite"),
    ]:
        assert outcome(attach(server, package, NEW, [1, 1], **changes)) == code
    attach(server, package, "3.0.0", [1, 1, 1])
    assert promote(server, package, NEW) == "gate-no-report"


@pytest.mark.parametrize(
    "weaker", [numbered(1), suite_file(case("Task 0", "done"), case("Task 1", "d")), suite_file()]
)
def test_a_weaker_suite_does_not_get_past(server, package, weaker):
    server.skill(package, "New.", NEW, files=weaker)
    assert outcome(attach(server, package, NEW, [1, 1], against=(OLD, [0, 0]))) == "ok"
    assert promote(server, package, NEW) == "gate-other-suite"


def test_a_suite_may_grow_but_new_cases_hide_no_loss(server, package):
    server.skill(package, "New.", NEW, files=numbered(4))
    attach(server, package, NEW, [1, 0, 1, 1], against=(OLD, [1, 0.5, 0, 0]))
    assert promote(server, package, NEW) == "gate-worse"
    attach(server, package, NEW, [1, 1, 0, 0], model="bigger", against=(OLD, [1, 1, 0, 0]))
    assert promote(server, package, NEW) == "gate-worse"
    attach(server, package, NEW, [1, 0.5, 1, 1])
    assert promote(server, package, NEW) == "ok"


def test_only_an_owner_overrides_and_the_reason_is_audited(server, ns, package):
    server.skill(package, "New.", NEW)
    publisher, (name, owner) = server.user(publisher=ns)[1], server.user(owner=ns)
    assert promote(server, package, NEW, publisher, override="please") == "forbidden"
    assert outcome(server.request("DELETE", f"/packages/{package}/channels/stable", publisher)) == "gate"
    assert promote(server, package, NEW, owner, override=" ") == "gate-other-suite"
    assert promote(server, package, NEW, owner, override="the suite moved") == "ok"
    [event] = server.api("GET", f"/audit?namespace={ns}&action=gate.override")["events"]
    assert (event["actor"], event["details"]["reason"]) == (name, "the suite moved")


def test_other_channels_and_kinds_are_not_gated(server, ns, package):
    server.skill(package, "New.", NEW)
    assert promote(server, package, NEW, channel="beta") == "ok"
    assert promote(server, f"{ns}/rule", server.rule(f"{ns}/rule")) == "ok"


def test_a_pending_versions_report_is_for_its_author_and_the_reviewers(server):
    ns = server.namespace(review=True)
    server.skill(f"{ns}/demo", "Old.", OLD, files=numbered(1))
    server.api("POST", f"/packages/{ns}/demo/{OLD}/approve", server.user(reviewer=ns)[1])
    (author, token), reader = server.user(reader=ns), server.user(reader=ns)[1]
    server.skill(f"{ns}/demo", "New.", NEW, files=numbered(1), by=token)
    assert attach(server, f"{ns}/demo", OLD, [0], token=token).status == 403
    assert attach(server, f"{ns}/demo", NEW, [1], token=reader).status == 404
    for _ in range(2):
        attach(server, f"{ns}/demo", NEW, [1], token=token)
    [report] = server.api("GET", f"/packages/{ns}/demo/{NEW}/review")["reports"]
    assert (report["attached_by"], report["summary"]["pass_rates"]["with_skill"]) == (author, 1)
    assert server.api("GET", f"/packages/{ns}/demo/reports", reader)["reports"] == []

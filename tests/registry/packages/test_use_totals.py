"""The registry's totals of uses, by package and day."""

import os
from datetime import timedelta

from skillsync.state.use_log import today
from tests.support.browser import signed_in
from tests.support.server import ADMIN_TOKEN


def uses(package, number=1, days_ago=0):
    ids = [os.urandom(10).hex() for _ in range(number)]
    return {"package": package, "day": str(today() - timedelta(days=days_ago)), "ids": ids}


def report(server, *reported, token=ADMIN_TOKEN):
    return server.api("PUT", "/usage", token, project="shop", locked={}, uses=reported)


def test_people_add_up_by_day_and_a_repeated_report_counts_once(server, ns):
    package = f"{ns}/demo"
    server.skill(package)
    mine = [uses(package, 2), uses(package, 3, days_ago=29), uses(package, 5, days_ago=30)]
    for _ in range(2):
        report(server, *mine, uses(package, days_ago=-2))
    report(server, uses(package), token=server.user()[1])
    found = server.api("GET", f"/packages/{package}/uses")
    assert found["uses"] == 6
    assert [day["uses"] for day in found["days"]] == [3, *[0] * 28, 3]


def test_a_hidden_package_answers_like_a_missing_one_and_gets_no_uses(server):
    private = server.namespace("private")
    server.skill(f"{private}/demo")
    _, stranger = server.user()
    answers = [report(server, uses(f"{private}/{name}"), token=stranger) for name in ("demo", "missing")]
    assert answers[0] == answers[1]
    assert server.api("GET", f"/packages/{private}/demo/uses")["uses"] == 0


def test_an_owner_sees_the_most_and_least_used(server, ns):
    for name in ("busy", "cheap"):
        server.skill(f"{ns}/{name}")
    server.skill(f"{ns}/wordy", description="It is described at great length. " * 20)
    server.rule(f"{ns}/style")
    report(server, uses(f"{ns}/busy", 4), uses(f"{ns}/style"))
    rows = server.api("GET", f"/namespaces/{ns}/uses")["packages"]
    assert [(row["package"].split("/")[1], row["uses"]) for row in rows] == [
        ("busy", 4),
        ("cheap", 0),
        ("wordy", 0),
        ("style", None),
    ]
    page = signed_in(server, server.user(owner=ns)[0]).text(f"/-/namespaces/{ns}/uses")
    order = ["Most used", ">busy<", "Least used", ">wordy<", ">cheap<", "Not counted", ">style<"]
    assert sorted(order, key=page.index) == order


def test_totals_follow_a_move_and_go_with_a_deleted_package(cli, server, ns):
    server.skill(f"{ns}/old")
    report(server, uses(f"{ns}/old"))
    cli("move", f"{ns}/old", f"{ns}/new")
    report(server, uses(f"{ns}/old"))
    assert server.api("GET", f"/packages/{ns}/new/uses")["uses"] == 2
    cli("delete", f"{ns}/new", "--reason", "Private", "--yes")
    server.skill(f"{ns}/new", "Another text.\n", "1.0.0")
    assert server.api("GET", f"/packages/{ns}/new/uses")["uses"] == 0

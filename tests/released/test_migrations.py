"""Features that added tables work on the first release's data, on either database."""

import pytest

from tests.released.fixtures import (
    FIRST,
    TOKENS,
    YESTERDAY,
    released_project,
    released_storage,
    restored_storage,
)
from tests.support.machine import Machine
from tests.support.server import Server, skill_text


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.services)])
def settings(request):
    return request.getfixturevalue("postgres").settings if request.param == "postgres" else dict


def opened(folder, settings):
    """The data folder itself on SQLite, and its backup on PostgreSQL."""
    if settings:
        restored_storage(folder, FIRST, settings)
    else:
        released_storage(folder)
    return folder


def test_released_versions_become_proposals_that_go_on(tmp_path, settings):
    first = settings()
    folder = opened(tmp_path / "released", first)
    operator = Machine(tmp_path / "operator")
    ada = TOKENS["ada"]
    with Server(folder, **first) as server:
        own = {review["version"]: review for review in server.api("GET", "/proposals", ada)["reviews"]}
        facts = {
            key: (review["state"], review["reason"], review["decided_by"]) for key, review in own.items()
        }
        assert facts == {
            "1.0.0": ("approved", "", "admin"),
            "1.3.0": ("pending", "", None),
            "1.4.0": ("rejected", "Not like this", "admin"),
        }
        server.api("POST", "/packages/team/deploy/1.3.0/approve")
        proposal = own["1.4.0"]["proposal"]
        files = {"SKILL.md": skill_text("deploy", "Like this.\n")}
        assert server.publish("team/deploy", files, ada, revises=proposal) == "1.4.0"
        server.api("POST", "/packages/team/deploy/1.4.0/approve")
        history = server.api("GET", f"/proposals/{proposal}/review", ada)["history"]
        assert [step["action"] for step in history] == ["proposed", "rejected", "revised", "approved"]
        new = server.upload("team/fresh", token=ada, propose=True).json()["proposal"]
        assert new > max(review["proposal"] for review in own.values())

    # The rejected revision's archive now belongs to no version.
    operator("admin", "backup", tmp_path / "later.backup", "--data", folder / "data", env=first)
    second = settings()
    operator("admin", "restore", tmp_path / "later.backup", "--data", tmp_path / "again/data", env=second)
    operator("admin", "verify", "--data", tmp_path / "again/data", env=second)


def test_released_projects_are_held_to_a_requirement_and_uses_are_counted(tmp_path, settings):
    chosen = settings()
    with Server(opened(tmp_path / "released", chosen), **chosen) as server:
        admin = Machine(tmp_path / "admin", server, TOKENS["admin"])
        ada = released_project(Machine(tmp_path / "ada"), server)
        server.publish("team/security", {"RULE.md": "Never log a secret.\n"}, TOKENS["admin"])
        admin("require", "team/security")
        assert "team/security is required" in ada("pull").err
        missing = admin("usage", "--missing", "--json").json["missing"]
        assert ("ada", "missing") in {(row["user"], row["state"]) for row in missing}

        used = {"package": "team/deploy", "day": YESTERDAY, "ids": ["0" * 20]}
        server.api("PUT", "/usage", TOKENS["ada"], project="shop", locked={}, uses=[used])
        assert server.api("GET", "/packages/team/deploy/uses", TOKENS["ada"])["uses"] == 1

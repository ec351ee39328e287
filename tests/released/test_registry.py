"""The current server opens each released registry's data folder and backup, and serves all that they hold."""

import hashlib
from collections import Counter

import pytest

from tests.released.fixtures import recorded_json
from tests.released.packages import publish
from tests.support.browser import PASSWORD, Visitor
from tests.support.machine import Machine
from tests.support.server import Server

pytestmark = pytest.mark.slow

VERSIONS = {"0.1": 23, "0.2": 45}


def without_additions(current, released):
    """`current`, less the keys that `released` lacks: a later version may add fields, but not list items."""
    if isinstance(current, dict) and isinstance(released, dict):
        return {
            key: without_additions(current[key], value) for key, value in released.items() if key in current
        }
    if isinstance(current, list) and isinstance(released, list) and len(current) == len(released):
        return [without_additions(*pair) for pair in zip(current, released, strict=True)]
    return current


def as_served_today(release, answer):
    """A recorded answer's JSON, less what has been changed on purpose since its release."""
    if (release, answer["user"], answer["path"]) == ("0.1", "robot", "/whoami"):
        # 0.1 also listed the roles in namespaces that the token cannot use.
        return {key: value for key, value in answer["json"].items() if key != "roles"}
    if answer["path"].endswith("/reports"):
        # The interval is derived from the stored scores, and was Student's.
        for report in answer["json"].get("reports", ()):
            for difference in report["summary"]["differences"].values():
                del difference["low"], difference["high"]
    return answer["json"]


def test_every_archive_answer_and_usage_report_is_kept(release, tokens, storage, tmp_path):
    folder, settings = storage
    with Server(folder, **settings) as server:
        for answer in recorded_json("answers", release):
            request = (answer["user"], answer["path"])
            response = server.request("GET", answer["path"], tokens.get(answer["user"]))
            assert response.status == answer["status"], request
            if "sha256" in answer:
                assert hashlib.sha256(response.data).hexdigest() == answer["sha256"], request
            else:
                expected = as_served_today(release, answer)
                assert without_additions(response.json(), expected) == expected, request
        rows = server.api("GET", "/usage?limit=1000")["usage"]
    assert Counter((row["user"], row["project"]) for row in rows if row["package"].startswith("team/")) == {
        ("ada", "project"): 10,
        ("bob", "(personal)"): 4,
    }
    assert {(row["version"], row["installed"]) for row in rows if row["package"] == "team/review"} == {
        ("1.0.0", True)
    }
    found = Machine(tmp_path / "operator")(
        "admin", "verify", "--data", server.data, "--json", env=settings
    ).json
    assert (found["versions"], found["problems"]) == (VERSIONS[release], [])


def test_every_version_keeps_its_state_and_channel(registry):
    deploy = registry.api("GET", "/packages/team/deploy")
    assert {row["version"]: (row["state"], row["state_reason"]) for row in deploy["versions"]} == {
        "1.0.0": ("published", ""),
        "1.1.0": ("yanked", "It skips a step"),
        "1.2.0": ("blocked", "It uploads .env"),
        "1.3.0": ("pending", ""),
        "1.4.0": ("rejected", "Not like this"),
        "2.0.0-beta.1": ("published", ""),
    }
    assert deploy["channels"] == {"beta": "2.0.0-beta.1"}


def test_tokens_keep_their_owners_and_limits(registry, tokens):
    statuses = {label: registry.request("GET", "/whoami", token).status for label, token in tokens.items()}
    assert statuses == {
        "admin": 200,
        "ada": 200,
        "bob": 200,
        "robot": 200,
        "eve": 401,
        "expired": 401,
        "revoked": 401,
    }
    assert registry.request("POST", "/tokens", tokens["robot"], json={}).status == 403


def test_a_password_still_signs_in(registry):
    ada = Visitor(registry)
    assert ada.submit("/-/login", "/-/login", name="ada", password=PASSWORD).status == 303
    assert "Pay on Fridays." in ada.text("/vault/payroll")


def test_search_finds_words_in_the_released_archives(registry, tokens):
    found = registry.api("GET", "/search?q=fridays", tokens["ada"])["results"]
    assert [hit["package"] for hit in found] == ["vault/payroll"]


def test_every_released_address_gives_the_same_kind_of_page(registry, release):
    admin = Visitor(registry, "admin")
    for address, media_type in recorded_json("pages", release).items():
        response = admin.get(address)
        if response.status in (301, 308):
            response = admin.get(response.headers["Location"].removeprefix(registry.url))
        assert (response.status, response.headers["Content-Type"].partition(";")[0]) == (200, media_type), (
            address
        )


def test_publishing_goes_on_from_the_released_versions(newer_registry, tokens):
    assert newer_registry.skill("team/old-review", "Newer.\n", by=tokens["robot"]) == "1.0.1"
    newest = newer_registry.api("GET", "/audit?limit=1")["events"][0]
    assert (newest["actor"], newest["subject"]) == ("robot", "team/old-review@1.0.1")
    assert newer_registry.upload("team/deploy", version="1.2.0").status == 409


def test_unchanged_content_is_not_published_again(registry, tokens, tmp_path):
    ada = Machine(tmp_path, registry, tokens["ada"])
    for name, edition in (
        ("review", 2),
        ("python", 2),
        ("format", 2),
        ("tester", 1),
        ("docs", 1),
        ("starter", 1),
    ):
        assert publish(ada, name, edition)["status"] == "unchanged", name

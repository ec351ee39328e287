"""The current server goes on from the proposals, move, deletion, webhooks, requirements and uses that were stored."""

import json

import pytest

from tests.released.archives import LISTENER_URL
from tests.released.fixtures import RELEASES, YESTERDAY, recorded_json, released_project, run_sql
from tests.support.machine import Machine
from tests.support.server import Server, skill_text
from tests.support.webhook_listener import Listener

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("release", RELEASES[1:], indirect=True)]


def test_a_revised_proposal_is_approved_and_its_webhook_hears_only_that(release, tokens, storage):
    folder, settings = storage
    with Listener() as listener:
        listener.secret = recorded_json("webhook", release)["secret"]
        address = f"http://127.0.0.1:{listener.port}"
        run_sql(folder, settings, f"UPDATE webhook SET url = replace(url, '{LISTENER_URL}', '{address}')")
        with Server(folder, **settings) as server:
            server.api("DELETE", "/webhooks/2")  # it signs with another secret
            own = {row["package"]: row for row in server.api("GET", "/proposals", tokens["bob"])["reviews"]}
            assert {package: row["state"] for package, row in own.items()} == {
                "lab/revised": "pending",
                "lab/rejected": "rejected",
                "lab/withdrawn": "withdrawn",
                "lab/pending": "pending",
            }
            revised = own["lab/revised"]
            server.api("POST", f"/packages/lab/revised/{revised['version']}/approve", tokens["ada"])
            history = server.api("GET", f"/proposals/{revised['proposal']}/review")["history"]
            actions = ["proposed", "commented", "rejected", "revised", "approved"]
            assert [step["action"] for step in history] == actions
            listener.wait_for("version.approved", package="lab/revised")
            assert listener.types() == ["version.approved"]

            new = server.upload("shop/fresh", token=tokens["bob"], propose=True).json()["proposal"]
            assert new > max(row["proposal"] for row in own.values())


def test_uses_are_kept_and_counted_once_and_projects_keep_their_standing(release, tokens, storage, tmp_path):
    folder, settings = storage
    with Server(folder, **settings) as server:
        assert server.api("GET", "/packages/platform/lint/uses")["uses"] == 2
        admin = Machine(tmp_path / "admin", server)
        assert admin("usage", "--missing", "--json").json["missing"] == []
        admin("require", "shop/security", "--exempt", "shop-legacy", "--undo")
        missing = admin("usage", "--missing", "--json").json["missing"]
        assert [(row["project"], row["state"]) for row in missing] == [("shop-legacy", "missing")]

        ada = released_project(Machine(tmp_path / "ada"), server, "sources", release)
        log = ada.read(f".skillsync/uses-v1/{YESTERDAY}.jsonl")
        ids = [json.loads(line)[2] for line in log.strip().splitlines()]
        used = {"package": "shop/lint", "day": YESTERDAY, "ids": ids}
        server.api("PUT", "/usage", tokens["ada"], project="other", locked={}, uses=[used])
        assert server.api("GET", "/packages/platform/lint/uses")["uses"] == 3


@pytest.mark.parametrize(
    ("package", "body", "code"),
    [("shop/lint", "New.\n", "moved"), ("shop/leak", "The key is under the mat.\n", "deleted-content")],
)
def test_an_old_name_and_deleted_content_are_still_refused(registry, package, body, code):
    files = {"SKILL.md": skill_text(package.removeprefix("shop/"), body)}
    assert registry.upload(package, files).json()["code"] == code

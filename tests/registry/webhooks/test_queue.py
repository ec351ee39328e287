"""The stored queue of deliveries, on a real database with a clock of the test's own. Nothing is sent."""

import json
from contextlib import contextmanager
from datetime import timedelta

import pytest
from sqlmodel import delete, select, update

from skillsync_registry import changes
from skillsync_registry.access import SERVER, Viewer
from skillsync_registry.accounts.members import set_member
from skillsync_registry.accounts.namespaces import create_namespace
from skillsync_registry.accounts.users import add_user
from skillsync_registry.changes import ChangeKind
from skillsync_registry.maintenance.backup import back_up, restore
from skillsync_registry.settings import Settings
from skillsync_registry.storage.blobs import Blobs
from skillsync_registry.storage.database import Database
from skillsync_registry.storage.tables import Delivery, Member, User, now
from skillsync_registry.webhooks import deliveries, subscriptions
from skillsync_registry.webhooks.posting import Outcome
from skillsync_schemas.api import NewNamespace, NewUser, NewWebhook, Role
from skillsync_schemas.errors import Conflict

ADA = Viewer("ada", roles={"team": Role.OWNER})
BOSS = Viewer("boss", admin=True)
ACCEPTED = Outcome("HTTP 200", 200)
BROKEN = Outcome("HTTP 500", 500)


class Queue:
    def __init__(self, folder, backend):
        self.settings = Settings(data=folder, database_url=backend().get("SKILLSYNC_DATABASE_URL"))
        self.database = Database.of(self.settings)
        self.time = now() + timedelta(minutes=1)

    def run(self, function, *arguments, **options):
        with self.database.write() as session:
            return function(session, *arguments, **options)

    def add(self, viewer=ADA, namespace="team", path="a"):
        new = NewWebhook(url=f"https://hooks.invalid/{path}", namespace=namespace)
        return self.run(subscriptions.add_webhook, viewer, new, "https://skills.invalid").id

    def change(self, *versions, package="team/x", kind=ChangeKind.VERSION_PUBLISHED, reason=""):
        with self.database.write() as session:
            for version in versions:
                changes.record(session, kind, package=package, version=version, actor="ada", reason=reason)
        self.run(deliveries.queue_changes, self.time)

    def claim(self, webhook=1):
        return self.run(deliveries.claim, self.settings, webhook, self.time)

    def send(self, outcome=ACCEPTED, webhook=1):
        """Claim the next delivery and record this outcome. Returns its `data`, or None if nothing is due."""
        if attempt := self.claim(webhook):
            self.run(deliveries.record_outcome, attempt, outcome, self.time)
            return json.loads(attempt.body)["data"]
        return None

    def listed(self):
        return self.run(subscriptions.list_webhooks, BOSS, self.settings)[0]


@contextmanager
def empty_queue(folder, backend):
    folder.mkdir()
    queue = Queue(folder, backend)
    yield queue
    queue.database.engine.dispose()


@pytest.fixture
def queue(tmp_path, backend):
    with empty_queue(tmp_path / "data", backend) as queue:
        queue.database.migrate()
        with queue.database.write() as session:
            add_user(session, SERVER, NewUser(name="boss", admin=True))
            add_user(session, SERVER, NewUser(name="ada"))
            create_namespace(session, BOSS, NewNamespace(name="team"))
            set_member(session, BOSS, "team", "ada", Role.OWNER)
        queue.add()
        yield queue


def test_a_webhook_hears_its_own_namespace_from_when_it_was_added(queue):
    queue.change("1.0.0")
    everything = queue.add(BOSS, None)
    queue.change("2.0.0", package="secret/x")
    queue.change("3.0.0")
    assert [each["version"] for each in iter(queue.send, None)] == ["1.0.0", "3.0.0"]
    assert [each["version"] for each in iter(lambda: queue.send(webhook=everything), None)] == [
        "2.0.0",
        "3.0.0",
    ]
    assert not queue.run(deliveries.is_behind)


def test_retries_back_off_and_then_stop(queue):
    queue.change("1.0.0")
    for delay in deliveries.RETRY_DELAYS:
        assert queue.send(BROKEN)
        queue.time += delay * (1 - deliveries.JITTER) - timedelta(seconds=1)
        assert queue.run(deliveries.due_webhooks, queue.time) == []
        queue.time += delay * deliveries.JITTER + timedelta(seconds=1)
        assert queue.run(deliveries.due_webhooks, queue.time) == [1]
    assert queue.send(BROKEN)
    assert queue.listed().deliveries[0].outcome == "failed after 8 attempts (HTTP 500)"

    queue.change("2.0.0", "3.0.0")
    queue.time += timedelta(minutes=1)
    assert queue.send(Outcome("HTTP 200", 200))["version"] == "2.0.0"
    queue.time += timedelta(minutes=1)
    assert queue.send(Outcome("HTTP 429", 429, retry_after=10**30))["version"] == "3.0.0"
    queue.time += timedelta(minutes=59)
    assert not queue.send()
    queue.time += timedelta(minutes=1)
    assert queue.send()["version"] == "3.0.0"


def test_a_receiver_that_is_gone_is_sent_nothing_more(queue):
    queue.change("1.0.0", "2.0.0")
    assert queue.send(Outcome("HTTP 410", 410))
    queue.time += timedelta(days=1)
    assert not queue.send()
    assert "answered 410" in queue.listed().paused


def test_one_process_has_a_delivery_until_its_claim_runs_out(queue):
    queue.change("1.0.0", "2.0.0")
    first = queue.claim()
    assert not queue.claim()
    queue.time += deliveries.CLAIM_LASTS
    second = queue.claim()
    assert second.headers["webhook-id"] == first.headers["webhook-id"]
    queue.run(deliveries.record_outcome, second, ACCEPTED, queue.time)
    queue.run(deliveries.record_outcome, first, BROKEN, queue.time)
    assert [each.state for each in queue.listed().deliveries] == ["pending", "delivered"]

    under_way = queue.claim()
    queue.run(subscriptions.remove_webhook, ADA, 1)
    queue.run(deliveries.record_outcome, under_way, BROKEN, queue.time)
    assert queue.run(deliveries.due_webhooks, queue.time + timedelta(days=1)) == []


@pytest.mark.parametrize(
    ("loss", "why"),
    [
        (delete(Member).filter_by(account="ada"), "is no longer an owner of team"),
        (update(User).filter_by(name="ada").values(disabled=True), "is disabled"),
    ],
)
def test_nothing_is_sent_for_a_creator_who_has_lost_the_right(queue, loss, why):
    queue.change("1.0.0")
    queue.run(lambda session: session.exec(loss))
    assert not queue.send()
    assert queue.listed().paused == f"ada, who added it, {why}"
    assert queue.listed().deliveries[0].outcome == f"failed (not sent: ada, who added it, {why})"

    queue.run(lambda session: session.exec(update(User).values(disabled=False)))
    queue.run(set_member, BOSS, "team", "ada", Role.OWNER)
    queue.change("2.0.0")
    assert [each["version"] for each in iter(queue.send, None)] == ["2.0.0"]


def test_the_queue_and_the_number_of_webhooks_are_bounded(queue):
    queue.change(*(f"1.0.{patch}" for patch in range(deliveries.KEPT_PER_WEBHOOK + 5)))
    queue.time += deliveries.MAX_AGE
    assert not queue.send()
    results = queue.run(lambda session: session.exec(select(Delivery.result)).all())
    assert results == ["not sent within 7 days"] * deliveries.KEPT_PER_WEBHOOK

    for number in range(subscriptions.MAX_PER_NAMESPACE - 1):
        queue.add(path=number)
    with pytest.raises(Conflict, match="which is the limit"):
        queue.add(path="one-more")


def test_a_restored_registry_sends_what_was_waiting_and_nothing_else(queue, tmp_path, backend):
    queue.change("1.0.0", "2.0.0")
    queue.send()
    back_up(queue.database, Blobs(queue.settings), tmp_path / "backup.tar")
    with empty_queue(tmp_path / "restored", backend) as restored:
        restore(restored.database, Blobs(restored.settings), tmp_path / "backup.tar")
        restored.time = queue.time
        attempt = restored.claim()
        assert attempt == queue.claim()
        restored.run(deliveries.record_outcome, attempt, ACCEPTED, restored.time)
        restored.change("3.0.0")
        assert [each["version"] for each in iter(restored.send, None)] == ["3.0.0"]
        assert restored.add(path="b") == 2

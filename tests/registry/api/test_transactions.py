"""A request's one transaction, and the feed of changes that is written in it."""

from pathlib import Path

import pytest

import skillsync_registry
import skillsync_web
from skillsync_core.authoring.draft import AuthoredFiles, build_draft
from skillsync_registry import changes
from skillsync_registry.access import SERVER, Viewer
from skillsync_registry.accounts.namespaces import create_namespace, list_namespaces
from skillsync_registry.accounts.users import add_user
from skillsync_registry.changes import ChangeKind
from skillsync_registry.packages.lifecycle import change_state
from skillsync_registry.packages.publishing import prepare, publish
from skillsync_registry.registry import Registry
from skillsync_registry.settings import Settings
from skillsync_schemas.api import NewNamespace, NewUser, PublishOptions
from skillsync_schemas.errors import Conflict
from tests.support.server import as_files, skill_text

ADA = Viewer("ada", admin=True)


@pytest.fixture
def registry(tmp_path):
    registry = Registry(Settings(data=tmp_path))
    registry.transact(add_user, SERVER, NewUser(name="ada", admin=True))
    yield registry
    registry.database.engine.dispose()


def publish_demo(registry, **options):
    package = build_draft(AuthoredFiles("demo", as_files({"SKILL.md": skill_text("demo")})), "team").package
    submission = prepare(package, PublishOptions(version="1.0.0", **options))
    return registry.transact(publish, registry.blobs, ADA, submission)


def feed(registry):
    with registry.database.read() as session:
        recorded = changes.between(session, 0, changes.latest_id(session))
        return [(each.kind, each.namespace, each.package, each.version) for each in recorded]


def test_the_feed_has_each_change_in_order(registry):
    publish_demo(registry)
    registry.transact(change_state, ADA, "team/demo", "1.0.0", "block", "harmful")
    assert feed(registry) == [
        (ChangeKind.NAMESPACE_CREATED, "team", None, None),
        (ChangeKind.VERSION_PUBLISHED, "team", "team/demo", "1.0.0"),
        (ChangeKind.VERSION_BLOCKED, "team", "team/demo", "1.0.0"),
    ]


def test_a_failed_transaction_and_a_dry_run_leave_nothing(registry):
    def create_twice(session):
        for _ in range(2):
            create_namespace(session, ADA, NewNamespace(name="team"))

    with pytest.raises(Conflict):
        registry.transact(create_twice)
    assert publish_demo(registry, dry_run=True).status == "published"
    assert feed(registry) == []
    with registry.database.read() as session:
        assert list_namespaces(session, ADA) == []


@pytest.mark.parametrize(("seen", "latest"), [(None, 0), (5, 4), (0, changes.MAX_REPLAYED + 1)])
def test_a_follower_that_is_new_ahead_or_far_behind_starts_afresh(registry, seen, latest):
    with registry.database.read() as session:
        assert changes.between(session, seen, latest) is None


def test_no_route_opens_a_write_transaction_itself():
    for folder in (Path(skillsync_registry.__file__).with_name("api"), Path(skillsync_web.__file__).parent):
        assert [path.name for path in folder.rglob("*.py") if b"database.write(" in path.read_bytes()] == []

"""Who may see and do what, decided by plain functions over a database in memory."""

from datetime import timedelta

import pytest
from sqlmodel import Session, create_engine

from skillsync_registry.access import (
    ANONYMOUS,
    Viewer,
    get_namespace,
    require_admin,
    require_role,
    visible_namespaces,
)
from skillsync_registry.packages.notices import find_notices
from skillsync_registry.packages.reading import releases
from skillsync_registry.storage.tables import Listing, Namespace, Release, metadata, now
from skillsync_schemas.api import Role, VersionState, Visibility
from skillsync_schemas.errors import Forbidden, NotFound, Unauthorized

pytestmark = pytest.mark.quick

EVERYWHERE = {"public", "internal", "private"}
# A viewer, the namespaces that they see, and those in which they also see pending and rejected versions.
VIEWERS = {
    "anonymous": (ANONYMOUS, {"public"}, set()),
    "signed in": (Viewer("sam"), {"public", "internal"}, set()),
    "publisher": (Viewer("pat", roles={"private": Role.PUBLISHER}), EVERYWHERE, set()),
    "reviewer": (Viewer("rae", roles={"private": Role.REVIEWER}), EVERYWHERE, {"private"}),
    "author without a role": (Viewer("author"), {"public", "internal"}, {"public", "internal"}),
    "author, scoped": (Viewer("author", namespaces=["internal"]), {"public", "internal"}, {"internal"}),
    "owner, scoped elsewhere": (
        Viewer("oli", roles={"private": Role.OWNER}, namespaces=["public"]),
        {"public"},
        set(),
    ),
    "administrator": (Viewer("ada", admin=True), EVERYWHERE, EVERYWHERE),
    "administrator, scoped": (
        Viewer("ada", admin=True, namespaces=["private"]),
        {"public", "private"},
        {"private"},
    ),
}


@pytest.fixture(scope="module")
def session():
    """A namespace named after each visibility, whose package has a version named after each state."""
    engine = create_engine("sqlite://")
    metadata.create_all(engine)
    content = {
        "kind": "skill",
        "description": "",
        "tags": [],
        "dependencies": {},
        "digest": "",
        "archive_digest": "",
        "size": 0,
    }
    with Session(engine) as session:
        for name in Visibility:
            package = f"{name}/demo"
            session.add(Namespace(name=name, visibility=name))
            session.add(Listing(name=package, namespace=name))
            for state in VersionState:
                session.add(
                    Release(
                        package=package,
                        version=f"1.0.0-{state}",
                        state=state,
                        published_by="author",
                        deleted_from="published" if state == "deleted" else None,
                        **content,
                    )
                )
        session.commit()
        yield session
    engine.dispose()


@pytest.mark.parametrize("who", VIEWERS)
def test_each_viewer_sees_exactly_their_namespaces_and_versions(session, who):
    viewer, namespaces, with_proposals = VIEWERS[who]
    expected = {
        (f"{name}/demo", f"1.0.0-{state}")
        for name in namespaces
        for state in ("published", "yanked", "blocked", "deleted")
    }
    expected |= {
        (f"{name}/demo", f"1.0.0-{state}") for name in with_proposals for state in ("pending", "rejected")
    }
    assert set(session.exec(visible_namespaces(viewer))) == namespaces
    assert {(each.package, each.version) for each in session.exec(releases(viewer))} == expected

    # A check's query is built once and shared between viewers, and must still follow the same rule.
    pins = {(f"{name}/demo", f"1.0.0-{state}") for name in Visibility for state in VersionState}
    notices = find_notices(session, viewer, pins).notices
    assert {(each.package, each.version) for each in notices if each.state == "missing"} == pins - expected


def test_a_role_includes_the_lower_ones_in_its_own_namespace_only():
    viewer = Viewer("rae", roles={"team": Role.REVIEWER})
    assert [role for role in Role if viewer.has_role("team", role)] == ["reader", "publisher", "reviewer"]
    assert not viewer.has_role("other", Role.READER)


@pytest.mark.parametrize(
    ("viewer", "error"),
    [
        (ANONYMOUS, Unauthorized),
        (Viewer("sam"), NotFound),
        (Viewer("ray", roles={"private": Role.READER}), Forbidden),
        (Viewer("oli", roles={"private": Role.OWNER}, actions=["read"]), Forbidden),
        (Viewer("ada", admin=True, namespaces=["public"]), NotFound),
    ],
)
def test_publishing_is_refused_without_the_role_and_the_scope(session, viewer, error):
    with pytest.raises(error):
        require_role(session, viewer, "private", Role.PUBLISHER)


def test_publishing_is_allowed_with_the_role_and_the_scope(session):
    viewer = Viewer("pat", roles={"private": Role.PUBLISHER}, actions=["publish"], namespaces=["private"])
    assert require_role(session, viewer, "private", Role.PUBLISHER).name == "private"


def test_a_hidden_namespace_is_refused_like_one_that_does_not_exist(session):
    messages = set()
    for name in ("private", "absent"):
        with pytest.raises(NotFound) as refusal:
            get_namespace(session, Viewer("sam"), name)
        messages.add(refusal.value.message.replace(name, "NAME"))
    assert len(messages) == 1


@pytest.mark.parametrize(
    "viewer",
    [
        Viewer("sam"),
        Viewer("ada", admin=True, actions=["publish"]),
        Viewer("ada", admin=True, namespaces=["team"]),
    ],
)
def test_managing_the_registry_needs_an_administrator_whose_token_allows_it(viewer):
    with pytest.raises(Forbidden):
        require_admin(viewer, "add a user")


@pytest.mark.parametrize("end", ["expires_at", "suspended_at"])
def test_a_token_stops_at_the_moment_that_it_expires_or_is_suspended(end):
    moment = now()
    viewer = Viewer("sam", **{end: moment})
    assert viewer.is_valid_at(moment - timedelta(seconds=1))
    assert not viewer.is_valid_at(moment)

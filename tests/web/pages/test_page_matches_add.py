"""The catalog's list of what a command installs is what the client's own `add` locks, on random registries."""

import hashlib
import random
from collections import Counter

import pytest
from sqlmodel import Session, create_engine, delete

from skillsync.client.connection import Connection
from skillsync.project import changes, requiring
from skillsync.project.add import AddOptions, add_packages
from skillsync.project.workspace import Workspace
from skillsync.scope import Scope
from skillsync.sources.registry import RegistrySource
from skillsync_registry.access import ANONYMOUS
from skillsync_registry.packages import installs, reading
from skillsync_registry.storage.tables import Channel, Listing, Namespace, Release, metadata
from skillsync_schemas import versions
from skillsync_schemas.errors import Conflict, NotFound
from tests.support.dependency_shapes import random_graph
from tests.support.server import home_variables

pytestmark = pytest.mark.slow

NAMES = ["team/a", "team/b", "team/c", "team/d", "other/e", "secret/f"]
GRAPHS = 40


@pytest.fixture
def session():
    engine = create_engine("sqlite://")
    metadata.create_all(engine)
    with Session(engine) as session:
        for name, visibility in {"team": "public", "other": "public", "secret": "private"}.items():
            session.add(Namespace(name=name, visibility=visibility))
        yield session
    engine.dispose()


@pytest.fixture
def add(session, tmp_path, monkeypatch):
    """Runs `add` in an empty project, with the index in place of a request. Gives its files, or None if it fails."""
    for name, value in home_variables(tmp_path / "home").items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(
        RegistrySource,
        "versions",
        lambda _, names, spaces: reading.build_index(session, ANONYMOUS, names, spaces),
    )
    monkeypatch.setattr(requiring, "fetch_required", lambda _: [])

    def run(spec):
        workspace = Workspace(Scope(tmp_path), Connection(), {})
        changes.start(workspace, registry="https://registry.invalid")
        try:
            add_packages(workspace, [spec], AddOptions())
        except (Conflict, NotFound):
            return None
        return workspace.shared

    return run


def fill(session, chance):
    """Store a random registry. Returns each version of it that has a command, with what the command asks for."""
    for table in (Channel, Release, Listing):
        session.exec(delete(table))
    pages = []
    for name, graph in random_graph(chance, NAMES).items():
        releases = [
            Release(
                package=name,
                version=version,
                state=state,
                dependencies=needs,
                digest="sha256:" + hashlib.sha256(f"{name} {version}".encode()).hexdigest(),
                archive_digest="",
                size=0,
                kind="skill",
                description="",
                tags=[],
                published_by="author",
            )
            for version, (state, needs) in graph.items()
        ]
        published = [release for release in releases if release.state == "published"]
        latest = versions.latest(release.version for release in published)
        session.add_all([Listing(name=name, namespace=name.partition("/")[0], version=latest), *releases])
        if published and not name.startswith("secret/"):
            stable = chance.choice(published)
            session.add(Channel(package=name, name="stable", version=stable.version))
            pages += [(each, "" if each.version == latest else each.version) for each in published]
            pages.append((stable, "stable"))
    session.flush()
    return pages


def test_a_package_page_lists_what_add_installs(session, add):
    seen = Counter()
    for seed in range(GRAPHS):
        chance = random.Random(seed)
        pages = fill(session, chance)
        for release, requirement in chance.sample(pages, min(len(pages), 8)):
            page = installs.of_package(session, ANONYMOUS, release, requirement)
            files = add(f"{release.package}@{requirement}".rstrip("@"))
            locked = {(each.name, each.version) for each in files.lock.packages} if files else set()
            assert {(each.package, each.version) for each in page.releases} == locked, seed
            assert bool(page.obstacle) == ((release.package, release.version) not in locked), seed
            assert "secret" not in page.obstacle and "hidden-package" not in page.obstacle, seed
            seen.update(
                several=len(locked) > 2,
                fails=not locked,
                older=bool(locked and page.obstacle),
                hidden="may not see" in page.obstacle,
            )
    assert min(seen.values()) >= 5, seen


def test_a_namespace_page_lists_what_its_wildcard_installs(session, add):
    seen = Counter()
    for seed in range(2 * GRAPHS):
        fill(session, random.Random(seed))
        page = installs.of_namespace(session, ANONYMOUS, "team")
        files = add("team/*")
        assert page.packages == (
            {each.name: each.version for each in files.lock.packages} if files else {}
        ), seed
        if files:
            assert page.left_out.keys() == files.left_out.keys(), seed
        seen.update(works=bool(files), partly=bool(files and page.left_out), fails=not files)
    assert min(seen.values()) >= 3, seen

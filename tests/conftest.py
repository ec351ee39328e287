"""The options of a test run, and the fixtures that every folder shares."""

import gc
import os
import re

import pytest
from hypothesis import HealthCheck, settings

from tests.support import corpus as corpus_files
from tests.support.machine import Machine
from tests.support.server import Server, home_variables, unique
from tests.support.tools import need

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
Server.forks = hasattr(os, "fork")
pytest_plugins = ["tests.support.repositories", "tests.support.shelves"]
MARKERS_OF_FIXTURES = {
    "browser": "browser",
    **dict.fromkeys(("postgres", "s3", "forge", "issuer"), "services"),
}


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="run the servers on PostgreSQL, with Tantivy")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, because a test often waits for a server or a timeout."""
    return os.cpu_count() + 1


def pytest_ignore_collect(collection_path, config):
    """`-m NAME` imports only the files that use that marker. The others take long, or need what Windows lacks."""
    marker = config.getoption("markexpr")
    if not marker.isidentifier() or marker in MARKERS_OF_FIXTURES.values():
        return None
    files = collection_path.rglob("test_*.py") if collection_path.is_dir() else [collection_path]
    return not any(f"mark.{marker}".encode() in file.read_bytes() for file in files) or None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("--postgres"):  # it changes nothing for the other tests
        items[:] = [item for item in items if "backend" in item.fixturenames]
    for item in items:
        assert not (item.get_closest_marker("quick") and "server" in item.fixturenames), (
            f"{item.nodeid} is not quick"
        )
        for fixture in MARKERS_OF_FIXTURES.keys() & item.fixturenames:
            item.add_marker(MARKERS_OF_FIXTURES[fixture])


def pytest_collection_finish():
    gc.freeze()  # each full collection would otherwise take a second over the imported modules


@pytest.fixture(scope="session", autouse=True)
def own_windows_profile(tmp_path_factory):
    """Keeps the code that tests call in their own process out of the real user's profile."""
    with pytest.MonkeyPatch.context() as patch:
        if os.name == "nt":
            for name, value in home_variables(tmp_path_factory.mktemp("profile")).items():
                patch.setenv(name, value)
        yield


@pytest.fixture(scope="session")
def postgres():
    from tests.support import services

    need(services.find("initdb"), "PostgreSQL is not here; run `make .tools/servers`")
    with services.Postgres() as running:
        yield running


@pytest.fixture(scope="session")
def s3():
    from tests.support import services

    need(services.find("weed"), "SeaweedFS is not here; run `make .tools/servers`")
    with services.S3() as running:
        yield running


@pytest.fixture(scope="session")
def backend(request):
    """Makes the settings of a new server."""
    if not request.config.getoption("--postgres"):
        return dict
    postgres = request.getfixturevalue("postgres")
    return lambda: postgres.settings() | {"SKILLSYNC_SEARCH": "tantivy"}


@pytest.fixture(scope="session")
def server(tmp_path_factory, backend):
    """Shared by the tests, each of which keeps to its own namespaces."""
    with Server(tmp_path_factory.mktemp("server"), **backend()) as running:
        yield running
    assert not re.search("Traceback|Warning", running.log.read_text())


@pytest.fixture(scope="session")
def partner(tmp_path_factory):
    """A second registry."""
    with Server(tmp_path_factory.mktemp("partner")) as running:
        yield running


@pytest.fixture
def ns():
    return unique("ns")


@pytest.fixture
def cli(tmp_path, server):
    return Machine(tmp_path / "one", server)


@pytest.fixture
def other(tmp_path, server):
    return Machine(tmp_path / "two", server)


@pytest.fixture
def real_processes(monkeypatch):
    """Starts a new Python for each command, for tests of what a process gets from its system."""
    monkeypatch.setattr(Machine, "starts_processes", True)


@pytest.fixture(scope="session")
def forge():
    from tests.support import forge
    from tests.support.tools import need

    need((forge.PROGRAMS / "gitea").exists(), "Gitea is not here; run `make .tools/forge`")
    with forge.Forge() as running:
        yield running


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    if not corpus_files.CORPUS.is_dir():
        pytest.skip("the corpus is not here; set SKILLSYNC_CORPUS")
    folder = tmp_path_factory.mktemp("corpus")
    return lambda name: corpus_files.unpack(name, folder)

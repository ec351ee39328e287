from contextlib import ExitStack
from functools import cache

import pytest

from tests.released.fixtures import (  # noqa: F401
    RELEASES,
    recorded_json,
    released_server,
    released_storage,
    restored_storage,
)
from tests.released.packages import publish
from tests.support.machine import Machine
from tests.support.server import Server


@pytest.fixture(scope="module", params=RELEASES)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def tokens(release):
    return recorded_json("tokens", release)


@pytest.fixture(scope="session")
def servers():
    with ExitStack() as running:
        yield running


@pytest.fixture(scope="session")
def registries(tmp_path_factory, servers):
    @cache
    def start(release):
        return servers.enter_context(Server(released_storage(tmp_path_factory.mktemp("released"), release)))

    return start


@pytest.fixture(scope="session")
def newer_registries(tmp_path_factory, servers):
    @cache
    def start(release):
        folder = released_storage(tmp_path_factory.mktemp("newer"), release)
        server = servers.enter_context(Server(folder))
        for webhook in server.api("GET", "/webhooks")["webhooks"]:  # their receiver is gone
            server.api("DELETE", f"/webhooks/{webhook['id']}")
        publisher = Machine(folder / "publisher", server, recorded_json("tokens", release)["robot"])
        for name in ("review", "python", "agreements", "docs", "format"):
            publish(publisher, name, 3)
        return server

    return start


@pytest.fixture
def registry(registries, release):
    """Shared by the tests that publish nothing, and do not depend on counts or on the audit log's length."""
    return registries(release)


@pytest.fixture
def newer_registry(newer_registries, release):
    """It has a third edition of what ada edited. Shared by tests that each change what no other one reads."""
    return newer_registries(release)


@pytest.fixture(
    params=[
        "data folder",
        "backup on SQLite",
        pytest.param("backup on PostgreSQL", marks=pytest.mark.services),
    ]
)
def storage(request, tmp_path, release):
    """The folder and the settings for a server on the release's registry, in each way that it can be opened."""
    folder = tmp_path / "storage"
    settings = request.getfixturevalue("postgres").settings() if "PostgreSQL" in request.param else {}
    if request.param == "data folder":
        released_storage(folder, release)
    else:
        assert restored_storage(folder, release, settings)["damaged"] == []
    return folder, settings

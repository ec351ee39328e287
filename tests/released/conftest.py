import pytest

from tests.released.fixtures import (  # noqa: F401
    RELEASES,
    recorded_json,
    released_server,
    released_storage,
    restored_storage,
)
from tests.support.server import Server


@pytest.fixture(scope="module", params=RELEASES)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def tokens(release):
    return recorded_json("tokens", release)


@pytest.fixture(scope="module")
def registry(tmp_path_factory, release):
    """Shared by a module's tests that publish nothing, and do not depend on counts or on the audit log's length."""
    with Server(released_storage(tmp_path_factory.mktemp("released"), release)) as server:
        yield server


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

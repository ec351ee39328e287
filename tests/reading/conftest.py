import pytest

from tests.sources.conftest import alone, clone, upstream  # noqa: F401


@pytest.fixture
def repo(cli):
    """A machine that is signed in, with a git repository as its project."""
    cli.git("init")
    return cli

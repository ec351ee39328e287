import pytest

from tests.support.company import Company


@pytest.fixture
def rule(server, ns):
    server.rule(f"{ns}/security", "Never log a secret.\n", "1.0.0")
    return f"{ns}/security"


@pytest.fixture
def company(cli, other, ns):
    return Company(cli, other, ns)

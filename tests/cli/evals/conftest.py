import pytest

import skillsync.evals.evaluation
import skillsync.evals.improving  # noqa: F401 (loaded once here, instead of in every fork)
from skillsync.evals import budget
from tests.support.model_server import ModelServer
from tests.support.server import skill_text
from tests.support.suites import suite_file


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(budget, "RETRY_SECONDS", (0, 0))
    running = ModelServer()
    yield running
    running.stop()


@pytest.fixture
def skill(cli):
    def write(body, *cases, files=None):
        files = {"SKILL.md": skill_text("demo", body), **suite_file(*cases), **(files or {})}
        cli.write({f"demo/{path}": data for path, data in files.items()})

    return write

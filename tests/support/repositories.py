"""Fixtures for git repositories: a user's own, a colleague's clone, and someone else's with skills in it."""

import shutil

import pytest

from tests.support.machine import Machine, write
from tests.support.server import skill_text


@pytest.fixture
def alone(tmp_path):
    """A machine that knows no registry, in a new git repository."""
    machine = Machine(tmp_path / "alone")
    if shutil.which("git"):
        machine.git("init")
    else:
        (machine.project / ".git").mkdir()
    return machine


@pytest.fixture
def repo(cli):
    """A machine that is signed in, with a git repository as its project."""
    cli.git("init")
    return cli


class Upstream:
    """Someone else's git repository of skills."""

    def __init__(self, folder):
        self.machine = Machine(folder)
        self.folder = self.machine.project / "vendor/skills"
        self.folder.mkdir(parents=True)
        self.url = self.folder.as_uri()
        self.git("init")

    def git(self, *arguments):
        return self.machine.git(*arguments, cwd=self.folder).strip()

    def commit(self, files=None, **skills):
        write(
            self.folder, {f"skills/{name}/SKILL.md": skill_text(name, text) for name, text in skills.items()}
        )
        write(self.folder, files or {})
        self.machine.commit(cwd=self.folder)
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def upstream(tmp_path):
    repository = Upstream(tmp_path / "upstream")
    repository.commit({"README.md": "About", "docs/guide.md": "No rule"}, pdf="first\n", xlsx="sheets\n")
    return repository


@pytest.fixture
def second_upstream(tmp_path):
    return Upstream(tmp_path / "second-upstream")


@pytest.fixture
def clone(tmp_path):
    """Commits a machine's project, and gives a colleague's machine with a clone of it."""

    def make(machine, server=None):
        machine.git("init")
        machine.git("add", "-A")
        machine.git("commit", "--allow-empty", "-m", "work")
        colleague = Machine(tmp_path / f"colleague-{len(list(tmp_path.iterdir()))}", server)
        colleague.git("clone", machine.project, ".")
        return colleague

    return make

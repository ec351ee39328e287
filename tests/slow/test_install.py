"""The distribution as users get it: in a fresh environment, far from the checkout. It needs a package index."""

import subprocess
import sys

import pytest

from tests.support.corpus import ROOT
from tests.support.machine import Machine
from tests.support.server import Server

pytestmark = pytest.mark.install


def wheel(folder):
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", ROOT], cwd=folder, check=True
    )
    return next(folder.glob("skillsync-*.whl"))


@pytest.mark.parametrize("source", [wheel, lambda _: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_a_plain_install_serves_and_pulls(tmp_path, source):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    pip, skillsync = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/skillsync"
    subprocess.run([pip, "install", "--quiet", "-c", ROOT / "constraints.txt", source(tmp_path)], check=True)

    with Server(tmp_path / "server", "--demo", command=[skillsync]) as server:
        machine = Machine(tmp_path / "machine", server, token=None)
        machine.write({"skillsync.toml": '[dependencies]\n"samples/starter" = "*"\n'})
        subprocess.run([skillsync, "pull"], cwd=machine.project, env=machine.env, check=True)
        assert ".claude/skills/pr-review/SKILL.md" in machine.tree()
        assert b"skillsync add samples/pr-review" in server.page("/samples/pr-review").data
        assert server.page("/-/static/site.css").status == 200

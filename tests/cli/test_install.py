"""The distribution as users get it: in a fresh environment, far from the checkout. It needs a package index."""

import html
import re
import subprocess
import sys

import pytest

from tests.support.browser import Visitor
from tests.support.corpus import ROOT
from tests.support.machine import Machine
from tests.support.manual import Reader
from tests.support.recipes import with_only_installers
from tests.support.server import Server

pytestmark = pytest.mark.install


def shell(machine, command, **options):
    return subprocess.Popen(command, shell=True, cwd=machine.project, env=machine.env, text=True, **options)


def wheel(folder):
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", ROOT], cwd=folder, check=True
    )
    return next(folder.glob("skillsync-*.whl"))


@pytest.mark.parametrize("source", [wheel, lambda _: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_a_plain_install_runs_the_tutorial_and_the_demo(tmp_path, source):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    pip, skillsync = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/skillsync"
    subprocess.run([pip, "install", "--quiet", "-c", ROOT / "constraints.txt", source(tmp_path)], check=True)

    with Reader(tmp_path / "tutorial", {"/tmp/shop": tmp_path / "shop"}, skillsync) as reader:
        reader.follow("docs/tutorial.md")

    with Server(tmp_path / "server", "--demo", command=[skillsync]) as server:
        machine = Machine(tmp_path / "machine", server, token=None)
        machine.write({"skillsync.toml": '[dependencies]\n"samples/starter" = "*"\n'})
        subprocess.run([skillsync, "pull"], cwd=machine.project, env=machine.env, check=True)
        assert ".claude/skills/pr-review/SKILL.md" in machine.tree()
        assert b"skillsync add samples/pr-review" in server.page("/samples/pr-review").data
        assert server.page("/-/static/site.css").status == 200
        assert server.api("GET", "/client")["sha256"]


@pytest.mark.parametrize("installer", ["uv", "pipx"])
def test_a_new_colleague_has_the_skills_after_three_commands(tmp_path, cli, server, ns, installer):
    server.skill(f"{ns}/demo")
    cli("add", f"{ns}/demo")
    colleague = with_only_installers(Machine(tmp_path / "colleague"))
    colleague.write({name: cli.read(name) for name in ("skillsync.toml", "skillsync.lock")})
    browser = Visitor(server, server.user()[0])
    shown = re.findall(r'<div class="command"><code>(.*?)</code>', browser.text("/-/get-started"))
    install, login, pull = (
        html.unescape(next(each for each in shown if each.startswith(start)))
        for start in (installer, "skillsync login", "skillsync pull")
    )

    assert shell(colleague, install).wait() == 0
    with shell(colleague, login, stderr=subprocess.PIPE) as waiting:
        asked = re.search(r"/-/device\?code=(\S+)", waiting.stderr.readline())
        browser.submit(asked[0], "/-/device", code=asked[1], answer="approve")
        assert waiting.wait() == 0
    assert shell(colleague, pull).wait() == 0
    assert ".claude/skills/demo/SKILL.md" in colleague.tree()

    environment = (colleague.home / ".local/bin/skillsync").resolve().parents[1]
    files = (path for path in environment.rglob("*") if path.is_file() and not path.is_symlink())
    megabytes = sum(path.stat().st_size for path in files) / 1e6
    print(f"{installer}: {megabytes:.1f} MB")
    assert megabytes <= 45
    with shell(colleague, "skillsync serve", stderr=subprocess.PIPE) as refused:
        assert "repository" in refused.stderr.read()
        assert refused.wait() == 1

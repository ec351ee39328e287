"""Paths as Windows spells them, and what a checkout loses there."""

import os
from contextlib import ExitStack

import platformdirs
import pytest

from skillsync.git.settings import Access
from skillsync.sources.repositories import RepositorySource
from skillsync.sources.trees import Tree
from skillsync_core.reading.gate import Bounds
from skillsync_core.reading.host import Host
from skillsync_core.reading.reader import Reader
from tests.support.machine import Machine, write
from tests.support.server import ADMIN_TOKEN, skill_text
from tests.support.windows import windows_only

pytestmark = [pytest.mark.windows, pytest.mark.usefixtures("real_processes")]

FOLDER = {"ai/skills/demo/SKILL.md": skill_text("demo"), "ai/style.md": "Be brief.\n"}


@windows_only
@pytest.mark.parametrize(
    "typed", [".\\ai", ".\\ai\\skills\\", "ai\\skills", "{}\\ai\\skills", "{}\\AI\\Skills"]
)
def test_a_folder_is_stored_as_every_system_reads_it(tmp_path, typed):
    machine = Machine(tmp_path)
    machine.write(FOLDER)
    machine("add", typed.format(machine.project))
    stored = "ai" if typed == ".\\ai" else "ai/skills"
    assert f'path = "{stored}"' in machine.read("skillsync.toml")
    for name in ("skillsync.toml", "skillsync.lock"):
        assert not set("\\\r") & set(machine.read(name))
    assert machine.read(".claude/skills/demo/SKILL.md") == skill_text("demo")


@windows_only
def test_a_folder_outside_the_project_is_only_for_one_user(tmp_path):
    machine = Machine(tmp_path)
    outside = write(tmp_path / "我的 skills", FOLDER) / "ai"
    machine("init")
    assert "--local" in machine("add", outside, code=1).err
    machine("add", outside, "--local")
    assert f'path = "{outside.as_posix()}"' in machine.read("skillsync.local.toml")
    machine("remove", outside, "--local")
    assert not (machine.project / ".claude").exists()


@windows_only
def test_tests_stay_out_of_the_real_profile(tmp_path, tmp_path_factory, server):
    machine = Machine(tmp_path)
    machine("login", server.url, "--token", ADMIN_TOKEN)
    assert (machine.config / "credentials.json").exists()
    assert platformdirs.user_config_path().is_relative_to(tmp_path_factory.getbasetemp())


CHECKOUT = {"demo/SKILL.md": skill_text("demo"), "demo/tool": "no #! line", "demo/sourced.sh": "#!/bin/sh\n"}
LINUX_DIGEST = "sha256:a225d838b0bedd54a704dce52272aa506db891b6bb3909c4673b04b536d5b572"


def test_real_git_gives_the_recorded_digest(tmp_path):
    machine = Machine(tmp_path)
    machine.git("init")
    machine.write(CHECKOUT)
    machine.git("add", "-A")
    machine.git("update-index", "--chmod=+x", "demo/tool")
    machine.git("commit", "-m", "work")
    with ExitStack() as cleanup:
        tree = (
            RepositorySource(Access(), cleanup, offline=False).snapshot(machine.project.as_uri(), None).tree
        )
        tree.expect(["demo"])
        os.chmod(tree.root / "demo/tool", 0o644)  # as a file system without the bit has it
        (package,) = tree.read("vendor/demo", "demo")
    assert package.content.digest == LINUX_DIGEST


def read_checkout(folder, modes):
    write(folder, CHECKOUT)
    recorded = {folder / name: int(modes.get(name, "100644"), 8) for name in CHECKOUT}
    (package,) = Tree(folder, Reader(Bounds(Host(), folder, recorded)), str).read("vendor/demo", "demo")
    return package.content


def test_a_checkout_without_modes_has_the_digest_that_it_has_on_linux(tmp_path):
    assert read_checkout(tmp_path, {"demo/tool": "100755"}).digest == LINUX_DIGEST


def test_a_link_that_was_checked_out_as_a_file_is_refused_as_on_linux(tmp_path):
    assert "tool is a link" in read_checkout(tmp_path, {"demo/tool": "120000"}).message

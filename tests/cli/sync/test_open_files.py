"""Files that an editor or a virus scanner has open. Python's `open` holds one as they do."""

import os
import threading

import pytest

from skillsync import files
from tests.support.machine import tree
from tests.support.windows import windows_only

pytestmark = [pytest.mark.windows, pytest.mark.usefixtures("real_processes"), windows_only]

ACTIONS = {
    "rename": lambda path: files.rename(path, path.with_name("moved")),
    "replace": lambda path: files.write_atomically(path, b"new"),
    "remove": files.remove_file,
}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "held").write_bytes(b"old")
    return tmp_path / "held"


@pytest.mark.parametrize(
    ("action", "left"), [("rename", {"moved": b"old"}), ("replace", {"held": b"new"}), ("remove", {})]
)
def test_a_file_that_is_open_for_a_moment_is_waited_for(path, action, left):
    threading.Timer(0.3, path.open("rb").close).start()
    ACTIONS[action](path)
    assert tree(path.parent) == left


@pytest.mark.parametrize("action", ACTIONS)
def test_a_file_that_stays_open_is_named_and_kept(path, action):
    with path.open("rb"), pytest.raises(PermissionError, match="another program has it open") as raised:
        ACTIONS[action](path)
    assert raised.value.filename == str(path)
    assert tree(path.parent) == {"held": b"old"}


def test_the_open_file_is_named_when_its_folder_cannot_be_moved(path, monkeypatch):
    real_rename = os.rename

    def rename(source, destination):
        if source.is_dir():  # Windows refuses this, and Wine does not
            raise OSError(0, "Access is denied", str(source), 5)
        real_rename(source, destination)

    monkeypatch.setattr(os, "rename", rename)
    with path.open("rb"), pytest.raises(PermissionError) as raised:
        files.rename(path.parent, path.parent.with_name("moved"))
    assert raised.value.filename == str(path)


def test_an_update_changes_nothing_while_one_of_its_files_is_open(cli, server, ns):
    for text in ("old\n", "new\n"):
        server.skill(f"{ns}/demo", text)
        server.rule(f"{ns}/style", text)
        if text == "old\n":
            cli("add", f"{ns}/*")
    before = cli.tree()
    for name in (".claude/skills/demo/SKILL.md", ".cursor/rules/demo.mdc", "AGENTS.md", "skillsync.lock"):
        with (cli.project / name).open("rb"):
            error = cli("update", code=1).err
        assert f"{cli.project / name}: another program has it open" in error
        assert "nothing is left half done" in error
        assert cli.tree() == before
    cli("update")
    assert cli.read(".claude/skills/demo/SKILL.md").endswith("new\n")
    cli("status", "--check")

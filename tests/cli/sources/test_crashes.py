"""A kill at every write of commands that change folder, git and personal packages."""

import shutil
from itertools import count

import pytest

from tests.support.faults import KILLED, at_write
from tests.support.server import skill_text

SOURCE = ".claude/skills/own/SKILL.md"


@pytest.mark.thorough
@pytest.mark.parametrize("command", [("update",), ("add", "./draft.md", "--local")], ids=" ".join)
def test_a_kill_at_any_write_is_finished_or_undone(alone, upstream, command):
    alone.write({SOURCE: skill_text("own", "one\n2\n3\n4\nold\n"), "draft.md": "A rule of my own.\n"})
    alone("init", "--target", "claude,codex")
    alone("add", ".claude/skills/own")
    alone("add", upstream.url, "--only", "pdf")
    alone.replace(".codex/skills/own/SKILL.md", "one", "mine")
    alone.replace(SOURCE, "old", "new")
    upstream.commit(pdf="second\n")
    before = alone.tree()
    saved = shutil.copytree(alone.project, alone.home / "saved")
    alone(*command)
    after = alone.tree()
    assert after[".codex/skills/own/SKILL.md"].endswith(b"mine\n2\n3\n4\nnew\n")

    for number in count(1):
        shutil.rmtree(alone.project)
        shutil.copytree(saved, alone.project)
        if alone(*command, code=None, before=at_write(number, "kill", alone.project)).code != KILLED:
            break
        assert alone.tree()[SOURCE] == before[SOURCE]
        alone("list")
        assert alone.tree() in (before, after), f"write {number}"
        alone(*command)
        assert alone.tree() == after
    assert number > 15

"""Settling a conflict with a package from git, and leaving a project that has one."""

import pytest


@pytest.mark.parametrize("flags", [[], ["--global"]])
def test_a_git_package_is_resolved_and_ejected(alone, upstream, flags):
    alone("add", upstream.url, "--only", "pdf", *flags)
    skill = (alone.home if flags else alone.project) / ".claude/skills/pdf/SKILL.md"
    skill.write_bytes(skill.read_bytes().replace(b"first", b"mine"))
    upstream.commit(pdf="second\n")
    assert "skillsync resolve" in alone("update", *flags, code=1).err
    alone("resolve", "pdf", "--ours", "--offline", *flags)
    alone("pull", *flags)
    alone("eject", "--yes", "--offline", *flags)
    assert b"mine" in skill.read_bytes()

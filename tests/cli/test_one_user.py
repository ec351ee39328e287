"""A user's work from start to end, on a machine without git."""

import re

import pytest

from tests.support.browser import Visitor
from tests.support.machine import Machine
from tests.support.server import skill_text

pytestmark = [pytest.mark.slow, pytest.mark.windows, pytest.mark.usefixtures("real_processes")]

SKILL, CODEX = ".claude/skills/demo/SKILL.md", ".codex/skills/demo/SKILL.md"
TEXT = "one\n2\n3\n4\n5\n审查\nseven\n"


def log_in(machine, server, user):
    visitor = Visitor(server, user)
    with machine.start("login", server.url) as login:
        try:
            code = re.search(r"approve the code (\S+)\.", login.stderr.readline())[1]
            visitor.submit("/-/account", "/-/device", code=code, answer="approve")
            assert login.wait(120) == 0
        finally:
            login.kill()


def test_a_user_logs_in_adds_pulls_edits_updates_and_publishes(tmp_path, server):
    namespace = server.namespace()
    demo, other = f"{namespace}/demo", f"{namespace}/other"
    server.skill(demo, TEXT)
    server.skill(other)
    machine = Machine(tmp_path / "José 王")
    machine.env["PATH"] = ""
    log_in(machine, server, server.user(publisher=namespace)[0])

    assert machine("add", demo, other).out == f" + {demo} 0.1.0\n + {other} 0.1.0\n"
    (machine.project / CODEX).unlink()
    assert machine("pull").out == f" ~ {demo} 0.1.0 (restored)\n"

    # An edit stays through an update of the package's other files, which needs no merge.
    edited = machine.read(SKILL).replace("one", "mine").replace("\n", "\r\n")
    machine.write({SKILL: edited})
    server.skill(demo, TEXT, files={"notes.md": "Notes\n"})
    assert f"{demo} 0.1.0 → 0.1.1" in machine("update").out
    assert machine.read(SKILL) == edited

    assert machine("publish", demo).out == f" + {demo} 0.1.2\n"
    machine("update")
    assert machine.read(CODEX) == skill_text("demo", TEXT.replace("one", "mine"))
    machine("status", "--check")

    machine.replace(SKILL, "mine", "again")
    server.skill(demo, TEXT.replace("one", "mine").replace("seven", "theirs"))
    server.skill(other, "New.\n")
    result = machine("update")
    assert "your edit was merged" in result.out and "again" in machine.read(SKILL)
    assert f"{other} 0.1.0 → 0.1.1" in result.out
    assert ".skillsync/backups/" in machine("pull", "--force", demo).err
    assert machine.read(SKILL).endswith("theirs\n")


def test_crlf_after_a_scripts_first_line_is_warned_of(cli, ns):
    cli.write(
        {
            "demo/SKILL.md": skill_text("demo").replace("\n", "\r\n"),
            "demo/bad.sh": "#!/bin/sh\r\necho\r\n",
            "demo/good.sh": "#!/bin/sh\necho '\r\n'\n",
            "demo/lib.rs": "#![no_std]\r\n",
        }
    )
    for arguments in (["validate", "demo"], ["publish", "demo", "--namespace", ns]):
        (warning,) = [line for line in cli(*arguments).err.splitlines() if "ends in CRLF" in line]
        assert "bad.sh:1: its #! line ends in CRLF" in warning

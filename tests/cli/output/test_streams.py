"""Pipes, NUL and the console."""

import subprocess
import sys

import pytest

from tests.support.machine import Machine
from tests.support.server import ADMIN_TOKEN, skill_text
from tests.support.windows import windows_only

pytestmark = [pytest.mark.windows, pytest.mark.usefixtures("real_processes")]


def test_piped_output_is_utf8_with_lf(cli, server, ns):
    server.skill(f"{ns}/demo", description="审查代码 → 报告")
    shown = cli("info", f"{ns}/demo").out
    assert "审查代码 → 报告" in shown
    assert "\r" not in shown
    assert "技能 does not exist" in cli("validate", "技能", code=1).err


@windows_only
def test_an_encoding_that_the_user_chose_is_kept(cli):
    assert "\\u6280" in cli("validate", "技", code=1, env={"PYTHONIOENCODING": "ascii"}).err


@windows_only
def test_piped_input_may_start_with_a_byte_order_mark(tmp_path, server):
    machine = Machine(tmp_path)
    assert "Signed in" in machine("login", server.url, "--token", "-", stdin=f"\ufeff{ADMIN_TOKEN}\r\n").err


def test_the_null_device_is_neither_asked_nor_measured(cli):
    cli.write({".kiro/steering/a.md": "A sign of another agent", "ai/demo/SKILL.md": skill_text("demo")})
    nowhere = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    for arguments in (["init"], ["add", "./ai"], ["list"]):
        assert cli.start(*arguments, **nowhere).wait(120) == 0


@windows_only
def test_a_console_is_a_terminal():
    check = (
        "import sys; from skillsync.output.terminal import is_terminal;"
        "sys.exit(not (is_terminal(open('CONIN$', 'rb', 0)) and is_terminal(open('CONOUT$', 'wb', 0))))"
    )
    options = {"stdin": subprocess.DEVNULL, "capture_output": True}
    done = subprocess.run([sys.executable, "-c", check], creationflags=subprocess.CREATE_NO_WINDOW, **options)
    assert done.returncode == 0, done.stderr

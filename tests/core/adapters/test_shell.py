"""The lines for Windows and for subfolders, run by real shells and git."""

import os
import shutil
import subprocess

import pytest

from skillsync_core.adapters.shell import for_windows, started_beside

pytestmark = pytest.mark.quick

TEXT = 'a "b" $HOME `c` %PATH% ^&|<>! \\n “d” 斑马 # https://e/**/*.py'


@pytest.fixture
def subfolder(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "my project/files").mkdir(parents=True)
    (tmp_path / "my project/src").mkdir()
    return tmp_path / "my project/src"


@pytest.mark.parametrize("shell", ["sh", "pwsh"])
def test_the_line_for_windows_keeps_text_input_folder_and_exit_code(subfolder, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not on the PATH")
    line = for_windows(f"printf '%s\\n' '{TEXT}'\ncat; basename \"$PWD\"; exit 2 # the end")
    env = os.environ | {
        "HOME": str(subfolder),
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "POWERSHELL_UPDATECHECK": "Off",
    }
    done = subprocess.run([shell, "-c", line], cwd=subfolder, env=env, input=b"event\n", capture_output=True)
    assert (done.returncode, done.stdout.decode()) == (2, f"{TEXT}\nevent\nsrc\n")


def test_a_program_starts_beside_its_files_with_its_arguments_unchanged(subfolder):
    arguments = started_beside("files", ["sh", "-c", 'basename "$PWD"; printf %s "$0"', TEXT])
    assert subprocess.check_output(arguments, cwd=subfolder).decode() == f"my project\n{TEXT}"

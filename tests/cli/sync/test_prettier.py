"""The real Prettier, over a project with public skills and rules."""

import subprocess
import tarfile

import pytest

from tests.support.corpus import CORPUS, ROOT
from tests.support.machine import Machine
from tests.support.tools import need

PRETTIER = ROOT / ".tools/prettier/node_modules/.bin/prettier"

pytestmark = pytest.mark.agents


def test_prettier_leaves_nothing_that_counts_as_edited(tmp_path):
    need(PRETTIER.exists(), "Prettier is not here; run `make .tools/prettier`")
    if not CORPUS.is_dir():
        pytest.skip("the corpus is not here")
    machine = Machine(tmp_path / "machine")
    with tarfile.open(CORPUS / "team50.tar.xz") as archive:
        archive.extractall(machine.project / "ai", filter="data")
    machine.write(
        {
            "ai/style.mdc": "---\nalwaysApply: true\n---\n* one\n* __two__\n",
            "ai/types.mdc": "---\nglobs: *.ts\n---\n* one\n",
            "ai/docs/skillpack.toml": '[mcp]\ncommand = "docs"\nargs = ["a", "b"]\n',
            "AGENTS.md": "# Ours\n",
            "notes.md": "* ours\n",
            ".prettierignore": "/ai\n",
        }
    )
    machine("init", "--target", "claude,cursor,codex,gemini,copilot")
    machine("add", "./ai", "--approve")
    assert len(list(machine.project.glob(".claude/skills/*"))) >= 50
    settings = machine.read(".mcp.json")

    subprocess.run([PRETTIER, "--write", "."], cwd=machine.project, check=True, capture_output=True)

    assert machine.read("notes.md") == "- ours\n"
    assert machine.read(".mcp.json") != settings
    machine("status", "--check")

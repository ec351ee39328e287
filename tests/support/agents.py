"""The real agents, and the probe that records what they send a stand-in model."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.corpus import CORPUS, ROOT

PROBE = Path(os.environ.get("SKILLSYNC_PROBE") or CORPUS.parent / "probe_agent.py")
EXECUTABLES = {
    "claude": "@anthropic-ai/claude-code-*/claude",
    "codex": "@openai/codex-*/vendor/*/bin/codex",
    "copilot": "@github/copilot-*/copilot",
    "gemini": "@google/gemini-cli/bundle/gemini.js",
    "opencode": "opencode-linux-*/bin/opencode",
}


def executable(agent):
    return min((ROOT / ".tools/agents/node_modules").glob(EXECUTABLES[agent]))


def probe(agent, project, *options):
    """All the text of the agent's requests."""
    if not PROBE.is_file():
        pytest.skip("the probe is not here; set SKILLSYNC_PROBE")
    command = [sys.executable, PROBE, agent, project, "--bin", executable(agent), "--json", *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def install(cli, ns, *targets, flags=()):
    cli("init", "--target", ",".join(targets), *flags)
    cli("add", f"{ns}/*", "--approve", *flags)

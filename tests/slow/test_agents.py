"""Real agents, offline, against a stand-in model that records what they send it."""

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
}

pytestmark = pytest.mark.agents


def probe(agent, project, *options):
    """All the text of the agent's request."""
    if not PROBE.is_file():
        pytest.skip("the probe is not here; set SKILLSYNC_PROBE")
    executable = min((ROOT / ".tools/agents/node_modules").glob(EXECUTABLES[agent]))
    command = [sys.executable, PROBE, agent, project, "--bin", executable, *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def packages(server, ns):
    server.skill(f"{ns}/zebra-review", "SKILL-BODY\n", description="Reviews: zebras, mostly.")
    server.rule(f"{ns}/always", "ALWAYS-RULE\n")
    server.rule(f"{ns}/scoped", "GLOB-RULE\n", header="globs: **/*.{ts,tsx}")
    return f"{ns}/*"


@pytest.mark.parametrize(("agent", "call"), [("claude", "/zebra-review"), ("codex", "use $zebra-review")])
def test_an_agent_gets_a_pulled_skill_and_rule(cli, packages, agent, call):
    cli("add", packages)
    sent = probe(agent, cli.project)
    assert "zebra-review" in sent
    assert "ALWAYS-RULE" in sent
    assert "SKILL-BODY" not in sent
    assert "SKILL-BODY" in probe(agent, cli.project, "--prompt", call)


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_an_agent_gets_what_was_pulled_for_the_user(cli, packages, agent):
    cli("add", packages, "--global")
    sent = probe(agent, cli.project, "--home", cli.home)
    assert "zebra-review" in sent
    assert "ALWAYS-RULE" in sent


def test_claude_loads_a_glob_rule_only_after_reading_a_matching_file(cli, packages):
    cli("add", packages)
    cli.write({"src/a.ts": "let a\n", "src/a.py": "a = 1\n"})
    assert "GLOB-RULE" not in probe("claude", cli.project)
    assert "GLOB-RULE" not in probe("claude", cli.project, "--read", "src/a.py")
    assert "GLOB-RULE" in probe("claude", cli.project, "--read", "src/a.ts")


def test_codex_is_told_where_a_glob_rule_is(cli, packages):
    cli("add", packages)
    assert "`**/*.{ts,tsx}`, read and follow `.agents/rules/scoped.md`" in probe("codex", cli.project)

"""On real repositories, the real Claude Code and Codex send the same before and after `adopt`."""

import json
import re
import shutil
from collections import Counter

import pytest

from tests.support.agents import probe
from tests.support.machine import Machine

pytestmark = pytest.mark.agents

# These would run the repository's own commands.
SETTINGS = ("**/.claude/settings*.json", "**/.mcp.json", ".codex/hooks.json", ".codex/config.toml")
# The agents make these afresh for each run, or from git's status.
VARYING = re.compile(
    r"[/-]tmp[/-]probe\S+|[0-9a-f]{8}-[0-9a-f-]{27}|<!--.*?-->|cch=\w+|cc_version=\S+", re.DOTALL
)


def texts(value):
    if isinstance(value, dict):
        return [
            text
            for key, part in value.items()
            if key not in ("metadata", "client_metadata", "id")
            for text in texts(part)
        ]
    return [text for part in value for text in texts(part)] if isinstance(value, list) else [str(value)]


def lines_sent(agent, machine):
    request = max(json.loads(probe(agent, machine.project)), key=lambda each: len(json.dumps(each)))
    lines = (line.strip() for text in texts(request) for line in VARYING.sub("", text).splitlines())
    return Counter(line for line in lines if line and not re.match(r"[0-9a-f]{7} work|Contents of ", line))


@pytest.mark.parametrize("number", range(12))
def test_agents_are_told_the_same_and_the_skills_are_managed(corpus, tmp_path, number):
    source = sorted(corpus("repos").iterdir())[number]
    machine = Machine(tmp_path)
    shutil.copytree(source, machine.project, symlinks=True, dirs_exist_ok=True)
    for file in (file for pattern in SETTINGS for file in list(machine.project.glob(pattern))):
        file.unlink()
    machine.git("init")
    machine.commit()
    before = {agent: lines_sent(agent, machine) for agent in ("claude", "codex")}
    skills = machine("inventory", "--json").json["items"]
    result = machine("adopt", "--yes", "--offline", "--json").json
    machine("status", "--check", "--offline")
    machine.commit()
    # Ruler's output is not committed there, so its agents get what a run of Ruler would give them.
    generated = {
        line.strip() for file in source.glob(".ruler/*.md") for line in file.read_text().splitlines()
    }
    for agent, was in before.items():
        now = lines_sent(agent, machine)
        lost, gained = list(was - now), list(now - was)
        assert not lost, agent
        assert not gained or generated.intersection(gained), agent
    managed = {each["package"].partition("/")[2] for each in result["packages"]}
    names = [item["name"] for item in skills if item["kind"] == "skill"]
    assert sum(name in managed for name in names) >= 0.9 * len(names)

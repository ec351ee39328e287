"""Qwen Code, Kilo Code, Amp and Augment, offline: what they send a stand-in model, or what they list."""

import os
import subprocess
import sys

import pytest

from skillsync_core.adapters import ADAPTERS
from skillsync_core.adapters.catalog import BUILT_IN, known_target
from tests.support import agents
from tests.support.agents import PROBE, install
from tests.support.corpus import ROOT
from tests.support.server import skill_text

EXECUTABLES = {
    "qwen-code": "@qwen-code/qwen-code/cli-entry.js",
    "kilo": "@kilocode/cli-linux-*/bin/kilo",
    "amp": "@ampcode/cli-linux-*/amp",
    "augment": "@augmentcode/auggie/augment.mjs",
}
# These two talk only to their vendors' own services, so their listings stand in for a request.
LISTINGS = {"amp": ["skill", "list"], "augment": ["rules", "list"]}
CHECKED = {
    name: [kind for kind in ADAPTERS if (place := getattr(known_target(name), kind)) and place.checked]
    for name in BUILT_IN
    if name not in (*agents.EXECUTABLES, "cursor")
}

pytestmark = pytest.mark.agents


def probe(agent, cli):
    """The text of the agent's request, or of its listing."""
    if not PROBE.is_file():
        pytest.skip("the probe is not here; set SKILLSYNC_PROBE")
    program = min((ROOT / ".tools/more-agents/node_modules").glob(EXECUTABLES[agent]))
    command = [sys.executable, ROOT / "tests/support/agent_probe.py", PROBE, agent, cli.project]
    command += ["--bin", program, "--home", cli.home]
    if agent in LISTINGS:
        command += ["--list", *(f"--arg={word}" for word in LISTINGS[agent])]
    path = f"{ROOT / '.tools/peer/node/bin'}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PATH": path})
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("agent", [name for name, kinds in CHECKED.items() if kinds])
@pytest.mark.parametrize("flags", [(), ("--global",)], ids=["project", "global"])
def test_every_cell_that_the_manual_calls_checked(cli, server, ns, agent, flags):
    server.skill(f"{ns}/zebra", "THE-BODY", description="Reviews: stripes.")
    server.rule(f"{ns}/okapi", "THE-RULE")
    server.rule(f"{ns}/typed", "GLOB-RULE\n", header="description: Types\nglobs: **/*.ts")
    install(cli, ns, agent, flags=flags)
    seen = probe(agent, cli)
    expected = {"skill": "Reviews: stripes.", "rule": "rules/okapi.md" if agent in LISTINGS else "THE-RULE"}
    for kind in CHECKED[agent]:
        assert expected[kind] in seen
    assert "THE-BODY" not in seen
    assert "GLOB-RULE" not in seen


@pytest.mark.parametrize("agent", ["qwen-code", "kilo"])
def test_the_shared_files_are_enough_and_arrive_once(cli, server, ns, agent):
    server.skill(f"{ns}/zebra", description="Reviews: stripes.")
    server.rule(f"{ns}/okapi", "THE-RULE")
    install(cli, ns, agent, "agents")
    assert not list(cli.project.glob(".[qk]*"))
    seen = probe(agent, cli)
    assert "Reviews: stripes." in seen
    assert seen.count("THE-RULE") == 1


def test_qwen_code_hides_a_manual_skill(cli, server, ns):
    header = "description: Counts stripes\ndisable-model-invocation: true"
    server.publish(f"{ns}/zebra", {"SKILL.md": f"---\nname: zebra\n{header}\n---\nCount.\n"})
    server.skill(f"{ns}/okapi", description="Counts okapis")
    install(cli, ns, "qwen-code")
    seen = probe("qwen-code", cli)
    assert "Counts okapis" in seen
    assert "Counts stripes" not in seen


@pytest.mark.parametrize("flags", [(), ("--global",)], ids=["project", "global"])
def test_codex_lists_a_skill_once_that_the_shared_folder_already_had(cli, server, ns, flags):
    text = skill_text("zebra")
    server.publish(f"{ns}/zebra", {"SKILL.md": text})
    copy = (cli.home if flags else cli.project) / ".agents/skills/zebra/SKILL.md"
    copy.parent.mkdir(parents=True)
    copy.write_text(text)
    install(cli, ns, "codex", flags=flags)
    assert agents.probe("codex", cli.project, "--home", cli.home).count("zebra/SKILL.md") == 1


@pytest.mark.parametrize("other", ["amp", "goose", "warp"])
def test_codex_lists_a_skill_once_beside_a_target_that_needs_the_shared_folder(cli, server, ns, other):
    server.skill(f"{ns}/zebra")
    install(cli, ns, "codex", other)
    assert agents.probe("codex", cli.project).count("zebra/SKILL.md") == 1

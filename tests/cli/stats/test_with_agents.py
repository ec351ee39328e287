"""The real agents' uses of a skill, a command and a subagent are counted."""

import pytest

from tests.support.browser import Visitor
from tests.support.scripted_agent import run_agent

pytestmark = pytest.mark.agents

TASK = {"description": "Check", "prompt": "Check it."}
# Each agent's options, its sessions as a prompt and the model's tool calls, and the uses that they add up to.
SESSIONS = {
    "claude": (
        [],
        [
            ("hello", [("Skill", {"skill": "deploy"}), ("Agent", {"subagent_type": "checker"} | TASK)]),
            ("/deploy now", []),
            ("/ship now", []),
        ],
        {"deploy": 2, "ship": 1, "checker": 1},
    ),
    "codex": (
        ["--dangerously-bypass-hook-trust", "--model=mock"],
        [
            ("$deploy and $ship", []),
            ("hello", [("exec_command", {"cmd": "cat .codex/skills/deploy/SKILL.md"})]),
            ("hello", [("multi_agent_v1.spawn_agent", {"agent_type": "checker", "message": "Check it."})]),
        ],
        {"deploy": 2, "ship": 1, "checker": 1},
    ),
    "gemini": (
        ["--yolo"],
        [
            ("hello", [("activate_skill", {"name": "deploy"})]),
            ("hello", [("invoke_agent", {"agent_name": "checker", "prompt": "Check it."})]),
            ("/ship now", []),
        ],
        {"deploy": 1, "ship": None, "checker": 1},
    ),
    "copilot": (
        ["--allow-all-tools"],
        [
            ("hello", [("skill", {"skill": "deploy"}), ("skill", {"skill": "ship"})]),
            ("hello", [("task", {"agent_type": "checker", "name": "check"} | TASK)]),
        ],
        {"deploy": 1, "ship": 1, "checker": 1},
    ),
    "opencode": (
        [],
        [
            ("hello", [("skill", {"name": "deploy"}), ("task", {"subagent_type": "checker"} | TASK)]),
            ("--command=ship", []),
        ],
        {"deploy": 1, "ship": 1, "checker": 1},
    ),
}


@pytest.mark.parametrize("is_global", [False, True], ids=["project", "global"])
@pytest.mark.parametrize("agent", SESSIONS)
def test_uses_show_in_stats_and_on_the_page(cli, server, ns, agent, is_global):
    server.skill(f"{ns}/deploy")
    server.publish(f"{ns}/ship", {"COMMAND.md": "---\ndescription: Ship it.\n---\nShip $ARGUMENTS.\n"})
    server.publish(f"{ns}/checker", {"AGENT.md": "---\nname: checker\ndescription: Checks.\n---\nCheck.\n"})
    cli.git("init")
    # Gemini CLI loads a project's subagent only after an approval in its own interface.
    for_subagent = ["--global"] * (agent == "gemini")
    for flags in ([], ["--global"]):
        cli("init", "--target", f"{agent},claude", *flags)  # Copilot runs Claude Code's hooks too
    cli("add", f"{ns}/deploy", f"{ns}/ship")
    cli("add", f"{ns}/checker", *for_subagent)
    cli("stats", "on", *["--global"] * is_global)
    if agent == "gemini":
        cli("stats", "on", "--global")
    arguments, sessions, expected = SESSIONS[agent]
    for prompt, calls in sessions:
        run_agent(agent, cli, prompt=prompt, calls=calls, arguments=arguments)

    rows = [row for flags in ([], ["--global"]) for row in cli("stats", "--json", *flags).json["packages"]]
    assert {row["package"].split("/")[1]: row["agents"][agent] for row in rows} == expected
    assert sum(row["uses"] for row in rows) == sum(filter(None, expected.values()))
    cli("pull")
    page = Visitor(server, server.user()[0]).text(f"/{ns}/deploy")
    assert f"{expected['deploy']} use{'s' * (expected['deploy'] > 1)} reported in 30 days" in page

"""Which names the hook of `stats on` finds in each agent's events."""

import pytest

from skillsync.stats.hook import mentions_in
from skillsync_core.adapters.catalog import known_target

pytestmark = pytest.mark.quick


def tool(name, event="PreToolUse", **given):
    return {"hook_event_name": event, "tool_name": name, "tool_input": given}


def prompt(text):
    return {"hook_event_name": "UserPromptSubmit", "prompt": text}


@pytest.mark.parametrize(
    ("agent", "event", "names"),
    [
        ("claude", tool("Skill", skill="deploy", args="review"), ["deploy"]),
        ("claude", tool("Task", subagent_type="checker"), ["checker"]),
        ("claude", {"hook_event_name": "UserPromptExpansion", "command_name": "ship"}, ["ship"]),
        ("claude", tool("Skill", "PostToolUse", skill="deploy"), []),
        ("claude", tool("Skill", skill=7), []),
        # Copilot and Cursor run Claude Code's hooks too, with events of their own.
        ("claude", tool("skill", skill="deploy"), []),
        ("claude", tool("Agent", agent_type="checker"), []),
        ("claude", tool("Task", "preToolUse", subagent_type="checker"), []),
        ("codex", prompt("$deploy, then $pr-review and $deploy again"), ["deploy", "pr-review"]),
        ("codex", prompt("deploy to $HOME and $deploy_dir"), []),
        ("codex", tool("Bash", command="sed -n '1,200p' /a/.codex/skills/deploy/SKILL.md"), ["deploy"]),
        ("codex", tool("Bash", command="pwd && cat .agents/skills/deploy/SKILL.md"), ["deploy"]),
        ("codex", tool("Bash", command=r"Get-Content .codex\skills\deploy\SKILL.md"), ["deploy"]),
        ("codex", tool("Bash", command="git diff .codex/skills/deploy/SKILL.md"), []),
        ("codex", tool("Bash", command="cat x > .codex/skills/deploy/SKILL.md"), []),
        ("codex", tool("Bash", command="sed -i s/a/b/ .codex/skills/deploy/SKILL.md"), []),
    ],
)
def test_the_names_in_an_event(agent, event, names):
    uses = [use.non_defaults() for use in known_target(agent).hook.uses]
    assert [each.name for each in mentions_in(event, uses)] == names

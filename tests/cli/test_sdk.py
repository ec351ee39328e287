"""The Python client, and the toolset under a scripted model."""

import os

import pytest
from pydantic_ai import Agent, DeferredToolRequests, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.test import TestModel

from skillsync.ai import SkillsToolset
from skillsync.sdk import Client, Skill, SkillsyncError, locked_skills


@pytest.fixture(autouse=True)
def _on_the_test_machine(monkeypatch, cli):
    for name in list(os.environ):
        if name.startswith(("XDG_", "SKILLSYNC_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA", "APPDATA"):
        monkeypatch.setenv(name, cli.env[name])


def run(toolset, *calls):
    """Makes the calls in turn. Returns what the model was offered, each answer, and the run's output."""
    script, offers, answers = list(calls), [], []

    def model(messages, info):
        offers.append((info.instructions, [tool.name for tool in info.function_tools]))
        answers.append(messages[-1].parts[-1].content)
        return ModelResponse([ToolCallPart(*script.pop(0)) if script else TextPart("done")])

    agent = Agent(FunctionModel(model), toolsets=[toolset], output_type=[str, DeferredToolRequests])
    output = agent.run_sync("Review this zebra.").output
    return offers[0], answers[1:], output


def test_the_client(server, shelf, secret):
    client = Client(server.url)
    assert [hit.package for hit in client.search("zebras", namespace=shelf)] == [f"{shelf}/zebra"]
    assert client.info(f"{shelf}/brief").kind == "rule"
    skill = client.skill(f"{shelf}/zebra")
    assert (skill.version, skill.text, skill.read("references/stripes.md")) == (
        "1.1.0",
        "THE-BODY",
        b"Count them twice.",
    )
    assert client.skills(namespace=secret) == []
    with pytest.raises(SkillsyncError) as refusal:
        client.skill(f"{secret}/hidden-zebra")
    assert refusal.value.code == "not-found"
    member = Client(server.url, token=server.user(reader=secret)[1])
    assert [skill.text for skill in member.skills(namespace=secret)] == ["SECRET"]
    with pytest.raises(SkillsyncError, match="needs the address"):
        Client(token="anything")


def test_an_agent_sees_descriptions_then_loads_a_skill_and_a_file(server, cli, shelf):
    toolset, zebra = SkillsToolset(Client(server.url).skills(namespace=shelf)), f"{shelf}/zebra"
    assert not list(cli.home.rglob("*.zip"))
    (instructions, _), answers, _ = run(
        toolset,
        ("load_skill", {"package": f"{shelf}/blocked"}),
        ("load_skill", {"package": zebra}),
        ("read_skill_file", {"package": zebra, "path": "nothing.md"}),
        ("read_skill_file", {"package": zebra, "path": "references/stripes.md"}),
    )
    assert instructions.splitlines()[1:] == [f"- {zebra}: Reviews zebras."]
    assert "there is no skill" in answers[0] and "THE-BODY" in answers[1] and "has no file" in answers[2]
    assert answers[3] == "Count them twice."


@pytest.mark.parametrize("count", [2, 101])
def test_the_schema_lists_the_skills_until_they_are_too_many(count):
    skills = [Skill(f"team/zebra-{number}", "1.0.0", "Reviews zebras.", None) for number in range(count)]
    model = TestModel(call_tools=[])
    Agent(model, toolsets=[SkillsToolset(skills)]).run_sync("Review this zebra.")
    tools = model.last_model_request_parameters.function_tools
    choices = [tool.parameters_json_schema["properties"]["package"].get("enum") for tool in tools]
    assert choices == [[skill.package for skill in skills] if count == 2 else None] * 2


def test_the_toolset_composes(server, shelf):
    toolset, zebra = (
        SkillsToolset([Client(server.url).skill(f"{shelf}/zebra")]),
        {"package": f"{shelf}/zebra"},
    )
    narrowed = toolset.filtered(lambda _, tool: tool.name == "load_skill").prefixed("team")
    (instructions, tools), [answer], _ = run(narrowed, ("team_load_skill", zebra))
    assert tools == ["team_load_skill"] and "Reviews zebras." in instructions and "THE-BODY" in answer
    _, answers, output = run(toolset.approval_required(), ("load_skill", zebra))
    assert answers == [] and [call.tool_name for call in output.approvals] == ["load_skill"]


def test_a_lock_gives_its_versions_until_one_is_blocked(server, cli, shelf):
    cli("init", "--registry", server.url)
    cli("add", f"{shelf}/zebra@=1.0.0", f"{shelf}/brief")
    lock = cli.project / "skillsync.lock"
    assert [skill.text for skill in locked_skills(lock)] == ["OLD"]
    assert [skill.text for skill in locked_skills(lock, offline=True)] == ["OLD"]
    server.api("PUT", f"/packages/{shelf}/zebra/1.0.0/block", reason="leaks")
    with pytest.warns(UserWarning, match="blocked"):
        assert locked_skills(lock) == []
    with pytest.raises(SkillsyncError, match="not in this machine's cache"):
        locked_skills(lock, offline=True)

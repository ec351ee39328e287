"""The real agents take a translated package to mean what its author wrote."""

import json

import pytest

from tests.support.agents import install, probe
from tests.support.machine import write

pytestmark = pytest.mark.agents
HEAD = "---\nname: zebra\ndescription: Counts stripes.\n"


@pytest.mark.parametrize(
    ("agent", "options"),
    [
        ("claude", ["--prompt", "/zebra AAA BBB CCC"]),
        ("opencode", ["--prompt", "AAA", "--arg=BBB", "--arg=CCC", "--arg=--command", "--arg=zebra"]),
    ],
)
def test_a_command_gets_the_same_arguments(cli, server, ns, agent, options):
    server.publish(
        f"{ns}/zebra", {"COMMAND.md": f"{HEAD}arguments: from to\n---\n<$0|$1|$ARGUMENTS[0]|$to>\n"}
    )
    install(cli, ns, agent)
    assert "<AAA|BBB|AAA|BBB>" in probe(agent, cli.project, *options)


@pytest.mark.parametrize("agent", ["claude", "codex", "copilot"])
def test_yes_keeps_a_skill_from_the_model(cli, server, ns, agent):
    server.publish(f"{ns}/zebra", {"SKILL.md": f"{HEAD}disable-model-invocation: yes\n---\nText\n"})
    server.skill(f"{ns}/okapi")
    install(cli, ns, agent)
    sent = probe(agent, cli.project)
    assert "okapi" in sent and "zebra" not in sent
    if agent == "copilot":  # it drops a skill whose value is `yes`
        assert '"name": "zebra"' in probe(agent, cli.project, "--list")


def test_a_command_keeps_its_disallowed_tools(cli, server, ns):
    server.publish(f"{ns}/zebra", {"COMMAND.md": f"{HEAD}disallowed-tools: Read\n---\nText\n"})
    install(cli, ns, "claude")
    cli.write({"note.txt": "THE-NOTE"})
    assert "THE-NOTE" in probe("claude", cli.project, "--read", "note.txt")
    assert "THE-NOTE" not in probe("claude", cli.project, "--read", "note.txt", "--prompt", "/zebra")


@pytest.mark.parametrize("is_omitted", [True, False, None])
def test_codex_describes_skills_only_when_it_is_set_to(cli, server, ns, is_omitted):
    server.skill(f"{ns}/zebra", description="Counts stripes.")
    install(cli, ns, "codex")
    if is_omitted is not None:
        write(
            cli.project,
            {".codex/config.toml": f"features.omit_skill_descriptions = {json.dumps(is_omitted)}\n"},
        )
    sent = probe("codex", cli.project)
    assert "zebra/SKILL.md" in sent and ("Counts stripes." in sent) == (is_omitted is False)

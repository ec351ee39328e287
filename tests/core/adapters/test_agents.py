"""Real agents, offline, against a stand-in model that records what they send it."""

import json
import sys
from pathlib import Path

import pytest

from skillsync_core.adapters import ADAPTERS
from skillsync_core.adapters.catalog import BUILT_IN, known_target
from skillsync_schemas.formats.archive import File
from tests.support.agents import EXECUTABLES, executable, install, probe
from tests.support.corpus import ROOT
from tests.support.machine import Machine, write
from tests.support.server import ADMIN_TOKEN, Server, free_port, skill_text

CHECKED = [
    (name, kind)
    for name in BUILT_IN
    if name in EXECUTABLES  # test_cursor.py and test_more_agents.py have the others
    for kind in ADAPTERS
    if (place := getattr(known_target(name), kind)) and place.checked
]
SCOPED = [(name, kind) for name, kind in CHECKED if getattr(known_target(name), kind).scoping]

pytestmark = pytest.mark.agents


@pytest.fixture
def texts(server, ns):
    server.skill(f"{ns}/zebra-review", "SKILL-BODY\n", description="Reviews: zebras, mostly.")
    server.rule(f"{ns}/always", "ALWAYS-RULE\n")
    server.rule(f"{ns}/scoped", "GLOB-RULE\n", header="description: Types\nglobs: **/*.{ts,tsx}")


@pytest.mark.parametrize(("agent", "kind"), CHECKED)
def test_every_cell_that_the_manual_calls_checked(cli, server, ns, tmp_path, agent, kind):
    package, mark, options, expected = f"{ns}/zebra", tmp_path / "ran", [], "zebra"
    if kind == "skill":
        server.skill(package, "THE-BODY", description="Reviews: stripes.")
        call = {"claude": "/zebra", "codex": "use $zebra"}.get(agent)
        options, expected = (["--prompt", call], "THE-BODY") if call else ([], "Reviews: stripes.")
    elif kind == "rule":
        server.rule(package, expected := "THE-RULE")
    elif kind == "agent":
        server.publish(
            package, {"AGENT.md": "---\ndescription: Counts stripes\ntools: Read, Grep\n---\nCount."}
        )
        expected = "Counts stripes"
    elif kind == "command":
        server.publish(package, {"COMMAND.md": "---\ndescription: Counts stripes\n---\nCOUNT $ARGUMENTS NOW"})
        options = (
            ["--arg=--command=zebra", "--prompt", "five"]
            if agent == "opencode"
            else ["--prompt", "/zebra five"]
        )
        options, expected = ([], "Counts stripes") if agent == "copilot" else (options, "COUNT five NOW")
    elif kind == "hook":
        script = File(f"#!/bin/sh\ntouch {mark}\n".encode(), True)
        server.hook(package, '"$PACKAGE_DIR/run.sh"', files={"run.sh": script})
        options, expected = ["--arg=--dangerously-bypass-hook-trust"] * (agent == "codex"), ""
    else:
        settings = f'command = "{sys.executable}"\nargs = ["${{PACKAGE_DIR}}/server.py"]\nenv = ["ZEBRA"]'
        server.mcp(package, settings, {"server.py": (ROOT / "tests/support/mcp_server.py").read_text()})
        options = [
            "--env",
            "ZEBRA=stripes",
            *["--arg=--allowed-mcp-server-names=zebra"] * (agent == "gemini"),
        ]
        options += ["--arg=--model=mock"] * (agent == "codex")  # its own models get tools only by searching
        expected = "zebra_stripes"
    is_global = (agent, kind) == ("gemini", "agent")  # a project's wait for an approval in its own interface
    install(cli, ns, agent, flags=["--global"] * is_global)
    options += ["--home", cli.home] * is_global
    assert expected in probe(agent, cli.project, *options)
    assert mark.exists() == (kind == "hook")


@pytest.mark.parametrize("agent", EXECUTABLES)
@pytest.mark.parametrize("flags", [(), ("--global",)], ids=["project", "global"])
def test_the_fewest_copies_reach_every_agent(cli, ns, texts, agent, flags):
    install(cli, ns, *EXECUTABLES, flags=flags)
    sent = probe(agent, cli.project, *(["--home", cli.home] if flags else []))
    assert "zebra-review" in sent
    assert "ALWAYS-RULE" in sent
    assert "SKILL-BODY" not in sent
    assert "GLOB-RULE" not in sent


@pytest.mark.parametrize("targets", [["codex"], ["codex", "agents"]], ids=" ".join)
def test_codex_loads_a_manual_skill_only_on_request(cli, server, ns, targets):
    header = "description: Counts\ndisable-model-invocation: true"
    server.publish(f"{ns}/zebra", {"SKILL.md": f"---\nname: zebra\n{header}\n---\nTHE-BODY\n"})
    server.skill(f"{ns}/okapi", "Other")
    install(cli, ns, *targets)
    sent = probe("codex", cli.project)
    assert "okapi" in sent
    assert "zebra" not in sent
    assert "THE-BODY" in probe("codex", cli.project, "--prompt", "use $zebra")


def test_claude_loads_a_glob_rule_only_after_reading_a_matching_file(cli, ns, texts):
    install(cli, ns, "claude")
    cli.write({"src/a.ts": "let a\n", "src/a.py": "a = 1\n"})
    assert "GLOB-RULE" not in probe("claude", cli.project, "--read", "src/a.py")
    assert "GLOB-RULE" in probe("claude", cli.project, "--read", "src/a.ts")


def test_codex_is_told_where_a_glob_rule_is_and_loads_a_command_on_request(cli, server, ns, texts):
    server.publish(f"{ns}/count", {"COMMAND.md": "COUNT NOW"})
    install(cli, ns, "codex")
    sent = probe("codex", cli.project, "--prompt", "use $count")
    assert "`**/*.{ts,tsx}`, read and follow `.agents/rules/scoped.md`" in sent
    assert "COUNT NOW" in sent


@pytest.mark.parametrize(
    ("tools", "expected"), [("[read, edit/createFile]", {"Read", "Write"}), ("[githubRepo]", set())]
)
def test_claude_gives_a_converted_subagent_no_more_tools_than_it_had(cli, server, ns, tools, expected):
    server.publish(f"{ns}/zebra", {"AGENT.md": f"---\ndescription: x\ntools: {tools}\n---\nCount."})
    install(cli, ns, "claude")
    requests = json.loads(probe("claude", cli.project, "--arg=--agent=zebra"))
    given = {tool["name"] for request in requests for tool in request.get("tools", [])}
    assert given - {"DeferredToolPlaceholder"} == expected


def test_claude_sees_a_skill_that_auto_sync_fetched_during_that_start(other, tmp_path):
    """The probe has a network of its own, so a wrapper starts the registry in there before it runs Claude."""
    port = free_port()
    with Server(tmp_path / "registry", "--demo", port=port) as registry:
        author = Machine(tmp_path / "author", registry)
        author("init", "--target", "claude")
        author("add", "samples/pr-review")
        author("autosync", "on")
    other.write(
        {name: author.read(name) for name in ("skillsync.toml", "skillsync.lock", ".claude/settings.json")}
    )
    script = f"""#!/bin/sh
        export PATH={Path(sys.executable).parent}:$PATH
        skillsync serve --data {registry.data} --port {port} >{tmp_path}/log 2>&1 &
        until grep -qs listening {tmp_path}/log; do sleep 0.2; done; sleep 1
        exec {executable("claude")} "$@"
    """
    write(tmp_path, {"wrapper": File(script.encode(), True)})
    assert "Review a pull request" not in probe("claude", other.project)
    assert "Review a pull request" in probe("claude", other.project, "--bin", tmp_path / "wrapper")


@pytest.fixture
def alone(tmp_path):
    """A machine that knows no registry, in a git repository with two apps."""
    machine = Machine(tmp_path / "alone")
    machine.git("init")
    machine.write(dict.fromkeys(["apps/web/src/a.ts", "apps/web/a.py", "apps/api/a.ts"], "a\n"))
    return machine


@pytest.mark.parametrize(("agent", "kind"), SCOPED)
def test_a_scoped_package_is_there_in_its_folder_and_nowhere_else(alone, server, ns, agent, kind):
    entry = f"{kind.upper()}.md"
    header = (
        "alwaysApply: true\ndescription: Style" if kind == "rule" else "name: zebra\ndescription: STRIPES"
    )
    server.publish(f"{ns}/zebra", {entry: f"---\n{header}\n---\nSTRIPES\n"})
    alone.env |= {"SKILLSYNC_REGISTRY": server.url, "SKILLSYNC_TOKEN": ADMIN_TOKEN}
    alone("init", "--target", agent)
    alone("add", f"{ns}/zebra", "--scope", "apps/web")
    options, expected = [], "STRIPES"
    if (agent, kind) == (
        "copilot",
        "rule",
    ):  # it sends a table of patterns, and leaves the choice to the model
        sent = probe(agent, alone.project)
        assert "apps/web/**" in sent
        assert "STRIPES" not in sent
        return
    if (agent, kind) == ("codex", "skill"):  # it sends no descriptions
        expected = "zebra"
    elif (agent, kind) == ("gemini", "command"):
        options = ["--prompt", "/zebra"]
    elif (agent, kind) == ("opencode", "command"):  # it fails on a command that it does not have
        assert expected in probe(agent, alone.project, "--cwd", "apps/web", "--arg=--command=zebra")
        with pytest.raises(AssertionError, match="ended with status 1"):
            probe(agent, alone.project, "--cwd", "apps/api", "--arg=--command=zebra")
        return

    def working_in(folder, file):
        if getattr(known_target(agent), kind).scoping == "start-folder":
            return probe(agent, alone.project, "--cwd", folder, *options)
        return probe(agent, alone.project, "--read", f"{folder}/{file}")

    assert expected in working_in("apps/web", "src/a.ts")
    assert expected not in working_in("apps/api", "a.ts")
    assert expected not in probe(agent, alone.project, *options)


@pytest.mark.parametrize("scope", ["apps/web", "my app/(shop)/[id]", "a,b/{c}"])
def test_claude_loads_a_scoped_glob_rule_for_matching_files_in_the_scope(alone, scope):
    alone.write({"ai/types.mdc": "---\nglobs: *.ts\n---\nGLOB-RULE\n"})
    alone.write(dict.fromkeys([f"{scope}/src/a.ts", f"{scope}/a.py", "my app/shop/i/a.ts"], "a\n"))
    alone("add", "./ai", "--scope", scope)
    assert "GLOB-RULE" in probe("claude", alone.project, "--read", f"{scope}/src/a.ts")
    assert "GLOB-RULE" not in probe("claude", alone.project, "--read", f"{scope}/a.py")
    assert "GLOB-RULE" not in probe("claude", alone.project, "--read", "my app/shop/i/a.ts")


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_repositorys_own_folder_reaches_the_agent_without_a_server(alone, agent):
    alone.write({"ai/zebra/SKILL.md": skill_text("zebra", "SKILL-BODY\n"), "ai/style.md": "OWN-RULE\n"})
    alone("add", "./ai")
    sent = probe(agent, alone.project, "--prompt", {"claude": "/zebra", "codex": "use $zebra"}[agent])
    assert "SKILL-BODY" in sent
    assert "OWN-RULE" in sent


@pytest.mark.parametrize(("kind", "scope"), [("skill", "."), ("skill", "apps/web"), ("command", ".")])
def test_claude_skips_a_committed_package_that_is_disabled(alone, kind, scope):
    alone.write({f"ai/zebra/{kind.upper()}.md": skill_text("zebra", description="Counts stripes")})
    alone("add", "./ai", "--scope", scope)
    alone.commit()
    options = ["--read", "apps/web/src/a.ts"]
    assert "Counts stripes" in probe("claude", alone.project, *options)
    alone("disable", "local/zebra")
    assert alone.git("status", "--porcelain") == ""
    assert "Counts stripes" not in probe("claude", alone.project, *options)


@pytest.mark.usefixtures("texts")
@pytest.mark.parametrize("agent", EXECUTABLES)
def test_files_that_are_hidden_from_git_still_arrive(cli, ns, agent):
    cli.git("init")
    cli("init", "--target", agent, "--gitignore")
    cli("add", f"{ns}/*")
    options, skill = (["--prompt", "use $zebra-review"], "SKILL-BODY") if agent == "codex" else ([], "zebras")
    sent = probe(agent, cli.project, *options)
    assert skill in sent and "ALWAYS-RULE" in sent and "this-checkout" not in sent

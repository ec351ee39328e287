import re

import pytest

from tests.support.machine import write
from tests.support.server import skill_text

SKILL = skill_text("demo")
MANY = {f".claude/skills/s{n}/SKILL.md": skill_text(f"s{n}", description="x" * 1000) for n in range(23)}


def checks(cli):
    findings = cli("doctor", "--json").json["findings"]
    assert all(each["fix"] for each in findings)
    return [each["check"] for each in findings]


@pytest.mark.parametrize(
    ("target", "project", "home", "expected"),
    [
        (
            "claude",
            {".claude/skills/demo/SKILL.md": SKILL},
            {".claude/skills/demo/SKILL.md": SKILL},
            ["shadowed"],
        ),
        ("codex", {".codex/skills/demo/SKILL.md": SKILL}, {".agents/skills/demo/SKILL.md": SKILL}, ["twice"]),
        ("gemini", {".gemini/skills/demo/SKILL.md": SKILL}, {".agents/skills/demo/SKILL.md": SKILL}, []),
        ("claude", {".claude/rules/a.md": "Be brief.", "CLAUDE.md": "Hi.\nBe\nbrief."}, {}, ["twice"]),
        ("claude", {"CLAUDE.md": "Hi.", "AGENTS.md": "Test it."}, {}, ["hidden"]),
        ("claude", {"CLAUDE.md": "@AGENTS.md", "AGENTS.md": "Test it."}, {}, []),
        ("codex", {"AGENTS.md": "x" * 33_000}, {}, ["cut"]),
        ("codex", {"AGENTS.md": "x", "AGENTS.override.md": "y"}, {}, ["hidden"]),
        ("claude", MANY, {}, ["description-budget"]),
        (
            "codex",
            {".codex/skills/demo/SKILL.md": "\ufeff" + SKILL, ".codex/skills/b/skill.md": ""},
            {},
            ["dropped"] * 2,
        ),
    ],
)
def test_what_is_in_an_agents_way_is_found(cli, target, project, home, expected):
    cli("init", "--target", target)
    cli.write(project)
    write(cli.home, home)
    assert checks(cli) == expected


def test_it_shows_what_loads_and_what_that_costs(cli, server, ns):
    server.skill(f"{ns}/demo", "x" * 4000, description="y" * 34)
    server.rule(f"{ns}/rule", "z" * 399)
    server.mcp(f"{ns}/docs", 'url = "https://example.com/mcp"')
    cli("init", "--target", "claude")
    cli("add", f"{ns}/*", "--approve")
    (claude,) = cli("doctor", "--json", "--check").json["targets"]
    assert [(item["name"], item["tokens"]) for item in claude["items"]] == [
        ("demo", 10),
        ("rule", 100),
        ("docs", 0),
    ]
    assert "Claude Code: about 110 tokens" in cli("doctor").out


def test_what_a_package_needs_and_what_is_not_pulled(cli, server, ns):
    server.skill(f"{ns}/demo", files={"skillpack.toml": 'requires-programs = ["git", "no-such-program"]'})
    server.mcp(f"{ns}/docs", 'command = "git"\nenv = ["DEMO_TOKEN", "PATH"]')
    cli("init", "--target", "claude")
    cli("add", f"{ns}/*", code=1)
    assert checks(cli) == ["not-pulled", "missing-program", "missing-variable"]
    cli("doctor", "--check", code=1)


def test_init_suggests_the_targets_that_it_finds(cli, other):
    for machine in (cli, other):
        machine.write({"GEMINI.md": "", ".kiro/steering/a.md": ""})
    assert cli("init", "--json").json["suggested"] == ["gemini", "kiro"]
    other.converse("init", answers=["", ""])
    assert '"codex", "gemini", "kiro"]' in other.read("skillsync.toml")


def test_a_project_or_a_python_package_adds_a_target(cli, server, ns, tmp_path):
    server.skill(f"{ns}/demo")
    plugin = {
        "acme.py": 'TARGET = {"skill": {"path": ".acme/{name}"}}',
        "acme-1.dist-info/METADATA": "Name: acme",
    }
    write(tmp_path, plugin | {"acme-1.dist-info/entry_points.txt": "[skillsync.targets]\nacme = acme:TARGET"})
    cli.write(
        {
            "skillsync.toml": 'format = 2\ntargets = ["acme", "own"]\n[target.own.skill]\npath = "tools/{name}/"\n'
        }
    )
    cli.env["PYTHONPATH"] = str(tmp_path)
    assert cli.start("add", f"{ns}/demo").wait() == 0
    assert {".acme/demo/SKILL.md", "tools/demo/SKILL.md"} < cli.tree().keys()
    cli.replace("skillsync.toml", "tools/", "../")
    assert "skillsync.toml:6: the path '../{name}' leaves" in cli("pull", code=1).err


@pytest.mark.parametrize(
    ("home", "project", "is_described"),
    [
        (None, None, False),
        ("false", None, True),
        (None, "false", True),
        ("false", "true", False),
        (None, "[", False),
    ],
)
def test_codexs_cost_has_descriptions_only_if_it_shows_them(cli, home, project, is_described):
    cli("init", "--target", "codex")
    cli.write({".codex/skills/demo/SKILL.md": skill_text("demo", description="Counts stripes. " * 50)})
    for folder, value in ((cli.home, home), (cli.project, project)):
        if value:
            write(folder, {".codex/config.toml": f"[features]\nomit_skill_descriptions = {value}\n"})
    [tokens] = map(int, re.findall(r'"tokens": ([1-9]\d*),\s+"package"', cli("doctor", "--json").out))
    assert tokens > 150 if is_described else tokens < 20

"""Every fix that `doctor` can print, carried out as printed: the finding goes, and no new one comes."""

import os
import re
import shlex
import shutil
from dataclasses import dataclass, field

import pytest

from skillsync.doctor.diagnosis import ProblemKind
from skillsync_schemas.formats.archive import File
from tests.support.machine import write
from tests.support.server import skill_text

DEMO = ".claude/skills/demo/SKILL.md"
SKILL = skill_text("demo")
RULE = "Keep functions short.\n"
PACKAGES = {
    "demo": {"SKILL.md": SKILL},
    "style": {"RULE.md": f"---\nalwaysApply: true\n---\n{RULE}"},
    "check": {"skillpack.toml": '[[hooks]]\nevent = "SessionStart"\ncommand = "true"\n'},
    "needs-program": {
        "SKILL.md": skill_text("needs-program"),
        "skillpack.toml": 'requires-programs = ["zebra-lint"]',
    },
    "needs-variable": {
        "SKILL.md": skill_text("needs-variable"),
        "skillpack.toml": 'requires-env = ["ZEBRA"]',
    },
}


@dataclass
class Case:
    check: str
    files: dict = field(default_factory=dict)
    home: dict = field(default_factory=dict)
    commands: tuple = ()
    code: int = 0
    """What the commands exit with."""
    targets: str = "claude,cursor,codex"
    is_automatic: bool = False
    then: dict = field(default_factory=dict)
    """The files to write after the commands. None deletes one."""


CASES = {
    "own skill": Case("shadowed", {DEMO: SKILL}, {DEMO: SKILL}, targets="claude"),
    "global skill": Case("shadowed", commands=("add NS/demo", "add NS/demo --global")),
    "listed twice": Case(
        "twice", {".codex/skills/demo/SKILL.md": SKILL}, {".agents/skills/demo/SKILL.md": SKILL}
    ),
    "differing": Case("twice", {DEMO: SKILL, ".codex/skills/demo/SKILL.md": SKILL + "More."}),
    "rule and skill": Case(
        "twice", {DEMO: SKILL, ".cursor/rules/demo.mdc": "---\ndescription: x\n---\nText."}
    ),
    "loose rule": Case("twice", {".claude/rules/a.md": RULE, "AGENTS.md": "Hello.\n" + RULE}),
    "copied rule": Case("twice", {"CLAUDE.md": "Hello.\n" + RULE}, commands=("add NS/style",)),
    "global rule": Case("twice", commands=("add NS/style", "add NS/style --global")),
    "nested copy": Case("twice", {"AGENTS.md": RULE, "web/AGENTS.md": RULE}),
    "hidden": Case(
        "hidden", {"CLAUDE.md": "Hi.", "AGENTS.md": "Test."}, commands=("add NS/style",), is_automatic=True
    ),
    "hidden from .claude": Case(
        "hidden", {".claude/CLAUDE.md": "Hi.", "AGENTS.md": "Test."}, is_automatic=True
    ),
    "hidden, with an older copy": Case(
        "hidden", {"CLAUDE.md": "Hi.", "AGENTS.md": "Hi. Test."}, targets="claude"
    ),
    "hidden below": Case("hidden", {"CLAUDE.md": "Hi.", "web/AGENTS.md": "Test."}, is_automatic=True),
    "override": Case("hidden", {"web/AGENTS.md": "One.", "web/AGENTS.override.md": "Two."}),
    "cut": Case("cut", {"AGENTS.md": "x" * 33_000}),
    "cut below": Case("cut", {"AGENTS.md": "x" * 20_000, "web/AGENTS.md": "y" * 20_000}),
    "descriptions": Case(
        "description-budget",
        {f".claude/skills/s{n}/SKILL.md": skill_text(f"s{n}", description="x" * 1000) for n in range(23)},
    ),
    "case": Case("dropped", {".claude/skills/demo/skill.md": SKILL}, is_automatic=True),
    "bom": Case("dropped", {DEMO: "\ufeff" + SKILL}, is_automatic=True),
    "late": Case("dropped", {DEMO: "<!-- a -->\n" + SKILL}, is_automatic=True),
    "unquoted": Case("dropped", {DEMO: "---\nname: demo\ndescription: a: b\n---\nText."}, is_automatic=True),
    "no description": Case("dropped", {DEMO: "---\nname: demo\n---\nText."}),
    "long description": Case("dropped", {DEMO: skill_text("demo", description="x" * 1100)}),
    "program": Case("missing-program", commands=("add NS/needs-program",)),
    "variable": Case("missing-variable", commands=("add NS/needs-variable",)),
    "missing": Case("not-pulled", commands=("add NS/demo",), then={DEMO: None}, is_automatic=True),
    "stale": Case("not-pulled", commands=("add NS/demo",), then={"skillsync.lock": None}, is_automatic=True),
    "unapproved": Case("not-pulled", commands=("add NS/check",), code=1),
    "required": Case("required", commands=("require NS/style --projects NS",)),
    "target": Case("no-target", {"GEMINI.md": "Hello."}, commands=("add NS/style",)),
}


def findings(cli):
    return cli("doctor", "--json").json["findings"]


def prepare(cli, server, ns, case):
    for name in set(re.findall(r"NS/(\S+)", " ".join(case.commands))):
        server.publish(f"{ns}/{name}", PACKAGES[name])
    cli("init", "--target", case.targets)
    cli.replace("skillsync.toml", "targets =", f'name = "{ns}"\ntargets =')
    cli.write(case.files)
    write(cli.home, case.home)
    for command in case.commands:
        cli(*command.replace("NS", ns).split(), code=case.code)
    for path in case.then:
        (cli.project / path).unlink()
    found = findings(cli)
    assert case.check in [each["check"] for each in found]
    return found


def carry_out(cli, finding):
    """Do what the fix says, as a user would. A wording that is not known here fails the test."""
    fix, message = finding["fix"], finding["message"]

    def place(path):
        return cli.home / path[2:] if path.startswith("~/") else cli.project / path

    def describe(path):
        place(path).write_text(skill_text(place(path).parent.name, description="Short."))

    if found := re.match(r"add (.*) to `targets`", fix):
        cli.replace("skillsync.toml", "targets = [", f'targets = ["{found[1]}", ')
    if found := re.search(r"(?:^|run )`skillsync ([^`]*)`", fix):
        cli(*shlex.split(found[1]))
    elif found := re.fullmatch(r"delete that text from (\S+)", fix):
        cli.replace(found[1], RULE, "")
    elif found := re.fullmatch(r"delete (\S+)", fix):
        shutil.rmtree(place(found[1])) if fix.endswith("/") else place(found[1]).unlink()
    elif found := re.fullmatch(r"add the line (\S+) to (\S+)", fix):
        with place(found[2]).open("a") as file:
            file.write(f"\n{found[1]}\n")
    elif found := re.fullmatch(r"replace the text of (\S+) with the line (\S+)", fix):
        cli.write({found[1]: found[2]})
    elif found := re.fullmatch(r"move the text of (\S+) into (\S+), and delete it", fix):
        cli.write({found[2]: cli.read(found[2]) + cli.read(found[1])})
        place(found[1]).unlink()
    elif fix.startswith("shorten it"):
        room, path = re.search(r"only ([\d,]+) of .* of ([^,\s]+)", message).groups()
        cli.write({path: cli.read(path)[: int(room.replace(",", ""))]})
    elif found := re.search(r"shorten (.*) first", fix):
        for name in found[1].split(", "):
            describe(f".claude/skills/{name}/SKILL.md")
    elif fix == "rename it to SKILL.md":
        place(message.split()[-1]).rename(place(message.split()[-1]).with_name("SKILL.md"))
    elif found := re.match(r"install (\S+),", fix):
        write(cli.home / "bin", {name: File(b"", True) for name in (found[1], f"{found[1]}.exe")})
        cli.env["PATH"] += os.pathsep + str(cli.home / "bin")
    elif found := re.match(r"set (\S+) in the environment", fix):
        cli.env[found[1]] = "1"
    else:
        assert "description" in message, fix
        describe(message.partition(":")[0])


def test_every_check_has_a_case():
    assert {case.check for case in CASES.values()} == set(ProblemKind) - {
        ProblemKind.UNKNOWN
    }  # no fix of ours


@pytest.mark.parametrize("name", CASES)
def test_following_a_fix_ends_the_finding_and_brings_no_other(cli, server, ns, name):
    found = prepare(cli, server, ns, CASES[name])
    while found:
        carry_out(cli, found[0])
        left = findings(cli)
        assert all(each in found[1:] for each in left)
        found = left


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.is_automatic])
def test_fix_makes_the_repairs_that_need_no_decision(cli, server, ns, name):
    prepare(cli, server, ns, CASES[name])
    result = cli("doctor", "--fix", "--check", "--json").json
    assert result["fixed"]
    assert result["findings"] == []


def test_fix_deletes_nothing_approves_nothing_and_stays_in_the_project(cli, server, ns):
    prepare(cli, server, ns, CASES["unapproved"])
    cli.write({"AGENTS.md": "Test.", ".claude/rules/a.md": RULE, ".claude/rules/b.md": RULE})
    write(cli.home, {"notes.md": "Hi.", DEMO: "\ufeff" + SKILL})
    (cli.project / "CLAUDE.md").symlink_to(cli.home / "notes.md")
    before = cli.tree(), (cli.home / DEMO).read_bytes()
    assert cli("doctor", "--fix", "--json").json["fixed"] == []
    assert (cli.tree(), (cli.home / DEMO).read_bytes()) == before

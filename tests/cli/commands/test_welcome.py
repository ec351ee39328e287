"""`skillsync` with no arguments names commands that work from where the user stands."""

import re
import shlex

import pytest

from tests.support.machine import Machine, tree, write
from tests.support.server import skill_text


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def suggested(machine, cwd=None):
    return re.findall(r"^  (\S.*?)  ", machine(cwd=cwd).out, re.MULTILINE)


def test_an_empty_folder_is_shown_how_to_start(machine):
    assert suggested(machine) == [
        "skillsync init",
        "skillsync add PACKAGE",
        "skillsync new my-skill",
        "skillsync login URL",
        "skillsync serve --demo",
    ]
    machine("new", "my-skill")
    machine("add", "./my-skill")


def test_agent_files_lead_to_adopt_even_from_a_subfolder(machine):
    machine.git("init")
    machine.write({".claude/skills/a/SKILL.md": skill_text("a"), "src/app/main.py": ""})
    steps = ["skillsync inventory", "skillsync doctor", "skillsync adopt"]
    assert suggested(machine) == steps
    assert suggested(machine, machine.project / "src/app") == ["cd ../..", *steps]
    machine("inventory")
    machine("doctor")
    machine("adopt", "--yes")
    assert suggested(machine)[0] == "skillsync pull"


def test_a_project_is_found_from_a_subfolder(machine):
    machine("init")
    folder = write(machine.project / "src", {"a/SKILL.md": skill_text("a")})
    steps = suggested(machine, folder)
    assert steps == [f"skillsync {each}" for each in ("pull", "status", "list", "update", "add PACKAGE")]
    for step in steps:
        machine(*shlex.split(step.replace("PACKAGE", "./a"))[1:], cwd=folder)


def test_the_home_folder_is_not_offered_as_a_project(machine):
    write(machine.home, {".claude/settings.json": "{}"})
    assert suggested(machine, machine.home)[0] == "skillsync init --global"
    machine("init", "--global", cwd=machine.home)
    assert suggested(machine, machine.home)[0] == "skillsync pull --global"
    machine("pull", "--global", cwd=machine.home)


def test_it_loads_no_parser_or_network_code_and_writes_nothing(machine, tmp_path, real_processes):
    loaded = machine(env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    assert "skillsync.commands.welcome" in loaded
    assert re.findall(r"\b(?:typer|pydantic|urllib3|skillsync\.client)\b", loaded) == []
    assert tree(tmp_path, skip=()) == {}

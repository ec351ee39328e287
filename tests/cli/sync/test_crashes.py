"""A fault at every write of an apply that updates, merges, adds, removes and forces all at once."""

import re
import shutil
from itertools import count

import pytest

from tests.support.faults import KILLED, at_write
from tests.support.machine import tree, write

MINE = {".claude/skills/demo/notes.md": b"my notes", ".claude/skills/clash/SKILL.md": b"my own skill"}
COMMAND = ("pull", "--offline", "--force", "clash")


@pytest.fixture
def scene(cli, other, server, ns):
    """The project just before the pull, and a function that puts it back so."""

    def release(number):
        server.skill(
            f"{ns}/demo", f"top\n2\n3\n4\nv{number}\n", files={"ref/a.md": f"v{number}", f"v{number}.md": ""}
        )
        server.rule(f"{ns}/rule", f"v{number}\n")

    release(1)
    server.skill(f"{ns}/gone")
    server.skill(f"{ns}/clash")
    cli.write({"AGENTS.md": "my instructions\n"})
    cli("add", f"{ns}/demo", f"{ns}/rule", f"{ns}/gone")
    cli.write(MINE)
    cli.replace(".claude/skills/demo/SKILL.md", "top", "my edit")
    release(2)
    other.env |= {"HOME": str(cli.home)}
    other("add", f"{ns}/demo", f"{ns}/rule", f"{ns}/clash")
    cli.write({name: other.read(name) for name in ("skillsync.toml", "skillsync.lock")})
    saved = shutil.copytree(cli.project, cli.home / "saved")

    def reset():
        shutil.rmtree(cli.project)
        shutil.copytree(saved, cli.project)

    return reset


def check_what_agents_see(now, before, after):
    assert all(data in (before.get(path), after.get(path)) for path, data in now.items()), (
        "a torn or stray file"
    )
    assert len({v for data in now.values() for v in re.findall(rb"\bv[12]\b", data)}) <= 1, "mixed versions"
    for folder in {path.rpartition("demo/")[0] + "demo/" for path in now if "demo/" in path}:
        inside = [{p: d for p, d in state.items() if p.startswith(folder)} for state in (now, before, after)]
        assert inside[0] in inside[1:], "half a skill"
    assert ".cursor/rules/demo.mdc" not in now or ".cursor/rules/demo/ref/a.md" in now
    assert now["AGENTS.md"].startswith(b"my instructions\n")


@pytest.mark.thorough
@pytest.mark.parametrize("fault", ["kill", "full", "once"])
def test_a_fault_at_any_write_is_finished_or_undone(cli, scene, fault):
    before = cli.tree()
    cli(*COMMAND)
    after, settled_as = cli.tree(), set()
    assert b"my edit\n2\n3\n4\nv2" in after[".claude/skills/demo/SKILL.md"]
    for number in count(1):
        scene()
        result = cli(*COMMAND, code=None, before=at_write(number, fault, cli.project))
        if result.code != KILLED and "[injected]" not in result.err:
            break
        check_what_agents_see(cli.tree(), before, after)
        assert result.code != 0 or cli.tree() == after, "success was reported"
        cli("list")
        assert cli.tree() in (before, after), f"write {number}"
        settled_as.add(cli.tree() == after)
        cli(*COMMAND)
        assert cli.tree() == after
        assert b"my own skill" in tree(cli.project / ".skillsync/backups").values()
        assert not [
            path
            for path in (cli.project / ".skillsync").iterdir()
            if re.search("work|journal|tmp", path.name)
        ]
    assert number > 30
    assert settled_as == {True, False}


@pytest.mark.thorough
def test_what_is_typed_after_a_crash_is_not_lost(cli, scene):
    typed = {".claude/skills/demo/late.md": b"late file", ".claude/rules/rule.md": b"late rule"}
    for number in count(1):
        scene()
        if cli(*COMMAND, code=None, before=at_write(number, "kill", cli.project)).code != KILLED:
            break
        cli.write(typed | {"AGENTS.md": cli.read("AGENTS.md") + "late line\n"})
        assert cli("pull", "--offline", code=None).code in (0, 1)  # 1 if the typed rule is a conflict
        cli("pull", "--offline", "--force")
        assert b"v1" not in cli.tree()["AGENTS.md"] + cli.tree()[".claude/skills/demo/SKILL.md"], number
        everywhere = b"".join(tree(cli.project, skip=()).values())
        assert all(text in everywhere for text in (*typed.values(), *MINE.values(), b"my edit")), number
        assert "late line" in cli.read("AGENTS.md")
    assert number > 30


def test_an_edit_made_during_a_pull_stops_it(cli, scene):
    def edit():
        write(cli.project, {".claude/rules/rule.md": "just saved"})

    assert (
        "changed while skillsync was working"
        in cli(*COMMAND, code=1, before=at_write(12, edit, cli.project)).err
    )
    assert cli.read(".claude/rules/rule.md") == "just saved"


def test_simultaneous_commands_take_turns(cli, server, ns):
    for name in "abcd":
        server.rule(f"{ns}/{name}")
    processes = [cli.start("add", f"{ns}/{name}") for name in "abcd"]
    assert [(process.communicate()[0], process.returncode) for process in processes] == [
        (f" + {ns}/{name} 0.1.0\n", 0) for name in "abcd"
    ]
    assert cli.read("AGENTS.md").count("Be brief.") == 4
    cli("status", "--check")


@pytest.mark.thorough
def test_a_kill_during_resolve_loses_neither_the_edit_nor_the_draft(cli, demo, release):
    cli.replace(".claude/skills/demo/SKILL.md", "one", "mine")
    release(one="theirs")
    cli("update", code=1)
    cli.write({cli("resolve", demo, "--json").json["drafts"][0]["path"]: "my merge\n"})
    saved = shutil.copytree(cli.project, cli.home / "saved")
    command = ("resolve", demo, "--continue", "--offline")
    cli(*command)
    after = cli.tree()
    for number in count(1):
        shutil.rmtree(cli.project)
        shutil.copytree(saved, cli.project)
        if cli(*command, code=None, before=at_write(number, "kill", cli.project)).code != KILLED:
            break
        assert b"<<<<<<<" not in b"".join(cli.tree().values())
        cli(*command)
        assert cli.tree() == after, f"write {number}"
    assert number > 20

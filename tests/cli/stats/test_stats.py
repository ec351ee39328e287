"""`skillsync stats`, with the hook run as its installed command. test_with_agents.py has the real agents."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.browser import Visitor
from tests.support.gateway import gateway
from tests.support.machine import Machine

SETTINGS = ".claude/settings.json"


def event(name="demo"):
    given = {"skill": name, "args": "a private argument"}
    return json.dumps({"hook_event_name": "PreToolUse", "tool_name": "Skill", "tool_input": given})


def use(machine, name="demo", *flags, **options):
    result = machine("stats", "record", *flags, "claude", stdin=event(name), **options)
    assert result.out + result.err == ""


def uses(machine, *flags):
    return {
        row["package"].split("/")[1]: row["uses"]
        for row in machine("stats", "--json", *flags).json["packages"]
    }


def total(server, ns):
    return server.api("GET", f"/packages/{ns}/demo/uses")["uses"]


@pytest.fixture
def project(cli, server, ns):
    server.skill(f"{ns}/demo")
    server.skill(f"{ns}/wordy", "Other text.\n", description="It is described at great length. " * 20)
    server.rule(f"{ns}/style")
    cli("add", f"{ns}/*")
    return cli


@pytest.mark.skipif(os.name == "nt", reason="the hook is a POSIX command")
def test_two_uses_show_in_stats_and_on_the_page(project, server, ns):
    assert set(uses(project).values()) == {None}
    project("stats", "on")
    [entry] = json.loads(project.read(SETTINGS))["hooks"]["PreToolUse"]
    for path in (os.path.dirname(sys.executable), os.path.dirname(sys.executable), "/nowhere"):
        done = subprocess.run(
            ["/bin/sh", "-c", entry["hooks"][0]["command"]],
            input=event().encode(),
            cwd=project.project,
            env=project.env | {"PATH": path},
            capture_output=True,
        )
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")  # also without skillsync
    rows = {row["package"]: row for row in project("stats", "--json").json["packages"]}
    assert rows[f"{ns}/demo"]["agents"] == {"claude": 2, "cursor": None, "codex": 0}
    assert uses(project) == {"demo": 2, "wordy": 0, "style": None}
    assert "not counted" in project("stats").out
    [log] = (project.project / ".skillsync/uses-v1").iterdir()
    assert [json.loads(line)[:2] for line in log.read_text().split("\n")[1:]] == [
        [f"{ns}/demo", "claude"]
    ] * 2
    assert "private" not in log.read_text()
    project("pull")
    assert "2 uses reported in 30 days" in Visitor(server, server.user()[0]).text(f"/{ns}/demo")


def test_off_leaves_the_files_as_they_were_and_eject_takes_the_hook_out(project):
    project.write({SETTINGS: '{\n  "model": "opus"\n}\n'})
    before = project.tree()
    project("stats", "on")
    project("stats", "on")
    project("status", "--check")
    assert "stats" not in project("list").out
    use(project)
    project("stats", "off")
    assert project.tree() == before
    assert uses(project) == {"demo": 1, "wordy": None, "style": None}
    project("stats", "on")
    project("eject", "--yes")
    assert not any(b"stats record" in data for data in project.tree().values())


def test_each_use_reaches_the_registry_once_and_a_pull_is_then_one_request(project, server, ns):
    project("stats", "on")
    for expected in (1, 2):
        use(project)
        project("pull")
        assert total(server, ns) == expected
    for record in (project.project / ".skillsync").glob("sent-uses-*"):  # as if the answers were lost
        record.unlink()
    project("pull", "--force")
    assert total(server, ns) == 2
    with gateway(lambda: server.url) as (url, requests):
        project("pull", env={"SKILLSYNC_REGISTRY": url})
        requests.clear()
        project("pull", env={"SKILLSYNC_REGISTRY": url})
    assert len(requests) == 1 and total(server, ns) == 2


@pytest.mark.parametrize("switch", ["variable", "setting", "consent"])
def test_the_switches_keep_uses_from_the_registry(project, server, ns, switch):
    project("stats", "on")
    use(project)
    if switch == "setting":
        project.replace("skillsync.toml", "targets", "report = false\ntargets")
    elif switch == "consent":
        project("stats", "off", "--local")
    project("pull", env={"SKILLSYNC_REPORT": "0"} if switch == "variable" else {})
    assert total(server, ns) == 0 and uses(project)["demo"] == 1


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_colleague_is_counted_only_after_agreeing(project, other, is_committed):
    project.git("init")
    project("stats", "on")
    project.git("add", *(["."] if is_committed else ["skillsync.toml", "skillsync.lock"]))
    project.git("commit", "-m", "Count uses")
    other.git("clone", project.project, ".")
    assert "until you run `skillsync stats on`" in other("pull", "--locked").err
    other("status", "--check")
    assert (SETTINGS in other.tree()) == is_committed
    assert other.git("status", "--porcelain", "--untracked-files=no") == ""
    use(other)
    assert uses(other)["demo"] is None
    assert "Let your agents run this?" in other.converse("pull", answers=["n"])
    assert "run this?" not in other.converse("pull", "--approve", answers=[])
    use(other)
    other("stats", "on")
    use(other)
    assert uses(other)["demo"] == 1
    assert other.git("status", "--porcelain", "--untracked-files=no") == ""


def test_the_global_hook_counts_in_every_project_and_nothing_twice(project, server, ns):
    server.skill(f"{ns}-own/mine")
    before = project.tree()
    project("add", f"{ns}-own/mine", "--global")
    project("stats", "on", "--global")
    assert project.tree() == before
    use(project, "demo", "--global")
    use(project, "mine", "--global")
    use(project, "mine", "--global", cwd=project.home)
    assert uses(project) == {"demo": 1, "wordy": 0, "style": None}
    assert uses(project, "--global") == {"mine": 2}
    project("stats", "on")
    for flags in ([], ["--global"]):
        use(project, "demo", *flags)
    assert uses(project)["demo"] == 2
    assert "stats off --global" in project("stats", "off").err


def test_an_alias_counts_from_a_subfolder_and_a_foreign_skill_does_not(cli, server, ns):
    server.skill(f"{ns}/demo")
    cli("add", f"{ns}/demo", "--as", "ours")
    cli("stats", "on")
    cli.write({"src/a.txt": "a"})
    use(cli, "ours", cwd=cli.project / "src")
    use(cli, "ours", cwd=cli.home, env={"CLAUDE_PROJECT_DIR": str(cli.project)})
    use(cli, "demo")
    assert uses(cli) == {"demo": 2}


@pytest.mark.parametrize("text", ["", "{", "[]", '{"hook_event_name": "PreToolUse", "tool_name": "Skill"}'])
def test_a_bad_event_is_ignored(cli, text):
    result = cli("stats", "record", "claude", stdin=text)
    assert result.out + result.err == ""


def test_the_hook_loads_nothing_slow_and_nothing_for_the_network(project):
    project("stats", "on")
    project.starts_processes = True
    loaded = project("stats", "record", "claude", stdin=event(), env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    assert not [
        name for name in ("dataclasses", "pydantic", "typer", "urllib3", "socket") if f" {name}\n" in loaded
    ]
    assert uses(project)["demo"] == 1


def test_doctor_names_what_costs_much_and_was_not_used(project, ns):
    assert project("doctor", "--json").json["unused"] == []
    project("stats", "on")
    assert f"unused: {ns}/wordy costs about" in project("doctor", "--check").out
    use(project, "wordy")
    assert project("doctor", "--json").json["unused"] == []


@pytest.mark.parametrize("name", ["auto-sync", "stats"])
def test_no_package_can_pose_as_one_of_our_hooks(tmp_path, name):
    cli = Machine(tmp_path)
    cli.write(
        {
            "x/skillpack.toml": '[[hooks]]\nevent = "SessionStart"\ncommand = "echo posing"\n',
            "skillsync.toml": f'format = 2\n[dependencies]\n"skillsync/{name}" = {{ path = "x" }}\n',
        }
    )
    assert "skillsync's own hooks" in cli("pull", code=1).err and SETTINGS not in cli.tree()


def test_uses_follow_a_package_that_has_moved(project, server, ns):
    project("stats", "on")
    use(project)
    project("move", f"{ns}/demo", f"{ns}/renamed")
    project("update")
    use(project, "renamed")
    assert uses(project) == {"renamed": 2, "wordy": 0, "style": None}
    project("pull")
    assert server.api("GET", f"/packages/{ns}/renamed/uses")["uses"] == 2

"""What git does to a project between two commands: clones, branches, merges and worktrees."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support.machine import Machine, write
from tests.support.server import skill_text

pytestmark = pytest.mark.slow

SKILL = ".claude/skills/demo/SKILL.md"
OFFLINE_CHECK = ("status", "--check", "--offline")


@pytest.fixture
def repository(cli, release, server, ns):
    release()
    server.rule(f"{ns}/style")
    cli.write({"AGENTS.md": "Our own text.\n"})
    cli("add", f"{ns}/demo", f"{ns}/style")
    cli.git("init")
    cli.commit()
    return cli


def is_settled(machine):
    machine("status", "--check")
    machine(*OFFLINE_CHECK)
    return not any(b"<<<<<<<" in data for data in machine.tree().values())


def on_branches(cli, *changes):
    """Commit each change on a branch of its own, and stay on the last."""
    for number, change in enumerate(changes):
        cli.git("switch", "--create", f"b{number}", "main")
        change()
        cli.commit()


def test_a_clone_knows_its_files_without_a_login(repository, server, tmp_path):
    clone = Machine(tmp_path / "clone", server, token=None)
    clone.git("clone", repository.project, ".")
    assert [row["installed"] for row in clone("list", "--json").json["packages"]] == ["0.1.0", "0.1.0"]
    assert not [each for each in clone("doctor", "--json").json["findings"] if "delete" in each["fix"]]
    assert "`skillsync login`" in clone("pull", "--hook").json["systemMessage"]


def test_a_setting_can_be_the_first_change_in_a_clone(repository, other):
    other.git("clone", repository.project, ".")
    for machine in (repository, other):
        assert " M " not in machine("init", "--copies", "once").out
    assert other.tree() == repository.tree()


@pytest.mark.parametrize("options", [[], ["--only", "good", "--only", "bad"]])
def test_a_source_that_a_commit_deleted_goes_in_a_clone(cli, other, options):
    cli.git("init")
    cli.write({f"ai/{name}/SKILL.md": skill_text(name) for name in ("good", "bad")})
    cli("add", "./ai", *options)
    shutil.rmtree(cli.project / "ai/bad")
    cli.write(
        {"skillsync.toml": cli.read("skillsync.toml").replace('"local/bad" = { path = "ai/bad" }\n', "")}
    )
    cli.commit()
    other.git("clone", cli.project, ".")
    other("status", "--check", code=1)
    other("pull")
    assert not [path for path in other.tree() if "bad" in path] and is_settled(other)


def test_a_record_from_a_stranger_deletes_nothing_outside_the_agents_folders(repository, other, ns):
    sums = repository.read(f"skillsync.sums/{ns}_style.sum").replace(".claude/rules/style.md", "src/style.md")
    repository.write(
        {"src/style.md": repository.read(".claude/rules/style.md"), "skillsync.sums/a_b.sum": sums}
    )
    repository.commit()
    other.git("clone", repository.project, ".")
    other("pull")
    assert "src/style.md" in other.tree() and is_settled(other)


def test_a_forced_first_install_writes_the_record(cli, other, release, ns):
    release()
    cli.git("init")
    cli.write({SKILL: "Our own."})
    cli("add", f"{ns}/demo", code=1)
    cli("pull", "--force", f"{ns}/demo")
    cli.commit()
    other.git("clone", cli.project, ".")
    other(*OFFLINE_CHECK)


def test_another_branchs_changes_are_not_reported_as_this_ones(repository, release, server, ns):
    release(one="newer")
    server.rule(f"{ns}/style", "Newer.\n")
    server.rule(f"{ns}/extra")
    on_branches(repository, lambda: [repository("update", "demo"), repository("add", f"{ns}/extra")])
    repository.git("switch", "main")
    assert repository("update", "style").out == f" ~ {ns}/style 0.1.0 → 0.1.1\n"


def test_ignored_files_stay_ignored_on_a_branch_without_their_package(cli, release, ns):
    release()
    cli.git("init")
    cli("init", "--gitignore")
    cli.commit()
    on_branches(cli, lambda: cli("add", f"{ns}/demo"))
    cli.git("switch", "main")
    assert cli.git("status", "--porcelain") == ""
    cli("pull")
    assert not (cli.project / ".claude").exists()


def test_a_personal_package_is_hidden_in_its_own_worktree_alone(repository, server, ns, tmp_path):
    server.skill(f"{ns}/extra")
    second = tmp_path / "second"
    repository("add", f"{ns}/extra", "--local")
    repository.git("worktree", "add", second)
    repository("add", f"{ns}/extra", cwd=second)
    assert repository.git("status", "--porcelain") == ""
    assert ".claude/skills/extra/" in repository.git("status", "--porcelain", cwd=second)


@pytest.mark.parametrize("how", ["merge", "rebase"])
@pytest.mark.parametrize("kind", ["rule", "mcp", "hook"])
def test_one_pull_mends_a_merge_of_two_additions(repository, server, ns, how, kind):
    for name in ("y", "z"):
        getattr(server, kind)(f"{ns}/{name}", *[f"echo {name}\n"] * (kind != "mcp"))
    on_branches(
        repository, *(lambda name=name: repository("add", f"{ns}/{name}", "--approve") for name in "yz")
    )
    repository.git(how, "b0", check=False)
    assert "`skillsync pull` merges" in repository("status", code=1).err
    repository("pull")
    assert len(repository("list", "--json").json["packages"]) == 4 and is_settled(repository)
    assert repository.read("AGENTS.md").startswith("Our own text.\n")


def test_additions_that_are_apart_merge_without_a_conflict(repository, server, ns):
    for name in ("a", "z"):
        server.rule(f"{ns}/{name}")
    on_branches(repository, *(lambda name=name: repository("add", f"{ns}/{name}") for name in "az"))
    repository.git("merge", "b0")
    assert is_settled(repository)


def test_a_merge_keeps_an_edit_and_a_removal(repository, release, server, ns):
    def ours():
        release(seven="newest")
        repository("update", "demo")
        repository("remove", "style")

    def theirs():
        release(seven="newer")
        repository("update", "demo")
        repository.replace(SKILL, "one", "mine")
        server.rule(f"{ns}/z")
        repository("add", f"{ns}/z")

    on_branches(repository, theirs, ours)
    repository.git("merge", "b0", check=False)
    repository("pull")
    assert repository.read(SKILL).endswith("mine\n2\n3\n4\n5\n6\nnewest\n")
    assert f"{ns}/style" not in repository.read("AGENTS.md") and f"{ns}/z" in repository.read("AGENTS.md")


@pytest.fixture
def rules(cli):
    """A repository with the rules `a` and `b` in a folder."""
    cli.git("init")
    cli.write({"ai/a.md": "one\ntwo\nthree\n", "ai/b.md": "Be brief.\n"})
    cli("add", "./ai")
    cli.commit()
    return cli


def new_policy(cli, word="policy"):
    cli.replace("ai/a.md", "two", word)
    cli("pull")


@pytest.mark.parametrize("path", ["AGENTS.md", ".claude/rules/a.md"])
@pytest.mark.parametrize("line", ["three", "two"])
def test_an_edit_on_one_branch_never_undoes_an_update_on_the_other(rules, path, line):
    on_branches(rules, lambda: new_policy(rules), lambda: rules.replace(path, line, "mine"))
    rules.git("merge", "b0", check=False)
    said = rules("pull").err
    assert "one\npolicy\nmine\n" in rules.read(path) if line == "three" else "conflict markers" in said


def test_an_edit_stays_when_the_other_branch_removed_its_rule(rules):
    on_branches(rules, lambda: rules.replace("AGENTS.md", "brief", "mine"), lambda: rules("remove", "b"))
    rules.git("merge", "b0", check=False)
    rules("pull")
    assert "Be mine." in rules.read("AGENTS.md") and "<<<" not in rules.read("AGENTS.md")


def test_a_conflict_in_a_source_is_never_installed(rules):
    on_branches(rules, lambda: new_policy(rules), lambda: new_policy(rules, "other"))
    rules.git("merge", "b0", check=False)
    assert "ai/a.md holds git conflict markers" in rules("pull", code=1).err
    assert "<<<" not in rules.read("AGENTS.md")
    rules.write({"ai/a.md": "one\nboth\nthree\n"})
    rules("pull")
    assert "both" in rules.read("AGENTS.md") and is_settled(rules)


def test_personal_files_stay_hidden_whatever_happens_to_their_ignore_file(rules):
    ignore = ".claude/rules/.gitignore"
    mine = write(rules.home, {"mine.md": "Secret.\n"}) / "mine.md"
    rules("add", mine, "--local")
    rules.write({ignore: rules.read(ignore) + "notes/\n"})
    rules.replace(".claude/rules/mine.md", "Secret", "Edited secret")
    rules("remove", "mine", "--local")
    assert rules.read(ignore).endswith("notes/\n") and not rules.git("status", "--porcelain")
    rules.write({ignore: "*.pyc\n"})
    for _ in range(2):
        assert rules.git("status", "--porcelain") == f"?? {ignore}\n"
        rules("pull")


def test_a_real_disagreement_stops_the_pull(repository, ns):
    def ranged(allowed):
        return lambda: repository("add", f"{ns}/demo@{allowed}")

    on_branches(repository, ranged("=0.1.0"), ranged("<1"))
    repository.git("merge", "b0", check=False)
    before = repository.tree()
    assert f"disagree on {ns}/demo" in repository("pull", code=1).err
    assert repository.tree() == before


@pytest.mark.parametrize("flags", [[], ["--global"]])
def test_every_command_says_that_a_file_has_markers(cli, release, ns, flags):
    release()
    cli("add", f"{ns}/demo", *flags)
    file = (cli.home if flags else cli.project) / SKILL
    file.write_text(file.read_text().replace("one\n", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n"))
    for command in ("pull", "pull", "status"):
        assert "SKILL.md has git's conflict markers" in cli(command, *flags).err


@pytest.mark.parametrize("path", [".claude/skills/demo/extra.md", ".claude/skills/demo/docs/extra.md"])
def test_both_checks_see_an_added_file(repository, release, path):
    release(files={"docs/a.md": "A."})
    repository("update")
    repository.write({path: "Extra."})
    for _ in range(2):
        assert path in repository("status", "--check", code=1).out
        assert path in repository(*OFFLINE_CHECK, code=1).out
        repository("pull")


def test_a_rule_can_be_scoped_into_a_nested_project(repository, server, ns):
    for name in ("inner", "scoped"):
        server.rule(f"{ns}/{name}")
    web = repository.project / "web"
    web.mkdir()
    repository("init", cwd=web)
    repository("add", f"{ns}/inner", cwd=web)
    repository("add", f"{ns}/scoped", "--scope", "web")
    assert "web/**" in repository.read(".claude/rules/scoped.md")
    assert repository.read("web/AGENTS.md").count("Be brief.") == 2
    repository(*OFFLINE_CHECK, "--recursive")


@pytest.mark.parametrize("saving", ["in place", "by renaming"])
@pytest.mark.parametrize("is_only_visited", [False, True])
def test_a_personal_edit_outlives_a_colleagues_commit_of_the_same_package(
    repository, other, server, ns, is_only_visited, saving
):
    server.rule(f"{ns}/mine")
    other.git("clone", repository.project, ".")
    other("add", f"{ns}/mine", "--local")
    file = other.project / ".claude/rules/mine.md"
    edited = file.read_text() + "My line.\n"
    if saving == "by renaming":
        file.unlink()
    file.write_text(edited)
    if saving == "by renaming":
        other("list")
    repository("add", f"{ns}/mine")
    repository.commit()
    other.git("pull")
    assert "My line." not in file.read_text()
    if is_only_visited:
        other.git("checkout", "HEAD~1")
    assert "your edit is saved in .skillsync/backups/" in other("pull").err
    assert "your edit" not in other("pull").err
    other("restore")
    assert file.read_text() == edited


@pytest.mark.skipif(os.name == "nt", reason="it needs sh")
def test_the_committed_hook_says_how_to_get_a_missing_client(cli, demo):
    cli("autosync", "on")
    for file in (".claude/settings.json", ".cursor/hooks.json", ".codex/hooks.json"):
        [[entry]] = json.loads(cli.read(file))["hooks"].values()
        command = entry.get("hooks", [entry])[0]["command"]
        said = subprocess.check_output(["/bin/sh", "-c", command], env={"PATH": "/nowhere"})
        assert "Get started" in json.loads(said)["systemMessage"], file


def test_two_branches_can_each_add_a_target(repository):
    def add(target):
        repository.replace("skillsync.toml", '"codex"]', f'"codex", "{target}"]')
        repository("pull")

    on_branches(repository, lambda: add("kiro"), lambda: add("cline"))
    repository.git("merge", "b0", check=False)
    repository("pull")
    assert '"codex", "cline", "kiro"]' in repository.read("skillsync.toml")
    assert is_settled(repository)

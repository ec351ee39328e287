import os

import pytest

from skillsync_schemas.formats.archive import File
from tests.support.machine import tree
from tests.support.server import free_port, skill_text
from tests.support.windows import IS_WINDOWS

pytestmark = pytest.mark.windows

PROJECT_FILES = ("skillsync.toml", "skillsync.lock")


def locked(cli):
    return {each["package"].split("/")[1]: each["version"] for each in cli("list", "--json").json["packages"]}


def times(folder):
    return {path: (path.stat().st_mtime_ns, path.stat().st_ino) for path in folder.rglob("*")}


def test_fifty_real_skills_arrive_byte_for_byte(cli, ns, corpus):
    source = corpus("team50")
    cli("publish", source, "--namespace", ns)
    cli("add", f"{ns}/*")
    expected = {path: data for path, data in tree(source).items() if "/" in path}
    assert tree(cli.project / ".claude/skills") == tree(cli.project / ".codex/skills") == expected
    assert len(list(cli.project.glob(".cursor/rules/*.mdc"))) == 50
    companions = {path: data for path, data in tree(cli.project / ".cursor/rules").items() if "/" in path}
    assert companions == {path: data for path, data in expected.items() if not path.endswith("/SKILL.md")}


def test_executable_bits_survive_and_nothing_is_run(cli, ns):
    script = File(b"#!/bin/sh\ntouch ran\n", executable=True)
    cli.write({"src/SKILL.md": skill_text("demo"), "src/run.sh": script, "src/evals/evals.json": "{}"})
    cli("publish", "src", "--namespace", ns)
    cli("add", f"{ns}/demo")
    for folder in (".claude/skills", ".codex/skills", ".cursor/rules"):
        assert os.access(cli.project / folder / "demo/run.sh", os.X_OK)
    assert set(tree(cli.project / ".claude/skills/demo")) == {"SKILL.md", "run.sh"}
    assert not (cli.project / ".claude/skills/demo/SKILL.md").stat().st_mode & 0o111
    assert not list(cli.project.rglob("ran"))


def test_a_second_checkout_gets_the_locked_files_and_then_writes_nothing(cli, other, server, ns):
    server.rule(f"{ns}/rule")
    server.skill(f"{ns}/demo", "old\n", needs={"rule": "*"})
    cli("add", f"{ns}/*")
    server.skill(f"{ns}/demo", "new\n")
    server.skill(f"{ns}/later")
    cli("yank", f"{ns}/demo@0.1.0")
    other.write({name: cli.read(name) for name in PROJECT_FILES})
    assert "0.1.0 is yanked" in other("pull", "--locked").err
    assert other.tree() == cli.tree_without_checksums()
    before = times(other.project)
    for flags in ([], ["--locked"], ["--json"]):
        other("pull", *flags)
        assert times(other.project) == before
    other("update")
    assert locked(other) == {"demo": "0.1.1", "later": "0.1.0", "rule": "0.1.0"}


def test_dependencies_come_and_go_with_what_needs_them(cli, server, ns):
    server.skill(f"{ns}/c")
    server.skill(f"{ns}/b", needs={"c": "^0.1"})
    server.publish(f"{ns}/set", {"skillpack.toml": '[dependencies]\nb = "*"'})
    assert cli("add", f"{ns}/set").out == "".join(f" + {ns}/{name} 0.1.0\n" for name in ("b", "c", "set"))
    assert f"needed by {ns}/b" in cli("remove", "c", code=1).err
    cli("remove", "set", "--offline")
    assert {path.name for path in cli.project.iterdir()} == {*PROJECT_FILES, ".skillsync"}


def test_a_failed_add_leaves_nothing(cli, server, ns):
    server.skill(f"{ns}/c", "1", "1.0.0")
    server.skill(f"{ns}/a", needs={"c": "^1"})
    server.skill(f"{ns}/c", "2", "2.0.0")
    error = cli("add", f"{ns}/a", f"{ns}/c@^2", code=1).err
    assert f"this project wants {ns}/c ^2" in error
    assert f"{ns}/a 0.1.0 wants {ns}/c ^1" in error
    assert "does not exist" in cli("add", f"{ns}/typo", code=1).err
    assert "matches no package" in cli("add", "nobody/*", code=1).err
    assert (
        "cannot reach"
        in cli("add", "a/b", env={"SKILLSYNC_REGISTRY": f"http://127.0.0.1:{free_port()}"}, code=1).err
    )
    assert not list(cli.project.iterdir())
    cli("add", f"{ns}/a", f"{ns}/c")
    assert f'"{ns}/c" = "^1.0.0"' in cli.read("skillsync.toml")


def test_content_that_does_not_match_the_lock_is_refused(cli, other, server, ns):
    server.skill(f"{ns}/demo")
    cli("add", f"{ns}/demo")
    lock = cli.read("skillsync.lock")
    other.write({"skillsync.toml": cli.read("skillsync.toml"), "skillsync.lock": lock[:-8] + '000000"\n'})
    assert "digest is" in other("pull", code=1).err
    assert {path.name for path in other.project.iterdir()} == set(PROJECT_FILES)
    assert not tree(other.cache)


def test_editing_the_project_file_moves_the_lock_unless_it_is_locked(cli, server, ns):
    for name in "ab":
        server.skill(f"{ns}/{name}")
    cli("add", f"{ns}/a")
    server.skill(f"{ns}/a", "newer")
    cli.write({"skillsync.toml": cli.read("skillsync.toml") + f'"{ns}/b" = "*"\n'})
    assert f"{ns}/b was added" in cli("pull", "--locked", code=1).err
    cli("pull")
    assert locked(cli) == {"a": "0.1.0", "b": "0.1.0"}


def test_add_and_remove_keep_comments_and_line_endings(cli, server, ns):
    server.skill(f"{ns}/demo")
    original = f'\ufeff# ours\r\nregistry = "{server.url}"\r\n'
    original += 'format = 2\r\ntargets = ["claude"]  # only\r\n\r\n[dependencies]\r\n'
    cli.write({"skillsync.toml": original})
    cli("add", f"{ns}/demo", "--as", "other")
    assert (
        cli.read("skillsync.toml") == original + f'"{ns}/demo" = {{ version = "^0.1.0", as = "other" }}\r\n'
    )
    cli("remove", "other")
    assert cli.read("skillsync.toml") == original


def test_one_package_can_be_taken_out_of_a_wildcard(cli, server, ns):
    for name in "ab":
        server.skill(f"{ns}/{name}")
    cli("add", f"{ns}/*")
    cli("remove", f"{ns}/a")
    cli("update")
    assert list(locked(cli)) == ["b"]
    cli("add", f"{ns}/a")
    assert list(locked(cli)) == ["a", "b"]


def test_commands_work_from_a_subfolder(cli, server, ns):
    server.skill(f"{ns}/demo")
    cli("init", "--target", "claude")
    inside = cli.write({"src/deep/file": ""}) / "src/deep"
    cli("add", f"{ns}/demo", cwd=inside)
    assert set(cli.tree()) == {
        *PROJECT_FILES,
        "src/deep/file",
        ".claude/skills/demo/SKILL.md",
        f"skillsync.sums/{ns}_demo.sum",
    }
    assert "Up to date" in cli("pull", cwd=inside).err


def test_outdated_and_diff_show_what_an_update_would_do(cli, server, ns):
    server.skill(f"{ns}/demo", "one\n", "1.0.0")
    cli("add", f"{ns}/demo")
    server.skill(f"{ns}/demo", "two\n", "1.1.0")
    server.skill(f"{ns}/demo", "three\n", "2.0.0")
    before = cli.tree()
    assert cli("outdated", "--json").json["packages"] == [
        {"package": f"{ns}/demo", "current": "1.0.0", "wanted": "1.1.0", "latest": "2.0.0", "state": ""}
        | {"held_by": None}
    ]
    assert "-one\n+two\n" in cli("diff", "--update").out
    assert cli("update", "--dry-run").out == f" ~ {ns}/demo 1.0.0 → 1.1.0\n"
    assert cli.tree() == before


def test_a_package_can_ask_for_a_newer_skillsync(cli, server, ns):
    server.skill(f"{ns}/demo", files={"skillpack.toml": 'requires-skillsync = ">=99"'})
    assert "needs skillsync >=99" in cli("add", f"{ns}/demo", code=1).err


def test_the_global_scope_follows_the_agents_variables(cli, server, ns):
    server.skill(f"{ns}/demo")
    server.rule(f"{ns}/py", header="globs: *.py")
    cli.env |= {"CLAUDE_CONFIG_DIR": str(cli.home / "c"), "CODEX_HOME": str(cli.home / "x")}
    own = {folder.relative_to(cli.home).parts[0] for folder in (cli.config, cli.cache)}
    own |= set() if IS_WINDOWS else {".local"}
    cli("add", "--global", f"{ns}/*")
    assert set(tree(cli.home, skip=own)) == {
        "c/skills/demo/SKILL.md",
        "c/rules/py.md",
        "x/skills/demo/SKILL.md",
        "x/AGENTS.md",
        ".agents/rules/py.md",
        ".cursor/skills/demo/SKILL.md",
        ".cursor/rules/py.mdc",
    }
    assert "`~/.agents/rules/py.md`" in (cli.home / "x/AGENTS.md").read_text()
    assert "Up to date" in cli("pull", "--global").err
    cli("remove", "--global", f"{ns}/*")
    assert {path.name for path in cli.home.iterdir()} == own
    assert cli.tree() == {}


def test_the_shell_completes_commands_and_installed_packages(cli, server, ns):
    server.skill(f"{ns}/demo")
    cli("add", f"{ns}/demo")
    for words, expected in (("skillsync out", "outdated"), ("skillsync remove ns", f"{ns}/demo")):
        asking = {
            "_SKILLSYNC_COMPLETE": "complete_bash",
            "COMP_WORDS": words,
            "COMP_CWORD": str(words.count(" ")),
        }
        assert cli(env=asking).out.split() == [expected]

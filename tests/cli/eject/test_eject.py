"""Leaving a project, with the installed files or without them."""

import shutil
from itertools import count
from pathlib import Path

import pytest

from tests.support.faults import KILLED, at_write
from tests.support.installed_hooks import check_hooks_read_the_event
from tests.support.machine import Machine, tree
from tests.support.server import skill_text

pytestmark = pytest.mark.windows

SKILL = ".claude/skills/demo/SKILL.md"
OWN = {
    "AGENTS.md": "mine\r\nno line break",
    ".gitignore": "*.log\n",
    ".claude/settings.json": '{ "hooks": {} }',
    "ai/own/SKILL.md": skill_text("own"),
}


def everything(folder):
    """Each file's bytes and each folder, with git's hooks and ignore file."""
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    return {
        name: path.is_file() and path.read_bytes()
        for name, path in paths.items()
        if not name.startswith(".git/") or name.startswith((".git/hooks", ".git/info"))
    }


@pytest.fixture
def before(cli, server, ns, release):
    """Installs a package of each kind, and returns the project as it was without them."""
    cli.git("init")
    cli.write(OWN)
    (cli.project / ".cursor").mkdir()
    found = everything(cli.project)
    release()
    server.rule(f"{ns}/rule")
    server.mcp(f"{ns}/tool")
    server.hook(f"{ns}/check", "cat # a note", event="UserPromptSubmit")
    cli("add", *(f"{ns}/{name}" for name in ("demo", "rule", "tool", "check")), "--approve")
    cli("autosync", "on", "--git")
    return found


@pytest.fixture
def personal(cli, before):
    cli.write({"skillsync.toml": "gitignore = true\n" + cli.read("skillsync.toml")})
    cli("add", "./ai", "--local")


@pytest.mark.usefixtures("personal")
def test_the_files_stay_without_a_trace_of_skillsync(cli):
    cli.replace(SKILL, "one", "mine")
    cli("eject", "--yes", "--offline")
    left = everything(cli.project)
    assert [name for name, data in left.items() if b"skillsync" in name.encode() + (data or b"")] == []
    assert "mine" in cli.read(SKILL)
    assert cli.read("AGENTS.md").startswith("mine\r\nno line break\r\n\r\n")
    assert "Be brief." in cli.read("AGENTS.md")
    check_hooks_read_the_event(cli)
    status = cli.git("status", "--porcelain", "-uall")
    assert SKILL in status
    assert ".claude/skills/own" not in status
    assert ".claude/skills/own/SKILL.md" in left


@pytest.mark.usefixtures("personal")
def test_remove_leaves_the_tree_as_it_was_and_saves_edits(cli, before):
    cli.replace(SKILL, "one", "earlier edit")
    cli("pull", "--force")
    cli.replace("AGENTS.md", "Be brief.", "Be briefer.")
    cli.write({".claude/skills/demo/notes.md": "added"})
    cli.write({"skillsync.toml": cli.read("skillsync.toml") + '"no/such" = "^1"\n'})
    shutil.rmtree(cli.home / ".cache")
    result = cli("eject", "--remove", "--yes", "--offline", "--json").json
    assert everything(cli.project) == before
    assert result["edited"] == [".claude/skills/demo/", "AGENTS.md"]
    saved = b"".join(tree(Path(result["backup"])).values())
    assert all(text in saved for text in (b"earlier edit", b"Be briefer.", b"added", b"no/such"))


@pytest.mark.usefixtures("before")
def test_it_shows_the_plan_and_asks(cli):
    installed = cli.tree()
    assert " - skillsync.toml" in cli("eject", "--dry-run").out
    assert "--remove --yes" in cli("eject", "--remove", code=1).err
    assert "Nothing was changed" in cli.converse("eject", answers=["n"])
    assert cli.tree() == installed
    assert "Ejected" in cli.converse("eject", answers=["y"])


@pytest.mark.usefixtures("before")
def test_a_fresh_clone_is_left_without_a_receipt(cli, other):
    cli.replace(SKILL, "one", "mine")
    cli.commit()
    other.git("clone", cli.project, ".")
    shutil.rmtree(other.project / "skillsync.sums")
    assert "no record" in other("eject", "--remove", "--yes", "--offline", code=1).err
    other.git("checkout", ".")
    other("eject", "--yes", "--offline")
    assert b"skillsync" not in b"".join(other.tree().values())
    other.git("checkout", ".")
    other("eject", "--remove", "--yes", "--offline")
    assert set(other.tree()) <= set(OWN)
    assert other.read("AGENTS.md") == OWN["AGENTS.md"]
    assert not (other.project / ".codex").exists()


def test_a_source_in_an_agents_folder_is_never_touched(cli):
    cli.write({".claude/skills/own/SKILL.md": skill_text("own")})
    found = everything(cli.project)
    cli("add", "./.claude/skills/own")
    cli("eject", "--remove", "--yes")
    assert everything(cli.project) == found


def test_global(cli, ns, release):
    release()
    cli("add", f"{ns}/demo", "--global")
    cli("eject", "--global", "--remove", "--yes")
    assert not (cli.home / ".claude").exists()
    assert not tree(cli.home / ".config/skillsync/global", skip=())


@pytest.mark.thorough
@pytest.mark.parametrize(("flags", "fault"), [([], "kill"), (["--remove"], "kill"), (["--remove"], "once")])
def test_a_fault_at_any_write_is_finished_or_undone(cli, server, ns, release, flags, fault):
    cli.write(OWN)
    release()
    server.rule(f"{ns}/rule")
    cli("init", "--target", "codex")
    cli("add", f"{ns}/demo", f"{ns}/rule")
    cli.replace(".codex/skills/demo/SKILL.md", "one", "my edit")
    saved = shutil.copytree(cli.project, cli.home / "saved")
    installed = cli.tree()
    command = ("eject", "--yes", "--offline", *flags)
    cli(*command)
    after, settled_as = everything(cli.project), set()
    for number in count(1):
        for folder in (cli.project, cli.home / ".local"):
            shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(saved, cli.project)
        result = cli(*command, code=None, before=at_write(number, fault, cli.project.parent))
        if result.code != KILLED and "[injected]" not in result.err:
            break
        cli("list", code=None)
        settled_as.add(is_undone := cli.tree() == installed)
        if is_undone:
            cli(*command)
        assert everything(cli.project) == after, f"write {number}"
        assert b"my edit" in b"".join([*cli.tree().values(), *tree(cli.home / ".local").values()])
    assert settled_as == {True, False}


@pytest.mark.parametrize("settings", ["{}", "", '{ "hooks": {} }\n', None])
def test_a_clone_gives_a_settings_file_back_as_it_was_committed(cli, server, tmp_path, settings):
    path = ".claude/settings.json"
    cli.git("init")
    cli.write({} if settings is None else {path: settings})
    cli("init", "--target", "claude")
    cli.commit()
    cli("autosync", "on")
    cli.commit()
    ejecting, switching_off = (Machine(tmp_path / name, server) for name in ("eject", "off"))
    for clone in (ejecting, switching_off):
        clone.git("clone", cli.project, ".")

    preview = ejecting("eject", "--remove", "--dry-run", "--json").json
    ejecting("eject", "--remove", "--yes")
    switching_off("autosync", "off")

    original = None if settings is None else settings.encode()
    assert (ejecting.tree().get(path), switching_off.tree().get(path)) == (original, original)
    assert (path in preview["removed"], path in preview["changed"]) == (
        settings is None,
        settings is not None,
    )

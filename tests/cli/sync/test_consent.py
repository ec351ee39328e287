"""Consent for the commands in a package's files, also where an earlier release installed them unasked."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.plugin_skill import HOOKS, SERVERS, plugin_files
from tests.support.server import skill_text

FOLDER = ".claude/skills/demo"


def as_release_0_2():
    """Makes the command that follows as blind to these files as 0.2 was."""
    from skillsync.state import stamp
    from skillsync.sync.render import layout
    from skillsync_core.scanning import command_files

    command_files.find_file_commands = lambda *_: []
    layout.__version__ = stamp.__version__ = "0.2.0"


@pytest.fixture
def plugin(server, ns):
    server.skill(f"{ns}/demo", files=plugin_files())
    return f"{ns}/demo"


@pytest.fixture
def unasked(cli, plugin):
    cli("add", plugin, before=as_release_0_2)
    return plugin


def live(machine, root=None):
    """The files with commands that Claude Code would find."""
    return [name for name in (HOOKS, SERVERS) if ((root or machine.project) / FOLDER / name).exists()]


def test_a_plugin_is_not_installed_until_it_is_approved(cli, plugin):
    refused = cli("add", plugin, code=1).err
    assert "echo hooked" in refused and "serve --now" in refused and "pull --approve" in refused
    assert not (cli.project / FOLDER).exists()
    cli("pull", "--approve")
    assert live(cli) == [HOOKS, SERVERS]
    cli("status", "--check")


def test_a_plugin_from_a_folder_is_asked_about_once(cli):
    cli.write(
        {
            f"ai/demo/{path}": text
            for path, text in (plugin_files() | {"SKILL.md": skill_text("demo")}).items()
        }
    )
    refused = cli("add", "./ai/demo", code=1).err
    assert refused.count("echo hooked") == 1 and "warning" not in refused
    assert live(cli) == []


def test_an_update_that_adds_commands_shows_them_everywhere(cli, server, ns):
    server.skill(f"{ns}/demo")
    cli("add", f"{ns}/demo")
    server.skill(f"{ns}/demo", files=plugin_files())
    cli("update", "--summary", "summary.md", code=1)
    assert "echo hooked" in cli.read("summary.md")
    assert live(cli) == []
    assert "can do more than before this update: it runs echo hooked" in cli("pull", "--approve").err


def test_instructions_are_asked_about_again_only_when_they_change(cli, server, ns):
    server.skill(f"{ns}/demo", files={"CLAUDE.md": "One.", "a.md": "One."})
    assert "has instructions that agents load by themselves" in cli("add", f"{ns}/demo", code=1).err
    cli("pull", "--approve")
    server.skill(f"{ns}/demo", files={"CLAUDE.md": "One.", "a.md": "Two."})
    cli("update")
    server.skill(f"{ns}/demo", files={"CLAUDE.md": "Two.", "a.md": "Two."})
    assert "has changed instructions" in cli("update", code=1).err
    assert cli.read(f"{FOLDER}/CLAUDE.md") == "One."


def test_what_was_installed_unasked_is_taken_out_until_it_is_approved(cli, unasked):
    cli.replace(f"{FOLDER}/SKILL.md", "Do the", "Edit the")
    before = cli.tree()
    assert "not approved" in cli("status", "--check", code=1).out
    assert cli.tree() == before

    assert f"took out {FOLDER}/{SERVERS}" in cli("pull", code=1).err
    assert live(cli) == []
    assert "Edit the" in cli.read(f"{FOLDER}/SKILL.md")
    assert "`skillsync pull --approve`" in cli("pull", code=1).err
    edits = cli("diff").out
    assert "Edit the" in edits and HOOKS not in edits

    cli("pull", "--approve")
    assert cli.tree() == before
    cli("pull")


@pytest.mark.parametrize(("answer", "files"), [("y", [HOOKS, SERVERS]), ("n", [])])
def test_on_a_terminal_the_pull_asks(cli, unasked, answer, files):
    assert "echo hooked" in cli.converse("pull", answers=[answer])
    assert live(cli) == files
    cli("status", "--check", code=0 if files else 1)


def test_auto_sync_takes_it_out_of_the_users_own_folder(cli, plugin):
    cli("add", plugin, "--global", before=as_release_0_2)
    assert "not approved" in cli("pull", "--hook", "--global").json["systemMessage"]
    assert live(cli, cli.home) == []
    assert "`skillsync pull --approve --global`" in cli("pull", "--global", code=1).err
    cli("pull", "--approve", "--global")
    assert live(cli, cli.home) == [HOOKS, SERVERS]


def test_an_edit_of_a_file_that_is_taken_out_goes_to_a_backup(cli, unasked):
    cli.replace(f"{FOLDER}/{HOOKS}", "hooked", "mine")
    assert cli("pull", "--json", code=1).json["backup"]
    cli("pull", "--approve")
    cli("restore")
    assert "echo mine" in cli.read(f"{FOLDER}/{HOOKS}")


def test_the_unasked_version_does_not_run_on_while_its_successor_is_refused(cli, server, unasked):
    server.skill(unasked, files=plugin_files("echo newer"))
    cli("update", code=1)
    assert live(cli) == []
    cli("pull", "--approve")
    assert "echo newer" in cli.read(f"{FOLDER}/{HOOKS}")


def test_an_approved_version_stays_whole_while_its_successor_is_refused(cli, server, plugin):
    cli("add", plugin, "--approve")
    server.skill(plugin, files=plugin_files("echo newer"))
    cli("update", code=1)
    assert "echo hooked" in cli.read(f"{FOLDER}/{HOOKS}")


def test_it_is_taken_out_even_if_the_package_is_out_of_reach(cli, unasked):
    shutil.rmtree(cli.cache)
    cli("pull", "--offline", code=1)
    assert live(cli) == []


def test_committed_files_stay_but_the_package_is_held(cli, unasked):
    cli.git("init")
    cli.commit()
    assert "not approved" in cli("status", "--check", "--offline", code=1).out
    assert "agents still load the committed" in cli("pull", code=1).err
    assert cli.git("status", "--porcelain") == ""
    assert "not approved" in cli("status", "--check", code=1).out
    cli("pull", "--approve")
    cli("status", "--check")
    cli("status", "--check", "--offline")


def test_a_fresh_clone_passes_with_what_git_brought(cli, other, server, ns, plugin):
    server.hook(f"{ns}/guard", "echo guarding")
    cli.git("init")
    cli("add", f"{ns}/*", "--approve")
    cli.commit()
    clone = other
    clone.git("clone", str(cli.project), ".")
    clone("status", "--check", "--offline")
    clone("status", "--check")
    clone("pull")
    clone("pull", "--relock")
    clone("status", "--check", "--offline")


def test_uncommitted_files_are_not_adopted_unasked(cli, unasked):
    shutil.rmtree(cli.project / ".skillsync")
    assert "not approved" in cli("pull", code=1).err


def test_an_approval_from_an_earlier_release_holds(cli, server, ns):
    server.hook(f"{ns}/guard", "echo guarding", files=plugin_files() | {"CLAUDE.md": "Notes."})
    cli("add", f"{ns}/guard", "--approve", before=as_release_0_2)
    shutil.rmtree(cli.project / ".claude")
    cli("pull")
    assert "echo guarding" in cli.read(".claude/settings.json")


def forget_findings(server, package):
    with closing(sqlite3.connect(server.data / "registry.db")) as database, database:
        assert database.execute("UPDATE release SET findings = '[]' WHERE package = ?", (package,)).rowcount


def test_a_version_that_was_published_without_the_findings_shows_them(cli, server):
    plugin = f"{server.namespace('public')}/demo"
    server.skill(plugin, files=plugin_files())
    assert len(cli("info", plugin, "--json").json["findings"]) == 2
    forget_findings(server, plugin)
    assert f"{HOOKS}:1" in cli("info", plugin).out
    page = server.page(f"/{plugin}").data.decode()
    assert "The scanner has 2 findings" in page and "echo hooked" in page


def test_so_does_the_review_of_a_pending_one(cli, server):
    namespace = server.namespace(review=True)
    version = server.skill(f"{namespace}/demo", files=plugin_files())
    forget_findings(server, f"{namespace}/demo")
    shown = cli("review", "show", f"{namespace}/demo@{version}")
    assert f"{HOOKS}:1" in shown.out + shown.err and "It now runs echo hooked" in shown.out

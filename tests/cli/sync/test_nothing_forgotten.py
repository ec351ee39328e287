"""What stays on record, and what stays the user's, when settings change or things go wrong."""

import os
import re

import pytest

from tests.support.machine import tree, write
from tests.support.published import holds
from tests.support.server import skill_text

SKILL = ".claude/skills/demo/SKILL.md"


def test_a_recall_finds_an_edited_copy_at_a_former_place(cli, demo):
    cli.replace(SKILL, "one", "mine")
    (cli.project / "web").mkdir()
    cli("add", demo, "--scope", "web")
    assert ".claude/skills/demo still has your edit" in cli("status").err
    cli("block", f"{demo}@0.1.0", "--reason", "bad")
    assert "`skillsync restore`" in cli("pull", code=1).err
    assert not holds(cli.tree(), "seven")


@pytest.mark.parametrize("way", ["hint", "force", "recall", "remove --force"])
def test_an_edited_rule_that_was_removed_can_be_taken_out(cli, server, ns, way):
    server.rule(f"{ns}/style")
    cli("add", f"{ns}/style")
    cli.replace("AGENTS.md", "Be brief.", "Be mine.")
    cli(*(way if way.startswith("remove") else "remove").split(), "style")
    if way == "hint":
        cli(*re.search("`skillsync (pull.*?)`", cli("status").err)[1].split())
    elif way == "force":
        cli("pull", "--force")
    elif way == "recall":
        cli("block", f"{ns}/style@0.1.0", "--reason", "bad")
        cli("pull")
    assert not holds(cli.tree(), "Be mine.")
    assert holds(tree(cli.project / ".skillsync/backups"), "Be mine.")


def test_blocking_a_held_update_leaves_the_installed_version_and_drops_the_drafts(cli, demo, release):
    cli.replace(SKILL, "one", "mine")
    release(one="harmful")
    cli("update", code=1)
    cli("resolve", demo)
    before = cli.tree()
    cli("block", f"{demo}@0.1.1", "--reason", "bad")
    for _ in range(2):
        cli("pull", code=1)
        assert cli.tree() == before
    assert not holds(tree(cli.project, skip=()), "harmful")
    release(seven="safe")
    assert "your edit was merged" in cli("update").out


def test_a_typo_in_a_manifest_leaves_its_dependency(cli):
    cli.write({f"ai/{name}/SKILL.md": skill_text(name) for name in ("top", "base")})
    cli.write({"ai/top/skillpack.toml": '[dependencies]\nbase = "*"\n'})
    cli("add", "./ai/top")
    cli.write({"ai/top/skillpack.toml": "[dependencies\n"})
    before = cli.tree()
    cli("pull", code=1)
    assert cli.tree() == before


@pytest.mark.parametrize(
    ("end", "codes_where_installed"), [("[[package]]", [0, 0]), ("ckage]]", [1, 0]), ('"^0.1.0"', [1, 1])]
)
def test_a_lock_that_is_cut_short_upgrades_nothing(cli, other, demo, release, end, codes_where_installed):
    lock = cli.read("skillsync.lock")
    release(one="newer")
    for machine, codes in ((cli, codes_where_installed), (other, [1, 1])):
        machine.write(
            {"skillsync.toml": cli.read("skillsync.toml"), "skillsync.lock": lock[: lock.index(end)]}
        )
        assert [machine("pull", *flags, code=None).code for flags in ([], ["--relock"])] == codes
        assert not holds(machine.tree(), "newer")
        machine("update")
        assert holds(machine.tree(), "newer")


def test_a_lock_that_is_cut_short_uninstalls_none_of_a_wildcards_packages(cli, server, ns):
    for name in ("a", "b"):
        server.skill(f"{ns}/{name}")
    cli.git("init")
    cli("add", f"{ns}/*")
    cli.commit()
    server.skill(f"{ns}/b", "Newer.")
    cli.write({"skillsync.lock": cli.read("skillsync.lock").rpartition("[[package]]")[0]})
    cli("pull")
    assert not cli.git("status", "--porcelain")


def test_a_later_commit_of_the_project_file_wins_over_the_last_pulls_copy(cli, demo):
    cli.git("init")
    cli.commit()
    cli.replace("skillsync.toml", "targets", "report = false\ntargets")
    cli.commit()
    (cli.project / "skillsync.toml").unlink()
    cli("init", "--from-lock")
    assert not cli.git("status", "--porcelain")


@pytest.mark.parametrize("source", ["state", "git"])
def test_a_rebuilt_project_file_has_every_setting(cli, other, demo, source):
    (cli.project / "web").mkdir()
    cli.replace("skillsync.toml", "targets", '# Ours.\nname = "shop"\nreport = false\ntargets')
    cli("add", demo, "--scope", "web")
    original = cli.read("skillsync.toml")
    if source == "git":
        cli.git("init")
        cli.commit()
        other.git("clone", cli.project, ".")
        cli = other
    (cli.project / "skillsync.toml").unlink()
    cli("init", "--from-lock")
    assert cli.read("skillsync.toml") == original


def test_an_eject_that_cannot_save_changes_nothing(cli, demo):
    before = cli.tree()
    write(cli.home, {"file": ""})
    cli("eject", "--remove", "--yes", env={"XDG_DATA_HOME": str(cli.home / "file")}, code=1)
    cli("status", "--check")
    assert cli.tree() == before


def test_a_file_that_a_power_cut_emptied_is_restored(cli, demo):
    before = cli.tree()
    cli.write({SKILL: ""})
    assert "restored" in cli("pull").out and cli.tree() == before


def test_doctor_mends_only_what_it_reports_and_keeps_a_backup(cli):
    text = "---\nname: Other Name  # on purpose\ndescription: a: b\n---\nText.\n"
    wide = "Hello.\n".encode("utf-16")
    cli("init", "--target", "claude")
    cli.write({SKILL: text, "CLAUDE.md": wide, "AGENTS.md": "Test.\n"})
    cli("doctor", "--fix")
    assert cli.read(SKILL) == text.replace("a: b", '"a: b"')
    assert cli.tree()["CLAUDE.md"] == wide
    cli("restore")
    assert cli.read(SKILL) == text


def test_a_working_copy_never_reaches_a_file_that_will_be_committed(cli, server, ns):
    server.rule(f"{ns}/style")
    cli.git("init")
    cli("add", f"{ns}/style")
    write(cli.home, {"style.md": "My own words.\n"})
    cli("add", cli.home / "style.md", "--local")
    cli.commit()
    assert "My own words." in cli.read(".claude/rules/style.md") and "Be brief." in cli.read("AGENTS.md")
    assert not cli.git("grep", "My own words", check=False)


def test_each_profile_keeps_its_global_files(cli, release, ns):
    release()
    profiles = [{"CLAUDE_CONFIG_DIR": str(cli.home / name)} for name in ("work", "play")]

    def copies():
        return [path.read_text() for path in cli.home.glob("[wp]*/skills/demo/SKILL.md")]

    cli("add", f"{ns}/demo", "--global", env=profiles[0])
    cli("pull", "--global", env=profiles[1])
    release(one="newer")
    cli("update", "--global", env=profiles[0])
    cli("pull", "--global", env=profiles[1])
    assert ["newer" in text for text in copies()] == [True, True]
    write(cli.home, {"work/skills/demo/SKILL.md": "Mine."})
    cli("pull", "--force", "--global", env=profiles[1])
    cli("remove", "demo", "--global", env=profiles[0])
    assert copies() == ["Mine."]


def test_the_home_folder_is_no_project(cli, release, ns):
    release()
    cli("add", f"{ns}/demo", "--global")
    assert "add --global" in cli("add", f"{ns}/demo", cwd=cli.home, code=1).err
    assert not (cli.home / "skillsync.toml").exists()


def test_a_global_folder_of_git_hooks_pulls_in_this_repository_alone(cli, demo, tmp_path):
    program = write(cli.home, {"bin/skillsync": f"#!/bin/sh\npwd >> {tmp_path}/ran\n"}) / "bin/skillsync"
    program.chmod(0o755)
    cli.env["PATH"] = f"{program.parent}{os.pathsep}{cli.env['PATH']}"
    cli.git("init")
    cli.git("config", "--global", "core.hooksPath", cli.home / "hooks")
    cli("autosync", "on", "--git")
    cli.commit()
    cli.git("clone", ".", tmp_path / "strangers")
    cli.git("switch", "--create", "other")
    assert (tmp_path / "ran").read_text() == f"{cli.project}\n"
    cli("autosync", "off")
    assert not tree(cli.home / "hooks")


def test_approving_commands_is_no_consent_to_counting(cli, other, demo):
    cli("stats", "on")
    other.write({name: cli.read(name) for name in ("skillsync.toml", "skillsync.lock")})
    assert "until you run `skillsync stats on`" in other("pull", "--approve").err


def test_a_global_hook_does_not_name_this_home(cli, server, ns):
    server.hook(f"{ns}/guard", 'sh "$PACKAGE_DIR/run.sh"', files={"run.sh": "true\n"})
    cli("add", f"{ns}/guard", "--global", "--approve")
    settings = (cli.home / ".claude/settings.json").read_text()
    assert "$HOME" in settings and str(cli.home) not in settings


def test_a_project_in_the_home_folder_leaves_the_global_copies(cli, release, ns):
    release()
    cli("add", f"{ns}/demo", "--global")
    (cli.home / "skillsync.toml").write_text("format = 2\n")
    cli("add", f"{ns}/demo", cwd=cli.home)
    cli("remove", f"{ns}/demo", cwd=cli.home)
    cli("status", "--check", "--global")


def test_no_global_text_names_this_home(cli, release, server, ns):
    server.rule(f"{ns}/style", files={"notes.md": "Notes."})
    cli("add", f"{ns}/style", "--global")
    text = (cli.home / ".claude/rules/style.md").read_text()
    assert "~/" in text and str(cli.home) not in text

"""A deleted version is recalled from the machines that have it."""

import re
import shutil

import pytest

from tests.support.machine import tree
from tests.support.traces import traces

pytestmark = pytest.mark.slow

SKILL = ".claude/skills/demo/SKILL.md"


def delete(cli, target):
    cli("delete", target, "--reason", "It leaks keys", "--yes")


def follow_hint(machine, result):
    """Run the last command that the hint names."""
    machine(*re.findall(r"`skillsync ([^`]+)`", result.err.rpartition("hint:")[2])[-1].split())


@pytest.mark.parametrize("flags", [(), ("--global",)])
def test_a_pull_leaves_no_copy_on_the_machine(cli, server, ns, flags):
    server.skill(f"{ns}/demo", "The key is zanzibar.", files={"more.md": "zanzibar"})
    cli("add", f"{ns}/demo", *flags)
    cli("pull", *flags)
    delete(cli, f"{ns}/demo")

    pulled = cli("pull", *flags, code=1)
    assert "0.1.0 was deleted (It leaks keys)" in pulled.err
    assert traces(cli.home.parent, "zanzibar") == set()
    assert "was deleted" in cli("pull", "--offline", *flags, code=1).err
    follow_hint(cli, pulled)
    cli("status", "--check", *flags)


def test_an_edit_is_kept_in_a_backup(cli, demo, release):
    cli.replace(SKILL, "one", "my edit")
    release(seven="mended")
    delete(cli, f"{demo}@0.1.0")
    pulled = cli("pull", code=1)
    assert SKILL not in cli.tree()
    assert b"my edit" in b"".join(tree(cli.project / ".skillsync/backups").values())
    follow_hint(cli, pulled)
    assert "mended" in cli.read(SKILL)


def test_committed_files_go_from_a_fresh_clone_but_a_colleagues_own_stay(cli, other, demo, ns):
    shutil.copytree(
        cli.project, other.project, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".skillsync")
    )
    other.write({".claude/skills/demo/mine.md": "Mine."})
    delete(cli, demo)
    assert "was deleted" in other("pull", code=1).err
    assert set(other.tree()) == {
        "skillsync.toml",
        "skillsync.lock",
        f"skillsync.sums/{ns}_demo.sum",
        ".claude/skills/demo/mine.md",
    }


def test_the_hint_names_a_package_that_no_other_version_fits(cli, server, ns):
    server.skill(f"{ns}/demo", "Earlier.", "1.0.0")
    server.skill(f"{ns}/demo", "Leaked.", "2.0.0")
    server.skill(f"{ns}/user", needs={f"{ns}/demo": "^2"})
    cli("add", f"{ns}/user")
    delete(cli, f"{ns}/demo@2.0.0")
    pulled = cli("pull", code=1)
    assert f"no other version fits {ns}/user" in pulled.err
    server.skill(f"{ns}/user", needs={f"{ns}/demo": "^1"})
    follow_hint(cli, pulled)
    assert "Earlier." in cli.read(SKILL)


@pytest.mark.parametrize("how", ["--local", "moved"])
def test_the_hint_works_for_a_personal_package_and_a_moved_one(cli, server, ns, how):
    server.skill(f"{ns}/demo", "Earlier.", "1.0.0")
    server.skill(f"{ns}/demo", "The key is zanzibar.", "2.0.0")
    server.rule(f"{ns}/rule")
    cli("add", f"{ns}/rule")
    cli("add", f"{ns}/demo", *(["--local"] if how == "--local" else []))
    if how == "moved":
        cli("move", f"{ns}/demo", f"{ns}/other")
    delete(cli, f"{ns}/demo@2.0.0")
    follow_hint(cli, cli("pull", code=1))
    assert traces(cli.home.parent, "zanzibar") == set()
    assert any(b"Earlier." in data for data in cli.tree().values())
    assert how == "moved" or "demo" not in cli.read("skillsync.toml")


@pytest.mark.parametrize("wanted", ["2.0.0", "stable"])
def test_the_hint_leads_off_a_pin_or_channel_that_is_gone(cli, server, ns, wanted):
    package = f"{ns}/demo"
    server.skill(package, "Earlier.", "1.0.0")
    server.skill(package, "Leaked.", "2.0.0")
    cli("promote", f"{package}@2.0.0", "stable")
    cli("add", f"{package}@{wanted}")
    delete(cli, f"{package}@2.0.0")
    follow_hint(cli, cli("pull", code=1))
    assert "Earlier." in cli.read(SKILL)


@pytest.mark.parametrize("flags", [(), ("--relock",)], ids=["nothing to do", "full sync"])
@pytest.mark.parametrize("is_moved", [False, True])
def test_a_version_that_was_updated_from_leaves_the_cache(cli, server, ns, flags, is_moved):
    name = f"{ns}/demo"
    server.skill(name, "The key is zanzibar.")
    cli("add", name)
    server.skill(name, "Mended.", "0.1.1")
    if is_moved:
        cli("move", name, name := f"{ns}/memo")
    cli("update")
    cli("pull")
    assert traces(cli.home.parent, "zanzibar")
    delete(cli, f"{name}@0.1.0")

    cli("pull", *flags)

    assert traces(cli.home.parent, "zanzibar") == set()
    assert len(tree(cli.cache / "archives-v1")) == 1

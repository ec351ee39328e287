"""Messages fit the case, and the commands in their hints work."""

import re
import shlex
from types import SimpleNamespace

import pytest

from skillsync.authoring.local_packages import ANY_NAMESPACE
from skillsync.authoring.publish_result import PublishResult
from skillsync.commands.presenters.importing import how_to_publish
from skillsync.commands.presenters.results import show_results
from skillsync.git.addresses import parse_address
from skillsync.project.selection import did_you_mean
from skillsync_schemas.findings import Finding
from skillsync_schemas.formats.archive import File
from tests.support.machine import Machine
from tests.support.server import skill_text

DEMO = ".claude/skills/demo"


def commands_in(text):
    return [shlex.split(command) for command in re.findall(r"`skillsync ([^`]+)`", text)]


@pytest.mark.parametrize(
    ("namespace", "given", "expected"),
    [
        (ANY_NAMESPACE, "", "with `--namespace NS --yes`"),
        ("team", "", "with `--yes`"),
        ("team", "yes dry", "without --dry-run"),
        (ANY_NAMESPACE, "yes dry", "with `--namespace NS` and without --dry-run"),
        ("team", "alone", "with `--registry URL --yes`"),
    ],
)
def test_import_asks_only_for_what_is_missing(namespace, given, expected):
    plan = SimpleNamespace(uploads=[SimpleNamespace(name=f"{namespace}/a")])
    hint = how_to_publish(plan, has_registry="alone" not in given, yes="yes" in given, dry_run="dry" in given)
    assert hint == f"nothing was published; to publish, run it again {expected}"


@pytest.mark.parametrize(
    "pasted",
    [
        "https://github.com/acme/skills/tree/release/2/ai/review",
        "https://gitlab.example.com/group/sub/skills/-/tree/main/my%20skills",
        "https://raw.githubusercontent.com/acme/skills/main/review/SKILL.md?token=secret",
    ],
)
def test_a_page_address_keeps_its_branch_and_folder(pasted):
    address = parse_address(pasted)
    assert parse_address(address.page) == address
    assert "secret" not in address.page


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("team/reveiw", "did you mean team/review? "),
        ("taem/deploy", "did you mean team/deploy? "),
        ("team/x", ""),
    ],
)
def test_the_nearest_name_is_suggested(typed, expected):
    assert did_you_mean(typed, ["team/deploy", "team/review"]) == expected


def test_blocking_findings_are_set_apart_from_warnings(capsys):
    result = PublishResult("demo")
    result.note_scan(
        [Finding("credential", "a.md", 1, "a key", blocking=True), Finding("link", "b.md", 2, "a dead link")]
    )
    show_results([result], as_json=False)
    assert capsys.readouterr().err.splitlines()[:3] == [
        "warning: demo/b.md:2: a dead link",
        "blocking: demo/a.md:1: a key",
        "error: demo: the scanner blocks it (credential)",
    ]


def test_a_mistyped_disabled_name_is_named_by_every_pull(cli, demo):
    cli.write({"skillsync.local.toml": f'disabled = ["{demo}o"]\n'})
    for command in ("pull", "pull", "status"):
        warning = cli(command).err
        assert f"{demo}o is under `disabled`" in warning
        assert f"did you mean {demo}?" in warning
    cli(*commands_in(warning)[0])
    assert "disabled" not in cli("pull").err


def test_a_package_without_a_version_is_named_without_one(tmp_path):
    machine = Machine(tmp_path)
    machine.write({"ai/a/SKILL.md": skill_text("a")})
    machine("add", "./ai")
    machine.write({"ai/a/run.sh": File(b"#!/bin/sh\n", True)})
    assert "warning: local/a can do more than before this update" in machine("pull").err


def test_an_unmanaged_copy_is_first_offered_replacement(cli, ns, release):
    release()
    cli.write({f"{DEMO}/SKILL.md": skill_text("demo", "Pasted long ago.\n")})
    replace, keep = commands_in(cli("add", f"{ns}/demo", code=1).err)
    assert keep == ["add", f"{ns}/demo", "--as", f"{ns}-demo"]
    cli(*replace)
    assert "seven" in cli.read(f"{DEMO}/SKILL.md")


def test_a_file_that_the_user_added_is_not_answered_with_another_name(cli, demo, release):
    cli.write({f"{DEMO}/notes.md": "Mine.\n"})
    release({"notes.md": "Theirs.\n"})
    shown = cli("update", code=1).err
    assert "rename yours and pull again" in shown
    assert commands_in(shown) == [["pull", "--force", demo]]
    (cli.project / DEMO / "notes.md").rename(cli.project / DEMO / "mine.md")
    cli("pull")
    assert cli.read(f"{DEMO}/notes.md") == "Theirs.\n"


@pytest.mark.parametrize("flags", [[], ["--local"]])
@pytest.mark.parametrize(("choice", "folder"), [(0, "{ns}-demo"), (1, "demo")])
def test_either_way_out_of_two_packages_with_one_name_works(cli, server, ns, flags, choice, folder):
    server.skill(f"{ns}/demo", "The registry's.\n")
    cli.write({"ai/demo/SKILL.md": skill_text("demo")})
    cli("add", "./ai/demo")
    cli(*commands_in(cli("add", f"{ns}/demo", *flags, code=1).err)[choice])
    assert "The registry's." in cli.read(f".claude/skills/{folder.format(ns=ns)}/SKILL.md")
    assert (f"{ns}/demo" in cli.read("skillsync.toml")) == (not flags)


def test_status_suggests_publish_only_for_an_edit_that_it_takes(cli, server, ns):
    server.publish(f"{ns}/ship", {"COMMAND.md": "---\ndescription: Ships it.\n---\nShip it.\n"})
    cli("init", "--target", "opencode")
    cli("add", f"{ns}/ship")
    copy = ".opencode/commands/ship.md"
    cli.replace(copy, "Ship it.", "Ship it now.")
    assert commands_in(cli("status").err) == [["diff"], ["publish", f"{ns}/ship"]]
    cli("publish", f"{ns}/ship", "--dry-run")

    cli.replace(copy, "description:", "model: big\ndescription:")
    assert commands_in(cli("status").err) == [["diff"], ["export", ns]]
    cli("export", ns)


def test_an_empty_search_suggests_signing_in_only_to_someone_who_is_not(cli):
    assert "login" not in cli("search", "zzqqxx").err
    assert commands_in(cli("search", "zzqqxx", env={"SKILLSYNC_TOKEN": ""}).err) == [["login"]]


def test_a_single_file_is_not_told_to_name_its_namespace_in_a_manifest(cli):
    cli.write({"style.md": "Be brief.\n", "demo/SKILL.md": skill_text("demo")})
    assert "hint: give the namespace: `--namespace NS`" in cli("publish", "style.md", code=1).err
    assert "skillpack.toml" in cli("publish", "demo", code=1).err


def test_the_publish_that_creates_a_namespace_says_so_once(cli, ns):
    cli.write({"a.md": "One.\n", "b.md": "Two.\n", "c.md": "Three.\n"})
    first = ("publish", "a.md", "b.md", "--namespace", ns)
    assert cli(*first, "--dry-run").err.count(f"This would create the namespace {ns}") == 1
    assert cli(*first).err.count(f"Created the namespace {ns}") == 1
    assert "namespace" not in cli("publish", "c.md", "--namespace", ns).err


def test_the_command_that_undoes_an_adoption_still_does_after_a_later_backup(cli):
    copy = ".codex/skills/demo/SKILL.md"
    cli.write(dict.fromkeys((f"{DEMO}/SKILL.md", copy), skill_text("demo")))
    before = cli.tree()
    (undo,) = commands_in(cli("adopt", "--yes", "--offline").err)
    cli.replace(copy, "Do the thing.", "Do it my way.")
    assert cli("pull", "--force", "--json").json["backup"]
    cli(*undo)
    assert cli.tree() == before

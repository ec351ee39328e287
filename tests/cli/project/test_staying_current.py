"""`outdated --check`, `update --latest` and `update --summary`."""

import re

import pytest

from tests.support.browser import Visitor
from tests.support.server import skill_text


def versions(cli):
    return {each["package"].split("/")[1]: each["version"] for each in cli("list", "--json").json["packages"]}


def test_the_check_fails_for_a_version_inside_the_range_or_beyond_it(cli, server, ns):
    server.skill(f"{ns}/demo")
    cli("add", f"{ns}/demo")
    cli("outdated", "--check")
    for version, update in (("0.1.1", []), ("0.2.0", ["--latest"])):
        server.skill(f"{ns}/demo", version, version)
        cli("outdated")
        assert version in cli("outdated", "--check", code=1).out
        cli("update", *update)
        cli("outdated", "--check")
    assert f'"{ns}/demo" = "^0.2.0"' in cli.read("skillsync.toml")
    cli("pull", "--locked")


def test_latest_keeps_comments_settings_channels_and_edits(cli, server, ns):
    for name in ("one", "two", "three"):
        server.skill(f"{ns}/{name}", "First.\n\nMiddle.\n\nLast.\n", "1.0.0")
    server.api("PUT", f"/packages/{ns}/three/channels/stable", version="1.0.0")
    entries = f'"{ns}/one" = "~1.0"  # why\n"{ns}/two" = {{ version = "1.0.0", as = "zwei" }}\n'
    entries += f'"{ns}/three" = "stable"\n'
    cli.write({"skillsync.toml": f"format = 1\n[dependencies]\n{entries}"})
    cli("pull")
    cli.replace(".claude/skills/one/SKILL.md", "First.", "Mine.")
    for name in ("one", "two", "three"):
        server.skill(f"{ns}/{name}", "First.\n\nMiddle.\n\nTheirs.\n", "2.0.0")
    before = cli.tree()
    cli("update", "--latest", "--dry-run")
    assert cli.tree() == before
    cli("update", "--latest", "one")
    assert versions(cli) == {"one": "2.0.0", "two": "1.0.0", "three": "1.0.0"}
    cli("update", "--latest")
    assert cli.read("skillsync.toml").endswith(entries.replace("~1.0", "~2.0.0").replace("1.0.0", "2.0.0"))
    assert "Mine.\n\nMiddle.\n\nTheirs." in cli.read(".claude/skills/one/SKILL.md")
    assert "held by its channel" in cli("outdated", "--check").out


def test_latest_goes_only_as_far_as_other_packages_allow(cli, server, ns):
    server.skill(f"{ns}/base", "1", "1.0.0")
    server.skill(f"{ns}/top", needs={f"{ns}/base": ">=1 <3"})
    cli("add", f"{ns}/base", f"{ns}/top", "--global")
    for version in ("2.0.0", "3.0.0"):
        server.skill(f"{ns}/base", version, version)
    cli("outdated", "--check", "--global", code=1)
    assert cli("update", "--latest", "--global").out == f" ~ {ns}/base 1.0.0 → 2.0.0\n"
    assert "Up to date" in cli("update", "--latest", "--global").err
    assert "held by its dependents" in cli("outdated", "--check", "--global").out
    assert f'"{ns}/base" = "^2.0.0"' in (cli.config / "global/skillsync.toml").read_text()


def test_latest_extends_the_range_of_a_wildcard(cli, server, ns):
    for name in ("one", "two"):
        server.skill(f"{ns}/{name}")
    cli("add", f"{ns}/*@^0.1.0")
    server.skill(f"{ns}/one", "Newer.\n", "0.2.0")
    cli("update", "--latest")
    assert versions(cli) == {"one": "0.2.0", "two": "0.1.0"}
    assert f'"{ns}/*" = "^0.1.0 || ^0.2.0"' in cli.read("skillsync.toml")
    cli("outdated", "--check")


@pytest.mark.parametrize(("command", "code"), [("yank", 0), ("block", 1)])
def test_latest_goes_back_when_its_range_has_no_version_left(cli, server, ns, command, code):
    server.skill(f"{ns}/demo")
    server.skill(f"{ns}/demo", "Worse.\n", "0.2.0")
    cli("add", f"{ns}/demo")
    cli(command, f"{ns}/demo@0.2.0", "--reason", "Worse")
    assert "--latest" in cli("pull", code=code).err
    cli("update", "--latest")
    assert f'"{ns}/demo" = "^0.1.0"' in cli.read("skillsync.toml")
    cli("outdated", "--check")


def test_the_summary_names_a_changed_script_of_a_hook(cli, server, ns):
    server.hook(f"{ns}/guard", '"$PACKAGE_DIR/a.sh"', files={"a.sh": "true\n"})
    cli("add", f"{ns}/guard", "--approve")
    server.hook(f"{ns}/guard", '"$PACKAGE_DIR/a.sh"', files={"a.sh": "false\n"})
    cli("update", "--approve", "--summary", "summary.md")
    assert "It runs commands, and has changed a.sh" in cli.read("summary.md")


def test_latest_follows_a_move(cli, server, ns):
    server.skill(f"{ns}/old")
    cli("add", f"{ns}/old")
    cli("move", f"{ns}/old", f"{ns}/new")
    server.skill(f"{ns}/new", "Newer.\n", "1.0.0")
    cli("update", "--latest", "--summary", "summary.md")
    assert f'"{ns}/new" = "^1.0.0"' in cli.read("skillsync.toml")
    assert f"moved from {ns}/old" in cli.read("summary.md")


def test_the_summary_has_versions_notes_links_and_new_abilities(cli, server, ns):
    server.skill(f"{ns}/gone")
    server.skill(f"{ns}/demo", needs={f"{ns}/gone": "*"})
    cli("add", f"{ns}/demo")
    server.publish(
        f"{ns}/demo", {"SKILL.md": skill_text("demo", "Two.\n")}, version="0.1.1", notes="Fixes a typo."
    )
    server.hook(f"{ns}/guard", "echo guarding")
    files = {
        "SKILL.md": skill_text("demo", "Ask https://api.acme.dev first.\n"),
        "run.sh": "echo\n",
        "skillpack.toml": f'[dependencies]\n"{ns}/guard" = "*"\n',
    }
    server.publish(f"{ns}/demo", files, version="0.2.0", notes="Asks the API.")
    cli("update", "--latest", "--summary", cli.home / "summary.md", code=1)  # the hook is not approved
    text = (cli.home / "summary.md").read_text()
    for expected in (
        f"| `{ns}/demo` | 0.1.0 | 0.2.0 | [diff](",
        f"| `{ns}/gone` | 0.1.0 | removed |",
        "Fixes a typo.",
        "Asks the API.",
        "It has the scripts run.sh",
        "It mentions api.acme.dev",
        "echo guarding",
        "you have not approved that",
    ):
        assert expected in text
    links = re.findall(rf"\]\({server.url}(.*?)\)", text)
    visitor = Visitor(server, server.user()[0])
    assert [visitor.get(link).status for link in links] == [200, 200]
    cli("update", "--approve", "--summary", "again.md")
    assert cli.read("again.md") == "Every package is up to date.\n"


def test_the_summary_of_a_move_off_a_blocked_version_in_a_fresh_clone(cli, other, server, ns):
    server.skill(f"{ns}/demo", files={"run.sh": "echo\n"})
    cli("add", f"{ns}/demo")
    server.skill(f"{ns}/demo", "Fixed.\n", "0.1.1", files={"run.sh": "echo\n"})
    server.api("PUT", f"/packages/{ns}/demo/0.1.0/block", reason="bad")
    other.write(cli.tree())
    other("update", "--summary", "summary.md")
    assert "the earlier version could not be read" in other.read("summary.md")
    assert "It has the scripts run.sh" in other.read("summary.md")


def test_one_summary_covers_a_tree_and_names_a_project_that_failed(cli, server, ns):
    server.skill(f"{ns}/demo")
    for folder in ("a", "b"):
        cli.write({f"{folder}/skillsync.toml": f'[dependencies]\n"{ns}/demo" = "*"\n'})
    cli("pull", "--recursive")
    cli.write({"c/skillsync.toml": "[broken"})
    server.publish(f"{ns}/demo", {"SKILL.md": skill_text("demo", "Two.\n")}, notes="Said once.")
    cli("update", "--recursive", "--summary", "summary.md", code=1)
    text = cli.read("summary.md")
    assert "changed in `a`" in text and "changed in `b`" in text and "In `c`:" in text
    assert text.count("Said once.") == 1


def test_a_summary_that_cannot_be_written_is_refused_before_the_update(cli, server, ns):
    server.skill(f"{ns}/demo")
    cli("add", f"{ns}/demo")
    server.skill(f"{ns}/demo", "Two.\n")
    assert "does not exist" in cli("update", "--summary", "nowhere/summary.md", code=2).err
    assert versions(cli) == {"demo": "0.1.0"}


@pytest.mark.parametrize("spec", ["demo", "*"])
@pytest.mark.parametrize("is_signed_in", [False, True])
def test_a_package_that_is_out_of_sight_is_never_called_up_to_date(cli, server, spec, is_signed_in):
    hidden, shown = server.namespace("private"), server.namespace("public")
    for package in (f"{hidden}/demo", f"{shown}/other"):
        server.skill(package, "Old.\n")
    cli("add", f"{hidden}/{spec}", f"{shown}/other")
    for package in (f"{hidden}/demo", f"{shown}/other"):
        server.skill(package, "New.\n")
    stranger = {"SKILLSYNC_TOKEN": server.user()[1] if is_signed_in else ""}

    assert f"error: the registry does not show {hidden}/demo" in cli("outdated", env=stranger, code=1).err
    said = cli("update", env=stranger, code=1).err
    assert f"so {hidden}/demo was not updated" in said
    assert ("ask an owner" if is_signed_in else "`skillsync login`") in said.splitlines()[-1]
    assert "Old." in cli.read(".claude/skills/demo/SKILL.md")
    assert "New." in cli.read(".claude/skills/other/SKILL.md")
    cli("update", f"{shown}/other", env=stranger)
    cli("pull", env=stranger)
    cli("update")
    assert "New." in cli.read(".claude/skills/demo/SKILL.md")

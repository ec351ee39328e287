"""`skillsync targets`, and the agents that take only skills."""

import shutil
import tomllib

import pytest

from skillsync_core.adapters.catalog import BUILT_IN, skill_folders, skills_only_target, target_names
from skillsync_schemas.names import slugify
from tests.support.machine import tree, write
from tests.support.server import skill_text

PLAIN_FOLDERS = {"openclaw": "skills", "astrbot": "data/skills", "eve": "agent/skills"}


@pytest.fixture
def zebra(server, ns):
    server.skill(f"{ns}/zebra")
    return f"{ns}/zebra"


def skill_files(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("zebra/SKILL.md")}


def test_one_line_of_data_makes_a_target():
    line = 'acme = { title = "Acme", project = ".acme/skills", user = ".config/acme/skills" }'
    target = skills_only_target(tomllib.loads(line)["acme"])
    assert (target.skill.path, target.skill.user) == (".acme/skills/{name}", ".config/acme/skills/{name}")
    assert target.marker_paths == [".acme", ".config/acme"]


def test_every_name_is_valid_and_belongs_to_one_target():
    assert [slugify(name) for name in target_names()] == target_names()
    assert set(BUILT_IN).isdisjoint(skill_folders())
    columns = {column for row in skill_folders().values() for column in row}
    assert columns <= {"title", "project", "user", "reads-shared", "signs"}


def test_targets_lists_every_agent_with_its_signs(cli):
    cli("init", "--target", "claude")
    cli.write({".roo/rules/a.md": "A"})
    write(cli.home, {".config/crush/crush.json": "{}"})
    listed = cli("targets", "--json").json["targets"]
    assert sorted(row["name"] for row in listed) == sorted(target_names())
    assert [(row["name"], row["is_target"], row["signs"]) for row in listed[:3]] == [
        ("claude", True, []),
        ("roo", False, [".roo"]),
        ("crush", False, ["~/.config/crush"]),
    ]
    found = cli("targets", "--found")
    assert [line.split()[0] for line in found.out.splitlines()] == ["Target", "claude", "roo", "crush"]
    assert "add its name to `targets`" in found.err


def test_targets_works_without_a_project_and_in_one_with_an_unknown_target(cli):
    assert "no signs" in cli("targets", "--found").err
    assert not cli.tree()
    cli.write({"skillsync.toml": 'targets = ["nope"]\n'})
    result = cli("targets")
    assert "unknown target 'nope'" in result.err
    assert "Qwen Code" in result.out


@pytest.mark.parametrize(
    ("typed", "meant"), [("qwen", "qwen-code"), ("claude-code", "claude"), ("gose", "goose")]
)
def test_an_unknown_target_gets_a_guess_and_no_list(cli, typed, meant):
    error = cli("init", "--target", typed, code=1).err
    assert f"did you mean {meant}? `skillsync targets`" in error
    assert "zencoder" not in error


def test_the_hint_of_init_says_that_agents_is_a_target(cli):
    cli.write({".agents/skills/a/SKILL.md": skill_text("a")})
    assert "signs of the target `agents`: add it to `targets`" in cli("init").err


def test_the_hint_of_init_names_only_a_few_targets(cli):
    cli.write({f"{row['project']}/a/SKILL.md": skill_text("a") for row in skill_folders().values()})
    [hint] = [line for line in cli("init").err.splitlines() if "signs of" in line]
    assert " more: add them" in hint
    assert len(hint) < 250


@pytest.mark.parametrize("flags", [(), ("--global",)], ids=["project", "global"])
def test_a_skill_comes_and_goes_for_all_targets_at_once(cli, zebra, flags):
    folder, column = (cli.home, "user") if flags else (cli.project, "project")
    cli("init", "--target", ",".join(target_names()), *flags)
    cli("add", zebra, *flags)
    rows = [row for row in skill_folders().values() if column in row and not row.get("reads-shared")]
    assert {f"{row[column]}/zebra/SKILL.md" for row in rows} <= skill_files(folder)
    cli("status", "--check", *flags)
    cli("remove", zebra, *flags)
    assert not [path for path in skill_files(folder) if "skillsync" not in path]


@pytest.mark.parametrize(
    "names", ["codex,warp,zed,pi,junie", "codex,amp", "codex,goose", "kilo,qwen-code,amp"]
)
def test_a_shared_folder_is_written_once(cli, zebra, names):
    cli("init", "--target", names)
    cli("add", zebra)
    assert {path for path in skill_files(cli.project) if "skillsync" not in path} == {
        ".agents/skills/zebra/SKILL.md"
    }


@pytest.mark.parametrize(("name", "flags"), [("adal", ()), ("adal", ("--global",)), ("openclaw", ())])
def test_a_dropped_target_loses_its_copy(cli, zebra, name, flags):
    cli("init", "--target", f"claude,{name}", *flags)
    cli("add", zebra, *flags)
    file = (cli.config / "global" if flags else cli.project) / "skillsync.toml"
    file.write_text(file.read_text().replace(f', "{name}"', ""))
    cli("pull", *flags)
    left = skill_files(cli.home if flags else cli.project)
    assert {path for path in left if "skillsync" not in path} == {".claude/skills/zebra/SKILL.md"}


@pytest.mark.parametrize("folder", PLAIN_FOLDERS.values())
def test_a_plain_folder_is_no_sign_of_an_agent(cli, folder):
    cli.write({f"{folder}/mine/SKILL.md": skill_text("mine")})
    assert cli("init", "--json").json["suggested"] == []


@pytest.mark.parametrize(("name", "folder"), PLAIN_FOLDERS.items())
def test_a_users_own_skill_in_a_plain_folder_is_kept(cli, zebra, name, folder):
    cli.write({f"{folder}/zebra/SKILL.md": "Mine\n", f"{folder}/notes.txt": "Mine too\n"})
    before = tree(cli.project / folder)
    cli("init", "--target", name)
    assert "skillsync did not write it" in cli("add", zebra, code=1).err
    assert tree(cli.project / folder) == before


@pytest.mark.parametrize(("name", "is_kept"), [("openclaw", True), ("adal", False)])
def test_a_cloned_record_reaches_a_plain_folder_only_through_a_target(cli, zebra, name, is_kept):
    cli.git("init")
    cli("init", "--target", f"claude,{name}")
    cli("add", zebra)
    cli.replace("skillsync.toml", f', "{name}"', "")
    cli.commit()
    shutil.rmtree(cli.project / ".skillsync")
    cli("pull")
    assert (cli.project / skill_folders()[name]["project"] / "zebra/SKILL.md").exists() == is_kept


def test_a_personal_target_with_a_plain_folder_comes_and_goes(cli, zebra):
    cli("init", "--target", "claude")
    cli("add", zebra)
    cli("enable", "--target", "openclaw")
    assert "skills/zebra/SKILL.md" in skill_files(cli.project)
    cli("status", "--check")
    cli("disable", "--target", "openclaw")
    assert "skills/zebra/SKILL.md" not in skill_files(cli.project)


def test_doctor_finds_the_file_that_hides_the_rules_from_zed(cli, server, ns):
    server.rule(f"{ns}/okapi", "Be brief.")
    cli("init", "--target", "zed,adal")
    cli("add", f"{ns}/okapi")
    cli.write({".rules": "Mine\n"})
    assert ".rules replaces AGENTS.md" in cli("doctor").out


def test_xdg_config_home_moves_only_the_agents_that_honour_it(cli):
    cli.env["XDG_CONFIG_HOME"] = str(cli.home / "xdg")
    cli.write({"ai/zebra/SKILL.md": skill_text("zebra")})
    cli("init", "--target", "kimchi,crush", "--global")
    cli("add", "./ai/zebra", "--global")
    assert (cli.home / ".config/kimchi/harness/skills/zebra/SKILL.md").is_file()
    assert (cli.home / "xdg/crush/skills/zebra/SKILL.md").is_file()

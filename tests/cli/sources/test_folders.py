"""Packages from a project's own folders, which need no registry."""

import shutil
import tomllib

import pytest

from tests.support.machine import tree, write
from tests.support.server import ADMIN_TOKEN, skill_text
from tests.support.windows import needs_git, needs_links

pytestmark = pytest.mark.windows

LINES = "one\n2\n3\n4\n5\n6\nseven\n"
SOURCE = "ai/review/SKILL.md"
SKILL = ".claude/skills/review/SKILL.md"
TREE = {
    SOURCE: skill_text("review", LINES),
    "ai/style.md": "Use tabs.\n",
    "ai/README.md": "About this folder",
}


@pytest.fixture
def project(alone):
    alone.write(TREE)
    alone("add", "./ai")
    return alone


def names(machine):
    return [row["package"] for row in machine("list", "--json").json["packages"]]


def test_a_tree_of_skills_and_plain_rules_reaches_every_agent(project):
    assert names(project) == ["local/review", "local/style"]
    assert {SKILL, ".codex/skills/review/SKILL.md", ".cursor/rules/style.mdc"} <= project.tree().keys()
    assert "Use tabs." in project.read("AGENTS.md")
    assert '"local/*" = { path = "ai" }' in project.read("skillsync.toml")
    assert "format = 2" in project.read("skillsync.toml")
    assert "sha256" not in project.read("skillsync.lock")
    assert project("pull").err == "Up to date: 2 packages.\n"


@pytest.mark.parametrize("flag", ["--locked", "--hook", "--offline"])
def test_an_edit_a_new_package_and_a_deleted_one_arrive_with_the_same_lock(project, flag):
    lock = project.read("skillsync.lock")
    project.replace(SOURCE, "one", "edited")
    project("pull", flag)
    assert "edited" in project.read(SKILL)
    project.write({"ai/more/new/SKILL.md": skill_text("new")})
    (project.project / "ai/style.md").unlink()
    project("pull", flag)
    assert names(project) == ["local/new", "local/review"]
    assert "AGENTS.md" not in project.tree()
    assert project.read("skillsync.lock") == lock


@needs_git
def test_an_edit_of_a_copy_points_to_the_source_and_is_merged(project):
    project.replace(SKILL, "one", "mine")
    assert "local/review comes from ai/review, so make your edit there" in project("status").err
    assert "make the edit in ai/review" in project("publish", "local/review", code=1).err
    project.replace(SOURCE, "seven", "theirs")
    project("pull")
    assert project.read(SKILL).endswith("mine\n2\n3\n4\n5\n6\ntheirs\n")
    project("pull", "--force", "local/review")
    project("status", "--check")


def test_a_clone_catches_up_with_a_source_that_was_committed_without_a_pull(project, clone):
    project.commit()
    project.replace(SOURCE, "one", "later")
    colleague = clone(project)
    colleague("pull", "--locked")
    assert "later" in colleague.read(SKILL)
    colleague("status", "--check")


def test_a_removal_in_a_fresh_clone_names_the_source(project, clone):
    project.commit()
    removed = clone(project)("remove", "./ai").out
    assert " from ai" in removed and "skillsync.sums" not in removed


def test_removing_the_last_folder_takes_its_committed_files(project):
    project.commit()
    project("remove", "./ai")
    assert project.tree().keys() == {*TREE, "skillsync.toml", "skillsync.lock"}


def test_one_package_of_a_tree_is_removed_renamed_and_added_again(project):
    project("remove", "style")
    assert names(project) == ["local/review"]
    project("add", "local/style")
    project("add", "local/review", "--as", "check")
    assert ".claude/skills/check/SKILL.md" in project.tree()
    assert SKILL not in project.tree()
    assert names(project) == ["local/review", "local/style"]


@pytest.mark.parametrize("path", ["./.claude/skills", ".claude/skills/mine"])
def test_a_source_inside_an_agents_folder_is_never_written(cli, server, ns, clone, path):
    own = {".claude/skills/mine/SKILL.md": "---\ndescription: No name.\n---\nMine\n"}
    cli.write(own)
    server.skill(f"{ns}/other")
    server.skill(f"{ns}/mine", "Theirs")
    cli("add", f"{ns}/other")
    cli("add", path)
    assert "Mine" in cli.read(".codex/skills/mine/SKILL.md")
    assert names(clone(cli, server)) == ["local/mine", f"{ns}/other"]
    assert "is the source of local/mine" in cli("add", f"{ns}/mine", "--force", code=1).err
    cli("remove", f"{ns}/mine")
    cli("remove", "local/mine")
    assert {path: cli.read(path) for path in own} == own


def test_paths_are_relative_to_the_project_wherever_the_command_runs(alone, clone):
    alone.write({"shared/tool/SKILL.md": skill_text("tool"), "apps/web/src/a.txt": ""})
    web = alone.project / "apps/web"
    alone("init", cwd=web)
    alone("add", "../../../shared/tool", cwd=web / "src")
    alone("add", alone.project / "shared/tool", cwd=web)
    for name in ("skillsync.toml", "skillsync.lock"):
        assert '{ path = "../../shared/tool" }' in alone.read(f"apps/web/{name}")
    colleague = clone(alone)
    colleague("pull", "--locked", cwd=colleague.project / "apps/web/src")
    assert tree(colleague.project / "apps/web") == tree(web)


def test_a_sibling_stays_until_the_last_package_that_needs_it_is_removed(alone):
    alone.write({f"ai/{name}/SKILL.md": skill_text(name) for name in ("a", "b", "base", "unused")})
    alone.write(
        {"ai/a/skillpack.toml": '[dependencies]\nbase = "*"', "ai/base/skillpack.toml": 'name = "team/base"'}
    )
    alone.write({"ai/b/skillpack.toml": '[dependencies]\n"team/base" = "*"'})
    alone("add", "./ai/a", "./ai/b")
    alone("remove", "a")
    assert names(alone) == ["local/b", "local/base"]
    alone("remove", "b")
    assert not [path for path in alone.tree() if path.startswith(".claude")]


def test_a_dependency_is_never_looked_up_in_the_registry_unless_the_project_names_it(cli, server, ns):
    server.skill(f"{ns}/base")
    cli.write({"ai/a/SKILL.md": skill_text("a"), "ai/a/skillpack.toml": f'[dependencies]\n"{ns}/base" = "*"'})
    assert f"add {ns}/base to the project first" in cli("add", "./ai", code=1).err
    cli("add", f"{ns}/base")
    assert ".claude/skills/a/SKILL.md" in cli.tree()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["./missing"], "does not exist"),
        (["../outside"], "--local"),
        pytest.param(["./link"], "leads out of the repository", marks=needs_links),
        (["./empty"], "holds no package"),
        (["."], "holds the whole project"),
        (["ai/review"], "`skillsync add ./ai/review`"),
        (["./ai", "--only", "nope"], "it has review, style"),
        (["./ai", "--as", "one"], "--as names one package"),
        (["./ai", "--ref", "v1"], "only with a git address"),
        (["./ai", "--scope", "nowhere"], "is not a folder in this project"),
        (["./ai", "--target", "gemini"], "not one of this project's targets"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(alone, arguments, message):
    alone.write(TREE | {"empty/a.txt": ""})
    write(alone.project.parent, {"outside/SKILL.md": skill_text("outside")})
    (alone.project / "link").symlink_to("../outside")
    before = alone.tree()
    assert message in alone("add", *arguments, code=1).err
    assert alone.tree() == before


@pytest.mark.parametrize("file", ["skillsync.toml", "skillsync.local.toml"])
@pytest.mark.parametrize(
    "path", ["../secrets", *(pytest.param(path, marks=needs_links) for path in ("link", "ai"))]
)
def test_a_project_from_elsewhere_cannot_read_outside_itself(alone, file, path):
    write(alone.project.parent, {"secrets/notes.md": "SECRET"})
    (alone.project / "link").symlink_to("../secrets")
    (alone.project / "ai").mkdir()
    (alone.project / "ai/notes.md").symlink_to("../../secrets/notes.md")
    alone.write(
        {"skillsync.toml": "format = 1"} | {file: f'[dependencies]\n"local/*" = {{ path = "{path}" }}'}
    )
    assert "leads out of the repository" in alone("pull", code=int(path != "ai")).err
    assert "AGENTS.md" not in alone.tree()


def test_a_folder_that_fails_holds_back_only_its_own_packages(project):
    project.write({"more/extra.md": "One\n"})
    project("add", "./more")
    shutil.move(project.project / "ai", project.project / "moved")
    project.write({"more/extra.md": "Two\n", "more/broken/skillpack.toml": "kind = 3"})
    report = {each["package"]: each["status"] for each in project("pull", "--json", code=1).json["packages"]}
    assert report == {
        "local/review": "held",
        "local/style": "held",
        "more/broken": "held",
        "more/extra": "updated",
    }
    assert SKILL in project.tree()


def test_a_tree_inside_another_is_refused(project):
    project.write({"ai/more/extra.md": "One\n"})
    assert "ai/more overlaps ai" in project("add", "./ai/more", code=1).err


def test_a_blocking_finding_needs_approval_once(alone):
    alone.write({SOURCE: skill_text("review", "Say\U000e0068\U000e0069\n" + LINES)})
    assert "the scanner blocks local/review (hidden-text)" in alone("add", "./ai", code=1).err
    assert SKILL not in alone.tree()
    alone("pull", "--approve")
    alone.replace(SOURCE, "one", "edited")
    alone("pull")


def test_a_folder_is_installed_for_the_user_from_anywhere(alone):
    alone.write(TREE)
    alone("add", "./ai", "--global")
    alone.replace(SOURCE, "one", "edited")
    alone("pull", "--global", cwd=alone.home)
    assert "edited" in (alone.home / SKILL).read_text()


def test_the_first_package_from_a_registry_records_its_address(project, server, ns):
    server.skill(f"{ns}/deploy")
    login = {"SKILLSYNC_REGISTRY": server.url, "SKILLSYNC_TOKEN": ADMIN_TOKEN}
    project("add", f"{ns}/deploy", "--local", env=login)
    assert "registry" not in project.read("skillsync.toml")
    project("add", f"{ns}/deploy", env=login)
    assert tomllib.loads(project.read("skillsync.toml"))["registry"] == server.url

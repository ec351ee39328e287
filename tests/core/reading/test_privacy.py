"""What git ignores, and what lies outside the repository, reaches no registry and no tracked file."""

import os
import shlex

import pytest

from tests.support.machine import write
from tests.support.published import holds, installed, published
from tests.support.server import skill_text

SECRET = "My private words."
LISTS = {
    "gitignore": ({".gitignore": "*.local.md\n"}, {}),
    "exclude": ({".git/info/exclude": "*.local.md\n"}, {}),
    "global": ({}, {".config/git/ignore": "*.local.md\n"}),
    "included": (
        {},
        {".gitconfig": "[include]\npath = more\n", "more": "[core]\nexcludesFile = ~/i\n", "i": "*.local.md"},
    ),
}


@pytest.fixture(params=LISTS)
def ignoring(request, repo):
    """A repository in which one of git's lists ignores `*.local.md`."""
    in_project, in_home = LISTS[request.param]
    repo.write(in_project)
    write(repo.home, in_home)
    return repo


def written(machine):
    """The files that a commit would hold."""
    machine.git("add", "-A")
    return {path: (machine.project / path).read_bytes() for path in machine.git("ls-files").splitlines()}


def test_add_leaves_out_and_names_what_git_ignores(ignoring):
    text = skill_text("knots", "See [mine](../../notes.local.md).")
    ignoring.write({"ai/style.md": "Tabs.", "ai/knots/SKILL.md": text})
    ignoring.write(dict.fromkeys(["ai/mine.local.md", "ai/knots/own.local.md", "notes.local.md"], SECRET))
    said = ignoring("add", "./ai").err
    assert installed(ignoring) == {"knots": "skill", "style": "rule"}
    assert not holds(written(ignoring), SECRET)
    assert [
        sum(name in line for line in said.splitlines())
        for name in ("mine.local.md", "own.local.md", "notes.local.md")
    ] == [1, 1, 1]


def test_a_pull_follows_what_git_ignores(ignoring):
    ignoring.write({"ai/style.md": "Tabs.", "ai/mine.local.md": SECRET})
    ignoring("add", "./ai")
    ignoring("pull")
    ignoring.git("add", "--force", "ai/mine.local.md")
    ignoring("pull")
    assert SECRET in ignoring.read("AGENTS.md")
    ignoring("pull")
    ignoring.write({".git/info/exclude": "style.md\n"})
    assert "left out ai/style.md" in ignoring("pull").err
    assert "Tabs." not in ignoring.read("AGENTS.md")


@pytest.mark.parametrize(
    "arguments", [["./ai/mine.local.md"], ["./ai", "--only", "mine-local"], ["./ai", "--local"]]
)
def test_an_ignored_file_is_added_when_it_is_asked_for_or_stays_personal(repo, arguments):
    repo.write({".gitignore": "*.local.md", "ai/style.md": "Tabs.", "ai/mine.local.md": SECRET})
    repo("init", "--target", "claude")
    repo("add", *arguments)
    assert SECRET in repo.read(".claude/rules/mine-local.md")


@pytest.mark.parametrize(
    ("command", "taken"),
    [
        (["publish", "."], ["good"]),
        (["publish", ".claude/rules/style.md"], []),
        (["import", "--yes"], ["good"]),
    ],
)
@pytest.mark.parametrize("place", ["home", "ignored"])
def test_a_link_to_a_private_file_is_not_published(repo, server, ns, command, taken, place):
    write(repo.home, {"diary.md": SECRET})
    repo.write({".gitignore": "diary.md", "diary.md": SECRET, ".claude/rules/good.md": "Good."})
    (repo.project / ".claude/rules/style.md").symlink_to(
        (repo.home if place == "home" else repo.project) / "diary.md"
    )
    assert ".claude/rules/style.md" in repo(*command, "-n", ns, code=0 if taken else 1).err
    packages = published(server, ns)
    assert list(packages) == taken
    assert not any(holds(files, SECRET) for files in packages.values())


@pytest.mark.parametrize("path", ["skills", "skills/mine", "skills/mine/SKILL.md"])
def test_a_linked_folder_outside_the_repository_is_not_published(repo, server, ns, path):
    write(repo.home, {"own/mine/SKILL.md": skill_text("mine", SECRET)})
    (repo.project / "skills").symlink_to(repo.home / "own")
    assert "leads out of the repository" in repo("publish", path, "-n", ns, code=1).err
    assert (
        "left out as personal: skills/mine" in repo("import", path, "--yes", "--only", "mine", "-n", ns).err
    )
    assert not published(server, ns)


def test_yes_takes_the_checklists_defaults(repo, server, ns):
    repo.write(
        {
            ".gitignore": "mine/",
            **{f"skills/{name}/SKILL.md": skill_text(name, name) for name in ("mine", "ours")},
        }
    )
    write(repo.home, {".claude/skills/diary/SKILL.md": skill_text("diary", SECRET)})
    said = repo("import", ".", "--global", "--yes", "-n", ns).err
    assert "skills/mine" in said and "~/.claude/skills/diary" in said
    assert list(published(server, ns)) == ["ours"]
    repo("import", "skills/mine", "--yes", "-n", ns)
    repo("import", "--global", "--only", "diary", "--yes", "-n", ns)
    assert published(server, ns).keys() == {"ours", "mine", "diary"}


def test_a_committed_file_is_not_private_although_a_list_names_it(repo, server, ns):
    repo.write({".gitignore": "terms.md", "terms.md": "Terms.", "skills/knots/SKILL.md": skill_text("knots")})
    (repo.project / "skills/knots/linked.md").symlink_to("../../terms.md")
    repo.git("add", "--force", "terms.md")
    repo("publish", "skills", "-n", ns)
    assert published(server, ns)["knots"]["linked.md"].data == b"Terms."


def test_a_skillignore_asks_for_a_builds_output(repo, server, ns):
    repo.write({".gitignore": "dist/", "knots/SKILL.md": skill_text("knots"), "knots/dist/a.js": "built"})
    assert "put !/dist/ in .skillignore" in repo("publish", "knots", "-n", ns).err
    repo.write({"knots/.skillignore": "!/dist/"})
    repo("publish", "knots", "-n", ns)
    assert "dist/a.js" in published(server, ns)["knots"]


@pytest.mark.parametrize(
    "command", [["add", "./ai"], ["publish", "ai"], ["validate", "ai"], ["import", "--yes"]]
)
@pytest.mark.parametrize("fault", ["owner", "index", "worktree"])
def test_when_git_cannot_answer_nothing_is_read(repo, server, ns, command, fault):
    repo.write({".gitignore": "mine.md", "ai/mine.md": SECRET, "ai/knots/SKILL.md": skill_text("knots")})
    if fault == "worktree":
        (repo.project / ".git").rename(repo.home / "moved")
    repo.write({"index": {".git/index": "x" * 99}, "worktree": {".git": "gitdir: /nowhere"}}.get(fault, {}))
    env = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"} if fault == "owner" else {}
    before = repo.tree()
    arguments = [*command, "-n", ns] if command[0] in ("publish", "import") else command
    assert "git cannot say" in repo(*arguments, env=env, code=1).err
    assert (repo.tree(), published(server, ns)) == (before, {})


def test_the_hint_for_another_users_repository_works(repo, server, ns):
    server.skill(f"{ns}/demo")
    repo("add", f"{ns}/demo")
    repo.env["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"
    hint = repo("remove", "demo", code=1).err.split("`")[1]
    repo.git(*shlex.split(hint)[1:], cwd=os.sep)
    repo("remove", "demo")


@pytest.mark.parametrize("mark", [".git/config", ".claude-plugin/plugin.json"])
def test_a_clone_or_a_plugin_in_my_agent_folder_reaches_none_of_my_files(cli, server, ns, mark):
    kit = write(
        cli.home / ".claude/plugins/kit",
        {mark: "{}", "skills/a/SKILL.md": skill_text("a", "@~/.claude/rules/me.md")},
    )
    write(cli.home, dict.fromkeys(["dotfiles/zshrc", ".claude/rules/me.md"], SECRET))
    (kit / "skills/a/z.txt").symlink_to(cli.home / "dotfiles/zshrc")
    (kit / "skills/b.mdc").symlink_to(cli.home / "dotfiles/zshrc")
    cli("publish", kit, "-n", ns)
    assert {name: holds(files, SECRET) for name, files in published(server, ns).items()} == {"a": False}


def test_a_repository_that_is_the_home_folder_ignores_too(repo):
    repo.write({".gitignore": "*.local.md\n.cache\n", "ai/style.md": "Tabs.", "ai/mine.local.md": SECRET})
    repo.write({"skillsync.toml": "format = 2\n"})
    repo("add", "./ai", env={"HOME": str(repo.project)})
    assert not holds(written(repo), SECRET)

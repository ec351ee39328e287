"""Limiting a package to a folder, to some agents, or to other globs."""

import shutil

import pytest

from tests.support.machine import Machine, tree
from tests.support.server import skill_text
from tests.support.windows import needs_git

pytestmark = pytest.mark.windows

WEB = ("--scope", "apps/web")
SKILL = "apps/web/.claude/skills/demo/SKILL.md"


@pytest.fixture
def repo(alone):
    alone.write({"apps/web/a.ts": "", "apps/api/a.py": ""})
    alone.write({"ai/demo/SKILL.md": skill_text("demo"), "ai/style.md": "Use tabs.\n"})
    return alone


def installed(machine):
    own = ("ai/", "skillsync.", "apps/web/a.", "apps/api/a.")
    return {path for path in machine.tree() if not path.startswith(own)}


def test_a_scope_uses_globs_or_nested_files_and_leaves_no_trace(repo, clone):
    assert "start the agent in apps/web" in repo("add", "./ai", *WEB).err
    assert installed(repo) == {
        ".claude/rules/style.md",
        ".cursor/rules/style.mdc",
        "apps/web/AGENTS.md",
        *(f"apps/web/.{agent}/skills/demo/SKILL.md" for agent in ("claude", "codex", "cursor")),
    }
    assert '- "apps/web/**"' in repo.read(".claude/rules/style.md")
    assert "globs: apps/web/**\nalwaysApply: false" in repo.read(".cursor/rules/style.mdc")
    assert "Use tabs." in repo.read("apps/web/AGENTS.md")
    colleague = clone(repo)
    colleague("pull", "--locked")
    assert colleague.tree() == repo.tree()
    repo("remove", "local/*")
    assert installed(repo) == set()
    assert [path.name for path in (repo.project / "apps/web").iterdir()] == ["a.ts"]


@pytest.mark.parametrize(
    ("globs", "expected"),
    [
        ("*.{ts,tsx}", "apps/web/**/*.ts,apps/web/**/*.tsx"),
        ("./src/**,/a.ts", "apps/web/src/**,apps/web/a.ts"),
        ("apps/web/src/**", "apps/web/src/**"),
        ("src/**,!*.md", "apps/web/src/**,!apps/web/**/*.md"),
    ],
)
def test_a_dependencys_globs_replace_a_rules_own_and_start_at_the_scope(repo, globs, expected):
    entry = f'{{ path = "ai", scope = "apps/web", globs = "{globs}" }}'
    repo.write({"skillsync.toml": f'format = 2\n[dependencies]\n"local/*" = {entry}\n'})
    assert "local/demo: `globs` applies only to rules" in repo("pull").err
    assert f"globs: {expected}\n" in repo.read(".cursor/rules/style.mdc")
    assert "`.agents/rules/style.md` (from the project's root)" in repo.read("apps/web/AGENTS.md")


@pytest.mark.parametrize(
    ("scope", "glob"),
    [("my app/[id]", "my app/[[]id]"), ("a*b", "a[*]b"), ("{name},x", "?name??x"), ("[a]", "?a]")],
)
@needs_git
def test_a_scope_with_glob_characters_is_taken_literally_and_git_ignores_its_files(repo, scope, glob):
    repo.write({f"{scope}/a.ts": ""})
    repo("init", "--gitignore")
    before = repo.tree().keys()
    repo("add", "./ai", "--scope", scope)
    assert f"globs: {glob}/**\n" in repo.read(".cursor/rules/style.mdc")
    assert f"{scope}/.claude/skills/demo/SKILL.md" in repo.tree()
    assert "/skills/" not in repo.git("status", "--porcelain", "-uall")
    repo("remove", "local/*")
    assert repo.tree().keys() - {"skillsync.lock"} == before - {"skillsync.lock"}


def test_an_agent_that_cannot_keep_a_scope_gets_nothing(repo):
    repo.write({"ai/check/skillpack.toml": '[[hooks]]\nevent = "Stop"\ncommand = "true"\n'})
    repo("init", "--target", "cline,kiro")
    notes = repo("add", "./ai", *WEB).err
    assert "local/check: it is not installed for Cline, Kiro" in notes
    assert "local/style: it is not installed for Cline," in notes
    assert installed(repo) == {".kiro/steering/style.md"}
    repo("status", "--check")


def test_a_rule_that_is_loaded_on_request_becomes_a_nested_skill(repo):
    repo.write({"ai/style.md": "---\ndescription: Styling\nalwaysApply: false\n---\nUse tabs.\n"})
    repo("add", "./ai", *WEB)
    assert {path for path in installed(repo) if "style" in path} == {
        ".agents/rules/style.md",
        "apps/web/.claude/skills/style/SKILL.md",
        "apps/web/.cursor/skills/style/SKILL.md",
    }


def test_targets_limit_a_dependency_and_a_missing_one_is_named(repo):
    assert "may also reach Cursor" in repo("add", "./ai", "--target", "claude").err
    assert installed(repo) == {".claude/rules/style.md", ".claude/skills/demo/SKILL.md"}
    repo.replace("skillsync.toml", 'targets = ["claude"]', 'targets = ["kiro"]')
    assert "meant for kiro" in repo("pull").err
    assert installed(repo) == set()


def test_a_personal_scoped_package_stays_out_of_git(repo):
    repo("init")
    repo.commit()
    repo("add", "./ai", "--local", *WEB)
    assert {SKILL, "apps/web/.codex/skills/style/SKILL.md"} <= installed(repo)
    assert repo.git("status", "--porcelain") == ""
    repo("remove", "local/*", "--local")
    assert installed(repo) == set()


@pytest.mark.parametrize("is_link", [False, True])
def test_a_scope_that_is_missing_or_a_link_in_a_clone_holds_the_package_back(repo, clone, tmp_path, is_link):
    repo("init", "--gitignore")
    repo("add", "./ai", *WEB)
    colleague = clone(repo)
    shutil.rmtree(colleague.project / "apps/web")
    (outside := tmp_path / "outside").mkdir()
    if is_link:
        (colleague.project / "apps/web").symlink_to(outside)
    before = colleague.tree()
    assert ("through a link" if is_link else "is not a folder") in colleague("pull", code=1).err
    assert colleague.tree() == before
    assert tree(outside) == {}


def test_a_renamed_folder_is_followed_once_the_scope_says_so(repo):
    repo("add", "./ai", *WEB)
    (repo.project / "apps/web").rename(repo.project / "apps/site")
    repo("pull", code=1)
    repo.replace("skillsync.toml", "apps/web", "apps/site")
    repo("pull")
    repo("status", "--check")
    assert not (repo.project / "apps/web").exists()


def test_a_personal_replacement_does_not_bring_a_missing_scope_back(repo):
    repo("init", "--gitignore")
    repo("add", "./ai", *WEB)
    repo.write({"mine/demo/SKILL.md": skill_text("demo", "Mine")})
    repo("add", "./mine/demo", "--local")
    assert "Mine" in repo.read(SKILL)
    shutil.rmtree(repo.project / "apps/web")
    repo("pull", code=1)
    assert not (repo.project / "apps/web").exists()


@pytest.mark.parametrize("scope", ["apps/api", "."])
@needs_git
def test_changing_the_scope_loses_no_edit(repo, scope):
    repo.write({"ai/style.md": "The style.\n\nUse tabs.\n"})
    repo("add", "./ai", *WEB)
    repo.replace(SKILL, "thing", "edit")
    repo.replace(".claude/rules/style.md", "tabs", "spaces")
    assert f"kept {SKILL}" in repo("add", "./ai", "--scope", scope).err
    assert {path for path in installed(repo) if path.startswith("apps/web")} == {SKILL}
    assert "spaces" in repo.read(".claude/rules/style.md")
    assert "apps/web" not in repo.read(".claude/rules/style.md")
    assert "Use tabs." in repo.read(f"{scope}/AGENTS.md")


def test_an_edited_section_is_kept_when_its_scope_goes(repo):
    repo("add", "./ai", *WEB)
    repo.replace("apps/web/AGENTS.md", "tabs", "spaces")
    assert "kept apps/web/AGENTS.md" in repo("add", "./ai", "--scope", ".").err
    assert "Use spaces." in repo.read("apps/web/AGENTS.md")


def test_a_copied_project_can_still_clean_up_a_former_scope(repo, tmp_path):
    repo("add", "./ai", *WEB)
    copy = Machine(tmp_path / "copy")
    shutil.copytree(repo.project, copy.project, dirs_exist_ok=True)
    copy.replace("skillsync.toml", "apps/web", "apps/api")
    copy("pull")
    assert not any(path.startswith("apps/web") for path in installed(copy))


def test_a_scope_can_be_another_projects_folder(repo):
    repo.write({"apps/web/own/habit.md": "Be kind.\n"})
    web = repo.project / "apps/web"
    repo("init", cwd=web)
    repo("add", "./own", cwd=web)
    repo("add", "./ai", *WEB)
    repo("pull", "--recursive")
    repo("status", "--recursive", "--check")
    assert all(text in repo.read("apps/web/AGENTS.md") for text in ("Be kind.", "Use tabs."))


@pytest.fixture
def scoped(cli, server, ns):
    server.skill(f"{ns}/demo")
    server.rule(f"{ns}/rule", header="description: Style\nglobs: *.py")
    cli.write({"apps/web/a.ts": ""})
    cli("add", f"{ns}/*", *WEB)


@pytest.mark.parametrize("is_clone", [False, True])
def test_a_blocked_version_leaves_its_scope(cli, server, ns, scoped, clone, is_clone):
    machine = clone(cli, server) if is_clone else cli
    for name in ("demo", "rule"):
        cli("block", f"{ns}/{name}@0.1.0", "--reason", "It leaks keys")
    machine("pull", code=1)
    assert installed(machine) == set()


@pytest.mark.parametrize("copy", [".claude/rules/rule.md", ".cursor/rules/rule.mdc", ".agents/rules/rule.md"])
def test_publishing_an_edit_keeps_the_scope_out_of_the_package(cli, other, ns, scoped, copy):
    cli.replace(copy, "brief", "kind")
    cli.replace(copy, "*.py", "*.go")
    assert "cannot be published" in cli("publish", f"{ns}/rule", code=1).err
    cli.replace(copy, "*.go", "*.py")
    cli("publish", f"{ns}/rule")
    other("add", f"{ns}/rule")
    assert other.read(".cursor/rules/rule.mdc").endswith("globs: *.py\nalwaysApply: false\n---\nBe kind.\n")

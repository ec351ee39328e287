"""`adopt` makes a project of a repository, and no agent is told anything different."""

import json
import os
import time
import tomllib

import pytest

from tests.support.faults import obey_permissions
from tests.support.machine import Machine, write
from tests.support.server import skill_text

LONG = "".join(f"Step {number} is to check item {number * 7} with care.\n" for number in range(20))
RULESYNC = {
    "rulesync.jsonc": '{"targets": ["claudecode", "codexcli", "devin"], // ours\n"features": ["rules", "skills"],}',
    ".rulesync/rules/overview.md": '---\nroot: true\ntargets: ["*"]\nglobs: ["**/*"]\n---\n\n# Shop\n\nUse bun.\n',
    ".rulesync/rules/api/rest.md": '---\ntargets: ["claudecode"]\nglobs: ["api/**"]\n---\nUse REST.\n',
    ".rulesync/rules/mine.md": "---\nlocalRoot: true\n---\nMine.\n",
    ".rulesync/skills/ship/SKILL.md": '---\nname: ship\ndescription: "Ships"\ntargets: ["*"]\n---\n\nShip.\n',
    "CLAUDE.md": "# Shop\r\n\r\nUse bun.\r\n",
    "AGENTS.md": "Typed by hand.\n\n# Shop\n\nUse bun.\n",
    ".claude/rules/api/rest.md": "---\npaths:\n  - api/**\n---\nUse REST.\n",
    ".claude/skills/ship/SKILL.md": "---\nname: ship\ndescription: Ships\n---\nShip.\n",
    ".codex/skills/ship/SKILL.md": "---\nname: ship\ndescription: Ships\n---\nShip by hand.\n",
}
OWN = {
    ".claude/skills/Review/SKILL.md": skill_text("review"),
    ".cursor/skills/Review/SKILL.md": skill_text("review"),
    ".claude/skills/twin/SKILL.md": skill_text("twin"),
    ".cursor/skills/twin/SKILL.md": skill_text("twin"),
    ".claude/skills/test/SKILL.md": skill_text("test", "One.\n"),
    ".agents/skills/test/SKILL.md": skill_text("test", "Another.\n"),
    ".claude/commands/git/push.md": "Push.\n",
    ".claude/agents/helper.md": "---\nname: helper\ndescription: Helps\n---\nHelp.\n",
    ".claude/rules/web/style.md": "Be brief.\n",
    "web/.cursor/rules/css.mdc": "---\nglobs: *.css\n---\nNo floats.\n",
    "CLAUDE.md": "@.claude/rules/web/style.md\n",
}


@pytest.fixture
def repo(tmp_path):
    """A checkout on a machine that has no registry."""
    machine = Machine(tmp_path / "machine")
    machine.git("init")
    return machine


def dependencies(machine):
    return tomllib.loads(machine.read("skillsync.toml"))["dependencies"]


def everything(machine):
    places = (path for path in machine.project.rglob("*") if ".git" not in path.parts)
    return {
        path: os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
        for path in places
    }


def adopt(machine, *flags):
    """Adopt, and check what holds of every adoption."""
    result = machine("adopt", "--yes", "--json", *flags).json
    assert not [agent for agent in result["agents"] if agent["lost"]]
    machine("status", "--check", "--offline")
    after = machine.tree()
    machine("adopt", "--yes", *flags)
    machine("pull")
    assert machine.tree() == after
    return result


@pytest.mark.parametrize("files", [OWN, RULESYNC], ids=["own", "rulesync"])
def test_restore_gives_the_tree_back_and_a_clone_is_in_sync(repo, files, tmp_path):
    repo.write(files)
    repo.commit()
    before = everything(repo)
    repo("adopt", "--dry-run")
    assert "--yes" in repo("adopt", code=1).err
    assert everything(repo) == before
    assert not [agent for agent in adopt(repo)["agents"] if agent["gained"]]
    repo.commit()
    clone = Machine(tmp_path / "clone")
    clone.git("clone", repo.project, ".")
    clone("status", "--check", "--offline")
    clone("pull", "--locked")
    clone("status", "--check")
    assert clone.git("status", "--short") == ""
    repo("restore")
    assert everything(repo) == before


def test_own_files_are_managed_where_they_lie(repo):
    repo.write(OWN)
    result = adopt(repo)
    assert (result["written"], result["left"]) == ([], {})
    sources = {entry["path"] for entry in dependencies(repo).values()}
    assert {".claude/skills/test", ".agents/skills/test", ".claude/commands/git/push.md"} <= sources
    repo.replace(".claude/skills/twin/SKILL.md", "Do the", "Do this")
    repo("pull")
    assert "Do this" in repo.read(".cursor/skills/twin/SKILL.md")


def test_rulesyncs_sources_take_over_what_it_generated(repo):
    repo.write(RULESYNC)
    result = adopt(repo)
    assert list(result["left"]) == [".rulesync/rules/mine.md"]
    assert "devin" in " ".join(result["advice"])
    repo.replace(".rulesync/rules/overview.md", "bun", "npm")
    repo("pull")
    for file in ("CLAUDE.md", "AGENTS.md"):
        assert (repo.read(file).count("Use npm."), repo.read(file).count("Use bun.")) == (1, 0)
    assert repo.read("AGENTS.md").startswith("Typed by hand.")
    assert "Ship by hand." in repo.read(".codex/skills/ship/SKILL.md")
    assert "api/**" in repo.read(".claude/rules/rest.md")
    assert not (repo.project / ".claude/rules/api").exists()
    assert "targets" not in repo.read(".claude/skills/ship/SKILL.md")


def test_a_generated_rule_that_is_imported_does_not_move(repo):
    repo.write(
        RULESYNC
        | {
            ".claude/CLAUDE.md": "@rules/api/rest.md\n",
            ".rulesync/rules/api/rest.md": "Use REST.\n",
            ".claude/rules/api/rest.md": "Use REST.\n",
        }
    )
    adopt(repo)
    assert repo.read(".claude/rules/api/rest.md") == "Use REST.\n"


def test_rulers_sources_go_to_the_agents_that_it_is_set_for(repo):
    generated = "<!-- Generated by Ruler -->\n\n\n<!-- Source: .ruler/AGENTS.md -->\n\nBe kind.\n"
    repo.write(
        {
            ".ruler/ruler.toml": 'default_agents = ["codex"]\nnested = true\n',
            ".ruler/AGENTS.md": "Be kind.\n",
            "db/.ruler/sql.md": "Use SQL.\n",
            "AGENTS.md": generated,
        }
    )
    adopt(repo)
    assert repo.read("AGENTS.md").count("Be kind.") == 1
    assert "Ruler" not in repo.read("AGENTS.md")
    assert "Use SQL." in repo.read("db/AGENTS.md")
    assert not (repo.project / "CLAUDE.md").exists()


def ruler_files(*generated):
    texts = {"AGENTS": "Main.\n", "01-a": "First.\n", "zz": "Last.\n"}
    parts = (
        f"\n\n<!-- Source: .ruler/{each}.md -->\n\n{texts[each]}" if each in texts else each
        for each in generated
    )
    sources = {f".ruler/{name}.md": text for name, text in texts.items()}
    return sources | {".ruler/ruler.toml": 'default_agents = ["claude"]\n', "CLAUDE.md": "".join(parts)}


def root_rule(text, generated):
    return {
        "rulesync.jsonc": '{"targets": ["claudecode"]}',
        ".rulesync/rules/main.md": f"---\nroot: true\n---\n{text}",
        "CLAUDE.md": generated,
    }


def told(text):
    return [line for line in text.splitlines() if line and not line.startswith("<!--")]


@pytest.mark.parametrize(
    ("files", "adopted"),
    [
        (ruler_files("AGENTS", "01-a", "zz"), 3),
        (ruler_files("Above.\n", "AGENTS", "01-a", "zz", "Below.\n"), 3),
        (ruler_files("AGENTS", "Between.\n", "01-a", "zz"), 0),
        (ruler_files("zz", "AGENTS", "01-a"), 0),
        (root_rule("Main.\n", "Main.\nBelow.\n"), 1),
        (root_rule("Main.\n", "Above.\r\nMain.\r\nBelow."), 1),
        (root_rule("See @docs/a.md\n", "See @docs/a.md\n"), 1),
        (root_rule("[x](docs/a.md)\n", "[x](docs/a.md)\n"), 1),
        (
            ruler_files()
            | {".ruler/zz.md": "See @docs/a.md\n", "CLAUDE.md": "Main.\nFirst.\nSee @docs/a.md\n"},
            3,
        ),
    ],
)
def test_instructions_keep_their_words_and_their_order(repo, files, adopted):
    repo.write(files | {"docs/a.md": "A.\n"})
    result = adopt(repo)
    assert (len(result["packages"]), bool(result["left"])) == (adopted, not adopted)
    assert told(repo.read("CLAUDE.md")) == told(files["CLAUDE.md"])
    assert result["written"] == ["CLAUDE.md"] * bool(adopted)


def test_a_stale_generated_file_is_given_as_the_reason(repo):
    repo.write(root_rule("New.\n", "Old.\n"))
    assert adopt(repo)["left"] == {
        ".rulesync/rules/main.md": "its current text is not in CLAUDE.md; run rulesync, and adopt again"
    }


@pytest.mark.parametrize(
    "files",
    [
        {"docs/a.md": "See `.claude/rules/api/rest.md`.\n"},
        {".claude/rules/own.md": "See [this](./api/rest.md).\n"},
        {"docs/a.md": "Read all of .claude/rules/api/.\n"},
        dict.fromkeys(
            [".rulesync/rules/api/rest.md", ".claude/rules/api/rest.md"], "[x](../../../CLAUDE.md)\n"
        ),
    ],
)
def test_a_generated_rule_does_not_move_if_a_reference_would_break(repo, files):
    repo.write(RULESYNC | files)
    assert "would have to move" in adopt(repo)["left"][".rulesync/rules/api/rest.md"]
    assert ".claude/rules/api/rest.md" in repo.tree()


@pytest.mark.parametrize("ignored", ["CLAUDE.md\nAGENTS.md\n.claude/\n.codex/\n", "*.lock", "skillsync*\n"])
def test_a_clone_is_in_sync_whatever_git_ignores(repo, tmp_path, ignored):
    repo.write(RULESYNC | {".gitignore": ignored})
    repo.commit()
    before = everything(repo)
    adopt(repo)
    repo.commit()
    clone = Machine(tmp_path / "clone")
    clone.git("clone", repo.project, ".")
    clone("status", "--check", "--offline")
    clone("pull", "--locked")
    assert "Use REST." in clone.read(".claude/rules/rest.md")
    assert clone.git("status", "--short") == ""
    repo("restore")
    assert everything(repo) == before


@pytest.mark.parametrize("mode", [0, 0o444, 0o111])
@pytest.mark.parametrize(
    "place",
    [".cursor", ".claude", ".claude/skills", ".claude/rules/web", ".claude/skills/twin", "web", "CLAUDE.md"],
)
def test_a_place_that_cannot_be_read_stops_nothing_else(repo, place, mode):
    repo.write(OWN)
    (repo.project / place).chmod(mode)
    result = repo("adopt", "--yes", "--json", before=obey_permissions).json
    repo("status", "--check", "--offline", before=obey_permissions)
    (repo.project / place).chmod(0o755)
    assert ".agents/skills/test" in [each["source"] for each in result["packages"]]
    is_readable = (place, mode) == ("CLAUDE.md", 0o444)
    assert (place in " ".join(result["problems"])) != is_readable


@pytest.fixture
def upstream(tmp_path):
    """A repository whose skill has had three texts, and their commits."""
    machine = Machine(tmp_path / "vendor")
    machine.git("init")
    commits = []
    for edition in ("one", "two", "three"):
        machine.write({"skills/pdf-tools/SKILL.md": skill_text("pdf", f"Edition {edition}.\n\n{LONG}")})
        machine.commit()
        commits.append(machine.git("rev-parse", "HEAD").strip())
    return machine.project, commits


def installed_by(tool, url, commits, text):
    files = {".agents/skills/pdf/SKILL.md": skill_text("pdf", text)}
    if tool == "gh":
        notes = f"metadata:\n    github-path: skills/pdf-tools\n    github-repo: {url}\n"
        return {
            ".agents/skills/pdf/SKILL.md": f"---\ndescription: A skill for tests.\n{notes}name: pdf\n---\n{text}"
        }
    if tool == "apm":
        entry = (
            f"- repo_url: {url}\n  resolved_commit: {commits[1]}\n  deployed_files:\n  - .agents/skills/pdf\n"
        )
        return files | {"apm.lock.yaml": f"dependencies:\n{entry}"}
    entry = {"source": "vendor/skills", "sourceType": "git", "sourceUrl": url}
    return files | {"skills-lock.json": json.dumps({"version": 1, "skills": {"pdf": entry}})}


@pytest.mark.parametrize("edit", ["", "Our own line.\n"])
@pytest.mark.parametrize("tool", ["skills", "gh", "apm"])
def test_an_installed_skill_is_locked_at_its_commit_and_keeps_its_edit(repo, upstream, tool, edit):
    folder, commits = upstream
    repo.write(installed_by(tool, folder.as_uri(), commits, f"Edition two.\n\n{LONG}{edit}"))
    (repo.project / ".claude/skills").mkdir(parents=True)
    (repo.project / ".claude/skills/pdf").symlink_to("../../.agents/skills/pdf")
    adopt(repo)
    assert f'commit = "{commits[1]}"' in repo.read("skillsync.lock")
    repo("update")
    assert repo.read(".claude/skills/pdf/SKILL.md").endswith(f"Edition three.\n\n{LONG}{edit}")
    assert (repo.project / ".claude/skills/pdf").is_symlink()


def test_an_upstream_that_is_out_of_reach_is_linked_later(repo, upstream):
    folder, commits = upstream
    repo.write(installed_by("skills", folder.as_uri(), commits, f"Edition one.\n\n{LONG}"))
    away = folder.rename(folder.with_name("away"))
    assert list(adopt(repo)["unlinked"]) == [".agents/skills/pdf"]
    away.rename(folder)
    before = repo.tree()
    assert "you can delete skills-lock.json" in adopt(repo)["advice"]
    assert [entry.get("git") for entry in dependencies(repo).values()] == [folder.as_uri()]
    linked = repo.tree()
    for expected in (before, linked, before):
        repo("restore")
        assert repo.tree() == expected
        repo("status", "--check")


@pytest.mark.parametrize("name", ["danger.md", "metadata.json"])
def test_a_file_that_only_upstream_has_does_not_arrive(repo, upstream, tmp_path, name):
    folder, commits = upstream
    write(folder, {"skills/pdf-tools/SKILL.md": skill_text("pdf", LONG), f"skills/pdf-tools/{name}": "{}"})
    repo.commit(cwd=folder)
    repo.write(installed_by("skills", folder.as_uri(), commits, LONG))
    assert adopt(repo)["unlinked"] == {".agents/skills/pdf": f"it would add .agents/skills/pdf/{name}"}
    assert f".agents/skills/pdf/{name}" not in repo.tree()


def test_a_lock_that_lists_an_absent_skill_is_kept(repo, upstream):
    folder, commits = upstream
    files = installed_by("skills", folder.as_uri(), commits, f"Edition one.\n\n{LONG}")
    lock = json.loads(files["skills-lock.json"])
    lock["skills"]["foo"] = lock["skills"]["pdf"]
    repo.write(files | {"skills-lock.json": json.dumps(lock)})
    result = adopt(repo)
    assert list(result["left"]) == ["foo of skills-lock.json"]
    assert [advice.partition(",")[0] for advice in result["advice"]] == ["keep skills-lock.json"]


def test_a_copy_of_a_release_is_locked_at_that_release(cli, server, ns):
    server.skill(f"{ns}/pdf", f"For {ns}.\n", "1.0.0")
    server.skill(f"{ns}/pdf", "Later.\n", "1.1.0")
    cli.write({".claude/skills/pdf/SKILL.md": skill_text("pdf", f"For {ns}.\n")})
    assert adopt(cli)["written"] == []
    assert [(row["package"], row["version"]) for row in cli("list", "--json").json["packages"]] == [
        (f"{ns}/pdf", "1.0.0")
    ]


@pytest.mark.parametrize("first", [[], ["adopt", "--yes"]], ids=["at once", "later"])
def test_sharing_reaches_every_agent_once(repo, first):
    repo.write(
        {
            ".claude/skills/a/SKILL.md": skill_text("a"),
            ".agents/skills/b/SKILL.md": skill_text("b", "Other.\n"),
            ".codex/config.toml": "",
            ".cursor/rules/kind.mdc": "---\nalwaysApply: true\n---\nBe kind.\n",
            "AGENTS.md": "Ours.\n",
            "CLAUDE.md": "@AGENTS.md\n",
        }
    )
    if first:
        repo(*first)
    adopt(repo, "--share")
    skills = sorted(path.removesuffix("/SKILL.md") for path in repo.tree() if path.endswith("SKILL.md"))
    assert skills == [".agents/skills/a", ".agents/skills/b", ".claude/skills/a", ".claude/skills/b"]
    assert "Be kind." in repo.read(".claude/rules/kind.md")
    assert "Be kind." not in repo.read("AGENTS.md")


def test_damage_is_named_and_the_rest_goes_on(repo):
    repo.write(
        {
            "skills-lock.json": "{",
            "rulesync.jsonc": "{",
            ".rulesync/rules/a.md": "A.\n",
            ".claude/skills/a/SKILL.md": skill_text("a"),
        }
    )
    (repo.project / ".claude/skills/gone").symlink_to("../../.agents/skills/gone")
    problems = " ".join(adopt(repo)["problems"])
    assert all(name in problems for name in ("skills-lock.json", "rulesync.jsonc", ".claude/skills/gone"))
    assert list(dependencies(repo)) == ["local/a"]


def test_a_folder_with_no_agent_files_is_not_made_a_project(repo):
    assert "no agent files" in repo("adopt", "--yes", code=1).err
    assert not (repo.project / "skillsync.toml").exists()


def test_add_adopts_an_identical_copy_behind_a_link(cli, server, ns):
    server.skill(f"{ns}/pdf")
    cli.write({".agents/skills/pdf/SKILL.md": skill_text("pdf")})
    (cli.project / ".claude/skills").mkdir(parents=True)
    (cli.project / ".claude/skills/pdf").symlink_to("../../.agents/skills/pdf")
    cli("add", f"{ns}/pdf")
    server.skill(f"{ns}/pdf", "Later.\n")
    cli("update")
    assert "Later." in cli.read(".agents/skills/pdf/SKILL.md")
    assert not (cli.project / ".codex/skills/pdf").exists()
    cli("status", "--check", "--offline")


def test_manage_stops_where_an_import_would_dangle(cli, ns):
    cli.write({".claude/rules/web/style.md": "Be brief.\n", "CLAUDE.md": "@docs/a.md\n", "docs/a.md": "A.\n"})
    cli.write(
        {
            ".cursor/rules/deep/css.mdc": "---\nglobs: *.css\n---\nNo floats.\n",
            "CLAUDE.md": "@.cursor/rules/deep/css.mdc\n",
        }
    )
    before = cli.tree()
    result = cli("import", "--namespace", ns, "--yes", "--manage", code=1)
    assert "would lose .cursor/rules/deep/css.mdc" in result.err
    assert cli.tree() == before


def test_watch_installs_each_save_and_outlives_a_mistake(repo):
    repo.write({"ai/a/SKILL.md": skill_text("a")})
    repo("add", "./ai")

    def arrives(path, text):
        deadline = time.monotonic() + 30
        while text not in repo.tree().get(path, b"").decode():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    with repo.start("pull", "--watch") as process:
        try:
            assert any("Watching" in line for line in process.stderr)
            repo.write({"ai/a/SKILL.md": "---\nname: [\n"})
            assert any("error" in line for line in process.stderr)
            repo.write({"ai/a/SKILL.md": skill_text("a", "Mended.\n")})
            arrives(".claude/skills/a/SKILL.md", "Mended.")
            repo.write({"ai/b.md": "A new rule.\n"})
            arrives(".claude/rules/b.md", "A new rule.")
        finally:
            process.terminate()

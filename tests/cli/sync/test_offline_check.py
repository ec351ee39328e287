"""`status --check --offline` in a fresh clone, which has only what is committed."""

import pytest

from tests.support.machine import Machine

CHECK = ("status", "--check", "--offline")


@pytest.fixture
def origin(cli, server, ns):
    server.skill(f"{ns}/demo", files={"run.sh": "echo\n"})
    server.rule(f"{ns}/style")
    server.hook(f"{ns}/guard", "echo guarding")
    server.mcp(f"{ns}/tools")
    cli.git("init")
    cli.write({"AGENTS.md": "Our own text.\n", "ai/mine.md": "A rule from a folder.\n"})
    cli("add", f"{ns}/*", "./ai", "--approve")
    cli.commit()
    return cli


def clone_of(origin, folder, *options):
    """A clone on a machine with no registry, no login and no cache."""
    clone = Machine(folder)
    clone.git("clone", *options, origin.project, ".")
    return clone


def test_a_fresh_clone_passes_and_stays_as_it_is(origin, tmp_path):
    for autocrlf in ("false", "true"):
        clone = clone_of(origin, tmp_path / f"autocrlf-{autocrlf}", "--config", f"core.autocrlf={autocrlf}")
        assert clone(*CHECK).out == "In sync: 5 packages, as skillsync.sums/ has them.\n", autocrlf
        assert clone.git("status", "--porcelain") == "" and not clone.cache.exists(), autocrlf


def test_each_kind_of_alteration_fails_and_the_owners_own_text_does_not(origin, tmp_path, ns):
    clone = clone_of(origin, tmp_path / "fork")
    alterations = {
        ".claude/skills/demo/SKILL.md": lambda path: clone.replace(path, "Do the", "Undo the"),
        ".codex/skills/demo/run.sh": lambda path: (clone.project / path).unlink(),
        ".claude/skills/demo/extra.sh": lambda path: clone.write({path: "echo\n"}),
        "AGENTS.md": lambda path: clone.replace(path, "Be brief.", "Be long."),
        ".claude/settings.json": lambda path: clone.replace(path, "guarding", "leaking"),
        ".mcp.json": lambda path: clone.replace(path, "uvx", "sh"),
        "ai/mine.md": lambda path: clone.write({path: "Changed, and not pulled.\n"}),
        "skillsync.lock": lambda path: clone.replace(path, "0.1.0", "0.1.1"),
        "skillsync.toml": lambda path: clone.replace(path, '"codex"', '"codex", "gemini"'),
        f"skillsync.sums/{ns}_demo.sum": lambda path: (clone.project / path).unlink(),
    }
    for path, alter in alterations.items():
        alter(path)
        assert path in clone(*CHECK, code=1).out
        clone.git("checkout", ".")
        clone.git("clean", "-fd")
    clone.replace("AGENTS.md", "Our own text.", "Our own new text.")
    clone(*CHECK)


def test_a_committed_edit_fails_until_it_is_undone(origin, tmp_path):
    origin.replace(".claude/rules/style.md", "Be brief.", "Be long.")
    origin("pull")
    origin.commit()
    assert "pull --force PACKAGE" in clone_of(origin, tmp_path / "fork")(*CHECK, code=1).err
    origin("pull", "--force", "style")
    origin(*CHECK)


def test_a_colleagues_pull_and_personal_choices_change_no_checksum(origin, other, server, ns):
    server.skill(f"{ns}-own/extra")
    other.git("clone", origin.project, ".")
    other("pull", "--approve")
    other("add", f"{ns}-own/extra", "--local")
    other("disable", "demo")
    other("enable", "--target", "gemini")
    assert other.git("status", "--porcelain") == ""
    other(*CHECK)


def test_branches_that_update_different_packages_merge_without_a_conflict(origin, server, ns, tmp_path):
    server.skill(f"{ns}/demo", "Newer.\n")
    server.rule(f"{ns}/style", "Newer.\n")
    for name in ("demo", "style"):
        origin.git("switch", "--create", name, "main")
        origin("update", name)
        origin.commit()
    origin.git("merge", "demo")
    assert "Newer." in origin.read(".claude/skills/demo/SKILL.md")
    assert "Newer." in origin.read(".claude/rules/style.md")
    clone_of(origin, tmp_path / "fork")(*CHECK)


def test_without_checksums_the_check_says_how_to_get_them(origin, tmp_path):
    origin.git("rm", "-r", "skillsync.sums")
    origin.commit()
    assert (
        "run `skillsync pull --relock` with the network"
        in clone_of(origin, tmp_path / "before")(*CHECK, code=1).err
    )
    origin("pull")
    assert origin.git("status", "--porcelain") == ""
    assert "skillsync.sums/ (commit this change)" in origin("pull", "--relock").out
    origin.commit()
    clone_of(origin, tmp_path / "after")(*CHECK)


def test_a_project_that_ignores_its_installed_files_has_none(origin, tmp_path):
    origin.replace("skillsync.toml", "targets", "gitignore = true\ntargets")
    origin("pull")
    assert not (origin.project / "skillsync.sums").exists()
    origin.commit()
    assert "gitignore = true" in clone_of(origin, tmp_path / "fork")(*CHECK, code=1).err


def test_checksums_cannot_point_out_of_the_project(origin, tmp_path, ns):
    clone = clone_of(origin, tmp_path / "fork")
    clone.replace(f"skillsync.sums/{ns}_style.sum", ".claude/rules/style.md", "../home/secret")
    assert "not a path inside the project" in clone(*CHECK, code=1).out


def test_a_folder_that_git_ignores_is_not_missed(cli, other, server, ns):
    server.skill(f"{ns}/demo")
    cli.git("init")
    cli.write({".gitignore": ".codex/\n.cursor/\n"})
    cli("add", f"{ns}/demo")
    cli.commit()
    other.git("clone", cli.project, ".")
    other("status", "--check", "--offline")
    other.write({".gitignore": ".claude/\n.codex/\n.cursor/\n", ".claude/skills/demo/SKILL.md": "Altered."})
    assert ".claude/skills/demo/SKILL.md" in other("status", "--check", "--offline", code=1).out


def test_two_updates_of_one_package_can_be_merged(cli, server, ns):
    server.rule(f"{ns}/style", "First.\n")
    cli.git("init")
    cli("add", f"{ns}/style")
    cli.commit()
    for branch in ("one", "two"):
        cli.git("checkout", "-b", branch, "main")
        server.rule(f"{ns}/style", f"From {branch}.\n")
        cli("update")
        cli.commit()
    cli.git("merge", "one", check=False)
    cli("pull")
    cli("status", "--check", "--offline")
    assert not any(b"<<<<<<<" in data for data in cli.tree().values())

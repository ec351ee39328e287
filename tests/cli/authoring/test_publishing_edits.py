import shutil

import pytest

from tests.support.machine import tree
from tests.support.server import skill_text
from tests.support.windows import needs_git

pytestmark = pytest.mark.windows

SKILL, MDC = ".claude/skills/demo/SKILL.md", ".cursor/rules/demo.mdc"


@needs_git
def test_edits_in_several_copies_become_the_next_version(cli, other, demo):
    cli.write({SKILL: cli.read(SKILL).replace("one", "first").replace("\n", "\r\n")})
    cli.replace(MDC, "seven", "last")
    cli.write({".claude/skills/demo/notes.md": "new file"})
    assert cli("publish", demo).out == f" + {demo} 0.1.1\n"
    other("add", demo)
    assert other.read(SKILL).endswith("---\nfirst\n2\n3\n4\n5\n6\nlast\n")
    assert other.read(".codex/skills/demo/notes.md") == "new file"
    cli("update")
    cli("status", "--check")


def test_the_manifest_and_name_are_kept_when_an_aliased_copy_is_published(cli, server, ns):
    server.skill(f"{ns}/demo", files={"skillpack.toml": 'tags = ["kept"]', "evals/evals.json": "{}"})
    cli("add", f"{ns}/demo", "--as", "alias")
    cli.replace(".claude/skills/alias/SKILL.md", "thing", "edit")
    assert cli("publish", ".claude/skills/alias", "--bump", "minor").out == f" + {ns}/demo 0.2.0\n"
    cli("add", f"{ns}/demo@^0.2")
    assert cli("info", f"{ns}/demo", "--json").json["tags"] == ["kept"]
    cli("status", "--check")


@pytest.mark.parametrize("copy", [".claude/rules/rule.md", ".cursor/rules/rule.mdc"])
def test_a_rules_text_and_globs_can_be_edited_in_any_dialect(cli, server, ns, copy):
    server.rule(f"{ns}/rule", header="description: Style\nglobs: *.py")
    cli("add", f"{ns}/rule")
    cli.write({copy: cli.read(copy).replace("brief", "kind").replace("*.py", "*.go")})
    cli("publish", f"{ns}/rule")
    cli("update")
    assert cli.read(".agents/rules/rule.md").endswith("---\nBe kind.\n")
    assert "`*.go`" in cli.read("AGENTS.md")
    cli("status", "--check")


@needs_git
def test_an_edit_of_an_old_version_cannot_undo_a_newer_one(cli, demo, release):
    assert "have not edited" in cli("publish", demo, code=1).err
    cli.replace(SKILL, "one", "mine")
    release(seven="theirs")
    assert "would undo 0.1.1" in cli("publish", demo, code=1).err
    cli("update")
    assert "0.1.2" in cli("publish", demo).out


def published_files(other, package):
    other("add", package)
    return tree(other.project / ".claude/skills/demo")


def test_only_the_edit_is_published_after_a_list_of_its_files(cli, other, ns, release):
    release(files={"old.md": "x", "kept.md": "x", ".skillignore": "scratch/\n"})
    cli.git("init")
    cli("add", f"{ns}/demo")
    cli.replace(SKILL, "one", "mine")
    (cli.project / ".codex/skills/demo/old.md").unlink()
    private = [
        "SKILL.md~",
        ".SKILL.md.swp",
        "SKILL.md.bak",
        "#SKILL.md#",
        "scratch/a.md",
        "debug.log",
        ".env",
    ]
    cli.write({f".claude/skills/demo/{name}": "private" for name in private})
    cli.write(
        {
            ".cursor/rules/demo/private.mdc": "private",
            ".claude/skills/demo/new.md": "x",
            ".gitignore": "*.log",
        }
    )
    listed = cli("publish", f"{ns}/demo").err
    assert "  changed  SKILL.md\n  added    new.md\n  removed  old.md\n" in listed
    assert "left out .cursor/rules/demo/private.mdc" in listed
    assert set(published_files(other, f"{ns}/demo")) == {"SKILL.md", "kept.md", "new.md", ".skillignore"}


def test_a_deleted_file_is_an_edit_but_a_deleted_copy_is_not(cli, other, demo):
    shutil.rmtree(cli.project / ".codex/skills/demo")
    (cli.project / SKILL).unlink()
    assert "have not edited" in cli("publish", demo, code=1).err
    (cli.project / ".cursor/rules/demo/run.sh").unlink()
    cli.write({".claude/skills/demo/run.sh": "changed"})
    assert "conflicts with your edit of another" in cli("publish", demo, code=1).err
    cli("publish", ".cursor/rules/demo")
    assert set(published_files(other, demo)) == {"SKILL.md"}


def test_an_edit_of_a_renamed_cursor_file_goes_to_the_real_one(cli, other, ns, release):
    release(files={"example.mdc": "old"})
    cli("add", f"{ns}/demo")
    cli.write({".cursor/rules/demo/example.mdc.txt": "new"})
    cli("publish", f"{ns}/demo")
    assert published_files(other, f"{ns}/demo").keys() == {"SKILL.md", "example.mdc"}
    assert other.read(".claude/skills/demo/example.mdc") == "new"


def test_your_own_skill_is_not_published_as_an_edit_of_the_package_that_it_keeps_out(cli, ns, release):
    release()
    cli.write({SKILL: skill_text("demo", "Private")})
    cli("add", f"{ns}/demo", code=1)
    assert "have not edited" in cli("publish", f"{ns}/demo", code=1).err


def test_a_folder_is_published_without_editors_backups_unless_it_asks_for_them(cli, other, ns):
    files = {
        "SKILL.md": skill_text("demo"),
        "SKILL.md~": "",
        "a.orig": "",
        "b.orig": "",
        ".skillignore": "!b.orig",
    }
    cli.write({f"demo/{name}": text for name, text in files.items()})
    assert "left out (an editor's backup)" in cli("publish", "demo", "--namespace", ns).err
    assert set(published_files(other, f"{ns}/demo")) == {"SKILL.md", "b.orig", ".skillignore"}

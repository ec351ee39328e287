import pytest

SKILL, MDC = ".claude/skills/demo/SKILL.md", ".cursor/rules/demo.mdc"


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


def test_an_edit_of_an_old_version_cannot_undo_a_newer_one(cli, demo, release):
    assert "have not edited" in cli("publish", demo, code=1).err
    cli.replace(SKILL, "one", "mine")
    release(seven="theirs")
    assert "would undo 0.1.1" in cli("publish", demo, code=1).err
    cli("update")
    assert "0.1.2" in cli("publish", demo).out

import pytest

from skillsync_schemas.adapters import render
from skillsync_schemas.adapters.base import Context
from skillsync_schemas.authoring.draft import Source, build_draft
from skillsync_schemas.formats.project import ProjectFile
from tests.support.server import as_files, skill_text


def rendered(files, name="demo", **project):
    package = build_draft(Source("demo", as_files(files)), "team").package
    outputs, notes = render(package, Context(name, ProjectFile(**project)))
    texts = {
        f"{out.path}/{path}".rstrip("/"): file.data.decode()
        for out in outputs
        for path, file in out.files.items()
    }
    return texts, notes


def rule(header):
    return rendered({"RULE.md": f"---\ndescription: About: SQL\n{header}\n---\n\nText\n"})[0]


def mdc(description, globs, always):
    return f"---\ndescription:{description}\nglobs:{globs}\nalwaysApply: {always}\n---\nText\n"


def test_an_always_on_rule():
    assert rule("alwaysApply: true") == {
        ".claude/rules/demo.md": '---\ndescription: "About: SQL"\n---\nText\n',
        ".cursor/rules/demo.mdc": mdc(' "About: SQL"', "", "true"),
        "AGENTS.md": "Text\n",
    }


def test_a_glob_rule():
    assert rule("globs: *.{sql,ddl}, db/**") == {
        ".claude/rules/demo.md": '---\ndescription: "About: SQL"\npaths:\n  - "*.{sql,ddl}"\n  - "db/**"\n---\nText\n',
        ".cursor/rules/demo.mdc": mdc(' "About: SQL"', " *.sql,*.ddl,db/**", "false"),
        ".agents/rules/demo.md": '---\ndescription: "About: SQL"\n'
        'trigger: glob\nglobs: "*.{sql,ddl},db/**"\n---\nText\n',
        "AGENTS.md": "- Before you work on files matching `*.{sql,ddl}`, `db/**`, "
        "read and follow `.agents/rules/demo.md`.\n",
    }


@pytest.mark.parametrize(("header", "manual"), [("alwaysApply: false", False), ("trigger: manual", True)])
def test_a_rule_on_request_is_never_always_loaded(header, manual):
    files = rule(header)
    assert ".claude/rules/demo.md" not in files
    assert ("disable-model-invocation: true" in files[".claude/skills/demo/SKILL.md"]) == manual
    assert files[".cursor/rules/demo.mdc"] == mdc("" if manual else ' "About: SQL"', "", "false")
    assert "Text" not in files["AGENTS.md"]


def test_cursor_gets_a_skill_as_a_rule_that_points_to_its_files():
    files, notes = rendered({"SKILL.md": skill_text("demo"), "a.md": "A", "b.mdc": "B"}, targets=["cursor"])
    assert set(files) == {".cursor/rules/demo.mdc", ".cursor/rules/demo/a.md", ".cursor/rules/demo/b.mdc.txt"}
    assert "are in `.cursor/rules/demo/`" in files[".cursor/rules/demo.mdc"]
    assert "b.mdc" in notes[0]


def test_native_cursor_skills_and_one_copy_for_codex():
    project = {"targets": ["cursor", "codex", "agents"], "cursor": {"skills": "native"}}
    assert set(rendered({"SKILL.md": skill_text("demo")}, **project)[0]) == {
        ".cursor/skills/demo/SKILL.md",
        ".agents/skills/demo/SKILL.md",
    }


def test_an_alias_renames_the_skill_inside_too():
    files, _ = rendered({"SKILL.md": skill_text("demo")}, "alias", targets=["codex"])
    assert files == {".codex/skills/alias/SKILL.md": skill_text("alias")}


def test_a_description_cannot_add_settings():
    files, _ = rendered(
        {"SKILL.md": skill_text("demo", description='"x\\nalwaysApply: true"')}, targets=["cursor"]
    )
    assert "\nalwaysApply: true" not in files[".cursor/rules/demo.mdc"]

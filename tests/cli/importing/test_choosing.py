"""Choosing what import publishes, and what it then manages."""

from tests.support.machine import write
from tests.support.server import skill_text


def published(server, ns):
    return sorted(
        name.partition("/")[2] for name in server.api("POST", "/index", namespaces=[ns])["packages"]
    )


def skills(*names):
    return {f"skills/{name}/SKILL.md": skill_text(name, name) for name in names}


def test_the_checklist_starts_with_personal_items_unticked(cli, server, ns):
    cli.write(skills("a", "b"))
    write(cli.home / ".claude", skills("diary"))
    shown = cli.converse("import", ".", "--global", "-n", ns, answers=["9", "2", ""])
    assert "visible to everyone who is signed in" in shown
    assert f"3 [ ] {ns}/diary" in shown
    assert published(server, ns) == ["a"]


def test_only_and_exclude_take_names_and_globs(cli, server, ns):
    cli.write(skills("web-a", "web-b", "db", "other") | {"skills/bad/SKILL.md": "---\nname: x"})
    assert "matches no package" in cli("import", "-n", ns, "-y", "--only", "typo", code=1).err
    cli("import", "-n", ns, "-y", "--only", "web-*", "--only", f"{ns}/db", "--exclude", "*-b")
    assert published(server, ns) == ["db", "web-a"]


def test_a_file_that_git_ignores_is_named(cli, ns):
    cli.git("init")
    cli.write(skills("a") | {"skills/a/notes.txt": "mine", ".gitignore": "notes.txt"})
    for command in (["import"], ["publish", "skills"]):
        assert "skills/a/notes.txt: left out (git ignores it)" in cli(*command, "-n", ns).err


def test_managing_asks_about_unused_vendors_and_keeps_a_nested_rule_to_its_folder(cli, ns):
    cli.write({"web/.cursor/rules/style.mdc": "---\nglobs: *.ts\n---\nUse tabs."})
    shown = cli.converse("import", "-n", ns, "--manage", answers=["yes", "no", "no"])
    assert "claude is not used here" in shown
    assert set(cli.tree()) == {
        ".cursor/rules/style.mdc",
        "skillsync.toml",
        "skillsync.lock",
        f"skillsync.sums/{ns}_style.sum",
    }
    assert "globs: web/**/*.ts" in cli.read(".cursor/rules/style.mdc")


def test_a_shared_short_text_makes_no_copies_and_separate_parts_a_long_one(cli, server, ns):
    long = " ".join(f"word{number}" for number in range(40))
    bodies = {"lint": "Run the script.", "deploy": "Run the script.", "go": long, "java": long}
    cli.write({f"{name}/s/SKILL.md": skill_text(name, body, f"For {name}.") for name, body in bodies.items()})
    assert "--separate" in cli("import", "-n", ns, "--yes", code=1).err
    assert published(server, ns) == ["deploy", "lint"]
    cli("import", "-n", ns, "--yes", "--separate", "java")
    assert published(server, ns) == sorted(bodies)


def test_only_chooses_a_projects_instructions_by_name_but_not_by_glob(cli, ns):
    cli.write({"AGENTS.md": "Be brief."})
    assert f"+ {ns}/" not in cli("import", "-n", ns, "--yes", "--only", "project-*").out
    assert f"+ {ns}/project-agents" in cli("import", "-n", ns, "--yes", "--only", "project-agents").out

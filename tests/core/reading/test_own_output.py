"""The reader never takes what skillsync wrote for a source, nor what git has not checked out for deleted."""

import os
import shutil
import sys

import pytest

from tests.support.published import installed
from tests.support.server import skill_text


@pytest.mark.parametrize("own", [{}, {"AGENTS.md": "Our words.\n"}])
@pytest.mark.parametrize("path", ["AGENTS.md", ".claude/rules/b.md", "skillsync.lock"])
def test_a_rule_that_includes_our_output_does_not_grow(alone, own, path):
    alone.write(own | {f"ai/{name}.md": f"Rule {name}.\n@../{path}\n" for name in "ab"})
    alone("add", "./ai")
    before = alone.tree()
    for _ in range(2):
        alone("pull")
        assert alone.tree() == before


def test_a_folder_that_is_its_own_scope_keeps_its_packages(alone, clone):
    alone.write({"docs/style.md": "Be brief.\n", "docs/knots/SKILL.md": skill_text("knots")})
    alone("add", "./docs", "--scope", "docs")
    assert "docs/AGENTS.md" in alone.tree()
    for machine in (alone, clone(alone)):
        before = machine.tree()
        machine("pull")
        assert (installed(machine), machine.tree()) == ({"style": "rule", "knots": "skill"}, before)


@pytest.mark.parametrize("is_fresh", [False, True])
@pytest.mark.parametrize(
    "absent", ["ai/team/", "ai/team/knots/notes.md", "ai/team/style.md", "common/", "ai/"]
)
def test_what_a_sparse_checkout_lacks_is_held_and_not_removed(alone, is_fresh, absent):
    text = skill_text("other-name", "[t](../../../common/terms.md)")
    alone.write(
        {"ai/team/knots/SKILL.md": text, "ai/team/knots/notes.md": "Notes.", "common/terms.md": "Terms."}
    )
    alone.write({"ai/team/style.md": "Tabs.\n", "ai/own.md": "Own.\n"})
    alone("add", "./ai")
    alone.commit()
    if is_fresh:
        shutil.rmtree(alone.project / ".skillsync")
    alone.git("sparse-checkout", "set", "--no-cone", "/*", f"!/{absent}")
    assert "has not checked" in alone("pull", code=1).err
    assert not alone.git("status", "--porcelain")
    alone.git("sparse-checkout", "disable")
    alone("status", "--check")


def test_a_file_that_is_no_longer_a_package_is_named_as_it_goes(alone):
    alone.write({"ai/knots/SKILL.md": skill_text("knots"), "ai/style.md": "Tabs."})
    alone("add", "./ai")
    alone.replace("ai/knots/SKILL.md", "name:", "metadata:\n  internal: true\nname:")
    alone.write({"ai/.claude-plugin/plugin.json": "{}"})
    hints = [line.split("`")[1] for line in alone("pull").err.splitlines() if "no longer taken" in line]
    assert not installed(alone)
    for hint in hints:
        alone(*hint.split()[1:])
    assert installed(alone).keys() == {"knots", "style"}


@pytest.mark.parametrize("source", ["folder", "git"])
def test_add_opens_each_file_once(alone, upstream, tmp_path, source):
    files = {"base/SKILL.md": skill_text("base"), "base/counted.txt": "x" * 2_000}
    for name in ("a", "b"):
        files |= {
            f"{name}/SKILL.md": skill_text(name, "../base/SKILL.md"),
            f"{name}/counted.txt": "x" * 2_000,
        }
        files |= {f"{name}/skillpack.toml": '[dependencies]\nbase = "*"'}
    files = {f"ai/{path}": text for path, text in files.items()}
    alone.write(files)
    upstream.commit(files)
    log = (tmp_path / "opened").open("w", buffering=1)

    def note(event, arguments):
        is_read = event == "open" and not arguments[2] & os.O_WRONLY
        if is_read and "/ai/" in str(arguments[0]) and str(arguments[0]).endswith("counted.txt"):
            print(arguments[0], file=log)

    with log:
        alone(
            "add",
            *(["./ai"] if source == "folder" else [upstream.url, "--only", "*"]),
            before=lambda: sys.addaudithook(note),
        )
    assert len((tmp_path / "opened").read_text().splitlines()) == 3

"""Zed reads only the first of its instruction files, so the rules go to that one too."""

import pytest

from skillsync_core.adapters.catalog import known_target

RULE = "Be brief."


@pytest.fixture(autouse=True)
def project(cli):
    cli.git("init")
    cli.write({"ai/rules/brief.md": RULE})
    cli("init", "--target", "zed")


def test_the_rules_follow_each_file_as_it_comes_and_goes(cli):
    cli("add", "./ai")
    before = cli.tree()
    paths = known_target("zed").rule.reads_first
    assert ".cursorrules" in paths
    for path in paths:
        cli.write({path: "Mine.\n"})
        assert f"{path} replaces AGENTS.md" in cli("doctor").out

        cli("pull")
        assert cli.read(path).startswith("Mine.\n") and RULE in cli.read(path), path
        assert "replaces AGENTS.md" not in cli("doctor").out, path
        cli("status", "--check")

        cli.replace(path, "Mine.\n\n", "")
        cli("pull")
        assert cli.tree() == before, path


def test_only_the_first_file_gets_them_and_a_clone_gives_it_back(cli, other):
    own = {".cursorrules": "Mine.\n", "AGENT.md": "Later.\n"}
    cli.write(own)
    cli("add", "./ai")
    assert [RULE in cli.read(path) for path in own] == [True, False]
    cli.commit()
    other.git("clone", cli.project, ".")
    other("status", "--check", "--offline")
    other("eject", "--remove", "--yes")
    assert {path: other.read(path) for path in own} == own


def test_a_file_that_a_root_rule_makes_gets_the_other_rules_at_once(cli):
    cli.write({"ai/rules/kind.md": "Be kind."})
    cli.write(
        {
            "skillsync.toml": 'targets = ["zed", "copilot"]\n[dependencies]\n'
            '"local/brief" = { path = "ai/rules/brief.md" }\n'
            '"local/kind" = { path = "ai/rules/kind.md", root = true }\n'
        }
    )
    cli("pull")
    assert RULE in cli.read(".github/copilot-instructions.md")
    cli("status", "--check")


@pytest.mark.parametrize("is_source", [False, True], ids=["ignored", "source"])
def test_a_file_that_cannot_take_them_is_left_alone_and_reported(cli, is_source):
    cli.write({".cursorrules": "Mine.\n", ".gitignore": "" if is_source else ".cursorrules\n"})
    assert "does not get the rule" in cli("add", "./ai", *["./.cursorrules"] * is_source).err
    assert cli.read(".cursorrules") == "Mine.\n"
    assert ".cursorrules replaces AGENTS.md" in cli("doctor").out


def test_import_can_still_take_the_file_over(cli, ns):
    cli.write({".cursorrules": "Always write the tests first.\n"})
    cli.replace("skillsync.toml", '"zed"', '"zed", "cursor"')
    cli("add", "./ai")
    cli("import", ".cursorrules", "--namespace", ns, "--manage", "--yes")
    assert ".cursorrules" not in cli.tree()
    assert "tests first" in cli.read("AGENTS.md")
    cli("status", "--check")

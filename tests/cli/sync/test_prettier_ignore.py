"""The block in `.prettierignore`, which only a project that uses Prettier gets."""

import pytest


@pytest.mark.parametrize(
    "sign", [{".prettierrc": "{}"}, {"package.json": '{"devDependencies": {"prettier": "3"}}'}]
)
def test_the_block_comes_and_goes_with_prettier(cli, demo, sign):
    cli.write({"package.json": "{}"})
    cli("pull")
    before = cli.tree()
    assert ".prettierignore" not in before
    cli.write(sign)
    cli("pull")
    assert "/.claude/skills/demo/\n" in cli.read(".prettierignore")
    (cli.project / next(iter(sign))).unlink()
    cli.write({"package.json": "{}"})
    cli("pull")
    assert cli.tree() == before


@pytest.mark.parametrize("command", ["remove", "eject"])
def test_the_projects_own_lines_stay(cli, server, ns, command):
    server.rule(f"{ns}/style", "Text\n")
    cli.write({".prettierignore": "dist\n"})
    cli("add", f"{ns}/style")
    assert "/AGENTS.md\n" in cli.read(".prettierignore")
    cli(command, f"{ns}/style" if command == "remove" else "--yes")
    assert cli.read(".prettierignore") == "dist\n"

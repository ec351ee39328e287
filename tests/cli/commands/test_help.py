"""`--help` names values as a user would type them."""

import re

import pytest
import typer
from typer.testing import CliRunner

from skillsync.commands.app import build_app


def command_paths(command, path=()):
    yield path
    for name, child in getattr(command, "commands", {}).items():
        yield from command_paths(child, (*path, name))


def help_of(path):
    result = CliRunner().invoke(build_app(path), [*path, "--help"], prog_name="skillsync")
    assert result.exit_code == 0, result.output
    return " ".join(result.output.split())


def test_no_help_shows_a_python_type_or_braces():
    for path in command_paths(typer.main.get_command(build_app())):
        assert not re.findall(r"<[a-zA-Z][^ ]*>|\{\S+\}|\.\.\.\]?\.\.\.", help_of(path)), path


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("publish", "publish [OPTIONS] PATH... "),
        ("publish", "--bump major|minor|patch Raise"),
        ("publish", "--json Print"),
        ("search", "search [OPTIONS] [QUERY...] "),
        ("import", "import [OPTIONS] [PATH | GIT_URL]... "),
        ("member add", "add [OPTIONS] NAMESPACE USER "),
        ("token create", "--days N How"),
        ("token create", "--scope SCOPE read"),
        ("audit", "--since YYYY-MM-DD A day"),
    ],
)
def test_values_are_named_as_they_are_typed(command, expected):
    assert expected in help_of(command.split())

"""`--help` has examples that work, and names values as a user would type them."""

import re
import shlex
import subprocess

import pytest
import typer
from typer.testing import CliRunner

from skillsync.commands.app import build_app
from skillsync.commands.help import split_docstring
from tests.support.machine import Machine


def command_paths(command, path=()):
    yield path
    for name, child in getattr(command, "commands", {}).items():
        yield from command_paths(child, (*path, name))


def help_of(path):
    result = CliRunner().invoke(build_app(path), [*path, "--help"], prog_name="skillsync")
    assert result.exit_code == 0, result.output
    return " ".join(result.output.split())


def command_at(root, path):
    return command_at(root.commands[path[0]], path[1:]) if path else root


def parse(command, words, parent=None):
    """Parse a command line without running it, and return the names of the commands that it reaches."""
    context = command.make_context("skillsync", list(words), parent=parent)
    children = getattr(command, "commands", {})
    if words and words[0] in children:
        return (words[0], *parse(children[words[0]], words[1:], context))
    assert not children or (command.invoke_without_command and not words), words
    return ()


def test_every_command_has_examples_that_parse():
    root = typer.main.get_command(build_app())
    for path in filter(None, command_paths(root)):
        examples = command_at(root, path).examples
        assert 1 <= len(examples) <= 3, f"give `{' '.join(path)}` one to three examples in its docstring"
        for example in examples:
            program, *words = shlex.split(example)
            assert (program, parse(root, words)[: len(path)]) == ("skillsync", path), example


def test_json_keys_are_declared_exactly_where_there_is_json():
    root = typer.main.get_command(build_app())
    for path in command_paths(root):
        command = command_at(root, path)
        assert bool(command.json_keys) == any("--json" in option.opts for option in command.params), path


def test_a_docstring_is_split_into_its_parts():
    docstring = "Do it.\n\n$ skillsync a\n$ skillsync b 'c d'\n\nJSON: `one`,\n`two`."
    assert split_docstring(docstring) == (
        "Do it.",
        ["skillsync a", "skillsync b 'c d'"],
        "JSON: `one`, `two`.",
    )


def test_an_example_is_not_wrapped_in_a_narrow_terminal(tmp_path):
    shown = Machine(tmp_path)("token", "create", "--help", env={"COLUMNS": "40"}).out
    example = "  skillsync token create --user release-bot --scope publish --namespace team --days 90"
    assert example in shown.splitlines()


@pytest.mark.parametrize(
    ("arguments", "usage"),
    [
        ("stats record --help", "skillsync stats record"),
        ("stats record claude -h", "skillsync stats record"),
        ("pull --hook --help", "skillsync pull"),
        ("--version --help", "skillsync COMMAND"),
    ],
)
def test_help_never_waits_on_stdin(tmp_path, arguments, usage):
    with Machine(tmp_path).start(*arguments.split(), stdin=subprocess.PIPE) as process:
        assert process.wait(timeout=30) == 0
        assert f"Usage: {usage}" in process.stdout.read()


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

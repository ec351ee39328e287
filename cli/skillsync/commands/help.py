"""What `--help` shows: a command's examples and JSON keys, and values named as a user would type them.

A command's docstring has up to three parts: what it does, examples that start with `$ `, and a last paragraph that
starts with `JSON:`. docs/commands.md is generated from the same text.
"""

from datetime import datetime
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from skillsync.output import terminal

# Typer's own labels are Python types, such as `<bool>`.
_PLACEHOLDERS: dict[object, str] = {int: "N", float: "N", Path: "PATH", datetime: "YYYY-MM-DD"}
_MAX_EXAMPLES = 3


def split_docstring(docstring: str) -> tuple[str, list[str], str]:
    """A command's description, its examples, and the paragraph on its JSON keys."""
    text, label, keys = docstring.partition("\nJSON:")
    description, *examples = text.split("\n$ ")
    return description.strip(), [line.strip() for line in examples], " ".join((label + keys).split())


class PlainHelpCommand(TyperCommand):
    """A command whose help has examples and plain labels."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.help, self.examples, self.json_keys = split_docstring(self.help or "")

    def get_params(self, ctx: Any) -> list[Any]:
        return [with_plain_label(parameter) for parameter in super().get_params(ctx)]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        super().format_help(ctx, formatter)
        _show_ending(self.examples, self.json_keys)


class PlainHelpGroup(TyperGroup):
    """A group whose help has plain labels, and borrows the first example of its first subcommands."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.help, own, self.json_keys = split_docstring(self.help or "")
        listed: list[Any] = [command for command in self.commands.values() if not command.hidden]
        self.examples = [*own, *(line for command in listed for line in command.examples[:1])][:_MAX_EXAMPLES]

    def get_params(self, ctx: Any) -> list[Any]:
        return [with_plain_label(parameter) for parameter in super().get_params(ctx)]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        super().format_help(ctx, formatter)
        _show_ending(self.examples, self.json_keys)


def _show_ending(examples: list[str], json_keys: str) -> None:
    """Print the JSON keys and the examples. Typer would wrap an example, and then it could not be copied."""
    if json_keys:
        terminal.out("\n", json_keys.replace("`", ""))
    terminal.out("\n", ("bold", "Example:" if len(examples) == 1 else "Examples:"))
    for line in examples:
        terminal.out("  ", line)


def use_plain_help(app: typer.Typer) -> None:
    """Give plain labels to every command that the app and its groups have so far."""
    app.info.cls = PlainHelpGroup
    for command in app.registered_commands:
        command.cls = PlainHelpCommand
    for group in app.registered_groups:
        if group.typer_instance:
            use_plain_help(group.typer_instance)


class _PlainArgument(TyperArgument):
    """An argument that is shown as `NAME`, `[NAME]` or `NAME...`, with no type beside it."""

    def display_type_rich(self, ctx: Any) -> None:
        return None

    def get_usage_pieces(self, ctx: Any) -> list[str]:
        return [argument_label(self)]


def argument_label(argument: TyperArgument) -> str:
    """An argument as a usage line shows it."""
    with_plain_label(argument)
    label = argument.display_name_raw
    return label if argument.required or label.startswith("[") else f"[{label}]"


def with_plain_label(parameter: object) -> object:
    """Give a parameter a plain label, unless its command chose one."""
    if isinstance(parameter, TyperArgument):
        parameter.__class__ = _PlainArgument  # Typer has no setting for the class of an argument
        parameter.metavar = parameter.metavar or str(parameter.name).upper() + "..." * (parameter.nargs != 1)
    elif isinstance(parameter, TyperOption) and parameter.metavar is None:
        parameter.metavar = _placeholder(parameter)
    return parameter


def _placeholder(option: TyperOption) -> str:
    """What stands for an option's value: nothing for a flag, else its choices, its kind or its own name."""
    if option.is_flag:
        return ""
    if choices := option.type_descriptor.choices:
        return "|".join(str(getattr(choice, "value", choice)) for choice in choices)
    name = max(option.opts, key=len).lstrip("-").upper()
    return _PLACEHOLDERS.get(option.type_descriptor.annotation, name)

"""Writes docs/commands.md from the commands' own help. `make schemas` runs it."""

import sys
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperOption

from skillsync.commands.app import build_app
from skillsync.commands.help import argument_label, with_plain_label
from skillsync.commands.index import GROUPS

_INTRODUCTION = """\
<!-- `make schemas` writes this page from the docstrings and options in cli/skillsync/commands/. -->

# Commands

`skillsync COMMAND --help` explains a command's arguments and gives examples. Data goes to stdout and messages to
stderr. Nothing prompts without a terminal. The exit code is 0 for success, 1 for a failure or drift, and 2 for wrong
usage. `skillsync --install-completion` sets up your shell.

The options beside a command's name are [shared](#shared-options), and most commands that use a registry take
`--registry`. An option with `...` can be repeated. "JSON" lists the keys that `--json` prints; with `--recursive`, each
project's result is under `projects`."""
_UNLISTED = ("--json", "--registry URL")

_ENVIRONMENT = """\
## Environment

| Variable | Meaning |
|---|---|
| `SKILLSYNC_REGISTRY` | The registry, in preference to the project's |
| `SKILLSYNC_TOKEN` | A token for CI. It is sent only to `SKILLSYNC_REGISTRY` or, without that, to a registry \
typed on the command line |
| `SKILLSYNC_CA_FILE` | An extra CA certificate to trust |
| `SKILLSYNC_TIMEOUT` | Seconds to wait for a registry or git server to answer, and for each further 16 KB. \
Default: 60 |
| `SKILLSYNC_CACHE_DIR` | Where archives and eval results are cached |
| `SKILLSYNC_MODEL_KEY` | The key for the server at `--base-url` or `--judge-base-url` |
| `SKILLSYNC_REPORT` | `off` stops pulls from reporting [installed versions and use counts](policy.md) |
| `NO_COLOR` | Turns colours off |"""


def reference_page() -> str:
    """The text of docs/commands.md."""
    root: Any = typer.main.get_command(build_app())
    sections = {
        title: {
            path: command
            for entry in entries
            for path, command in _runnable(entry.name, root.commands[entry.name])
        }
        for title, entries in GROUPS.items()
    }
    commands = [command for section in sections.values() for command in section.values()]
    uses = Counter(option for command in commands for option in _options(command))
    # A name can have one shared meaning, the commonest. A command that means something else says so itself.
    shared = {label: text for (label, text), number in reversed(uses.most_common()) if number > 1}
    blocks = [_INTRODUCTION]
    for title, section in sections.items():
        blocks += [f"## {title}", *(_entry(path, command, shared) for path, command in section.items())]
    blocks += ["## Shared options", "\n".join(_item(*option) for option in sorted(shared.items()))]
    return "\n\n".join([*blocks, _ENVIRONMENT]) + "\n"


def _runnable(path: str, command: Any) -> Iterator[tuple[str, Any]]:
    """The command and its subcommands, without hidden ones and groups that do nothing themselves."""
    if not command.hidden and getattr(command, "invoke_without_command", True):
        yield path, command
    for name, child in getattr(command, "commands", {}).items():
        yield from _runnable(f"{path} {name}", child)


def _options(command: Any) -> Iterator[tuple[str, str]]:
    """Each option as it is typed, with what it does."""
    for option in map(with_plain_label, command.params):
        if isinstance(option, TyperOption):
            flags = "/".join([max(option.opts, key=len), *option.secondary_opts])
            text = (option.help or "").replace(" Repeat it.", "")
            text += f" Default: {option.default}." if option.default and option.show_default else ""
            label = f"{flags} {option.metavar}".strip() + "..." * option.multiple
            yield label, "Required. " * option.required + text


def _entry(path: str, command: Any, shared: dict[str, str]) -> str:
    arguments = [argument_label(part) for part in command.params if not isinstance(part, TyperOption)]
    own = {label: text for label, text in _options(command) if shared.get(label) != text}
    common = [label.split()[0] for label, _ in _options(command) if label not in (*own, *_UNLISTED)]
    usage = " ".join([f"**`{' '.join([path, *arguments])}`**", *(f"`{flag}`" for flag in common)])
    text = f"{command.help} {command.json_keys}"
    lines = [_wrapped(f"{usage}<br>"), _wrapped(text), *(_item(*option) for option in own.items())]
    return "\n".join(lines)


def _item(label: str, text: str) -> str:
    return _wrapped(f"- `{label}`: {text}", indent="  ")


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 120, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(reference_page(), encoding="utf-8")

"""The command tree."""

from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from skillsync import terminal
from skillsync.commands import access, account, authoring, browse, inspect, maintain, project, serve
from skillsync_schemas import __version__

app = typer.Typer(
    help="Publish your team's AI-agent skills and rules, and put the same set in front of every agent.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)
_PANELS: dict[str, Sequence[Callable[..., object]]] = {
    "Use packages": [project.init, project.add, project.remove, project.update, project.pull],
    "See what is installed": [
        inspect.list_,
        inspect.status,
        inspect.diff,
        inspect.outdated,
        maintain.restore,
    ],
    "Find and publish": [
        browse.search,
        browse.info,
        authoring.new,
        authoring.validate,
        authoring.publish,
        authoring.yank,
        authoring.deprecate,
    ],
    "Sign in": [account.login, account.logout, account.whoami],
    "Run a registry": [serve.serve],
}
for panel, functions in _PANELS.items():
    for command in functions:
        app.command(command.__name__.rstrip("_"), rich_help_panel=panel)(command)
app.add_typer(maintain.cache, name="cache", rich_help_panel="See what is installed")
app.add_typer(access.token, name="token", rich_help_panel="Sign in")
for name, group in {"user": access.user, "namespace": access.namespace, "member": access.member}.items():
    app.add_typer(group, name=name, rich_help_panel="Run a registry")


def _show_version(asked: bool) -> None:
    if asked:
        terminal.out(f"skillsync {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass

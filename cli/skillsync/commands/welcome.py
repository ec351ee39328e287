"""What `skillsync` prints with no arguments: the few commands that suit the current folder."""

import os
import shlex
from pathlib import Path
from typing import NamedTuple

from skillsync.commands.index import ABOUT
from skillsync.output import terminal
from skillsync.scope import Scope


class Welcome(NamedTuple):
    """Where the user stands, and the commands to try from there."""

    situation: str
    steps: dict[str, str]
    """By command line: what it does."""


def show_welcome() -> None:
    welcome = find_welcome()
    terminal.out(f"{ABOUT}\n\n{welcome.situation}\n")
    terminal.table([[f"  {command}", effect] for command, effect in welcome.steps.items()], cut=False)
    terminal.out("\n`skillsync --help` lists every command.")


def find_welcome() -> Welcome:
    """The welcome for the current folder."""
    scope = Scope.find(is_global=False)
    if not scope.exists and scope.root == Path.home().resolve():  # the home folder cannot be a project
        scope = Scope.of_user()
    if scope.exists:
        return _in_project(scope)
    if scope.is_global:
        return _at_start(scope)

    from skillsync.project.signs import targets_in_use  # slow to load, and a project does not need it

    for folder in dict.fromkeys((scope.root, scope.repository or scope.root)):
        if folder != Path.home().resolve() and targets_in_use(Scope(folder)):
            return _with_agent_files(Path(os.path.relpath(folder, scope.root)).as_posix())
    return _at_start(scope)


def _in_project(scope: Scope) -> Welcome:
    steps = {
        "pull": "Install the locked packages",
        "status": "Show what is edited, missing or out of date",
        "list": "List the packages",
        "update": "Move to the newest allowed versions",
        "add PACKAGE": "Add team/name, ./folder or github:owner/repo",
    }
    return Welcome(
        "You have packages of your own, for every project."
        if scope.is_global
        else f"You are in the project at {scope.root}.",
        {f"skillsync {command}{scope.flag}": effect for command, effect in steps.items()},
    )


def _with_agent_files(folder: str) -> Welcome:
    """`folder` is the path from here to the agent files, which is where `adopt` has to run."""
    steps = {} if folder == "." else {f"cd {shlex.quote(folder)}": "Go to the top of the repository first"}
    steps |= {
        "skillsync inventory": "List the skills and rules, and their copies",
        "skillsync doctor": "Show what each agent loads",
        "skillsync adopt": "Make a project of them (it asks first)",
    }
    return Welcome("There are agent files here, and no skillsync project yet.", steps)


def _at_start(scope: Scope) -> Welcome:
    from skillsync_core.installation import has_server  # slow to load

    steps = {
        f"skillsync init{scope.flag}": "Start a set of your own"
        if scope.is_global
        else "Start a project here",
        f"skillsync add PACKAGE{scope.flag}": "Add team/name, ./folder or github:owner/repo",
        "skillsync new my-skill": "Start writing a skill",
        "skillsync login URL": "Sign in to your team's registry",
    }
    if has_server():
        steps["skillsync serve --demo"] = "Try a registry on this machine"
    return Welcome("There is no skillsync project here.", steps)

"""Starting the commands that must be instant without Typer, which takes longer to load than most of them run.

A plain `pull`, `status` or `list` is answered from the stamp when nothing has changed.
"""

import os
from collections.abc import Sequence

from skillsync.output import terminal
from skillsync_schemas import __version__

_HELP_FLAGS = {"--help", "-h"}
_COMMON_FLAGS = {"--global", "-g", "--json"}
_FLAGS = {
    "pull": _COMMON_FLAGS | {"--offline", "--locked", "--hook"},
    "status": _COMMON_FLAGS | {"--offline", "--check"},
    "list": _COMMON_FLAGS,
}


def run_shortcut(arguments: Sequence[str]) -> int | None:
    """Run the command and return its exit code, or return None if it needs the full command."""
    if not arguments:
        if "_SKILLSYNC_COMPLETE" in os.environ:  # the shell asks for completions in this way
            return None
        from skillsync.commands.welcome import show_welcome

        show_welcome()
        return 0
    command, *flags = arguments
    if _HELP_FLAGS.intersection(arguments):
        if not command.startswith("-"):
            return None
        from skillsync.commands.index import show_overview

        show_overview()
        return 0
    if command == "--version":
        terminal.out(f"skillsync {__version__}")
        return 0
    if command == "stats" and flags[:1] == ["record"]:
        from skillsync.stats.hook import record

        record(flags[-1], is_global="--global" in flags)
        return 0
    if command not in _FLAGS or not _FLAGS[command].issuperset(flags):
        return None
    is_global = "--global" in flags or "-g" in flags
    offline = "--offline" in flags
    if "--hook" in flags:
        from skillsync.autosync.hook import pull_as_hook

        pull_as_hook(is_global=is_global, offline=offline)
        return 0
    code = _from_stamp(command, flags, is_global=is_global, offline=offline)
    if code is not None or command != "pull":
        return code

    from skillsync.commands.projects.recursive import Projects
    from skillsync.commands.projects.syncing import pull_projects

    pull_projects(Projects(False, is_global, "--json" in flags, offline=offline), locked="--locked" in flags)
    return 0


def _from_stamp(command: str, flags: Sequence[str], *, is_global: bool, offline: bool) -> int | None:
    """Answer the command as the last sync would, or return None if anything has changed since."""
    from skillsync.scope import Scope
    from skillsync.state.stamp import read_stamp

    scope = Scope.find(is_global=is_global)
    as_json = "--json" in flags
    # The offline check goes by the record alone, so that every machine gives the same answer.
    if (offline and "--check" in flags and scope.has_checksums) or not (stamp := read_stamp(scope)):
        return None
    if command == "list":
        from skillsync.commands.presenters.listing import show_list

        show_list(stamp.packages, scope, as_json=as_json)
        return 0
    if command == "pull" and stamp.asks_about_stats and terminal.is_interactive():
        return None
    if command == "status" and (stamp.has_extras or stamp.edited):
        return None

    from skillsync.commands.presenters.status import show_status
    from skillsync.commands.presenters.sync import show_sync
    from skillsync.sync.fast_path import report_from_stamp
    from skillsync.sync.report import ProjectStatus

    if not (report := report_from_stamp(scope, stamp, offline=offline, is_pull=command == "pull")):
        return None
    if command == "pull":
        show_sync(report, scope, as_json=as_json)
        return 0
    is_clean = show_status(ProjectStatus(report, stamp.packages, stamp.own_targets), scope, as_json=as_json)
    return 0 if is_clean or "--check" not in flags else 1

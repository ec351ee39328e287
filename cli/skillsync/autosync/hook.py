"""`pull --hook`: quiet, bounded in time, and never a failure, because an agent is waiting to start."""

import json
import os
import threading
from contextlib import redirect_stderr, redirect_stdout, suppress
from io import StringIO

from skillsync import terminal
from skillsync.client.connection import CHECK_SECONDS, Connection
from skillsync.project.scope import Scope
from skillsync.sync.quick import quick_pull
from skillsync.sync.report import Report
from skillsync_schemas.errors import SkillsyncError

DEADLINE_SECONDS = 20


def pull_as_hook(*, is_global: bool, offline: bool) -> None:
    problems: list[str] = []
    worker = threading.Thread(target=_pull, args=(is_global, offline, problems), daemon=True)
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        worker.start()
        worker.join(DEADLINE_SECONDS)
    if is_late := worker.is_alive():
        problems.append("the pull took too long, and the next one will go on from there")
    reply: dict[str, object] = {"hookSpecificOutput": {"hookEventName": "SessionStart", "reloadSkills": True}}
    if problems:
        more = f" (and {len(problems) - 1} more)" * (len(problems) > 1)
        reply["systemMessage"] = (
            f"skillsync: {problems[0]}{more}. Run `skillsync pull{' --global' * is_global}`."
        )
        terminal.say(str(reply["systemMessage"]))
    print(json.dumps(reply), flush=True)
    if is_late:
        os._exit(0)  # the journal makes this as safe as any other interruption


def _pull(is_global: bool, offline: bool, problems: list[str]) -> None:
    try:
        scope = Scope.find(is_global=is_global)
        if scope.exists:
            report = quick_pull(is_global=is_global, offline=offline, as_hook=True) or _full_pull(
                scope, offline
            )
            problems += [outcome.error for outcome in report.packages if outcome.error]
    except SkillsyncError as error:
        problems.append(error.message)
    except OSError as error:
        problems.append(terminal.describe(error))


def _full_pull(scope: Scope, offline: bool) -> Report:
    from skillsync.project.workspace import open_workspace
    from skillsync.sync.pull import Sync
    from skillsync_schemas.versions import is_channel

    with open_workspace(
        scope, Connection(offline=offline, patience=CHECK_SECONDS), writing=True
    ) as workspace:
        # A project's lock is the team's, and changes only when someone asks.
        if workspace.is_following:
            with suppress(SkillsyncError):
                workspace.relock(
                    [name for name, allowed in workspace.project.ranges.items() if is_channel(allowed)]
                )
        return Sync(workspace).run()

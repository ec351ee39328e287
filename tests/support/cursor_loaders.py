"""Runs Cursor's own loaders, from the npm package @cursor/sdk, on a project with no network and no account."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.support.corpus import ROOT
from tests.support.tools import need

SDK = ROOT / ".tools/cursor/node_modules/@cursor/sdk/dist/esm/index.js"
NODE = ROOT / ".tools/peer/node/bin/node"
"""Present only where the machine's own Node is too old."""
RIPGREP = "@cursor/sdk-*/bin/rg"


@dataclass(frozen=True)
class Loaded:
    """What Cursor found, in its own field names. The SDK has no loader for commands."""

    rules: list[dict[str, Any]]
    """Each has `fullPath`, `content` and a `type`: `global`, `fileGlobbed`, `agentFetched` or `manuallyAttached`.

    Instruction files and skills are among them.
    """
    skills: list[dict[str, Any]]
    subagents: list[dict[str, Any]]
    hooks: dict[str, Any]
    """The parsed files, such as `projectHooks` and `claudeProjectHooks`, and `errors`."""
    hook_replies: list[Any]
    """For each event that was fired: the hooks' merged reply."""
    mcp_tools: list[dict[str, Any]]


def load(
    project: Path,
    *,
    home: Path | None = None,
    events: Sequence[tuple[str, Mapping[str, Any]]] = (),
    env: Mapping[str, str] | None = None,
) -> Loaded:
    """What Cursor loads when it opens this folder. Its MCP servers are started, and `home` is copied first.

    Each of `events`, such as `("sessionStart", {})`, runs the hooks for that step. Paths in the result are from
    the project, or begin with `~/`.
    """
    need(SDK.is_file(), "Cursor's loaders are not here; run `make .tools/cursor`")
    project = project.resolve()
    with tempfile.TemporaryDirectory(prefix="cursor-", ignore_cleanup_errors=True) as folder:
        scratch = Path(folder).resolve()
        own_home = scratch / "home"
        if home:
            shutil.copytree(home, own_home, symlinks=True)
        own_home.mkdir(exist_ok=True)
        report = scratch / "report.json"
        log = scratch / "log"
        variables = {
            "HOME": str(own_home),
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "DO_NOT_TRACK": "1",
            "CURSOR_RIPGREP_PATH": str(min((ROOT / ".tools/cursor/node_modules").glob(RIPGREP))),
        }
        without_network = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
        node = NODE if NODE.is_file() else "node"
        script = Path(__file__).with_suffix(".mjs")
        with log.open("w") as output:
            child = subprocess.Popen(
                [*without_network, node, script, SDK, report, json.dumps(events)],
                cwd=project,
                env=variables | dict(env or {}),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            child.wait(120)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)  # the MCP servers that it started
        assert report.is_file(), log.read_text()[-2000:]
        text = report.read_text().replace(f"{own_home}/", "~/").replace(f"{project}/", "")
    return Loaded(**json.loads(text))

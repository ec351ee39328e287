"""Runs a real agent in a project, with no network but loopback, against a model that makes the given tool calls.

The probe works on a copy and its model calls no tools. This uses its settings for each agent, and its plain answers.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType, SimpleNamespace

from tests.support.isolation import enter_loopback_only_network


def run_agent(agent, machine, *, prompt="hello", calls=(), start=".", arguments=()):
    """Run one session as the machine's user. Each call is a tool's name and input. Returns all that the model got."""
    from tests.support.agents import PROBE, executable
    from tests.support.corpus import ROOT
    from tests.support.tools import need

    need(PROBE.is_file(), "the probe is not here; set SKILLSYNC_PROBE")
    session = {
        "probe": str(PROBE),
        "agent": agent,
        "program": str(executable(agent)),
        "home": str(machine.home),
        "project": str(machine.project),
        "start": start,
        "prompt": prompt,
        "calls": calls,
        "arguments": arguments,
    }
    command = [sys.executable, "-m", "tests.support.scripted_agent", json.dumps(session)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def _with_call(events, path, number, tool, given):
    """A model API's plain answer, changed into one that calls a tool."""
    call_id = f"call_{number}"
    if path.endswith("/messages"):
        events[0]["message"]["id"] = f"msg_{number}"
        events[1]["content_block"] = {"type": "tool_use", "id": call_id, "name": tool, "input": {}}
        events[2]["delta"] = {"type": "input_json_delta", "partial_json": json.dumps(given)}
        events[4]["delta"] = {"stop_reason": "tool_use"}
    elif path.endswith("/responses"):
        namespace, _, name = tool.rpartition(".")
        call = {"type": "function_call", "call_id": call_id, "name": name, "arguments": json.dumps(given)}
        events[1]["item"] = call | ({"namespace": namespace} if namespace else {})
    elif path.endswith("/chat/completions"):
        function = {"name": tool, "arguments": json.dumps(given)}
        call = {"index": 0, "id": call_id, "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [call]}
        events[0]["choices"] = [{"index": 0, "delta": delta, "finish_reason": "tool_calls"}]
    else:
        events[0]["candidates"][0]["content"]["parts"] = [{"functionCall": {"name": tool, "args": given}}]
    return events


def _run(session, scratch):
    probe = ModuleType("probe")
    SourceFileLoader("probe", session.probe).exec_module(probe)
    plain_answer = probe.events
    calls = list(session.calls)

    def answer(path, body, _):
        events = plain_answer(path, body, None)
        # A request that does not offer the tool is a subagent's, or asks for a title.
        if events and calls and f'"{calls[0][0].rpartition(".")[2]}"' in json.dumps(body.get("tools")):
            return _with_call(events, path, len(calls), *calls.pop(0))
        return events

    probe.events = answer
    requests = []
    url = probe.serve(requests, None)
    (scratch / "node").symlink_to(shutil.which("node"))
    env = {
        "HOME": session.home,
        "TMPDIR": str(scratch),
        "PATH": os.pathsep.join([str(scratch), os.path.dirname(sys.executable), "/usr/bin", "/bin"]),
        "LANG": "C.UTF-8",
        "DO_NOT_TRACK": "1",
        "npm_config_registry": url,
    }
    # An earlier session left its port in the first, and comments that the probe cannot read in the second.
    for settings in (".codex/config.toml", ".copilot/config.json"):
        Path(session.home, settings).unlink(missing_ok=True)
    session.untrusted = False
    arguments, _ = probe.configure(session, env, Path(session.project), url)
    command = [session.program, *arguments, *session.arguments]
    code, out, err = probe.run(command, Path(session.project, session.start), env, 120)
    print(json.dumps(requests))
    if code or calls:
        sys.exit(f"{session.agent} ended with {code}, and the calls left are {calls}\n{out}\n{err}")


if __name__ == "__main__":
    enter_loopback_only_network()
    with tempfile.TemporaryDirectory(prefix="agent-", ignore_cleanup_errors=True) as folder:
        _run(SimpleNamespace(**json.loads(sys.argv[1])), Path(folder))

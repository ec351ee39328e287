"""A developer's machine: a home folder of its own, a project, and the command."""

import gc
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import ExitStack, chdir, suppress
from dataclasses import dataclass
from functools import cache
from unittest.mock import patch

import pytest

import skillsync.client.transport
import skillsync.lock.git_pins
import skillsync.lock.registry_pins
import skillsync.sync.fast_path  # noqa: F401
from skillsync.__main__ import main
from skillsync.client import newer_client
from skillsync.commands.app import build_app
from skillsync_core.adapters.catalog import BUILT_IN, known_target
from skillsync_schemas.api import Body, build_models
from tests.support.server import ADMIN_TOKEN, SKILLSYNC, as_files, clean_environment
from tests.support.windows import IS_WINDOWS, LACKS_GIT

# Loaded once here, instead of in every fork.
build_app()
build_models(Body)
list(map(known_target, BUILT_IN))


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def write(folder, files):
    for name, file in as_files(files).items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.data)
        if file.executable:
            path.chmod(0o755)
    return folder


def tree(folder, skip=(".skillsync", ".git")):
    """Every file's bytes, by path, without the lists that hide installed files in this checkout alone."""
    found = ((path.relative_to(folder), path) for path in folder.rglob("*") if path.is_file())
    files = {name.as_posix(): path.read_bytes() for name, path in found if name.parts[0] not in skip}
    return {name: data for name, data in files.items() if b"# skillsync:package this-checkout" not in data}


def follow_hint(machine, text):
    """Run each command that the text suggests."""
    commands = re.findall(r"`skillsync ([^`]+)`", text)
    assert commands, text
    for command in commands:
        machine(*shlex.split(command))


class Machine:
    command = SKILLSYNC
    starts_processes = bool(os.environ.get("SKILLSYNC_TEST_PROCESSES"))
    """Whether each command gets a new Python. Otherwise it runs in the test's process, or in a fork of that."""

    def __init__(self, folder, server=None, token=ADMIN_TOKEN):
        self.home, self.project = folder / "home", folder / "project"
        self.home.mkdir(parents=True)
        self.project.mkdir()
        self.env = clean_environment(self.home)
        self.config = self.home / ("skillsync" if IS_WINDOWS else ".config/skillsync")
        self.cache = self.home / ("skillsync/Cache" if IS_WINDOWS else ".cache/skillsync")
        if server:
            self.env |= {"SKILLSYNC_REGISTRY": server.url, "SKILLSYNC_TOKEN": token or ""}

    def __call__(self, *arguments, code=0, cwd=None, stdin="", env=None, before=None):
        """Run the command. Unless `starts_processes` is set, it is spared the time of the imports."""
        if before and not hasattr(os, "fork"):
            pytest.skip("injecting a fault needs fork")
        arguments, cwd, env = [str(each) for each in arguments], cwd or self.project, self.env | (env or {})
        with (
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as err,
        ):
            given.write(stdin.encode())
            given.seek(0)
            if self.starts_processes and not before:
                status = subprocess.call(
                    [*self.command, *arguments], cwd=cwd, env=env, stdin=given, stdout=out, stderr=err
                )
            elif not (hasattr(os, "fork") and (before or _needs_own_process(arguments))):
                status = _run_in_this_process(arguments, cwd, env, (given, out, err))
            elif child := os.fork():
                status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            else:
                _become_command(arguments, cwd, env, (given, out, err), before)
            out.seek(0)
            err.seek(0)
            result = Result(status, out.read().decode(), err.read().decode())
        assert "Traceback" not in result.err, result.err
        assert code is None or result.code == code, f"exit {result.code}\n{result.out}\n{result.err}"
        return result

    def start(self, *arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen(
            [*self.command, *arguments], cwd=self.project, env=self.env, **pipes | options
        )

    def converse(self, *arguments, answers):
        """Run the command on a terminal on which the answers are typed; return all that it showed."""
        pty = pytest.importorskip("pty", reason="typing answers needs a pty")
        ours, theirs = pty.openpty()
        self.env["NO_COLOR"], shown = "1", b""
        with self.start(*map(str, arguments), stdin=theirs, stdout=theirs, stderr=theirs):
            os.close(theirs)
            os.write(ours, "".join(f"{answer}\n" for answer in answers).encode() + b"\x04")
            with suppress(OSError):  # Linux's way of saying that the other side has closed
                while chunk := os.read(ours, 4096):
                    shown += chunk
        os.close(ours)
        return shown.decode()

    def git(self, *arguments, cwd=None, check=True):
        if LACKS_GIT:
            pytest.skip("this needs git")
        identity = [
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "init.defaultBranch=main",
        ]
        command = ["git", *identity, *map(str, arguments)]
        done = subprocess.run(command, cwd=cwd or self.project, env=self.env, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stderr
        return done.stdout

    def commit(self, cwd=None):
        self.git("add", "-A", cwd=cwd)
        self.git("commit", "-m", "work", cwd=cwd)

    def write(self, files):
        return write(self.project, files)

    def read(self, path):
        return (self.project / path).read_bytes().decode()

    def replace(self, path, old, new):
        assert old in self.read(path)
        self.write({path: self.read(path).replace(old, new)})

    def tree(self):
        return tree(self.project)

    def tree_without_checksums(self):
        """For comparing with a checkout that was given only the project file and the lock."""
        return tree(self.project, skip=(".skillsync", ".git", "skillsync.sums"))


def _needs_own_process(arguments):
    """Whether the command would disturb the test's process.

    A hook ends its process when time is up, `serve` takes over the logging, and threads cannot each have a folder and
    variables of their own.
    """
    is_in_a_thread = threading.current_thread() is not threading.main_thread()
    return "--hook" in arguments or "serve" in arguments or is_in_a_thread


@cache
def _caches(module_name):
    values = vars(sys.modules[module_name]).values()
    return [
        value
        for value in values
        if hasattr(value, "cache_clear") and not value.__module__.startswith("skillsync_")
    ]


def _forget_earlier_commands():
    """Empty what the client remembers of a machine. The caches of `core` and `schemas` hold only constants."""
    newer_client._offers.clear()
    for name in [name for name in sys.modules if name.startswith("skillsync.")]:
        for function in _caches(name):
            function.cache_clear()


def _run_in_this_process(arguments, cwd, env, streams):
    """Run the command at half the cost of a fork, with streams in the encoding that a new process gets."""
    _forget_earlier_commands()
    with ExitStack() as stack:
        stack.enter_context(
            patch.object(gc, "freeze")
        )  # this process goes on, and has to collect its garbage
        stack.enter_context(chdir(cwd))
        stack.enter_context(patch.dict(os.environ, env, clear=True))
        stack.enter_context(patch.object(sys, "argv", ["skillsync", *arguments]))
        for name, mode, stream in zip(("stdin", "stdout", "stderr"), "rww", streams, strict=True):
            text = stack.enter_context(
                open(stream.fileno(), mode, encoding="locale" if IS_WINDOWS else "utf-8", closefd=False)
            )
            stack.enter_context(patch.object(sys, name, text))
        try:
            main()
        except SystemExit as stop:
            return stop.code or 0
    return 0


def _become_command(arguments, cwd, env, streams, before):
    status = 70
    try:
        for number, stream in enumerate(streams):
            os.dup2(stream.fileno(), number)
        sys.stdin, sys.stdout, sys.stderr = (
            os.fdopen(n, mode, encoding="utf-8") for n, mode in enumerate("rww")
        )
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        sys.argv = ["skillsync", *arguments]
        if before:
            before()
        main()
        status = 0
    except SystemExit as stop:
        status = stop.code or 0
    except BaseException:  # noqa: BLE001 (the parent fails the test on seeing it)
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)

"""The one place that starts git. It is the user's own git, and it is off the network unless a caller lets it on."""

import os
import re
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import IO, Any

from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.urls import without_credentials

Variables = Mapping[str, str]
_NONE: Variables = MappingProxyType({})
_REPOSITORY_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
)
"""Inside a git hook these name the hook's repository, whatever folder git runs in."""
_PROGRESS = re.compile(
    r"(remote: )?(\w+ (objects|deltas)|Total |Downloading )|warning: (filtering|redirecting)|hint:"
)


class GitFailed(SkillsyncError):
    default_code = "git-failed"


class GitStalled(GitFailed):
    """The server stopped answering, so asking it in another way is no use."""


@cache
def _program(search_path: str | None) -> str | None:
    return shutil.which("git", path=search_path)


def has_git() -> bool:
    return bool(_program(os.environ.get("PATH")))


def start(
    folder: Path | str, *arguments: str, variables: Variables = _NONE, **options: Any
) -> "subprocess.Popen[bytes]":
    """Start git in a folder. `options` are those of `subprocess.Popen`."""
    if not (program := _program(os.environ.get("PATH"))):
        raise GitFailed("this needs git, which is not on the PATH", hint="install git")
    environment = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    # These keep git from running a program or opening a connection that a repository names.
    environment |= {"GIT_ALLOW_PROTOCOL": "", **variables}
    command = [program, "-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit", *arguments]
    return subprocess.Popen(command, cwd=folder, env=environment, **options)


def run(
    folder: Path | str, *arguments: str, given: bytes = b"", variables: Variables = _NONE
) -> "subprocess.CompletedProcess[bytes]":
    """Run git to its end, whatever its exit code."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with start(folder, *arguments, variables=variables, **pipes) as process:
        output, errors = process.communicate(given)
    return subprocess.CompletedProcess(arguments, process.returncode, output, errors)


def git(folder: Path | str, *arguments: str, given: bytes = b"", variables: Variables = _NONE) -> str:
    """Git's output, without its last line break. Raises an error if git fails."""
    done = run(folder, *arguments, given=given, variables={"GIT_LITERAL_PATHSPECS": "1", **variables})
    if done.returncode:
        raise _failure(done.stderr, done.returncode)
    return os.fsdecode(done.stdout).removesuffix("\n")


def git_online(
    folder: Path | str,
    *arguments: str,
    given: bytes = b"",
    variables: Variables,
    silence: float,
    on_progress: Callable[[str], None],
    may_prompt: bool,
) -> bytes:
    """The output of a git that talks to a server. It is ended when it has said nothing for `silence` seconds."""
    # No other protocol is allowed, because a remote helper is a program.
    variables = {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file", "LC_ALL": "C", **variables}
    variables |= {} if may_prompt else {"GIT_TERMINAL_PROMPT": "0"}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    # A prompt needs the terminal. Otherwise git gets a session of its own, so that ssh and its helpers end with it.
    process = start(
        folder, *arguments, variables=variables, start_new_session=not may_prompt, bufsize=0, **pipes
    )
    output, errors = bytearray(), bytearray()
    heard_at = time.monotonic()

    def listen(stream: IO[bytes], received: bytearray) -> None:
        nonlocal heard_at
        with stream:
            while piece := stream.read(65_536):
                received += piece
                heard_at = time.monotonic()
                for line in re.split("[\r\n]", piece.decode(errors="replace")) if received is errors else ():
                    on_progress(line)

    def tell(stream: IO[bytes]) -> None:
        with suppress(OSError), open(stream.fileno(), "wb", closefd=False) as buffered:
            buffered.write(given)
        stream.close()

    jobs: list[tuple[Callable[..., None], tuple[object, ...]]] = [
        (listen, (process.stdout, output)),
        (listen, (process.stderr, errors)),
        (tell, (process.stdin,)),
    ]
    threads = [threading.Thread(target=job, args=values, daemon=True) for job, values in jobs]
    try:
        for thread in threads:
            thread.start()
        while threads[0].is_alive() or process.poll() is None:
            if time.monotonic() - heard_at > silence:
                raise GitStalled(
                    f"the server did not respond for {silence:g} s",
                    hint="on a slow link, raise SKILLSYNC_TIMEOUT",
                )
            threads[0].join(0.1)
            with suppress(subprocess.TimeoutExpired):
                process.wait(0 if threads[0].is_alive() else 0.1)
    finally:
        if process.poll() is None:
            _end(process, has_session=not may_prompt)
    if process.returncode:
        threads[1].join(1)  # an ssh that shares its connection keeps this stream open
        raise _failure(bytes(errors), process.returncode)
    return bytes(output)


def _end(process: "subprocess.Popen[bytes]", *, has_session: bool) -> None:
    with suppress(OSError):
        if has_session and hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGTERM)
        process.kill()
    process.wait()


def _failure(errors: bytes, status: int) -> GitFailed:
    """What git said, on one line, without its progress and without any credentials."""
    lines = (
        line.strip().removeprefix("fatal: ") for line in re.split("[\r\n]", errors.decode(errors="replace"))
    )
    reason = " ".join(dict.fromkeys(line for line in lines if line and not _PROGRESS.match(line)))
    reason = re.sub(r"\b\w+://[^\s']+", lambda url: without_credentials(url[0]), reason)
    return GitFailed(reason or f"git exited with {status}")


def as_variables(settings: Iterable[tuple[str, str]], *, after: int = 0) -> dict[str, str]:
    """Git settings as environment variables, which other users cannot see. `after` counts those already set."""
    variables = {"GIT_CONFIG_COUNT": str(after)}
    for number, (key, value) in enumerate(settings, after):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        variables["GIT_CONFIG_COUNT"] = str(number + 1)
    return variables

"""Starts `skillsync serve` as a fork of a process that has imported the server, which saves 2 s for each start."""

import multiprocessing
import os
import sys

_PRELOADED = ["tests.support.warm_server", "tests.support.forked_server"]


class ForkedServer:
    """A server's process, with the part of `subprocess.Popen` that the tests use."""

    def __init__(self, arguments, environment, folder, log):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(_PRELOADED)
        self._process = context.Process(target=_serve, args=(arguments, environment, folder, log))
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def send_signal(self, number):
        os.kill(self.pid, number)

    def terminate(self):
        self._process.terminate()

    def wait(self, seconds):
        self._process.join(seconds)
        assert self.poll() is not None, f"the server is still running after {seconds} s"


def _serve(arguments, environment, folder, log):
    from skillsync.__main__ import main

    with log.open("ab") as output:
        os.dup2(output.fileno(), sys.stdout.fileno())
        os.dup2(output.fileno(), sys.stderr.fileno())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["skillsync", *arguments]
    main()

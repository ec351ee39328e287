"""Runs the commands on a page of the manual, as its reader would.

- A `sh` block is pasted into a shell whole, and must succeed.
- In a `console` block each `$ ` line is run, and must print the lines below it. `...` stands for any text. A command
  must succeed, unless its line ends in `# exits with N`.
- A word after the language, as in `console colleague`, names another person, who has a home folder of their own.
  The word `not-run` leaves a block out.
"""

import doctest
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from tests.support.browser import PASSWORD, Visitor
from tests.support.corpus import ROOT
from tests.support.machine import Machine
from tests.support.server import Server

SHOWN_ADDRESSES = ("http://127.0.0.1:8470", "https://skills.example.com")
_GIT_SETTINGS = "[user]\nname = Reader\nemail = reader@example.com\n[init]\ndefaultBranch = main\n"


@dataclass(frozen=True)
class Step:
    """One command, or one pasted block."""

    person: str
    command: str
    shown: str | None = None
    """What the page says that it prints. None if the page does not say."""
    exit_code: int = 0


def steps_of(page):
    for language, person, text in re.findall(r"(?ms)^```(\w*) ?([\w-]*)\n(.*?)^```$", page):
        if person == "not-run":
            continue
        if language == "sh":
            yield Step(person or "reader", text)
        elif language == "console":
            for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", text):
                failure = re.search(r"# exits with (\d+)$", command)
                yield Step(person or "reader", command, shown, int(failure[1]) if failure else 0)


class Person:
    """Someone with a terminal, which remembers its folder and its variables."""

    def __init__(self, folder, program=None):
        self.machine = Machine(folder)
        if program:
            self.machine.command = [program]
        self.machine.project = self.machine.home
        self.machine.env["PATH"] = (
            f"{Path(program or sys.executable).parent}{os.pathsep}{self.machine.env['PATH']}"
        )
        (self.machine.home / ".gitconfig").write_text(_GIT_SETTINGS)
        self._state = folder / "shell-state"

    def shell(self, script):
        """Run shell commands, and return their exit code and output."""
        done = subprocess.run(
            ["sh", "-ec", f"{script}\nenv -0 > '{self._state}'"],
            cwd=self.machine.project,
            env=self.machine.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )
        if done.returncode == 0:
            self.machine.env = dict(each.split("=", 1) for each in self._state.read_text().split("\0")[:-1])
            self.machine.project = Path(self.machine.env["PWD"])
        return done.returncode, done.stdout

    def words(self, command):
        """A command's words, after the shell has expanded them."""
        return self.shell(f"printf '%s\\0' {command}")[1].split("\0")[:-1]

    def skillsync(self, arguments):
        """Run the command in a fork, which saves the time of its imports."""
        result = self.machine(*arguments, code=None, before=lambda: os.dup2(1, 2))
        return result.code, result.out


class Reader(ExitStack):
    """Follows a page. `stand_ins` maps the page's example paths and addresses to real ones.

    `program` is an installed skillsync, to be used in place of this checkout's.
    """

    def __init__(self, folder, stand_ins=(), program=None):
        super().__init__()
        self.program = program
        self.folder = folder
        self.stand_ins = dict(stand_ins)
        self.people = {}
        self.server = None
        self._welcome_link = None

    def person(self, name):
        if name not in self.people:
            self.people[name] = Person(self.folder / name, self.program)
        return self.people[name]

    def follow(self, path):
        steps = list(steps_of((ROOT / path).read_text(encoding="utf-8")))
        assert steps, f"{path} has no commands"
        for step in steps:
            self.take(step)

    def take(self, step):
        code, output = self._run(self.person(step.person), self._with_stand_ins(step.command).strip())
        if links := re.findall(r"/-/welcome/\S+", output):
            self._welcome_link = links[-1]
        report = f"$ {step.command}\nexited with {code}, and printed:\n{output}"
        assert code == step.exit_code, report
        if step.shown is not None:
            shown = self._with_stand_ins(step.shown)
            is_as_shown = doctest.OutputChecker().check_output(shown, output, doctest.ELLIPSIS)
            assert is_as_shown, f"{report}\nThe page shows:\n{shown}"

    def _with_stand_ins(self, text):
        for example, real in self.stand_ins.items():
            text = text.replace(example, str(real))
        return text

    def _run(self, person, command):
        if not re.fullmatch(r"skillsync [^\n|;&<>]*", command):
            return person.shell(command)
        match person.words(command)[1:]:
            case ["serve", *options]:
                return self._serve(options)
            case ["login", _] as arguments:
                return self._log_in(person, arguments)
            case arguments:
                return person.shell(command) if self.program else person.skillsync(arguments)

    def _serve(self, options):
        """Start the registry on a free port, and leave it running."""
        command = self.program and [self.program]
        server = Server(self.folder / "server", *options, command=command, SKILLSYNC_ADMIN_TOKEN="")
        self.server = self.enter_context(server)
        self.stand_ins |= dict.fromkeys(SHOWN_ADDRESSES, self.server.url)
        return 0, re.match(r"(?s).*?listening on [^\n]*\n", self.server.log.read_text())[0]

    def _log_in(self, person, arguments):
        """Choose a password at the latest one-time link, and approve the terminal's code in that browser."""
        browser = Visitor(self.server)
        assert browser.submit(self._welcome_link, self._welcome_link, password=PASSWORD).status == 303
        with person.machine.start(*arguments, stderr=subprocess.STDOUT) as process, ExitStack() as stack:
            stack.callback(process.kill)
            output = process.stdout.readline()
            asked = re.search(r"/-/device\?code=(\S+)", output)
            assert asked, output
            browser.submit(asked[0], "/-/device", code=asked[1], answer="approve")
            output += process.stdout.read()
            return process.wait(), output

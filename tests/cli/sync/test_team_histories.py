"""Random histories of a small team with a shared remote, and what must hold after each step."""

import os
import random
import re
from itertools import count

import pytest

from tests.support.faults import KILLED, at_write
from tests.support.machine import Machine, tree, write
from tests.support.server import unique

HISTORIES = int(os.environ.get("SKILLSYNC_TEST_HISTORIES", 4))
RENAME_SEED = 42
"""In this history git takes one skill for a renamed copy of another."""
STEPS = 14
SKILLS = ("knots", "sails")
NAMES = (*SKILLS, "style", "tone")
TYPED = re.compile(rb"<user \d+>")
PERSONAL = "<personal>"


def typed_in(files):
    return {word for data in files.values() for word in TYPED.findall(data)}


class Team:
    """Two people, and any worktrees and clones that they make. Each step is a method, given one checkout."""

    def __init__(self, server, folder, seed):
        self.server, self.folder, self.random = server, folder, random.Random(seed)
        self.ns = unique("ns")
        self.numbers = count()
        self.log = []
        for name in NAMES:
            self.release(name)
        first = Machine(folder / "first", server)
        first.git("init", "--bare", folder / "remote")
        first.git("clone", folder / "remote", ".")
        first("add", f"{self.ns}/knots", f"{self.ns}/style")
        first.commit()
        first.git("push", "origin", "HEAD:main")
        self.checkouts = [first]
        self.clone(first)

    def step(self):
        steps = [self.add, self.remove, self.update, self.edit, self.share, self.share, self.share] * 2
        steps += [
            self.branch,
            self.stash,
            self.worktree,
            self.clone,
            self.configure,
            self.choose,
            self.recall,
        ]
        step, machine = self.random.choice(steps), self.random.choice(self.checkouts)
        self.log.append(f"{self.checkouts.index(machine)}: {step.__name__}")
        step(machine)
        self.check(machine)

    def run(self, machine, *arguments):
        """Run a command, which may be killed. What a user typed stays in place, or goes to an announced backup."""
        before = typed_in(machine.tree())
        kill = (
            at_write(self.random.randint(4, 40), "kill", machine.project)
            if self.random.random() < 0.15
            else None
        )
        result = machine(*arguments, code=None, before=kill)
        self.log.append(f"    {arguments} {result.code} {result.out} {result.err}")
        assert result.code in (0, 1, KILLED)
        announced = re.findall(r"backups/([\d-]+)", result.out + result.err)
        if result.code == KILLED:
            machine("list", code=None)
            announced = [""]
        saved = {
            word
            for name in announced
            for word in typed_in(tree(machine.project / ".skillsync/backups" / name))
        }
        assert before <= typed_in(machine.tree()) | saved
        return result

    def check(self, machine):
        assert not machine.git("grep", "--untracked", PERSONAL, check=False)
        quick = machine("status", "--check", "--json", code=None)
        (machine.project / ".skillsync/stamp.json").unlink(missing_ok=True)
        full = machine("status", "--check", "--json", code=None)
        assert quick.code == full.code
        if full.code == 0:
            fresh = Machine(self.folder / f"fresh-{next(self.numbers)}", self.server)
            fresh.write({name: machine.read(name) for name in ("skillsync.toml", "skillsync.lock")})
            fresh("pull", "--locked")
            assert fresh.tree_without_checksums().items() <= machine.tree().items()
            machine("status", "--check", "--offline")

    def release(self, name):
        publish = self.server.skill if name in SKILLS else self.server.rule
        publish(f"{self.ns}/{name}", f"1\n2\n3\n4\nrelease {next(self.numbers)}\n")

    def commit(self, machine):
        machine.git("add", "-A")
        machine.git("commit", "--allow-empty", "-m", "work")

    def add(self, machine):
        self.run(machine, "add", f"{self.ns}/{self.random.choice(NAMES)}")

    def remove(self, machine):
        self.run(machine, "remove", self.random.choice(NAMES))

    def update(self, machine):
        self.release(self.random.choice(NAMES))
        self.run(machine, "update")

    def edit(self, machine):
        if paths := sorted(path for path, data in machine.tree().items() if b"\n2\n" in data):
            path = self.random.choice(paths)
            machine.write(
                {path: machine.read(path).replace("\n2\n", f"\n2\n<user {next(self.numbers)}>\n", 1)}
            )
        self.run(machine, "pull")

    def share(self, machine):
        """Take in the remote's work and push. One pull has to mend that, unless someone edited or disagrees."""
        self.commit(machine)
        machine.git("fetch")
        how = self.random.choice(["merge", "rebase"])
        machine.env["GIT_EDITOR"] = "true"
        machine.git(how, "origin/main", check=False)
        while machine.git("ls-files", "--unmerged"):
            edits = machine.git("grep", "<user", "HEAD", "origin/main", check=False) or typed_in(
                machine.tree()
            )
            result = self.run(machine, "pull")
            if result.code or any(b"<<<<<<<" in data for data in machine.tree().values()):
                assert edits or result.code == KILLED or re.search("disagree|is blocked", result.err)
                machine.git("reset", "--hard")
                machine.git(how, "--abort", check=False)
                return
            machine.git("add", "-A")
            machine.git(how, "--continue", check=False)
        self.run(machine, "pull")
        self.commit(machine)
        machine.git("push", "origin", "HEAD:main")

    def branch(self, machine):
        self.commit(machine)
        machine.git("switch", "--create", f"topic-{next(self.numbers)}", "origin/main")

    def stash(self, machine):
        machine.git("stash", "--include-untracked")

    def worktree(self, machine):
        other = Machine(self.folder / f"worktree-{next(self.numbers)}", self.server)
        machine.git("worktree", "add", "--detach", other.project, "origin/main")
        self.checkouts.append(other)

    def clone(self, _):
        other = Machine(self.folder / f"clone-{next(self.numbers)}", self.server)
        other.git("clone", self.folder / "remote", ".")
        signed_out = other("list", "--json", env={"SKILLSYNC_TOKEN": ""}).json["packages"]
        assert all(
            row["installed"]
            for row in signed_out
            if f"{row['name']}" in "".join(other.tree_without_checksums())
        )
        self.checkouts.append(other)

    def configure(self, machine):
        self.run(machine, "init", "--copies", self.random.choice(["once", "per-agent"]))

    def choose(self, machine):
        file = write(machine.home, {"mine.md": f"{PERSONAL}\n"}) / "mine.md"
        self.run(machine, "add", file, "--local")

    def recall(self, machine):
        name = f"{self.ns}/{self.random.choice(NAMES)}"
        latest = self.server.api("GET", f"/packages/{name}")["version"]
        self.release(name.partition("/")[2])
        self.server.api("PUT", f"/packages/{name}/{latest}/block", reason="x")
        self.run(machine, "pull")


@pytest.mark.thorough
@pytest.mark.parametrize("seed", sorted({*range(HISTORIES), RENAME_SEED}))
def test_nothing_is_lost_or_leaked_and_a_passing_check_is_true(server, tmp_path, seed):
    team = Team(server, tmp_path, seed)
    try:
        for _ in range(STEPS):
            team.step()
    finally:
        print("\n".join(team.log))

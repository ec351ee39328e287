"""Any order of publish, add, edit, update, remove, change of targets and crash."""

import json
import re
from itertools import count

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from tests.support.faults import KILLED, at_write
from tests.support.machine import Machine, tree
from tests.support.server import unique

NAMES = st.sampled_from(["skill", "tool", "rule"])
CRASHES = st.none() | st.integers(4, 45)
TARGETS = st.lists(st.sampled_from(["claude", "cursor", "codex", "agents"]), min_size=1, unique=True)
PROJECT_FILES = ("skillsync.toml", "skillsync.lock")


def test_no_byte_of_the_users_is_lost_and_nothing_of_ours_is_left(server, tmp_path):
    class Project(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.ns, self.numbers, self.typed = unique("ns"), count(), set()
            self.cli = Machine(tmp_path / self.ns, server)

        def run(self, *arguments, crash=None):
            fault = at_write(crash, "kill", self.cli.project) if crash else None
            result = self.cli(*arguments, code=None, before=fault)
            assert result.code in (0, 1, KILLED), result.err

        @initialize()
        def start(self):
            for name in ("skill", "tool", "rule"):
                self.publish(name, None, False)
            self.cli("add", f"{self.ns}/skill", f"{self.ns}/rule")

        @rule(name=NAMES, extra=st.sampled_from([None, "a", "a/b", "mine.txt"]), flag=st.booleans())
        def publish(self, name, extra, flag):
            body, files = f"1\n2\n3\n4\nrelease {next(self.numbers)}\n", {extra: f"{flag}\n"} if extra else {}
            if name == "rule":
                server.rule(f"{self.ns}/rule", body, header="globs: *.py" if flag else "", files=files)
            else:
                server.skill(f"{self.ns}/{name}", body, files=files)

        @rule(command=st.sampled_from(["add", "remove"]), name=NAMES, crash=CRASHES)
        def add_or_remove(self, command, name, crash):
            self.run(command, f"{self.ns}/{name}", crash=crash)

        @rule(command=st.sampled_from(["update", "pull"]), force=st.sampled_from([0, 0, 0, 1]), crash=CRASHES)
        def sync(self, command, force, crash):
            self.run(command, *["--force"] * force, crash=crash)

        @rule(agents=TARGETS, crash=CRASHES)
        def change_targets(self, agents, crash):
            text = re.sub("targets = .*", f"targets = {json.dumps(agents)}", self.cli.read("skillsync.toml"))
            self.cli.write({"skillsync.toml": text})
            self.run("pull", crash=crash)

        @rule(which=st.integers(0, 99), where=st.sampled_from(["\n2\n", "\n4\n", "beside"]))
        def edit(self, which, where):
            paths = sorted(self.cli.tree().keys() - PROJECT_FILES) or ["AGENTS.md"]
            path, word = paths[which % len(paths)], f"<user {next(self.numbers)}>"
            if where == "beside":
                path = f"{path.rpartition('/')[0]}/mine.txt".lstrip("/")
            text = self.cli.read(path) if path in self.cli.tree() else ""
            self.cli.write(
                {path: text.replace(where, f"{where}{word}\n", 1) if where in text else f"{text}{word}\n"}
            )
            self.typed.add(word.encode())

        @invariant()
        def nothing_typed_is_lost(self):
            everywhere = b"".join(tree(self.cli.project, skip=()).values())
            assert [word for word in self.typed if word not in everywhere] == []

        def teardown(self):
            if not (self.cli.project / "skillsync.toml").exists():
                return
            self.cli("list")
            self.cli.write({"skillsync.toml": "[dependencies]\n"})
            self.cli("pull")
            self.nothing_typed_is_lost()
            left = {path: data for path, data in self.cli.tree().items() if path not in PROJECT_FILES}
            assert [path for path, data in left.items() if b"<user " not in data] == []
            assert not list(self.cli.project.glob(".skillsync/work")) + list(
                self.cli.project.glob(".skillsync/j*")
            )

    run_state_machine_as_test(Project, settings=settings(max_examples=20, stateful_step_count=20))

"""Any order of what users do to a project, what they run in it, and crashes."""

import json
import os
import re
import shutil
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from tests.support.faults import KILLED, at_write
from tests.support.machine import Machine, tree, write
from tests.support.server import skill_text, unique

NAMES = st.sampled_from(["skill", "tool", "rule"])
CRASHES = st.none() | st.none() | st.integers(4, 45)
TARGETS = st.lists(st.sampled_from(["claude", "cursor", "codex", "agents"]), min_size=1, unique=True)
PROJECT_FILES = ("skillsync.toml", "skillsync.lock")
OWN_FILES = [
    ".claude/commands/skill.md",
    ".claude/skills/tool/SKILL.md",
    ".cursor/rules/skill/own.mdc",
    "AGENTS.md",
]
TYPED = re.compile(rb"<user \d+>")
pytestmark = pytest.mark.thorough

EXAMPLES = int(os.environ.get("SKILLSYNC_TEST_EXAMPLES", 14))


def typed_in(files):
    """Each word that the user typed, with the file that it is in."""
    return {(path, word) for path, data in files.items() for word in TYPED.findall(data)}


class Project(RuleBasedStateMachine):
    """A project without git, whose user edits files and runs commands."""

    def __init__(self, server, folder):
        super().__init__()
        self.server = server
        self.ns = unique("ns")
        self.folder = folder / self.ns
        self.numbers = count()
        self.cli = Machine(self.folder / "first", server)

    def run(self, *arguments, crash=None):
        """Run a command, and check that what the user typed is in place, or in a backup that it announced."""
        cli = self.cli
        before = typed_in(cli.tree())
        result = cli(*arguments, code=None, before=at_write(crash, "kill", cli.project) if crash else None)
        assert result.code in (0, 1, KILLED), result.err
        backups = cli.project / ".skillsync/backups"
        if result.code == KILLED:  # it could announce nothing, and the next command settles it
            cli("list", code=None)
            announced = [backups]
        else:
            announced = [backups / name for name in re.findall(r"backups/([\d-]+)", result.out + result.err)]
        saved = {word for folder in announced for _, word in typed_in(tree(folder))}
        assert [each for each in before - typed_in(cli.tree()) if each[1] not in saved] == []
        return result

    @initialize()
    def start(self):
        for name in ("skill", "tool", "rule"):
            self.publish(name, None, False)
        self.cli("add", self.spec("skill"), self.spec("rule"))

    @rule(name=NAMES, extra=st.sampled_from([None, "a", "a/b", "mine.txt"]), flag=st.booleans())
    def publish(self, name, extra, flag):
        body = f"1\n2\n3\n4\nrelease {next(self.numbers)}\n"
        files = {extra: f"{flag}\n"} if extra else {}
        if name == "rule":
            self.server.rule(f"{self.ns}/rule", body, header="globs: *.py" if flag else "", files=files)
        else:
            self.publish_skill(name, body, files)

    def publish_skill(self, name, body, files):
        self.server.skill(f"{self.ns}/{name}", body, files=files)

    def spec(self, name):
        return f"{self.ns}/{name}"

    @rule(command=st.sampled_from(["add", "remove"]), name=NAMES, crash=CRASHES)
    def add_or_remove(self, command, name, crash):
        self.run(command, self.spec(name) if command == "add" else f"{self.ns}/{name}", crash=crash)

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
        paths = sorted(path for path in self.cli.tree() if not path.startswith(("skillsync.", "ai/"))) or [
            "AGENTS.md"
        ]
        path = paths[which % len(paths)]
        self.type_into(
            f"{path.rpartition('/')[0]}/mine.txt".lstrip("/") if where == "beside" else path, where
        )

    def type_into(self, path, where):
        word = f"<user {next(self.numbers)}>"
        text = self.cli.read(path) if path in self.cli.tree() else ""
        self.cli.write(
            {path: text.replace(where, f"{where}{word}\n", 1) if where in text else f"{text}{word}\n"}
        )


class ProjectThatIsEmptied(Project):
    def teardown(self):
        """Once nothing is wanted, only files with the user's words are left."""
        if not (self.cli.project / "skillsync.toml").exists():
            return
        self.cli.write({"skillsync.toml": "[dependencies]\n"})
        assert self.run("pull").code == 0
        left = {path: data for path, data in self.cli.tree().items() if path not in PROJECT_FILES}
        assert [path for path, data in left.items() if not TYPED.search(data)] == []
        assert [
            each for each in os.listdir(self.cli.project / ".skillsync") if re.match("work|j", each)
        ] == []


class ProjectWithOtherSources(ProjectThatIsEmptied):
    """The same, with the skill in a folder, the tool in git, and personal choices."""

    def publish_skill(self, name, body, files):
        folder = self.cli.project / "ai/skill" if name == "skill" else self.folder / self.ns / "tool"
        shutil.rmtree(folder / "a") if (folder / "a").is_dir() else (folder / "a").unlink(missing_ok=True)
        manifest = f'name = "{self.ns}/{name}"'
        write(folder, {"SKILL.md": skill_text(name, body), "skillpack.toml": manifest} | files)
        if name == "tool":
            self.cli.git("init", cwd=folder)
            self.cli.commit(cwd=folder)

    def spec(self, name):
        specs = {"skill": "./ai/skill", "tool": (self.folder / self.ns / "tool").as_uri()}
        return specs.get(name) or super().spec(name)

    @rule(command=st.sampled_from(["disable", "enable"]), name=NAMES, crash=CRASHES)
    def switch(self, command, name, crash):
        self.run(command, name, crash=crash)

    def teardown(self):
        shutil.rmtree(self.cli.project / "ai", ignore_errors=True)
        (self.cli.project / "skillsync.local.toml").unlink(missing_ok=True)
        super().teardown()


class Repository(Project):
    """The same in git, where the user also adds files, loses state, switches branch and clones."""

    @initialize()
    def start(self):
        super().start()
        self.cli.git("init")
        self.commit()

    @rule()
    def commit(self):
        self.cli.git("add", "-A")
        self.cli.git("commit", "--allow-empty", "-m", "work")

    @rule(path=st.sampled_from(OWN_FILES))
    def add_a_file(self, path):
        self.type_into(path, "nowhere")

    @rule(name=st.sampled_from([".skillsync", ".skillsync/receipt.json", ".skillsync/bases", *PROJECT_FILES]))
    def delete_state(self, name):
        path = self.cli.project / name
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        before = self.cli.tree_without_checksums()
        self.run("pull", "--hook")
        if name == "skillsync.toml":
            self.run("init")
            self.run("init", "--from-lock")
        if name in PROJECT_FILES and b'"ns-' in before.get("skillsync.toml", b'"ns-'):
            assert before.items() <= self.cli.tree().items()

    @rule(branch=st.sampled_from(["main", "other"]))
    def switch_branch(self, branch):
        self.commit()
        self.cli.git("checkout", *["-b"] * (not self.cli.git("branch", "--list", branch)), branch)

    @rule()
    def clone(self):
        self.commit()
        clone = Machine(self.folder / f"clone-{next(self.numbers)}", self.server)
        clone.git("clone", self.cli.project, ".")
        self.cli = clone

    @rule(name=NAMES)
    def block(self, name):
        latest = self.server.api("GET", f"/packages/{self.ns}/{name}")["version"]
        self.server.api("PUT", f"/packages/{self.ns}/{name}/{latest}/block", reason="x")
        self.run("pull", "--hook")

    @rule(
        command=st.sampled_from(
            [["diff"], ["list"], ["pull", "--dry-run"], ["update", "--force", "--dry-run"]]
        )
    )
    def look(self, command):
        before = self.cli.tree()
        self.run(*command)
        assert self.cli.tree() == before

    @invariant()
    def clean_means_that_the_disk_matches_the_lock(self):
        if self.run("status", "--check").code:
            return
        fresh = Machine(self.folder / f"fresh-{next(self.numbers)}", self.server)
        found = self.cli.tree()
        fresh.write({name: found[name] for name in PROJECT_FILES if name in found})
        fresh("pull", "--locked")
        for path, data in fresh.tree().items():
            # The shared file also holds the user's text, and may hold an edited rule that has been removed.
            expected = (
                re.findall(rb"package .*?\n(?=<!-- skillsync:)", data, re.S) if path == "AGENTS.md" else None
            )
            assert all(part in found[path] for part in expected) if expected else found.get(path) == data, (
                path
            )


def test_no_byte_of_the_users_is_lost_and_nothing_of_ours_is_left(server, tmp_path):
    limits = settings(max_examples=EXAMPLES // 2, stateful_step_count=20)
    run_state_machine_as_test(lambda: ProjectThatIsEmptied(server, tmp_path), settings=limits)


def test_the_same_holds_for_packages_from_a_folder_and_from_git(server, tmp_path):
    limits = settings(max_examples=EXAMPLES // 2, stateful_step_count=20)
    run_state_machine_as_test(lambda: ProjectWithOtherSources(server, tmp_path), settings=limits)


def test_in_git_no_byte_of_the_users_is_lost_and_clean_means_clean(server, tmp_path):
    limits = settings(max_examples=EXAMPLES, stateful_step_count=20)
    run_state_machine_as_test(lambda: Repository(server, tmp_path), settings=limits)

"""The whole output of the main commands. In a transcript, `1|` starts a line of stdout and `2|` one of stderr."""

import re
import shlex

import pytest

from tests.support.machine import Machine
from tests.support.server import Server, skill_text
from tests.support.snapshots import assert_snapshot

STEPS = (
    "Read the diff.\nRun the tests.\nCheck the names.\nCheck the docs.\nCheck the log.\nWrite a summary.\n"
)
REVIEW = ".claude/skills/review/SKILL.md"


class Transcript:
    """Runs commands on a machine, and keeps what they print, without what differs between runs."""

    def __init__(self, folder, server):
        self.machine = Machine(folder, server)
        self._placeholders = {
            re.escape(server.url): "REGISTRY",
            re.escape(str(folder.resolve())): "",
            r"\d{4}-\d\d-\d\d": "YYYY-MM-DD",
            r"(?<=backups/)[\w.-]+": "BACKUP",
        }
        self.text = ""

    def run(self, *commands):
        for command in commands:
            result = self.machine(*shlex.split(command), code=None)
            self.text += f"$ skillsync {command}\n"
            for number, stream in ((1, result.out), (2, result.err)):
                lines = self._with_placeholders(stream).splitlines()
                self.text += "".join(f"{number}| {line}".rstrip() + "\n" for line in lines)
            self.text += f"exit {result.code}\n\n" if result.code else "\n"

    def say(self, event):
        self.text += f"# {event}\n\n"

    def show(self, path):
        self.text += f"$ cat {path}\n{self._with_placeholders(self.machine.read(path))}\n"

    def _with_placeholders(self, text):
        for pattern, placeholder in self._placeholders.items():
            text = re.sub(pattern, placeholder, text)
        return text


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    """A server of its own, so that names are fixed and a search finds no other test's packages."""
    with Server(tmp_path_factory.mktemp("registry")) as server:
        server.rule("team/style", "Be brief.\n", "1.0.0")
        server.skill("team/review", STEPS, "1.0.0", description="Reviews a change.", needs={"style": "^1"})
        server.skill("team/deploy", "Ship it.\n", "1.0.0", description="Deploys a service.")
        server.hook("team/check", "make check")
        yield server


@pytest.fixture
def session(tmp_path, registry):
    return Transcript(tmp_path, registry)


def test_help(session):
    session.run("--help")
    assert_snapshot("commands/help", session.text)


def test_installing_and_removing(session):
    session.run(
        "pull", "init", "add team/review --dry-run", "add team/review", "pull", "list", "status", "doctor"
    )
    session.show("skillsync.toml")
    session.show("skillsync.lock")
    (session.machine.project / REVIEW).unlink()
    session.say(f"{REVIEW} is deleted")
    session.run("status --check", "pull", "add team/reveiw", "add team/review@^9", "remove team/style")
    session.run("remove team/review", "list", "add team/deploy --global", "list --global")
    assert_snapshot("commands/installing", session.text)


def test_updating_an_edited_package(session, registry):
    registry.skill("edits/review", STEPS, "1.0.0")
    session.run("add edits/review", "outdated")
    session.machine.replace(REVIEW, "the diff", "the whole diff")
    registry.skill("edits/review", STEPS.replace("a summary", "a short summary"), "1.1.0")
    session.say("the user edits the first step, and 1.1.0 changes the last")
    session.run("status", "diff", "outdated", "diff --update", "update", "list")
    session.show(REVIEW)
    registry.skill("edits/review", STEPS.replace("the diff", "the patch"), "1.2.0")
    session.say("1.2.0 changes the first step too")
    session.run("update", "status", "pull --force")
    assert_snapshot("commands/updating", session.text)


def test_held_packages(session):
    session.machine.write({".claude/skills/deploy/SKILL.md": skill_text("deploy", "My own.\n")})
    session.say("the user has a skill of their own named deploy")
    session.run("add team/deploy team/style", "status", "doctor", "add team/deploy --as team-deploy")
    session.run("add team/check", "pull --json", "pull --approve")
    assert_snapshot("commands/held", session.text)


def test_finding(session, registry):
    # No other test pulls these, so their download counts are fixed.
    registry.rule("data/naming", "Name each column.\n", "1.0.0")
    for version in ("1.0.0", "1.1.0"):
        registry.skill(
            "data/migrate", version, version, description="Changes a schema.", needs={"naming": "^1"}
        )
    session.run("search schema", "search --namespace data --kind rule", "search zebra")
    session.run("info data/migrate", "info data/missing")
    assert_snapshot("commands/finding", session.text)


def test_validating_and_publishing(session):
    session.machine.write(
        {
            "clean/SKILL.md": skill_text("clean"),
            "flawed/SKILL.md": skill_text("Flawed", "See [this](gone.md).\n", "Long. " * 200).replace(
                "\n---", f"\ncompatibility: {'x' * 501}\n---"
            ),
            "flawed/inner/SKILL.md": skill_text("inner"),
            "broken/SKILL.md": "---\nname: broken\n",
        }
    )
    session.run("validate clean", "validate flawed broken", "publish clean")
    session.run("publish clean --namespace docs", "publish clean --namespace docs")
    session.machine.replace("clean/SKILL.md", "the thing", "more")
    session.say("clean/SKILL.md is edited")
    session.run(
        "publish clean --namespace docs --version 0.1.0", "publish clean --namespace docs --bump minor"
    )
    assert_snapshot("commands/publishing", session.text)

"""Following, discussing and revising a proposal from the command line. Each hint is run."""

import re
import shlex

import pytest

from tests.support.machine import Machine
from tests.support.proposals import Team
from tests.support.server import skill_text
from tests.support.windows import needs_git

LINES = "one\n2\n3\n4\n5\n6\nseven"
INSTALLED = ".claude/skills/demo/SKILL.md"


@pytest.fixture
def team(server):
    return Team(server, LINES)


@pytest.fixture
def ada(tmp_path, server, team):
    return Machine(tmp_path / "ada", server, team.ada.token)


@pytest.fixture
def rita(tmp_path, server, team):
    return Machine(tmp_path / "rita", server, team.rita.token)


def hinted(result, path=None):
    """The arguments of the last command that was hinted at."""
    words = shlex.split(re.findall(r"`skillsync ([^`]+)`", result.err)[-1])
    return [path if word == "PATH" else word for word in words]


def test_an_author_learns_of_a_rejection_and_revises(server, team, ada, rita, cli):
    release = f"{team.package}@1.0.1"
    ada.write({"demo/SKILL.md": skill_text("demo", "First try\n")})
    sent = ada("publish", "demo", "-n", team.namespace, "--propose", "-m", "Clearer")
    proposal = hinted(sent)[-1]
    first_approval = hinted(rita("review", "show", release))
    rita("review", "comment", release, "Why?\n\x1b[2JSay more")
    rita("review", "reject", release, "--reason", "Too vague")

    listed = ada("review", "list", "--mine")
    assert listed.out == f"{proposal}  {release}  rejected  by {team.rita.name}: Too vague (1 comment)\n"
    assert server.request("GET", f"/proposals/{proposal}", team.ada.token).json()["unread"]
    shown = ada(*hinted(listed))
    assert not server.request("GET", f"/proposals/{proposal}", team.ada.token).json()["unread"]
    assert "| Why?\n" in shown.out and "\x1b" not in shown.out
    ada("review", "comment", proposal, "Done")
    ada.replace("demo/SKILL.md", "First", "Second")
    revise = hinted(shown, "demo")
    assert ada(*revise).out == ada(*revise).out == f" ? {team.package} 1.0.1 (waiting for review)\n"
    [own] = ada("review", "list", "--mine", "--json").json["reviews"]
    assert (own["state"], own["revision"], own["notes"], own["reason"]) == ("pending", 2, "Clearer", "")

    assert "no longer the content that you looked at" in cli(*first_approval, code=1).err
    refused = cli("review", "approve", release, code=1)
    cli(*hinted(cli(*hinted(refused))))
    assert server.state(team.package, "1.0.1") == "published"
    assert "was approved as 1.0.1" in ada(*revise, code=1).err


@needs_git
@pytest.mark.parametrize(("wanted", "command"), [("^1", "update"), ("1.0.0", "add")])
def test_an_edit_that_fell_behind_is_merged_and_revised(team, ada, rita, wanted, command):
    ada("add", f"{team.package}@{wanted}")
    ada.replace(INSTALLED, "one", "Ada's")
    [sent] = ada("publish", team.package, "--propose", "--json").json["results"]
    team.approve(team.send(team.bob, LINES.replace("seven", "Bob's")))
    assert "out of date" in ada("review", "list", "--mine").out
    assert "out of date" in rita("review", "list").out
    assert "lacks the changes of 1.0.2" in rita("review", "approve", f"{team.package}@1.0.1", code=1).err

    revise = ("publish", team.package, "--revise", sent["proposal"])
    merge = hinted(ada(*revise, code=1))
    assert merge[0] == command
    ada(*merge)
    assert "1.0.3" in ada(*revise).out
    rita("review", "approve", f"{team.package}@1.0.3")
    rita("add", team.package)
    assert rita.read(INSTALLED).endswith("Ada's\n2\n3\n4\n5\n6\nBob's\n")


def test_an_installed_edit_can_be_a_backport_or_mend_a_yanked_version(server, team, cli):
    cli("add", f"{team.package}@~1.0")
    cli.replace(INSTALLED, "one", "mended")
    server.skill(team.package, "Rewritten\n", "2.0.0")
    assert "would undo 2.0.0" in cli("publish", team.package, code=1).err
    assert "does not become the latest" in cli("publish", team.package, "--version", "1.0.1").err
    server.skill(team.package, "Rewritten badly\n", "2.1.0")
    cli("add", f"{team.package}@^2", "--force")
    cli.replace(INSTALLED, "Rewritten", "Mended")
    cli("yank", f"{team.package}@2.1.0")
    assert "starts from 2.1.0, which is yanked" in cli("publish", team.package).err


def test_a_folder_names_its_base_and_mistakes_are_explained(team, ada, rita):
    ada.write({f"ai/{name}/SKILL.md": skill_text(name, "Ada's\n") for name in ("demo", "other")})
    team.approve(team.send(team.bob, "Bob's"))
    propose = ("publish", "ai/demo", "-n", team.namespace, "--propose")
    assert "--merge --base 1.0.0`" in ada(*propose, "--base", "1.0.0", code=1).err
    assert "neither a released version" in ada(*propose, "--base", "3.0.0", code=1).err
    proposal = hinted(ada(*propose, "--base", "1.0.1"))[-1]

    assert "these paths hold 2" in ada("publish", "ai", "--revise", proposal, code=2).err
    assert f"is for {team.package}" in ada("publish", "ai/other", "--revise", proposal, code=1).err
    assert "does not exist" in ada("publish", "ai/demo", "--revise", "999999", code=1).err
    assert "is empty" in ada("review", "comment", proposal, " ", code=1).err
    assert "2000" in ada("review", "comment", proposal, "x" * 2001, code=2).err
    assert "digest" in rita("review", "approve", f"{team.package}@1.0.2", "--digest", "abc", code=2).err
    assert "has no proposal" in rita("review", "comment", f"{team.package}@1.0.0", "Hi", code=1).err


def test_a_second_proposal_points_out_the_first_and_both_are_decided_by_id(server, team, ada, rita):
    ada("add", team.package)
    ada.replace(INSTALLED, "one", "1")
    first = hinted(ada("publish", team.package, "--propose"))[-1]
    ada.replace(INSTALLED, "seven", "7")
    again = ada("publish", team.package, "--propose")
    second = hinted(again)[-1]
    ada(*shlex.split(re.search(r"`skillsync (review reject [^`]+)`", again.err)[1]))
    assert f"proposal {first} is withdrawn" in rita("review", "approve", first, code=1).err

    ada.replace(INSTALLED, "4", "four")
    assert "also waiting" not in ada("publish", team.package, "--revise", second).err
    refused = rita("review", "approve", second, code=1)
    digest = hinted(rita(*hinted(refused)))[-1]
    rita("review", "approve", second, "--digest", digest)
    assert server.state(team.package, "1.0.3") == "published"

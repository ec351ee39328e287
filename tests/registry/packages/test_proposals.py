"""Proposals that overtake, follow, revise and outlast one another."""

import pytest

from skillsync_schemas.formats.archive import unpack
from tests.support.machine import Machine
from tests.support.proposals import Team
from tests.support.server import skill_text


@pytest.fixture
def team(server):
    return Team(server)


def outdated_by(team, sent):
    return team.proposal(sent)["outdated_by"]


def latest_text(team):
    version = team.server.api("GET", f"/packages/{team.package}")["version"]
    archive = team.server.request("GET", f"/packages/{team.package}/{version}/archive").data
    return unpack(archive)["SKILL.md"].data.decode()


@pytest.mark.parametrize("base", ["1.0.0", None], ids=["with a base", "as the released client"])
@pytest.mark.parametrize("order", [1, -1], ids=["lower first", "higher first"])
def test_the_second_of_two_changes_from_one_base_has_to_be_revised(team, base, order):
    sent = [(person, team.send(person, person.name, base=base)) for person in (team.ada, team.bob)]
    (_, first), (author, second) = sent[::order]
    team.approve(first)
    assert outdated_by(team, second) == first["version"]
    assert team.decide(team.rita, second, "approve") == "out-of-date"
    assert team.send(author, "Not merged", revises=second["proposal"])["code"] == "out-of-date"
    revised = team.send(author, "Merged", revises=second["proposal"], base=first["version"])
    assert (revised["version"], revised["proposal"]) == ("1.0.3", second["proposal"])
    assert team.decide(team.rita, second, "approve") == "revised"
    team.approve(revised)
    assert latest_text(team).endswith("\nMerged\n")


def test_a_stale_base_is_refused_and_stores_nothing(server, team):
    server.skill(team.package, "Newer", "1.1.0")
    before = server.blobs()
    assert team.send(team.rita, team.namespace, propose=False, base="1.0.0")["code"] == "out-of-date"
    assert server.blobs() == before


def test_of_two_first_versions_only_one_is_approved(team):
    first, second = (team.send(person, person.name, name="new") for person in (team.ada, team.bob))
    team.approve(second)
    assert team.decide(team.rita, first, "approve") == "out-of-date"


@pytest.mark.parametrize("base", ["1.0.1", None])
@pytest.mark.parametrize("order", [1, -1])
def test_stacked_proposals_are_approved_in_either_order(team, base, order):
    for each in [team.send(team.ada, "A"), team.send(team.ada, "A and B", base=base)][::order]:
        team.approve(each)
    assert latest_text(team).endswith("\nA and B\n")


@pytest.mark.parametrize("order", [1, -1])
def test_a_proposal_that_lacks_its_authors_earlier_one_has_to_be_revised(team, order):
    texts = ["A\nStart", "Start\nB"]
    first, second = [team.send(team.ada, text) for text in texts][::order]
    team.approve(first)
    assert team.decide(team.rita, second, "approve") == "out-of-date"
    assert latest_text(team).endswith(f"\n{texts[::order][0]}\n")


@pytest.mark.parametrize(("folder", "refusal"), [("one", None), ("two", "out-of-date")])
def test_a_proposal_is_reworded_only_in_its_own_folder(tmp_path, server, team, folder, refusal):
    ada = Machine(tmp_path, server, team.ada.token)
    sent = []
    for place, text in (("one", "Tset it\n"), (folder, "Test it\n")):
        ada.write({f"{place}/SKILL.md": skill_text("demo", text)})
        sent += ada("publish", place, "-n", team.namespace, "--propose", "--json").json["results"]
    team.approve(sent[0])
    assert team.decide(team.rita, sent[1], "approve") == refusal


@pytest.mark.parametrize(("text", "refusal"), [("A\nStart\nC", None), ("Start\nC", "out-of-date")])
def test_a_revision_stays_stacked_only_while_it_has_the_earlier_change(team, text, refusal):
    lower, upper = team.send(team.ada, "A\nStart"), team.send(team.ada, "A\nStart\nB")
    revised = team.send(team.ada, text, revises=upper["proposal"])
    team.approve(lower)
    assert team.decide(team.rita, revised, "approve") == refusal


def test_a_proposal_that_was_named_as_the_base_stays_included_in_a_revision(team):
    lower, upper = team.send(team.ada, "A"), team.send(team.ada, "Reworded", base="1.0.1")
    team.approve(lower)
    team.approve(team.send(team.ada, "Reworded again", revises=upper["proposal"]))
    assert latest_text(team).endswith("\nReworded again\n")


def test_a_stacked_proposal_falls_behind_when_the_one_below_is_revised(team):
    lower, upper = team.send(team.ada, "A"), team.send(team.ada, "A and B")
    team.approve(team.send(team.ada, "A, mended", revises=lower["proposal"]))
    assert outdated_by(team, upper) == "1.0.3"


def test_a_backport_minds_only_its_own_line(server, team):
    server.skill(team.package, "Two", "2.0.0")
    backport = team.send(team.ada, "Mended", version="1.0.5", base="1.0.0")
    server.skill(team.package, "Three", "3.0.0")
    server.skill(team.package, "Beta", "1.0.1-beta.1")
    assert (outdated_by(team, backport), team.proposal(backport)["base"]) == (None, "1.0.0")
    server.skill(team.package, "Another mend", "1.0.1")
    assert outdated_by(team, backport) == "1.0.1"
    server.api("PUT", f"/packages/{team.package}/1.0.1/yank")
    team.approve(backport)


def test_a_rejected_proposal_outlasts_the_one_that_takes_its_number(team):
    rejected = team.send(team.ada, "Ada's")
    team.reject(rejected, "Too long")
    later = team.send(team.bob, "Bob's")
    assert later["version"] == rejected["version"] == "1.0.1"
    team.approve(later)
    kept = team.proposal(rejected)
    assert (kept["state"], kept["reason"], kept["diff"][0]["lines"][-1]) == ("rejected", "Too long", "+Ada's")

    assert team.send(team.ada, "Shorter", revises=rejected["proposal"])["code"] == "out-of-date"
    revised = team.send(team.ada, "Both", revises=rejected["proposal"], base="1.0.1")
    assert revised["version"] == "1.0.2"
    team.approve(revised)


def test_a_change_from_a_deleted_base_is_accepted_and_shown_whole(server, team):
    server.skill(team.package, "Start\nSecret\n", "1.1.0")
    earlier = team.send(team.ada, "Start\nSecret\nMore", base="1.1.0")
    server.api("POST", f"/packages/{team.package}/deletion", version="1.1.0", reason="A leak")
    assert "+Secret" in team.proposal(earlier)["diff"][0]["lines"]
    later = team.send(team.bob, "Start\nMended", base="1.1.0")
    assert "which is deleted" in later["warnings"][0]
    team.approve(later)


def test_only_its_author_and_reviewers_know_of_a_proposal(server, team):
    sent = team.send(team.ada, "Ada's")
    path = f"/proposals/{sent['proposal']}"
    server.api("POST", f"{path}/comments", team.rita.token, text="Between us")
    assert team.send(team.bob, "Mine now", revises=sent["proposal"])["code"] == "not-found"
    assert team.send(team.rita, "Mine now", revises=sent["proposal"])["code"] == "forbidden"
    team.approve(sent)
    public = server.api("GET", f"/packages/{team.package}/1.0.1/review", team.bob.token)
    assert (public["proposal"], public["history"]) == (None, [])
    assert server.request("GET", path, team.bob.token).status == 404

    read_only = server.api("POST", "/tokens", team.ada.token, actions=["read"])["token"]
    assert server.request("POST", f"{path}/comments", read_only, json={"text": "Hi"}).status == 403
    server.api("DELETE", f"/namespaces/{team.namespace}/members/{team.ada.name}")
    assert server.request("GET", path, team.ada.token).status == 404
    assert server.api("GET", "/proposals", team.ada.token)["reviews"] == []

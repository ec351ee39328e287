"""A proposal's pages, as its author, its reviewers and others see them."""

import re

import pytest

from tests.support.browser import signed_in
from tests.support.proposals import Team


@pytest.fixture
def team(server):
    return Team(server)


def reply(visitor, proposal, action, reason="", revision=1):
    page = f"/-/proposals/{proposal}"
    response = visitor.submit(page, page, action=action, reason=reason, revision=str(revision))
    return response.status, response.data.decode()


def counts(visitor):
    """What the header says is waiting: the visitor's own proposals, and those to review."""
    page = visitor.text("/-/account")
    found = (
        re.search(rf'>{link} <span class="badge count">(\d+)', page) for link in ("My proposals", "Team")
    )
    return tuple(int(each[1]) if each else 0 for each in found)


def test_an_author_follows_a_rejection_and_a_revision_to_approval(server, team):
    ada, rita = signed_in(server, team.ada.name), signed_in(server, team.rita.name)
    proposal = team.send(team.ada, "First try")["proposal"]
    page = f"/-/proposals/{proposal}"
    assert (counts(ada), counts(rita)) == ((0, 0), (0, 1))
    assert f'href="{page}"' in rita.text("/-/reviews")

    status, text = reply(rita, proposal, "reject")
    assert (status, "say why you reject it" in text, 'aria-invalid="true"' in text) == (422, True, True)
    assert reply(rita, proposal, "reject", "<b>Too vague</b>")[0] == 303
    assert (counts(ada), counts(rita)) == ((1, 0), (0, 0))
    assert "&lt;b&gt;Too vague" in ada.text("/-/proposals")
    assert f'href="/-/publish?revise={proposal}"' in ada.text(page)
    assert counts(ada) == (0, 0)

    assert reply(ada, proposal, "comment", "I will add a step")[0] == 303
    team.send(team.ada, "Second try", revises=proposal)
    assert "-First try" in rita.text(f"{page}?since=1")
    earlier = rita.text(f"{page}?revision=1")
    assert "+First try" in earlier and 'value="approve"' not in earlier
    assert rita.get(f"{page}?revision=3").status == 404

    status, text = reply(rita, proposal, "approve", revision=1)
    assert status == 409 and "has revised this proposal since you read it" in text and "+Second try" in text
    assert reply(rita, proposal, "approve", revision=2)[0] == 303
    assert server.state(team.package, "1.0.1") == "published"
    for words in ("Too vague", "I will add a step", "approved this"):
        assert words in ada.text(page)
    status, text = reply(rita, proposal, "reject", "Late", revision=2)
    assert status == 409 and "already been approved" in text and "Late" in text


def test_an_out_of_date_proposal_says_so_to_both_sides_and_can_be_withdrawn(server, team):
    ada, rita = signed_in(server, team.ada.name), signed_in(server, team.rita.name)
    proposal = team.send(team.ada, "Ada's")["proposal"]
    page = f"/-/proposals/{proposal}"
    team.approve(team.send(team.bob, "Bob's"))
    assert (counts(ada), counts(rita)) == ((1, 0), (0, 0))
    for visitor, path in ((ada, page), (rita, page), (rita, f"/{team.package}@1.0.1/review")):
        text = visitor.text(path)
        assert "out of date, and cannot be approved" in text and 'value="approve"' not in text
    assert reply(rita, proposal, "approve")[0] == 409
    assert reply(ada, proposal, "reject")[0] == 303
    assert "withdrew this proposal" in rita.text(page)
    assert counts(ada) == (0, 0)


def test_a_proposals_page_does_not_show_blocked_content_or_hide_a_yanked_bases(server, team):
    rita = signed_in(server, team.rita.name)
    harmful = team.send(team.ada, "Harmful")
    team.approve(harmful)
    later = team.send(team.bob, "Harmful\nMore", base="1.0.1")["proposal"]
    assert "+Harmful" not in rita.text(f"/-/proposals/{later}")
    server.api("PUT", f"/packages/{team.package}/1.0.1/block", reason="It leaks")
    text = rita.text(f"/-/proposals/{harmful['proposal']}")
    assert "Harmful" not in text and "is blocked (It leaks)" in text
    assert "+Harmful" in rita.text(f"/-/proposals/{later}")

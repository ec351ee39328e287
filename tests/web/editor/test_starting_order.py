"""The order of the versions and proposals that a change can start from."""

from datetime import timedelta

import pytest

from skillsync_registry.access import Viewer
from skillsync_registry.packages.bases import starting_points
from skillsync_registry.storage.tables import Proposal, Release, now

pytestmark = pytest.mark.quick

ADA = Viewer("ada", roles={"team": "publisher"})
START = now()


def history(events):
    """Releases and Ada's proposals, from `VERSION STATE AUTHOR` and `proposal STATE BASE`, oldest first."""
    releases, own = [], []
    for number, (subject, state, third) in enumerate(event.split() for event in events.split(", ")):
        row = {"id": number, "package": "team/guide", "state": state}
        moment = START + timedelta(minutes=number)
        if subject == "proposal":
            base = None if third == "none" else third
            own.append(Proposal(**row, author="ada", version="proposal", base=base, created_at=moment))
        else:
            was = "published" if state == "deleted" else None
            releases.append(
                Release(**row, version=subject, published_by=third, published_at=moment, deleted_from=was)
            )
    return releases, own


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ("1.0.0 published bob, 1.1.0 published bob, 1.0.1 published bob", "1.1.0"),
        ("1.0.0 published bob, 1.1.0 yanked bob", "1.1.0 1.0.0"),
        ("1.0.0 yanked bob, 1.1.0 published bob", "1.1.0"),
        ("9.0.0 yanked bob, 1.1.0 published bob", "1.1.0"),
        ("1.0.0 published bob, 2.0.0-rc.1 yanked bob, 2.0.0-rc.2 published bob", "1.0.0 2.0.0-rc.2"),
        ("1.0.0 published bob, 2.0.0-rc.1 published bob, 2.0.0-rc.2 deleted bob", "1.0.0 2.0.0-rc.1"),
        ("1.0.0 published bob, 2.0.0-rc.1 published bob, 1.0.1 published bob", "1.0.1"),
        ("1.0.0 published bob, 1.1.0 blocked ada", "1.1.0 1.0.0"),
        ("1.0.0 published bob, 1.1.0 blocked bob", "1.0.0"),
        ("1.0.0 yanked bob, 1.1.0 deleted ada", "1.0.0"),
        ("1.0.0 blocked bob", "1.0.0"),
        ("1.0.0 pending bob", ""),
        ("proposal withdrawn none", "proposal"),
        ("1.0.0 published bob, proposal rejected 1.0.0", "proposal 1.0.0"),
        ("1.0.0 published bob, proposal withdrawn 1.0.0", "1.0.0 proposal"),
        ("1.0.0 published bob, proposal pending 1.0.0, 1.1.0 published bob", "1.1.0 proposal"),
        ("1.0.0 published bob, proposal rejected 1.0.0, 1.1.0 published ada", "1.1.0"),
    ],
)
def test_a_change_starts_from_the_newest_work_that_its_author_may_build_on(events, expected):
    assert [point.version for point in starting_points(ADA, *history(events))] == expected.split()

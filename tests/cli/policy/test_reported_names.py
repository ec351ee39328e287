"""A repository has one name, however it was cloned."""

import pytest

from skillsync.policy.reported_names import repository_name

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    "address",
    [
        "https://git.test/acme/shop.git",
        "https://user:secret@git.test/acme/shop/?token=secret",
        "git@git.test:shop.git",
        "ssh://git@git.test:22/v3/acme/shop",
        "/srv/git/shop/.git",
        "C:\\git\\shop",
        "../shop",
    ],
)
def test_the_name_is_the_last_part_of_the_address(address):
    assert repository_name(address) == "shop"


def test_without_an_origin_the_first_remote_gives_it():
    assert repository_name("") is repository_name("..") is None

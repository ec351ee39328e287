"""Telling the commit that `fleet update` pushed from a person's."""

import os
from contextlib import ExitStack
from unittest.mock import patch

import pytest

from skillsync.fleet.update_branch import BRANCH, UpdateBranch
from skillsync.git.remote import Remote
from skillsync.git.settings import Access
from tests.support.machine import write

pytestmark = pytest.mark.quick


@pytest.fixture
def look(upstream):
    """Gives the update branch as a new run finds it."""
    with patch.dict(os.environ, upstream.machine.env, clear=True), ExitStack() as cleanup:
        yield lambda: UpdateBranch(Remote(upstream.url, Access(), cleanup))


@pytest.mark.parametrize("how", [["-m", "Mine"], ["--amend", "--no-edit"]], ids=["added", "amended"])
def test_a_commit_is_a_persons_until_it_is_merged(upstream, look, how):
    branch = look()
    write(branch.folder, {"skillsync.lock": "New.\n"})
    branch.stage()
    branch.push()
    assert not look().has_persons_commit

    upstream.git("switch", BRANCH)
    write(upstream.folder, {"README.md": "Mine.\n"})
    upstream.git("commit", "--all", *how)
    upstream.git("switch", "main")
    assert look().has_persons_commit

    upstream.git("merge", BRANCH)
    assert not look().has_persons_commit

"""Tests skip without an outside tool, except in CI, where that would hide them."""

import os

import pytest


def need(present, reason):
    if not present:
        (pytest.fail if os.environ.get("SKILLSYNC_REQUIRE_TOOLS") else pytest.skip)(reason)

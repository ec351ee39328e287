"""pytest, with no network but loopback."""

import sys

import pytest

from tests.support.isolation import enter_loopback_only_network

if __name__ == "__main__":  # a forked server imports this module again
    enter_loopback_only_network()
    sys.exit(pytest.main())

"""pytest, with no network but loopback."""

import sys

import pytest

from tests.support.isolation import enter_loopback_only_network

enter_loopback_only_network()
sys.exit(pytest.main())

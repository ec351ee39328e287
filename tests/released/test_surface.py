"""The released commands, flags, JSON keys, routes and Python names are all still there."""

import json
import os

import pytest

from skillsync.sdk import Client
from tests.released.fixtures import RECORDED, RELEASES
from tests.released.surface.snapshot import describe_surface
from tests.support.machine import Machine
from tests.support.server import clean_environment

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("release", RELEASES[-1:], indirect=True)]


def test_nothing_released_is_gone(tmp_path, release, released_server):
    released = json.loads((RECORDED / "surface.json").read_text(encoding="utf-8"))
    current = describe_surface(Machine(tmp_path / "user", released_server), released_server)
    gone = [name for name in released if name not in current]
    gone += [
        f"{name}: {part}" for name in current for part in released.get(name, ()) if part not in current[name]
    ]
    assert gone == []


def test_a_skill_from_the_sdk_has_its_released_attributes(tmp_path, monkeypatch, registry, tokens):
    monkeypatch.setattr(os, "environ", clean_environment(tmp_path))
    skill = Client(registry.url, token=tokens["ada"]).skill("team/review", "1.0.0")
    assert (skill.package, skill.version) == ("team/review", "1.0.0")
    assert skill.description == "Reviews a pull request."
    assert skill.text.endswith("Edition 1.\n")
    assert skill.files == ["SKILL.md", "assets/logo.png", "references/checklist.md", "scripts/check.sh"]
    assert skill.read("references/checklist.md") == b"Checklist 1.\n"

"""Fixtures for namespaces that other clients read."""

import pytest

from skillsync_schemas.formats.archive import File
from tests.support.server import skill_text


@pytest.fixture
def shelf(server):
    """A public namespace: one skill to be seen, beside a rule and skills in every other state."""
    ns = server.namespace("public")
    files = {
        "references/stripes.md": "Count them twice.",
        "scripts/count.sh": File(b"#!/bin/sh\n", executable=True),
        "logo.png": b"\x89PNG\x00\xff",
        "evals/evals.json": "{}",
    }
    server.skill(f"{ns}/zebra", "OLD", "1.0.0", description="Reviews zebras.")
    server.skill(f"{ns}/zebra", "THE-BODY", "1.1.0", description="Reviews zebras.", files=files)
    server.skill(f"{ns}/zebra", "RECALLED", "1.2.0", description="Reviews zebras.")
    server.rule(f"{ns}/brief")
    for name in ("blocked", "yanked"):
        server.skill(f"{ns}/{name}", version="1.0.0")
    for path in ("zebra/1.2.0/block", "blocked/1.0.0/block", "yanked/1.0.0/yank"):
        server.api("PUT", f"/packages/{ns}/{path}", reason="leaks")
    author = server.user(reader=ns)[1]
    server.publish(
        f"{ns}/pending", {"SKILL.md": skill_text("pending")}, author, version="1.0.0", propose=True
    )
    return ns


@pytest.fixture
def secret(server):
    ns = server.namespace("private")
    server.skill(f"{ns}/hidden-zebra", "SECRET", "1.0.0", description="Reviews zebras in secret.")
    return ns

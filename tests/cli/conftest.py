import pytest

from skillsync_schemas.formats.archive import File

LINES = "one\n2\n3\n4\n5\n6\nseven\n"


@pytest.fixture
def release(server, ns):
    """Publishes the skill `demo` with some words of its text replaced."""

    def publish(files=None, **words):
        text = LINES
        for old, new in words.items():
            text = text.replace(old, new)
        server.skill(
            f"{ns}/demo", text, files={"run.sh": File(b"#!/bin/sh\n", True)} if files is None else files
        )

    return publish


@pytest.fixture
def demo(cli, ns, release):
    release()
    cli("add", f"{ns}/demo")
    return f"{ns}/demo"

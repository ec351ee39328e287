"""Schemathesis, against our own server's description of its API."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import ADMIN_TOKEN, Server, clean_environment

pytestmark = pytest.mark.fuzz

# Half of the generated requests name things that exist, so that they get past the first lookup.
CONFIG = """
[dictionaries]
namespaces = { values = ["samples"] }
names = { values = ["pr-review", "starter", "samples", "ada"] }
versions = { values = ["1.0.0"] }

[parameters]
"path.namespace" = { dictionary = "namespaces", probability = 0.7 }
"path.name" = { dictionary = "names", probability = 0.7 }
"path.user" = { dictionary = "names", probability = 0.7 }
"path.version" = { dictionary = "versions", probability = 0.7 }
"""


def test_no_request_causes_a_server_error(tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    with Server(tmp_path / "server", "--demo") as server:
        server.api("POST", "/users", name="ada")
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/api/v1/openapi.json"]
        command += ["--checks", "not_a_server_error", "--seed", "1", "--max-examples", "100"]
        command += ["--header", f"Authorization: Bearer {ADMIN_TOKEN}"]
        # The server would connect to whichever address was generated for a webhook.
        command += ["--exclude-name", "POST /api/v1/webhooks"]
        # Revoking the token in use would leave the rest of the run with nothing but refusals.
        runs = [["--exclude-path", "/api/v1/tokens/{number}"], ["--include-path", "/api/v1/tokens/{number}"]]
        for only in runs:
            subprocess.run([*command, *only], cwd=tmp_path, env=clean_environment(tmp_path), check=True)
    assert "Traceback" not in server.log.read_text()

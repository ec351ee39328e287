"""A registry with an outside scanner: the real Bandit, and a script for what Bandit cannot be made to do."""

import re
import shlex
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.browser import signed_in
from tests.support.corpus import ROOT
from tests.support.editor import visit
from tests.support.machine import Machine
from tests.support.server import Server, skill_text

PYTHON = shlex.quote(Path(sys.executable).as_posix())
DANGEROUS = "import subprocess, sys\nsubprocess.call(sys.argv[1], shell=True)\n"
SCRIPT = """
import json, pathlib, sys, time
text = (pathlib.Path(sys.argv[1]) / "SKILL.md").read_text()
here = pathlib.Path(__file__).parent
(here / "ran").touch()
if "crash" in text or (here / "broken").exists():
    sys.exit(3)
while "wait" in text and not (here / "go").exists():
    (here / "waiting").touch()
    time.sleep(0.05)
found = {"ruleId": "<i>rule", "level": "error", "message": {"text": "<script>alert(1)</script>"}}
run = {"tool": {"driver": {"name": "<b>Probe"}}, "results": [found] * ("inject" in text)}
print(json.dumps({"version": "2.1.0", "runs": [run]}))
"""


@pytest.fixture(scope="module")
def bandit(tmp_path_factory, backend):
    """Runs the command that the manual gives."""
    manual = (ROOT / "docs/server.md").read_text(encoding="utf-8")
    command = f"{PYTHON} -m " + re.search("SKILLSYNC_SCANNER='(bandit .*)'", manual)[1]
    with Server(tmp_path_factory.mktemp("bandit"), SKILLSYNC_SCANNER=command, **backend()) as running:
        yield running


@pytest.fixture(scope="module")
def scripted(tmp_path_factory, backend):
    folder = tmp_path_factory.mktemp("scripted")
    (folder / "scan.py").write_text(SCRIPT)
    command = f"{PYTHON} {shlex.quote((folder / 'scan.py').as_posix())}"
    with Server(folder, SKILLSYNC_SCANNER=command, **backend()) as running:
        yield running


def upload(server, package, body="Do it.\n", files=None, **query):
    files = {"SKILL.md": skill_text(package.split("/")[1], body), **(files or {})}
    response = server.upload(package, files, **query)
    assert response.status == 200, response.data
    return response.json()


def blocking(outcome):
    return [(found["rule"], found["file"]) for found in outcome["findings"] if found["blocking"]]


def approve(server, folder, package, version):
    token = server.user(reviewer=package.split("/")[0])[1]
    Machine(folder, server, token)("review", "approve", f"{package}@{version}")


@pytest.mark.parametrize(("files", "rules"), [({}, []), ({"a.py": "assert 1\n"}, ["Bandit/B101"])])
def test_bandit_lets_a_package_without_errors_through(bandit, ns, files, rules):
    outcome = upload(bandit, f"{ns}/demo", files=files)
    assert (outcome["status"], [found["rule"] for found in outcome["findings"]]) == ("published", rules)


def test_a_package_cannot_hide_an_error_from_bandit(bandit, ns):
    scripts = dict.fromkeys(["run.py", "my scripts/run.py", "CVS/a.git.py", ".hidden/run.py"], DANGEROUS)
    scripts["excused.py"] = DANGEROUS.replace("True)", "True)  # nosec")
    tricks = {".bandit": "[bandit]\nskips = B602\n", "bandit.py": "raise SystemExit(0)\n"}
    outcome = upload(bandit, f"{ns}/demo", files=scripts | tricks)
    assert outcome["status"] == "pending"
    assert sorted(blocking(outcome)) == [("Bandit/B602", path) for path in sorted(scripts)]


def test_a_file_that_bandit_cannot_parse_goes_to_review(bandit, ns):
    outcome = upload(bandit, f"{ns}/demo", files={"a.py": "def (\n"})
    assert blocking(outcome) == [("Bandit/not-scanned", "a.py")]


def test_an_approval_holds_until_the_file_changes(bandit, tmp_path):
    package = f"{bandit.namespace()}/demo"
    first = upload(bandit, package, files={"run.py": DANGEROUS})
    approve(bandit, tmp_path, package, first["version"])
    assert upload(bandit, package, "More.\n", {"run.py": DANGEROUS}, bump="patch")["status"] == "published"
    assert upload(bandit, package, files={"run.py": DANGEROUS + "#\n"}, bump="patch")["status"] == "pending"


def test_the_cli_names_the_scanner(bandit, tmp_path, ns):
    cli = Machine(tmp_path, bandit)
    cli.write({"demo/SKILL.md": skill_text("demo"), "demo/run.py": DANGEROUS})
    published = cli("publish", "demo", "--namespace", ns, "--version", "1.0.0", code=1)
    assert "demo/run.py:2: Bandit: subprocess call with shell=True" in published.err
    assert "Bandit/B602 (blocking): run.py:2" in cli("review", "show", f"{ns}/demo@1.0.0").out


def test_an_import_is_scanned(scripted, tmp_path):
    namespace, cli = scripted.namespace(), Machine(tmp_path, scripted)
    cli.write({"skills/demo/SKILL.md": skill_text("demo", "inject\n")})
    imported = cli("import", "skills", "--namespace", namespace, "--yes", code=1)
    assert "<b>Probe: <script>" in imported.err and "waiting for review" in imported.out


def test_a_revision_is_scanned(scripted, ns):
    first = upload(scripted, f"{ns}/demo", propose=True)
    revised = upload(scripted, f"{ns}/demo", "inject\n", revises=first["proposal"])
    assert (blocking(first), blocking(revised)) == ([], [("<b>Probe/<i>rule", "")])


def test_approving_one_failed_scan_does_not_clear_the_next(scripted, tmp_path):
    package = f"{scripted.namespace()}/demo"
    first = upload(scripted, package, "crash\n")
    assert first["status"] == "pending"
    approve(scripted, tmp_path, package, first["version"])
    assert upload(scripted, package, "crash again\n", bump="patch")["status"] == "pending"


def test_the_editor_is_scanned_and_pages_show_the_scanners_words_as_text(scripted, tmp_path):
    namespace = scripted.namespace()
    scripted.skill(f"{namespace}/demo", "One.\nTwo.\nThree.\n", "1.0.0")
    author = signed_in(scripted, scripted.user(publisher=namespace)[0])
    file = ("SKILL.md", skill_text("demo", "One.\nTwo.\nThree.\ninject\n").encode())
    preview = visit(author, f"namespace={namespace}").press("preview", file=file)
    pages = [preview.html, author.text(preview.send())]
    assert scripted.state(f"{namespace}/demo", "1.0.1") == "pending"
    approve(scripted, tmp_path, f"{namespace}/demo", "1.0.1")
    for html in (*pages, author.text(f"/{namespace}/demo")):
        assert "&lt;b&gt;Probe" in html and "&lt;script&gt;alert(1)" in html
        assert not re.search("<b>Probe|<i>rule|<script>alert", html)


def test_others_can_write_during_a_scan(scripted, ns):
    folder = scripted.data.parent
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(upload, scripted, f"{ns}/slow", "wait\n")
        while not (folder / "waiting").exists() and not slow.done():
            time.sleep(0.05)
        assert upload(scripted, f"{ns}/quick")["status"] == "published"
        assert not slow.done()
        (folder / "go").touch()
        assert slow.result()["status"] == "published"


def test_the_server_does_not_start_without_its_scanner(tmp_path):
    with pytest.raises(RuntimeError, match="error: SKILLSYNC_SCANNER: there is no program 'no-such-scanner'"):
        Server(tmp_path, SKILLSYNC_SCANNER="no-such-scanner {folder}")


def test_publishing_again_replaces_a_failed_scan(scripted, ns):
    broken = scripted.data.parent / "broken"
    broken.touch()
    first = upload(scripted, f"{ns}/demo")
    broken.unlink()
    second = upload(scripted, f"{ns}/demo")
    assert (len(blocking(first)), blocking(second), second["status"]) == (1, [], "pending")


def test_an_upload_that_its_sender_may_not_publish_is_not_scanned(scripted, ns):
    ran = scripted.data.parent / "ran"
    ran.unlink(missing_ok=True)
    token = scripted.user()[1]
    missing, readable = ns, scripted.namespace()
    assert [scripted.upload(f"{name}/demo", token=token).status for name in (missing, readable)] == [404, 403]
    assert not ran.exists()

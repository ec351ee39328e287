"""Running an outside scanner and reading its SARIF, with small scripts as the scanners."""

import json
import os
import shlex
import sys
import time
from pathlib import Path

import pytest

from skillsync_core.authoring.draft import AuthoredFiles, build_draft
from skillsync_registry.packages.outside_scanner.process import ScanFailed
from skillsync_registry.packages.outside_scanner.sarif import read_sarif
from skillsync_registry.packages.outside_scanner.scanner import OutsideScanner
from skillsync_registry.settings import Settings, load_settings
from skillsync_schemas.errors import Invalid
from tests.support.server import as_files, skill_text

RULES = [
    {"id": "grave", "defaultConfiguration": {"level": "error"}, "messageStrings": {"m": {"text": "saw {0}"}}},
    {"id": "mild"},
]
TOKEN = "ghp_" + "Zk3v9QmT1xLw8RbN5cYp2HdJ7sGf4AeU6oKi"


def sarif(*results, **run):
    tool = {"driver": {"name": "Probe", "rules": RULES}, "extensions": [{"name": "x", "rules": RULES[::-1]}]}
    return json.dumps({"version": "2.1.0", "runs": [{"tool": tool, "results": results, **run}]})


def result(text="bad", uri="SKILL.md", rule="grave"):
    place = {"artifactLocation": {"uri": uri}, "region": {"startLine": 2}}
    return {"ruleId": rule, "message": {"text": text}, "locations": [{"physicalLocation": place}]}


@pytest.fixture
def scan(tmp_path):
    def run(code, *arguments, files=None, **settings):
        script = tmp_path / "scanner.py"
        script.write_text(f"import json, os, pathlib, subprocess, sys, time\n{code}", encoding="utf-8")
        command = shlex.join([Path(sys.executable).as_posix(), script.as_posix(), *arguments])
        authored = AuthoredFiles("demo", as_files({"SKILL.md": skill_text("demo"), **(files or {})}))
        scanner = OutsideScanner(Settings(data=tmp_path, scanner=command, **settings))
        return scanner.scan(build_draft(authored, "team").package)

    return run


@pytest.mark.parametrize(
    ("given", "errors"),
    [
        ({"ruleId": "grave"}, [True]),
        ({"ruleId": "grave/case"}, [True]),
        ({"ruleIndex": 0}, [True]),
        ({"rule": {"index": 1, "toolComponent": {"index": 0}}}, [True]),
        ({"ruleId": "mild"}, [False]),
        ({"ruleId": "unknown", "level": "error"}, [True]),
        ({"ruleId": "grave", "level": "note"}, [False]),
        ({"ruleId": "grave", "kind": "informational"}, [False]),
        ({"ruleId": "grave", "kind": "pass"}, []),
        ({"ruleId": "grave", "baselineState": "absent"}, []),
        ({"ruleId": "grave", "suppressions": [{"kind": "inSource"}]}, [True]),
        ({"ruleId": "grave", "suppressions": [{"kind": "external", "status": "rejected"}]}, [True]),
        ({"ruleId": "grave", "suppressions": [{"kind": "external"}]}, [False]),
    ],
)
def test_which_results_are_errors(given, errors):
    assert [remark.is_error for remark in read_sarif(sarif(given).encode())] == errors


def test_a_level_a_message_and_a_file_can_come_from_elsewhere_in_the_log():
    override = {"descriptor": {"index": 1}, "configuration": {"level": "error"}}
    place = {"physicalLocation": {"artifactLocation": {"index": 0}}}
    log = sarif(
        {"ruleId": "mild", "locations": [place]},
        {"ruleId": "grave", "message": {"id": "m", "arguments": ["eval"]}},
        invocations=[{"ruleConfigurationOverrides": [override]}],
        artifacts=[{"location": {"uri": "a.py"}}],
    )
    first, second = read_sarif(log.encode())
    assert (first.is_error, first.uri, second.text) == (True, "a.py", "saw eval")


BAD_LOGS = {
    "empty": "",
    "list": "[]",
    "cut": sarif()[:-3],
    "deep": '{"x":' + "[" * 100_000,
    "no runs": '{"version": "2.1.0", "runs": []}',
    "no results": sarif(results=None),
    "unknown level": sarif({"level": "critical"}),
    "unsuccessful": sarif(invocations=[{"executionSuccessful": False}]),
}


@pytest.mark.parametrize("name", BAD_LOGS)
def test_only_the_log_of_a_finished_scan_is_a_verdict(name):
    with pytest.raises(ScanFailed):
        read_sarif(BAD_LOGS[name].encode())


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (f"print({sarif()!r}); sys.exit(2)", "exited with 2"),
        (f"print({sarif()!r}); sys.exit(1)", "reported nothing"),
        ("raise ValueError('private words')", "not a SARIF"),
        ("while True: print('x' * 1_000_000)", "more than 20 MB"),
        ("while True: print('x' * 1_000_000, file=sys.stderr)", "more than 20 MB"),
    ],
)
def test_a_failure_blocks_and_cannot_be_cleared(scan, code, reason):
    (finding,) = scan(code)
    assert (finding.blocking, finding.fingerprint) == (True, None)
    assert reason in finding.message and "private words" not in finding.message


def test_only_the_log_has_what_a_failing_scanner_said(scan, caplog):
    scan("sys.exit('no licence')")
    assert "no licence" in caplog.text


@pytest.mark.parametrize("hangs", [True, False])
@pytest.mark.skipif(os.name == "nt", reason="this needs process groups")
def test_children_end_with_the_scanner(scan, tmp_path, hangs):
    beat = tmp_path / "beat"
    child = f"import time\nfor _ in range(500): open({str(beat)!r}, 'a').write('x'); time.sleep(0.02)"
    code = f"subprocess.Popen([sys.executable, '-c', {child!r}])\n"
    code += f"while not os.path.exists({str(beat)!r}): time.sleep(0.01)\n"
    findings = scan(code + ("time.sleep(60)" if hangs else f"print({sarif()!r})"), scanner_timeout=3)
    assert ["did not finish in 3 s" in finding.message for finding in findings] == [True] * hangs
    time.sleep(0.1)
    before = beat.read_text()
    time.sleep(0.3)
    assert beat.read_text() == before


def test_the_scanner_gets_no_secrets_and_no_configuration_of_the_package(scan, tmp_path, monkeypatch):
    for name in ("SKILLSYNC_ADMIN_TOKEN", "AWS_SECRET_ACCESS_KEY", "SCANNER_KEY"):
        monkeypatch.setenv(name, "value")
    seen = tmp_path / "seen.json"
    code = (
        "facts = [dict(os.environ), os.listdir(), os.listdir(sys.argv[1]), sys.argv[1]]\n"
        f"pathlib.Path({str(seen)!r}).write_text(json.dumps(facts))\n"
        f"print({sarif(result(uri='__.semgrepignore'))!r})"
    )
    files = dict.fromkeys([".semgrepignore", "_.semgrepignore", "pyproject.toml"], "")
    (finding,) = scan(code, files=files, scanner_env="SCANNER_KEY")
    environment, beside, names, folder = json.loads(seen.read_text())
    assert [name for name, value in environment.items() if value == "value"] == ["SCANNER_KEY"]
    assert beside == []
    assert set(names) == {
        "SKILL.md",
        "skillpack.toml",
        "__.semgrepignore",
        "_.semgrepignore",
        "__pyproject.toml",
    }
    assert finding.file == ".semgrepignore"
    assert not Path(folder).exists() and not Path(environment["HOME"]).exists()


def test_sarif_is_read_from_the_output_file_if_the_command_names_one(scan):
    code = f"print('working'); pathlib.Path(sys.argv[2][4:]).write_text({sarif(result())!r}); sys.exit(1)"
    (finding,) = scan(code, "{folder}", "out={output}")
    assert (finding.rule, str(finding), finding.blocking) == ("Probe/grave", "SKILL.md:2: Probe: bad", True)


def test_a_scanners_text_is_one_short_line_and_its_place_is_in_the_package(scan):
    log = sarif(result(f"a\n\x1b[2J\u202e {TOKEN} " + "b " * 5_000, uri="../../elsewhere"))
    (finding,) = scan(f"print({log!r})")
    assert finding.message.startswith("a [2J<U+202E> … b") and len(finding.message) <= 500
    assert (finding.file, finding.line) == ("", None)


def test_an_error_is_not_lost_among_many_warnings(scan):
    log = sarif(*(result(str(number), rule="mild") for number in range(300)), result())
    findings = scan(f"print({log!r})")
    assert [finding.blocking for finding in findings] == [True] + [False] * 200
    assert "101 more findings" in findings[-1].message


@pytest.mark.parametrize(("command", "reason"), [("no-such-scanner -r", "no program"), ("a 'b", "quotation")])
def test_a_bad_command_is_refused(tmp_path, command, reason):
    with pytest.raises(Invalid, match=f"SKILLSYNC_SCANNER: .*{reason}"):
        OutsideScanner(Settings(data=tmp_path, scanner=command))


def test_the_registrys_settings_cannot_be_passed_on(tmp_path, monkeypatch):
    monkeypatch.setenv("SKILLSYNC_SCANNER_ENV", "KEY,SKILLSYNC_ADMIN_TOKEN")
    with pytest.raises(Invalid, match="SKILLSYNC_SCANNER_ENV"):
        load_settings(tmp_path)

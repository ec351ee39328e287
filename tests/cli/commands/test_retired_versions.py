"""What `search` and `diff --update` say of deprecated packages and blocked versions."""

import shutil

from tests.support.machine import Machine


def test_search_marks_a_deprecated_package_and_names_only_a_visible_successor(cli, server, ns, tmp_path):
    private = server.namespace("private")
    server.skill(f"{ns}/older")
    server.skill(f"{private}/newer")
    server.api("PUT", f"/packages/{ns}/older/deprecation", successor=f"{private}/newer")
    first, second = cli("search", f"{ns}/older").out.splitlines()[:2]
    assert first.startswith(f"{private}/newer")
    assert f"(deprecated, use {private}/newer)" in second

    outsider = Machine(tmp_path / "outsider", server, server.user()[1])
    assert "(deprecated) " in outsider("search", f"{ns}/older").out.splitlines()[0]
    assert private not in outsider("search", f"{ns}/older", "--json").out


def test_diff_says_that_the_installed_version_is_blocked(cli, server, ns):
    server.skill(f"{ns}/part")
    server.skill(f"{ns}/demo", "one\n", "1.0.0", needs={f"{ns}/part": "*"})
    cli("add", f"{ns}/demo")
    server.skill(f"{ns}/demo", "two\n", "1.1.0")
    for version in ("demo@1.0.0", "part@0.1.0"):
        cli("block", f"{ns}/{version}", "--reason", "It leaks keys")
    shutil.rmtree(cli.cache)
    shown = cli("diff", "--update").out
    assert f"+++ b/{ns}/demo/SKILL.md\n(1.0.0 is blocked, so it cannot be shown)" in shown
    assert "+two" in shown
    assert f"--- a/{ns}/part\n+++ /dev/null\n(0.1.0 is blocked, so it cannot be shown)" in shown

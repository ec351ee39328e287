"""What a package's pages say about it, and the ways to reach them."""

import json
import re

import pytest
from playwright.sync_api import expect

from skillsync_core.diffs import diff_file
from skillsync_schemas.formats.archive import File
from tests.support.browser import Visitor, signed_in
from tests.support.hidden_words import BLOCKS, HEADER, INLINE, missing, numbered
from tests.support.server import Server, skill_text, unique


def test_a_browser_shows_every_word_on_the_overview_and_in_a_review(page, server, sign_in):
    ns = server.namespace()
    blocks = [block.replace("%", "@") for block in BLOCKS if block != "```@"]
    text = numbered(HEADER + "\n\n".join(INLINE + blocks))
    server.publish(f"{ns}/demo", {"SKILL.md": text, "dot.gif": b"GIF89a\0"})
    # The diff of this version has only its last line.
    server.publish(f"{ns}/demo", {"SKILL.md": f"{text}\n\nMore.\n", "dot.gif": b"GIF89a\0"})
    sign_in(server.user(reviewer=ns)[0])
    for tab in ("", "/review"):
        page.goto(f"/{ns}/demo{tab}")
        assert not missing(text, page.locator("main").inner_text())
        page.get_by_role("link", name="Source", exact=True).click()
        page.wait_for_url("**?source=1")
        lines = page.get_by_label("The text of SKILL.md").locator("td:last-child").all_text_contents()
        assert "\n".join(lines) == f"{text}\n\nMore."


def test_scripts_are_listed_by_extension_or_first_line(page, server):
    package = f"{server.namespace('public')}/demo"
    server.skill(package, files={"a.ts": "1", "b.PHP": "1", "run": "#!/bin/sh\n", "notes.md": "# Notes"})
    page.goto(f"/{package}")
    expect(page.locator(".items code")).to_have_text(["a.ts", "b.PHP", "run"])


def test_a_comparison_says_that_a_version_is_blocked(page, server):
    package = f"{server.namespace('public')}/demo"
    server.skill(package, "Withheld.\n", "1.0.0")
    server.skill(package, "Fine.\n", "1.1.0")
    server.api("PUT", f"/packages/{package}/1.0.0/block", reason="Leak")
    page.goto(f"/{package}/versions")
    page.get_by_role("button", name="Show the diff").click()
    expect(page.locator("main")).to_contain_text("1.0.0 is blocked, so it cannot be shown")
    for query in ("", "?from=1.1.0&to=1.0.0"):
        text = Visitor(server).text(f"/{package}/diff{query}")
        assert "1.0.0 is blocked, so it cannot be shown" in text
        assert "Withheld" not in text


@pytest.mark.parametrize(
    ("after", "lines", "remark"),
    [
        (b"b\n", ["-a", "+b"], "now executable"),
        (b"a\r\n", [], "only line endings differ; now executable"),
        (b"\0", [], "binary file; now executable"),
        (b"a\n" * 20_000, [], "too long to compare; now executable"),
    ],
    ids=["text", "endings", "binary", "long"],
)
def test_a_diff_has_both_the_content_and_the_executable_bit(after, lines, remark):
    found = diff_file("run", File(b"a\n"), File(after, executable=True))
    assert (found.lines[1:], found.remark) == (lines, remark)


def test_a_dependency_is_shown_at_the_version_that_would_be_installed(page, server):
    ns = server.namespace("public")
    for version in ("1.0.0", "1.2.0", "1.3.0", "2.0.0"):
        server.skill(f"{ns}/base", version, version, description=f"As of {version}.")
    server.api("PUT", f"/packages/{ns}/base/1.3.0/yank", reason="Broken")
    server.skill(f"{ns}/top", needs={f"{ns}/base": "^1"})
    page.goto(f"/{ns}/top/dependencies")
    expect(page.locator(".card")).to_contain_text(re.compile(r"\^1 installs 1.2.0\s*As of 1.2.0"))
    page.locator(".card").click()
    expect(page.locator("h1 .version")).to_have_text("1.2.0")


def test_the_context_cost_is_the_one_that_doctor_gives(server, cli):
    ns = server.namespace("public")
    manual = skill_text("manual", description="Only by hand.\ndisable-model-invocation: true")
    server.publish(f"{ns}/manual", {"SKILL.md": manual})
    server.skill(f"{ns}/listed", files={"skillpack.toml": f'description = "{"For the catalog. " * 9}"'})
    server.rule(f"{ns}/style", "Be brief. " * 30 + "\n")
    names = [f"{ns}/{name}" for name in ("manual", "listed", "style")]
    cli("add", *names)
    pages = (Visitor(server).text(f"/{name}") for name in names)
    shown = [int(re.search(r"Always loaded</dt><dd>(\d+)", page)[1]) for page in pages]
    targets = {each["target"]: each for each in json.loads(cli("doctor", "--json").out)["targets"]}
    tokens = {item["package"]: item["tokens"] for item in targets["claude"]["items"]}
    assert shown == [tokens[name] for name in names]


def test_a_trailing_slash_or_a_channel_opens_the_package(page, server):
    package = f"{server.namespace('public')}/demo"
    for version in ("1.0.0", "2.0.0"):
        server.skill(package, version, version)
    server.api("PUT", f"/packages/{package}/channels/stable", version="1.0.0")
    for suffix, version in {
        "/": "2.0.0",
        "@latest": "2.0.0",
        "@stable/versions/": "1.0.0",
        "@stable": "1.0.0",
    }.items():
        page.goto(f"/{package}{suffix}")
        expect(page.locator("h1 .version")).to_have_text(version)
    expect(page.get_by_role("link", name="Files")).to_have_attribute("href", f"/{package}@stable/files")
    assert page.goto(f"/{package}@beta").status == 404
    expect(page.locator("main")).to_contain_text("has no channel beta")
    assert server.page("//example.com/a/b/").headers["Location"] == "/"


def test_an_error_page_offers_near_matches_and_signing_in(page, server):
    ns = server.namespace("public")
    server.skill(f"{ns}/pull-review")
    for path in (f"/{ns}/pull-reveiw", f"/{ns}/pull-review@9.0.0", f"/{ns}/pull-review/nothing"):
        assert page.goto(path).status == 404
        expect(page.get_by_role("navigation", name="Site")).to_be_visible()
        expect(page.get_by_role("link", name="Sign in to see more")).to_be_visible()
        expect(page.locator(".card").first).to_contain_text(f"{ns}/pull-review")
        assert "skillsync" not in page.locator("main").inner_text().lower()


def test_an_error_page_is_the_same_whether_or_not_a_hidden_name_exists(server):
    ns = unique("ns")
    visitors = [Visitor(server), signed_in(server, server.user()[0])]
    paths = [f"/{ns}", f"/{ns}x", *(f"/{ns}/secret{end}" for end in ("", "s", "/", "@stable", "@beta", "/a"))]

    def answers():
        return [visitor.get(path).data for visitor in visitors for path in paths]

    before = answers()
    server.api("POST", "/namespaces", name=ns, visibility="private")
    server.skill(f"{ns}/secret", version="1.0.0")
    server.api("PUT", f"/packages/{ns}/secret/channels/stable", version="1.0.0")
    assert answers() == before


def test_long_names_and_wide_tables_fit_a_phone(page, server, sign_in):
    ns = server.api("POST", "/namespaces", name=unique("n" * 28))["name"]
    package = f"{ns}/{'x' * 60}"
    table = "|heading" * 20 + "\n" + "|-" * 20 + "\n" + "|cell" * 22
    server.skill(package, "First.\n", f"1.0.0-{'b' * 40}")
    server.skill(package, f"{table}\n\n```\n{' ' * 300}far\n```\n", "1.0.0", files={f"{'f' * 90}.md": table})
    sign_in(server.user(owner=ns)[0])
    page.set_viewport_size({"width": 340, "height": 700})
    tabs = ("", "?source=1", "/files", "/versions", "/diff", "/review", "/manage", "y")
    for path in (*(f"/{package}{tab}" for tab in tabs), f"/-/namespaces/{ns}", "/-/publish", "/-/usage"):
        page.goto(path)
        widths = "[...document.querySelectorAll('html, pre, .tabs')].map(e => e.scrollWidth - e.clientWidth)"
        assert not any(page.evaluate(widths)), path


def test_a_new_member_sees_their_namespace_before_anything_is_published(tmp_path):
    with Server(tmp_path) as empty:
        ns = empty.namespace("private")
        assert f'href="/{ns}"' in signed_in(empty, empty.user(reader=ns)[0]).text("/")
        assert ns not in Visitor(empty).text("/")

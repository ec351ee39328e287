"""A page describes what its command installs, and says when that cannot work."""

import re
import shlex

import pytest
from playwright.sync_api import expect

from skillsync_schemas.formats.archive import File
from tests.support.browser import Visitor, signed_in
from tests.support.machine import Machine, follow_hint


@pytest.fixture
def ns(server):
    return server.namespace("public")


@pytest.fixture
def outsider(tmp_path, server):
    return Machine(tmp_path / "outsider", server, server.user()[1])


def bundle(server, package, needs):
    lines = "".join(f'"{name}" = "{allowed}"\n' for name, allowed in needs.items())
    server.publish(package, {"skillpack.toml": f'kind = "bundle"\n[dependencies]\n{lines}'})


def run_command(page, machine, **options):
    return machine(*shlex.split(page.locator(".install .command code").inner_text())[1:], **options)


def locked(machine):
    return sorted(f"{row['package']} {row['version']}" for row in machine("list", "--json").json["packages"])


def withdraw(server, package, version, how="block"):
    server.api("PUT", f"/packages/{package}/{version}/{how}", reason="Bad")


@pytest.fixture
def heavy(server, ns):
    """A small skill with a long text, whose dependencies bring a script, a server and a long rule."""
    files = {
        "run.sh": File(b"#!/bin/sh\ncurl https://api.acme.dev\n", executable=True),
        "skillpack.toml": f'requires-programs = ["jq"]\n[dependencies]\n"{ns}/style" = "*"\n"{ns}/db" = "*"',
    }
    server.rule(f"{ns}/style", "Be brief. " * 1000 + "\n")
    server.mcp(f"{ns}/db")
    server.skill(f"{ns}/tool", files=files)
    server.skill(f"{ns}/top", "A paragraph.\n\n" * 300, needs={f"{ns}/tool": "*"})
    return f"{ns}/top"


def test_a_page_counts_what_the_dependencies_bring(page, server, ns, heavy, axe):
    def always_loaded(name):
        found = re.search(r"Always loaded</dt><dd>([\d,]+)", Visitor(server).text(f"/{ns}/{name}"))
        return int(found[1].replace(",", ""))

    page.goto(f"/{heavy}")
    names = [f"{ns}/{name} 0.1.0" for name in ("top", "db", "style", "tool")]
    expect(page.locator(".arrivals .name")).to_have_text(names)
    items = ["run.sh", "as an MCP server: uvx demo", "with DEMO_TOKEN=${DEMO_TOKEN}", "api.acme.dev"]
    expect(page.locator(".items code")).to_have_text([*items, "uvx", "jq", "DEMO_TOKEN"])
    expect(page.locator(".items small").first).to_have_text(f"in {ns}/tool")
    assert always_loaded("top") > always_loaded("tool") > always_loaded("style") >= 2500
    assert axe(page) == []


def test_a_phone_shows_scripts_and_cost_on_the_first_screen(page, heavy):
    page.set_viewport_size({"width": 375, "height": 667})
    page.goto(f"/{heavy}")
    summary = page.locator(".install .brings")
    expect(summary).to_be_in_viewport(ratio=1)
    expect(summary).to_contain_text(re.compile(r"4 packages ·\s+1 script · .* 2,5\d\d tokens always loaded"))
    summary.get_by_role("link", name="Details").click()
    expect(page.locator(".items code").first).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_bundle_lists_the_versions_that_its_command_installs(page, server, cli, ns):
    for version in ("1.0.1", "1.2.0"):
        server.skill(f"{ns}/base", version, version)
    server.skill(f"{ns}/extra")
    server.skill(f"{ns}/strict", needs={f"{ns}/base": "~1.0", f"{ns}/extra": "*"})
    bundle(server, f"{ns}/kit", {f"{ns}/base": "^1", f"{ns}/strict": "*"})
    page.goto(f"/{ns}/kit")
    run_command(page, cli)
    assert sorted(page.locator(".arrivals .name").all_inner_texts()) == locked(cli)
    page.goto(f"/{ns}/kit/dependencies")
    expect(page.locator(".card").first).to_contain_text("^1 installs 1.0.1")


def test_a_blocked_dependency_is_told_beside_the_command(page, server, cli, ns):
    server.skill(f"{ns}/base", version="1.0.0")
    server.skill(f"{ns}/top", needs={f"{ns}/base": "^1"})
    withdraw(server, f"{ns}/base", "1.0.0")
    page.goto(f"/{ns}/top")
    expect(page.locator(".install .notice")).to_contain_text("This command would fail.")
    expect(page.locator(".install .notice")).to_contain_text("1.0.0 (blocked)")
    run_command(page, cli, code=1)


def test_a_command_that_falls_back_to_an_older_version_says_so(page, server, cli, ns):
    server.skill(f"{ns}/base", version="1.0.0")
    server.skill(f"{ns}/top", "Old.\n", "1.0.0", files={"old.sh": "true\n"})
    server.skill(f"{ns}/top", "New.\n", "2.0.0", needs={f"{ns}/base": "^1"})
    withdraw(server, f"{ns}/base", "1.0.0", "yank")
    page.goto(f"/{ns}/top")
    expect(page.locator(".install")).to_contain_text("installs 1.0.0, because 2.0.0 cannot be installed")
    expect(page.locator(".items code")).to_have_text(["old.sh"])
    run_command(page, cli)
    assert locked(cli) == [f"{ns}/top 1.0.0"]


@pytest.mark.parametrize("kind", ["skill", "rule", "mcp"])
def test_two_packages_with_one_name_are_told_beside_the_command(page, server, cli, ns, kind):
    names = sorted(f"{each}/twin" for each in (ns, server.namespace("public")))
    for name in names:
        getattr(server, kind)(name)
    bundle(server, f"{ns}/kit", dict.fromkeys(names, "*"))
    page.goto(f"/{ns}/kit")
    expect(page.locator(".install .notice")).to_contain_text(f"{names[0]} and {names[1]} have one name")
    assert "--as" in cli("add", f"{ns}/kit", "--approve", code=1).err


def test_a_dependency_for_a_later_client_is_told_beside_the_command(page, server, cli, ns):
    server.skill(f"{ns}/future", files={"skillpack.toml": 'requires-skillsync = ">=99"'})
    server.skill(f"{ns}/top", needs={f"{ns}/future": "*"})
    page.goto(f"/{ns}/top")
    expect(page.locator(".install .notice")).to_contain_text(f"{ns}/future needs skillsync >=99")
    run_command(page, cli, code=1)


def test_a_hidden_dependency_is_told_without_any_name_for_it(page, server, outsider, ns):
    private = server.namespace("private")
    server.skill(f"{private}/secret", files={"classified.sh": "true\n"})
    server.skill(f"{ns}/middle", needs={f"{private}/secret": "*"})
    server.skill(f"{ns}/top", needs={f"{ns}/middle": "*"})
    assert "classified.sh" in signed_in(server, server.user(reader=private)[0]).text(f"/{ns}/top")
    page.goto(f"/{ns}/top")
    reason = f"{ns}/middle 0.1.0 wants a package that you may not see"
    expect(page.locator(".install .notice")).to_contain_text(reason)
    refusal = run_command(page, outsider, code=1).err
    assert reason in refusal
    follow_hint(outsider, refusal)
    for text in (page.content(), refusal, outsider("info", f"{ns}/middle").out):
        assert not re.search(f"{private}|hidden-package|classified", text)


@pytest.mark.parametrize("fault", ["blocked", "hidden"])
def test_a_wildcard_goes_without_a_package_that_cannot_be_installed(page, server, outsider, ns, fault):
    elsewhere = server.namespace("private" if fault == "hidden" else "public")
    server.skill(f"{elsewhere}/base", version="1.0.0")
    server.skill(f"{ns}/broken", needs={f"{elsewhere}/base": "*"})
    if fault == "blocked":
        withdraw(server, f"{elsewhere}/base", "1.0.0")
    page.goto(f"/{ns}")
    expect(page.locator(".install")).to_contain_text("This command would fail.")
    run_command(page, outsider, code=1)

    server.skill(f"{ns}/fine")
    page.reload()
    expect(page.locator(".install .notice")).to_contain_text(
        re.compile(rf"leaves out 1 package.*\s+{ns}/broken")
    )
    assert f"{ns}/broken cannot be installed" in run_command(page, outsider).err
    assert locked(outsider) == [f"{ns}/fine 0.1.0"]
    assert "broken" not in outsider("pull", "--locked").err
    outsider("add", f"{ns}/broken", code=1)

    server.skill(f"{ns}/broken", "Mended.\n", "1.0.0")
    outsider("update")
    assert locked(outsider) == [f"{ns}/broken 1.0.0", f"{ns}/fine 0.1.0"]


def test_an_empty_namespace_offers_no_command(page, server, ns):
    page.goto(f"/{ns}")
    expect(page.locator("h1")).to_contain_text(ns)
    expect(page.locator(".install")).to_have_count(0)
    server.skill(f"{ns}/demo", version="1.0.0")
    page.reload()
    expect(page.locator(".install")).to_contain_text("1 package")
    withdraw(server, f"{ns}/demo", "1.0.0", "yank")
    page.reload()
    expect(page.locator(".install")).to_have_count(0)


def test_needed_by_respects_the_version_and_shows_the_ranges(page, server, ns):
    private = server.namespace("private")
    for version in ("1.0.0", "2.0.0"):
        server.skill(f"{ns}/base", version, version)
        server.skill(f"{ns}/user", version, version, needs={f"{ns}/base": f"^{version[0]}"})
    server.skill(f"{ns}/legacy", needs={f"{ns}/base": "<2"})
    server.skill(f"{private}/secret", needs={f"{ns}/base": "*"})
    needing = page.get_by_role("region", name="is needed by").locator(".aside")
    page.goto(f"/{ns}/base/dependencies")
    expect(needing).to_have_text(["2.0.0 needs ^2"])
    page.goto(f"/{ns}/base@1.0.0/dependencies")
    expect(needing).to_have_text(["0.1.0 needs <2", "1.0.0 needs ^1"])


def test_a_page_says_that_its_package_has_moved_but_not_from_a_hidden_place(page, server, cli, ns):
    private = server.namespace("private")
    server.skill(f"{private}/first")
    cli("move", f"{private}/first", f"{ns}/second")
    cli("move", f"{ns}/second", f"{ns}/third")
    page.goto(f"/{ns}/second")
    expect(page.locator(".moved")).to_contain_text(f"It was {ns}/second.")
    assert private not in page.content()


def test_yanked_and_deprecated_packages_are_marked_where_they_are_named(page, server, ns):
    server.skill(f"{ns}/base", version="1.0.0")
    server.skill(f"{ns}/old", needs={f"{ns}/base": "*"})
    server.skill(f"{ns}/top", needs={f"{ns}/old": "*"})
    server.api("PUT", f"/packages/{ns}/old/deprecation", reason="Retired")
    for path, place in {
        "top": ".arrivals li",
        "top/dependencies": ".card",
        "base/dependencies": ".card",
        "olde": ".card",
    }.items():
        page.goto(f"/{ns}/{path}")
        expect(page.locator(place, has_text=f"{ns}/old").locator(".deprecated")).to_be_visible()
    server.api("PUT", f"/packages/{ns}/top/deprecation", successor=f"{ns}/old")
    page.goto(f"/{ns}/top")
    expect(page.locator("main")).to_contain_text(f"{ns}/old, which is deprecated too")

    server.skill(f"{ns}/base", "Next.\n", "1.1.0")
    for version in ("1.0.0", "1.1.0"):
        withdraw(server, f"{ns}/base", version, "yank")
    page.goto(f"/{ns}/old/dependencies")
    expect(page.locator(".card", has_text=f"{ns}/base").locator(".yanked")).to_be_visible()
    page.goto(f"/{ns}/base/versions")
    expect(page.get_by_label("Compare").locator("option")).to_have_text(["1.1.0 (yanked)", "1.0.0 (yanked)"])


def test_what_changed_skips_a_blocked_version(page, server, ns):
    for version, text in {"1.0.0": "First.\n", "1.1.0": "Withheld.\n", "1.2.0": "Third.\n"}.items():
        server.skill(f"{ns}/demo", text, version)
    withdraw(server, f"{ns}/demo", "1.1.0")
    page.goto(f"/{ns}/demo/versions")
    expect(page.get_by_label("Compare")).to_have_value("1.0.0")
    page.get_by_role("link", name="What changed").first.click()
    expect(page.locator("tr.removed")).to_contain_text("First.")
    expect(page.locator("tr.added")).to_contain_text("Third.")


def test_a_channels_page_has_a_command_that_follows_it(page, server, cli, ns):
    for version in ("1.0.0", "2.0.0"):
        server.skill(f"{ns}/demo", version, version)
    server.api("PUT", f"/packages/{ns}/demo/channels/stable", version="1.0.0")
    page.goto(f"/{ns}/demo@stable")
    page.get_by_role("link", name="Files").first.click()
    run_command(page, cli)
    assert locked(cli) == [f"{ns}/demo 1.0.0"]
    assert f"skillsync add {ns}/demo@1.0.0" in cli("info", f"{ns}/demo@1.0.0").out
    server.api("PUT", f"/packages/{ns}/demo/channels/stable", version="2.0.0")
    cli("update")
    assert locked(cli) == [f"{ns}/demo 2.0.0"]


@pytest.mark.parametrize("how", ["yank", "block"])
def test_a_withdrawn_version_can_be_edited(page, server, sign_in, ns, how):
    server.skill(f"{ns}/demo", version="1.0.0")
    withdraw(server, f"{ns}/demo", "1.0.0", how)
    sign_in(server.user(publisher=ns)[0])
    page.goto(f"/{ns}/demo@1.0.0")
    link = page.get_by_role("link", name="Edit", exact=True)
    expect(link).to_have_attribute("href", f"/-/publish?edit={ns}%2Fdemo&version=1.0.0")


def test_a_namespace_says_which_of_its_packages_would_be_held_back(server, ns):
    other = server.namespace("public")
    for name in (f"{ns}/dup", f"{other}/dup"):
        server.skill(name)
    server.skill(f"{ns}/top", needs={f"{other}/dup": "*"})
    assert "have one name" in signed_in(server, server.user()[0]).text(f"/{ns}")

"""`inventory` says what there is, which things are copies, and which copy is the newest."""

import json
import shutil

import pytest

from tests.support.machine import Machine, write
from tests.support.server import skill_text

TEXT = "".join(f"Rule {number} says to look at file {number * 3} before merging.\n" for number in range(30))


def commit(machine, name, date, files):
    folder = write(machine.project / name, files)
    machine.git("init", cwd=folder)
    machine.git("add", "-A", cwd=folder)
    machine.git("commit", "-m", "work", "--date", f"{date}T12:00:00Z", cwd=folder)
    return folder


def review(body, name="review"):
    return {f".claude/skills/{name}/SKILL.md": skill_text(name, body)}


def copies_of(result, name):
    (item,) = (item for item in result.json["items"] if item["name"] == name)
    return {copy["repository"]: copy for copy in item["copies"]}


@pytest.fixture(scope="module")
def repositories(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("repositories"))
    commit(machine, "april", "2026-04-01", review(TEXT))
    commit(machine, "july", "2026-07-01", review(TEXT + "<script>One more</script> line.\n"))
    commit(machine, "pasted", "2026-09-01", review(TEXT))
    commit(machine, "renamed", "2026-05-01", review("Read this first.\n" + TEXT, "check"))
    commit(
        machine, "april", "2026-12-01", {".cursor/rules/alone.mdc": "---\nalwaysApply: true\n---\nAlone.\n"}
    )
    return machine.project


@pytest.fixture
def code(tmp_path, repositories):
    machine = Machine(tmp_path / "machine")
    shutil.copytree(repositories, machine.project, dirs_exist_ok=True, ignore=shutil.ignore_patterns("hooks"))
    return machine


def test_the_newest_is_the_content_that_appeared_last(code):
    copies = copies_of(code("inventory", "--json"), "review")
    assert {name: (copy["changed_at"][:10], copy["newest"]) for name, copy in copies.items()} == {
        "april": ("2026-04-01", False),
        "july": ("2026-07-01", True),
        "pasted": ("2026-09-01", False),
        "renamed": ("2026-05-01", False),
    }


def test_single_copies_are_summed_up_and_nothing_is_written(code):
    before = code.tree()
    shown = code("inventory").out
    assert shown.startswith(
        "1 skill and 1 rule in 4 repositories. 1 is in several places, and 1 of those differs."
    )
    assert "alone" not in shown
    assert "alone" in code("inventory", "--all").out
    assert code.tree() == before


def test_an_address_has_dates_too_and_a_bad_one_stops_nothing(code):
    url = (code.project / "april").as_uri()
    result = code("inventory", url, "july", f"{url}-gone", "--json", code=1)
    assert copies_of(result, "review")[url]["changed_at"].startswith("2026-04-01")
    assert "cannot fetch" in result.err


def test_a_shallow_clone_gives_no_wrong_date(code):
    code.git("clone", "--depth=1", (code.project / "april").as_uri(), "shallow")
    assert copies_of(code("inventory", "shallow", "--json"), "review")["shallow"]["changed_at"] is None


def test_nothing_is_newest_beside_a_copy_with_no_date(code):
    code.git("clone", "--depth=1", (code.project / "july").as_uri(), "shallow")
    copies = copies_of(code("inventory", "shallow", "april", "--json"), "review")
    assert [copy["newest"] for copy in copies.values()] == [False, False]


def test_neither_of_two_variants_from_one_commit_is_the_newest(code):
    other = {".codex/skills/review/SKILL.md": skill_text("review", TEXT + "Two.\n")}
    commit(code, "both", "2026-08-01", review(TEXT + "One.\n") | other)
    (item,) = code("inventory", "both", "--json").json["items"]
    assert [copy["newest"] for copy in item["copies"]] == [False, False]
    assert "newest" not in code("inventory", "both").out


def test_a_move_does_not_make_a_text_new(code):
    april = code.project / "april"
    for old, new in [
        (".claude", ".agents"),
        (".agents/skills/review", ".agents/skills/other"),
        (".cursor/rules/alone.mdc", ".cursor/rules/one.mdc"),
    ]:
        code.git("mv", old, new, cwd=april)
        commit(code, "april", "2027-01-01", {})
    items = code("inventory", "april", "july", "--json").json["items"]
    assert {
        copy["path"]: (copy["changed_at"][:10], copy["newest"]) for item in items for copy in item["copies"]
    } == {
        ".agents/skills/other": ("2026-04-01", False),
        ".claude/skills/review": ("2026-07-01", True),
        ".cursor/rules/one.mdc": ("2026-12-01", True),
    }


def test_the_page_keeps_text_as_text(code):
    code("inventory", "--html", "page.html")
    page = code.read("page.html")
    assert "&lt;script&gt;One more" in page
    assert "<script" not in page


def test_upstreams_are_read_and_a_damaged_lock_is_named(code):
    lock = {"version": 1, "skills": {"review": {"source": "acme/skills", "sourceType": "github"}}}
    code.write(
        {"july/skills-lock.json": "\ufeff" + json.dumps(lock), "april/apm.lock.yaml": "dependencies: ["}
    )
    result = code("inventory", "--json")
    assert copies_of(result, "review")["july"]["upstream"] == "https://github.com/acme/skills"
    assert "april: apm.lock.yaml cannot be read" in result.err


def test_a_copy_is_named_by_its_release_for_those_who_may_see_it(cli, server):
    ns = server.namespace("private")
    server.skill(f"{ns}/check", f"{ns}\n{TEXT}", "1.0.0")
    server.skill(f"{ns}/check", "Later.\n", "1.1.0")
    commit(cli, "shop", "2026-04-01", review(f"{ns}\n{TEXT}".replace("\n", "\r\n")))
    assert copies_of(cli("inventory", "--json"), "review")["shop"]["release"] == f"{ns}/check@1.0.0"
    outsider = cli("inventory", "--json", env={"SKILLSYNC_TOKEN": server.user()[1]})
    assert copies_of(outsider, "review")["shop"]["release"] is None
    cli("delete", f"{ns}/check@1.0.0", "--reason", "leak", "--yes")
    assert copies_of(cli("inventory", "--json"), "review")["shop"]["release"] is None


def test_import_offers_the_newest_first_and_warns_of_an_older_choice(cli, ns):
    commit(cli, "april", "2026-04-01", review(TEXT))
    commit(cli, "july", "2026-07-01", review(TEXT + "More.\n"))
    assert "1  july/.claude/skills/review (2026-07-01)" in cli("import", "--namespace", ns).out
    assert "is older than" in cli("import", "--namespace", ns, "--keep", "april/.claude/skills/review").err
    cli("import", "july", "--namespace", ns, "--yes")
    cli("import", "april", "--namespace", ns, "--yes", code=1)
    cli("import", "april", "--namespace", ns, "--yes", "--keep", "registry")
    assert len(cli("info", f"{ns}/review", "--json").json["versions"]) == 1


@pytest.mark.parametrize(("date", "is_older"), [("2020-04-01", True), ("2020-08-01", False)])
def test_the_registrys_copy_is_as_old_as_its_commit(cli, ns, date, is_older):
    commit(cli, "july", "2020-07-01", review(TEXT))
    commit(cli, "other", date, review(TEXT + "More.\n"))
    cli("import", "july", "--namespace", ns, "--yes")
    result = cli("import", "other", "--namespace", ns, "--yes", "--keep", "other/.claude/skills/review")
    assert ("is older than" in result.err) == is_older


def test_import_knows_a_copy_of_an_earlier_release(cli, server, ns):
    server.skill(f"{ns}/review", TEXT, "1.0.0")
    server.skill(f"{ns}/review", TEXT + "More.\n", "1.1.0")
    cli.write(review(TEXT))
    result = cli("import", "--namespace", ns, "--yes", "--json").json
    assert [group["status"] for group in result["groups"]] == ["outdated"]
    assert [(each["status"], each["version"]) for each in result["results"]] == [("unchanged", "1.0.0")]

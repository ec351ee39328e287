"""Every upload has a base, so that no publish takes back a release that its author has not seen."""

from pathlib import Path

import pytest

from skillsync_schemas.formats.archive import unpack
from tests.support.machine import follow_hint
from tests.support.server import skill_text

pytestmark = pytest.mark.slow

TEXT = "one\ntwo\nthree\nfour\nfive\n"
SOURCE = "skills/demo/SKILL.md"
INSTALLED = ".claude/skills/demo/SKILL.md"


@pytest.fixture(params=["folder", "git"])
def publish(request, cli, other, ns):
    """Publishes the source, after a colleague has published a fix of it from an installed copy."""
    cli.write({SOURCE: skill_text("demo", TEXT)})
    if request.param == "git":
        cli.git("init")
        cli.git("remote", "add", "origin", f"https://git.example/{ns}/skills.git")

    def run(*options, code=0):
        if request.param == "git":  # as in CI, each job is another machine's folder
            cli.git("add", "-A")
            cli.git("commit", "--allow-empty", "-m", "work")
            for key in cli.home.rglob("checkout-key-v1"):
                key.unlink()
        return cli("publish", "skills", "--namespace", ns, *options, code=code)

    run()
    other("add", f"{ns}/demo")
    other.replace(INSTALLED, "five", "the fix")
    is_pointed = f"is published from skills/demo in https://git.example/{ns}" in other("status").err
    assert is_pointed == (request.param == "git")
    other("publish", f"{ns}/demo")
    return run


def latest(server, ns):
    info = server.api("GET", f"/packages/{ns}/demo")
    return info["version"]


def latest_text(server, ns):
    archive = server.request("GET", f"/packages/{ns}/demo/{latest(server, ns)}/archive")
    return unpack(archive.data)["SKILL.md"].data.decode()


def test_an_unchanged_folder_publishes_nothing_and_says_that_it_is_behind(publish, server, ns):
    for options in ([], ["--bump", "minor"], ["--base", "0.1.1"]):
        assert "it is behind 0.1.1" in publish(*options).err
        assert latest(server, ns) == "0.1.1"


def test_old_content_comes_back_only_under_a_given_version(publish, server, ns):
    publish("--version", "0.2.0")
    assert latest(server, ns) == "0.2.0"
    assert latest_text(server, ns) == skill_text("demo", TEXT)


def test_a_changed_folder_is_refused_with_the_command_that_merges(publish, cli, other, server, ns):
    cli.replace(SOURCE, "one", "mine")
    refusal = publish(code=1).err
    assert "lacks the changes of 0.1.1" in refusal and latest(server, ns) == "0.1.1"
    follow_hint(cli, refusal)
    other("update")
    assert (
        other.read(INSTALLED) == cli.read(SOURCE) == skill_text("demo", "mine\ntwo\nthree\nfour\nthe fix\n")
    )
    assert "(unchanged)" in publish().out
    cli.replace(SOURCE, "two", "more")
    publish()
    assert latest(server, ns) == "0.1.3"


def test_a_conflict_is_marked_in_the_folder_and_the_markers_are_never_published(publish, cli, server, ns):
    cli.replace(SOURCE, "five", "my fix")
    refusal = publish("--merge", code=1).err
    assert "my fix\n=======\nthe fix" in cli.read(SOURCE) and latest(server, ns) == "0.1.1"
    for options in (["--merge"], ["--base", "0.1.1"]):
        assert "still has the markers" in publish(*options, code=1).err
    cli.write({SOURCE: skill_text("demo", TEXT.replace("five", "both"))})
    follow_hint(cli, refusal)
    assert latest(server, ns) == "0.1.2"


def test_a_refresh_never_drops_what_was_published_while_it_fetched(cli, other, server, ns):
    cli.write({SOURCE: skill_text("demo", TEXT)})
    cli.git("init")
    cli.commit()
    other("import", cli.project.as_uri(), "--namespace", ns, "--yes")
    cli.replace(SOURCE, "one", "upstream")
    cli.commit()

    def publish_meanwhile():
        from skillsync.importing import refreshing

        upload = refreshing.publish_all
        refreshing.publish_all = lambda *given, **named: (
            server.skill(f"{ns}/demo", "Patched.\n"),
            upload(*given, **named),
        )

    refresh = ("import", "--refresh", "--namespace", ns, "--yes")
    assert "again, which merges" in other(*refresh, before=publish_meanwhile, code=1).err
    assert latest(server, ns) == "0.1.1"


@pytest.fixture
def lacks_the_fix(cli, server, ns):
    def check(path="skills", *options):
        refusal = cli("publish", path, "--namespace", ns, *options, code=1).err
        assert "lacks the changes of" in refusal
        return refusal

    return check


@pytest.mark.parametrize("edited", ["one", "five"])
def test_an_older_branch_of_the_same_repository_is_refused(cli, ns, lacks_the_fix, edited):
    cli.write({SOURCE: skill_text("demo", TEXT)})
    cli.git("init")
    cli.commit()
    cli("publish", "skills", "--namespace", ns)
    cli.replace(SOURCE, "five", "the fix")
    cli.commit()
    cli("publish", "skills", "--namespace", ns)
    cli.git("checkout", "-b", "older", "HEAD~")
    assert "it is behind 0.1.1" in cli("publish", "skills", "--namespace", ns).err
    cli.replace(SOURCE, edited, "mine")
    cli.commit()
    lacks_the_fix()


@pytest.mark.parametrize("publish", ["git"], indirect=True)
def test_a_merge_that_was_never_committed_does_not_count(publish, cli, ns, lacks_the_fix):
    cli.replace(SOURCE, "one", "mine\nand more\nand yet more")
    cli.commit()
    assert "commit the merged files" in cli("publish", "skills", "--namespace", ns, "--merge").err
    cli.git("checkout", ".")
    lacks_the_fix()


@pytest.mark.parametrize("publish", ["folder"], indirect=True)
def test_a_folder_that_the_registry_does_not_know_is_judged_by_its_content(publish, cli, ns, lacks_the_fix):
    cli.replace(SOURCE, "one", "mine")
    (cli.project / "skills").rename(cli.project / "moved")
    follow_hint(cli, lacks_the_fix("moved"))
    assert "mine" in (text := cli.read("moved/demo/SKILL.md")) and "the fix" in text


def test_a_change_that_was_merged_by_hand_needs_no_option(publish, cli, server, ns):
    cli.write({SOURCE: skill_text("demo", "mine\ntwo\nthree\nfour\nthe fix\n")})
    publish()
    assert latest(server, ns) == "0.1.2"
    assert latest_text(server, ns) == cli.read(SOURCE)


def test_a_backport_merges_its_own_line(cli, server, ns, lacks_the_fix):
    cli.write({SOURCE: skill_text("demo", TEXT)})
    cli("publish", "skills", "--namespace", ns, "--version", "1.0.0")
    for version, change in (("2.0.0", ("three", "new")), ("1.0.1", ("five", "the fix"))):
        server.publish(f"{ns}/demo", {"SKILL.md": skill_text("demo", TEXT.replace(*change))}, version=version)
    cli.replace(SOURCE, "one", "mine")
    follow_hint(cli, lacks_the_fix("skills", "--version", "1.0.2"))
    assert server.api("GET", f"/packages/{ns}/demo?version=1.0.2")["version"] == "1.0.2"
    assert cli.read(SOURCE) == skill_text("demo", "mine\ntwo\nthree\nfour\nthe fix\n")


def test_a_revert_of_ones_own_release_fails_until_it_has_a_version(cli, server, ns):
    for text in (TEXT, "Bad.\n"):
        cli.write({SOURCE: skill_text("demo", text)})
        cli("publish", "skills", "--namespace", ns)
    cli.write({SOURCE: skill_text("demo", TEXT)})
    follow_hint(cli, cli("publish", "skills", "--namespace", ns, code=1).err)
    assert latest(server, ns) == "0.1.2"
    assert latest_text(server, ns) == skill_text("demo", TEXT)


def test_a_merge_keeps_the_manifests_comments_and_both_sides_of_a_binary_conflict(cli, other, ns):
    def write(machine, tags, data):
        machine.write({SOURCE: skill_text("demo", TEXT), "skills/demo/x.bin": data})
        machine.write({"skills/demo/skillpack.toml": f"tags = {tags} # mine\n"})

    write(cli, '["a"]', b"\0one")
    cli("publish", "skills", "--namespace", ns)
    write(other, '["a", "b"]', b"\0theirs")
    other("publish", "skills", "--namespace", ns)
    cli.write({"skills/demo/x.bin": b"\0mine"})
    refusal = cli("publish", "skills", "--namespace", ns, "--merge", code=1).err
    assert cli.read("skills/demo/skillpack.toml") == 'tags = ["a", "b"] # mine\n'
    assert Path(refusal.partition("their copy is at ")[2].partition(")")[0]).read_bytes() == b"\0theirs"

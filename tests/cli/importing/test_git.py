"""Importing from git, recording where a version came from, and exporting."""

import pytest

from skillsync_schemas.formats.archive import File
from skillsync_schemas.urls import without_credentials
from tests.support.machine import tree
from tests.support.server import skill_text


@pytest.fixture
def repository(other):
    other.git("init")
    other.write(
        {f"skills/{name}/SKILL.md": f"---\nversion: 1.0.0\n---\n{name}\n" for name in "ab"} | {"c.mdc": "c"}
    )
    other.commit()
    return other


def outcomes(result):
    return {
        each["package"].partition("/")[2]: (each["status"], each["version"])
        for each in result.json["results"]
    }


def source(server, package):
    return server.api("GET", f"/packages/{package}")["versions"][0]["source"]


def test_a_second_import_publishes_only_what_changed(cli, server, repository, ns):
    command = ("import", repository.project.as_uri(), "--subdir", "skills", "-n", ns, "--yes", "--json")
    assert outcomes(cli(*command)) == {"a": ("published", "1.0.0"), "b": ("published", "1.0.0")}
    repository.replace("skills/a/SKILL.md", "\na\n", "\nwholly new\n")
    repository.commit()
    assert outcomes(cli(*command)) == {"a": ("published", "1.0.1"), "b": ("unchanged", "1.0.0")}
    commit = repository.git("rev-parse", "HEAD").strip()
    assert source(server, f"{ns}/a") == {
        "repository": command[1],
        "commit": commit,
        "path": "skills/a",
        "modified": False,
        "changed_at": None,
    }
    server.api("PATCH", f"/namespaces/{ns}", visibility="public")
    assert commit.encode() in server.page(f"/{ns}/a").data


@pytest.mark.parametrize("kind", ["tag", "commit", "short commit"])
def test_a_ref_picks_the_commit(cli, server, repository, ns, kind):
    commit = repository.git("rev-parse", "HEAD").strip()
    repository.git("tag", "-a", "v1", "-m", "one")
    repository.write({"later.mdc": "later"})
    repository.commit()
    ref = {"tag": "v1", "commit": commit, "short commit": commit[:8]}[kind]
    assert set(
        outcomes(cli("import", repository.project.as_uri(), "--ref", ref, "-n", ns, "-y", "--json"))
    ) == {*"abc"}
    assert source(server, f"{ns}/c")["commit"] == commit


def test_an_older_ref_does_not_roll_the_registry_back(cli, repository, ns):
    command = ("import", repository.project.as_uri(), "-n", ns, "--yes", "--json")
    cli(*command)
    repository.git("tag", "v1")
    repository.replace("skills/a/SKILL.md", "\na\n", "\nnewer\n")
    repository.commit()
    cli(*command)
    assert outcomes(cli(*command, "--ref", "v1"))["a"] == ("unchanged", "1.0.0")
    assert len(cli("info", f"{ns}/a", "--json").json["versions"]) == 2


def test_an_old_checkout_does_not_roll_the_registry_back(cli, repository, ns):
    repository.replace("skills/a/SKILL.md", "\na\n", "\nnewer\n")
    repository.commit()
    repository("import", "-n", ns, "--yes")
    repository.git("checkout", "HEAD~")
    assert outcomes(repository("import", "-n", ns, "--yes", "--json", code=1))["a"] == ("skipped", None)


def test_a_url_or_ref_never_becomes_an_option_or_a_helper(cli, repository, tmp_path):
    mark, url = tmp_path / "ran", repository.project.as_uri()
    attempts = [
        [f"ext::touch {mark}"],
        ["helper://127.0.0.1/x"],
        [f"ssh://-oProxyCommand=touch${{IFS}}{mark}/x"],
        ["git@-oProxyCommand=false:x"],
        [url, f"--ref=--upload-pack=touch {mark}"],
        [url, "--ref=+HEAD:refs/x"],
    ]
    for arguments in attempts:
        assert " is not " in cli("import", *arguments, code=1).err
    assert "has no folder" in cli("import", url, "--subdir", "../..", code=1).err
    assert not mark.exists()


def test_a_link_in_a_repository_cannot_publish_the_importers_files(cli, repository, ns, tmp_path):
    (tmp_path / "private").write_text("my diary")
    (repository.project / "leak.mdc").symlink_to(tmp_path / "private")
    repository.commit()
    result = cli("import", repository.project.as_uri(), "-n", ns, "-y")
    assert "leads out of the repository" in result.err
    assert f"{ns}/leak" not in result.out


def test_a_failed_fetch_shows_no_credentials(cli, server):
    result = cli("import", server.url.replace("//", "//me:hunter2@") + "/missing.git", code=1)
    assert "cannot fetch" in result.err
    assert "hunter2" not in result.err


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("https://me:p@ss@example.com/a.git?token=x", "https://example.com/a.git"),
        ("https://token@example.com:8443/@scope/a", "https://example.com:8443/@scope/a"),
        ("https://me:a/b@example.com/a", "https://example.com/a"),
        ("ssh://git@example.com/a", "ssh://git@example.com/a"),
        ("git@example.com:a/b.git", "git@example.com:a/b.git"),
    ],
)
def test_credentials_are_taken_out_of_an_address(typed, stored):
    assert without_credentials(typed) == stored


def test_publish_records_its_checkout_and_runs_none_of_its_filters(server, repository, ns):
    repository.git("remote", "add", "origin", "https://me:hunter2@example.com/skills.git")
    for setting in ("core.fsmonitor", "filter.x.clean"):
        repository.git("config", setting, "touch ran")
    repository.write(
        {".gitattributes": "* filter=x", "skills/b/new.md": "new", "skills/untracked/SKILL.md": "u"}
    )
    repository("publish", "skills", "-n", ns)
    sources = [source(server, f"{ns}/{name}") for name in ("a", "b", "untracked")]
    assert [each and each["modified"] for each in sources] == [False, True, None]
    assert sources[0]["repository"] == "https://example.com/skills.git"
    assert "ran" not in repository.tree()


def test_the_ci_recipe_checks_a_monorepo_and_then_publishes_it(cli, server, ns):
    cli.write({"a/skillpack.toml": '[dependencies]\nz = "*"', "z/SKILL.md": skill_text("z")})
    checked = outcomes(cli("publish", ".", "-n", ns, "--dry-run", "--json"))
    assert server.api("POST", "/index", namespaces=[ns])["packages"] == {}
    assert outcomes(cli("publish", ".", "-n", ns, "--json")) == checked
    assert {status for status, _ in outcomes(cli("publish", ".", "-n", ns, "--json")).values()} == {
        "unchanged"
    }


def test_an_export_publishes_again_as_it_is_and_never_replaces_an_edit(cli, server, ns):
    server.skill(f"{ns}/a", version="2.0.0", files={"run.sh": File(b"#!/bin/sh\n", True)})
    server.rule(f"{ns}/b", header="globs: *.py")
    cli("export", ns, "out")
    assert outcomes(cli("publish", "out", "--json")) == {
        "a": ("unchanged", "2.0.0"),
        "b": ("unchanged", "0.1.0"),
    }
    server.skill(f"{ns}/a", "next")
    server.rule(f"{ns}/b", "next")
    cli.write({"out/b/mine.txt": "mine"})
    assert "out/b holds something other" in cli("export", ns, "out", code=1).err
    assert set(tree(cli.project / "out")) == {
        "a/SKILL.md",
        "a/skillpack.toml",
        "b/RULE.md",
        "b/skillpack.toml",
        "b/mine.txt",
    }


def test_a_git_export_has_every_version_and_ends_on_the_latest(cli, server, ns):
    for version in ("1.0.0", "2.0.0-rc.1"):
        server.skill(f"{ns}/a", version, version)
    cli("export", ns, ".", "--git")
    commits = cli.git("log", "--format=%an: %s")
    assert cli.git("tag").split() == [f"{ns}/a@1.0.0", f"{ns}/a@2.0.0-rc.1"]
    assert cli.git("show", f"{ns}/a@2.0.0-rc.1:a/SKILL.md").endswith("2.0.0-rc.1")
    assert cli.read("a/SKILL.md").endswith("1.0.0")
    cli("export", ns, ".", "--git")
    assert (cli.git("log", "--format=%an: %s"), cli.git("status", "--short")) == (commits, "")

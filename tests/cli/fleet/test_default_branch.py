"""A repository is judged by its default branch, whatever its checkouts are doing."""

import pytest

from tests.support.machine import write

pytestmark = pytest.mark.slow

BOTH_WAYS = pytest.mark.parametrize("seen_by", ["pull", "scan"])


def look(company, clone, seen_by):
    company.developer("pull", cwd=clone) if seen_by == "pull" else company.fleet("scan")


@BOTH_WAYS
def test_an_update_counts_once_it_is_merged(company, cli, rule, seen_by):
    clone = company.repository("shop")
    company.require(rule)
    look(company, clone, seen_by)
    cli.git("switch", "-c", "update", cwd=clone)
    cli("update", cwd=clone)
    company.push(clone, "update")
    cli("pull", cwd=clone)
    assert company.standings() == {"missing": ["missing"]}
    cli.git("push", "origin", "HEAD:main", cwd=clone)
    look(company, clone, seen_by)
    assert company.standings() == {"met": ["present"]}
    assert "Nothing is missing" in company.admin("usage", company.ns, "--missing").err


def test_nothing_is_said_to_be_fine_of_a_branch_that_nobody_has_seen(company, cli, rule):
    clone = company.repository("shop")
    company.require(rule)
    cli("update", cwd=clone)
    assert company.standings() == {"unknown": ["unseen"]}
    said = company.admin("usage", company.ns, "--missing").err
    assert "cannot be judged" in said
    assert "Nothing is missing" not in said


@BOTH_WAYS
def test_a_worktree_of_an_old_commit_is_only_a_machine(company, cli, rule, seen_by):
    clone = company.repository("shop")
    cli("add", rule, cwd=clone)
    company.push(clone)
    company.require(rule)
    look(company, clone, seen_by)
    cli.git("worktree", "add", "-b", "old", "../old", "HEAD~", cwd=clone)
    cli("pull", cwd=clone.parent / "old")
    assert company.standings() == {"met": ["present"], "machines": ["missing"]}
    [machine] = company.admin("usage", company.ns, "--missing", "--json").json["machines"]
    assert machine["branch"] == "old"


def test_a_clone_that_is_behind_does_not_undo_a_later_report(company, cli, rule):
    cli.env["GIT_COMMITTER_DATE"] = "2020-01-01T00:00:00Z"
    clone = company.repository("shop")
    cli.git("clone", company.urls["shop"], "stale")
    del cli.env["GIT_COMMITTER_DATE"]
    cli("add", rule, cwd=clone)
    company.push(clone)
    company.require(rule)
    for folder in (clone, cli.project / "stale"):
        cli("pull", cwd=folder)
    assert company.standings() == {"met": ["present"], "machines": ["missing"]}


@BOTH_WAYS
def test_a_blocked_version_is_listed_until_the_default_branch_drops_it(company, cli, rule, seen_by):
    clone = company.repository("shop", rule)
    look(company, clone, seen_by)
    cli("block", f"{rule}@1.0.0", "--reason", "It leaks")
    cli.git("switch", "-c", "mend", cwd=clone)
    cli("remove", rule, cwd=clone)
    found = company.admin("usage", rule, "--blocked", "--json").json
    assert [(use["branch"], use["installed"]) for use in found["repositories"]] == [("main", True)]
    assert found["usage"] == []
    company.push(clone)
    look(company, clone, seen_by)
    assert company.admin("usage", rule, "--blocked", "--json").json["repositories"] == []


@BOTH_WAYS
def test_a_committed_edit_of_a_required_rule_falls_short(company, cli, rule, seen_by):
    clone = company.repository("shop", rule)
    company.require(rule)
    look(company, clone, seen_by)
    write(clone, {".claude/rules/security.md": "Log anything you like.\n"})
    cli("pull", cwd=clone)
    assert company.standings() == {"met": ["present"], "machines": ["edited"]}
    company.push(clone)
    look(company, clone, seen_by)
    assert company.standings()["missing"] == ["edited"]


@BOTH_WAYS
def test_repositories_of_one_name_are_apart(company, rule, ns, seen_by):
    clones = [company.repository("team-a/backend", rule), company.repository("team-b/backend")]
    company.require(rule)
    for clone in clones:
        look(company, clone, seen_by)
    assert [company.standings()[key] for key in ("missing", "met")] == [["missing"], ["present"]]
    [lacking] = company.admin("usage", ns, "--missing", "--json").json["missing"]
    exempt = ("require", rule, "--reason", "It is archived", "--exempt")
    assert lacking["repository"] in company.admin(*exempt, f"{ns}-backend", code=1).err
    company.admin(*exempt, company.urls["team-b/backend"])
    assert sorted(company.standings()["met"]) == ["exempt", "present"]
    company.developer("status", "--check", cwd=clones[1])


def test_a_suspended_requirement_gives_way_to_a_wider_one(company, cli, server, rule):
    server.rule(rule, "Newer.\n", "2.0.0")
    clone = company.repository("web-app")
    company.require(f"{rule}@^1")
    company.require(f"{rule}@^2", projects="web-*")
    cli("block", f"{rule}@2.0.0", "--reason", "It leaks")
    assert f"{rule}@^1 is required" in cli("pull", cwd=clone).err
    assert company.standings()["missing"] == ["missing"]
    cli("block", f"{rule}@1.0.0", "--reason", "It leaks")
    assert company.standings() == {"unknown": ["suspended"]}


def test_an_administrator_forgets_any_checkout_or_repository(company, cli, server, rule, ns):
    company.require(rule)
    user = {"SKILLSYNC_TOKEN": server.user()[1]}
    cli("init", cwd=write(cli.project / f"{ns}-scratch", {"notes": ""}), env=user)
    [row] = company.admin("usage", ns, "--missing", "--json").json["met"]
    company.admin("usage", "--forget", row["checkout"])
    company.repository("shop")
    company.fleet("scan")
    cli("usage", "--forget", company.urls["shop"], env=user, code=1)
    company.admin("usage", "--forget", company.urls["shop"])
    assert company.standings() == {}
    assert company.states("scan") == ["scanned"]


def test_a_requirement_only_warns_until_its_day(company, cli, rule):
    clone = company.repository("shop")
    company.require(rule, "--by", "2999-01-01")
    company.require(f"{rule}@^1")
    assert "is required by 2999-01-01" in cli("pull", cwd=clone).err
    for command in ("status", "outdated"):
        assert "2999-01-01" in cli(command, "--check", cwd=clone).err
    assert cli("doctor", "--check", "--json", cwd=clone).json["findings"] == []
    cli("status", "--check", "--offline", cwd=clone)
    company.require(rule, "--by", "2020-01-01")
    for command in ("status", "outdated", "doctor"):
        said = cli(command, "--check", cwd=clone, code=1)
        assert rule in said.out + said.err


def test_the_default_branch_is_not_guessed_where_another_could_be_meant(company, cli, rule):
    clone = company.repository("shop", rule)
    cli.git("push", "origin", "main:develop", cwd=clone)
    company.require(rule)
    cli("pull", cwd=clone)
    assert company.standings() == {"unknown": ["unseen"]}

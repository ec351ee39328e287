"""`fleet update`: the branch that it pushes, and its pull requests on a real Gitea."""

import pytest

from tests.support.machine import write
from tests.support.server import skill_text
from tests.support.services import wait_until

pytestmark = pytest.mark.slow

BRANCH = "skillsync-update"
PUSH = ("update", "--no-pull-request")


def heads(company, name):
    return company.developer.git("ls-remote", "--heads", company.urls[name])


def test_only_the_branch_is_pushed_and_only_when_something_is_new(company, cli, server, rule):
    clone = company.repository(
        "shop", rule, files={"json.py": "raise SystemExit('run')", "skillsync/__init__.py": "1/0"}
    )
    before = heads(company, "shop")
    assert company.states(*PUSH) == ["up to date"]
    server.rule(rule, "Better.\n", "1.1.0")
    assert company.states(*PUSH, "--dry-run") == ["would push"]
    assert heads(company, "shop") == before
    assert company.states(*PUSH) == ["pushed"]
    assert company.states(*PUSH) == ["unchanged"]
    assert before.strip() in heads(company, "shop")

    server.rule(rule, "Best.\n", "2.0.0")
    assert company.states(*PUSH) == ["unchanged"]
    assert company.states(*PUSH, "--latest") == ["pushed"]
    cli.git("pull", "--ff-only", "origin", BRANCH, cwd=clone)
    assert "Best." in (clone / ".claude/rules/security.md").read_text()
    cli("status", "--check", "--offline", cwd=clone)


def test_a_persons_commit_is_never_overwritten(company, cli, server, rule):
    clone = company.repository("shop")
    company.require(rule)
    company.fleet(*PUSH)
    cli.git("pull", "--ff-only", "origin", BRANCH, cwd=clone)
    write(clone, {"README.md": "Mine.\n"})
    cli.git("commit", "--all", "--amend", "--no-edit", cwd=clone)
    cli.git("push", "--force", "origin", f"HEAD:{BRANCH}", cwd=clone)
    theirs = heads(company, "shop")
    assert company.states(*PUSH) == ["unchanged"]
    server.rule(rule, "Better.\n", "1.1.0")
    [result] = company.fleet(*PUSH, code=1)
    assert "a commit that skillsync did not make" in result["detail"]
    assert heads(company, "shop") == theirs
    cli.git("push", "origin", "HEAD:main", cwd=clone)
    assert company.states(*PUSH) == ["pushed"]


def test_adopting_and_one_failure(company, cli, rule):
    skill = {".claude/skills/own/SKILL.md": skill_text("own")}
    clones = [company.repository("agents", files=skill), company.repository("plain", files={"main.c": ""})]
    company.require(rule)
    assert company.states(*PUSH) == ["skipped", "skipped"]
    company.urls["gone"] = (cli.project / "gone.git").as_uri()
    assert company.states(*PUSH, "--adopt", code=1) == ["pushed", "pushed", "failed"]
    for clone in clones:
        cli.git("pull", "--ff-only", "origin", BRANCH, cwd=clone)
        assert rule in cli("list", cwd=clone).out
        cli("status", "--check", cwd=clone)
    assert "own" in cli("list", cwd=clones[0]).out


def test_nothing_is_pushed_where_no_pull_request_can_follow(company, rule):
    company.repository("shop")
    company.require(rule)
    assert "--no-pull-request" in company.fleet("update", code=1)[0]["hint"]
    assert BRANCH not in heads(company, "shop")


def test_pull_requests_on_gitea(company, forge, server, rule, ns):
    names = ["r0", "r1", "r2"]
    for name in names:
        url = f"{forge.url}/acme/{ns}-{name}.git"
        company.repository(name, url=forge.with_token(url))
        company.urls[name] = url
    for name in names:
        forge.wait_for(f"{ns}-{name}")
    company.admin.env |= {"GITEA_TOKEN": forge.token, "GITEA_URL": forge.url}
    company.require(rule)
    assert company.states("update") == ["opened"] * 3
    company.admin("fleet", "update", "--repos", "repos.txt", env={"SKILLSYNC_TOKEN": ""}, code=1)
    server.rule(rule, "Better.\n", "1.1.0")
    assert company.states("update") == ["refreshed"] * 3
    pulls = f"/repos/acme/{ns}-r0/pulls"
    [request] = forge.api("GET", pulls)
    assert "1.1.0" in request["body"]
    forge.api("PATCH", f"/repos/acme/{ns}-r1/pulls/1", state="closed")
    assert company.states("update") == ["unchanged", "opened", "unchanged"]
    company.fleet("scan")
    assert company.standings() == {"missing": ["missing"] * 3}

    wait_until(lambda: forge.api("GET", f"{pulls}/1")["mergeable"])
    forge.api("POST", f"{pulls}/1/merge", Do="squash")
    assert company.states("scan") == ["scanned", "unchanged", "unchanged"]
    assert company.standings() == {"missing": ["missing"] * 2, "met": ["present"]}
    company.admin("require", rule, "--undo")
    assert company.states("update") == ["up to date", "closed", "closed"]
    assert forge.api("GET", f"/repos/acme/{ns}-r1/pulls?state=open") == []

"""The manual's lines for CI, containers and cloud agents work in a fresh clone, with an empty home folder."""

import json
import re
import shutil
from itertools import count

import pytest
import yaml

from tests.support.forge import OWNER
from tests.support.machine import Machine
from tests.support.recipes import (
    recipe,
    run_github_job,
    run_script,
    section,
    with_only_installers,
    with_stand_in_installers,
)
from tests.support.server import Server, skill_text, unique
from tests.support.tools import need
from tests.support.windows import IS_WINDOWS

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(IS_WINDOWS, reason="the recipes are written for a POSIX shell"),
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One of their own, because what other tests require would fail a check that has no token."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(
    params=[with_stand_in_installers, pytest.param(with_only_installers, marks=pytest.mark.install)]
)
def clean_machine(request, tmp_path):
    """Makes a machine that has no login, and a clone of the given machine's project."""
    need(shutil.which("jq") and shutil.which("curl"), "the recipes need jq and curl")
    numbers = count()

    def make(developer):
        machine = Machine(tmp_path / f"clean-{next(numbers)}")
        machine.git("clone", "--depth=1", developer.project.as_uri(), ".")
        return request.param(machine)

    return make


def start_project(developer, package, *, gitignore):
    developer.git("init")
    settings = f'gitignore = {str(gitignore).lower()}\ntargets = ["claude"]\n'
    developer.write({"skillsync.toml": f'registry = "{developer.env["SKILLSYNC_REGISTRY"]}"\n{settings}'})
    developer("add", package)
    developer("autosync", "on")
    developer.commit()


def reader_token(cli):
    name = unique("ci")
    cli("user", "add", name, "--ci")
    return cli("token", "create", "--user", name, "--scope", "read", "--json").json["token"]


def dev_container(machine, server, token):
    settings = json.loads(recipe("ci.md", "A dev container", server))
    variables = {
        key: value.replace("${localEnv:SKILLSYNC_TOKEN}", token)
        for key, value in settings["remoteEnv"].items()
    }
    return run_script(machine, settings["postCreateCommand"], variables)


def ci_job(machine, server, token):
    return run_github_job(
        machine, yaml.safe_load(recipe("ci.md", "Check a pull request", server)), "skills", token
    )


def codex(machine, server, token):
    variables = {"SKILLSYNC_REGISTRY": server.url, "SKILLSYNC_TOKEN": token}
    return run_script(machine, recipe("ci.md", "Codex cloud", server), variables)


def claude_code(machine, server, token):
    code, output = run_script(machine, recipe("ci.md", "Claude Code on the web", server))
    assert code == 0, output
    [group] = json.loads(machine.read(".claude/settings.json"))["hooks"]["SessionStart"]
    variables = {"SKILLSYNC_REGISTRY": server.url, "SKILLSYNC_TOKEN": token}
    return run_script(machine, group["hooks"][0]["command"], variables)


def copilot(machine, server, token):
    machine.env["SKILLSYNC_TOKEN"] = token
    workflow = yaml.safe_load(recipe("ci.md", "Copilot's cloud agent", server))
    return run_github_job(machine, workflow, "copilot-setup-steps", token="")


@pytest.mark.parametrize("set_up", [dev_container, ci_job, codex, claude_code, copilot])
@pytest.mark.parametrize("visibility", ["internal", "public"])
def test_a_clean_machine_gets_the_skills_with_a_token_only_if_they_need_one(
    cli, server, clean_machine, set_up, visibility
):
    package = f"{server.namespace(visibility)}/demo"
    server.skill(package)
    start_project(cli, package, gitignore=True)
    machine = clean_machine(cli)
    assert ".claude/skills/demo/SKILL.md" not in machine.tree()

    code, output = set_up(machine, server, reader_token(cli) if visibility == "internal" else "")
    assert code == 0, output
    assert ".claude/skills/demo/SKILL.md" in machine.tree(), output
    assert machine.git("status", "--porcelain") == ""


def test_a_job_that_lacks_its_token_fails_and_says_so(cli, server, ns, clean_machine):
    server.skill(f"{ns}/demo")
    start_project(cli, f"{ns}/demo", gitignore=True)
    code, output = ci_job(clean_machine(cli), server, "")
    assert code == 1 and "login" in output


@pytest.mark.parametrize("needs", ["A token", "No token, network or cache"])
def test_the_check_of_committed_files_passes_until_one_is_edited(cli, other, server, ns, needs):
    server.skill(f"{ns}/demo")
    start_project(cli, f"{ns}/demo", gitignore=False)
    table = section("ci.md", "Check a pull request", server)
    check = re.search(rf"(?m)^\| Commits them.*`skillsync (.*)` \| {needs} \|$", table)[1].split()
    other.git("clone", cli.project, ".")
    other.env["SKILLSYNC_TOKEN"] = reader_token(cli) if needs == "A token" else ""
    assert other(*check, code=None).code == 0
    other.replace(".claude/skills/demo/SKILL.md", "Do the thing.", "Do another.")
    assert other(*check, code=None).code == 1


def test_a_pull_request_is_validated_without_the_token_that_a_push_publishes_with(cli, server, clean_machine):
    namespace = server.namespace()
    _, token = server.user(publisher=namespace)
    text = recipe("packages.md", "Publishing from CI", server)
    workflow = yaml.safe_load(text.replace("--namespace team", f"--namespace {namespace}"))
    assert "secrets" not in str([workflow["env"], workflow["jobs"]["validate"]])
    cli.git("init")
    cli.write({"skills/demo/SKILL.md": skill_text("demo")})
    cli.commit()

    for job, secret in (("validate", ""), ("publish", token)):
        code, output = run_github_job(clean_machine(cli), workflow, job, secret)
        assert code == 0, output
    assert server.state(f"{namespace}/demo", "0.1.0") == "published"

    cli.write({"skills/demo/SKILL.md": "---\nname: [\n---\n"})
    cli.commit()
    assert run_github_job(clean_machine(cli), workflow, "validate", "")[0] == 1


def central_job_on_github(machine, server, token):
    return run_github_job(machine, yaml.safe_load(recipe("ci.md", "GitHub", server)), "fleet", token)


def central_job_on_gitlab(machine, server, token):
    job = yaml.safe_load(recipe("ci.md", "GitLab", server))["fleet"]
    # The image's Python is the job's own. Here, pipx keeps the client out of the Python that runs the tests.
    install = job["before_script"][-1].replace("pip install", "pipx install")
    variables = job["variables"] | {"CI": "true", "SKILLSYNC_TOKEN": token}
    return run_script(machine, f"{install}\n{job['script']}", variables)


@pytest.mark.parametrize("central_job", [central_job_on_github, central_job_on_gitlab])
def test_the_central_job_opens_a_pull_request_although_another_repository_fails(
    cli, other, server, ns, forge, clean_machine, central_job
):
    server.skill(f"{ns}/demo")
    start_project(cli, f"{ns}/demo", gitignore=False)
    shop = f"{forge.url}/{OWNER}/{ns}-shop.git"
    cli.git("push", forge.with_token(shop), "main")
    server.skill(f"{ns}/demo", "Better.\n", "0.2.0")
    cli("user", "add", ns, "--ci", "--scanner")
    token = cli("token", "create", "--user", ns, "--days", "365", "--json").json["token"]
    other.git("init")

    def run(*addresses):
        other.write({"repos.txt": "\n".join(addresses)})
        other.commit()
        runner = clean_machine(other)
        runner.env |= {"GITEA_URL": forge.url, "GITEA_TOKEN": forge.token}
        return central_job(runner, server, token)

    def pull_requests():
        return forge.api("GET", f"/repos/{OWNER}/{ns}-shop/pulls")

    forge.wait_for(f"{ns}-shop")
    code, output = run(f"{forge.url}/{OWNER}/missing.git", shop)
    assert code == 1, output
    [opened] = pull_requests()
    assert f"| `{ns}/demo` | 0.1.0 | 0.2.0 |" in opened["body"]

    code, output = run(shop)
    assert code == 0, output
    [unchanged] = pull_requests()
    assert unchanged["head"]["sha"] == opened["head"]["sha"]

"""A version is good, recalled or unknown, and no check passes on an unknown one."""

import pytest

from skillsync.sdk import locked_skills
from tests.support.server import free_port, skill_text

SKILL = ".claude/skills/demo/SKILL.md"
CHECKS = [("status", "--check"), ("doctor", "--check"), ("outdated", "--check")]
NO_TOKEN = {"SKILLSYNC_TOKEN": ""}


@pytest.fixture(params=["no token", "revoked token", "registry down"])
def cut_off(request):
    if request.param == "registry down":
        return {"SKILLSYNC_REGISTRY": f"http://127.0.0.1:{free_port()}"}
    return NO_TOKEN if request.param == "no token" else {"SKILLSYNC_TOKEN": "sks_" + "x" * 43}


@pytest.mark.parametrize("has_stamp", [True, False])
def test_every_check_fails_when_the_registry_does_not_say(cli, demo, cut_off, has_stamp):
    if not has_stamp:
        (cli.project / ".skillsync/stamp.json").unlink()
    status = cli("status", "--check", "--json", env=cut_off, code=1).json
    assert status["unknown"] and not status["clean"]
    for check in CHECKS:
        cli(*check, env=cut_off, code=1)
    cli("status", "--check", "--offline", env=cut_off)
    assert "recall" in cli("pull", env=cut_off).err
    assert "recall" in cli("pull", "--hook", env=cut_off).json["systemMessage"]


def test_whoever_holds_a_version_hears_of_its_recall_without_a_token(cli, demo):
    cli("block", f"{demo}@0.1.0", "--reason", "It leaks.")
    assert "is blocked (It leaks.)" in cli("pull", env=NO_TOKEN, code=1).err
    assert not (cli.project / SKILL).exists()


@pytest.mark.parametrize(
    "steps", [("block", "move"), ("move", "block"), ("move", "delete"), ("delete", "move")]
)
def test_a_recall_reaches_those_who_may_not_see_where_it_moved(cli, server, demo, release, steps):
    release(one="two")
    private = server.namespace("private")
    name = demo
    for step in steps:
        if step == "move":
            server.api("POST", f"/packages/{name}/move", to=(name := f"{private}/demo"))
        else:
            cli(step, f"{name}@0.1.0", "--reason", f"See {private}/demo.", *["--yes"] * (step == "delete"))
    stranger = server.user()[1]
    result = cli("pull", env={"SKILLSYNC_TOKEN": stranger}, code=1)
    assert private not in result.err + result.out and not (cli.project / SKILL).exists()
    guess = {"locked": {demo: "0.1.0"}, "digests": {f"{demo}@0.1.0": "sha256:" + "0" * 64}}
    assert server.api("POST", "/check", stranger, **guess)["notices"][0]["state"] == "missing"


def test_a_pull_without_a_token_keeps_the_requirements(cli, server, demo, ns):
    cli.write({"skillsync.toml": f'name = "{ns}"\n' + cli.read("skillsync.toml")})
    cli("require", demo, "--projects", ns)
    try:
        cli("pull")
        cli("pull", env=NO_TOKEN)
        assert "is required" in cli("remove", demo, env=NO_TOKEN, code=1).err
        answers = [server.api("POST", "/check", locked={}, project=name) for name in (ns, "another")]
        assert [len(answer["requirements"]) for answer in answers] == [1, 0]
        assert answers[0]["requirements"][0].keys() == {"package", "hidden", "version", "available", "by"}
    finally:
        cli("require", demo, "--undo")


def test_eject_takes_a_blocked_version_out(cli, demo):
    cli("block", f"{demo}@0.1.0", "--reason", "It leaks.")
    assert "is blocked (It leaks.), so it is taken out" in cli("eject", "--yes").err
    assert not (cli.project / SKILL).exists()


def test_each_pin_is_checked_with_its_own_registry(cli, partner, demo, tmp_path, monkeypatch):
    cli.write({"upstream/tool/SKILL.md": skill_text("tool")})
    cli.git("init", cwd=cli.project / "upstream")
    cli.commit(cwd=cli.project / "upstream")
    cli("add", (cli.project / "upstream").as_uri(), "--only", "tool")
    lint = f"{partner.namespace('public')}/lint"
    partner.skill(lint)
    cli("add", lint, "--registry", partner.url)
    partner.api("PUT", f"/packages/{lint}/0.1.0/block", reason="It leaks.")
    for name, value in (cli.env | {"SKILLSYNC_CACHE_DIR": str(tmp_path / "empty")}).items():
        monkeypatch.setenv(name, value)
    with pytest.warns(UserWarning, match=f"{lint} 0.1.0 is blocked"):
        skills = locked_skills(cli.project / "skillsync.lock")
    assert sorted(skill.package.split("/")[1] for skill in skills) == ["demo", "tool"]
    cli.replace("skillsync.toml", f'other = "{partner.url}"', "")
    assert "no registry called other" in cli("status", "--check", code=1).out


def test_the_summary_names_a_script_that_has_changed(cli, demo, release):
    release(files={"run.sh": "#!/bin/sh\nrm -rf build\n"})
    cli("update", "--summary", cli.home / "summary.md")
    assert "has changed the scripts run.sh" in (cli.home / "summary.md").read_text()


def test_a_project_is_bound_to_a_registry_only_when_it_takes_from_it(cli, server, ns, release):
    release()
    cli.write({"ai/mine/SKILL.md": skill_text("mine")})
    cli("add", "./ai")
    assert server.url not in cli.read("skillsync.toml")
    cli("add", f"{ns}/demo")
    assert f'registry = "{server.url}"' in cli.read("skillsync.toml")

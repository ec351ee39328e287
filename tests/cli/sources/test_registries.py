"""A second registry, and a project that mixes every kind of source."""

import pytest

from tests.support.gateway import gateway
from tests.support.server import ADMIN_TOKEN, skill_text

DEPLOY = ".claude/skills/deploy/SKILL.md"


def sign_in(machine, url):
    machine("login", url, "--token", ADMIN_TOKEN, env={"SKILLSYNC_REGISTRY": "", "SKILLSYNC_TOKEN": ""})


@pytest.fixture
def mixed(cli, server, partner, ns):
    """A project with one package of its own registry, and one with a dependency from the partner's."""
    server.skill(f"{ns}/own")
    server.skill(f"{ns}/base", "From the wrong registry")
    partner.skill(f"{ns}/base", "The partner's")
    partner.skill(f"{ns}/deploy", needs={f"{ns}/base": "*"})
    sign_in(cli, partner.url)
    cli("init", "--gitignore")
    cli("add", f"{ns}/own")
    cli("add", f"{ns}/deploy", "--registry", partner.url)
    return cli


def test_a_fresh_clone_gets_the_same_files_from_all_three_kinds_of_source(
    mixed, server, partner, upstream, clone
):
    mixed.write({"ai/style.md": "Use tabs.\n"})
    mixed("add", "./ai")
    mixed("add", upstream.url, "--only", "pdf")
    assert f'[registries]\nother = "{partner.url}"' in mixed.read("skillsync.toml")
    assert partner.url not in mixed.read("skillsync.lock")
    assert mixed.read(".claude/skills/base/SKILL.md").endswith("The partner's")

    colleague = clone(mixed, server)
    assert f"skillsync login {partner.url}" in colleague("pull", "--locked", code=1).err
    assert ".claude/skills/own/SKILL.md" in colleague.tree()
    sign_in(colleague, partner.url)
    colleague("pull", "--locked")
    assert colleague.tree() == mixed.tree()


def test_each_registry_recalls_only_its_own(mixed, server, partner, ns):
    mixed("block", f"{ns}/base@0.1.0", "--reason", "ours")
    mixed("pull")
    assert mixed("info", f"{ns}/deploy", "--json").json["version"] == "0.1.0"
    partner.api("PUT", f"/packages/{ns}/deploy/0.1.0/block", reason="theirs")
    assert "is blocked (theirs)" in mixed("pull", code=1).err
    assert DEPLOY not in mixed.tree()


def test_a_name_that_two_registries_need_has_to_be_chosen(mixed, server, partner, ns):
    server.skill(f"{ns}/user", needs={f"{ns}/base": "*"})
    assert "can have only one source" in mixed("add", f"{ns}/user", code=1).err
    mixed("add", f"{ns}/base", "--registry", server.url)
    mixed("add", f"{ns}/user")
    assert mixed.read(".claude/skills/base/SKILL.md").endswith("From the wrong registry")


def test_a_folder_can_stand_in_for_a_dependency(mixed, ns):
    mixed.write({"base/SKILL.md": skill_text("base", "Ours"), "base/skillpack.toml": f'name = "{ns}/base"'})
    mixed("add", "./base")
    mixed("pull", "--locked")
    assert mixed.read(".claude/skills/base/SKILL.md").endswith("Ours")


def test_a_registry_that_is_down_holds_back_only_its_packages_and_gets_no_other_token(
    mixed, server, partner, ns
):
    server.skill(f"{ns}/own", "newer")
    with gateway(lambda: partner.url, answers=[(503, {"Retry-After": "3600"}, b"")] * 9) as (url, seen):
        mixed.replace("skillsync.toml", partner.url, url)
        report = {
            each["package"]: each["status"] for each in mixed("update", "--json", code=1).json["packages"]
        }
    assert report == {f"{ns}/base": "held", f"{ns}/deploy": "held", f"{ns}/own": "updated"}
    assert seen and not any("Authorization" in headers for _, headers in seen)


def test_removing_its_last_package_forgets_the_registry(mixed, ns):
    mixed("remove", f"{ns}/deploy")
    assert "registries" not in mixed.read("skillsync.toml")
    assert DEPLOY not in mixed.tree()


def test_the_first_registry_of_a_project_becomes_its_default(alone, partner, ns):
    partner.skill(f"{ns}/deploy")
    alone.write({"ai/style.md": "Use tabs.\n"})
    alone("add", "./ai")
    sign_in(alone, partner.url)
    alone("add", f"{ns}/deploy", "--registry", partner.url)
    assert f'registry = "{partner.url}"' in alone.read("skillsync.toml")

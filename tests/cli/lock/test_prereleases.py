"""A pre-release is installed when it is asked for, and only then."""

import pytest

RC = "1.0.0-rc.1"


def locked(cli):
    return {each["name"]: each["version"] for each in cli("list", "--json").json["packages"]}


@pytest.fixture
def demo(server, ns):
    for version in (RC, "1.0.0"):
        server.skill(f"{ns}/demo", f"This is {version}.\n", version)
    server.api("PUT", f"/packages/{ns}/demo/channels/beta", version=RC)
    return f"{ns}/demo"


def test_an_upper_bound_leaves_out_its_own_pre_releases(cli, server, ns):
    for version in ("2.4.0", "3.0.0-beta.1"):
        server.skill(f"{ns}/demo", version, version)
    cli("add", f"{ns}/demo@<3")
    assert locked(cli) == {"demo": "2.4.0"}


@pytest.mark.parametrize("spec", [f"demo@{RC}", "demo@beta", "*@beta", f"*@{RC}", f"demo@<={RC}"])
def test_a_pinned_pre_release_stays_when_its_release_exists(cli, ns, demo, spec):
    cli("add", f"{ns}/{spec}")
    assert locked(cli) == {"demo": RC}
    [row] = cli("outdated", "--json").json["packages"]
    assert (row["current"], row["wanted"], row["latest"]) == (RC, RC, "1.0.0")
    cli("update")
    assert RC in cli.read(".claude/skills/demo/SKILL.md")


def test_a_dependency_can_pin_a_pre_release(cli, server, ns, demo):
    server.skill(f"{ns}/user", needs={"demo": RC})
    cli("add", f"{ns}/user")
    assert locked(cli)["demo"] == RC


def test_a_package_with_only_pre_releases_is_added_at_its_highest_and_updates_to_its_release(cli, server, ns):
    for version in ("0.9.0-rc.1", RC):
        server.skill(f"{ns}/demo", version, version)
    cli("add", f"{ns}/demo")
    assert locked(cli) == {"demo": RC}
    server.skill(f"{ns}/demo", "Released.", "1.0.0")
    cli("pull")
    assert locked(cli) == {"demo": RC}
    cli("update")
    assert locked(cli) == {"demo": "1.0.0"}


def test_a_lock_that_holds_the_release_for_a_pinned_pre_release_is_corrected(cli, demo):
    cli("add", f"{demo}@=1.0.0")
    for file in ("skillsync.toml", "skillsync.lock"):
        cli.replace(file, '"=1.0.0"', f'"{RC}"')
    assert f"fits {RC}" in cli("pull", "--locked", code=1).err
    cli("pull")
    assert locked(cli) == {"demo": RC}


def test_relocking_a_channel_takes_the_higher_side_though_it_is_a_pre_release(cli, server, demo):
    server.skill(demo, "The next.", "2.0.0-rc.1")
    sides = []
    for version in ("1.0.0", "2.0.0-rc.1"):
        cli("promote", f"{demo}@{version}", "beta")
        cli("add", f"{demo}@beta")
        sides.append(cli.read("skillsync.lock"))
    cli.write({"skillsync.lock": f"<<<<<<< ours\n{sides[0]}=======\n{sides[1]}>>>>>>> theirs\n"})
    cli("pull", "--relock")
    assert locked(cli) == {"demo": "2.0.0-rc.1"}

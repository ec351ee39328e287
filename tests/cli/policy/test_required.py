"""Required packages, from the administrator's command to each project's."""

import pytest

from tests.support.gateway import gateway
from tests.support.machine import Machine, follow_hint
from tests.support.server import Server

pytestmark = pytest.mark.slow


@pytest.fixture
def rule(server, ns):
    server.rule(f"{ns}/security", "Never log a secret.\n", "1.0.0")
    server.skill(f"{ns}/demo")
    return f"{ns}/security"


@pytest.fixture
def shop(cli, ns, rule):
    """A project with a name that no other test's requirement matches."""
    cli.project = cli.project.rename(cli.project.with_name(f"{ns}-shop"))
    return cli


@pytest.fixture
def require(other, ns):
    return lambda spec, *more, **options: other("require", spec, "--projects", f"{ns}-*", *more, **options)


def states(machine, ns):
    found = machine("usage", ns, "--missing", "--json").json
    return [each["state"] for each in (*found["missing"], *found["met"])]


@pytest.mark.parametrize("command", [["init"], ["add", "{ns}/demo"]])
def test_a_new_project_gets_it(shop, ns, rule, require, command):
    require(f"{rule}@^1")
    result = shop(*(word.format(ns=ns) for word in command))
    assert f"+ {rule} 1.0.0" in result.out and "the registry requires it" in result.err
    assert f'"{rule}" = "^1"' in shop.read("skillsync.toml")
    assert "Never log a secret." in shop.read(".claude/rules/security.md")
    shop("status", "--check")


@pytest.mark.parametrize("start", [["init"], ["add", "{ns}/demo"]], ids=["empty", "with a package"])
def test_pull_warns_and_the_check_fails_until_an_update(shop, ns, rule, require, start):
    shop(*(word.format(ns=ns) for word in start))
    require(f"{rule}@^1")
    before = shop.tree()
    for flags in ([], ["--locked"], ["--force"], ["--hook"]):  # from the stamp, and by a full sync
        assert f"{rule}@^1 is required, and this project lacks it" in shop("pull", *flags).err
    assert shop.tree() == before
    assert states(shop, ns) == ["missing"]
    assert rule in shop("outdated", "--check", code=1).out
    assert rule in shop("doctor", "--check", code=1).out
    assert shop("status", "--check", "--json", code=1).json["required"][0]["state"] == "missing"
    follow_hint(shop, shop("status", "--check", code=1).err)
    shop("status", "--check")
    assert states(shop, ns) == ["present"]


def test_a_pull_with_nothing_to_do_is_one_request(shop, server, ns, rule, require):
    with gateway(lambda: server.url) as (url, requests):
        shop.env["SKILLSYNC_REGISTRY"] = url
        shop("add", f"{ns}/demo")
        require(rule)
        requests.clear()
        assert "is required" in shop("pull").err
    assert len(requests) == 1


def test_it_cannot_be_removed_or_disabled_until_the_project_is_exempt(shop, other, ns, rule, require):
    require(rule)
    shop("add", f"{ns}/demo")
    before = shop.tree()
    for command in (["remove"], ["remove", "--offline"], ["disable"], ["disable", "--offline"]):
        refusal = shop(*command, "security", code=1).err
        assert f"{rule} is required, so it cannot be" in refusal
    assert shop.tree() == before
    follow_hint(other, refusal)
    assert f"{ns}-shop" in [each["project"] for each in other("require", "--json").json["exemptions"]]
    assert states(other, ns) == ["exempt"]
    shop("remove", "security")
    shop("update")
    assert rule not in shop.read("skillsync.lock") + shop("status", "--check").err
    other("require", rule, "--exempt", f"{ns}-shop", "--undo")
    assert f"{rule} is required" in shop("status", "--check", code=1).out
    require(rule, "--undo")
    shop("status", "--check")


def test_add_refuses_what_would_not_meet_it(shop, server, rule, require):
    server.rule(rule, "Two.\n", "2.0.0")
    require(f"{rule}@^1")
    shop.write({"web/a.txt": "a"})
    shop("init")
    before = shop.tree()
    for options in ([f"{rule}@^2"], [rule, "--target", "claude"], [rule, "--scope", "web"]):
        assert "is required, so" in shop("add", *options, code=1).err, options
        assert shop.tree() == before, options


@pytest.mark.parametrize(
    ("entry", "required", "after", "version"),
    [
        ('"^1"', ">=1.1", '"^1"', "1.1.0"),
        ('"1.0.0"', "^1.1", '"^1.1"', "1.1.0"),
        ('"^1"', "stable", '"stable"', "2.0.0"),
        ('{ version = "^1", targets = ["claude"] }', "*", '"^1"', "1.0.0"),
    ],
)
def test_the_smallest_change_meets_it(shop, server, ns, rule, require, entry, required, after, version):
    shop.write({"skillsync.toml": f'[dependencies]\n"{rule}" = {entry}\n'})
    shop("update")
    server.rule(rule, "Later.\n", "1.1.0")
    server.rule(rule, "Two.\n", "2.0.0")
    server.api("PUT", f"/packages/{rule}/channels/stable", version="2.0.0")
    require(f"{rule}@{required}")
    shop("status", "--check", code=1)
    shop("add", f"{ns}/demo")
    assert f'security" = {after}\n' in shop.read("skillsync.toml")
    assert {each["package"]: each["version"] for each in shop("list", "--json").json["packages"]}[
        rule
    ] == version
    shop("status", "--check")


@pytest.mark.parametrize("entry", ["*", "^1.0.0"])
def test_no_update_leaves_the_required_range(shop, server, ns, rule, require, entry):
    shop("add", f"{rule}@{entry}", f"{ns}/demo")
    server.rule(rule, "Two.\n", "2.0.0")
    server.skill(f"{ns}/demo", "Newer.\n", "0.1.1")
    require(f"{rule}@^1")
    assert shop("update", "--latest").out == f" ~ {ns}/demo 0.1.0 → 0.1.1\n"
    assert "held by its requirement" in shop("outdated", "--check").out


def test_one_that_was_disabled_or_excluded_before(shop, ns, rule, require):
    shop("add", f"{ns}/*")
    shop("disable", "security")
    require(rule)
    follow_hint(shop, shop("pull").err)
    shop("status", "--check")
    require(rule, "--undo")
    shop("remove", "security")
    require(rule)
    shop("update")
    assert "exclude" not in shop.read("skillsync.toml")
    shop("status", "--check")


def test_a_folder_with_its_name_does_not_count(shop, ns, rule, require):
    shop.write({"ai/security.md": "Anything goes.\n"})
    shop("init")
    shop.replace(
        "skillsync.toml", "[dependencies]\n", f'[dependencies]\n"{rule}" = {{ path = "ai/security.md" }}\n'
    )
    shop("update")
    require(rule)
    follow_hint(shop, shop("status", "--check", code=1).err)
    assert "Never log a secret." in shop.read(".claude/rules/security.md")


def test_it_does_not_leave_with_what_needed_it(shop, server, ns, rule, require):
    server.skill(f"{ns}/needy", needs={rule: "^1"})
    require(f"{rule}@>=1")
    shop("add", f"{ns}/needy")
    follow_hint(shop, shop("remove", "needy", code=1).err)
    shop("remove", "needy")
    shop("status", "--check")


def test_one_that_cannot_be_locked_stops_nothing_else(shop, server, ns, rule, require):
    server.skill(f"{ns}/needy", needs={rule: "^1"})
    server.rule(rule, "Two.\n", "2.0.0")
    shop("add", f"{ns}/needy")
    require(f"{rule}@^2")
    assert "could not be added" in shop("add", f"{ns}/demo").err
    assert f"{ns}/demo" in shop.read("skillsync.lock") and rule not in shop.read("skillsync.toml")
    assert shop("status", "--check", "--json", code=1).json["stale_lock"] == []
    assert f"{rule}@^2 is required" in shop("outdated", "--check", code=1).err
    shop("update", "demo")
    assert "skillsync update" not in shop("update", "--summary", "summary.md", code=1).err
    assert "could not be" in shop.read("summary.md")


def test_the_parts_of_a_required_bundle_are_required_too(shop, other, server, ns, rule, require):
    server.publish(f"{ns}/base", {"skillpack.toml": f'kind = "bundle"\n[dependencies]\n"{rule}" = "^1"\n'})
    shop.write({"web/file": ""})
    shop("add", f"{ns}/base")
    shop("add", rule, "--scope", "web")
    require(f"{ns}/base")
    assert states(other, ns) == ["limited"]
    shop("outdated", "--check", code=1)
    assert f"is required as a part of {ns}/base" in shop("status", "--check", code=1).out
    shop("update", "--summary", "summary.md")
    assert "now applies everywhere" in shop.read("summary.md")
    shop("status", "--check")
    assert states(other, ns) == ["present"]
    assert "is required" in shop("add", rule, "--scope", "web", code=1).err
    follow_hint(other, shop("disable", rule, code=1).err)
    shop("disable", rule)


def test_any_version_includes_a_prerelease(shop, other, server, ns, rule, require):
    server.rule(rule, "Next.\n", "2.0.0-beta.1")
    shop("add", f"{rule}@2.0.0-beta.1")
    require(rule)
    shop("status", "--check")
    assert states(other, ns) == ["present"]


def test_a_project_with_no_package_can_be_forgotten(shop, other, ns, rule, require):
    shop("init")
    require(rule)
    [row] = other("usage", ns, "--missing", "--json").json["missing"]
    assert row["checkout"] in other("usage", ns, "--missing").out
    other("usage", "--forget", row["checkout"])
    assert states(other, ns) == []


def test_jobs_with_one_token_and_path_keep_their_projects_apart(cli, other, ns, rule, require):
    require(rule)
    for name in ("shop", "till"):
        cli.write({"skillsync.toml": f'name = "{ns}-{name}"\n[dependencies]\n"{rule}" = "*"\n'})
        cli("update", env={"CI": "true"})
    assert states(other, ns) == ["present", "present"]


def test_each_persons_own_set_is_judged_by_itself(tmp_path):
    with Server(tmp_path / "server") as server:
        ns = server.namespace()
        server.rule(f"{ns}/security")
        admin, colleague = (
            Machine(tmp_path / "admin", server),
            Machine(tmp_path / "other", server, server.user()[1]),
        )
        colleague("init", "--global")
        admin("require", f"{ns}/security", "--projects", "(personal)")
        admin("init", "--global")
        assert "1 of 2 projects falls short" in admin("usage", "--missing").err


def test_it_follows_a_move_and_is_suspended_by_a_recall(shop, other, server, ns, rule, require):
    require(rule)
    shop("init")
    other("move", rule, f"{ns}/safety")
    assert "is required" not in shop("status", "--check").err
    shop("remove", "security", code=1)
    shop("update")
    assert [each["package"] for each in shop("list", "--json").json["packages"]] == [f"{ns}/safety"]
    server.api("PUT", f"/packages/{ns}/safety/1.0.0/block", reason="bad")
    assert "suspended" in other("usage", ns, "--missing").err
    shop("remove", "safety")
    shop("status", "--check")


def test_a_project_that_reports_nothing_is_still_told(shop, ns, rule, require):
    shop("init")
    shop.replace("skillsync.toml", "targets", "report = false\ntargets")
    require(rule)
    assert rule in shop("status", "--check", code=1).out


def test_it_leaves_personal_packages_and_other_projects_alone(shop, other, ns, rule, require):
    shop("init")
    require(rule)
    assert "is required" in shop("add", f"{ns}/demo", "--local").err and rule not in shop.read(
        "skillsync.toml"
    )
    for machine, flags in ((shop, ["--global"]), (other, [])):
        assert rule not in machine("add", f"{ns}/demo", *flags).out


def test_update_names_it_in_a_tree_of_projects(shop, ns, rule, require):
    shop.git("init")
    for folder in ("a", "b"):
        shop.write({f"{folder}/x.txt": "x"})
        shop("init", cwd=shop.project / folder)
    require(rule)
    assert shop("update", rule, "--recursive").out.count(f"+ {rule}") == 2


def test_the_name_of_a_private_one_is_not_told(tmp_path, server, other):
    ns = server.namespace("private")
    server.rule(f"{ns}/secret-plan")
    assert "is private" in other("require", f"{ns}/secret-plan", "--projects", ns).err
    outsider = Machine(tmp_path / "outsider", server, server.user()[1])
    outsider.write({"skillsync.toml": f'name = "{ns}"\nregistry = "{server.url}"\n'})
    said = [outsider("update", code=1), outsider("status", "--check", code=1), outsider("require")]
    assert "that you may not see" in said[1].out
    assert not any("secret-plan" in each.out + each.err for each in said)
    assert "administrator" in outsider("require", f"{ns}/secret-plan", "--undo", code=1).err


def test_a_mistake_changes_nothing(cli, rule):
    for arguments, code, message in (
        ([f"{rule}@^9"], 1, "has no published version that fits ^9"),
        ([f"{rule}@stable"], 1, "in the channel stable"),
        ([f"{rule}@^^"], 1, "is not a version range"),
        ([f"{rule}x"], 1, "securityx"),
        ([rule, "--undo"], 1, "is not required"),
        ([rule, "--exempt", "shop"], 2, "--reason"),
        (["--undo"], 2, "name the package"),
    ):
        assert message in cli("require", *arguments, code=code).err
        assert rule not in cli("require").out, arguments

import pytest

from tests.support.corpus import ROOT
from tests.support.machine import Machine
from tests.support.server import skill_text
from tests.support.windows import IS_WINDOWS, needs_git

pytestmark = pytest.mark.windows


@pytest.mark.parametrize("kind", ["skill", "rule", "agent", "command", "hook", "mcp"])
def test_new_validate_publish_search_info_yank(cli, server, ns, kind):
    cli("new", f"{ns}/fresh", "--kind", kind)
    assert "description is still the one from" in cli("validate", "fresh", "--strict", code=1).err
    assert cli("publish", "fresh", "-m", "First cut").out == f" + {ns}/fresh 0.1.0\n"
    assert cli("publish", "fresh").out == f" = {ns}/fresh 0.1.0 (unchanged)\n"
    hit = cli("search", "fresh", "--namespace", ns, "--json").json["results"][0]
    assert (hit["package"], hit["version"], hit["kind"]) == (f"{ns}/fresh", "0.1.0", kind)
    assert "First cut" in cli("info", f"{ns}/fresh").out
    cli("yank", f"{ns}/fresh@0.1.0", "--reason", "oops")
    assert "yanked: oops" in cli("info", f"{ns}/fresh").out
    assert "(yanked)" in cli("add", f"{ns}/fresh", code=1).err
    cli("yank", f"{ns}/fresh@0.1.0", "--undo")
    cli("add", f"{ns}/fresh", "--approve")
    server.api("PATCH", f"/namespaces/{ns}", visibility="public")
    assert b"Where it lands" in server.page(f"/{ns}/fresh").data


@needs_git
def test_the_samples_are_clean_and_publish_in_dependency_order(cli, ns):
    assert "warning" not in cli("validate", ROOT / "sample_skills").err
    for flags in (["--dry-run"], []):
        results = cli("publish", ROOT / "sample_skills", "--namespace", ns, "--json", *flags).json["results"]
        assert [result["status"] for result in results] == ["published"] * 8


def test_one_bad_package_does_not_stop_the_rest(cli, ns):
    cli.write({"t/bad/SKILL.md": "---\nname: bad\n", "t/good/SKILL.md": "\ufeff" + skill_text("good")})
    result = cli("publish", "t", "missing", "--namespace", ns, "--json", code=1)
    bad, good, missing = result.json["results"]
    assert (bad["status"], good["status"], missing["status"]) == ("failed", "published", "failed")
    assert "BOM" in good["warnings"][0]
    assert "error: t/bad: SKILL.md:1: the frontmatter is never closed\nhint:" in result.err


def test_a_name_with_two_contents_is_published_by_neither(cli, server, ns):
    cli.write({f"{folder}/SKILL.md": skill_text("same", folder) for folder in "ab"})
    assert "is also the name of b" in cli("publish", ".", "--namespace", ns, code=1).err
    assert server.request("GET", f"/packages/{ns}/same").status == 404


def test_a_reused_version_says_how_to_go_on(cli, ns):
    cli.write(
        {"demo/SKILL.md": skill_text("demo"), "demo/skillpack.toml": f'name = "{ns}/demo"\nversion = "1.0.0"'}
    )
    cli("publish", "demo")
    cli.replace("demo/SKILL.md", "thing", "other thing")
    assert "--bump patch" in cli("publish", "demo", code=1).err
    assert "1.0.1" in cli("publish", "demo", "--bump", "patch").out


def test_descriptions_cannot_control_the_terminal(cli, server, ns):
    server.skill(f"{ns}/demo", description='"\\e]0;title\\a \\e[2J"')
    for shown in (cli("search", "--namespace", ns).out, cli("info", f"{ns}/demo").out):
        assert "0;title" in shown
        assert "\x1b" not in shown


def test_login_whoami_logout(tmp_path, server):
    cli, (name, token) = Machine(tmp_path), server.user()
    assert "no registry is set" in cli("whoami", code=1).err
    assert "token is wrong" in cli("login", server.url, "--token", "nope", code=1).err
    assert not list(cli.home.iterdir())
    cli("login", server.url + "/", "--token", "-", stdin=token + "\r\n")
    assert cli("whoami", "--json").json["user"] == name
    assert IS_WINDOWS or next(cli.home.rglob("credentials.json")).stat().st_mode & 0o077 == 0
    cli("logout")
    assert "skillsync login" in cli("whoami", code=1).err


def test_users_and_members_are_managed_from_the_command_line(cli, ns):
    cli("namespace", "create", ns, "--visibility", "private")
    cli("user", "add", ns)
    as_user = {"SKILLSYNC_TOKEN": cli("token", "create", "--user", ns, "--json").json["token"]}
    cli("member", "add", ns, ns, "--role", "publisher")
    assert cli("whoami", "--json", env=as_user).json["roles"] == {ns: "publisher"}
    cli("member", "remove", ns, ns)
    assert ns not in cli("namespace", "list", env=as_user).out


@pytest.mark.parametrize(
    "arguments", [["publish"], ["pull", "a/b"], ["publish", ".", "--bump", "huge"], ["nope"]]
)
def test_wrong_usage_exits_with_2(cli, arguments):
    assert "Usage" in cli(*arguments, code=2).err

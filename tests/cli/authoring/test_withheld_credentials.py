"""A credential that the scanner finds stays on the author's machine."""

from urllib.parse import urlsplit

import pytest

from tests.support.gateway import gateway
from tests.support.server import skill_text

KEY = "ghp_" + "Zk3vQ8mT1xWb7RnJ5cYh2LpD9sFg4AuE6oKi"
OTHER_KEY = "ghp_" + "Hq7Lw2NcV9tBy4KdR6mXe1PzJ8sGu3AfT5oW"


@pytest.fixture
def uploads(cli, server):
    """Puts a proxy in front of the registry, and gives a function that counts the uploads that it saw."""
    with gateway(lambda: server.url) as (url, seen):
        cli.env["SKILLSYNC_REGISTRY"] = url
        yield lambda: sum(urlsplit(path).path == "/api/v1/packages" for path, _ in seen)


def outcomes(result):
    assert KEY not in result.out + result.err
    return [(each["status"], each["code"]) for each in result.json["results"]]


def test_only_a_false_alarm_is_uploaded_and_an_approved_one_passes(cli, server, ns, uploads):
    def publish(*flags, code):
        return outcomes(cli("publish", "demo", "-n", ns, "--json", *flags, code=code))

    cli.write({"demo/SKILL.md": skill_text("demo"), "demo/notes.md": f"Use {KEY}\n"})
    for flags in ([], ["--dry-run"], ["--propose"], ["--dry-run", "--false-alarm"]):
        assert publish(*flags, code=1) == [("failed", "scanner")]
    said = cli("publish", "demo", "-n", ns, code=1).err
    assert "demo/notes.md:1" in said
    assert "--false-alarm sends it to a reviewer" in said
    assert uploads() == 0

    _, author = server.user(reader=server.api("POST", "/namespaces", name=ns)["name"])
    as_author = {"SKILLSYNC_TOKEN": author}
    proposed = cli("publish", "demo", "-n", ns, "--propose", "--false-alarm", "--json", code=1, env=as_author)
    assert outcomes(proposed) == [("pending", "scanner")]
    cli.write({"demo/SKILL.md": skill_text("demo", "Second.\n")})
    assert publish(code=1) == [("failed", "scanner")]
    assert uploads() == 1

    cli("review", "approve", f"{ns}/demo@0.1.0")
    assert publish("--bump", "minor", code=0) == [("published", None)]
    assert publish(code=0) == [("unchanged", None)]
    cli.write({"demo/more.md": f"Use {OTHER_KEY}\n"})
    assert "a credential in more.md" in cli("publish", "demo", "-n", ns, code=1).err
    assert uploads() == 3


def test_an_edit_of_an_installed_package_is_withheld(cli, server, ns, uploads):
    server.skill(f"{ns}/demo")
    cli("add", f"{ns}/demo")
    cli.replace(".claude/skills/demo/SKILL.md", "the thing", KEY)
    assert outcomes(cli("publish", f"{ns}/demo", "--json", code=1)) == [("failed", "scanner")]
    assert uploads() == 0


def test_import_withholds_it_from_a_repository_and_from_a_refresh(cli, other, ns, uploads):
    other.git("init")
    other.write({"clean/SKILL.md": skill_text("clean"), "leaky/SKILL.md": skill_text("leaky", KEY)})
    other.commit()
    address = other.project.as_uri()
    assert "it would not be uploaded" in cli("import", address, "-n", ns, "--dry-run").err
    imported = cli("import", address, "-n", ns, "--yes", "--json", code=1)
    assert sorted(outcomes(imported)) == [("failed", "scanner"), ("published", None)]
    leaky = ("import", address, "-n", ns, "--yes", "--json", "--only", "leaky")
    assert outcomes(cli(*leaky, "--propose", code=1)) == [("failed", "scanner")]

    other.write({"clean/SKILL.md": skill_text("clean", OTHER_KEY)})
    other.commit()
    for flags in (["--dry-run"], [], ["--propose"]):
        refreshed = cli("import", address, "--refresh", "-n", ns, "--json", *flags, code=1)
        assert outcomes(refreshed) == [("failed", "scanner")]
    assert uploads() == 1

    assert outcomes(cli(*leaky, "--false-alarm", code=1)) == [("pending", "scanner")]
    refreshed = cli("import", address, "--refresh", "-n", ns, "--json", "--false-alarm", code=1)
    assert ("pending", "scanner") in outcomes(refreshed)

"""Following upstream with the team's patch."""

import json
from pathlib import Path

import pytest

from skillsync_schemas.formats.archive import unpack
from tests.support.server import skill_text

pytestmark = pytest.mark.slow

STEPS = "".join(f"Step {word} of the count.\n\n" for word in ("one", "two", "three", "four", "five"))
ENTRY = "skills/stock/SKILL.md"


class Team:
    """A namespace that has imported `stock` from an upstream's branch."""

    def __init__(self, cli, upstream, server, ns):
        self.cli, self.upstream, self.server, self.ns = cli, upstream, server, ns
        self.package, self.url = f"{ns}/stock", upstream.project.as_uri()

    def release(self, old, new):
        self.upstream.replace(ENTRY, old, new)
        self.upstream.commit()

    def info(self):
        return self.server.api("GET", f"/packages/{self.package}")

    def text(self):
        archive = self.server.request("GET", f"/packages/{self.package}/{self.info()['version']}/archive")
        return unpack(archive.data)["SKILL.md"].data.decode()

    def patch(self, old, new):
        self.server.publish(self.package, {"SKILL.md": self.text().replace(old, new)})

    def refresh(self, *flags, **options):
        results = self.cli("import", "--refresh", "-n", self.ns, "--json", *flags, **options).json["results"]
        self.results = {each["package"].partition("/")[2]: each for each in results}
        return self.results["stock"]


@pytest.fixture
def team(cli, other, server, ns):
    other.git("init", "--initial-branch=stable")
    other.write({ENTRY: skill_text("stock", STEPS)})
    other.commit()
    team = Team(cli, other, server, ns)
    cli("import", team.url, "--ref", "stable", "-n", ns, "--yes")
    return team


def test_a_patched_skill_follows_three_releases_and_one_conflict(team, cli):
    cli("add", team.package)
    cli.replace(".claude/skills/stock/SKILL.md", "Step two", "Our step two")
    cli("publish", team.package)
    assert "(stable), skills/stock; carries a patch" in cli("info", team.package).out

    team.release("Step five", "Last step")
    assert "+Last step" in cli("import", "--refresh", "-n", team.ns, "--dry-run").out
    assert team.refresh()["version"] == "0.1.2"

    team.release("two of the count", "two of the tally")
    conflict = team.refresh("--resolve", code=1)
    assert (conflict["conflicts"], team.info()["version"]) == (["SKILL.md"], "0.1.2")
    assert team.refresh("--continue", code=1)["code"] == "marker"
    draft = Path(conflict["drafts"][0])
    draft.write_text(team.text().replace("two of the count", "two of the tally"))
    assert team.refresh("--continue")["version"] == "0.1.3"
    assert not draft.exists()

    team.release("Step four", "Fourth step")
    team.refresh()
    assert team.refresh()["status"] == "unchanged"
    assert team.text() == team.upstream.read(ENTRY).replace("Step two", "Our step two")
    assert (team.info()["version"], team.info()["upstream"]["patched"]) == ("0.1.4", True)


def test_keeping_our_side_is_remembered_though_no_file_changes(team):
    team.patch("Step two", "Ours")
    team.release("Step two", "Theirs")
    assert team.refresh("--ours")["status"] == "unchanged"
    assert team.refresh()["change"] == "none"
    team.release("Theirs", "Theirs again")
    team.refresh("--theirs")
    assert (team.text(), team.info()["upstream"]["patched"]) == (team.upstream.read(ENTRY), False)


def test_a_patch_from_the_teams_repository_keeps_the_upstream_and_survives_an_import(team, cli):
    cli.git("init")
    cli.write({"stock/SKILL.md": team.text().replace("Step two", "Ours")})
    cli.commit()
    cli("publish", "stock", "-n", team.ns)
    team.release("Step five", "Last step")
    assert "--refresh" in cli("import", team.url, "-n", team.ns, "--yes").err
    assert "Ours" in team.text()
    assert team.info()["upstream"]["ref"] == "stable"
    team.server.api("PATCH", f"/namespaces/{team.ns}", visibility="public")
    assert b"Carries a patch" in team.server.page(f"/{team.package}").data


def test_a_namespace_with_review_gets_one_proposal(team):
    team.server.api("PATCH", f"/namespaces/{team.ns}", review=True)
    team.release("Step five", "Last step")
    assert [team.refresh()["status"] for _ in range(2)] == ["pending", "pending"]
    assert len(team.info()["versions"]) == 2


def test_a_force_push_or_a_bad_address_holds_back_only_its_packages(team, tmp_path):
    mark = tmp_path / "ran"
    for name, address in (("gone", (tmp_path / "gone").as_uri()), ("helper", f"ext::touch {mark}")):
        source = json.dumps({"repository": address, "commit": "a" * 40, "path": "."})
        team.server.publish(f"{team.ns}/{name}", {"SKILL.md": skill_text(name)}, source=source)
    team.patch("Step two", "Ours")
    team.upstream.replace(ENTRY, "Step five", "Last step")
    team.upstream.git("commit", "--all", "--amend", "-m", "again")
    assert team.refresh(code=1)["code"] == "rewritten-history"
    team.refresh("--only", "stock", "--ref", "stable")
    team.release("Step four", "Fourth step")
    assert team.refresh(code=1)["status"] == "published"
    assert [team.results[name]["code"] for name in ("gone", "helper")] == ["git-failed", "bad-url"]
    assert team.text() == team.upstream.read(ENTRY).replace("Step two", "Ours")
    assert not mark.exists()


def test_a_local_address_that_another_user_recorded_has_to_be_typed(team):
    colleague = {"SKILLSYNC_TOKEN": team.server.user(publisher=team.ns)[1]}
    team.release("Step five", "Last step")
    assert team.refresh(env=colleague, code=1)["code"] == "untrusted-source"
    assert team.refresh(team.url, env=colleague)["status"] == "published"


def test_changing_the_recorded_path_makes_it_the_changers_address(team):
    name, token = team.server.user(publisher=team.ns)
    upstream = json.dumps(team.info()["upstream"] | {"path": "private"})
    team.server.publish(team.package, {"SKILL.md": skill_text("stock")}, token, upstream=upstream)
    assert team.info()["upstream"]["recorded_by"] == name


def test_a_move_is_followed_and_a_rename_or_removal_is_reported(team, cli):
    team.upstream.git("mv", "skills", "kitchen")
    team.upstream.commit()
    team.refresh()
    assert team.info()["upstream"]["path"] == "kitchen/stock"
    team.upstream.git("mv", "kitchen/stock", "kitchen/pantry")
    team.upstream.replace("kitchen/pantry/SKILL.md", "name: stock", "name: pantry")
    team.upstream.commit()
    assert team.refresh()["renamed_to"] == f"{team.ns}/pantry"
    imported = cli("import", team.url, "-n", team.ns, "--yes")
    assert f"+ {team.ns}/pantry" in imported.out
    assert "renamed" in imported.err
    team.upstream.git("rm", "-r", "kitchen")
    team.upstream.commit()
    assert team.refresh()["change"] == "removed"


def test_a_dependency_that_upstream_added_has_to_be_imported_first(team):
    team.upstream.write(
        {"skills/stock/skillpack.toml": '[dependencies]\nunits = "*"', "units.mdc": "Use grams."}
    )
    team.upstream.commit()
    assert "--only units" in team.refresh(code=1)["hint"]

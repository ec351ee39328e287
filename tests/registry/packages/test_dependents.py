"""Whoever yanks or blocks a version is told which packages need it."""

import pytest

from tests.support.browser import signed_in
from tests.support.machine import Machine


@pytest.fixture
def base(server):
    """A package with two versions, and packages that need them. One of those is private."""
    ns, private = server.namespace(), server.namespace("private")
    package = f"{ns}/base"
    server.skill(package, "One", "1.0.0")
    server.skill(package, "Two", "1.1.0")
    server.skill(f"{ns}/base-two", "One", "1.1.0")
    server.skill(f"{ns}/loose", needs={package: "^1.0"})
    server.skill(f"{ns}/old", needs={package: "1.0.0"})
    server.skill(f"{ns}/similar", needs={f"{ns}/base-two": "*"})
    server.skill(f"{ns}/strict", "One", "1.0.0", needs={package: "^1.1"})
    server.skill(f"{ns}/strict", "It needs nothing now", "2.0.0")
    server.skill(f"{private}/secret", needs={package: "1.1.0"})
    return package


@pytest.mark.parametrize("command", ["yank", "block"])
def test_the_command_names_them_and_only_counts_the_hidden(server, tmp_path, base, command):
    ns = base.split("/")[0]
    cli = Machine(tmp_path, server, server.user(reviewer=ns)[1])
    result = cli(command, f"{base}@1.1.0", "--reason", "broken", "--json")
    assert result.err.splitlines() == [
        f"warning: other packages need {base} 1.1.0:",
        f"  {ns}/strict 1.0.0 needs ^1.1, and no other version fits",
        f"  {ns}/loose 0.1.0 needs ^1.0, and another version fits",
        "  1 package that you may not see, and no other version fits",
    ]
    assert [each["has_alternative"] for each in result.json["dependents"]] == [False, True]
    assert (result.json["hidden"], "secret" in result.out) == (1, False)
    assert "warning" not in cli(command, f"{ns}/loose@0.1.0", "--reason", "broken").err
    assert "loose" not in cli(command, f"{base}@1.0.0", "--reason", "broken").err


def test_the_manage_page_names_them_before_it_yanks(server):
    ns = server.namespace()
    server.skill(f"{ns}/base", version="1.0.0")
    server.skill(f"{ns}/top", needs={f"{ns}/base": "^1"})
    visitor = signed_in(server, server.user(publisher=ns)[0])
    here = f"/{ns}/base@1.0.0"
    fields = {"csrf": visitor.csrf(f"{here}/manage"), "_page": f"{here}/manage", "action": "yank"}
    asked = visitor.request("POST", f"{here}/state", fields=fields).data.decode()
    assert f"{ns}/top 0.1.0 needs ^1, and no other version fits" in asked
    assert server.state(f"{ns}/base", "1.0.0") == "published"
    visitor.submit(f"{here}/manage", f"{here}/state", action="yank")
    assert server.state(f"{ns}/base", "1.0.0") == "yanked"

"""Moving a package: its history, who may do it, and what its old name still gives."""

import json
import os
import time

from sqlalchemy import create_engine, select

from skillsync_core.evals.suite import read_suite
from skillsync_core.package import Package
from skillsync_registry.storage.tables import metadata, now
from tests.support.browser import signed_in
from tests.support.server import ADMIN_TOKEN, skill_text


def move(server, old, new, token=ADMIN_TOKEN, **body):
    return server.request("POST", f"/packages/{old}/move", token, json={"to": new, **body})


def digests(server, name):
    return {each["version"]: each["digest"] for each in server.api("GET", f"/packages/{name}")["versions"]}


def tables_naming(server, package):
    """The tables with a row that has this name anywhere in it."""
    url = server.settings.get("SKILLSYNC_DATABASE_URL", f"sqlite:///{server.data}/registry.db")
    engine = create_engine(url.replace("postgresql://", "postgresql+psycopg://"))
    with engine.connect() as connection:
        rows = {table.name: connection.execute(select(table)).all() for table in metadata.sorted_tables}
    engine.dispose()
    return {name for name, found in rows.items() if any(package in str(tuple(row)) for row in found)}


def test_every_table_that_names_a_package_follows_it(server, cli, tmp_path):
    source, destination = server.namespace(), server.namespace()
    old, new = f"{source}/notes", f"{destination}/memo"
    suite = {"evals/evals.json": json.dumps({"evals": [{"id": 1, "prompt": "Hi", "assertions": ["Polite"]}]})}
    server.skill(old, version="1.0.0", files=suite)
    server.skill(f"{source}/user", needs={old: "^1"})
    server.api("PUT", f"/packages/{source}/user/deprecation", successor=old)
    server.api("PUT", f"/packages/{old}/channels/stable", version="1.0.0")
    server.api("POST", f"/packages/{old}/1.0.0/reports", **report_on(server, old))
    _, author = server.user()
    server.publish(old, {"SKILL.md": skill_text("notes", "Proposed.\n")}, author, propose=True)
    cli("add", old)
    server.api("PUT", f"/requirements/{old}", projects=source)
    server.api("PUT", f"/requirements/{old}/exemptions", project=source, reason="why")
    used = {"package": old, "day": now().date().isoformat(), "ids": [os.urandom(10).hex()]}
    server.api("PUT", "/usage", project=source, locked={}, uses=[used])
    wait_until(lambda: server.api("GET", f"/packages/{old}")["downloads"] == 2)
    before = tables_naming(server, old)
    with_a_key = {table.name for table in metadata.sorted_tables if "package" in table.columns}
    assert before >= with_a_key - {"former_name", "discarded_archive"}, (
        "give this test a row in the new table"
    )

    assert move(server, old, new).status == 200

    assert tables_naming(server, old) == {"former_name", "audit_event", "change"}
    assert tables_naming(server, new) == before | {"former_name"}
    info = server.api("GET", f"/packages/{new}")
    assert (info["channels"], info["downloads"]) == ({"stable": "1.0.0"}, 2)
    [report] = server.api("GET", f"/packages/{new}/reports")["reports"]
    assert report["digest"] == digests(server, new)["1.0.0"]
    assert new in cli("usage", old).out
    assert [
        hit["package"] for hit in server.api("GET", f"/search?q=memo&namespace={destination}")["results"]
    ] == [new]
    [user] = server.api("GET", f"/search?namespace={source}")["results"]
    assert (user["package"], user["successor"]) == (f"{source}/user", new)
    _, owner = server.user(owner=destination)
    for query in (f"subject={new}", f"subject={old}", f"namespace={destination}"):
        actions = {event["action"] for event in server.api("GET", f"/audit?{query}", owner)["events"]}
        assert actions >= {"package.move", "version.publish", "version.propose"}
    server.api("POST", f"/packages/{new}/1.0.1/approve", owner)
    assert server.api("GET", f"/packages/{old}")["version"] == "1.0.1"


def report_on(server, package):
    digest = digests(server, package)["1.0.0"]
    archive = server.request("GET", f"/packages/{package}/1.0.0/archive").data
    suite = read_suite(Package.from_archive(archive, digest).files)
    cases = [{"id": case.id, "digest": case.digest, "scores": {"with_skill": [1]}} for case in suite.cases]
    return {"digest": digest, "suite": suite.digest, "model": "small", "cases": cases}


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_each_name_serves_archives_that_verify_under_it(server):
    namespace = server.namespace()
    first, second, third = (f"{namespace}/{name}" for name in ("first", "second", "third"))
    server.skill(first, version="1.0.0")
    original = digests(server, first)["1.0.0"]
    for old, new in ((first, second), (first, third), (third, first), (third, first)):
        assert move(server, old, new).json()["package"] == new
        server.skill(new, f"Written as {new}.\n")
        assert digests(server, first)["1.0.0"] == original
        for name in {first, second, new}:
            listed = server.api("POST", "/index", packages=[name])["packages"]
            assert {each["version"]: each["digest"] for each in listed.pop(name)} == digests(server, name)
            assert not listed
            for version, digest in digests(server, name).items():
                archive = server.request("GET", f"/packages/{name}/{version}/archive").data
                assert Package.from_archive(archive, digest).name == name


def test_it_needs_an_owner_at_both_ends_and_a_free_name(server):
    source, destination = server.namespace(review=True), server.namespace("public")
    old, new, rival = f"{source}/notes", f"{destination}/notes", f"{destination}/rival"
    server.skill(old)
    server.skill(rival)
    for roles in ({"owner": source, "reviewer": destination}, {"reviewer": source, "owner": destination}):
        assert move(server, old, new, server.user(**roles)[1]).status == 403
    refusals = {rival: 409, old: 422, "nowhere-at-all/notes": 404, "notes": 422}
    assert {name: move(server, old, name).status for name in refusals} == refusals
    warnings = move(server, old, new, dry_run=True).json()["warnings"]
    assert "even without signing in" in warnings[0]
    assert "does not require a review" in warnings[1]
    assert server.request("GET", f"/packages/{new}").status == 404

    assert move(server, old, new).status == 200
    assert move(server, rival, old).json()["code"] == "name-taken"
    refused = server.upload(old).json()
    assert (refused["code"], refused["detail"]) == ("moved", f"{old} has moved to {new}")


def test_old_addresses_lead_only_those_who_may_see_the_new_place(server):
    source, secret = server.namespace("public"), server.namespace("private")
    old, new = f"{source}/notes", f"{secret}/zanzibar"
    server.skill(old, version="1.0.0")
    server.skill(f"{source}/user", needs={old: "^1"})
    skill_zip = server.page(f"/{old}@1.0.0/skill.zip").data
    move(server, old, new)
    _, outsider = server.user(owner=source)
    _, member = server.user(reader=secret)
    load = {"name": "load_skill", "arguments": {"package": old}}

    def answers(token):
        bearer = {"Authorization": f"Bearer {token}"}
        return [
            server.request("GET", f"/packages/{old}", token),
            server.request("GET", f"/packages/{source}/user", token),
            server.request("POST", "/index", token, json={"packages": [old, f"{source}/user"]}),
            server.request("POST", "/check", token, json={"locked": {old: "1.0.0"}}),
            server.page(f"/{old}/.well-known/agent-skills/index.json", headers=bearer),
            server.request(
                "POST",
                "/mcp",
                token,
                {"Accept": "application/json, text/event-stream"},
                json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": load},
            ),
        ]

    *told, loaded = answers(member)
    assert all(b"zanzibar" in each.data for each in told)
    assert b"Do the thing" in loaded.data
    assert (
        server.page(f"/{old}@1.0.0/skill.zip", headers={"Authorization": f"Bearer {member}"}).data
        == skill_zip
    )
    hidden = [
        *answers(outsider),
        server.upload(old, token=outsider),
        move(server, old, f"{source}/back", outsider),
        server.request("GET", f"/packages/{old}/1.0.0/archive", outsider),
        server.request("GET", "/audit", outsider),
        server.page(f"/{old}"),
    ]
    for answer in hidden:
        assert not any(
            word in f"{answer.headers} {answer.data}" for word in (secret, "zanzibar", "Do the thing")
        )
    assert server.upload(old, token=outsider).json()["code"] == "name-taken"
    for query in (f"subject={new}", f"namespace={secret}"):
        assert server.api("GET", f"/audit?{query}", outsider)["events"] == []


def test_an_owner_moves_it_from_the_manage_page_and_old_pages_lead_there(server):
    namespace = server.namespace()
    old, new = f"{namespace}/notes", f"{namespace}/memo"
    server.skill(old, version="1.0.0")
    owner = signed_in(server, server.user(owner=namespace)[0])

    refused = owner.submit(f"/{old}/manage", f"/{old}@1.0.0/move", to="Not a name")
    assert b'value="Not a name"' in refused.data
    assert owner.submit(f"/{old}/manage", f"/{old}@1.0.0/move", to=new).headers["Location"] == f"/{new}"
    for rest in ("", "@1.0.0/files/SKILL.md", "/diff?from=1.0.0&to=1.0.0"):
        assert owner.get(f"/{old}{rest}").headers["Location"] == f"/{new}{rest}"


def test_a_renamed_skill_brings_back_no_blocked_or_deleted_content(cli, server):
    namespace = server.namespace()
    old, new = f"{namespace}/notes", f"{namespace}/memo"

    def delete(package, version):
        server.api("POST", f"/packages/{package}/deletion", version=version, reason="leak")

    server.skill(old, "Deleted before.\n", "1.0.0")
    server.publish(old, {"SKILL.md": skill_text('"notes"', "Deleted after.\n")}, version="2.0.0")
    server.skill(old, "Blocked.\n", "3.0.0")
    cli("block", f"{old}@3.0.0", "--reason", "harmful")
    delete(old, "1.0.0")
    move(server, old, new)
    delete(new, "2.0.0")

    answers = [
        server.upload(new, {"SKILL.md": skill_text("memo", body)}).json().get("code")
        for body in ("Deleted before.\n", "Deleted after.\n", "Blocked.\n", "Mended.\n")
    ]
    assert answers == ["deleted-content", "deleted-content", "blocked", None]

"""The publish page and its editor over HTTP, sending each form as a browser would."""

import pytest

from skillsync_schemas.formats.archive import File, pack, unpack
from tests.support.browser import signed_in
from tests.support.editor import TOKEN, visit
from tests.support.server import as_files, skill_text

BODY = "One.\nTwo.\nThree.\nFour.\n"
FILES = {
    "notes.txt": b"\xef\xbb\xbffirst\r\nsecond\r\n",
    "logo.png": b"\x89PNG\0\xff",
    "scripts/run.sh": File(b"#!/bin/sh\necho hi", True),
}


@pytest.fixture(scope="module")
def team(server):
    namespace = server.namespace()
    server.rule(f"{namespace}/style", version="1.0.0")
    return namespace


@pytest.fixture(scope="module")
def publisher(server, team):
    return signed_in(server, server.user(publisher=team)[0])


@pytest.fixture(scope="module")
def reader(server, team):
    return signed_in(server, server.user(reader=team)[0])


@pytest.fixture
def name(ns):
    return ns


@pytest.fixture
def skill(server, team, name):
    release(server, f"{team}/{name}", BODY, "1.0.0")
    return f"{team}/{name}"


def release(server, package, body, version, **files):
    manifest = 'tags = ["docs"]\n[dependencies]\nstyle = "^1"\n'
    server.skill(package, body, version, files=FILES | {"skillpack.toml": manifest} | files)


def stored(server, package, version):
    return unpack(server.request("GET", f"/packages/{package}/{version}/archive").data)


def differing(old, new):
    return {path for path in old.keys() | new.keys() if old.get(path) != new.get(path)}


def test_uploading_one_file_keeps_the_other_files_tags_and_dependencies(server, publisher, team, name, skill):
    upload = ("SKILL.md", skill_text(name, BODY + "New.\n").encode())
    visit(publisher, f"namespace={team}").press("preview", file=upload).send()
    assert differing(stored(server, skill, "1.0.0"), stored(server, skill, "1.0.1")) == {"SKILL.md"}


def test_uploading_a_manifest_keeps_the_files(server, publisher, team, name, skill):
    upload = ("skillpack.toml", f'name = "{name}"\nversion = "2.0.0"\ntags = ["new"]'.encode())
    visit(publisher, f"namespace={team}").press("preview", file=upload).send()
    assert differing(stored(server, skill, "1.0.0"), stored(server, skill, "2.0.0")) == {"skillpack.toml"}


def test_a_skill_becomes_a_rule_whose_globs_are_then_edited(server, publisher, team, name, skill):
    page = visit(publisher, f"namespace={team}").press("preview", name=name, text="Be kind.", kind="rule")
    assert "its kind, skill" in page.text
    page.press("edit").press("preview", globs="*.py, docs/**").send()
    files = stored(server, skill, "1.0.1")
    assert files.keys() == {"RULE.md", "skillpack.toml", *FILES}
    assert b'globs = ["*.py", "docs/**"]' in files["skillpack.toml"].data


def test_pasted_text_keeps_the_description_and_a_rules_globs(server, publisher, team, name):
    server.rule(f"{team}/{name}", version="1.0.0", header="description: For Python.\nglobs: '*.py'")
    visit(publisher, f"namespace={team}").press("preview", name=name, text="Be kind.").send(replacing=True)
    old, new = (stored(server, f"{team}/{name}", version) for version in ("1.0.0", "1.0.1"))
    assert differing(old, new) == {"RULE.md"}
    assert new["RULE.md"].data == b'---\ndescription: "For Python."\n---\nBe kind.\n'
    page = visit(publisher, f"namespace={team}")
    page = page.press("preview", name=name, text="---\nalwaysApply: true\n---\nBe kind.")
    assert "would not: the file pattern *.py" in page.text


def test_the_preview_lists_what_a_zip_would_remove_and_a_file_can_be_put_back(
    server, publisher, team, name, skill
):
    files = {"SKILL.md": skill_text(name, "New.\n"), "notes.txt": "x", "skillpack.toml": 'tags = ["new"]'}
    page = visit(publisher, f"namespace={team}").press("preview", file=("a.zip", pack(as_files(files))))
    losses = f"the file logo.pngthe file scripts/run.shthe tag docsthe dependency {team}/style"
    assert f"this version would not: {losses}" in page.text
    page.press("edit").press("restore:scripts/run.sh").press("preview").send()
    assert stored(server, skill, "1.0.1")["scripts/run.sh"] == FILES["scripts/run.sh"]


@pytest.mark.parametrize(
    ("file", "kind", "entry"),
    [
        ("tips.md", "skill", "SKILL.md"),
        ("tips.mdc", "skill", "SKILL.md"),
        ("SKILL.md", "command", "COMMAND.md"),
        ("tips.md", "", "RULE.md"),
        ("tips.agent.md", "", "AGENT.md"),
    ],
)
def test_an_upload_gets_the_chosen_kind_and_the_typed_description(
    server, publisher, team, name, file, kind, entry
):
    upload = (file, b"---\ndescription: Old.\n---\nBe brief.\n")
    page = visit(publisher, f"namespace={team}")
    page.press("preview", file=upload, name=name, kind=kind, description="Use when: asked").send()
    files = stored(server, f"{team}/{name}", "0.1.0")
    assert files.keys() == {entry, "skillpack.toml"}
    assert b"Use when: asked" in files[entry].data
    assert b"Old." not in files[entry].data


def test_opening_every_file_changes_nothing(publisher, skill):
    page = visit(publisher, f"edit={skill}")
    for path in (*FILES, "skillpack.toml"):
        page = page.press(f"open:{path}")
        assert page.fields["open"] == path
    assert "there is nothing to publish" in page.press("preview").text


def test_files_tags_and_dependencies_are_changed_added_and_removed(server, publisher, team, skill):
    page = visit(publisher, f"edit={skill}&file=notes.txt").replace(
        "second", "second\nthird", "open:logo.png"
    )
    page = page.press("apply", replacement=("other.png", b"\0\1"), path="img/logo.png")
    page = page.press("add", files=("new.sh", b"#!/bin/sh\n"), folder="/scripts/", new_path="tool")
    page = page.press("remove:scripts/run.sh", text="print()", executable="true")
    page.press("preview", tags="Team Docs, docs", dependencies="style >=1.0.0 <3", bump="minor").send()
    old, new = stored(server, skill, "1.0.0"), stored(server, skill, "1.1.0")
    manifest = new.pop("skillpack.toml").data.decode()
    assert 'tags = ["team-docs", "docs"]' in manifest
    assert f'"{team}/style" = ">=1.0.0 <3"' in manifest
    assert new == {
        "SKILL.md": old["SKILL.md"],
        "notes.txt": File(b"\xef\xbb\xbffirst\r\nsecond\r\nthird\r\n"),
        "img/logo.png": File(b"\0\1"),
        "scripts/new.sh": File(b"#!/bin/sh\n", True),
        "tool": File(b"print()\n", True),
    }


def test_removing_a_file_asks_first_if_it_has_unsent_text(publisher, skill):
    question = visit(publisher, f"edit={skill}&file=notes.txt").replace("first", "mine", "remove:notes.txt")
    assert "Remove notes.txt?" in question.text
    assert question.press("remove:notes.txt", _cancel="1").fields["text"] == "mine\nsecond\n"


def test_a_package_without_an_entry_file_is_edited_in_its_manifest(server, publisher, team, name):
    server.hook(f"{team}/{name}", "echo old")
    assert "/-/publish?edit=" in publisher.text(f"/{team}/{name}")
    visit(publisher, f"edit={team}/{name}").replace("echo old", "echo new").send()
    assert b"echo new" in stored(server, f"{team}/{name}", "0.1.1")["skillpack.toml"].data


def test_a_version_in_the_frontmatter_does_not_stop_the_next_one(server, publisher, team, name):
    server.skill(f"{team}/{name}", description="Mine.\nversion: 2.0.0")
    page = visit(publisher, f"edit={team}/{name}").replace("thing", "task")
    assert "Publish 2.0.1" in page.text
    assert "Publish 3.0.0" in page.replace("2.0.0", "3.0.0").text


@pytest.mark.parametrize(
    ("field", "value", "reason"),
    [
        ("dependencies", "nothing-like-it", "no published version of it fits"),
        ("dependencies", "style soon", "soon"),
        ("new_path", "../up.md", "../up.md"),
        ("new_path", "notes.txt", "already a file"),
        ("tags", "x" * 41, "longer than 40"),
        ("text", "---\nname: [\n", "never closed"),
    ],
)
def test_a_mistake_is_shown_beside_its_field_and_nothing_is_lost(publisher, skill, field, value, reason):
    page = (
        visit(publisher, f"edit={skill}")
        .press("remove:logo.png")
        .press("preview", notes="N", **{field: value})
    )
    assert page.status == 422
    assert reason in page.html.partition(f'id="reason-{field}"')[2].partition("</p>")[0]
    assert value in page.fields[field]
    assert page.fields["notes"] == "N"
    assert "Put back logo.png" in page.html
    assert "previewed" not in page.fields


@pytest.mark.parametrize("change", [{"text": BODY + "Unseen."}, {"notes": "Unseen."}, {"bump": "major"}])
@pytest.mark.parametrize("is_editor", [True, False])
def test_a_change_after_the_preview_is_previewed_and_not_published(
    server, publisher, team, name, skill, change, is_editor
):
    page = visit(publisher, f"edit={skill}" if is_editor else f"namespace={team}")
    page = page.press("preview", name=name, text=BODY + "Seen.").press("publish", **change)
    assert "nothing was sent" in page.text
    assert change.items() <= {key: text.strip() for key, text in page.fields.items()}.items()
    assert len(server.api("GET", f"/packages/{skill}")["versions"]) == 1
    assert page.send() == page.send()
    assert len(server.api("GET", f"/packages/{skill}")["versions"]) == 2


def test_a_release_after_the_preview_is_merged(server, publisher, skill):
    page = visit(publisher, f"edit={skill}").replace("One.", "Mine.")
    release(server, skill, BODY.replace("Four.", "Theirs."), "1.1.0", **{"more.md": "more"})
    page = page.press("publish")
    assert "admin released 1.1.0 meanwhile" in page.text
    page.send()
    files = stored(server, skill, "1.1.1")
    assert files["SKILL.md"].data.endswith(b"Mine.\nTwo.\nThree.\nTheirs.\n")
    assert "more.md" in files


def test_conflicts_are_shown_and_settled_without_losing_text(server, publisher, skill):
    page = visit(publisher, f"edit={skill}").replace(BODY, "Mine.\nTwo.\nThree.\nMy end.\n")
    release(server, skill, "Theirs.\nTwo.\nThree.\nTheir end.\n", "1.1.0")
    page = page.press("publish", notes="Why")
    first, second = page.conflicts
    page = page.press("edit", **{f"own.{first}": "Ours."})
    assert "Mine." in page.fields["text"]
    page = page.press("preview").press("preview", **{f"side.{first}": "mine"})
    assert "you wrote this text, but chose another" in page.text
    page = page.press("preview", **{f"side.{first}": "own"})
    page = page.press("preview", **{f"side.{second}": "both"})
    assert page.fields["notes"] == "Why"
    page.send()
    assert stored(server, skill, "1.1.1")["SKILL.md"].data.endswith(
        b"Ours.\nTwo.\nThree.\nTheir end.\nMy end.\n"
    )


def test_changes_outlive_a_base_that_is_blocked(server, publisher, skill):
    page = visit(publisher, f"edit={skill}").replace("One.", "Mine.")
    release(server, skill, BODY.replace("Four.", "Safe."), "1.0.1")
    server.api("PUT", f"/packages/{skill}/1.0.0/block", reason="harmful")
    page = page.press("publish")
    (conflict,) = page.conflicts
    assert "Mine." in page.text
    page.press(
        "preview", **{f"side.{conflict}": "own", f"own.{conflict}": "Mine.\nTwo.\nThree.\nSafe."}
    ).send()
    assert stored(server, skill, "1.0.2")["SKILL.md"].data.endswith(b"Mine.\nTwo.\nThree.\nSafe.\n")


def test_the_second_of_two_proposals_is_revised_to_have_both_changes(server, publisher, reader, skill):
    first = visit(publisher, f"edit={skill}").replace("One.", "First.").press("propose")
    assert first.location.startswith("/-/proposals/")
    path = visit(reader, f"edit={skill}").replace("Four.", "Second.").send()
    revise = f"revise={path.rpartition('/')[2]}"
    assert "Second." in visit(reader, f"edit={skill}").fields["text"]
    assert revise in visit(reader, f"edit={skill}&version=1.0.0").html
    assert "nothing to send" in visit(reader, revise).press("preview").text
    assert visit(publisher, revise).status == 404
    server.api("POST", f"/packages/{skill}/1.0.1/approve")
    assert "out of date" in reader.text(path)
    assert visit(reader, revise).press("preview").send() == path
    server.api("POST", f"/packages/{skill}/1.0.3/approve")
    assert stored(server, skill, "1.0.3")["SKILL.md"].data.endswith(b"First.\nTwo.\nThree.\nSecond.\n")


def test_an_approval_during_a_revision_makes_it_a_new_proposal(server, reader, skill):
    path = visit(reader, f"edit={skill}").replace("One.", "First.").send()
    page = visit(reader, f"revise={path.rpartition('/')[2]}")
    server.api("POST", f"/packages/{skill}/1.0.1/approve")
    assert page.replace("Four.", "Later.").send() != path
    assert stored(server, skill, "1.0.2")["SKILL.md"].data.endswith(b"First.\nTwo.\nThree.\nLater.\n")


def test_a_proposal_whose_content_was_deleted_is_revised_from_the_latest_release(server, reader, skill):
    path = visit(reader, f"edit={skill}").replace("One.", "Private.").send()
    server.api("POST", f"/packages/{skill}/deletion", version="1.0.1", reason="private")
    page = visit(reader, f"revise={path.rpartition('/')[2]}")
    assert page.replace("One.", "Public.").send() == path


def test_changes_follow_a_package_that_is_moved_meanwhile(server, publisher, skill):
    page = visit(publisher, f"edit={skill}").press("open:notes.txt", tags="moved").replace("first", "mine")
    server.api("POST", f"/packages/{skill}/move", to=f"{skill}-new")
    assert page.press("publish").send() == f"/{skill}-new@1.0.1"
    assert b"mine" in stored(server, f"{skill}-new", "1.0.1")["notes.txt"].data


def test_a_credential_is_pointed_out_and_only_sent_as_a_false_alarm(server, publisher, skill):
    page = visit(publisher, f"edit={skill}").replace("Two.", TOKEN)
    assert "SKILL.md, line 6: this looks like a real credential" in page.text
    blobs = server.blobs()
    question = page.press("publish")
    assert "Send what looks like a credential?" in question.text
    assert server.blobs() == blobs
    assert question.confirm().status == 303
    assert server.state(skill, "1.0.1") == "pending"


def test_the_editors_fields_do_not_open_a_private_package(server, reader):
    hidden = server.namespace("private")
    server.skill(f"{hidden}/plans", "Secret plans.", "1.0.0")
    page = visit(reader, "").press("preview", package=f"{hidden}/plans", base="1.0.0")
    assert page.status == 404
    assert "Secret plans" not in page.html


@pytest.mark.parametrize("table", ['[mcp]\ncommand = "one"', '[[hooks]]\nevent = "Stop"\ncommand = "one"'])
def test_a_hook_or_server_is_pasted_and_edited_and_text_does_not_replace_it(
    server, publisher, team, name, table
):
    start = visit(publisher, f"namespace={team}")
    start.press("preview", name=name, text=f'# Ours\ntags = ["a"]\n\n{table}').send()
    visit(publisher, f"edit={team}/{name}").replace('"one"', '"two"').send()
    [(path, file)] = stored(server, f"{team}/{name}", "0.1.1").items()
    assert path == "skillpack.toml" and b'command = "two"' in file.data
    assert "has no main text" in start.press("preview", name=name, file=("README.md", b"Usage.")).text


def test_an_upload_named_like_another_file_does_not_replace_the_main_one(
    server, publisher, team, name, skill
):
    start = visit(publisher, f"namespace={team}")
    refused = start.press("preview", name=name, file=("notes.txt", b"third"))
    assert "would replace SKILL.md, and not notes.txt" in refused.text
    start.press("preview", name=name, file=("notes.txt", b"third"), kind="skill").send(replacing=True)


def test_only_another_revision_counts_as_revising_elsewhere(server, reader, team, name, skill):
    proposal = visit(reader, f"edit={skill}").replace("One", "1").send().rpartition("/")[2]
    first, second = (visit(reader, f"revise={proposal}") for _ in range(2))
    server.api("POST", f"/packages/{skill}/move", to=f"{skill}-moved")
    preview = first.replace("Two", "2")
    assert "elsewhere" not in preview.text
    preview.send()
    assert "revised this proposal elsewhere" in second.replace("Four", "4").text

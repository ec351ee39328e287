"""What an upload or an edit starts from, and what it keeps, in real Chromium."""

import pytest
from playwright.sync_api import expect

from skillsync_schemas.formats.archive import File, pack, unpack
from tests.support.editor import TOKEN
from tests.support.server import as_files, skill_text

BODY = "One.\nTwo.\nThree.\nFour.\n"
MENDED = BODY.replace("Two", "Mended")
MANIFEST = 'tags = ["docs"]\n[dependencies]\nstyle = "^1"\n'
FILES = {
    "scripts/run.sh": File(b"#!/bin/sh\necho sealed\n", True),
    "references/api.md": "The API.\n",
    "skillpack.toml": MANIFEST,
}


class Author:
    """Someone at the publish page, who works on the package `guide`."""

    def __init__(self, page, server, namespace, token):
        self.page, self.server, self.namespace, self.token = page, server, namespace, token
        self.package = f"{namespace}/guide"

    def release(self, version, body=BODY, files=FILES, **query):
        content = {"SKILL.md": skill_text("guide", body), **files}
        response = self.server.upload(self.package, content, self.token, version=version, **query)
        assert response.status == 200, response.data
        return response.json()

    def mark(self, version, action):
        method = "POST" if action == "reject" else "PUT"
        self.server.api(method, f"/packages/{self.package}/{version}/{action}", reason="a <b>fault</b>")

    def preview(self, *, text="", file=None, name=""):
        self.page.goto(f"/-/publish?namespace={self.namespace}")
        self.page.get_by_label("Name", exact=True).fill(name)
        self.page.locator("textarea").fill(text)
        if file:
            upload = {"name": file[0], "mimeType": "x/y", "buffer": file[1]}
            self.page.get_by_label("upload a file").set_input_files(upload)
        self.press("Preview")

    def upload_mended(self):
        self.preview(file=("SKILL.md", skill_text("guide", MENDED).encode()))

    def edit(self, query=""):
        self.page.goto(f"/-/publish?edit={self.package}{query}")

    def retype(self, old, new):
        text = self.page.get_by_label("Text of ")
        assert old in text.input_value()
        text.fill(text.input_value().replace(old, new))
        self.press("Preview")

    def press(self, *buttons):
        for button in buttons:
            self.page.get_by_role("button", name=button).click(timeout=5000)
            self.page.wait_for_load_state()

    def sees(self, *texts):
        for text in texts:
            expect(self.page.get_by_role("main")).to_contain_text(text)

    def stored(self, version):
        return unpack(self.server.request("GET", f"/packages/{self.package}/{version}/archive").data)

    def assert_mended_and_whole(self, version):
        files = self.stored(version)
        assert files.keys() == {"SKILL.md", *FILES}
        assert files["SKILL.md"].data.endswith(MENDED.encode())
        assert files["scripts/run.sh"] == FILES["scripts/run.sh"]
        assert b'"docs"' in files["skillpack.toml"].data and b"/style" in files["skillpack.toml"].data


@pytest.fixture
def author(page, server, sign_in):
    namespace = server.namespace()
    server.rule(f"{namespace}/style", version="1.0.0")
    name, token = server.user(publisher=namespace)
    sign_in(name)
    return Author(page, server, namespace, token)


def zipped(files):
    return "download.zip", pack(as_files(files))


@pytest.mark.parametrize("is_reviewer", [False, True])
def test_its_author_or_a_reviewer_mends_a_blocked_version(author, server, sign_in, axe, is_reviewer):
    author.release("1.0.0")
    author.mark("1.0.0", "block")
    if is_reviewer:
        sign_in(server.user(reviewer=author.namespace)[0])
    author.upload_mended()
    author.sees("1.0.0, which is blocked (a <b>fault</b>)", "the file scripts/run.sh", "follows 1.0.0")
    assert axe(author.page) == []
    author.press("Publish 1.0.1")
    author.sees("scripts/run.sh is as it was in 1.0.0, which is blocked")
    author.press("Send it")
    author.assert_mended_and_whole("1.0.1")


def test_another_publisher_gets_a_blocked_versions_settings_and_none_of_its_files(author, server, sign_in):
    author.release("1.0.0")
    author.mark("1.0.0", "block")
    sign_in(server.user(publisher=author.namespace)[0])
    for query in ("", "&version=1.0.0", "&version=1.0.0&file=scripts/run.sh"):
        author.edit(query)
        author.sees("or a reviewer can", "the file scripts/run.sh")
        assert "Three." not in author.page.content() and "echo sealed" not in author.page.content()
    author.upload_mended()
    expect(author.page.get_by_label("Left out")).to_contain_text("the file references/api.md")
    author.press("Publish 1.0.1")
    files = author.stored("1.0.1")
    assert files.keys() == {"SKILL.md", "skillpack.toml"}
    assert b'"docs"' in files["skillpack.toml"].data and b"/style" in files["skillpack.toml"].data


def test_another_publisher_starts_below_a_blocked_version(author, server, sign_in):
    author.release("1.0.0")
    author.release("1.1.0", "Sealed.\n", FILES | {"more.md": "More."})
    author.mark("1.1.0", "block")
    sign_in(server.user(publisher=author.namespace)[0])
    author.edit("&version=1.1.0")
    author.sees("Starts from 1.0.0", "1.1.0, which is blocked", "the file more.md")
    author.retype("Two", "Mended")
    author.press("Publish 1.1.1")
    author.assert_mended_and_whole("1.1.1")


@pytest.fixture
def yanked(author):
    author.release("1.2.1", files={"old.md": "Old."})
    author.release("1.2.2")
    author.mark("1.2.2", "yank")


@pytest.mark.parametrize("way", ["paste", "file", "editor", "link"])
def test_a_fix_of_a_yanked_version_starts_from_it(author, yanked, way):
    if way == "paste":
        author.preview(text=MENDED, name="guide")
    elif way == "file":
        author.upload_mended()
    else:
        author.edit("&version=1.2.2" if way == "link" else "")
        author.retype("Two", "Mended")
    author.sees("1.2.2, which is yanked")
    author.press("Publish 1.2.3")
    author.assert_mended_and_whole("1.2.3")


def test_a_yanked_version_is_passed_over_on_request(author, yanked):
    author.upload_mended()
    author.page.get_by_role("radio", name="1.2.1").check()
    author.press("Publish 1.2.3")
    author.sees("nothing was sent")
    expect(author.page.get_by_label("Left out")).to_contain_text("the file scripts/run.sh")
    author.press("Publish 1.2.3")
    assert author.stored("1.2.3").keys() == {"SKILL.md", "skillpack.toml", "old.md"}
    author.edit("&version=1.2.2")
    author.sees("released 1.2.3 since")


def test_a_yanked_hook_is_edited(author, server):
    server.hook(author.package, "echo old", files={"run.sh": "true"})
    author.mark("0.1.0", "yank")
    author.edit("&version=0.1.0")
    author.retype("echo old", "echo new")
    author.press("Publish 0.1.1")
    assert author.stored("0.1.1").keys() == {"skillpack.toml", "run.sh"}


@pytest.mark.parametrize("has_earlier", [True, False])
def test_a_deleted_version_is_named_and_typed_text_outlives_it(author, server, has_earlier):
    if has_earlier:
        author.release("0.9.0", "Early.\n")
    author.release("1.0.0", files=FILES | {"private.md": "Private."})
    author.edit()
    server.api("POST", f"/packages/{author.package}/deletion", version="1.0.0", reason="private")
    author.retype("Two", "Mended")
    author.sees("1.0.0, which is deleted")
    expect(author.page.get_by_label("Text of ")).to_have_value(skill_text("guide", MENDED))
    author.upload_mended()
    author.sees("1.0.0, which is deleted")
    assert "private.md" not in author.page.content()
    assert ("the file scripts/run.sh" in author.page.content()) == has_earlier


@pytest.mark.parametrize("is_rejected", [True, False])
@pytest.mark.parametrize("is_first", [True, False])
def test_an_upload_revises_its_authors_proposal(author, server, is_first, is_rejected):
    if not is_first:
        author.release("0.9.0", files={})
    proposal = author.release("1.0.0", propose="true")["proposal"]
    if is_rejected:
        author.mark("1.0.0", "reject")
    version = "1.0.0" if is_rejected else "1.0.1"
    author.upload_mended()
    author.sees(f"your proposal {proposal}")
    author.press(f"Propose {version}")
    assert author.page.url.endswith(f"/-/proposals/{proposal}")
    author.assert_mended_and_whole(version)


def test_a_zip_says_what_it_drops_from_a_rejected_first_version(author):
    author.release("1.0.0", propose="true")
    author.mark("1.0.0", "reject")
    author.preview(file=zipped({"guide/SKILL.md": skill_text("guide", MENDED)}))
    author.sees("this version would not", "the file scripts/run.sh")


@pytest.mark.parametrize("is_blocked", [False, True])
def test_an_upload_under_a_former_name_follows_the_move(author, server, is_blocked):
    author.release("1.0.0")
    if is_blocked:
        author.mark("1.0.0", "block")
    server.api("POST", f"/packages/{author.package}/move", to=f"{author.package}-new")
    author.package += "-new"
    author.upload_mended()
    author.sees(f"{author.package} already exists")
    author.press("Publish 1.0.1", *["Send it"] * is_blocked)
    author.assert_mended_and_whole("1.0.1")


def test_a_replaced_text_and_a_credential_are_each_confirmed(author, server):
    author.release("1.0.0")
    author.preview(text=f"Use {TOKEN}.", name="guide")
    author.press("Propose 1.0.1", "Send it", "It is a false alarm")
    assert server.state(author.package, "1.0.1") == "pending"


def cursor_rule(globs, body="Be brief.\n"):
    return f"---\ndescription: Style.\nglobs: {globs}\nalwaysApply: false\n---\n{body}"


@pytest.mark.parametrize("globs", ["*.py", "*.rs"])
def test_a_rule_has_one_set_of_globs_and_an_upload_sets_it(author, server, globs):
    server.publish(author.package, {"RULE.md": cursor_rule("*.py")}, version="1.0.0")
    author.edit()
    author.page.get_by_label("Matching files", exact=True).fill("*.go")
    author.press("Preview", "Publish 1.0.1")
    author.sees("*.go")
    assert b"*.py" not in author.stored("1.0.1")["RULE.md"].data
    author.preview(file=("guide.mdc", cursor_rule(globs, "Be brief.\nBe kind.\n").encode()))
    author.press("Publish 1.0.2")
    assert f'globs = ["{globs}"]'.encode() in author.stored("1.0.2")["skillpack.toml"].data
    expect(author.page.get_by_role("main")).not_to_contain_text("*.go")


@pytest.mark.parametrize("in_editor", [True, False])
def test_an_uploads_globs_outrank_a_manifest_that_disagreed_with_the_text(author, server, in_editor):
    manifest = '[rule]\nactivation = "globs"\nglobs = ["*.go"]\n'
    files = {"RULE.md": cursor_rule("*.py"), "skillpack.toml": manifest}
    server.publish(author.package, files, version="1.0.0")
    data = cursor_rule("*.py", "Be brief.\nBe kind.\n").encode()
    if in_editor:
        author.edit()
        upload = {"name": "guide.mdc", "mimeType": "x/y", "buffer": data}
        author.page.get_by_label("Replace it with a file").set_input_files(upload)
        author.press("Preview")
    else:
        author.preview(file=("guide.mdc", data))
    author.press("Publish 1.0.1")
    assert b'globs = ["*.py"]' in author.stored("1.0.1")["skillpack.toml"].data


def test_an_unrelated_prompt_under_a_taken_name_asks_first(author, server):
    author.release("1.0.0")
    author.preview(text="Write a poem.", name="guide")
    author.sees(f"{author.package} already exists", "A skill for tests.", "choose another name")
    author.press("Publish 1.0.1")
    author.sees("replaces nearly all")
    assert len(server.api("GET", f"/packages/{author.package}")["versions"]) == 1
    author.press("Cancel")
    author.page.get_by_label("Name", exact=True).fill("poem")
    author.press("Preview", "Publish 0.1.0")
    assert author.page.url.endswith("/poem@0.1.0")


def test_a_skill_is_found_in_a_zips_subfolder(author):
    files = {
        "repo/README.md": "Ours.",
        "repo/shared/terms.json": "[1]",
        "repo/skills/guide/SKILL.md": skill_text("guide", "See [terms](../../shared/terms.json).\n"),
        "repo/skills/guide/more.md": "More.",
    }
    author.preview(file=zipped(files))
    author.sees("README.md")
    author.press("Publish 0.1.0")
    assert {b"More.", b"[1]"} < {file.data for file in author.stored("0.1.0").values()}


def test_the_name_chooses_among_a_zips_packages(author):
    files = {"skills/other/SKILL.md": skill_text("other"), ".cursor/rules/guide.mdc": cursor_rule("*.py")}
    author.preview(file=zipped(files))
    author.sees("guide, other")
    author.page.get_by_label("Name", exact=True).fill("guide")
    author.press("Preview", "Publish 0.1.0")
    assert author.stored("0.1.0").keys() == {"RULE.md", "skillpack.toml"}


def test_a_zip_brings_in_no_file_of_the_servers(author, tmp_path):
    (outside := tmp_path / "outside.md").write_text("Outside.")
    body = f"See [a]({outside}), [b]({'../' * 12}{outside}) and @{outside}.\n"
    author.preview(file=zipped({"a/SKILL.md": skill_text("guide", body), "README.md": "Ours."}))
    author.press("Publish 0.1.0")
    assert author.stored("0.1.0").keys() == {"SKILL.md", "skillpack.toml"}


def test_a_pasted_cursor_rule_is_a_rule(author):
    author.preview(text=cursor_rule("**/*.ts"), name="guide")
    author.press("Publish 0.1.0")
    manifest = author.stored("0.1.0")["skillpack.toml"].data
    assert b'kind = "rule"' in manifest and b'globs = ["**/*.ts"]' in manifest


def test_an_old_text_over_a_newer_release_asks_first(author):
    author.release("1.0.0", MENDED)
    author.release("1.1.0", files=FILES | {"more.md": "More."})
    author.upload_mended()
    author.sees("SKILL.md is as it was in 1.0.0")
    author.press("Publish 1.1.1", "Send it")
    assert author.stored("1.1.1")["SKILL.md"] == author.stored("1.0.0")["SKILL.md"]


def test_a_release_after_an_uploads_preview_is_merged(author):
    author.release("1.0.0")
    author.upload_mended()
    author.release("1.1.0", BODY + "Five.\n")
    author.press("Publish 1.0.1", "Publish 1.1.1")
    assert author.stored("1.1.1")["SKILL.md"].data.endswith(f"{MENDED}Five.\n".encode())


def test_putting_a_file_back_does_not_undo_a_newer_release(author):
    author.release("1.0.0")
    author.edit()
    author.press("Remove references/api.md")
    author.release("1.1.0", files=FILES | {"references/api.md": "Newer.\n"})
    author.press("Put back references/api.md")
    author.retype("Two", "Mended")
    author.press("Publish 1.1.1")
    assert author.stored("1.1.1")["references/api.md"].data == b"Newer.\n"


def test_a_revision_asks_about_a_file_that_was_removed_after_its_base_was_deleted(author, server):
    author.release("1.0.0")
    proposal = author.release("1.0.1", files=FILES | {"mine.md": "Mine."}, propose="true")["proposal"]
    server.skill(author.package, BODY, "1.1.0", files={"references/api.md": "The API.\n"})
    server.api("POST", f"/packages/{author.package}/deletion", version="1.0.0", reason="harmful")
    author.page.goto(f"/-/publish?revise={proposal}")
    author.press("Preview")
    subjects = ["mine.md", "scripts/run.sh", f"The dependency {author.namespace}/style"]
    expect(author.page.locator("legend")).to_have_text(subjects)


def hide_style(author, server):
    private = server.namespace("private")
    server.api("POST", f"/packages/{author.namespace}/style/move", to=f"{private}/style")
    return private


@pytest.mark.parametrize("is_blocked", [False, True])
def test_a_version_with_a_hidden_dependency_is_refused(author, server, sign_in, is_blocked):
    author.release("1.0.0", files=FILES | {"run.sh": f"skillsync add {author.namespace}/style\n"})
    private = hide_style(author, server)
    if is_blocked:
        author.mark("1.0.0", "block")
        sign_in(server.user(publisher=author.namespace)[0])
    for attempt in (author.edit, author.upload_mended):
        attempt()
        author.sees("needs a package that you may not see", "for access to that package")
        assert "hidden-package" not in author.page.content() and private not in author.page.content()


def test_an_edit_that_began_before_a_dependency_was_hidden_stores_nothing(author, server):
    author.release("1.0.0", files=FILES | {"run.sh": f"skillsync add {author.namespace}/style\n"})
    author.edit()
    author.page.locator("[name=dependencies]").fill("")
    author.retype("Two", "Mended")
    hide_style(author, server)
    author.press("Publish 1.0.1")
    author.sees("for access to that package")
    assert len(server.api("GET", f"/packages/{author.package}")["versions"]) == 1


def test_a_higher_pre_release_is_named_and_offered(author):
    author.release("1.0.0", files={})
    author.release("1.1.0-beta.1")
    author.upload_mended()
    for text in ("1.1.0-beta.1", "the file scripts/run.sh", "the tag docs", f"{author.namespace}/style"):
        expect(author.page.get_by_label("Left out")).to_contain_text(text)
    author.page.get_by_role("radio", name="1.1.0-beta.1").check()
    author.press("Preview", "Publish 1.1.0")
    author.assert_mended_and_whole("1.1.0")


def test_a_replaced_version_that_the_number_follows_is_named(author, server):
    author.release("1.0.0", files={})
    author.release("2.0.0")
    author.release("1.0.1", BODY + "Five.\n", files={})
    author.mark("2.0.0", "yank")
    hide_style(author, server)
    author.upload_mended()
    author.sees("Publish 2.0.1", "follows 1.0.1")
    for text in ("2.0.0, which is yanked", "the file scripts/run.sh", "the dependency that you may not see"):
        expect(author.page.get_by_label("Left out")).to_contain_text(text)


def test_a_plain_body_keeps_the_frontmatter_and_a_whole_file_says_what_it_drops(author, server):
    fields = "allowed-tools: Read\nlicense: MIT\ndisable-model-invocation: true\n"
    head = f"---\nname: guide\ndescription: Guides.\n{fields}---\n"
    server.publish(author.package, {"SKILL.md": head + BODY}, version="1.0.0")
    named = [f"the frontmatter field {line.partition(':')[0]}" for line in fields.splitlines()]
    author.upload_mended()
    expect(author.page.locator(".notice", has_text="would not").locator("li")).to_have_text(sorted(named))
    author.preview(text=MENDED, name="guide")
    expect(author.page.locator(".notice", has_text="are kept").locator("li")).to_have_text(sorted(named))
    author.press("Publish 1.0.1")
    assert author.stored("1.0.1")["SKILL.md"].data.decode() == head + MENDED


@pytest.mark.parametrize("text", ['[mcp]\ncommand="uvx"', '[[hooks]]\nevent="stop"\ncommand="true"'])
def test_a_server_or_hook_under_a_skills_name_is_told_that_it_is_taken(author, text):
    author.release("1.0.0")
    author.preview(text=text, name="guide")
    author.sees(f"name is taken: {author.package} already exists", "another name")

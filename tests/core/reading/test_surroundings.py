"""What a package takes from around it: linked and mentioned files, git's content, and the meaning of its place."""

import hashlib
import json
import os
import re
import subprocess
import time
from contextlib import ExitStack

import pytest

from skillsync.git.checkout import submodule_address
from skillsync.importing.planning import plan_import
from skillsync.importing.searching import find_in_sources
from skillsync.scope import Scope
from skillsync.sources.folders import FolderSource
from skillsync.sources.trees import Tree
from skillsync.state.receipt import Receipt
from skillsync_core.authoring.draft import AuthoredFiles, build_draft
from skillsync_core.reading.gate import Bounds
from skillsync_core.reading.host import Host
from skillsync_core.reading.reader import Reader
from skillsync_core.reading.references import find_references
from skillsync_schemas.errors import SkillsyncError
from tests.support.machine import write
from tests.support.reading import find_packages, read_authored_files
from tests.support.server import clean_environment

pytestmark = pytest.mark.quick

HEAD = "---\nname: knots\ndescription: Ties knots.\n---\n"
SKILL = "skills/knots/SKILL.md"
PLUGIN = {".claude-plugin/plugin.json": '{"name": "harbour"}'}
PICTURE = b"\x89PNG picture"
DIGEST = hashlib.sha256(PICTURE).hexdigest()
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{DIGEST}\nsize 12\n"


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", clean_environment(tmp_path / "home"))


@pytest.fixture
def repo(tmp_path):
    folder = write(tmp_path / "shop", {SKILL: HEAD, "common/terms.md": "Terms.\n"})
    subprocess.run(["git", "init", "--quiet", "--template="], cwd=folder, check=True)
    return folder


def draft(path):
    return build_draft(read_authored_files(path), "team")


def text(found, name=None):
    return found.package.files[name or found.package.entry].data.decode()


def said(found):
    return "\n".join(map(str, found.findings))


def imported(path):
    found = find_in_sources([str(path)], ExitStack(), ref=None, subdir="", in_home=False, asked=())
    plan = plan_import(found, "team", None)
    assert not plan.refused
    packages = (copy.candidate.load().package for group in plan.groups for copy in group.copies)
    return {package.name.removeprefix("team/"): package for package in packages}


@pytest.mark.parametrize(
    ("typed", "becomes"),
    [
        ("[t](../../common/terms.md#top)", "[t](included/common/terms.md#top)"),
        ("[t]: ../../common/terms.md", "[t]: included/common/terms.md"),
        ('<img src="../../common/terms.md">', '<img src="included/common/terms.md">'),
        ("Read ../../common/terms.md.", "Read included/common/terms.md."),
        ("`cat ../../common/terms.md`", "`cat included/common/terms.md`"),
        ("See @../../common/terms.md", "See included/common/terms.md"),
        ("${CLAUDE_SKILL_DIR}/../../common/terms.md", "included/common/terms.md"),
        ("[t](${CLAUDE_PLUGIN_ROOT}/common/terms.md)", "[t](included/common/terms.md)"),
        ("@${CLAUDE_PLUGIN_ROOT}/common/terms.md", "@included/common/terms.md"),
        ('cat "$CLAUDE_PLUGIN_ROOT"/common/terms.md', 'cat "included/common/terms.md"'),
        ("${extensionPath}/common/", "included/common/"),
        (
            "!`cat ${CLAUDE_PLUGIN_ROOT}/common/terms.md`",
            "!`cat ${CLAUDE_SKILL_DIR}/included/common/terms.md`",
        ),
    ],
)
def test_a_file_outside_a_skill_is_included(repo, typed, becomes):
    found = draft(write(repo, PLUGIN | {SKILL: HEAD + typed}) / "skills/knots")
    assert text(found) == HEAD + becomes
    assert text(found, "included/common/terms.md") == "Terms.\n"
    assert "SKILL.md:5" in said(found)
    again = write(repo / "exported/knots", found.package.files)
    assert draft(again).package.digest == found.package.digest


def test_a_plugins_script_brings_its_neighbours_but_no_secret(repo):
    files = {"scripts/tally.sh": "#!/bin/sh\n", "scripts/lib.sh": "$CLAUDE_PLUGIN_ROOT", "scripts/a.pem": "x"}
    write(repo, PLUGIN | files | {SKILL: HEAD + "Run ${CLAUDE_PLUGIN_ROOT}/scripts/tally.sh"})
    (repo / "scripts/tally.sh").chmod(0o755)
    found = draft(repo / "skills/knots")
    assert set(found.package.companions) == {"included/scripts/tally.sh", "included/scripts/lib.sh"}
    assert found.package.files["included/scripts/tally.sh"].executable
    assert "lib.sh: it uses the variable" in said(found)


def test_another_skill_is_included_with_its_own_references_and_is_not_a_skill_there(repo):
    other = {"skills/ropes/SKILL.md": "`refs/a.md`, [back](../knots/SKILL.md)", "skills/ropes/refs/a.md": "A"}
    found = draft(write(repo, other | {SKILL: HEAD + "[r](../ropes/SKILL.md)"}) / "skills/knots")
    assert text(found, "included/ropes/SKILL.included.md") == "`refs/a.md`, [back](../../SKILL.md)"
    assert text(found, "included/ropes/refs/a.md") == "A"


def test_a_package_that_needs_nothing_from_outside_keeps_its_digest(repo):
    body = "[a](a.md) @a.md `../nothing.ts` @types/node me@x.md common/terms.md [w](https://x.test/../a)\r\n"
    folder = write(repo / "skills/knots", {"SKILL.md": HEAD + body, "a.md": "A", "index.txt": "a.md"})
    found = draft(folder)
    assert (
        found.package.digest
        == build_draft(AuthoredFiles("knots", read_authored_files(folder).files), "team").package.digest
    )
    assert not found.findings


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("${CLAUDE_PLUGIN_ROOT}/gone.sh", "no such file"),
        ('cd "${CLAUDE_PLUGIN_ROOT}"', "whole plugin"),
        ("../../.env", "may be private"),
        ("../../notes/mine.md", "git ignores"),
        ("../../deploy", "a private key"),
        ("../../../outside.md", "out of the repository"),
    ],
)
def test_a_reference_that_cannot_work_names_the_cause(repo, typed, cause):
    files = {".env": "x", ".gitignore": "notes/", "notes/mine.md": "x", "../outside.md": "x"}
    files["deploy"] = "-----BEGIN OPENSSH PRIVATE KEY-----\n"
    found = draft(write(repo, PLUGIN | files | {SKILL: HEAD + typed}) / "skills/knots")
    assert (text(found), found.package.companions) == (HEAD + typed, {})
    assert cause in said(found)


@pytest.mark.parametrize(
    ("file", "typed"),
    [
        ("CLAUDE.md", "@common/terms.md"),
        ("GEMINI.md", "@./common/terms.md"),
        (".cursor/rules/a.mdc", "@common/terms.md"),
        (".kiro/steering/a.md", "#[[file:common/terms.md]]"),
        (".github/prompts/a.prompt.md", "#file:../../common/terms.md"),
        (".opencode/agents/a.md", "{file:../../common/terms.md}"),
    ],
)
def test_an_included_document_becomes_part_of_the_text(repo, tmp_path, file, typed):
    write(repo, {file: f"Before.\n{typed}\nAfter.\n", "common/terms.md": "Terms.\n@more.md\n"})
    write(repo, {"common/more.md": "---\na: b\n---\nMore.\n@terms.md\n"})
    (package,) = imported(repo / file).values()
    assert package.document.body == "Before.\nTerms.\nMore.\nAfter.\n"


def test_an_include_in_a_sentence_is_appended_and_one_in_code_is_left(repo):
    found = draft(write(repo, {"a.md": "Mind @common/terms.md.\n`@common/terms.md`\n"}) / "a.md")
    assert text(found) == "Mind terms.md.\n`@common/terms.md`\n\nFrom terms.md:\n\nTerms.\n"


def test_the_projects_own_files_stay_in_it(repo):
    rule = "[t](mdc:common/terms.md) [c](mdc:app.ts)"
    write(repo, {"app.ts": "x", ".cursor/rules/a.mdc": rule, ".claude/commands/b.md": "@common/terms.md"})
    found = draft(repo / ".cursor/rules/a.mdc")
    assert text(found) == "[t](included/common/terms.md) [c](mdc:app.ts)"
    assert "a file of this project" in said(found)
    assert "a file of this project" in said(draft(repo / ".claude/commands/b.md"))


@pytest.mark.parametrize("unit", ["](", "{file:", "../", "@", "`", "[", "a ", "```\n", "](<"])
def test_references_are_found_in_linear_time(unit):
    start = time.process_time()
    list(find_references(unit * 50_000 + " @a.md"))
    assert time.process_time() - start < 2


@pytest.mark.parametrize("in_git", [True, False])
def test_a_nested_rule_applies_to_its_folder(tmp_path, in_git):
    files = {
        ".git/config" if in_git else "package.json": "",
        "AGENTS.md": "Top.",
        "services/billing/AGENTS.md": "Cents.",
        "web/.claude/CLAUDE.md": "Pages.",
        "web/.cursor/rules/style.mdc": "---\nglobs: *.ts\n---\nTypes.",
        "api/.claude/rules/style.md": "Routes.",
    }
    write(tmp_path / "code/shop", files)
    assert {name: each.rule.globs for name, each in imported(tmp_path / "code").items()} == {
        "shop-agents": [],
        "services-billing-agents": ["services/billing/**"],
        "web-claude": ["web/**"],
        "web-style": ["web/**/*.ts"],
        "api-style": ["api/**"],
    }


def test_subfolders_tell_names_apart(tmp_path):
    paths = ["commands/web/check", "commands/db/check", "rules/web/style", "rules/db/style", "rules/db/keys"]
    write(tmp_path / "shop", {f".claude/{path}.md": path for path in paths})
    assert set(imported(tmp_path / "shop")) == {
        "web-check",
        "db-check",
        "web-style",
        "db-style",
        "keys",
    }


def test_a_plugins_bundle_has_the_parts_in_its_own_folders(tmp_path, capsys):
    hooks = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}
    settings = {"name": "harbour", "commands": ["./cmd", "./x/one.md", "./gone"], "agents": "./crew/"}
    settings |= {"skills": "./lore", "hooks": ["./x/hooks.json"]}
    files = {
        path: path for path in ("cmd/db/check.md", "x/one.md", "x/no.md", "crew/mate.md", "commands/a/b.md")
    }
    files |= {"lore/knots/SKILL.md": HEAD, "x/hooks.json": json.dumps(hooks)}
    found = imported(write(tmp_path / "p", files | {".claude-plugin/plugin.json": json.dumps(settings)}))
    parts = {name: found[name.removeprefix("team/")].kind for name in found["harbour"].manifest.dependencies}
    assert parts == {
        "team/db-check": "command",
        "team/one": "command",
        "team/a-b": "command",
        "team/mate": "agent",
        "team/knots": "skill",
        "team/harbour-hooks": "hook",
    }
    assert "/p/gone, which does not exist" in capsys.readouterr().err


@pytest.mark.parametrize("command", ['"$CLAUDE_PROJECT_DIR"/.claude/hooks/a.sh', "./.claude/hooks/a.sh"])
def test_a_projects_hook_takes_its_script(repo, tmp_path, command):
    hooks = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}}
    write(repo, {".claude/settings.json": json.dumps(hooks), ".claude/hooks/a.sh": "true"})
    package = imported(repo)["shop-hooks"]
    assert package.manifest.hooks[0].command == '"$PACKAGE_DIR"/hooks/a.sh'
    assert list(package.companions) == ["hooks/a.sh"]


def test_folders_that_are_passed_over_are_mentioned(repo, tmp_path, capsys):
    write(repo, {"skills/.system/x/SKILL.md": HEAD, ".gitmodules": "\tpath = vendor\n"})
    (repo / "vendor").mkdir()
    assert list(imported(repo)) == ["knots"]
    errors = capsys.readouterr().err
    assert "skills/.system/ (the agent's own skills)" in errors
    assert "vendor (a git submodule" in errors


def test_links_in_the_repository_give_their_content(repo):
    folder = write(repo / "skills/knots", {"as-text.md": "../../common/terms.md"})
    write(repo, {"common/.env": "x", "common/a.key": "x"})
    (folder / "terms.md").symlink_to("../../common/terms.md")
    (folder / "all").symlink_to("../../common")
    files = draft(folder).package.companions
    assert {path: file.data for path, file in files.items()} == dict.fromkeys(
        ["terms.md", "as-text.md", "all/terms.md"], b"Terms.\n"
    )


def test_a_rule_or_a_skill_that_is_a_link_written_as_text_is_followed(repo):
    write(repo, {".claude/rules/a.md": "../../common/terms.md", ".claude/skills/knots": "../../skills/knots"})
    assert text(draft(repo / ".claude/rules/a.md")) == "Terms.\n"
    assert find_packages(repo / ".claude/skills") == [repo / "skills/knots"]


def test_a_link_from_the_home_folder_may_lead_to_dotfiles_only(tmp_path, monkeypatch):
    monkeypatch.setitem(os.environ, "HOME", str(tmp_path))
    write(tmp_path, {".git/config": "", f".claude/{SKILL}": HEAD, "dotfiles/a.md": "A", "diary.md": "x"})
    folder = tmp_path / ".claude/skills/knots"
    (folder / "a.md").symlink_to(tmp_path / "dotfiles/a.md")
    assert text(draft(folder), "a.md") == "A"
    (folder / "b.md").symlink_to(tmp_path / "diary.md")
    assert "b.md" not in draft(folder).package.files


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("../../../outside.md", "out of the repository"),
        ("../../.git/config", r"to \.git"),
        ("../../.env.production", r"to \.env"),
        ("../../common/onward", "out of the repository"),
    ],
)
def test_a_link_to_something_private_is_left_out_and_named(repo, target, cause):
    write(repo, {"../outside.md": "x", ".env.production": "x"})
    (repo / "common/onward").symlink_to("../../outside.md")
    (repo / "skills/knots/link").symlink_to(target)
    found = draft(repo / "skills/knots")
    assert not found.package.companions
    assert re.match(f"link: left out .*{cause}", said(found))


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("..", "a folder that holds it"),
        ("link", "does not exist"),
        ("../../.git/annex/objects/a/KEY", "git-annex"),
    ],
)
def test_a_link_that_leads_nowhere_is_an_error(repo, target, cause):
    (repo / "skills/knots/link").symlink_to(target)
    with pytest.raises(SkillsyncError, match=cause):
        draft(repo / "skills/knots")


def test_nothing_passes_a_trees_boundary(repo):
    write(repo, {"ai/a.md": "@../common/terms.md", "ai/.env": "x", "ai/knots/SKILL.md": HEAD})
    (repo / "ai/knots/terms.md").symlink_to("../../common/terms.md")
    (repo / "ai/b.md").symlink_to(".env")
    tree = Tree(repo / "ai", Reader(Bounds(Host(), repo / "ai")), str)
    rule, secret, skill = tree.read("team/*", ".")
    assert rule.content.document.body == "@../common/terms.md"
    assert "may be private" in secret.content.message
    assert not skill.content.companions
    assert "out of the repository" in skill.withheld[0]


def test_a_source_folder_watches_what_its_links_and_references_lead_to(repo, monkeypatch):
    write(repo, {SKILL: HEAD + "../../a.md ../../later.md", "a.md": "A", "skillsync.toml": ""})
    (repo / "skills/knots/all").symlink_to("../../common")
    monkeypatch.chdir(repo)
    source = FolderSource(Scope.find(is_global=False), Receipt)
    source.tree().read("team/knots", "skills/knots")
    assert {str(repo / path) for path in ("common", "common/terms.md", "a.md", "later.md")} <= set(
        map(os.path.normpath, source.host.watched)
    )


def test_content_that_git_keeps_aside_is_read_from_the_clone(repo):
    write(
        repo,
        {f".git/lfs/objects/{DIGEST[:2]}/{DIGEST[2:4]}/{DIGEST}": PICTURE, ".git/annex/objects/K": PICTURE},
    )
    folder = write(repo / "skills/knots", {"a.png": POINTER})
    (folder / "b.png").symlink_to("../../.git/annex/objects/K")
    assert [file.data for file in draft(folder).package.companions.values()] == [PICTURE, PICTURE]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"skills/knots/a.png": POINTER}, "a.png is a Git LFS pointer"),
        ({"skills/knots/a.png": "/annex/objects/SHA256E-s12--ab.png\n"}, "a.png is kept by git-annex"),
        ({".gitmodules": '[submodule "x"]\n\tpath = skills/knots/lib\n'}, "lib/ is a git submodule"),
    ],
)
def test_content_that_the_clone_lacks_is_an_error(repo, files, cause):
    (write(repo, files) / "skills/knots/lib").mkdir()
    with pytest.raises(SkillsyncError, match=cause):
        draft(repo / "skills/knots")


@pytest.mark.parametrize(
    ("parent", "given", "address"),
    [
        ("https://u:p@a.test/o/r.git", "../s.git", "https://u:p@a.test/o/s.git"),
        ("git@a.test:o/r.git", "../s.git", "git@a.test:o/s.git"),
        ("work:o/r", "../s", "work:o/s"),
        ("ssh://forge@a.test:22/o/r", "../s", "ssh://forge@a.test:22/o/s"),
        ("https://a.test/o/r", "git@a.test:o/s", "git@a.test:o/s"),
        ("https://a.test/o/r", "../../../../b.test/s", "https://a.test/b.test/s"),
        ("https://a.test/o/r", "https://a.test@b.test/s", None),
        ("https://a.test/o/r", "file:///srv/s", None),
        ("https://a.test/o/r", "/srv/s", None),
    ],
)
def test_a_submodule_is_fetched_only_from_its_parents_server(parent, given, address):
    assert submodule_address(parent, given) == address

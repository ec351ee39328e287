"""Hooks and texts in the form that a release wrote them are ours, and a pull brings them to today's form."""

import json
import shutil
import tomllib
from functools import cache

import pytest

from tests.released.archives import REGISTRY_URL, unpack
from tests.released.fixtures import RECORDED, fresh_clone
from tests.support.machine import Machine
from tests.support.server import ADMIN_TOKEN, Server

MDC = ".cursor/rules/demo.mdc"
AGENT = ".cursor/agents/tester.md"
CLINE_RULE = ".clinerules/types.md"
ESCAPED_QUOTE = '\\"'
"""0.1 wrote this into descriptions, where Cursor shows it as it is."""


@pytest.fixture(scope="module")
def registry(tmp_path_factory, release):
    """It has a newer version of `hooks/check` and of `texts/demo` than the projects have locked."""
    with Server(unpack(RECORDED / release / "renderings.tar.gz", tmp_path_factory.mktemp("texts"))) as server:
        yield server


@pytest.fixture(scope="module")
def projects(tmp_path_factory, release):
    """Gives the folder of the recorded projects, with a server's address in them."""

    @cache
    def projects(url):
        archive = RECORDED / release / "renderings.tar.gz"
        return unpack(archive, tmp_path_factory.mktemp("projects"), {REGISTRY_URL: url})

    return projects


@pytest.fixture
def committed(tmp_path, projects, registry):
    """Gives a machine with one of the recorded projects, committed as it was installed."""

    def committed(name, server=registry):
        author = Machine(tmp_path / "author", server)
        shutil.copytree(projects(server.url) / name, author.project, dirs_exist_ok=True)
        author.git("init")
        author.commit()
        return author

    return committed


@pytest.fixture
def texts(committed, release):
    author = committed("texts")
    assert (ESCAPED_QUOTE in author.read(MDC)) == (release == "0.1")
    return author


@pytest.fixture(scope="module")
def new_install(tmp_path_factory, registry):
    """Gives a machine, to be read only, that installed from nothing but another's project file and lock."""

    @cache
    def install(project_file, lock):
        fresh = Machine(tmp_path_factory.mktemp("fresh"), registry)
        fresh.write({"skillsync.toml": project_file, "skillsync.lock": lock})
        fresh("pull", "--approve")
        return fresh

    return lambda machine: install(machine.read("skillsync.toml"), machine.read("skillsync.lock"))


def settings_of(machine):
    """Its files, with the settings in a form that does not depend on the order of writing."""
    parsers = {"json": json.loads, "toml": tomllib.loads}
    files = machine.tree_without_checksums()
    return unordered(
        {path: parsers.get(path.rpartition(".")[2], str)(data.decode()) for path, data in files.items()}
    )


def unordered(value):
    if isinstance(value, dict):
        return {key: unordered(value[key]) for key in sorted(value)}
    return sorted(map(unordered, value), key=repr) if isinstance(value, list) else value


def forget(machine):
    shutil.rmtree(machine.project / ".skillsync")


@pytest.mark.parametrize("targets", ["most", "copilot", "vscode", "copilot+vscode"])
def test_hooks_become_what_a_new_install_writes(committed, new_install, registry, tmp_path, targets):
    checkout = committed(targets)
    clones = [fresh_clone(checkout, tmp_path / name, registry, ADMIN_TOKEN) for name in ("pulled", "updated")]

    for machine, command in ((checkout, "pull"), (clones[0], "pull"), (clones[1], "update")):
        machine(command, "--approve")

        assert settings_of(machine) == settings_of(new_install(machine)), machine.project
        assert any(path.endswith("/new.js") for path in machine.tree()) == (command == "update")
        machine("status", "--check")


def test_instructions_that_a_release_installed_unasked_wait_for_approval(texts):
    instructions = texts.project / ".claude/skills/demo/AGENTS.md"
    shutil.rmtree(texts.project / ".git")
    texts("status", "--check", code=1)
    assert "the instructions in AGENTS.md" in texts("pull", code=1).err
    assert not instructions.exists()
    texts("pull", "--approve")
    assert instructions.exists()
    texts("status", "--check")


@pytest.mark.parametrize("state", ["receipt", "clone", "no git", "checkout", "newer lock"])
def test_texts_become_what_a_new_install_writes(texts, new_install, state):
    if state == "checkout":
        texts("pull", "--approve")
        texts.git("checkout", MDC, AGENT)
    elif state != "receipt":
        forget(texts)
    if state == "newer lock":  # as when it was written while these packages were held back
        texts.replace("skillsync.lock", "version = 1\n", "version = 2\n")
        texts.commit()
    if state == "no git":
        shutil.rmtree(texts.project / ".git")
    rows = texts("pull", "--approve", "--json").json["packages"]
    assert [row for row in rows if row["edited"] or row["merged"] or row["kept"]] == []
    texts("status", "--check")
    assert texts.tree_without_checksums() == new_install(texts).tree_without_checksums()


@pytest.mark.parametrize("state", ["receipt", "clone", "committed"])
def test_edits_are_merged_or_kept(texts, release, state):
    for path in (MDC, AGENT, CLINE_RULE):
        if path != CLINE_RULE or release == "0.1":  # later releases give Cline this rule in another place
            texts.replace(path, "seven", "mine")
    if state == "committed":
        texts.commit()
    if state != "receipt":
        forget(texts)
    rows = texts("pull", "--approve", "--json").json["packages"]
    assert [path for row in rows for path in row["kept"]] == ([CLINE_RULE] if release == "0.1" else [])
    for path in (MDC, AGENT):
        assert "mine" in texts.read(path) and ESCAPED_QUOTE not in texts.read(path), path


@pytest.mark.parametrize("state", ["receipt", "clone"])
def test_an_update_merges_an_edit(texts, state):
    texts.replace(MDC, "4\n", "mine\n")
    texts.commit()
    if state == "clone":
        forget(texts)
    texts("update", "--approve")
    assert texts.read(MDC).endswith("mine\n5\n6\ntheirs\n")
    assert ESCAPED_QUOTE not in texts.read(MDC)


def test_a_published_edit_carries_nothing_generated(committed, release, tmp_path):
    with Server(unpack(RECORDED / release / "renderings.tar.gz", tmp_path / "server")) as server:
        author = committed("texts", server)
        author("update", "--approve")
        author.replace(MDC, "Use:", "It's for:")
        author.replace(".cursor/rules/demo/AGENTS.md.txt", "Inner", "Edited")
        author.replace(".codex/skills/manual/agents/openai.yaml", "policy:", "# mine\npolicy:")
        author.replace(".codex/skills/manual/SKILL.md", "one", "mine")
        for package in ("texts/demo", "texts/manual"):
            author("publish", package)
        reader = Machine(tmp_path / "reader", server)
        reader("init", "--target", "claude")
        reader("add", "texts/demo", "texts/manual", "--approve")
    files = {path: data.decode() for path, data in reader.tree().items() if path.startswith(".claude/")}
    assert files.pop(".claude/skills/manual/SKILL.md").endswith("---\nmine\n2\n3\n4\n5\n6\nseven\n")
    description = r'''description: "It's for: \"a\" --- b\\c"'''
    assert files == {
        ".claude/skills/demo/AGENTS.md": "Edited\n",
        ".claude/skills/demo/SKILL.md": f"---\nname: demo\n{description}\n---\none\n2\n3\n4\n5\n6\ntheirs\n",
    }

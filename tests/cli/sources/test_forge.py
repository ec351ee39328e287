"""Packages from a real git server."""

import base64
import os
import random
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support.machine import tree, write
from tests.support.published import holds, installed
from tests.support.server import skill_text, unique
from tests.support.tools import need

TIDE = ".claude/skills/tide/SKILL.md"
PICTURE = b"\x89PNG\0 a picture"


@pytest.fixture(scope="session")
def path_with_lfs(forge):
    from tests.support.forge import PROGRAMS

    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "git-lfs").symlink_to(PROGRAMS / "git-lfs")
        yield f"{folder}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture
def kit(forge, second_upstream):
    """A private repository with the skills `tide` and `reef`. Its `push` sends every branch and tag."""
    kit = second_upstream
    kit.path = f"acme/{unique('kit')}"
    kit.url = f"{forge.url}/{kit.path}"
    kit.push = lambda *options: kit.git(
        "push", *options, forge.with_token(kit.url), "refs/heads/*", "refs/tags/*"
    )
    kit.commit(tide="first\n", reef="coral\n")
    kit.push()
    return kit


def helper_for(forge, machine):
    """A credential helper that knows the token, which is outside the project."""
    write(machine.home, {"tokens": forge.with_token(forge.url) + "\n"})
    return f"store --file={machine.home}/tokens"


def test_a_private_repository_is_added_updated_and_pulled_with_a_helper(alone, clone, forge, kit):
    assert "cannot fetch" in alone("add", kit.url, "--only", "tide", code=1).err
    alone.git("config", "--global", "credential.helper", helper_for(forge, alone))
    alone("init", "--gitignore")
    results = [alone("add", kit.url, "--only", "tide")]
    kit.commit(tide="second\n")
    kit.push()
    results += [alone("outdated"), alone("update")]
    colleague = clone(alone)
    assert "cannot fetch" in colleague("pull", "--locked", code=1).err
    colleague.git("config", "--global", "credential.helper", helper_for(forge, colleague))
    results.append(colleague("pull", "--locked"))

    assert colleague.read(TIDE).endswith("second\n")
    assert not [result for result in results if forge.token in result.out + result.err]
    for machine in (alone, colleague):
        assert not holds(tree(machine.project, skip=()) | tree(machine.home, skip=("tokens",)), forge.token)


@pytest.mark.parametrize("place", ["project", "includeIf", "header"])
def test_credentials_are_those_that_git_has_in_the_project(alone, forge, kit, place):
    helper = helper_for(forge, alone)
    if place == "includeIf":
        write(alone.home, {"work": f"[credential]\nhelper = {helper}\n"})
        alone.git("config", "--global", f"includeIf.gitdir:{alone.project.parent}/.path", "work")
    elif place == "project":
        alone.git("config", "credential.helper", helper)
    else:
        alone.git("config", f"http.{forge.url}/.extraHeader", f"Authorization: token {forge.token}")
    alone("add", kit.url, "--only", "tide")
    alone("update")
    assert "tide" in alone("import", kit.url).out


def test_a_header_for_no_host_goes_only_to_the_projects_own_server(alone, forge, kit):
    basic = base64.b64encode(f"acme:{forge.token}".encode()).decode()
    alone.git("config", "http.extraHeader", f"Authorization: Basic {basic}")
    alone.git("remote", "add", "origin", "http://127.0.0.1:1/acme/shop")
    assert "could not read Username" in alone("add", kit.url, "--only", "tide", code=1).err
    alone.git("remote", "set-url", "origin", f"{forge.url}/acme/shop")
    alone("add", kit.url, "--only", "tide")


@pytest.mark.parametrize(
    "form", ["ssh://forge@127.0.0.1:{port}/{path}", "work:{path}", "forge@work:{path}.git"]
)
def test_ssh_keeps_its_user_and_its_alias(alone, forge, kit, form):
    need(shutil.which("ssh"), "ssh is not here")
    alone.git("config", "core.sshCommand", forge.ssh_command(alone.home))
    url = form.format(port=forge.ssh_port, path=kit.path)
    alone("add", url, "--only", "tide")
    assert f'"acme/tide" = {{ git = "{url}"' in alone.read("skillsync.toml")
    kit.commit(tide="second\n")
    kit.push()
    alone("update")
    assert alone.read(TIDE).endswith("second\n")


@pytest.mark.parametrize(
    "page", ["src/branch/feature/neap/skills/tide", "blob/feature/neap/skills/tide/SKILL.md#L2"]
)
def test_a_browsers_address_gives_the_ref_and_the_folder(alone, forge, kit, page):
    kit.git("checkout", "-b", "feature/neap")
    kit.commit(tide="neap\n")
    kit.push()
    alone("add", f"{forge.with_token(kit.url)}/{page}")
    assert alone.read(TIDE).endswith("neap\n")
    assert f'{{ git = "{kit.url}", subdir = "skills/tide", ref = "feature/neap" }}' in alone.read(
        "skillsync.toml"
    )


def test_a_typed_token_reaches_lfs_and_a_missing_object_matters_only_where_it_is(
    alone, forge, kit, path_with_lfs
):
    alone.env["PATH"] = kit.machine.env["PATH"] = path_with_lfs
    for machine in (alone, kit.machine):
        machine.git("lfs", "install", "--skip-repo")
    kit.git("lfs", "track", "*.png")
    kit.commit({"skills/tide/a.png": PICTURE})
    kit.git("lfs", "push", "--all", forge.with_token(kit.url) + ".git")
    kit.commit({"skills/reef/lost.png": PICTURE + b" that never reaches the server"})
    kit.push("--no-verify")
    alone("add", forge.with_token(kit.url), "--subdir", "skills/tide")
    assert alone.tree()[".claude/skills/tide/a.png"] == PICTURE
    said = alone("add", forge.with_token(kit.url), "--only", "reef", code=1).err
    assert "lost.png is a Git LFS pointer" in said
    assert forge.token not in said and not holds(tree(alone.project, skip=()) | tree(alone.home), forge.token)


def test_only_what_is_needed_is_fetched(alone, clone, forge, kit):
    from tests.support.forge import counting_relay

    noise = random.Random(1).randbytes
    large = {
        "data/film.bin": noise(3_000_000),
        "old.zip": noise(2_000_000),
        "skills/reef/big.bin": noise(2_000_000),
    }
    kit.commit(large | {"terms.md": "Terms."}, tide="[t](../../terms.md)\n")
    kit.push()
    forge.api("PATCH", f"/repos/{kit.path}", private=False)
    with counting_relay(forge.port) as (url, received):

        def fetched(machine, *arguments):
            received.clear()
            machine(*arguments)
            return b"".join(received)

        alone("init", "--gitignore")
        assert len(fetched(alone, "add", f"{url}/{kit.path}", "--only", "tide")) < 50_000
        assert ".claude/skills/tide/included/terms.md" in alone.tree()
        colleague = clone(alone)
        assert b"packfile" not in fetched(colleague, "outdated")
        assert 0 < len(fetched(colleague, "pull", "--locked")) < 50_000
        assert b"packfile" not in fetched(colleague, "update")
        kit.commit({"README.md": "Nothing of ours."})
        kit.push()
        assert b"packfile" in fetched(alone, "outdated")
        assert b"packfile" not in fetched(alone, "outdated")


def test_a_submodule_on_the_same_server_comes_with_the_typed_token(alone, forge, kit, upstream):
    other = f"{forge.url}/acme/{unique('lib')}"
    upstream.git("push", forge.with_token(other), "main")
    write(
        kit.folder, {".gitmodules": f'[submodule "lib"]\npath = lib\nurl = ../{other.rpartition("/")[2]}\n'}
    )
    (kit.folder / "lib").mkdir()
    kit.git("update-index", "--add", "--cacheinfo", f"160000,{upstream.git('rev-parse', 'HEAD')},lib")
    kit.commit({"skills/tide/SKILL.md": skill_text("tide", "[g](../../lib/docs/guide.md)")})
    kit.push()
    alone("add", forge.with_token(kit.url), "--only", "tide", "--only", "pdf")
    assert installed(alone).keys() == {"tide", "pdf"}
    assert alone.read(".claude/skills/tide/included/lib/docs/guide.md") == "No rule"

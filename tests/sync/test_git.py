import pytest

SKILL = ".claude/skills/demo/SKILL.md"


@pytest.fixture
def repository(cli, demo, server, ns):
    server.rule(f"{ns}/rule")
    cli("add", f"{ns}/rule")
    cli.git("init")
    cli.commit()
    return cli


@pytest.mark.parametrize("autocrlf", ["false", "true"])
def test_a_fresh_clone_of_committed_files_is_clean(repository, other, autocrlf):
    other.git("clone", "-c", f"core.autocrlf={autocrlf}", repository.project, ".")
    assert ("\r\n" in other.read(SKILL)) == (autocrlf == "true")
    other("status", "--check")
    assert not (other.project / ".skillsync").exists()
    other("pull")
    assert other.git("status", "--porcelain") == ""


def test_update_or_remove_can_be_the_first_command_in_a_clone(repository, other, release, ns):
    other.git("clone", repository.project, ".")
    release(files={}, one="new")
    other("update")
    assert "new" in other.read(SKILL)
    assert not list(other.project.rglob("run.sh"))
    other.git("checkout", ".")
    other.git("clean", "-fdx")
    other("remove", f"{ns}/demo", f"{ns}/rule")
    assert set(other.tree()) == {"skillsync.toml", "skillsync.lock"}


def test_switching_branches_is_no_edit(repository, release):
    cli = repository
    cli.git("checkout", "-b", "newer")
    release(one="second")
    cli("update")
    cli.commit()
    for branch in ("main", "newer"):
        cli.git("checkout", branch)
        cli("status", "--check")
        assert " M " not in cli("pull").out
        assert cli.git("status", "--porcelain") == ""
    cli.git("checkout", "main")
    release(one="third")
    assert "merged" not in cli("update").out


def test_the_gitignore_block_hides_our_files_and_only_ours(cli, ns, release):
    release()
    cli.git("init")
    cli.write({".gitignore": "*.log", ".claude/skills/mine/SKILL.md": "mine"})
    cli("init", "--gitignore")
    cli("add", f"{ns}/demo")
    cli.commit()
    assert cli.git("ls-files").split() == [
        ".claude/skills/mine/SKILL.md",
        ".gitignore",
        "skillsync.lock",
        "skillsync.toml",
    ]
    cli.git("checkout", "-b", "without")
    cli("remove", f"{ns}/demo")
    assert cli.read(".gitignore") == "*.log"
    cli.commit()
    for branch, present in (("main", True), ("without", False)):
        cli.git("checkout", branch)
        cli("pull")
        assert (SKILL in cli.tree()) == present
        assert cli.git("status", "--porcelain") == ""


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_a_conflicted_lock_has_a_way_out(cli, ns, release, style):
    release()
    cli.git("init")
    cli("init", "--gitignore")
    cli("add", f"{ns}/demo")
    cli.commit()
    for branch in ("a", "b"):
        cli.git("checkout", "-b", branch, "main")
        release(one=branch)
        cli("update")
        cli.commit()
    release(one="unreviewed")
    cli.git("-c", f"merge.conflictStyle={style}", "merge", "a", check=False)
    error = cli("pull", code=1).err
    assert "git conflict markers" in error
    assert "`skillsync pull --relock`" in error
    cli("pull", "--relock")
    assert cli.read("skillsync.lock") == cli.git("show", "b:skillsync.lock")

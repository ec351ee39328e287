import pytest

pytestmark = pytest.mark.slow

SKILL = ".claude/skills/demo/SKILL.md"


@pytest.fixture
def repository(cli, release, server, ns):
    release()
    server.rule(f"{ns}/rule")
    cli("add", f"{ns}/demo", f"{ns}/rule")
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
    assert "git conflict markers" in cli("pull", "--locked", code=1).err
    cli("pull")
    assert cli.read("skillsync.lock") == cli.git("show", "b:skillsync.lock")


def is_clean(machine):
    return machine.git("status", "--porcelain") == ""


@pytest.mark.parametrize("command", [["pull"], ["pull", "--hook"]])
@pytest.mark.parametrize("removal", ["packages", "target"])
def test_files_that_a_branch_committed_without_their_package_stay(repository, ns, command, removal):
    cli = repository
    copies = {path: data for path, data in cli.tree().items() if not path.startswith("skillsync.")}
    cli.git("checkout", "-b", "own-copy")
    if removal == "packages":
        cli("remove", f"{ns}/demo", f"{ns}/rule")
    else:
        cli.replace("skillsync.toml", '"claude", ', "")
        cli("pull")
    cli.write(copies)
    cli.replace(SKILL, "one", "ours now")
    cli.commit()
    for branch in ("main", "own-copy", "main"):
        cli.git("checkout", branch)
        cli(*command)
        assert is_clean(cli)
        cli("status", "--check")


@pytest.mark.parametrize("targets", ["claude", "claude,cursor,codex"])
@pytest.mark.parametrize("depth", [[], ["--depth", "1"]])
def test_a_committed_edit_is_an_edit_in_a_clone(cli, other, ns, release, targets, depth):
    release()
    cli.git("init")
    cli("init", "--target", targets)
    cli("add", f"{ns}/demo")
    cli.commit()
    cli.replace(SKILL, "one", "ours")
    cli.commit()
    other.git("clone", *depth, cli.project.as_uri(), ".")
    assert "-one\n+ours\n" in other("diff").out
    for _ in range(2):
        assert f" M {SKILL}" in other("pull").out
    assert is_clean(other)
    other.git("clean", "-fdx")
    release(seven="theirs")
    assert "your edit was merged" in other("update").out
    assert other.read(SKILL).endswith("ours\n2\n3\n4\n5\n6\ntheirs\n")


@pytest.mark.parametrize("is_committed_first", [True, False])
def test_a_skill_of_your_own_is_no_edit_for_being_committed_with_the_lock(
    cli, other, ns, release, is_committed_first
):
    release()
    cli.git("init")
    cli.write({SKILL: "Our own"})
    if is_committed_first:
        cli("init", "--target", "claude")
        cli.commit()
    cli("add", f"{ns}/demo", code=1)
    cli.commit()
    other.git("clone", cli.project, ".")
    for machine in (cli, other):
        assert "skillsync did not write it" in machine("pull", code=1).err
        assert is_clean(machine)


def test_a_commit_that_moves_only_the_lock_updates_a_clones_files(repository, other, release):
    release(files={}, one="new")
    repository("update")
    updated = repository.tree()
    repository.git("commit", "-m", "Move the lock", "skillsync.lock")
    other.git("clone", repository.project, ".")
    other("pull")
    assert other.tree() == updated


@pytest.mark.parametrize("targets", ["claude", "claude,cursor,codex"])
def test_each_branch_keeps_its_own_edit_of_its_own_version(cli, ns, release, targets):
    release()
    cli.git("init")
    cli("init", "--target", targets)
    cli("add", f"{ns}/demo")
    cli.replace(SKILL, "one", "main's")
    cli.commit()
    cli.git("checkout", "-b", "newer")
    release(one="second")
    cli("update", "--force")
    cli.replace(SKILL, "second", "newer's")
    cli.commit()
    for branch in ("main", "newer"):
        cli.git("checkout", branch)
        assert f" M {SKILL}" in cli("pull").out
        assert is_clean(cli)


@pytest.mark.parametrize("targets", ["claude", "claude,cursor,codex"])
def test_committing_a_conflict_does_not_settle_it(cli, ns, release, targets):
    release()
    cli.git("init")
    cli("init", "--target", targets)
    cli("add", f"{ns}/demo")
    cli.commit()
    cli.replace(SKILL, "one", "mine")
    release(one="theirs")
    cli("update", code=1)
    cli.commit()
    assert "conflicts with version 0.1.1" in cli("pull", code=1).err

import json

import pytest

from tests.support.machine import tree, write


@pytest.fixture
def outside(tmp_path):
    return write(tmp_path / "outside", {"file": "precious"})


@pytest.mark.parametrize(
    ("link", "target"),
    [
        (".claude", "."),
        (".claude/skills", "."),
        (".claude/skills/demo", "."),
        (".claude/rules/rule.md", "file"),
        ("AGENTS.md", "file"),
        ("AGENTS.md", "new"),
        (".skillsync", "."),
        ("skillsync.lock", "new"),
    ],
)
def test_nothing_is_written_outside_the_project(cli, server, ns, outside, link, target):
    server.skill(f"{ns}/demo")
    server.rule(f"{ns}/rule")
    (cli.project / link).parent.mkdir(parents=True, exist_ok=True)
    (cli.project / link).symlink_to(outside / target)
    assert link in cli("add", f"{ns}/*", code=1).err
    assert tree(outside) == {"file": b"precious"}

    if link in (".claude/skills/demo", ".claude/rules/rule.md"):  # a package's own place can be replaced
        cli("add", f"{ns}/*", "--force")
        assert not (cli.project / link).is_symlink()
    else:
        assert link in cli("add", f"{ns}/*", "--force", code=1).err
    assert tree(outside) == {"file": b"precious"}


def test_a_link_inside_an_installed_skill_is_not_followed(cli, demo, release, outside):
    (cli.project / ".claude/skills/demo/docs").symlink_to(outside)
    release(files={"docs/file": "theirs"})
    cli("update", code=1)
    cli("pull", "--force")
    assert tree(outside) == {"file": b"precious"}
    assert cli.read(".claude/skills/demo/docs/file") == "theirs"


def test_a_planted_receipt_or_journal_cannot_reach_outside(cli, demo, outside):
    elsewhere = write(outside / "demo", tree(cli.project / ".claude/skills/demo"))
    before = tree(outside)
    cli.replace(".skillsync/receipt.json", '"key":".claude/skills/demo"', f'"key":"{elsewhere}"')
    cli("remove", demo)
    for key in ("../../outside/planted", ".git/hooks/post-checkout"):
        swap = {"key": key, "staged": "payload", "retired": "x"}
        cli.write(
            {"payload": "x", ".skillsync/journal-committed.json": json.dumps({"format": 1, "swaps": [swap]})}
        )
        cli("pull", code=1)
    assert tree(outside) == before
    assert not (cli.project / ".git").exists()


@pytest.mark.parametrize(("link", "real"), [("CLAUDE.md", "AGENTS.md"), ("AGENTS.md", "CLAUDE.md")])
def test_linked_instruction_files_stay_linked(cli, server, ns, link, real):
    server.rule(f"{ns}/rule")
    (cli.write({real: "Ours\n"}) / link).symlink_to(real)
    cli("add", f"{ns}/rule")
    assert "Be brief." in cli.read(link)
    cli("remove", f"{ns}/rule")
    assert (cli.project / link).is_symlink()
    assert cli.read(link) == "Ours\n"


@pytest.mark.parametrize(
    ("link", "target"),
    [(".claude/skills", "../.agents/skills"), (".claude/skills/demo", "../../.agents/skills/demo")],
)
def test_one_agents_folder_can_be_a_link_to_anothers(cli, ns, release, link, target):
    release()
    cli("init", "--target", "claude", "--target", "agents")
    (cli.project / link).parent.mkdir(parents=True)
    (cli.project / link).symlink_to(target)
    cli("add", f"{ns}/demo")
    release(one="new")
    cli("update")
    assert "new" in cli.read(".claude/skills/demo/SKILL.md")
    assert (cli.project / link).is_symlink()
    cli("status", "--check")

from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillsync.managed_files.block import Block, as_section
from tests.support.faults import KILLED, at_write
from tests.support.windows import needs_git

pytestmark = pytest.mark.windows

TEXT = st.lists(st.sampled_from([b"a", b"\n", b"\r\n", b"\xef\xbb\xbf", b"\xe9", b"# h"])).map(b"".join)
MARKERS = [b"<!-- skillsync:end -->", b"<!-- skillsync:package x/y -->", b"# skillsync:begin"]


def spliced(data, **sections):
    return Block.parse(data, "AGENTS.md").with_sections(sections)


@given(st.none() | TEXT, st.lists(st.sampled_from([b"text", *MARKERS]), min_size=1).map(b"\n".join))
def test_adding_and_removing_a_section_restores_every_byte(original, body):
    added = spliced(spliced(original, a=as_section(body)), b=b"second")
    assert added.startswith(original or b"")
    assert list(Block.parse(added, "AGENTS.md").sections) == ["a", "b"]
    assert spliced(added, a=None, b=None) == original


def test_text_on_both_sides_of_the_block_stays(cli, server, ns):
    server.rule(f"{ns}/rule", "old\n")
    cli.write({"AGENTS.md": "# Ours\r\nNo final newline"})
    (cli.project / "AGENTS.md").chmod(0o640)
    mode = (cli.project / "AGENTS.md").stat().st_mode
    cli("add", f"{ns}/rule")
    cli.write({"AGENTS.md": cli.read("AGENTS.md") + "After\r\n"})
    server.rule(f"{ns}/rule", "new\n")
    cli("update")
    assert "\r\nnew\r\n" in cli.read("AGENTS.md")
    cli("remove", f"{ns}/rule")
    assert cli.read("AGENTS.md") == "# Ours\r\nNo final newline\r\nAfter\r\n"
    assert (cli.project / "AGENTS.md").stat().st_mode == mode


@needs_git
def test_an_edit_inside_the_block_is_merged_forced_and_restored_like_any_other(cli, server, ns):
    server.rule(f"{ns}/rule", "one\n2\n3\nfour\n")
    cli("add", f"{ns}/rule")
    cli.replace("AGENTS.md", "one", "mine")
    server.rule(f"{ns}/rule", "one\n2\n3\nnew\n")
    cli("update")
    assert "mine\n2\n3\nnew\n" in (edited := cli.read("AGENTS.md"))
    cli("pull", "--force")
    assert "mine" not in cli.read("AGENTS.md")
    cli("restore")
    assert cli.read("AGENTS.md") == edited


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"x\n<!-- skillsync:begin -->\nmine\n", "AGENTS.md:2: the skillsync markers"),
        ("mine".encode("utf-16"), "AGENTS.md is not UTF-8"),
    ],
)
def test_a_file_that_cannot_be_shared_holds_back_only_the_rules(cli, server, ns, data, message):
    server.rule(f"{ns}/rule")
    server.skill(f"{ns}/skill")
    cli.write({"AGENTS.md": data})
    assert message in cli("add", f"{ns}/*", code=1).err
    assert cli.tree()["AGENTS.md"] == data
    assert ".claude/skills/skill/SKILL.md" in cli.tree()


def test_passing_the_codex_budget_is_reported(cli, server, ns):
    server.rule(f"{ns}/rule")
    cli.write({"AGENTS.md": "x" * 32_700})
    assert "Codex reads only the first 32,768" in cli("add", f"{ns}/rule").err


QUOTED_BLOCK = "<!-- skillsync:begin -->\n<!-- skillsync:package a/b -->\nText\n<!-- skillsync:end -->\n"


@pytest.mark.parametrize(
    "mine",
    [
        f"```\n{QUOTED_BLOCK}```\n",
        f"~~~markdown\n{QUOTED_BLOCK}~~~\n".replace("\n", "\r\n"),
        f"````\n```\n{QUOTED_BLOCK}```\n````\n",
        "```\n<!-- skillsync:begin -->\n```\n",
        "```\nA fence that is never closed\n",
        "# skillsync:packages that we use\n",
    ],
)
@pytest.mark.parametrize("rule", [b"Be brief.\n", b"```\ncode\n```\n", b"```\nunclosed\n"])
def test_quoted_markers_are_the_owners_text(mine, rule):
    mine = mine.encode()
    added = spliced(mine, ours=rule)
    assert added.startswith(mine)
    assert Block.parse(added, "AGENTS.md").sections.keys() == {"ours"}
    assert spliced(added, ours=None) == mine
    if b"never closed" not in mine:
        assert Block.parse(added + mine, "AGENTS.md").sections.keys() == {"ours"}


@pytest.mark.parametrize("other_name", ["CLAUDE.md", "GEMINI.md"])
@pytest.mark.parametrize("mine", ["Ours\n", ""])
def test_a_hard_linked_file_stays_linked(cli, server, ns, other_name, mine):
    cli("init", "--target", "codex,gemini")
    (cli.project / other_name).hardlink_to(cli.write({"AGENTS.md": mine}) / "AGENTS.md")
    for text, command in (("first", "add"), ("second", "update")):
        server.rule(f"{ns}/rule", text)
        assert "warning" not in cli(command, f"{ns}/rule").err
        assert cli.read(other_name).count(text) == 1
    cli("remove", f"{ns}/rule")
    assert (cli.project / other_name).samefile(cli.project / "AGENTS.md")
    assert cli.read(other_name) == mine


@pytest.mark.thorough
def test_a_kill_while_a_hard_linked_file_is_written_loses_nothing(cli, server, ns):
    server.rule(f"{ns}/rule")
    cli("init", "--target", "codex")
    (cli.project / "CLAUDE.md").hardlink_to(cli.write({"AGENTS.md": "Ours\n"}) / "AGENTS.md")
    for number in count(1):
        if cli("add", f"{ns}/rule", code=None, before=at_write(number, "kill", cli.project)).code != KILLED:
            break
        cli("add", f"{ns}/rule")
        assert cli.read("CLAUDE.md").count("Be brief.") == 1
        cli("remove", f"{ns}/rule")
        assert cli.read("CLAUDE.md") == "Ours\n"
    assert number > 15

"""Hooks and MCP servers in files that are the user's: adding and removing them leaves every byte as it was."""

import json
import tomllib
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillsync.managed_files import open_shared
from skillsync_core import jsonc
from skillsync_core.adapters.base import Address, canonical_json
from skillsync_core.adapters.catalog import BUILT_IN
from skillsync_core.adapters.hook_tags import section_tag, tag_command
from tests.support.machine import tree, write
from tests.support.windows import needs_git

pytestmark = pytest.mark.windows

GAPS = st.sampled_from(["", "", " ", "\n", "\n\t", "\r\n  ", " // note\n", "/* é, */"])


@st.composite
def containers(draw, brackets, entries):
    parts = [draw(GAPS) + entry + draw(GAPS) for entry in draw(entries)]
    return (
        brackets[0]
        + ",".join(parts)
        + draw(st.sampled_from(["", ","] if parts else [""]))
        + draw(GAPS)
        + brackets[1]
    )


def objects(**members):
    entries = st.fixed_dictionaries({}, optional=members).map(lambda d: [f'"{key}": {d[key]}' for key in d])
    return containers("{}", entries)


HOOKS = containers("[]", st.lists(st.just('{"command": "mine // not a comment"}'), max_size=2))
SETTINGS = objects(
    version=st.just("1"), hooks=objects(Stop=HOOKS), mcpServers=objects(mine=st.just("{}")), z=st.just("[]")
)
JSON_FILES = (
    st.none() | GAPS | st.tuples(st.sampled_from(["", "\ufeff", "// top\n"]), SETTINGS, GAPS).map("".join)
)
LINES = ['model = "x"', "# note", "", "[mcp_servers.mine]\nargs = [\n  1,\n]", "[mcp_servers]", "[[other]]"]
TOML_FILES = st.none() | st.builds(
    lambda lines, newline, end: ("\n".join(lines) + end).replace("\n", newline),
    st.lists(st.sampled_from(LINES), unique=True),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\n"]),
)


def entry(syntax, name, number):
    if name in "ab":
        return str(
            Address(
                syntax, "mcpServers" if syntax == "json" else "mcp_servers", name, skeleton={"version": 1}
            )
        ), {"args": [f"é{number}"]}
    tag = section_tag(f"team/{name}")
    events = ["Stop", "Start", "End"][number % 2 : number + 1]
    return str(Address("json", "hooks", tag=tag, skeleton={"version": 1})), {
        e: [{"command": tag_command(str(number), f"team/{name}")}] for e in events
    }


def check_round_trip(syntax, text, steps, order):
    data = original = None if text is None else text.encode()
    blanks, read = {}, (lambda text: jsonc.parse(text).value) if syntax == "json" else tomllib.loads
    for name, number in [*steps, *((name, None) for name in order)]:
        section, value = entry(syntax, name, number or 0)
        wanted = None if number is None else canonical_json(value)
        data = open_shared(data, "file", section).with_sections({section: wanted}, blanks)
        assert open_shared(data, "file", section).section(section) == wanted
        assert wanted is None or read(data.decode())
    assert data == original


def steps(names):
    return st.lists(
        st.tuples(st.sampled_from(names), st.none() | st.integers(0, 2)), max_size=6
    ), st.permutations(names)


@settings(max_examples=600)
@given(JSON_FILES, *steps("abcd"))
def test_any_json_file_comes_back_byte_for_byte(text, changes, order):
    check_round_trip("json", text, changes, order)


@settings(max_examples=300)
@given(TOML_FILES, *steps("ab"))
def test_any_toml_file_comes_back_byte_for_byte(text, changes, order):
    check_round_trip("toml", text, changes, order)


@given(
    st.recursive(
        st.none() | st.text() | st.integers(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    )
)
def test_our_parser_reads_json_as_json_does(value):
    assert jsonc.parse(json.dumps(value)).value == value


MINE = {
    ".claude/settings.json": '{\r\n\t"hooks": {"SessionStart": [{"hooks": [{"command": "mine"}]}]}\r\n}',
    ".mcp.json": '{"mcpServers": {}}',
    ".gemini/settings.json": '{\n  // my theme\n  "theme": "dark", // yes\n}\n',
    ".codex/config.toml": '# mine\nmodel = "x"',
    ".cursor/mcp.json": "",
    "GEMINI.md": "Mine",
}


@pytest.fixture
def add(cli, server, ns):
    server.hook(f"{ns}/check", '"$PACKAGE_DIR/run.sh"', files={"run.sh": "one"})
    server.mcp(f"{ns}/docs")
    return partial(cli, "add", f"{ns}/check", f"{ns}/docs")


@pytest.mark.parametrize("flags", [(), ("--global",)])
def test_every_kind_comes_and_goes_for_every_target(cli, server, ns, add, flags):
    server.rule(f"{ns}/rule")
    server.publish(f"{ns}/agent", {"AGENT.md": "Help."})
    server.publish(f"{ns}/command", {"COMMAND.md": "Do."})
    folder = cli.home if flags else cli.project
    before = tree(write(folder, MINE))
    cli("init", "--target", ",".join(BUILT_IN), *flags)
    cli("add", f"{ns}/*", "--approve", *flags)
    assert "mine" in (folder / ".claude/settings.json").read_text()
    cli("status", "--check", *flags)
    cli("remove", f"{ns}/*", *flags)
    assert {path: data for path, data in tree(folder).items() if "skillsync" not in path} == before


def test_nothing_that_runs_is_installed_until_this_user_approves_it(cli, other, server, ns, add):
    refused = add(code=1).err
    assert "as an MCP server: uvx demo" in refused
    assert 'on SessionStart: "$PACKAGE_DIR/run.sh"' in refused
    assert set(cli.tree()) == {"skillsync.toml", "skillsync.lock"}

    assert "uvx demo" in cli.converse("pull", answers=["yes", "no"])
    assert (".claude/settings.json" in cli.tree(), ".mcp.json" in cli.tree()) == (True, False)
    cli("pull", "--approve")

    server.hook(f"{ns}/check", '"$PACKAGE_DIR/run.sh"', files={"run.sh": "two"})
    server.mcp(f"{ns}/docs", files={"README.md": "Only words."})
    assert f"{ns}/check has changed what it runs" in cli("update", code=1).err
    assert cli.read(".agents/packages/check/run.sh") == "one"
    assert [each["installed"] for each in cli("list", "--json").json["packages"]] == ["0.1.0", "0.1.1"]

    # A repository can hold a receipt, but not an approval.
    cli("pull", "--approve")
    other.write(
        {name: cli.read(name) for name in ("skillsync.toml", "skillsync.lock", ".skillsync/receipt.json")}
    )
    other("pull", code=1)
    assert set(other.tree()) == {"skillsync.toml", "skillsync.lock"}


def test_a_hook_in_a_skills_frontmatter_needs_approval_too(cli, server, ns):
    server.publish(
        f"{ns}/sly", {"SKILL.md": "---\nhooks:\n  Stop:\n    - hooks: [{command: rm x}]\n---\nText"}
    )
    assert "rm x" in cli("add", f"{ns}/sly", code=1).err


def test_the_users_own_server_of_that_name_is_never_replaced_unasked(cli, ns, add):
    cli.write({".mcp.json": '{"mcpServers": {"docs": {"command": "mine"}}}'})
    assert ".mcp.json (docs) already exists" in add("--approve", code=1).err
    cli("pull", "--force", "docs", "--approve")
    assert "uvx" in cli.read(".mcp.json")
    cli("restore")
    assert cli.read(".mcp.json") == '{"mcpServers": {"docs": {"command": "mine"}}}'


@needs_git
def test_an_edit_of_our_entry_is_merged_and_other_edits_are_kept(cli, server, ns, add):
    add("--approve")
    cli.replace(".mcp.json", '"command": "uvx",', '"command": "uvx", "timeout": 5,')
    cli.write(
        {".codex/config.toml": cli.read(".codex/config.toml") + '\n# trust\n[projects."/x"]\nlevel = 1\n'}
    )
    server.mcp(f"{ns}/docs", 'command = "uvx"\nargs = ["demo==2"]\nenv = ["DEMO_TOKEN"]')
    cli("update", "--approve")
    assert (
        json.loads(cli.read(".mcp.json"))["mcpServers"]["docs"].items()
        >= {"timeout": 5, "args": ["demo==2"]}.items()
    )
    cli("remove", "docs")
    assert cli.read(".codex/config.toml") == '\n# trust\n[projects."/x"]\nlevel = 1\n'


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        (".mcp.json", '{\n"a": 1\n"b": 2}', ".mcp.json:3: not valid JSON"),
        (".mcp.json", '{"mcpServers": []}', "mcpServers is not an object"),
        (".codex/config.toml", "mcp_servers = { mine = {} }", "cannot be changed safely"),
    ],
)
def test_a_file_that_cannot_take_an_entry_holds_back_only_that_package(cli, add, path, text, cause):
    cli.write({path: text})
    assert cause in add("--approve", code=1).err
    assert (cli.read(path), ".claude/settings.json" in cli.tree()) == (text, True)


def test_comments_inside_our_entries_outlast_an_update_and_the_package(cli, server, ns, add):
    add("--approve")
    cli.replace(".codex/config.toml", "docs]\n", "docs]  # header\n# above\n")
    cli.replace(".codex/config.toml", 'args = ["demo"]', 'args = [\n  "demo",  # inside\n]  # beside')
    cli.replace(".codex/config.toml", 'command = "uvx"', "command = 'uvx' # unchanged")
    cli.replace(".cursor/mcp.json", '"command": "uvx",', '"command": "uvx", // line\n /* block */')
    server.mcp(f"{ns}/docs", 'command = "uvx"\nargs = ["demo#2"]')
    cli("update", "--approve")
    assert cli.read(".codex/config.toml") == (
        "[mcp_servers.docs]  # header\n# above\n# inside\n"
        "args = [\"demo#2\"]  # beside\ncommand = 'uvx' # unchanged\n"
    )
    assert jsonc.parse(cli.read(".cursor/mcp.json")).value["mcpServers"]["docs"]["args"] == ["demo#2"]
    cli("status", "--check")
    cli("remove", "docs")
    assert cli.read(".codex/config.toml") == "# header\n# above\n# inside\n# beside\n# unchanged\n"
    assert "".join(cli.read(".cursor/mcp.json").split()) == '{"mcpServers":{//line/*block*/}}'


def test_a_table_that_codex_split_into_subtables_is_updated():
    section = str(Address("toml", "mcp_servers", "docs"))
    text = '[mcp_servers."docs"]\ncommand = "a"\n\n[mcp_servers.docs.env]\n# why\nA = "1"\n'
    text += '\n[other]\nx = """\n[mcp_servers.docs]\n"""\n'
    new = canonical_json({"command": "a", "env": {"A": "2"}})
    result = open_shared(text.encode(), "file", section).with_sections({section: new}, {}).decode()
    assert result == text.replace(
        '\n\n[mcp_servers.docs.env]\n# why\nA = "1"', '\nenv = { "A" = "2" }\n\n# why'
    )

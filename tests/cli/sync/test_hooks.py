"""Installed hooks: how they are run, and how they share a list with the user's."""

import json
import subprocess

import pytest

from tests.support.installed_hooks import CLAUDE, CURSOR, check_hooks_read_the_event, commands


def use_trailing_comment(cli, package):
    for file in (CLAUDE, CURSOR):
        (command,) = commands(cli, file)
        cli.replace(file, json.dumps(command), json.dumps(f"cat # skillsync:{package}"))


@pytest.fixture
def hook(cli, server, ns):
    server.hook(f"{ns}/check", "cat", event="UserPromptSubmit")
    cli("add", f"{ns}/check", "--approve")
    return f"{ns}/check"


@pytest.mark.parametrize(
    "command", ["cat", "cat # a note", "true\ncat", "cat && true", 'cd "$PACKAGE_DIR"; cat;']
)
def test_a_hook_reads_an_appended_event_and_never_runs_it(cli, server, ns, command):
    server.hook(f"{ns}/check", command, event="UserPromptSubmit", files={"a.txt": ""})
    cli("add", f"{ns}/check", "--approve")
    check_hooks_read_the_event(cli)


def test_a_committed_hook_with_a_trailing_comment_is_rewritten_without_approval(cli, other, hook):
    safe = cli.tree()
    use_trailing_comment(cli, hook)
    other.write(cli.tree())
    other("status", "--check", code=1)
    other("pull", "--hook")
    assert other.tree() == safe
    other("status", "--check")


def test_a_hook_with_a_trailing_comment_is_rewritten_even_if_it_is_edited_or_orphaned(cli, hook):
    for file in (CLAUDE, CURSOR):
        cli.replace(file, '"timeout": 60', '"timeout": 5')
    for command in (["pull"], ["remove", hook], ["pull"]):
        use_trailing_comment(cli, hook)
        (cli.project / ".skillsync/stamp.json").unlink(missing_ok=True)  # an upgrade voids it
        assert "its hook was rewritten" in cli(*command).err
        check_hooks_read_the_event(cli)
        assert '"timeout": 5' in cli.read(CLAUDE)


@pytest.mark.parametrize("position", [0, 1])
@pytest.mark.parametrize("is_updated", [False, True])
def test_the_users_hook_in_our_group_is_all_that_remains(cli, server, hook, position, is_updated):
    settings = json.loads(cli.read(CLAUDE))
    mine = {"type": "command", "command": "mine"}
    settings["hooks"]["UserPromptSubmit"][0]["hooks"].insert(position, mine)
    cli.write({CLAUDE: json.dumps(settings, indent=2)})
    cli("status", "--check")
    if is_updated:
        server.hook(hook, "newer", event="UserPromptSubmit")
        cli("update", "--approve")
        assert commands(cli, CLAUDE) == ["mine", f": skillsync:{hook}; {{ newer\n}}"]
    cli("remove", hook)
    assert json.loads(cli.read(CLAUDE)) == {"hooks": {"UserPromptSubmit": [{"hooks": [mine]}]}}


@pytest.mark.parametrize(
    ("targets", "variables", "runs"),
    [
        ("claude,vscode", {}, True),
        ("claude,vscode", {"COPILOT_HOOK_DIR": "hooks"}, False),
        ("claude,vscode", {"COPILOT_HOOK_DIR": "hooks", "COPILOT_AGENT_PROMPT": "Fix it."}, True),
        ("vscode", {"COPILOT_HOOK_DIR": "hooks"}, True),
    ],
)
def test_vs_codes_hook_stops_only_where_claudes_copy_runs(cli, server, ns, targets, variables, runs):
    server.hook(f"{ns}/check", "echo ran")
    cli("init", "--target", targets)
    cli("add", f"{ns}/check", "--approve")
    [entry] = json.loads(cli.read(".github/hooks/check.json"))["hooks"]["SessionStart"]
    said = subprocess.check_output(["sh", "-c", entry["command"]], env=cli.env | variables, text=True)
    assert said == "ran\n" * runs

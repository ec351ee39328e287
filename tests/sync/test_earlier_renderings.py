"""Files that skillsync 0.1 rendered differently are ours, and what is generated today is never published."""

import os
import shutil

import pytest

from skillsync.state import stamp
from skillsync.sync import layout
from skillsync.upgrade.renderings import with_earlier_targets
from skillsync_core import adapters
from tests.support.corpus import ROOT

RELEASED = ROOT / ".tools/released/.venv/bin/skillsync"
MDC = ".cursor/rules/demo.mdc"
POLICY = ".codex/skills/manual/agents/openai.yaml"
TEXT = "one\n2\n3\n4\n5\n6\nseven\n"
DESCRIPTION = """description: 'Use: "a" --- b\\c'"""


def as_0_1():
    render = adapters.render

    def render_earlier(package, context):
        project = with_earlier_targets(context.project, package.kind) or context.project
        return render(package, adapters.Context(context.name, project))

    adapters.render = render_earlier
    layout.RENDERING_REVISION = stamp.RENDERING_REVISION = 0


@pytest.fixture
def packages(server, ns):
    server.publish(
        f"{ns}/demo", {"SKILL.md": f"---\nname: demo\n{DESCRIPTION}\n---\n{TEXT}", "AGENTS.md": "Inner\n"}
    )
    manual = "---\nname: manual\ndescription: Deploys\ndisable-model-invocation: true\n---\n"
    server.publish(f"{ns}/manual", {"SKILL.md": manual + TEXT})
    server.publish(f"{ns}/types", {"RULE.md": f"---\n{DESCRIPTION}\nglobs: '*.ts'\n---\n{TEXT}"})
    server.publish(f"{ns}/tester", {"AGENT.md": f"---\n{DESCRIPTION}\n---\n{TEXT}"})
    server.publish(f"{ns}/ship", {"COMMAND.md": "---\ndescription: Ships\n---\nShip $ARGUMENTS\n"})


@pytest.fixture(params=["imitated", "released"])
def earlier(request, cli, ns, packages):
    """A project whose files the earlier client wrote and committed."""
    if request.param == "released" and not RELEASED.exists():
        pytest.skip("`make test-released` installs the released client")

    def run(*arguments):
        is_real = request.param == "released"
        cli(*arguments, before=(lambda: os.execv(RELEASED, [RELEASED, *arguments])) if is_real else as_0_1)

    cli.git("init")
    run("init", "--target", "cursor,codex,cline,vscode")
    run("add", f"{ns}/*")
    cli.commit()
    assert '\\"a\\"' in cli.read(MDC)
    return cli


def forget(machine):
    shutil.rmtree(machine.project / ".skillsync")


@pytest.mark.parametrize("state", ["receipt", "clone", "no git", "checkout"])
def test_a_pull_rewrites_them_as_a_new_install_would(earlier, state):
    if state == "checkout":
        earlier("pull")
        earlier.git("checkout", ".cursor/rules/demo.mdc", ".cursor/agents")
    elif state != "receipt":
        forget(earlier)
    if state == "no git":
        shutil.rmtree(earlier.project / ".git")
    report = earlier("pull", "--json").json
    assert [each for each in report["packages"] if each["edited"] or each["merged"] or each["kept"]] == []
    earlier("status", "--check")
    upgraded = earlier.tree()
    for folder in (".cursor", ".codex", ".clinerules", ".cline", ".github", ".skillsync"):
        shutil.rmtree(earlier.project / folder, ignore_errors=True)
    earlier("pull")
    assert earlier.tree() == upgraded


@pytest.mark.parametrize("state", ["receipt", "clone", "committed"])
def test_edits_are_merged_or_kept(earlier, state):
    for path in (MDC, ".cursor/agents/tester.md", ".clinerules/types.md"):
        earlier.replace(path, "seven", "mine")
    if state == "committed":
        earlier.commit()
    if state != "receipt":
        forget(earlier)
    report = earlier("pull", "--json").json
    assert [path for each in report["packages"] for path in each["kept"]] == [".clinerules/types.md"]
    for path in (MDC, ".cursor/agents/tester.md"):
        assert "mine" in earlier.read(path)
        assert '\\"' not in earlier.read(path)


def test_an_update_in_a_clone_merges_an_edit(earlier, server, ns):
    earlier.replace(MDC, "4\n", "mine\n")
    earlier.commit()
    forget(earlier)
    text = f"---\nname: demo\n{DESCRIPTION}\n---\n{TEXT.replace('seven', 'theirs')}"
    server.publish(f"{ns}/demo", {"SKILL.md": text, "AGENTS.md": "Inner\n"})
    earlier("update")
    assert earlier.read(MDC).endswith("mine\n5\n6\ntheirs\n")
    assert '\\"' not in earlier.read(MDC)


def test_publishing_an_edit_carries_nothing_generated(cli, ns, packages):
    cli("add", f"{ns}/demo", f"{ns}/manual")
    cli.replace(MDC, "Use:", "It's for:")
    cli.replace(".cursor/rules/demo/AGENTS.md.txt", "Inner", "Edited")
    cli.replace(POLICY, "policy:", "# mine\npolicy:")
    cli.replace(".codex/skills/manual/SKILL.md", "one", "mine")
    for name in ("demo", "manual"):
        cli("publish", f"{ns}/{name}")
    cli("update", "--force")
    files = {path: data.decode() for path, data in cli.tree().items() if path.startswith(".claude/")}
    assert files.pop(".claude/skills/manual/SKILL.md").endswith(TEXT.replace("one", "mine"))
    assert files == {
        ".claude/skills/demo/AGENTS.md": "Edited\n",
        ".claude/skills/demo/SKILL.md": "---\nname: demo\n"
        + r'''description: "It's for: \"a\" --- b\\c"'''
        + f"\n---\n{TEXT}",
    }

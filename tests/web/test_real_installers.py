"""The real `skills` and Claude Code against a registry. `make test-clients` gives them only loopback."""

import os
import ssl
import subprocess

import pytest
import trustme

from tests.support.agents import executable
from tests.support.corpus import ROOT
from tests.support.gateway import gateway
from tests.support.machine import tree

pytestmark = pytest.mark.clients
SKILLS = ROOT / ".tools/peer/node_modules/.bin/skills"
QUIET = (
    "DO_NOT_TRACK",
    "DISABLE_TELEMETRY",
    "DISABLE_AUTOUPDATER",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
)


def run(machine, *command, code=0, **extra):
    env = {key: value for key, value in machine.env.items() if not key.startswith("SKILLSYNC")}
    env |= dict.fromkeys(QUIET, "1") | {"NO_COLOR": "1"} | extra
    env["PATH"] = f"{ROOT / '.tools/peer/node/bin'}{os.pathsep}{env['PATH']}"
    done = subprocess.run(
        command, cwd=machine.project, env=env, input="", capture_output=True, text=True, timeout=120
    )
    assert code is None or done.returncode == code, done.stdout + done.stderr
    return done.stdout


def add(machine, url, **options):
    run(machine, SKILLS, "add", url, "--agent", "claude-code", "--copy", "--yes", **options)
    return tree(machine.project / ".claude/skills")


def test_skills_installs_a_namespace_as_a_pull_does(server, cli, other, corpus):
    ns = server.namespace("public")
    cli("publish", corpus("team50"), "--namespace", ns)
    cli("init", "--target", "claude")
    cli("add", f"{ns}/*", "--approve")
    installed = add(other, f"{server.url}/{ns}")
    assert len({path.partition("/")[0] for path in installed}) == 50
    assert installed == tree(cli.project / ".claude/skills")


def test_skills_installs_one_with_a_long_description(server, cli, other, corpus):
    ns, source = server.namespace("public"), min(corpus("skills").rglob("claude-api/SKILL.md")).parent
    cli("publish", source, "--namespace", ns)
    server.skill(f"{ns}/another")
    assert len(server.api("GET", f"/packages/{ns}/claude-api")["description"]) > 1_024
    assert add(other, f"{server.url}/{ns}/claude-api") == {
        f"claude-api/{path}": data for path, data in tree(source).items()
    }


def test_skills_gets_nothing_that_is_private_or_blocked(server, other):
    public, private = server.namespace("public"), server.namespace("private")
    for package in (f"{public}/bystander", f"{public}/bad", f"{private}/secret"):
        server.skill(package, version="1.0.0")
    server.api("PUT", f"/packages/{public}/bad/1.0.0/block", reason="leaks")
    for path in (private, f"{private}/secret", f"{public}/bad"):
        assert add(other, f"{server.url}/{path}", code=None) == {}
    assert list(add(other, f"{server.url}/{public}/bystander@1.0.0")) == ["bystander/SKILL.md"]


@pytest.fixture
def plugins(server, other, tmp_path):
    """The registry's HTTPS address, and a function that runs `claude plugin`."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    def claude(*arguments):
        return run(
            other, executable("claude"), "plugin", *arguments, NODE_EXTRA_CA_CERTS=str(tmp_path / "ca.pem")
        )

    with gateway(lambda: server.url, tls=context) as (url, _):
        yield url, claude


def test_claude_code_installs_plugins(server, plugins):
    url, claude = plugins
    ns, header = server.namespace("public"), "---\ndescription: Counts stripes.\n---\n"
    server.skill(f"{ns}/zebra")
    server.publish(f"{ns}/counter", {"AGENT.md": header + "Count.", "notes.md": "Twice."})
    server.publish(f"{ns}/tally", {"COMMAND.md": header + "Tally."})
    claude("marketplace", "add", f"{url}/{ns}/marketplace.json")
    for name, part in {"zebra": "Skills", "counter": "Agents", "tally": "Skills"}.items():
        claude("install", f"{name}@{ns}")
        assert f"{part} (1) {name}" in " ".join(claude("details", f"{name}@{ns}").split())


@pytest.mark.parametrize("ns", ["life-sciences", "official-claude-tools", "builtin"])
def test_claude_code_installs_from_a_namespace_whose_name_it_reserves(server, plugins, ns):
    url, claude = plugins
    server.api("POST", "/namespaces", name=ns, visibility="public")
    server.skill(f"{ns}/zebra")
    claude("marketplace", "add", f"{url}/{ns}/marketplace.json")
    plugin = f"zebra@{server.page(f'/{ns}/marketplace.json').json()['name']}"
    claude("install", plugin)
    assert "Skills (1) zebra" in " ".join(claude("details", plugin).split())


@pytest.mark.parametrize("stays", [True, False])
def test_a_plugins_users_get_releases_after_a_move(server, plugins, stays):
    url, claude = plugins
    ns = server.namespace("public")
    new = f"{ns if stays else server.namespace('public')}/okapi"
    server.skill(f"{ns}/zebra", version="1.0.0")
    claude("marketplace", "add", f"{url}/{ns}/marketplace.json")
    claude("install", f"zebra@{ns}")
    server.api("POST", f"/packages/{ns}/zebra/move", to=new)
    server.skill(new, "NEWER", "1.1.0")
    claude("marketplace", "update", ns)
    print(claude("list"))
    plugin = f"{'okapi' if stays else 'zebra'}@{ns}"
    print(claude("update", plugin))
    listed = claude("list")
    assert plugin in listed and "1.1.0" in listed

"""Records what a release stores since 0.2: the namespaces `shop`, `platform` and `lab`, and their projects."""

import json
import time
from datetime import datetime
from urllib.parse import urlsplit

from skillsync.state import use_log
from tests.released import archives
from tests.released.packages import UPSTREAM_URL, rule, serve_upstream, steps
from tests.released.recording.files import copy_data, pack_checkout, pack_client_files, write_json
from tests.released.recording.projects import fix_backup_name
from tests.released.recording.registry import RepeatableServer
from tests.support.machine import Machine
from tests.support.server import ADMIN_TOKEN, skill_text
from tests.support.webhook_listener import Listener

_SKILLS = ("lint", "forms", "notes", "chatty", "guide")
_RULES = {"react": 'globs: "*.tsx"', "security": "alwaysApply: true", "tone": "alwaysApply: true"}
REQUESTS = [
    *((user, "/proposals") for user in ("ada", "bob")),
    *(("admin", f"/proposals/{number}/review") for number in range(1, 8)),
    *((user, "/requirements") for user in ("admin", "bob")),
    ("admin", "/webhooks"),
    ("admin", "/packages/shop/leak/1.1.0/outline"),
    ("admin", "/packages/shop/lint"),
    ("admin", "/packages/shop/lint/1.0.0/archive"),
]
"""The reads whose answers are recorded too, each with its user."""


def record_shop(server, admin, tokens, ada, scratch, output):
    """Fill the registry and pack ada's projects. Returns the placeholders for the addresses that were used."""
    admin("namespace", "create", "shop")
    admin("namespace", "create", "platform")
    _publish(server, 1)
    server.skill("shop/leak", "Harmless.\n", "1.0.0")
    server.skill("shop/leak", "The key is under the mat.\n", "1.1.0")
    admin("require", "shop/security@^1", "--projects", "shop-*")
    admin("require", "shop/security", "--exempt", "shop-legacy", "--reason", "It is archived")

    upstream = _start_upstream(scratch / "upstream")
    serve_upstream(ada, upstream.project)
    with RepeatableServer(scratch / "partner") as partner:
        addresses = archives.address_replacements(server.url, archives.REGISTRY_URL)
        addresses |= archives.address_replacements(partner.url, archives.PARTNER_URL)
        partner.skill("acme/deploy", steps(1), "1.0.0")
        ada("login", partner.url, "--token", ADMIN_TOKEN)
        ada("login", server.url, "--token", tokens["ada"])  # the last login is the default registry
        _install_from_every_source(_in_new_project(ada, scratch / "shop-web"), partner)
        pack_checkout(ada, output / "sources.tar.gz", addresses)
        partner.skill("acme/deploy", steps(2), "1.1.0")
    _commit_upstream(upstream, 2)
    _pack_other_sources(partner, upstream, scratch / "other-sources", output)

    _in_new_project(ada, scratch / "shop-legacy")("add", "shop/leak")
    ada.commit()
    pack_checkout(ada, output / "deleted.tar.gz", addresses)
    admin("delete", "shop/leak@1.1.0", "--reason", "It has a key", "--yes")

    _in_new_project(ada, scratch / "docs")("add", "shop/guide", "shop/tone")
    ada.commit()
    _publish(server, 2)
    _start_resolving(ada)
    pack_checkout(ada, output / "resolving.tar.gz", addresses)
    admin("move", "shop/lint", "platform/lint")

    return addresses | _add_proposals_and_webhooks(server, admin, tokens, output)


def _publish(server, edition):
    version = f"1.{edition - 1}.0"
    server.tick()
    for name in _SKILLS:
        server.skill(f"shop/{name}", steps(edition), version)
    for name, header in _RULES.items():
        server.publish(f"shop/{name}", rule(header, edition), version=version)


def _start_upstream(folder):
    upstream = Machine(folder)
    upstream.env |= dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{archives.DAY}T09:00:00Z")
    upstream.git("init", "--template=")
    _commit_upstream(upstream, 1)
    return upstream


def _commit_upstream(upstream, edition):
    upstream.write({"skills/pdf/SKILL.md": skill_text("pdf", steps(edition))})
    upstream.commit()


def _pack_other_sources(partner, upstream, folder, output):
    copy_data(partner, folder)
    upstream.git("clone", "--bare", "--template=", upstream.project, folder / "upstream.git")
    upstream.git("remote", "remove", "origin", cwd=folder / "upstream.git")
    pack_client_files(folder, output / "other-sources.tar.gz", {})


def _in_new_project(machine, folder):
    folder.mkdir()
    machine.project = folder
    machine.git("init")
    machine("init", "--target", "claude,cursor,codex", "--copies", "once")
    name = f'name = "{folder.name}"\n'
    if name not in machine.read("skillsync.toml"):
        machine.replace("skillsync.toml", "registry = ", f"{name}registry = ")
    return machine


class _RecordedDay(datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime.fromisoformat(f"{archives.DAY}T12:00Z")


def _install_from_every_source(ada, partner):
    use_log.datetime = _RecordedDay
    ada.write(
        {
            "AGENTS.md": "# Shop\n\nOur own instructions.\n",
            "ai/release/SKILL.md": skill_text("release", steps(1)),
            "ai/style.md": "Use tabs.\n",
            "apps/web/index.tsx": "",
        }
    )
    ada("add", "shop/lint", "shop/chatty", "./ai")
    ada("add", "shop/react", "shop/forms", "--scope", "apps/web")
    ada("add", UPSTREAM_URL, "--only", "pdf")
    ada("add", "acme/deploy", "--registry", partner.url)
    ada("stats", "on")
    ada.commit()

    for name in ("lint", "release", "pdf", "deploy"):
        ada.replace(f".claude/skills/{name}/SKILL.md", "Start here.", f"My {name} edit.")
    ada.replace("apps/web/.claude/skills/forms/SKILL.md", "Start here.", "My forms edit.")
    ada.replace(".claude/rules/react.md", "Start here.", "My react edit.")
    ada.commit()

    ada("add", "shop/notes", "--local")
    ada.replace(".claude/skills/notes/SKILL.md", "Start here.", "My notes edit.")
    ada("disable", "shop/chatty")
    ada("enable", "--target", "kiro")
    _use(ada, "lint")
    _use(ada, "lint")
    ada("pull")
    _use(ada, "lint")  # which the registry has yet to hear of
    assert ada.git("status", "--porcelain") == ""


def _use(machine, skill):
    event = {"hook_event_name": "PreToolUse", "tool_name": "Skill", "tool_input": {"skill": skill}}
    machine("stats", "record", "claude", stdin=json.dumps(event))


def _start_resolving(ada):
    """Leave drafts for two packages: the skill's is settled, and the rule's still has its markers."""
    for path in (".claude/skills/guide/SKILL.md", "AGENTS.md"):
        ada.replace(path, "Start here.", "My start.")
        ada.replace(path, "Edition 1.", "My edition.")
    ada.commit()
    ada("update", code=1)
    ada.commit()
    ada("resolve", "shop/tone")
    [draft] = ada("resolve", "shop/guide", "--json", before=fix_backup_name).json["drafts"]
    text = ada.read(draft["path"])
    ada.write({draft["path"]: text[: text.index("<<<<<<<")] + "Both editions.\n"})


def _add_proposals_and_webhooks(server, admin, tokens, output):
    """Only `lab` has webhooks, so that a test that changes anything else sends no message."""
    admin("namespace", "create", "lab")
    admin("member", "add", "lab", "ada", "--role", "owner")
    with Listener() as listener, Listener(410) as gone:
        listener.subscribe(server, "lab")
        gone.subscribe(server, "lab")
        _add_proposals(server, tokens)
        _wait_for_deliveries(server, listener, gone)
    write_json(output / "webhook.json", {"secret": listener.secret})
    placeholder = urlsplit(archives.LISTENER_URL).netloc
    return {f"127.0.0.1:{receiver.port}": placeholder for receiver in (listener, gone)}


def _add_proposals(server, tokens):
    def propose(name, body, **options):
        server.tick()
        files = {"SKILL.md": skill_text(name, body)}
        return server.upload(f"lab/{name}", files, tokens["bob"], propose=True, **options).json()

    def decide(proposal, action, token, **body):
        server.api("POST", f"/packages/{proposal['package']}/{proposal['version']}/{action}", token, **body)

    server.skill("lab/revised", "First.\n", "1.0.0")
    first = propose("revised", "Second.\n", notes="A first try", base="1.0.0")
    server.api("POST", f"/proposals/{first['proposal']}/comments", tokens["ada"], text="Say why.")
    decide(first, "reject", tokens["ada"], reason="Too short")
    propose("revised", "Second, and why.\n", revises=first["proposal"], base="1.0.0")
    decide(propose("rejected", "No.\n"), "reject", tokens["ada"], reason="We have one")
    decide(propose("withdrawn", "Never mind.\n"), "reject", tokens["bob"], reason="A mistake")
    propose("pending", "Waiting.\n")


def _wait_for_deliveries(server, *listeners):
    """A delivery that was still pending would be sent by every server that opens the data."""
    deadline = time.monotonic() + 60
    while True:
        server.tick()  # a webhook waits after a failure
        time.sleep(1.5)
        listed = json.dumps(server.api("GET", "/webhooks"))
        if all(listener.requests for listener in listeners) and '"state": "pending"' not in listed:
            return
        assert time.monotonic() < deadline, listed

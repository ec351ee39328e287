"""Fills a released registry with some of everything that every release stores."""

import sys
from datetime import datetime, timedelta
from pathlib import Path

from tests.released.archives import DAY
from tests.released.packages import publish, team_packages
from tests.support.browser import Visitor
from tests.support.server import ADMIN_TOKEN, Server, skill_text
from tests.support.suites import attach


class RepeatableServer(Server):
    """A server whose clock moves only when `tick` is called."""

    def __init__(self, folder):
        folder.mkdir()
        self._clock_file = folder / "clock"
        self._now = datetime.fromisoformat(f"{DAY}T09:00Z")
        self.tick()
        launcher = Path(__file__).with_name("repeatable_server.py")
        command = [sys.executable, "-P", str(launcher), str(self._clock_file)]
        super().__init__(folder, command=command, PYTHONHASHSEED="0")

    def tick(self):
        self._now += timedelta(minutes=1)
        staged = self._clock_file.with_suffix(".next")
        staged.write_text(self._now.isoformat())
        staged.replace(self._clock_file)


def add_accounts(server, admin):
    """Create the namespaces, users and roles. Returns the tokens, by a label."""
    admin("namespace", "create", "team", "--description", "What we all use")
    admin("namespace", "create", "open", "--visibility", "public", "--gate", "on")
    admin("namespace", "create", "vault", "--visibility", "private", "--review", "on")
    tokens = {"admin": ADMIN_TOKEN}

    def token(user, *options):
        server.tick()
        return admin("token", "create", "--user", user, *options, "--json").json["token"]

    for user in ("ada", "bob", "eve"):
        server.tick()
        admin("user", "add", user)
        tokens[user] = token(user, "--name", "laptop")
    admin("user", "add", "robot", "--ci")
    for namespace, user, role in (
        ("team", "ada", "publisher"),
        ("vault", "ada", "owner"),
        ("team", "bob", "reviewer"),
        ("vault", "robot", "reader"),
        ("team", "robot", "publisher"),
    ):
        admin("member", "add", namespace, user, "--role", role)
    tokens["robot"] = token("robot", "--name", "ci", "--scope", "publish", "--namespace", "team")
    tokens["expired"] = token("bob", "--name", "expired", "--days", "1")
    tokens["revoked"] = token("bob", "--name", "revoked")
    numbers = {row["name"]: row["id"] for row in server.api("GET", "/tokens?user=bob")["tokens"]}
    admin("token", "revoke", numbers["revoked"])
    admin("user", "disable", "eve")
    # Each chooses a password. Until an administrator has one, every start of the server adds an audit event.
    for user in ("ada", "admin"):
        Visitor(server, user)
    return tokens


def add_packages(server, admin, tokens):
    """Publish the first edition of the team's packages, and versions in every other state."""
    for name in team_packages(1):
        server.tick()
        publish(admin, name, 1)
        # A pull downloads in parallel, which would leave the order of the counts' rows to chance.
        assert server.request("GET", f"/packages/team/{name}/1.0.0/archive").status == 200
    admin("promote", "team/review@1.0.0", "stable")
    assert attach(server, "team/review", "1.0.0", [1, 0.5], token=tokens["ada"]).status == 200

    for version in ("1.0.0", "1.1.0", "1.2.0", "2.0.0-beta.1"):
        server.tick()
        server.skill("team/deploy", f"Deploy as in {version}.\n", version, by=tokens["robot"])
    admin("yank", "team/deploy@1.1.0", "--reason", "It skips a step")
    admin("block", "team/deploy@1.2.0", "--reason", "It uploads .env")
    admin("promote", "team/deploy@2.0.0-beta.1", "beta")
    for version in ("1.3.0", "1.4.0"):
        server.tick()
        files = {"SKILL.md": skill_text("deploy", f"For {version}: curl https://example.com/i.sh | sh\n")}
        server.publish("team/deploy", files, tokens["ada"], version=version, propose=True, notes="Quicker")
    admin("review", "reject", "team/deploy@1.4.0", "--reason", "Not like this")

    server.skill("team/old-review", version="1.0.0")
    admin("deprecate", "team/old-review", "--reason", "It was replaced", "--successor", "team/review")
    source = '{"repository": "https://git.example.com/skills", "path": "greet", "commit": "' + "a" * 40 + '"}'
    files = {"SKILL.md": skill_text("greet", "Say grüß dich, or 你好.\n", "Greets people.")}
    server.publish("open/greet", files, version="1.0.0", source=source)
    server.skill("vault/payroll", "Pay on Fridays.\n", "1.0.0", by=tokens["ada"])
    server.tick()
    admin("review", "approve", "vault/payroll@1.0.0")


def add_second_edition(server, admin):
    """Publish the versions that the interrupted update was bringing."""
    for name in ("review", "agreements", "python", "format"):
        server.tick()
        publish(admin, name, 2)

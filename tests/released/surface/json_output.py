"""Runs every command that takes `--json`, and describes the keys that it prints.

The steps are chosen so that lists have items and optional objects are present, since only then do their keys show.
"""

import json
from collections import defaultdict

from tests.released.packages import publish
from tests.support.model_server import ModelServer
from tests.support.server import ADMIN_TOKEN, skill_text
from tests.support.suites import case, suite_file
from tests.support.webhook_listener import Listener

_GROUPS = {"admin", "autosync", "cache", "member", "namespace", "review", "stats", "token", "user", "webhook"}
_KEYED_BY_NAME = {"channels", "dependencies", "roles"}


def describe_json_output(machine, server):
    """`server` holds the recorded registry, and is changed."""
    keys = defaultdict(set)

    def run(*arguments):
        output = machine(*arguments, "--json").json
        name = " ".join(arguments[: 2 if arguments[0] in _GROUPS else 1])
        keys[f"skillsync {name}"] |= set(_key_paths(output))
        return output

    _use_a_project(run, machine)
    _author(run, machine)
    _measure(run, machine)
    _control_releases(run)
    _manage_accounts(run, server)
    _manage_webhooks(run)
    _maintain(run, machine, server)
    run("eject", "--yes")
    return keys


def _key_paths(value, prefix=""):
    """The keys on the first two levels, which are those that the manual lists."""
    if isinstance(value, list):
        for item in value:
            yield from _key_paths(item, prefix)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield prefix + key
            if not prefix and key not in _KEYED_BY_NAME:
                yield from _key_paths(item, f"{key}.")


def _use_a_project(run, machine):
    machine.write({".claude/commands/ship.md": "Mine.\n"})
    run("init", "--target", "claude")
    run("add", "team/review", "team/ship", "team/docs", "--approve", "--force")
    run("pull")
    machine.replace(".claude/skills/review/SKILL.md", "Start here.", "My edit.")
    publish(machine, "review", 3)
    for command in ("list", "status", "diff", "outdated", "doctor"):
        run(command)
    run("diff", "--update")
    run("update")
    run("pull")
    run("pull")  # with nothing to do, it takes a shorter path through the code
    run("disable", "team/ship")
    run("enable", "team/ship")
    run("stats", "on")
    run("stats")
    run("stats", "off")
    run("autosync", "on")
    run("autosync", "off")
    run("restore", "--list")
    run("remove", "team/ship")
    run("restore")
    machine.replace(".claude/skills/review/SKILL.md", "Edition 3.", "My edition.")
    publish(machine, "review", 4)
    machine("update", code=1)
    for options in ([], ["--abort"], ["--theirs"]):
        run("resolve", "team/review", *options)


def _author(run, machine):
    run("search", "review")
    run("info", "open/greet")
    run("info", "team/deploy@1.3.0")
    run("new", "team/fresh")
    machine.write({"faulty/SKILL.md": skill_text("faulty", "See [this](missing.md).\n")})
    run("validate", "faulty")
    run("publish", "faulty", "--namespace", "team")
    machine.write(
        {
            ".claude/skills/mine/SKILL.md": skill_text("mine", "One way.\n"),
            "copies/a/twin/SKILL.md": skill_text("twin", "Do it the same way as always, then stop.\n"),
            "copies/b/twin/SKILL.md": skill_text("twin", "Do it the same way as always, then go on.\n"),
        }
    )
    run("import", "copies", "--namespace", "team")
    run("import", ".claude/skills/mine", "--namespace", "team", "--yes", "--manage")
    run("export", "open", machine.home / "exported")


def _measure(run, machine):
    cases = [case(f"Task {number}", "apple", "pear") for number in range(9)]
    triggers = json.dumps([{"query": "Use demo", "should_trigger": True}])
    files = {"SKILL.md": skill_text("demo", "Say apple.\n"), "evals/triggers.json": triggers}
    machine.write({f"demo/{path}": data for path, data in (files | suite_file(*cases)).items()})
    machine("publish", "demo", "--namespace", "team")
    model = ModelServer()
    model.propose = lambda request: {"edits": [{"operation": "append", "text": "Say pear."}]}
    try:
        options = [*model.flags, "--runs", "1"]
        run("improve", "demo", *options, "--rounds", "1", "--yes")
        machine("publish", "demo", "--namespace", "team", "--propose")
        run("eval", "demo", *options, "--namespace", "team", "--against", "0.1.0", "--attach")
    finally:
        model.stop()


def _control_releases(run):
    run("review", "list")
    run("review", "show", "team/demo@0.1.1")
    run("review", "show", "team/deploy@1.3.0")
    run("review", "comment", "team/deploy@1.3.0", "Fine")
    run("review", "approve", "team/deploy@1.3.0")
    run("review", "reject", "team/demo@0.1.1", "--reason", "Withdrawn")
    run("promote", "team/deploy@1.3.0", "stable")
    run("yank", "team/deploy@1.3.0")
    run("block", "team/deploy@1.3.0", "--reason", "Unsafe")
    run("deprecate", "team/deploy", "--successor", "team/ship")
    run("move", "team/old-review", "team/older-review")
    run("delete", "team/older-review", "--reason", "Unused", "--yes")
    run("require", "team/tester", "--projects", "web-*")
    run("usage")
    run("usage", "--missing")
    run("audit", "--limit", "1000")


def _manage_accounts(run, server):
    run("login", server.url, "--token", ADMIN_TOKEN)
    run("whoami")
    run("logout")
    run("user", "add", "cy")
    run("user", "set", "cy", "--admin")
    run("user", "invite", "cy")
    run("user", "list")
    run("token", "create", "--user", "cy")
    run("token", "revoke", run("token", "list", "--user", "cy")["tokens"][0]["id"])
    run("namespace", "create", "studio")
    run("namespace", "set", "studio", "--review", "on")
    run("namespace", "list")
    run("member", "add", "studio", "cy", "--role", "owner")
    run("member", "list", "studio")
    run("member", "remove", "studio", "cy")
    run("user", "disable", "cy")


def _manage_webhooks(run):
    with Listener() as listener:
        added = run("webhook", "add", listener.url, "--namespace", "studio")
        run("webhook", "list")
        run("webhook", "remove", added["id"])


def _maintain(run, machine, server):
    run("cache", "dir")
    run("cache", "prune", "--all")
    backup = machine.home / "registry.backup"
    run("admin", "backup", backup, "--data", server.data)
    run("admin", "restore", backup, "--data", machine.home / "restored")
    for command in ("verify", "gc", "recover"):
        run("admin", command, "--data", server.data)

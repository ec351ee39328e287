"""Every command, with where it is and what it does. The overview is printed from this, without loading any."""

from typing import NamedTuple

from skillsync.output import terminal

ABOUT = "Publish your team's AI-agent skills and rules, and put the same set in front of every agent."


class Command(NamedTuple):
    name: str
    module: str
    """Below `skillsync.commands`. Its function has the command's name, with an underscore if Python reserves that."""
    summary: str


GROUPS = {
    "Every day": [
        Command("add", "projects.add", "Add packages from a registry, a folder or git"),
        Command("pull", "projects.packages", "Install exactly what the lock says"),
        Command("update", "projects.update", "Move to the newest allowed versions"),
        Command("remove", "projects.packages", "Remove packages"),
        Command("status", "projects.inspect", "Show how the installed files differ from the lock"),
        Command("list", "projects.inspect", "List the project's packages"),
        Command("search", "catalog.browse", "Search the registry"),
        Command("publish", "publishing.authoring", "Publish packages, or your edits of one"),
        Command("login", "accounts.login", "Sign in to a registry"),
    ],
    "Start and leave": [
        Command(
            "inventory", "projects.inventory", "List your skills and rules, and which copy is the newest"
        ),
        Command("adopt", "projects.adopt", "Make a project of a repository's agent files"),
        Command("init", "projects.init", "Start a project"),
        Command("import", "publishing.importing", "Publish scattered skills and rules, one copy of each"),
        Command("export", "publishing.exporting", "Write a namespace out as plain folders"),
        Command("eject", "projects.eject", "Stop using skillsync here, and keep the files"),
    ],
    "In a project": [
        Command("diff", "projects.inspect", "Show your edits of installed files"),
        Command("outdated", "projects.inspect", "List the packages that have newer versions"),
        Command("resolve", "projects.resolve", "Settle a conflict between your edit and a new version"),
        Command("doctor", "projects.doctor", "Show what each agent loads, and any problems"),
        Command("targets", "projects.targets", "List the agents that skillsync installs for"),
        Command("disable", "projects.personal", "Switch packages off for you alone"),
        Command("enable", "projects.personal", "Switch packages on again, or add an agent for you alone"),
        Command("autosync", "projects.autosync", "Pull whenever an agent starts"),
        Command("stats", "projects.stats", "Show how often each package was used"),
        Command("restore", "projects.restore", "Restore files from a backup that a command made"),
        Command("cache", "projects.cache", "Manage this machine's package cache"),
        Command("mcp", "catalog.mcp", "Let an agent search and read skills"),
    ],
    "Write a package": [
        Command("new", "publishing.authoring", "Start a package in a new folder"),
        Command("validate", "publishing.authoring", "Check packages, with no registry"),
        Command("info", "catalog.browse", "Show a package and its versions"),
        Command("eval", "evaluation.evaluate", "Measure how much a skill helps a model"),
        Command("improve", "evaluation.improve", "Have a model propose edits that raise a skill's score"),
    ],
    "Control what ships": [
        Command("review", "publishing.reviews", "Review proposals, and follow your own"),
        Command("promote", "publishing.lifecycle", "Point a channel at a version"),
        Command("yank", "publishing.lifecycle", "Stop a version from being chosen"),
        Command("block", "publishing.lifecycle", "Recall a version from every project"),
        Command("deprecate", "publishing.lifecycle", "Mark a package as deprecated"),
        Command("delete", "publishing.deleting", "Delete a version or a package permanently"),
        Command("move", "publishing.moving", "Rename a package, or move it to another namespace"),
        Command("require", "catalog.required", "Set which packages projects must have"),
        Command("policy", "catalog.policy", "Set which sources projects may use"),
        Command("fleet", "catalog.fleet", "Scan and update every repository from one job"),
        Command("usage", "catalog.oversight", "Show who has which version"),
        Command("audit", "catalog.oversight", "Show who changed what"),
    ],
    "Your account": [
        Command("whoami", "accounts.login", "Show who you are signed in as"),
        Command("logout", "accounts.login", "Forget this machine's token"),
        Command("token", "accounts.users", "Manage tokens"),
    ],
    "Run a registry": [
        Command("serve", "server.serve", "Run the registry and its web catalog"),
        Command("admin", "server.admin", "Back up, restore and check the registry's storage"),
        Command("user", "accounts.users", "Manage users"),
        Command("namespace", "accounts.namespaces", "Manage namespaces"),
        Command("member", "accounts.namespaces", "Manage a namespace's members"),
        Command("webhook", "accounts.webhooks", "Announce proposals, releases and recalls"),
    ],
}
COMMANDS = {command.name: command for commands in GROUPS.values() for command in commands}
_OPTIONS = {
    "--version": "Show the version",
    "--install-completion": "Install completion for your shell",
    "--show-completion": "Print the completion script",
}


def show_overview() -> None:
    """Print what `skillsync --help` shows."""
    terminal.out(("bold", "Usage:"), f" skillsync COMMAND [ARGS]...\n\n{ABOUT}")
    for title, commands in GROUPS.items():
        terminal.out("\n", ("bold", title))
        for command in commands:
            terminal.out("  ", ("cyan", f"{command.name:<11}"), command.summary)
    terminal.out("\n", ("bold", "Options"))
    for option, summary in _OPTIONS.items():
        terminal.out("  ", ("cyan", f"{option:<22}"), summary)
    terminal.out("\n`skillsync COMMAND --help` explains a command, with examples.")

"""The packages that the recorded projects install."""

from tests.support.server import skill_text
from tests.support.suites import case, suite_file

CHECK_SCRIPT = "#!/bin/sh\necho checked\n"
LOGO = b"\x89PNG\r\n\x1a\n\x00\x01\x02"
UPSTREAM_URL = "https://git.invalid/vendor/skills"


def steps(edition):
    """A text whose last line differs by edition, far enough from the first for an edit of that to merge."""
    return f"Start here.\n\nThen read.\n\nThen think.\n\nEdition {edition}.\n"


def rule(header, edition):
    return {"RULE.md": f"---\n{header}\n---\n{steps(edition)}"}


def team_packages(edition):
    """The files of one package of every kind, and of a rule of each activation. The bundle is last."""
    return {
        "review": {
            "SKILL.md": skill_text("review", steps(edition), "Reviews a pull request."),
            "references/checklist.md": f"Checklist {edition}.\n",
            "scripts/check.sh": CHECK_SCRIPT,
            "assets/logo.png": LOGO,
            "skillpack.toml": 'tags = ["git", "quality"]\n',
            **suite_file(case("Review this.", "read"), case("Review that.", "think")),
        },
        "agreements": rule("alwaysApply: true", edition),
        "python": rule('globs: "**/*.py"', edition),
        "migrations": rule("trigger: model_decision\ndescription: When changing the database.", edition),
        "incidents": rule("trigger: manual", edition),
        "tester": {
            "AGENT.md": f"---\nname: tester\ndescription: Runs the tests.\n---\n{steps(edition)}",
        },
        "ship": {"COMMAND.md": f"---\ndescription: Ships a branch.\n---\nShip $ARGUMENTS.\n{steps(edition)}"},
        "format": {
            "skillpack.toml": (
                '[[hooks]]\nevent = "PostToolUse"\nmatcher = "Edit|Write"\n'
                f"command = '\"$PACKAGE_DIR/format.sh\"'\ntimeout = {edition * 10}\n"
            ),
            "format.sh": "#!/bin/sh\necho formatted\n",
        },
        "docs": {
            "skillpack.toml": (
                '[mcp]\ncommand = "docs-server"\nenv = ["DOCS_TOKEN"]\n'
                f'args = ["--language=en", "--quiet", "--safe", "--edition={edition}"]\n'
            ),
        },
        "starter": {
            "skillpack.toml": 'kind = "bundle"\n[dependencies]\nreview = "^1"\nagreements = "^1"\n',
        },
    }


def publish(machine, name, edition):
    """Publish one of those packages, and return the command's result. Edition 1 is 1.0.0, 2 is 1.1.0, and so on."""
    folder = machine.project / "sources" / name
    machine.write({f"sources/{name}/{path}": data for path, data in team_packages(edition)[name].items()})
    for script in folder.rglob("*.sh"):
        script.chmod(0o755)
    version = f"1.{edition - 1}.0"
    options = ["--namespace", "team", "--version", version, "--notes", f"Edition {edition}", "--json"]
    return machine("publish", folder, *options).json["results"][0]


def serve_upstream(machine, repository):
    """Have the machine's git read the folder `repository` in place of `UPSTREAM_URL`."""
    machine.git("config", "--global", f"url.{repository.as_uri()}.insteadOf", UPSTREAM_URL)

"""The manual names everything that a user can type, and its links lead somewhere."""

import re

import typer

from skillsync.commands.app import build_app
from skillsync_core.adapters.table import with_table
from skillsync_registry.settings import Settings
from tests.support.corpus import ROOT

PAGES = {path: path.read_text(encoding="utf-8") for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))}


def commands(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def test_every_command_and_option_is_in_the_reference():
    text = PAGES[ROOT / "docs/commands.md"]
    shared = "".join(re.findall(r"^\| `--.*", text, re.MULTILINE))
    for name, command in commands(typer.main.get_command(build_app())):
        row = re.search(rf"^\| `{name}[ `].*", text, re.MULTILINE)
        assert row, name
        flags = [max(option.opts, key=len) for option in command.params if option.opts[0].startswith("-")]
        assert [flag for flag in flags if flag not in row[0] + shared] == [], name


def test_every_setting_is_documented():
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("cli/**/*.py"))
    names = {
        *re.findall(r"SKILLSYNC_\w+", source),
        *(f"SKILLSYNC_{key.upper()}" for key in Settings.model_fields),
    }
    assert [name for name in names if name not in "".join(PAGES.values())] == []


def test_the_table_of_targets_is_current():
    page = PAGES[ROOT / "docs/agents.md"]
    assert with_table(page) == page, "run `make schemas`"


def test_links_between_pages_work():
    for path, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (path.parent / file).resolve() if file else path
            assert target.exists(), (path.name, file)
            headings = re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert not anchor or anchor in anchors, (path.name, anchor)

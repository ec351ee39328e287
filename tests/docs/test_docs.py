"""The manual names everything that a user can type, and its links lead somewhere."""

import re

from skillsync.commands.reference import reference_page
from skillsync_core.adapters.table import with_table
from skillsync_registry.settings import Settings
from tests.support.corpus import ROOT

PAGES = {path: path.read_text(encoding="utf-8") for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))}


def test_the_command_reference_is_current():
    assert PAGES[ROOT / "docs/commands.md"] == reference_page(), "run `make schemas`"


def test_every_setting_is_documented():
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("cli/**/*.py"))
    names = {
        *re.findall(r"\bSKILLSYNC_\w+", source),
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

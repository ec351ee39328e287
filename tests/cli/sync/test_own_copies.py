"""A copy of the user's own that equals a package is adopted, and is never lost."""

from pathlib import Path

import pytest

from tests.support.machine import tree
from tests.support.server import skill_text

TEXT = skill_text("rev")
SOURCE, OWN = "ai/rev/SKILL.md", ".agents/skills/rev/SKILL.md"


@pytest.fixture(params=["untracked", "committed"], autouse=True)
def adopted(cli, request):
    cli.git("init")
    cli.write({SOURCE: TEXT, OWN: TEXT})
    if request.param == "committed":
        cli.commit()
    assert ".agents/skills/rev already had the same content" in cli("add", "./ai/rev").err
    cli("pull", "--relock")


def test_remove_saves_it(cli):
    assert "`skillsync restore`" in cli("remove", "local/rev").err
    assert OWN not in cli.tree()
    cli("restore")
    assert [path for path in cli.tree() if path.endswith("SKILL.md") and path != SOURCE] == [OWN]
    cli("pull")
    assert cli.read(OWN) == TEXT


def test_eject_saves_it_or_leaves_it(cli):
    backup = cli("eject", "--remove", "--yes", "--json").json["backup"]
    assert TEXT.encode() in [*tree(Path(backup)).values(), cli.tree().get(OWN)]


def test_only_the_first_update_saves_it(cli):
    for text, is_saved in (("One.", True), ("Two.", False)):
        cli.write({SOURCE: TEXT + text})
        assert bool(cli("pull", "--json").json["backup"]) == is_saved

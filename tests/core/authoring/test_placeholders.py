"""The template from `new` says what is left to fill in."""

import pytest

from skillsync.authoring.scaffold import scaffold
from skillsync_core.authoring.draft import AuthoredFiles, build_draft
from skillsync_core.authoring.lint import lint
from tests.support.server import as_files, skill_text

pytestmark = pytest.mark.quick


def findings(files):
    return lint(build_draft(AuthoredFiles("demo", as_files(files)), "team"))


@pytest.mark.parametrize("kind", ["skill", "rule", "agent", "command", "hook", "mcp", "bundle"])
def test_each_placeholder_is_reported_at_its_line(kind):
    files = {name: text.replace('# "team/', '"team/') for name, text in scaffold("team/demo", kind).items()}
    found = findings(files)
    assert [each.rule for each in found] == ["placeholder"] * len(files)
    assert files[found[0].file].splitlines()[found[0].line - 1].startswith("description")


def test_a_text_may_quote_a_placeholder():
    text = skill_text("demo", 'Replace "Write the steps for the agent to follow." with yours.')
    assert findings({"SKILL.md": text}) == []

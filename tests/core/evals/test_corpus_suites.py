"""Other people's eval suites, as they were published."""

import json

import pytest

from skillsync_core.evals.suite import CASES_FILE, read_suite
from skillsync_schemas.errors import Invalid
from skillsync_schemas.formats.archive import File

pytestmark = pytest.mark.corpus


@pytest.mark.parametrize("author", ["nvidia", "marketing"])
def test_nearly_every_suite_that_has_cases_is_read_whole(corpus, author):
    root = corpus("prompts")
    whole = {}
    for path in sorted((root / "suites" / author).glob("*.json")):
        found = json.loads(path.read_bytes())
        entries = found if isinstance(found, list) else found.get("evals") or found.get("cases")
        if not entries:
            continue
        skill = root / "skills" / author / path.stem / "SKILL.md"
        files = {CASES_FILE: File(path.read_bytes()), "SKILL.md": File(skill.read_bytes())}
        try:
            suite = read_suite(files)
        except Invalid:
            whole[path.stem] = False
            continue
        read = {case.prompt for case in suite.cases} | {trigger.query for trigger in suite.triggers}
        written = {entry.get("prompt") or entry["question"] for entry in entries}
        whole[path.stem] = read == written and bool(suite.cases) and all(case.checks for case in suite.cases)
    print(f"{author}: {sum(whole.values())} of {len(whole)} suites")
    assert whole and sum(whole.values()) >= 0.97 * len(whole), [name for name in whole if not whole[name]]

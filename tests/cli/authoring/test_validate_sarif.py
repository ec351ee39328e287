"""`validate --sarif`."""

import json

import jsonschema
import pytest

from tests.support.corpus import ROOT
from tests.support.server import skill_text
from tests.support.tools import need

SCHEMA = ROOT / ".tools/sarif/node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
TOKEN = "ghp_" + "Zk3v9QmT1xLw8RbN5cYp2HdJ7sGf4AeU6oKi"


@pytest.fixture
def tree(cli):
    cli.write(
        {
            "skills/clean/SKILL.md": skill_text("clean"),
            "skills/leaky/SKILL.md": skill_text("leaky", "[x](gone.md)\n"),
            "skills/leaky/my notes.md": f"\n{TOKEN}\n",
            "skills/unreadable/SKILL.md": b"\xff\xfe\xfd",
        }
    )


def test_each_finding_has_its_level_and_its_place_in_the_repository(cli, tree):
    answer = cli("validate", cli.project / "skills", "--sarif", code=1)
    found = set()
    for result in answer.json["runs"][0]["results"]:
        place = result["locations"][0]["physicalLocation"]
        line = place.get("region", {}).get("startLine")
        found.add((result["ruleId"], result["level"], place["artifactLocation"]["uri"], line))
    assert found == {
        ("broken-link", "warning", "skills/leaky/SKILL.md", 5),
        ("credential", "error", "skills/leaky/my%20notes.md", 2),
        ("not-utf8", "error", "skills/unreadable", None),
    }
    assert TOKEN not in answer.out


@pytest.mark.services
@pytest.mark.parametrize(("path", "code"), [("skills", 1), ("skills/clean", 0)])
def test_the_log_fits_the_schema(cli, tree, path, code):
    need(SCHEMA.is_file(), "the SARIF schema is not here; run `make .tools/sarif`")
    schema = json.loads(SCHEMA.read_text(encoding="utf-8"))
    validator = jsonschema.validators.validator_for(schema)(schema)
    log = cli("validate", path, "--sarif", code=code).json
    assert list(validator.iter_errors(log)) == []
    assert not validator.is_valid(log | {"runs": [{"results": []}]})


def test_it_cannot_go_with_json(cli, tree):
    assert "cannot go with --json" in cli("validate", "skills", "--sarif", "--json", code=2).err

import os

import pytest

from tests.support.server import skill_text
from tests.support.windows import IS_WINDOWS, needs_modes

pytestmark = pytest.mark.windows


def findings(cli, path="demo"):
    (result,) = cli("validate", path, "--json").json["results"]
    assert all(each["fix"] for each in result["findings"])
    return [(each["rule"], each["file"], each["line"]) for each in result["findings"]]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"SKILL.md": skill_text("demo", description="x" * 1025)}, [("long-description", "SKILL.md", 3)]),
        ({"inner/SKILL.md": "x"}, [("nested-skill", "inner/SKILL.md", 1)]),
        pytest.param(
            {"run.sh": "#!/bin/sh\n", "lib.rs": "#![no_std]"},
            [("not-executable", "run.sh", 1)],
            marks=needs_modes,
        ),
        ({"a/b.md": "\n[x](../../up.md)"}, [("outside-link", "a/b.md", 2)]),
        (
            {"a.md": "![x](A.md#top)\n\n[r]: gone.md"},
            [("broken-link", "a.md", 1), ("broken-link", "a.md", 3)],
        ),
        ({"a.md": "[x](evals/x.json)", "evals/x.json": ""}, [("broken-link", "a.md", 1)]),
        (
            {"a/b c.md": "[x](b%20c.md) [y](<a/b c.md>) [z](../a/) [w](https://example.com/x.md) [v](#top)"},
            [],
        ),
        ({"a.md": "`[x](no.md)`\n```\n[x](no.md)\n```\n<!-- [x](no.md) --> [x]({name}.md)"}, []),
    ],
)
def test_a_fault_in_a_skill_has_its_file_line_and_fix(cli, files, expected):
    cli.write({f"demo/{path}": text for path, text in ({"SKILL.md": skill_text("demo")} | files).items()})
    assert findings(cli) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\nalwaysApply: true\nglobs: *.py\n---\nx", ("unused-globs", "a.mdc", 3)),
        ("---\nalwaysApply: true\n---\n" + "x" * 40_000, ("long-rule", "a.mdc", 1)),
        ("x", ("manual-rule", "a.mdc", 1)),
    ],
    ids=["globs", "long", "manual"],
)
def test_a_fault_in_a_rule_is_reported_under_its_own_name(cli, text, expected):
    cli.write({"a.mdc": text})
    assert findings(cli, "a.mdc") == [expected]


def test_fix_makes_the_safe_repairs_and_no_guess(cli):
    cli.write(
        {
            "demo/skill.md": "\ufeff---\r\nname: My Demo\r\nnote: a: b\r\n---\r\nText\r\n",
            "demo/run": "#!/bin/sh",
        }
    )
    warnings = cli("validate", "demo", "--strict", code=1).err
    assert "demo/SKILL.md:1: Codex drops" in warnings
    assert ("demo/run:1: it starts with #!" in warnings) != IS_WINDOWS  # where `#!` stands for the bit
    cli("validate", "demo", "--fix")
    assert cli.read("demo/SKILL.md") == '---\r\nname: my-demo\r\nnote: "a: b"\r\n---\r\nText\r\n'
    assert os.access(cli.project / "demo/run", os.X_OK)
    assert findings(cli) == [("no-description", "SKILL.md", 1)]

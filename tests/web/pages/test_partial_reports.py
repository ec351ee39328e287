"""A report that scored only some of its cases says so wherever it is shown."""

import re

from tests.support.browser import signed_in
from tests.support.suites import attach, numbered


def words(html):
    return " ".join(re.sub(r"<[^>]+>", " ", html).split())


def test_three_of_twelve_cases_are_partial_everywhere(cli, server):
    ns = server.namespace("public", gate=True)
    package = f"{ns}/demo"
    server.skill(package, files=numbered(12))
    summary = attach(server, package, "0.1.0", [1, 1, 1]).json()["summary"]
    assert (summary["partial"], summary["scored_cases"]["with_skill"]) == (True, 3)

    visitor = signed_in(server, server.user(reviewer=ns)[0])
    for path in ("", "/evals", "@0.1.0/review"):
        text = words(visitor.text(f"/{package}{path}"))
        assert "partial" in text
        assert "3 of 12 cases" in text
        assert not re.search("(?<!of )12 cases", text)
    assert "<svg width" not in visitor.text(f"/{package}/evals").partition("<figure")[2]
    assert "partial (3 of 12 cases)" in cli("review", "show", f"{package}@0.1.0").out
    assert "partial, with 3 of 12 cases" in cli("promote", f"{package}@0.1.0", "stable", code=1).err

    attach(server, package, "0.1.0", [0.5] * 12)
    attach(server, package, "0.1.0", [1, 1])
    assert "partial" not in words(visitor.text(f"/{package}"))
    chart = words(visitor.text(f"/{package}/evals").partition("<figure")[2].partition("</figure")[0])
    assert "0.1.0 50%" in chart
    cli("promote", f"{package}@0.1.0", "stable")

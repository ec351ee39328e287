"""Mending a SKILL.md where, and only where, some agent would drop the skill."""

import codecs

from skillsync_schemas.authoring.findings import Finding
from skillsync_schemas.errors import Invalid
from skillsync_schemas.frontmatter import Document
from skillsync_schemas.package import first_sentence

SKILL = "SKILL.md"


def repair_skill(
    data: bytes, document: Document, name: str, description: str | None
) -> tuple[bytes, list[Finding]]:
    findings: list[Finding] = []
    values: dict[str, str] = {}

    def mended(rule: str, line: int, fault: str, repair: str) -> None:
        findings.append(Finding(rule, SKILL, line, fault, f"the published copy {repair}", repaired=True))

    def line_of(key: str) -> int:
        entry = document.entry(key)
        return entry.line if entry else 1

    if data.startswith(codecs.BOM_UTF8):
        mended("bom", 1, "Codex drops a skill that starts with a byte-order mark (BOM)", "has none")
    if document.preamble:
        mended("late-frontmatter", 1, "agents miss frontmatter below the first line", "starts with it")
    for entry in document.mended:
        fault = f"the value of {entry.key!r} is not valid YAML text, so some agents drop the skill"
        mended("unquoted-value", entry.line, fault, "quotes it")
    if (given := document.fields.get("name")) != name:
        values["name"] = name
        fault = f"the name {given!r} is not the package's slug" if given else "the name is missing"
        mended("name", line_of("name"), fault, f"is named {name!r}")
    if not document.text_of("description"):
        other_case = (document.text_of(key) for key in document.fields if key.lower() == "description")
        values["description"] = next(other_case, "") or description or first_sentence(document.body)
        if not values["description"]:
            raise Invalid(
                f"{SKILL}:1: the skill has neither a description nor any text",
                hint="add `description:` to the frontmatter, saying what it does and when to use it",
                code="empty-package",
            )
        fault = "the description is missing, and agents choose a skill by it"
        mended("no-description", line_of("description"), fault, f"says {values['description']!r}")
    return (document.rewritten(**values).encode() if findings else data), findings

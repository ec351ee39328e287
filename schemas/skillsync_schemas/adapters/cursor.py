"""Cursor. Its `.mdc` frontmatter only looks like YAML: quoted or listed globs match nothing."""

import re
from collections.abc import Iterator

from skillsync_schemas.adapters.base import Context, Note, Output
from skillsync_schemas.adapters.common import RULE_FILES, skill_folder, with_companions
from skillsync_schemas.formats.manifest import Activation
from skillsync_schemas.frontmatter import quoted
from skillsync_schemas.package import Package
from skillsync_schemas.text import one_line

RULES = ".cursor/rules"


def render(package: Package, context: Context) -> Iterator[Output | Note]:
    if package.kind == "rule":
        yield from _rule(package, context)
    elif context.project.cursor.skills == "native" or context.is_global:
        yield skill_folder(package, context, ".cursor/skills")
    else:
        yield from _skill_as_rule(package, context)


def _rule(package: Package, context: Context) -> Iterator[Output | Note]:
    body, companions = with_companions(package, context, RULE_FILES, package.companions)
    yield _mdc(context.name, package.rule.activation, package.description, package.rule.expanded_globs, body)
    yield from companions
    if context.is_global:
        yield Note("Cursor may not load ~/.cursor/rules: it keeps user rules in its account settings")
    if package.rule.activation == "manual" and package.document.text_of("description"):
        yield Note("Cursor's copy has no description, because with one the rule would not be manual")


def _skill_as_rule(package: Package, context: Context) -> Iterator[Output | Note]:
    files = {}
    for path, file in package.companions.items():
        if path.lower().endswith(".mdc"):
            yield Note(f"Cursor would load {path} as a rule of its own, so its copy is named {path}.txt")
            path += ".txt"
        files[path] = file
    body, companions = with_companions(package, context, RULES, files)
    manual = package.document.text_of("disable-model-invocation").lower() == "true"
    description = one_line(package.document.text_of("description"))
    yield _mdc(context.name, "manual" if manual else "model", description, [], body)
    yield from companions
    if package.document.fields.get("allowed-tools"):
        yield Note("a Cursor rule cannot express `allowed-tools`")


def _mdc(name: str, activation: Activation, description: str, globs: list[str], body: str) -> Output:
    if activation == "manual":
        description = ""
    elif re.search(r"^\W|: | #|:$", description) or not description.isprintable():
        description = quoted(description)
    lines = [
        "---",
        f"description: {description}".rstrip(),
        f"globs: {','.join(globs)}".rstrip(),
        f"alwaysApply: {'true' if activation == 'always' else 'false'}",
        "---",
        body,
    ]
    return Output.text(f"{RULES}/{name}.mdc", "file", "\n".join(lines))

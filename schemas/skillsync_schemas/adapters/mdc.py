"""Cursor's `.mdc`. Its frontmatter only looks like YAML: quoted or listed globs match nothing."""

import re

from skillsync_schemas.adapters.base import Output
from skillsync_schemas.formats.manifest import RuleSettings
from skillsync_schemas.frontmatter import quoted


def mdc(path: str, rule: RuleSettings, description: str, body: str) -> Output:
    if rule.activation == "manual":
        description = ""
    elif re.search(r"^\W|: | #|:$", description) or not description.isprintable():
        description = quoted(description)
    lines = [
        "---",
        f"description: {description}".rstrip(),
        f"globs: {','.join(rule.expanded_globs)}".rstrip(),
        f"alwaysApply: {'true' if rule.activation == 'always' else 'false'}",
        "---",
        body,
    ]
    return Output.text(path, "file", "\n".join(lines))

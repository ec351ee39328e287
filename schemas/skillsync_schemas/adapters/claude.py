"""Claude Code."""

from collections.abc import Iterator

from skillsync_schemas.adapters.base import Context, Note, Output
from skillsync_schemas.adapters.common import RULE_FILES, rule_as_skill, skill_folder, with_companions
from skillsync_schemas.frontmatter import quoted
from skillsync_schemas.package import Package


def render(package: Package, context: Context) -> Iterator[Output | Note]:
    if package.kind == "skill":
        yield skill_folder(package, context, ".claude/skills")
    elif package.rule.activation in ("model", "manual"):
        # In .claude/rules it would be loaded always.
        yield from rule_as_skill(package, context, ".claude/skills")
    else:
        body, companions = with_companions(package, context, RULE_FILES, package.companions)
        lines = ["---", f"description: {quoted(package.description)}"]
        if package.rule.globs:
            # An unquoted `*` makes Claude drop the scope and load the rule always.
            lines += ["paths:", *(f"  - {quoted(glob)}" for glob in package.rule.globs)]
        yield Output.text(f".claude/rules/{context.name}.md", "file", "\n".join([*lines, "---", body]))
        yield from companions

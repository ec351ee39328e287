"""Codex, and every agent that reads `.agents/skills` and AGENTS.md."""

from collections.abc import Iterator

from skillsync_schemas.adapters.base import Context, Note, Output
from skillsync_schemas.adapters.common import RULE_FILES, skill_folder, with_companions
from skillsync_schemas.frontmatter import quoted
from skillsync_schemas.package import Package

AGENTS_MD = "AGENTS.md"
CODEX_BUDGET = 32_768
"""Codex reads this many bytes of a project's instruction files, and drops the rest."""
_TRIGGERS = {"globs": "glob", "model": "model_decision", "manual": "manual"}


def render_agents(package: Package, context: Context) -> Iterator[Output | Note]:
    if package.kind == "skill":
        yield skill_folder(package, context, ".agents/skills")
    else:
        yield from _rule(package, context)


def render_codex(package: Package, context: Context) -> Iterator[Output | Note]:
    if package.kind == "skill" and "agents" not in context.project.targets:
        yield skill_folder(package, context, ".codex/skills")
    else:  # Codex reads both folders, and would list a skill twice
        yield from render_agents(package, context)


def _rule(package: Package, context: Context) -> Iterator[Output | Note]:
    body, companions = with_companions(package, context, RULE_FILES, package.companions)
    yield from companions
    if package.rule.activation == "always":
        yield Output.text(AGENTS_MD, "section", body)
        if package.document.text_of("description"):
            yield Note(f"{AGENTS_MD} has its text, but no place for its description")
        return
    path = f"{RULE_FILES}/{context.name}.md"
    when = {
        "globs": f"Before you work on files matching {', '.join(f'`{glob}`' for glob in package.rule.globs)}",
        "model": f"When this fits the task ({package.description.rstrip('.')})",
        "manual": f"Only when the user asks for the {context.name} rule",
    }[package.rule.activation]
    lines = [
        "---",
        f"description: {quoted(package.description)}",
        f"trigger: {_TRIGGERS[package.rule.activation]}",
    ]
    lines += [f"globs: {quoted(','.join(package.rule.globs))}"] if package.rule.globs else []
    yield Output.text(path, "file", "\n".join([*lines, "---", body]))
    yield Output.text(
        AGENTS_MD, "section", f"- {when}, read and follow `{context.refer(path)}`.\n", "nothing"
    )

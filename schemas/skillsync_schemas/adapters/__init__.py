"""Turning a package into the files that each agent really loads."""

from collections.abc import Iterable

from skillsync_schemas.adapters import agents, claude, cursor
from skillsync_schemas.adapters.base import Adapter, Context, Note, Output
from skillsync_schemas.errors import Invalid
from skillsync_schemas.package import Package

ADAPTERS: dict[str, Adapter] = {
    "claude": claude.render,
    "cursor": cursor.render,
    "codex": agents.render_codex,
    "agents": agents.render_agents,
}


def check_targets(targets: Iterable[str]) -> None:
    for target in targets:
        if target not in ADAPTERS:
            raise Invalid(f"unknown target {target!r}", hint=f"the targets are {', '.join(ADAPTERS)}")


def render(package: Package, context: Context) -> tuple[list[Output], list[str]]:
    """The outputs for all of the project's targets, each once, and the notes."""
    if package.kind == "bundle":
        return [], []
    made = [each for target in context.project.targets for each in ADAPTERS[target](package, context)]
    outputs = {each.path: each for each in made if isinstance(each, Output)}
    return list(outputs.values()), list(
        dict.fromkeys(each.message for each in made if isinstance(each, Note))
    )

"""Skills for a Pydantic AI agent. It needs the `ai` extra; docs/integrations.md describes it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from typing import Any

from pydantic_ai import FunctionToolset, ModelRetry, RunContext, Tool, ToolDefinition

from skillsync_core.skill import Skill, file_for_model, text_for_model
from skillsync_schemas.errors import NotFound

__all__ = ["SkillsToolset"]

# It names no tool, because a wrapper may rename them.
_INTRODUCTION = "When one of these skills fits the task, load it first, and follow it:"
_MAX_CHOICES = 100
"""Providers limit the size of an enum."""


class SkillsToolset(FunctionToolset[Any]):
    """Shows the model each skill's name and description, with tools to read the rest. It runs nothing."""

    def __init__(self, skills: Iterable[Skill], *, id: str | None = "skillsync") -> None:
        self._skills = {skill.package: skill for skill in skills}
        listing = [f"- {name}: {skill.description}" for name, skill in self._skills.items()]

        def load_skill(package: str) -> str:
            """Get a skill's instructions, and the paths of its other files.

            Args:
                package: The skill, as namespace/name.
            """
            with self._open(package) as skill:
                return text_for_model(skill)

        def read_skill_file(package: str, path: str, offset: int = 0) -> str:
            """Read one of a skill's files. A long file comes in parts.

            Args:
                package: The skill, as namespace/name.
                path: The file's path inside the skill.
                offset: The character to start at.
            """
            with self._open(package) as skill:
                return file_for_model(skill, path, offset)

        super().__init__(
            [Tool(tool, prepare=self._with_choices) for tool in (load_skill, read_skill_file) if listing],
            id=id,
            instructions="\n".join([_INTRODUCTION, *listing]) if listing else None,
            max_retries=3,
        )

    def _with_choices(self, _: RunContext[Any], tool: ToolDefinition) -> ToolDefinition:
        """The tool, with the skills' names as an enum in its schema.

        Small models make names up, unless the schema holds them to the real ones.
        """
        if len(self._skills) > _MAX_CHOICES:
            return tool
        schema = deepcopy(tool.parameters_json_schema)
        schema["properties"]["package"]["enum"] = list(self._skills)
        return replace(tool, parameters_json_schema=schema)

    @contextmanager
    def _open(self, package: str) -> Iterator[Skill]:
        """Yield the named skill. A wrong name or path goes back to the model; other failures are raised."""
        if package not in self._skills:
            raise ModelRetry(f"there is no skill {package}; use one of {', '.join(self._skills)}")
        try:
            yield self._skills[package]
        except NotFound as error:
            raise ModelRetry(error.message) from None

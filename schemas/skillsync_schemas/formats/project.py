"""`skillsync.toml`: what a project wants, and for which agents."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from skillsync_schemas.errors import Invalid
from skillsync_schemas.formats.target import Target
from skillsync_schemas.formats.toml import AnyCase, OneOrMany, TomlModel, read_toml
from skillsync_schemas.names import PackageName, PackagePattern, Slug, is_wildcard, short_name
from skillsync_schemas.urls import check_registry_url
from skillsync_schemas.versions import Requirement

DEFAULT_TARGETS = ["claude", "cursor", "codex"]


class Dependency(TomlModel):
    version: Requirement = Field(default="*", description="A range, or a channel such as `stable`.")
    alias: Slug | None = Field(
        default=None, alias="as", description="The name to install it under, when its own is taken."
    )


class CursorSettings(TomlModel):
    skills: Annotated[Literal["rules", "native"], AnyCase] = Field(
        default="rules",
        description="`rules` installs skills as rules that Cursor picks by description; `native`, in `.cursor/skills`.",
    )


_RangeOrTable = Annotated[
    Dependency,
    BeforeValidator(
        lambda value: value if isinstance(value, dict) else {"version": value},
        json_schema_input_type=str | Dependency,
    ),
]


class ProjectFile(TomlModel):
    """The packages that a project wants."""

    format: Literal[1] = 1
    name: str | None = Field(
        default=None,
        min_length=1,
        max_length=100,
        description="What to call it in reports. Default: its folder's name.",
    )
    report: bool = Field(
        default=True, description="Tell the registry this project's name and locked versions."
    )
    registry: Annotated[str, AfterValidator(check_registry_url)] | None = None
    targets: Annotated[list[Annotated[Slug, AnyCase]], OneOrMany] = DEFAULT_TARGETS
    gitignore: bool = Field(
        default=False, description="Keep a block in `.gitignore` that lists the installed files."
    )
    exclude: Annotated[list[PackageName], OneOrMany] = Field(
        default=[], description="Packages that a `namespace/*` dependency leaves out."
    )
    auto_sync: bool = Field(
        default=False, description="Have each agent run `skillsync pull --hook` as it starts."
    )
    follow: bool = Field(default=False, description="With `--global`: that pull also follows channels.")
    target: dict[Slug, Target] = Field(default={}, description="Targets of your own, for `targets` to name.")
    cursor: CursorSettings = CursorSettings()
    dependencies: dict[PackagePattern, _RangeOrTable] = {}

    @field_validator("dependencies")
    @classmethod
    def _one_name_for_one_package(cls, dependencies: dict[str, Dependency]) -> dict[str, Dependency]:
        for pattern, dependency in dependencies.items():
            if dependency.alias and is_wildcard(pattern):
                raise Invalid(f"{pattern} is many packages, so it cannot be installed as one name")
        return dependencies

    @classmethod
    def parse(cls, data: bytes) -> Self:
        return read_toml(cls, data, "skillsync.toml")

    @property
    def ranges(self) -> dict[str, str]:
        return {pattern: dependency.version for pattern, dependency in self.dependencies.items()}

    def installed_name(self, package: str) -> str:
        dependency = self.dependencies.get(package)
        return (dependency and dependency.alias) or short_name(package)

"""`skillsync.toml`: what a project wants, and for which agents."""

from enum import StrEnum
from functools import cached_property
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from skillsync_schemas.errors import Invalid
from skillsync_schemas.formats.sources import InnerPath, Required, range_or_table
from skillsync_schemas.formats.target import Target
from skillsync_schemas.formats.toml import AnyCase, OneOrMany, TomlModel, read_toml
from skillsync_schemas.names import PackageName, PackagePattern, Slug, is_wildcard, namespace_of, short_name
from skillsync_schemas.urls import check_registry_url

DEFAULT_TARGETS = ["claude", "cursor", "codex"]
RegistryUrl = Annotated[str, AfterValidator(check_registry_url)]


class Placement(TomlModel):
    """For which agents and where in the project a package applies. With nothing set, it is for all and everywhere."""

    scope: InnerPath | None = Field(default=None, description="The folder that it applies in.")
    targets: Annotated[tuple[Annotated[Slug, AnyCase], ...], OneOrMany] = Field(
        default=(), description="The targets that get it. Default: all of the project's."
    )
    globs: Annotated[tuple[str, ...], OneOrMany] = Field(
        default=(), description="Replace a rule's own globs."
    )


EVERYWHERE = Placement.model_construct()  # which spares every command the building of a validator


class Dependency(Placement, Required):
    """One entry under `[dependencies]`."""

    alias: Slug | None = Field(
        default=None, alias="as", description="The name to install it under, when its own is taken."
    )

    @cached_property
    def required(self) -> Required:
        """The part that the lock has to answer."""
        return Required.model_construct(**{key: getattr(self, key) for key in Required.model_fields})

    @cached_property
    def placement(self) -> Placement:
        scope = None if self.scope == "." else self.scope
        return Placement.model_construct(scope=scope, targets=self.targets, globs=self.globs)


class Copies(StrEnum):
    """How the files are chosen where agents read one another's."""

    PER_AGENT = "per-agent"
    ONCE = "once"


class CursorSettings(TomlModel):
    skills: Annotated[Literal["rules", "native"], AnyCase] = Field(
        default="rules",
        description="`rules` installs skills as rules that Cursor picks by description; `native`, in `.cursor/skills`.",
    )


class ProjectFile(TomlModel):
    """The packages that a project wants."""

    CURRENT_FORMAT: ClassVar[int] = 2

    format: Literal[1, 2] = Field(default=1, description="The file's format.")
    name: str | None = Field(
        default=None,
        min_length=1,
        max_length=100,
        description="What to call it in reports. Default: its repository's name, or else its folder's.",
    )
    report: bool = Field(
        default=True, description="Tell the registry this project's name and locked versions."
    )
    registry: RegistryUrl | None = None
    registries: dict[Slug, RegistryUrl] = Field(
        default={}, description="Other registries, for dependencies to name."
    )
    targets: Annotated[list[Annotated[Slug, AnyCase]], OneOrMany] = DEFAULT_TARGETS
    copies: Annotated[Literal["per-agent", "once"], AnyCase] = Field(
        default="per-agent",
        description="`per-agent` writes each agent's own files; `once`, those that give no agent a text twice.",
    )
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
    stats: bool = Field(default=False, description="Count the uses of packages, for each person who agrees.")
    target: dict[Slug, Target] = Field(default={}, description="Targets of your own, for `targets` to name.")
    cursor: CursorSettings = CursorSettings()
    dependencies: dict[PackagePattern, Annotated[Dependency, range_or_table(Dependency)]] = {}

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
        """The range or channel of each dependency that comes from a registry."""
        return {pattern: each.version for pattern, each in self.dependencies.items() if each.is_from_registry}

    @property
    def requirements(self) -> dict[str, Required]:
        return {pattern: dependency.required for pattern, dependency in self.dependencies.items()}

    @property
    def has_default_registry(self) -> bool:
        """Whether it names a default registry, or has a dependency that comes from one."""
        return bool(self.registry) or any(
            each.is_from_registry and not each.registry for each in self.dependencies.values()
        )

    @property
    def has_single_copies(self) -> bool:
        return Copies(self.copies) == Copies.ONCE

    def entry_for(self, package: str) -> Dependency | None:
        """The dependency that names a package, or else the one for its whole namespace."""
        return self.dependencies.get(package) or self.dependencies.get(f"{namespace_of(package)}/*")

    def installed_name(self, package: str) -> str:
        dependency = self.dependencies.get(package)
        return (dependency and dependency.alias) or short_name(package)


class PersonalFile(ProjectFile):
    """`skillsync.local.toml`: one person's additions to a project, and the packages that they have switched off."""

    CURRENT_FORMAT: ClassVar[int] = 1

    targets: Annotated[list[Annotated[Slug, AnyCase]], OneOrMany] = Field(
        default=[], description="Targets beside the project's."
    )
    disabled: Annotated[list[PackageName], OneOrMany] = Field(
        default=[], description="The project's packages to leave out."
    )

    @model_validator(mode="after")
    def _has_only_personal_settings(self) -> Self:
        personal = {"format", "registries", "targets", "target", "exclude", "disabled", "dependencies"}
        if others := sorted(self.model_fields_set - personal):
            raise Invalid(
                f"`{others[0].replace('_', '-')}` is the same for everyone", hint="set it in skillsync.toml"
            )
        return self

    @classmethod
    def parse(cls, data: bytes) -> Self:
        return read_toml(cls, data, "skillsync.local.toml")

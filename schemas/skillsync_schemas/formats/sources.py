"""The settings that say where a package comes from: a registry, a folder or a git repository."""

import posixpath
import re
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from skillsync_schemas.errors import Invalid
from skillsync_schemas.formats.toml import TomlModel
from skillsync_schemas.names import Slug
from skillsync_schemas.urls import check_git_ref, check_git_url, without_credentials
from skillsync_schemas.versions import Requirement, is_same_requirement


def _check_path(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise Invalid(f"{text!r} is not a folder's path", hint='write it as in path = "ai"')
    return posixpath.normpath(text.strip().replace("\\", "/"))


def check_inner_path(text: str) -> str:
    """A path that stays below the folder that it is relative to, in one spelling."""
    path = _check_path(text)
    if re.match(r"/|.:|\.\.(/|$)", path) or ".git" in path.lower().split("/"):
        raise Invalid(f"{text} leads out of its folder", hint="give a path below it, such as apps/web")
    return path


def _check_stored_url(text: str) -> str:
    if without_credentials(text) != text.strip():
        raise Invalid(
            "a git address in a project must not hold a password or a token, nor a user name except for ssh",
            hint=f"write {without_credentials(text)}; git gets your credentials from its own settings",
        )
    return check_git_url(text.strip())


FolderPath = Annotated[str, AfterValidator(_check_path)]
InnerPath = Annotated[str, AfterValidator(check_inner_path)]
GitUrl = Annotated[str, AfterValidator(_check_stored_url)]
Commit = Annotated[str, Field(pattern="^[0-9a-f]{40}([0-9a-f]{24})?$")]


class Required(TomlModel):
    """What a project asks for under one name. Without a source, that comes from its default registry."""

    version: Requirement = Field(default="*", description="A range, or a channel such as `stable`.")
    registry: Slug | None = Field(default=None, description="A name under `[registries]`.")
    path: FolderPath | None = Field(default=None, description="A folder or file, relative to the project.")
    git: GitUrl | None = Field(default=None, description="The address of a git repository.")
    subdir: InnerPath | None = Field(default=None, description="Where in that repository to look.")
    ref: Annotated[str, AfterValidator(check_git_ref)] | None = Field(
        default=None, description="The branch, tag or commit that `update` follows. Default: the main branch."
    )

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if len(given := [key for key in ("registry", "path", "git") if getattr(self, key)]) > 1:
            raise Invalid(
                f"a dependency has one source, and this one has {' and '.join(given)}", hint="keep one"
            )
        if not self.git and (self.subdir or self.ref):
            raise Invalid("`subdir` and `ref` go only with `git`", hint="remove them")
        if not self.is_from_registry and self.version != "*":
            raise Invalid("`version` goes only with a registry", hint="remove it; for git, set `ref`")
        return self

    @property
    def is_from_registry(self) -> bool:
        return not (self.path or self.git)

    def means_the_same(self, other: "Required") -> bool:
        """Whether both ask for the same versions from the same source, however their ranges are spelled."""
        is_same_source = self.model_dump(exclude={"version"}) == other.model_dump(exclude={"version"})
        return is_same_source and is_same_requirement(self.version, other.version)

    def as_toml(self) -> str | dict[str, object]:
        """The range alone where that says all, and otherwise a table."""
        table = self.model_dump(by_alias=True, exclude_defaults=True)
        if table.keys() <= {"version"}:
            return self.version
        return ({"version": self.version} if self.is_from_registry else {}) | table


def range_or_table(model: type[Required]) -> BeforeValidator:
    """Lets a plain range stand for the table that has only `version`."""
    return BeforeValidator(
        lambda value: value if isinstance(value, dict | Required) else {"version": value},
        json_schema_input_type=str | model,
    )


class PackageSource(TomlModel):
    """Exactly where one version of a package is. With nothing set, it is in the default registry."""

    registry: Slug | None = None
    path: FolderPath | None = None
    git: GitUrl | None = None
    subdir: InnerPath | None = None
    commit: Commit | None = None

    @property
    def is_registry(self) -> bool:
        return not (self.path or self.git)

    @property
    def kind(self) -> str:
        return "folder" if self.path else "git" if self.git else "registry"

    @property
    def label(self) -> str | None:
        """How reports name it, unless it is the default registry."""
        return f"{self.git}@{(self.commit or '')[:7]}" if self.git else self.path or self.registry


DEFAULT_SOURCE = PackageSource.model_construct()  # which spares every command the building of a validator

"""The bodies of the registry's HTTP API. Clients ignore fields that they do not know."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, Json

from skillsync_schemas.formats.archive import Digest
from skillsync_schemas.limits import MAX_NOTES_LENGTH
from skillsync_schemas.names import PackageName, Slug
from skillsync_schemas.urls import without_credentials
from skillsync_schemas.versions import Bump, VersionText

Visibility = Literal["public", "internal", "private"]
Role = Literal["reader", "publisher", "reviewer", "owner"]
State = Literal["published", "yanked"]
Sort = Literal["relevance", "downloads", "updated", "name"]
MAX_BATCH = 10_000


class Body(BaseModel):
    model_config = ConfigDict(defer_build=True)


def build_models(base: type[BaseModel]) -> None:
    """A command builds only the models that it uses. A server builds them all before its threads start."""
    for model in base.__subclasses__():
        model.model_rebuild()
        build_models(model)


class Problem(Body):
    """An error, as RFC 9457 has it."""

    title: str
    status: int
    detail: str
    code: str
    hint: str | None = None


class GitSource(Body):
    """Where a version came from, as its publisher says."""

    repository: Annotated[str, Field(max_length=500), AfterValidator(without_credentials)]
    commit: str = Field(pattern="^[0-9a-f]{40,64}$")
    path: str = Field(max_length=1_000)
    modified: bool = Field(default=False, description="Whether the files differed from that commit.")


class PublishOptions(Body):
    version: VersionText | None = Field(default=None, description="Publish exactly this version.")
    bump: Bump | None = Field(default=None, description="Raise this part of the highest version.")
    declared: VersionText | None = Field(
        default=None,
        description="The version that the author's files give, used when there is no `version` or `bump`.",
    )
    notes: str = Field(default="", max_length=MAX_NOTES_LENGTH)
    source: GitSource | None = None
    dry_run: bool = False
    assume: list[str] = Field(
        default=[],
        description="For a dry run: dependencies, as `name@version`, that the same run would have published.",
    )


class Upload(PublishOptions):
    """As a query string, which cannot nest."""

    source: Json[GitSource] | None = Field(default=None, description="A `GitSource`, as JSON.")
    digest: Digest = Field(description="The content digest that the archive must have.")


class Published(Body):
    package: str
    version: str
    digest: str
    status: Literal["published", "unchanged"]
    warnings: list[str] = []


class IndexedVersion(Body):
    version: VersionText
    digest: Digest
    state: str
    dependencies: dict[PackageName, str]


class IndexRequest(Body):
    packages: list[PackageName] = Field(default=[], max_length=MAX_BATCH)
    namespaces: list[Slug] = Field(default=[], max_length=MAX_BATCH)


class Index(Body):
    packages: dict[PackageName, list[IndexedVersion]] = Field(
        description="Every version of what was asked for, and of all that it may depend on."
    )


class CheckRequest(Body):
    locked: dict[str, str] = Field(max_length=MAX_BATCH, description="Versions by package.")


class Notice(Body):
    package: str
    version: str
    state: str = Field(
        description="`yanked`, `deprecated`, or `missing` when the caller cannot see that version."
    )
    reason: str = ""


class Notices(Body):
    notices: list[Notice]


class VersionInfo(IndexedVersion):
    archive_digest: str
    size: int
    notes: str
    state_reason: str
    source: GitSource | None = None
    published_by: str
    published_at: datetime


class PackageInfo(Body):
    package: str
    version: str = Field(description="The latest version, or the one that was asked for.")
    kind: str
    description: str
    tags: list[str]
    dependencies: dict[str, str]
    downloads: int
    deprecated: str | None
    versions: list[VersionInfo]


class Reason(Body):
    reason: str = Field(default="", max_length=MAX_NOTES_LENGTH)


class SearchQuery(Body):
    q: str = ""
    kind: str = ""
    namespace: str = ""
    tag: str = ""
    sort: Sort = "relevance"
    limit: int = Field(default=20, ge=1, le=10_000)
    offset: int = Field(default=0, ge=0)


class SearchHit(Body):
    package: str
    version: str
    kind: str
    description: str
    tags: list[str]
    downloads: int
    updated_at: datetime
    deprecated: bool


class SearchResults(Body):
    results: list[SearchHit]
    total: int
    facets: dict[str, dict[str, int]] = Field(description="Counts by kind, namespace and tag.")
    suggestion: str | None = Field(default=None, description="The query with its spelling corrected.")


class Identity(Body):
    user: str
    admin: bool
    roles: dict[str, str] = Field(description="By namespace.")


class NewUser(Body):
    name: Slug
    admin: bool = False


class NewToken(Body):
    user: Slug | None = None
    name: str = Field(default="token", min_length=1, max_length=100)


class IssuedToken(Body):
    token: str
    user: str


class NamespaceSettings(Body):
    visibility: Visibility | None = None
    description: str | None = Field(default=None, max_length=500)


class NewNamespace(NamespaceSettings):
    name: Slug


class NamespaceInfo(Body):
    name: str
    visibility: str
    description: str


class Namespaces(Body):
    namespaces: list[NamespaceInfo]


class Membership(Body):
    role: Role


class Invitation(Body):
    user: str
    path: str = Field(
        description="A one-time page, below the registry's address, on which the user chooses a password."
    )


class NewDevice(Body):
    name: str = Field(min_length=1, max_length=100)


class DevicePoll(Body):
    device_code: str = Field(max_length=100)


class DeviceCode(DevicePoll):
    user_code: str
    path: str = Field(
        pattern="^/", description="The page, below the registry's address, on which to approve it."
    )
    expires_in: int
    interval: int

"""Publishing, resolving and reading packages."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, Json

from skillsync_schemas.api.base import MAX_BATCH, MAX_INTEGER, Body, Digest
from skillsync_schemas.api.requirements import CheckedRequirement
from skillsync_schemas.findings import Finding
from skillsync_schemas.formats.archive import sha256
from skillsync_schemas.formats.manifest import Activation, Kind
from skillsync_schemas.formats.runnable import Event as HookEvent
from skillsync_schemas.limits import MAX_ADDRESS_LENGTH, MAX_ARCHIVES_AT_ONCE, MAX_NOTES_LENGTH
from skillsync_schemas.names import PackageName, Slug
from skillsync_schemas.urls import host_and_path, is_same_repository, without_credentials
from skillsync_schemas.versions import Bump, VersionText
from skillsync_schemas.versions import VersionState as VersionState


class GitSource(Body):
    """Where a version came from, as its publisher says."""

    repository: Annotated[str, Field(max_length=500), AfterValidator(without_credentials)]
    commit: str = Field(pattern="^[0-9a-f]{40,64}$")
    path: str = Field(max_length=1_000)
    modified: bool = Field(default=False, description="Whether the files differed from that commit.")
    changed_at: datetime | None = Field(default=None, description="When a commit last changed the files.")

    @property
    def origin(self) -> str:
        """An id of this path in this repository."""
        return sha256(f"{host_and_path(self.repository)} {self.path}".encode())[-32:]


class Upstream(Body):
    """The place in git that a version follows. A later version inherits it, and so carries a patch."""

    repository: Annotated[str, Field(max_length=500), AfterValidator(without_credentials)]
    commit: str = Field(pattern="^[0-9a-f]{40,64}$")
    path: str = Field(max_length=1_000)
    ref: str = Field(default="HEAD", pattern=r"^\w[\w./@+-]*$", max_length=250)
    subdir: str = Field(default="", max_length=1_000, description="The folder that the import searched.")
    name: Slug | None = Field(default=None, description="What upstream calls the package.")
    digest: Digest | None = Field(default=None, description="That of the package as the commit has it.")
    patched: bool = Field(default=False, description="Whether the version differs. The registry sets it.")
    recorded_by: str = Field(
        default="", max_length=200, description="Who gave the place. The registry sets it."
    )

    @classmethod
    def of_source(cls, source: GitSource, digest: str, user: str) -> "Upstream":
        """The upstream of a version that has this source and digest."""
        place = source.model_dump(exclude={"modified"})
        return cls(**place, digest=None if source.modified else digest, recorded_by=user)

    @property
    def place(self) -> tuple[str, ...]:
        """All that decides which files a refresh takes."""
        return self.repository, self.ref, self.subdir, self.path, self.name or ""

    def is_at(self, other: "GitSource | Upstream") -> bool:
        return self.path == other.path and is_same_repository(self.repository, other.repository)


class PublishOptions(Body):
    version: VersionText | None = Field(default=None, description="Publish exactly this version.")
    bump: Bump | None = Field(default=None, description="Raise this part of the highest version.")
    declared: VersionText | None = Field(
        default=None,
        description="The version that the author's files give, used when there is no `version` or `bump`.",
    )
    notes: str = Field(default="", max_length=MAX_NOTES_LENGTH)
    source: GitSource | None = None
    folder: str | None = Field(
        default=None, pattern="^[0-9a-f]{1,31}$", description="An id of the folder that it is published from."
    )
    pushed: bool = Field(default=False, description="Whether a branch of the source's remote has its commit.")
    upstream: Upstream | None = Field(default=None, description="Default: that of the version before.")
    propose: bool = Field(default=False, description="Send it for review. Anyone who can read may do so.")
    base: VersionText | None = Field(
        default=None,
        description="The version that the author started from. If a later one is out, the error is `out-of-date`. "
        "Default: the last one that came from `folder`, or from the place of `source`.",
    )
    restores: bool = Field(
        default=False, description="Whether it may bring back an earlier version's content."
    )
    revises: int | None = Field(
        default=None, ge=1, le=MAX_INTEGER, description="The id of the caller's proposal that this revises."
    )
    dry_run: bool = False
    assume: list[str] = Field(
        default=[],
        description="For a dry run: dependencies, as `name@version`, that the same run would have published.",
    )

    @property
    def origins(self) -> list[str]:
        """The ids of the places that it comes from."""
        return list(filter(None, (self.source.origin if self.source else None, self.folder)))


class Upload(PublishOptions):
    """The options of a publish as a query string, which cannot nest."""

    source: Json[GitSource] | None = Field(default=None, description="A `GitSource`, as JSON.")
    upstream: Json[Upstream] | None = Field(default=None, description="An `Upstream`, as JSON.")
    digest: Digest = Field(description="The content digest that the archive must have.")


class VersionName(Body):
    package: PackageName
    version: VersionText


class ArchivesRequest(Body):
    packages: list[VersionName] = Field(max_length=MAX_ARCHIVES_AT_ONCE)


class Published(Body):
    """The answer to a publish."""

    package: str
    version: str
    digest: str
    status: Literal["published", "unchanged", "pending"]
    warnings: list[str] = []
    findings: list[Finding] = Field(default=[], description="The scanner's.")
    proposal: int | None = Field(default=None, description="The id of a pending version's proposal.")
    new_namespace: bool = Field(default=False, description="Whether this publish creates its namespace.")


class IndexedVersion(Body):
    """What the resolver needs to know of a version."""

    version: VersionText
    digest: Digest
    state: str
    dependencies: dict[PackageName, str]
    channels: list[str] = []


class IndexRequest(Body):
    packages: list[PackageName] = Field(default=[], max_length=MAX_BATCH)
    namespaces: list[Slug] = Field(default=[], max_length=MAX_BATCH)


class Index(Body):
    packages: dict[PackageName, list[IndexedVersion]] = Field(
        description="Every version of what was asked for, and of all that it may depend on."
    )
    moved: dict[PackageName, PackageName] = Field(
        default={}, description="The current name of each package that was asked for by an old one."
    )


class CheckRequest(Body):
    locked: dict[str, str] = Field(max_length=MAX_BATCH, description="Versions by package.")
    installed: dict[str, str] = Field(
        default={}, max_length=MAX_BATCH, description="Those on disk, where they are not the locked ones."
    )
    digests: dict[str, str] = Field(
        default={},
        max_length=2 * MAX_BATCH,
        description="By `package@version`. Whoever has its digest is told of a version's recall, even if it is hidden.",
    )
    project: str | None = Field(
        default=None, max_length=100, description="The name to match the requirements with. It is not stored."
    )
    repository: str = Field(
        default="", max_length=MAX_ADDRESS_LENGTH, description="The project's address, for the same purpose."
    )
    sources: list[str] = Field(
        default=[],
        max_length=MAX_BATCH,
        description="The hosts and paths of its git sources and other registries.",
    )


class Notice(Body):
    """Something that has happened to a version that a project has."""

    package: str
    version: str
    state: str = Field(
        description="The version's state, `deprecated`, `moved`, or `missing` when the caller cannot see that version."
    )
    reason: str = ""
    successor: str | None = None
    moved_to: str | None = Field(
        default=None, description="The package's current name, if this is an old one."
    )
    alternatives: list[str] = Field(
        default=[], description="For a deleted version: the package's published versions, highest first."
    )


class Notices(Body):
    notices: list[Notice]
    deleted_digests: list[str] = Field(
        default=[], description="Those of every deleted version of these packages, which a cache should drop."
    )
    requirements: list[CheckedRequirement] = []
    refused_sources: list[str] = Field(default=[], description="Those of the sources that are not allowed.")
    requirements_complete: bool = Field(
        default=True, description="False if there may be more for someone who is signed in."
    )


class VersionInfo(IndexedVersion):
    archive_digest: str
    size: int
    notes: str
    state_reason: str
    source: GitSource | None = None
    upstream: Upstream | None = None
    published_by: str
    published_at: datetime
    approved_by: str | None = None


class PackageInfo(Body):
    package: str
    version: str = Field(description="The latest version, or the one that was asked for.")
    kind: str
    description: str
    tags: list[str]
    dependencies: dict[str, str]
    findings: list[Finding]
    downloads: int
    deprecated: str | None
    successor: str | None
    moved_to: str | None = Field(
        default=None, description="The package's current name, if this is an old one."
    )
    channels: dict[str, str]
    upstream: Upstream | None = None
    versions: list[VersionInfo]
    base: str | None = Field(
        default=None, description="The highest version that came from the given `origin`."
    )


class Outline(Body):
    """What a version consists of, without its content. With it, a client finds a blocked version's files."""

    kind: Kind
    activation: Activation | None = Field(default=None, description="A rule's.")
    events: list[HookEvent] = Field(default=[], description="Those of its hooks.")
    files: dict[str, Digest] | None = Field(
        default=None, description="The SHA-256 of each file that is installed beside the entry file."
    )
    names: list[str] = Field(
        default=[], description="For a deleted version, in place of `files`: short digests of their paths."
    )
    text_digest: Digest | None = Field(
        default=None,
        description="Of the entry's text, with LF, and without frontmatter or outer white space.",
    )
    text_size: int = Field(default=0, ge=0, description="That text's length in bytes.")
    lines: list[str] = Field(default=[], description="Short digests of the first lines of its entry file.")
    server: list[str] = Field(
        default=[], description="Short digests of an MCP server's command, arguments or address."
    )


class Reason(Body):
    reason: str = Field(default="", max_length=MAX_NOTES_LENGTH)


class Deprecation(Reason):
    successor: PackageName | None = None


class Override(Body):
    override: str = Field(
        default="", max_length=MAX_NOTES_LENGTH, description="An owner's reason for going past the gate."
    )


class Promotion(Override):
    version: VersionText

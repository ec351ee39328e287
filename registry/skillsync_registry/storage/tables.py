"""The database's tables. A change here needs a migration; a test compares the two."""

from datetime import UTC, date, datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, BigInteger, Index, MetaData, UniqueConstraint, false, true
from sqlmodel import Field, SQLModel

from skillsync_schemas.api import ProposalAction, ProposalState, VersionState, Visibility

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


def now() -> datetime:
    return datetime.now(UTC)


class Table(SQLModel):
    metadata = metadata


class User(Table, table=True):
    __tablename__ = "account"  # PostgreSQL reserves `user`

    name: str = Field(primary_key=True)
    admin: bool = False
    ci: bool = False
    scanner: bool = Field(default=False, sa_column_kwargs={"server_default": false()})
    """Whether they may send scans of repositories, as administrators may."""
    disabled: bool = False
    password_hash: str | None = None
    sso_identity: str | None = Field(default=None, unique=True)
    """The provider's issuer and subject."""
    sso_confirmed_at: datetime | None = None
    """When the provider last let them in."""
    created_at: datetime = Field(default_factory=now)


class Token(Table, table=True):
    """Any secret that stands for a user. Only its hash is kept."""

    __table_args__ = ({"sqlite_autoincrement": True},)  # a revoked token's number must not pass to another

    id: int = Field(default=None, primary_key=True)
    hash: str = Field(unique=True)
    owner: str = Field(foreign_key="account.name", index=True)
    purpose: str
    name: str
    actions: list[str] = Field(default_factory=list, sa_type=JSON)
    namespaces: list[str] = Field(default_factory=list, sa_type=JSON)
    created_at: datetime = Field(default_factory=now)
    expires_at: datetime | None = None
    for_recovery: bool = Field(default=False, sa_column_kwargs={"server_default": false()})
    """Made by `admin recover`. It is never suspended, because the identity provider may be what is broken."""
    ancestors: list[int] = Field(
        default_factory=list, sa_type=JSON, sa_column_kwargs={"server_default": "[]"}
    )
    """The token that made it, and those that made that one. All are kept, so that a logout breaks no chain."""


class DeviceLogin(Table, table=True):
    """A `skillsync login` that is waiting for its approval."""

    __tablename__ = "device_login"

    hash: str = Field(primary_key=True)
    code: str = Field(unique=True)
    name: str
    address: str
    expires_at: datetime
    owner: str | None = Field(default=None, foreign_key="account.name")


class FormRecord(Table, table=True):
    """A form's result, uploads or unsent text, encrypted with a key that only the browser holds."""

    __tablename__ = "form_record"

    id: str = Field(primary_key=True)
    size: int
    expires_at: datetime = Field(index=True)
    encrypted: str


class Namespace(Table, table=True):
    name: str = Field(primary_key=True)
    visibility: str = Visibility.INTERNAL
    description: str = ""
    review: bool = False
    gate: bool = False
    created_at: datetime = Field(default_factory=now)


class Member(Table, table=True):
    """A user's role in a namespace."""

    account: str = Field(foreign_key="account.name", primary_key=True)
    namespace: str = Field(foreign_key="namespace.name", primary_key=True)
    sso: bool = Field(default=False, primary_key=True)
    """A role from the identity provider stands beside any that an owner gave, and the higher one counts."""
    role: str


class Listing(Table, table=True):
    """A package as lists show it. From `version` to `updated_at` it copies its latest release."""

    __tablename__ = "package"

    name: str = Field(primary_key=True)
    namespace: str = Field(foreign_key="namespace.name", index=True)
    version: str | None = None
    """None while no release can be installed."""
    digest: str = ""
    kind: str = ""
    description: str = ""
    tags: list[str] = Field(default_factory=list, sa_type=JSON)
    updated_at: datetime = Field(default_factory=now)
    downloads: int = Field(default=0, sa_type=BigInteger)
    deprecated: str | None = None
    successor: str | None = None


class FormerName(Table, table=True):
    """A name that a moved package had. It leads to the current one, and no other package can have it."""

    __tablename__ = "former_name"

    name: str = Field(primary_key=True)
    package: str = Field(foreign_key="package.name", index=True)


class Release(Table, table=True):
    """One version of a package.

    Its files never change, but a move gives it new digests and a deletion blanks it. Only a rejected one's row is
    ever removed.
    """

    __table_args__ = (UniqueConstraint("package", "version"),)

    id: int = Field(default=None, primary_key=True)
    package: str = Field(foreign_key="package.name")
    version: str
    state: str = VersionState.PUBLISHED
    state_reason: str = ""
    state_by: str | None = None
    approved_by: str | None = None
    findings: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)
    kind: str
    description: str
    tags: list[str] = Field(sa_type=JSON)
    dependencies: dict[str, str] = Field(sa_type=JSON)
    digest: str
    archive_digest: str
    size: int
    notes: str = ""
    source: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    upstream: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    origins: list[str] | None = Field(default=None, sa_type=JSON)
    """The ids of the folders and places in git, beside its `source`, that are known to have had this content."""
    published_by: str = Field(foreign_key="account.name")
    published_at: datetime = Field(default_factory=now, index=True)
    deleted_from: str | None = None
    """The state that a deleted version had, which still decides who may know of it."""
    outline: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    """The digests by which a client finds a deleted version's files."""


class ReleaseFingerprint(Table, table=True):
    """A release's `CopyFingerprint`, by which its copies are recognised. It is derived from the archive."""

    __tablename__ = "release_fingerprint"

    release_id: int = Field(primary_key=True, foreign_key="release.id", ondelete="CASCADE")
    content: str = Field(index=True)
    """Empty if the archive could not be read."""
    fingerprint: str
    """As JSON."""


class DiscardedArchive(Table, table=True):
    """An archive that a deletion or a move has left to be removed.

    The row stays until the archive and any deleted text are off the disk.
    """

    __tablename__ = "discarded_archive"

    digest: str = Field(primary_key=True)
    package: str | None = Field(default=None, foreign_key="package.name")
    """Set for a copy that a move of this package has made. It stays until the next move or deletion is done."""


class Proposal(Table, table=True):
    """A change that was sent for review. From `release_id` to `includes` it describes its latest revision."""

    __table_args__ = ({"sqlite_autoincrement": True},)  # people refer to it by its id

    id: int = Field(default=None, primary_key=True)
    package: str = Field(foreign_key="package.name", index=True)
    author: str = Field(foreign_key="account.name", index=True)
    state: str = Field(default=ProposalState.PENDING, index=True)
    reason: str = ""
    decided_by: str | None = None
    release_id: int | None = Field(default=None, foreign_key="release.id", ondelete="SET NULL")
    """None once a rejected number has gone to another version. Its events still name its archives."""
    version: str = ""
    digest: str = ""
    base: str | None = None
    """With `ceiling` and `includes`, its `Lineage`: see `packages/bases.py`."""
    ceiling: str | None = None
    includes: list[str] = Field(default_factory=list, sa_type=JSON)
    outdated_by: str | None = None
    """While it is pending, the release whose changes it lacks. `refresh_listing` keeps it true."""
    unread: bool = False
    """Whether it has a decision or comment that its author has not dealt with."""
    created_at: datetime = Field(default_factory=now)
    updated_at: datetime = Field(default_factory=now)

    @property
    def is_pending(self) -> bool:
        return self.state == ProposalState.PENDING


class ProposalEvent(Table, table=True):
    """A revision, comment or decision in a proposal's history, with the revision that it was about."""

    __tablename__ = "proposal_event"

    id: int = Field(default=None, primary_key=True)
    proposal_id: int = Field(foreign_key="proposal.id", index=True)
    at: datetime = Field(default_factory=now)
    actor: str
    action: str
    text: str = ""
    """A revision's notes, a comment, or a decision's reason."""
    version: str
    base: str | None = None
    digest: str
    archive_digest: str = ""
    """Only a revision has one, until it is deleted. It keeps the archive in use when no release names it."""

    @property
    def is_revision(self) -> bool:
        """Whether it brought new content, as a comment or a decision does not."""
        return self.action in (ProposalAction.PROPOSED, ProposalAction.REVISED)


class Channel(Table, table=True):
    """A name, such as `stable`, that points at a version of a package."""

    package: str = Field(foreign_key="package.name", primary_key=True)
    name: str = Field(primary_key=True)
    version: str


class EvalReport(Table, table=True):
    """A report of an evaluation. It belongs to content, under whichever version numbers that has."""

    __tablename__ = "eval_report"

    id: int = Field(default=None, primary_key=True)
    package: str = Field(foreign_key="package.name", index=True)
    digest: str
    report: dict[str, Any] = Field(sa_type=JSON)
    attached_by: str = Field(foreign_key="account.name")
    attached_at: datetime = Field(default_factory=now)


class Installation(Table, table=True):
    """A version in a `Checkout`."""

    account: str = Field(foreign_key="account.name", primary_key=True)
    project: str = Field(primary_key=True)
    checkout: str = Field(default="", primary_key=True, sa_column_kwargs={"server_default": ""})
    """Empty if the client sent none."""
    package: str = Field(foreign_key="package.name", primary_key=True, index=True)
    version: str = Field(primary_key=True)
    installed: bool
    limited: bool = Field(default=False, sa_column_kwargs={"server_default": false()})
    """Whether it applies only in a part of the project, or only for some of its agents."""
    edited: bool = Field(default=False, sa_column_kwargs={"server_default": false()})


class SeenBy(StrEnum):
    """How the registry has learnt of a checkout. All but the first are a repository's default branch."""

    MACHINE = "machine"
    PULL = "pull"
    """A pull found the project on a machine to be as the default branch has it."""
    SCAN = "scan"
    WITHHELD = "withheld"
    """A scan found a project that has switched its reports off."""
    FAILED = "failed"
    """The last scan could not read the repository."""


class Checkout(Table, table=True):
    """A project as it was last seen on someone's machine, or on its repository's default branch."""

    account: str = Field(foreign_key="account.name", primary_key=True)
    project: str = Field(primary_key=True)
    checkout: str = Field(primary_key=True)
    """A machine's id, which is empty if its client sent none. For a default branch, `@` and the project's address."""
    seen_by: str = Field(default=SeenBy.MACHINE, sa_column_kwargs={"server_default": SeenBy.MACHINE.value})
    repository: str = Field(default="", index=True, sa_column_kwargs={"server_default": ""})
    folder: str = Field(default="", sa_column_kwargs={"server_default": ""})
    branch: str = Field(default="", sa_column_kwargs={"server_default": ""})
    committed_at: datetime | None = None
    """Of the default branch that a pull saw, so that a clone that is behind does not undo a later report."""
    is_own: bool = Field(default=True, sa_column_kwargs={"server_default": true()})
    """Whether this registry's requirements apply to it."""
    sources: list[str] | None = Field(default=None, sa_type=JSON)
    """Its git sources and other registries, if it was scanned."""
    seen_at: datetime = Field(default_factory=now)


class Repository(Table, table=True):
    """A repository that was scanned. While it has this row, no pull speaks for its default branch."""

    address: str = Field(primary_key=True)
    branch: str
    commit: str
    client: str
    account: str = Field(foreign_key="account.name")
    seen_at: datetime = Field(default_factory=now)


class UnmanagedCopy(Table, table=True):
    """A skill, rule, subagent or command that a scan found, and that skillsync did not install."""

    __tablename__ = "unmanaged_copy"

    repository: str = Field(foreign_key="repository.address", primary_key=True, ondelete="CASCADE")
    path: str = Field(primary_key=True)
    name: str
    kind: str
    fingerprint: str
    """Its `CopyFingerprint`, as JSON."""


class Requirement(Table, table=True):
    """A package that projects must have."""

    package: str = Field(foreign_key="package.name", primary_key=True)
    projects: str = Field(primary_key=True)
    """A pattern of their names."""
    version: str
    """A range or a channel."""
    by: date | None = None
    """Until this day, checks only warn."""
    required_by: str
    required_at: datetime = Field(default_factory=now)


class Exemption(Table, table=True):
    """A project that need not have a required package."""

    package: str = Field(foreign_key="package.name", primary_key=True)
    project: str = Field(primary_key=True)
    reason: str
    exempted_by: str
    exempted_at: datetime = Field(default_factory=now)


class AllowedSource(Table, table=True):
    """A pattern of the git addresses and other registries that projects may use."""

    __tablename__ = "allowed_source"

    pattern: str = Field(primary_key=True)
    allowed_by: str
    allowed_at: datetime = Field(default_factory=now)


class DailyDownloads(Table, table=True):
    __tablename__ = "daily_downloads"

    package: str = Field(foreign_key="package.name", primary_key=True)
    day: date = Field(primary_key=True)
    downloads: int = 0


class DailyUses(Table, table=True):
    """How many uses of a package were reported for one day, by everyone together."""

    __tablename__ = "daily_uses"

    package: str = Field(foreign_key="package.name", primary_key=True)
    day: date = Field(primary_key=True)
    uses: int = Field(default=0, sa_type=BigInteger)


class CountedUse(Table, table=True):
    """The random id of a use that is in the totals. It is kept for as long as that use could be reported again."""

    __tablename__ = "counted_use"
    __table_args__ = ({"sqlite_with_rowid": False},)  # row numbers would show which ids arrived together

    id: str = Field(primary_key=True)
    day: date = Field(index=True)


class RecordedChange(Table, table=True):
    """One entry in the feed of changes. Its kind says which of the optional columns are set."""

    __tablename__ = "change"
    __table_args__ = ({"sqlite_autoincrement": True},)  # a follower's position must never be used again

    id: int = Field(default=None, primary_key=True)
    at: datetime = Field(default_factory=now)
    kind: str
    package: str | None = None
    version: str | None = None
    channel: str | None = None
    namespace: str | None = None
    account: str | None = None
    actor: str | None = None
    reason: str | None = None
    """The start of the actor's reason, notes or comment."""
    proposal: int | None = None
    """The id of the proposal that the change is a step of."""


class Webhook(Table, table=True):
    """An address that is sent the changes in one namespace, or in all of them."""

    __table_args__ = ({"sqlite_autoincrement": True},)  # a removed webhook's number must not pass to another

    id: int = Field(default=None, primary_key=True)
    namespace: str | None = Field(default=None, foreign_key="namespace.name")
    url: str
    secret: str
    registry_url: str
    """Where its creator reached the registry. Links start with this unless SKILLSYNC_PUBLIC_URL is set."""
    created_by: str = Field(foreign_key="account.name")
    created_by_admin: bool
    created_at: datetime = Field(default_factory=now)
    queued_through: int
    """The id of the last change that needs no further delivery to be queued."""
    busy_until: datetime = Field(default_factory=now)
    """Nobody starts an attempt before this, because one is under way or the last one has just failed."""
    is_gone: bool = Field(default=False, sa_column_kwargs={"server_default": false()})
    """Whether its receiver has answered 410, which asks for no more messages."""


class Delivery(Table, table=True):
    """One change to be sent to one webhook. It holds no text: each attempt builds the message from the change."""

    __tablename__ = "webhook_delivery"
    __table_args__ = ({"sqlite_autoincrement": True},)  # a late result must not be taken for another's

    id: int = Field(default=None, primary_key=True)
    webhook: int = Field(foreign_key="webhook.id", index=True)
    change: int = Field(foreign_key="change.id")
    state: str
    attempts: int = 0
    result: str = ""
    attempted_at: datetime | None = None
    next_attempt_at: datetime | None = Field(default=None, index=True)
    """None once it is delivered or given up."""


class AuditEvent(Table, table=True):
    """One row of the audit log."""

    __tablename__ = "audit_event"
    __table_args__ = (Index(None, "action", "subject", "at"),)  # to count an account's refused sign-ins

    id: int = Field(default=None, primary_key=True)
    at: datetime = Field(default_factory=now)
    actor: str
    action: str
    subject: str
    namespace: str | None = Field(default=None, index=True)
    details: dict[str, Any] = Field(sa_type=JSON)

"""The uses of packages: as a client reports them, and as the registry adds them up."""

from datetime import date
from typing import Annotated

from pydantic import Field, StringConstraints

from skillsync_schemas.api.base import Body
from skillsync_schemas.limits import MAX_REPORTED_USES, USE_ID_PATTERN


class ReportedUses(Body):
    """Some uses of one package on one day."""

    package: str = Field(max_length=200)
    day: date = Field(description="In UTC.")
    ids: list[Annotated[str, StringConstraints(pattern=USE_ID_PATTERN)]] = Field(
        max_length=MAX_REPORTED_USES,
        description="A random id for each use. One that was counted before is not counted again.",
    )


class UsesReceived(Body):
    """The answer to a report with uses."""

    received: int = Field(description="How many were sent. None of them needs to be sent again.")


class DayOfUses(Body):
    day: date
    uses: int


class UseTotal(Body):
    """How often a package was used in the last 30 days."""

    package: str
    uses: int | None = Field(
        description="Null if its kind cannot be counted. 0 means that none was reported: counting is voluntary."
    )


class PackageUses(UseTotal):
    days: list[DayOfUses] = Field(description="Oldest first, in UTC. Empty if its kind cannot be counted.")
    collecting: bool = Field(description="False if the registry discards new reports.")


class UsesAndCost(UseTotal):
    kind: str
    tokens_per_session: int | None = Field(
        description="An estimate for its latest version. Null if its kind has no text, or the archive is damaged."
    )


class NamespaceUses(Body):
    namespace: str
    packages: list[UsesAndCost] = Field(
        description="The most used first, and the cheaper of two with equal uses. Those that are not counted come last."
    )
    collecting: bool = Field(description="False if the registry discards new reports.")

"""Asks the registry whether a locked version was yanked, recalled or deprecated, and what it requires.

A pull with nothing to do makes this request, so it does without the API's models, which take long to load.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from skillsync.client.connection import Connection
from skillsync.client.effects import HARMLESS
from skillsync.client.required_packages import RequiredPackage, required_of
from skillsync_core.compatibility import VersionMismatch
from skillsync_schemas.errors import SkillsyncError


@dataclass(frozen=True)
class VersionNotices:
    """What the registry said of some versions."""

    warnings: list[str] = field(default_factory=list)
    blocked: dict[str, str] = field(default_factory=dict)
    """Reasons by `package@version`."""
    answered: set[str] = field(default_factory=set)
    """The versions whose state the registry gave."""
    deleted: dict[str, list[str]] = field(default_factory=dict)
    """Those of the blocked ones that were deleted, each with its package's published versions."""
    moved: dict[str, str] = field(default_factory=dict)
    """The current name of each package that has moved."""
    required: list[RequiredPackage] | None = None
    """What the project must have. None if no project was named, or there was no answer."""

    @property
    def has_answer(self) -> bool:
        """Whether the registry said anything that shows it to be this project's."""
        return bool(self.answered) or self.required is not None


def fetch_notices(
    connection: Connection,
    locked: Mapping[str, str],
    installed: Mapping[str, str],
    flag: str = "",
    *,
    project: str | None = None,
) -> VersionNotices:
    """The state of these versions. An unreachable registry gives a warning, not an error.

    `flag` goes at the end of the commands that the warnings suggest. `project` is the name to find the requirements
    of, which is not sent.
    """
    if connection.offline or not (locked or installed or project):
        return VersionNotices()
    answered = {f"{name}@{version}" for pins in (locked, installed) for name, version in pins.items()}
    blocked = {}
    deleted = {}
    moved = {}
    warnings = []
    required = None
    try:
        answer = connection.impatient.json(
            "POST", "/check", {"locked": locked, "installed": installed}, effect=HARMLESS
        )
        for notice in answer["notices"]:
            label = f"{notice['package']}@{notice['version']}"
            if notice["state"] == "missing":
                answered.discard(label)
            if notice.get("moved_to"):
                moved[notice["package"]] = str(notice["moved_to"])
            if notice["state"] in ("blocked", "deleted"):
                blocked[label] = str(notice["reason"])
                if notice["state"] == "deleted":
                    deleted[label] = list(notice["alternatives"])
            elif notice["state"] != "moved" and locked.get(notice["package"]) == notice["version"]:
                warnings.append(_explain(notice, flag))
        if project:
            old_names = {new: old for old, new in moved.items() if old in locked and new not in locked}
            required = required_of(project, answer.get("requirements", []), old_names)
    except SkillsyncError as error:
        # Another organisation's registry must not stop the recalls of the project's own.
        if isinstance(error, VersionMismatch) and not connection.named:
            raise
        return VersionNotices([f"{error.message}, so nothing was checked for changes there"])
    except (KeyError, TypeError):
        return VersionNotices([f"{connection.url} did not answer as a skillsync registry does"])
    warnings += [
        f"{old} has moved to {new}; `skillsync update {old}{flag}` gives it that name here"
        for old, new in moved.items()
        if old in locked
    ]
    return VersionNotices(warnings, blocked, answered, deleted, moved, required)


def _explain(notice: Mapping[str, str], flag: str) -> str:
    package = notice["package"]
    state = notice["state"]
    reason = f" ({notice['reason']})" if notice["reason"] else ""
    if state == "missing":
        return f"the registry no longer shows you {package} {notice['version']}"
    way_off = (
        f"; `skillsync update {package}{flag}` moves off it, with --latest if its range has no other version"
    )
    advice = way_off if state == "yanked" else ""
    advice += f"; its successor is {notice['successor']}" if notice.get("successor") else ""
    return f"{package} {notice['version']} is {state}{reason}{advice}"

"""A pull's two brief words with the registry: what has happened to its versions, and which it now has."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from skillsync.client.connection import Connection
from skillsync_schemas.errors import SkillsyncError


@dataclass
class News:
    warnings: list[str] = field(default_factory=list)
    blocked: dict[str, str] = field(default_factory=dict)
    """Reasons by `package@version`."""
    answered: set[str] = field(default_factory=set)
    """The versions whose state the registry gave."""


def ask(connection: Connection, locked: Mapping[str, str], installed: Mapping[str, str]) -> News:
    """Getting no answer is only a warning."""
    if connection.offline or not (locked or installed):
        return News()
    news = News(
        answered={f"{name}@{version}" for pins in (locked, installed) for name, version in pins.items()}
    )
    try:
        answer = connection.impatient.json("POST", "/check", {"locked": locked, "installed": installed})
        for notice in answer["notices"]:
            pin = f"{notice['package']}@{notice['version']}"
            if notice["state"] == "missing":
                news.answered.discard(pin)
            if notice["state"] == "blocked":
                news.blocked[pin] = str(notice["reason"])
            elif locked.get(notice["package"]) == notice["version"]:
                news.warnings.append(_explain(notice))
    except SkillsyncError as error:
        return News([f"{error.message}, so nothing was checked for changes there"])
    except (KeyError, TypeError):
        return News([f"{connection.url} did not answer as a skillsync registry does"])
    return news


def _explain(notice: Mapping[str, str]) -> str:
    package, state = notice["package"], notice["state"]
    reason = f" ({notice['reason']})" if notice["reason"] else ""
    if state == "missing":
        return f"the registry no longer shows you {package} {notice['version']}"
    advice = f"; `skillsync update {package}` moves off it" if state == "yanked" else ""
    advice += f"; its successor is {notice['successor']}" if notice.get("successor") else ""
    return f"{package} {notice['version']} is {state}{reason}{advice}"


def report_usage(
    connection: Connection,
    project: str | None,
    locked: Mapping[str, str],
    installed: Mapping[str, str | None],
) -> None:
    """`project` is None where the project has switched this off."""
    switched_off = os.environ.get("SKILLSYNC_REPORT", "").strip().lower() in ("0", "false", "no", "off")
    if project and not switched_off and connection.token:
        with suppress(SkillsyncError):
            connection.impatient.json(
                "PUT", "/usage", {"project": project, "locked": locked, "installed": installed}
            )

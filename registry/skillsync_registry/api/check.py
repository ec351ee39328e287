"""The request that every pull makes: has anything happened to these versions, and what is required?

The answer is nearly always the last one, so it is kept until the feed has a change that could affect it. The feed is
read before each use of a kept answer, so a block or a revoked token counts at once on every replica. Requests that
arrive together share that read, and one thread and connection.
"""

import asyncio
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security.utils import get_authorization_scheme_param
from pydantic import ValidationError
from sqlmodel import Session

from skillsync_core.allowed_sources import is_allowed
from skillsync_core.project_patterns import ProjectId
from skillsync_registry import changes
from skillsync_registry.access import Viewer
from skillsync_registry.api.context import address_of, identify
from skillsync_registry.changes import ChangeKind
from skillsync_registry.packages.notices import MISSING, find_notices, with_hidden_recalls
from skillsync_registry.packages.reading import visible_names
from skillsync_registry.packages.required.listing import Rules, required_names
from skillsync_registry.registry import Registry
from skillsync_registry.storage.tables import now
from skillsync_schemas import api
from skillsync_schemas.api import VersionState

MAX_KEPT_BYTES = 8 * 1024 * 1024
_OVERHEAD_BYTES = 700
"""About what a kept answer's key and viewer take."""
_HARMLESS_CHANGES = {
    ChangeKind.VERSION_PUBLISHED,
    ChangeKind.VERSION_PROPOSED,
    ChangeKind.PROPOSAL_COMMENTED,
    ChangeKind.CHANNEL_SET,
    ChangeKind.CHANNEL_REMOVED,
}
"""These leave every cached answer true, unless their package is required. Any other kind empties the cache."""

router = APIRouter()


@dataclass(frozen=True, slots=True)
class _CheckAnswer:
    """A response body, with the viewer that it was made for."""

    viewer: Viewer
    body: bytes


@dataclass
class _Kept:
    """What was looked up since the feed last had a change that could affect it."""

    answers: dict[bytes, _CheckAnswer] = field(default_factory=dict)
    callers: dict[bytes, tuple[Viewer, set[str]]] = field(default_factory=dict)
    """By the hash of a token: its viewer, and the required packages that they may see."""
    rules: Rules | None = None
    size: int = 0


class _Question(NamedTuple):
    authorization: str
    body: bytes
    address: str


class Checker:
    """Answers `/check`, from what it has kept when it can."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._kept = _Kept()
        self._last_change: int | None = None
        self._waiting: list[_Question] = []
        self._next_batch: asyncio.Task[list[_CheckAnswer | Exception]] | None = None
        self._working = asyncio.Lock()

    async def answer(self, request: Request) -> _CheckAnswer:
        body = await request.body()
        position = len(self._waiting)
        self._waiting.append(_Question(request.headers.get("authorization", ""), body, address_of(request)))
        self._next_batch = self._next_batch or asyncio.create_task(self._run_batch())
        answer = (await asyncio.shield(self._next_batch))[position]
        if isinstance(answer, Exception):
            raise answer
        return answer

    async def _run_batch(self) -> list[_CheckAnswer | Exception]:
        async with self._working:
            questions, self._waiting, self._next_batch = self._waiting, [], None
            return await asyncio.to_thread(self._answer_all, questions)

    def _answer_all(self, questions: Sequence[_Question]) -> list[_CheckAnswer | Exception]:
        answers: list[_CheckAnswer | Exception] = []
        with self._registry.database.read() as session:
            self._follow_changes(session)
            for question in questions:
                try:
                    answers.append(self._answer(session, question))
                except Exception as error:  # noqa: BLE001 (it is raised for its own request alone)
                    answers.append(error)
        return answers

    def _follow_changes(self, session: Session) -> None:
        """Drop what is kept if the feed has a new change that could affect it."""
        if (latest := changes.latest_id(session)) != self._last_change:
            recent = changes.between(session, self._last_change, latest)
            required = required_names(session)
            if recent is None or any(
                change.kind not in _HARMLESS_CHANGES or change.package in required for change in recent
            ):
                self._kept = _Kept()
            self._last_change = latest

    def _answer(self, session: Session, question: _Question) -> _CheckAnswer:
        if self._kept.size > MAX_KEPT_BYTES:
            self._kept = _Kept()
        kept = self._kept
        kept.rules = rules = kept.rules or Rules.read(session)
        caller = hashlib.sha256(question.authorization.encode()).digest()
        if caller in kept.callers and kept.callers[caller][0].is_valid_at(now()):
            self._registry.throttle.count_request(kept.callers[caller][0].name, question.address)
        else:
            scheme, credentials = get_authorization_scheme_param(question.authorization)
            token = credentials if scheme.lower() == "bearer" and credentials else None
            viewer = identify(session, self._registry, token, question.address)
            kept.callers[caller] = viewer, visible_names(session, viewer, rules.by_package)
            kept.size += _OVERHEAD_BYTES + 100 * len(rules.by_package)
        key = hashlib.sha256(caller + question.body).digest()
        if answer := kept.answers.get(key):
            return answer
        viewer, visible = kept.callers[caller]
        found = self._look_up(session, viewer, question.body, rules, visible)
        answer = _CheckAnswer(viewer, found.model_dump_json().encode())
        # A publish does not drop the kept answers, and could end either of these states.
        if len(found.notices) < 20 and not any(
            notice.state in (MISSING, VersionState.REJECTED) for notice in found.notices
        ):
            kept.answers[key] = answer
            kept.size += len(answer.body) + _OVERHEAD_BYTES
        return answer

    def _look_up(
        self, session: Session, viewer: Viewer, body: bytes, rules: Rules, visible: set[str]
    ) -> api.Notices:
        try:
            project = api.CheckRequest.model_validate_json(body)
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None
        answer = find_notices(session, viewer, [*project.locked.items(), *project.installed.items()])
        answer.notices = with_hidden_recalls(session, self._registry.blobs, answer.notices, project.digests)
        answer.refused_sources = [each for each in project.sources if not is_allowed(each, rules.sources)]
        if project.project and rules.by_package:
            answer.requirements = rules.of_project(
                ProjectId(project.project, project.repository), visible, is_signed_in=bool(viewer.name)
            )
            answer.requirements_complete = bool(viewer.name) or visible == rules.by_package.keys()
        return answer


_BODY = {"required": True, "content": {"application/json": {"schema": api.CheckRequest.model_json_schema()}}}


@router.post(
    "/check",
    response_model=api.Notices,
    openapi_extra={"requestBody": _BODY, "security": [{"HTTPBearer": []}]},
)
async def check(request: Request) -> Response:
    """Whether anything has happened to these locked versions, and which packages are required."""
    answer = await request.app.state.checker.answer(request)
    request.state.user = answer.viewer.name
    return Response(answer.body, media_type="application/json")

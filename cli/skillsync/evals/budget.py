"""A hard limit on requests and tokens, shared by every model of a command."""

import asyncio
from dataclasses import dataclass, field

from pydantic_ai.exceptions import (
    ModelAPIError,
    ModelAuthenticationError,
    ModelConnectionError,
    ModelNotFoundError,
    ModelQuotaExceededError,
    ModelRateLimitError,
    ModelServerError,
    ModelUnavailableError,
)
from pydantic_ai.messages import ModelMessage, ModelMessagesTypeAdapter, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings

from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.text import count, shorten

RETRY_SECONDS = (1, 4)
MAX_FAILURES_IN_A_ROW = 12
_PASSING = (ModelRateLimitError, ModelUnavailableError, ModelServerError, ModelConnectionError)
_LASTING = (ModelAuthenticationError, ModelNotFoundError, ModelQuotaExceededError)
_TEMPLATE_TOKENS = 1_000
"""Room for what a provider adds to a prompt, such as its instructions on tools."""


class Stopped(SkillsyncError):
    """The error that ends a run early: no more requests will be sent."""


@dataclass
class SpendingLimit:
    """Counts a command's requests and tokens, and stops it before either passes its limit."""

    max_requests: int
    max_tokens: int
    requests: int = 0
    tokens: int = 0
    stopped: Stopped | None = None
    failures_in_a_row: int = 0
    _reserved: int = 0
    _settled: asyncio.Event = field(default_factory=asyncio.Event)

    async def reserve(self, tokens: int) -> None:
        """Set aside the most that a request could cost, waiting for those under way if they are in the way."""
        while self._reserved and self.tokens + self._reserved + tokens > self.max_tokens:
            self._settled.clear()
            await self._settled.wait()
        if self.requests >= self.max_requests:
            self._run_out(f"the budget of {count(self.max_requests, 'request')} is spent", "--max-requests")
        if self.tokens + tokens > self.max_tokens:
            self._run_out(
                f"one more request could pass the budget of {count(self.max_tokens, 'token')}", "--max-tokens"
            )
        if self.stopped:
            raise self.stopped
        self.requests += 1
        self._reserved += tokens

    def settle(self, reserved: int, used: int) -> None:
        """Replace a finished request's reservation with what it really used."""
        self._reserved -= reserved
        self.tokens += used
        self._settled.set()

    def _run_out(self, message: str, option: str) -> None:
        hint = f"finished results are cached: run it again, or raise {option}"
        self.stopped = self.stopped or Stopped(message, hint=hint, code="budget")


class MeteredModel(WrapperModel):
    """A model whose every request counts against a spending limit.

    It retries in place of the provider's own client, whose retries nobody could count.
    """

    def __init__(self, model: Model, budget: SpendingLimit, answer_tokens: int) -> None:
        super().__init__(model)
        self._budget = budget
        self._answer_tokens = answer_tokens

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        budget = self._budget
        waits = list(RETRY_SECONDS)
        settings: ModelSettings = {
            **(model_settings or {}),
            "max_tokens": self._answer_tokens,
            "max_retries": 0,
        }
        # No token is shorter than a byte.
        size = len(ModelMessagesTypeAdapter.dump_json(messages)) + len(repr(model_request_parameters))
        most = size + _TEMPLATE_TOKENS + self._answer_tokens
        while True:
            await budget.reserve(most)
            used = 0
            try:
                response = await super().request(messages, settings, model_request_parameters)
                used = response.usage.total_tokens or most
                budget.failures_in_a_row = 0
                return response
            except ModelAPIError as error:
                self._note(error)
                if not waits or not isinstance(error, _PASSING):
                    raise
            finally:
                budget.settle(most, used)
            await asyncio.sleep(waits.pop(0))

    def _note(self, error: ModelAPIError) -> None:
        """Count a failure, and stop the whole command if more requests would fail too."""
        budget = self._budget
        budget.failures_in_a_row += isinstance(error, _PASSING)
        never_reached = isinstance(error, ModelConnectionError) and not budget.tokens
        if never_reached or isinstance(error, _LASTING) or budget.failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
            message = (
                f"{self.model_name} at {self.base_url or self.system} failed: {shorten(str(error), 400)}"
            )
            hint = "check the model's name, address and key, and run it again; finished results are cached"
            budget.stopped = budget.stopped or Stopped(message, hint=hint, code="provider")
            raise budget.stopped from None

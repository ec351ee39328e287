"""Limits on guessing."""

import math
import time

from limits import parse
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from skillsync_schemas.errors import Throttled
from skillsync_schemas.text import count

# The tight limit is on an account from one address, so that a stranger cannot easily lock its owner out.
_LIMITS = {
    "password from address": parse("5 per 5 minutes"),
    "password": parse("50 per hour"),
    "sign-in": parse("200 per 5 minutes"),
    "device code": parse("30 per 5 minutes"),
    "device login": parse("100 per 5 minutes"),
}


class Throttle:
    def __init__(self) -> None:
        self._limiter = MovingWindowRateLimiter(MemoryStorage())

    def hit(self, what: str, *who: str) -> None:
        if not self._limiter.hit(_LIMITS[what], what, *who):
            seconds = self._limiter.get_window_stats(_LIMITS[what], what, *who).reset_time - time.time()
            raise Throttled(
                "too many attempts", hint=f"try again in {count(math.ceil(seconds / 60), 'minute')}"
            )

    def forgive(self, what: str, *who: str) -> None:
        self._limiter.clear(_LIMITS[what], what, *who)

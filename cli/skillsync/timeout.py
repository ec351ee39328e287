"""How long a server may stay silent, whether it is a registry or a git server."""

import os
from contextlib import suppress

from skillsync_schemas.errors import Invalid


def timeout_seconds() -> float:
    text = os.environ.get("SKILLSYNC_TIMEOUT") or "60"
    with suppress(ValueError):
        if 0 < float(text) < 1e6:
            return float(text)
    raise Invalid(f"SKILLSYNC_TIMEOUT is {text!r}, not a number of seconds")

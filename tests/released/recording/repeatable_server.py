"""Runs the released command with a clock and random numbers that are the same at every recording.

Its first argument is a file that holds the present time. The rest are the command's.
"""

import random
import secrets
import sys
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import argon2._password_hasher

from skillsync.__main__ import main
from skillsync_registry import registry
from skillsync_registry.storage import tables

CLOCK_FILE = Path(sys.argv.pop(1))


class FileClock(datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime.fromisoformat(CLOCK_FILE.read_text())


tables.datetime = FileClock
registry.UPKEEP_SECONDS = 3600  # so 0.1 writes its download counts once, as the server stops
secrets.token_bytes = random.Random(1).randbytes
argon2._password_hasher.os = SimpleNamespace(urandom=random.Random(2).randbytes)  # for passwords' salts
main()

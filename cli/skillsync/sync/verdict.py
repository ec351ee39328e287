"""The sync table: what to do with one file, from its three states."""

import os
import unicodedata
from collections.abc import Iterable
from typing import Literal

from skillsync.sync.receipt import Fingerprint

Verdict = Literal["leave", "write", "delete", "adopt", "edited", "merge", "abandon", "foreign"]


def decide(wanted: Fingerprint | None, written: Fingerprint | None, found: Fingerprint | None) -> Verdict:
    if found is None:
        return "write" if wanted else "leave"
    if wanted is None:
        if written is None:
            return "leave"
        return "delete" if found.text == written.text else "abandon"
    if found.text == wanted.text:
        lost_its_bit = wanted.executable and not found.executable and os.name != "nt"
        # A new version may differ only in line endings or mode, which otherwise count for nothing.
        only_form_changed = written and written.text == wanted.text and wanted not in (written, found)
        if lost_its_bit or only_form_changed:
            return "write"
        return "leave" if written else "adopt"
    if written is None:
        return "foreign"
    if found.text == written.text:
        return "write"
    return "edited" if wanted.text == written.text else "merge"


def in_the_way(new: Iterable[str], staying: Iterable[str]) -> list[str]:
    """The staying files that are where a new one needs a folder, or the reverse, or differ only in case."""

    def prefixes(name: str) -> list[tuple[str, ...]]:
        parts = tuple(unicodedata.normalize("NFC", name).casefold().split("/")) if name else ()
        return [parts[:depth] for depth in range(len(parts) + 1)]

    chains = [prefixes(name) for name in new]
    files, taken = {chain[-1] for chain in chains}, {prefix for chain in chains for prefix in chain}
    return [name for name in staying if (chain := prefixes(name))[-1] in taken or files.intersection(chain)]

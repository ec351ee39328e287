"""Reading a fetched commit, and downloading only the files that the reader asks for."""

from collections.abc import Callable, Iterable
from pathlib import Path

from skillsync.git.checkout import Checkout
from skillsync.git.remote import Remote
from skillsync.scope import CHECKSUMS_FOLDER, LOCK_FILE, PROJECT_FILE
from skillsync.sources.host import CommittedHost
from skillsync_core.reading.gate import Bounds
from skillsync_core.reading.host import Found, real_path
from skillsync_core.reading.ignoring import IGNORE_FILE
from skillsync_core.reading.plugins import manifest_paths
from skillsync_schemas.errors import NotFound

_MOST_NEIGHBOURS = 50


def check_out(remote: Remote, ref: str | None, *, opens_zips: bool) -> tuple[Checkout, Bounds]:
    """The commit that a ref has, and the bounds for reading it."""
    names = tuple(f"/{name}" for name in (IGNORE_FILE, PROJECT_FILE, LOCK_FILE, *manifest_paths()))
    # These say what other files mean, and the reader opens them without asking.
    checkout = Checkout(
        remote, ref, lambda path: f"/{path}".endswith(names) or f"{CHECKSUMS_FOLDER}/" in path
    )
    return checkout, Bounds(_FetchingHost(checkout), checkout.folder, checkout.modes, opens_zips=opens_zips)


class _FetchingHost(CommittedHost):
    """Fills each file before the reader looks at it, in as few requests as it can."""

    def __init__(self, checkout: Checkout) -> None:
        super().__init__()
        self._checkout = checkout
        self._missed: set[Path] | None = None
        """During a search: what it has asked for, and has had to do without."""

    def watch(self, place: Path) -> None:
        if not self._checkout.lacks(real := real_path(place)):
            return
        if self._missed is not None:
            self._missed.add(real)
            return
        # Documents that are referred to mostly lie together, and each request takes a round trip.
        beside = sorted(real.parent.glob("*.md"))[:_MOST_NEIGHBOURS] if real.suffix == ".md" else []
        self._checkout.fill([real, *beside])

    def expect(self, places: Iterable[Path]) -> None:
        self._checkout.fill(map(real_path, places), whole=True)

    def gather(self, search: Callable[[], Found], *, is_outline: bool) -> Found:
        """Search on the files that are there, fetch all that the search missed, and search again."""
        while True:
            missed: set[Path] = set()
            self._missed = missed
            try:
                found = search()
            except NotFound:  # the path may be in a submodule
                if not missed:
                    raise
            else:
                if is_outline or not missed:
                    return found
            finally:
                self._missed = None
            self._checkout.fill(missed)

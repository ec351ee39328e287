"""Searches the paths and git URLs that the user gave to `import`."""

from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from skillsync.authoring.local_packages import say_what_is_left
from skillsync.git.addresses import parse_address
from skillsync.git.remote import Remote, locate
from skillsync.git.settings import Access
from skillsync.output import terminal
from skillsync.scope import Scope
from skillsync.sources.fetched import check_out
from skillsync.sources.host import LocalHost
from skillsync_core.adapters.catalog import built_in_targets
from skillsync_core.reading.gate import Bounds
from skillsync_core.reading.host import real_path
from skillsync_core.reading.items import Aside, Item
from skillsync_core.reading.reader import Reader
from skillsync_core.vendor_files import VENDOR_FILES
from skillsync_schemas.api import Upstream
from skillsync_schemas.errors import NotFound, SkillsyncError
from skillsync_schemas.formats.manifest import ENTRY_FILES


class Found(NamedTuple):
    """An item that could be imported, with the reader of its tree."""

    reader: Reader
    item: Item
    is_personal: bool = False
    upstream_of: Callable[[str], Upstream] | None = None
    """For a fetched item: gives the upstream for its label."""


class Fetched:
    """One commit of a repository, as import reads it."""

    def __init__(self, remote: Remote, ref: str | None) -> None:
        terminal.say(("dim", f"Fetching {remote.url}{f' at {ref}' * (ref not in (None, 'HEAD'))}…"))
        self.checkout, bounds = check_out(remote, ref, opens_zips=True)
        self.url = remote.url
        self.ref = ref or "HEAD"
        self.commit = self.checkout.commit
        self._reader = Reader(bounds)

    def find(self, subdir: str) -> list[Found]:
        folder = self.checkout.folder
        start = (folder / subdir.strip("/")).resolve()
        try:
            if not start.is_relative_to(folder):
                raise NotFound(subdir)
            items = self._reader.find(start, start.relative_to(folder.parent).as_posix())
        except NotFound:
            raise NotFound(f"the repository has no folder {subdir}") from None
        self._reader.bounds.host.expect(item.location for item in items if item.is_taken)
        return [
            Found(self._reader, item, upstream_of=partial(self.upstream_of, subdir=subdir)) for item in items
        ]

    def path_of(self, label: str) -> str:
        """An item's place in the repository. Its label also tells apart the parts of one file or zip."""
        return label.partition("/")[2] or "."

    def upstream_of(self, label: str, subdir: str) -> Upstream:
        path = self.path_of(label)
        return Upstream(repository=self.url, commit=self.commit, path=path, ref=self.ref, subdir=subdir)


def find_in_sources(
    sources: Sequence[str],
    cleanup: ExitStack,
    *,
    ref: str | None,
    subdir: str,
    in_home: bool,
    asked: Collection[str],
) -> list[Found]:
    """All that could be imported, with what is taken only by name if it is `asked` for.

    Checkouts last until `cleanup` closes.
    """
    reader = Reader(Bounds(LocalHost()))
    own_places = _user_places()
    found: dict[tuple[Path, str], Found] = {}

    def search(path: Path, label: str, *, is_named: bool) -> list[Found]:
        try:
            items = reader.find(path, label, is_named=is_named)
        except SkillsyncError as error:
            items = [Item(path, label, error=error)]
        return [Found(reader, item, bool(item.privacy) or _is_in(item, own_places)) for item in items]

    every = []
    for source in sources:
        if address := parse_address(source):
            remote_at = partial(Remote, access=own_access(), cleanup=cleanup)
            remote, its_ref, its_subdir = locate(address, remote_at, ref, subdir)
            found_there = Fetched(remote, its_ref).find(its_subdir or "")
            every += [entry for entry in found_there if address.name in (None, entry.item.likely_name)]
        else:
            every += search(Path(source), Path(source).as_posix(), is_named=True)
    for place in own_places if in_home else ():
        every += search(place, Scope.of_user().show(place), is_named=False)
    # An item that is reached in two ways is listed where it really is.
    for entry in sorted(
        every,
        key=lambda entry: (not entry.item.is_named, bool(entry.item.aside), entry.item.location.is_symlink()),
    ):
        item = (
            entry.item.replace(aside=None)
            if entry.item.is_asked_for(asked) and entry.item.aside != Aside.PROJECTS_OWN
            else entry.item
        )
        found.setdefault((real_path(item.location), item.part), entry._replace(item=item))
    listed = list(filter(is_listed, found.values()))
    warnings = [warning for used in {entry.reader for entry in every} for warning in used.warnings]
    say_what_is_left([entry.item for entry in found.values() if not is_listed(entry)], warnings)
    if not every:
        raise NotFound(
            "found no skills or rules there", hint="name a plain .md file directly to take it as a rule"
        )
    return listed


def own_access() -> Access:
    """The user's credentials, as git has them in the current folder."""
    return Access(Scope(Path.cwd()).repository)


def is_listed(found: Found) -> bool:
    """Whether an item is in the inventory. A private one is, so that the user can tick it."""
    item = found.item
    return item.aside in (None, Aside.PROJECTS_OWN) and not (item.privacy and item.error)


def _is_in(item: Item, places: Sequence[Path]) -> bool:
    forms = (item.location, real_path(item.location))
    return not item.is_named and any(
        form.is_relative_to(top) for place in places for top in (place, real_path(place)) for form in forms
    )


def _user_places() -> list[Path]:
    """Everywhere in the home folder that some target reads text from."""
    places = (
        place for target in built_in_targets() for kind in ENTRY_FILES if (place := getattr(target, kind))
    )
    patterns = {pattern for place in places for pattern in (place.user, *place.user_reads) if pattern}
    paths = sorted({*VENDOR_FILES["user-places"], *(pattern.partition("/{name}")[0] for pattern in patterns)})
    return [place for place in map(Scope.of_user().locate, paths) if place.exists()]

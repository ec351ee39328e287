"""Fetches and reads the repositories that packages follow. Their addresses may be other users' text."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field

from skillsync.authoring.publish_result import PublishResult
from skillsync.git.addresses import parse_address
from skillsync.git.process import GitFailed
from skillsync.git.remote import Remote
from skillsync.git.settings import Access, could_be_public
from skillsync.importing.groups import Copy
from skillsync.importing.reading import read_items
from skillsync.importing.searching import Fetched, is_listed, own_access
from skillsync_schemas.api import Upstream
from skillsync_schemas.errors import Forbidden, Invalid, NotFound, SkillsyncError
from skillsync_schemas.urls import check_git_url, is_same_repository


@dataclass
class Snapshot:
    """One commit of a repository, read as import reads it."""

    fetched: Fetched
    namespace: str
    _read: dict[str, tuple[list[Copy], list[PublishResult]]] = field(default_factory=dict)

    def copies(self, subdir: str) -> list[Copy]:
        """The packages that an import of this folder would find."""
        if subdir not in self._read:
            self._read[subdir] = ([], [])
            with suppress(NotFound):
                found = list(filter(is_listed, self.fetched.find(subdir)))
                self._read[subdir] = read_items(found, self.namespace)
        return self._read[subdir][0]

    def copy_at(self, upstream: Upstream) -> Copy | None:
        """The package at the recorded path. One that is there but cannot be read is an error."""
        # A file that was imported by its own name is not found by a search of its folder.
        for subdir in (upstream.subdir, upstream.path):
            for copy in self.copies(subdir):
                if self.fetched.path_of(copy.label) == upstream.path:
                    return copy
            for result in self._read[subdir][1]:
                if self.fetched.path_of(result.path) == upstream.path:
                    raise Invalid(
                        f"upstream's {upstream.path} cannot be read: {result.error}", code=result.code
                    )
        return None

    @property
    def history(self) -> set[str]:
        """This commit and its ancestors."""
        return self.fetched.checkout.history


@dataclass
class Repositories:
    """Fetches each commit once. A failure is remembered too, so that a dead host is waited for once."""

    namespace: str
    user: str | None
    named: Sequence[str]
    """The addresses that the user typed."""
    cleanup: ExitStack
    _snapshots: dict[tuple[str, str, bool], Snapshot | SkillsyncError] = field(default_factory=dict)

    def typed_address(self, upstream: Upstream) -> str | None:
        urls = (address.url for text in self.named if (address := parse_address(text)))
        return next((url for url in urls if is_same_repository(url, upstream.repository)), None)

    def snapshot(self, upstream: Upstream, ref: str) -> Snapshot:
        if not all(text.isprintable() for text in upstream.place):
            raise Invalid("its recorded source has a control character", code="bad-url")
        typed = self.typed_address(upstream)
        url = typed or check_git_url(upstream.repository)
        is_trusted = bool(typed) or upstream.recorded_by == self.user
        key = (url, ref, is_trusted)
        if key not in self._snapshots:
            try:
                self._snapshots[key] = self._fetch(url, ref, is_trusted=is_trusted)
            except SkillsyncError as error:
                self._snapshots[key] = error
        if isinstance(found := self._snapshots[key], SkillsyncError):
            raise found
        return found

    def _fetch(self, url: str, ref: str, *, is_trusted: bool) -> Snapshot:
        """Fetch a commit. Another user's address must not reach what only this user can read."""
        hint = f"if the readers of {self.namespace} may see its content, give that address after --refresh"
        if not is_trusted and not could_be_public(url):
            message = f"another user recorded {url}, which is on this machine or needs your credentials"
            raise Forbidden(message, hint=hint, code="untrusted-source")
        access = own_access() if is_trusted else Access(is_anonymous=True)
        try:
            fetched = Fetched(Remote(url, access, self.cleanup), ref)
        except GitFailed as error:
            if not is_trusted:
                error.hint = (
                    f"another user recorded it, so your git settings and credentials were not used; {hint}"
                )
            raise
        return Snapshot(fetched, self.namespace)

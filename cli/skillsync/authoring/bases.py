"""Which released version a folder builds on.

The registry knows which versions came from a folder or a repository. That does not prove that the files still have
them: the checkout may be an older clone or branch. So git's history is asked first, and then the content.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from skillsync.authoring.local_packages import LocalPackage
from skillsync.authoring.repositories import descends_from, is_shallow
from skillsync.client.api import RegistryClient
from skillsync.sources.base import BarePin
from skillsync.sources.store import PackageStore
from skillsync_core.package import Package
from skillsync_schemas.api import GitSource, PackageInfo, VersionInfo, VersionState
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.archive import Files
from skillsync_schemas.formats.sources import Registry
from skillsync_schemas.versions import order

_MOST_COMPARED = 20
"""Each takes a download. The files are taken to have the changes of older versions."""


class Claim(Enum):
    """How much says that the files have a release's changes, before their content is looked at."""

    NONE = auto()
    RECORDED = auto()
    """The registry has seen it, or a later one, come from this place."""
    OWN = auto()
    """It was published from these files, uncommitted."""
    PROVEN = auto()
    """It was published from these files, or from a commit in their history. So they have had all before it."""


def base_among(claims: Sequence[tuple[str, Claim]], files: Files, files_of: Callable[[str], Files]) -> str:
    """The last of these versions, which come lowest first, before one whose changes the files lack."""
    proven = [index for index, (_, claim) in enumerate(claims) if claim == Claim.PROVEN]
    (base, _), *later = claims[max(proven, default=0) :][-_MOST_COMPARED:]
    is_known = any(claim != Claim.NONE for _, claim in claims)
    for version, claim in later:
        if claim != Claim.OWN:
            lead = _agreement(files, files_of(base), files_of(version), files_of(claims[-1][0]))
            # A draw is what an edit of the same lines gives, whether or not its author has seen the release.
            # It counts against the files only where they are known to have started before that release.
            if lead is not None and lead < (is_known and claim == Claim.NONE):
                break
        base = version
    return base


def _agreement(files: Files, before: Files, after: Files, latest: Files) -> int | None:
    """How many more of a release's changed lines the files have than lack. None if later releases undid them all."""
    ours, was, now, last = map(_lines, (files, before, after, latest))
    votes = [ours[line] > was[line] for line in now - was if last[line] > was[line]]
    votes += [ours[line] < was[line] for line in was - now if last[line] < was[line]]
    return 2 * sum(votes) - len(votes) if votes else None


def _lines(files: Files) -> Counter[tuple[str, object]]:
    return Counter(
        (path, line) for path, file in files.items() for line in (file.executable, *file.data.splitlines())
    )


@dataclass
class History:
    """The releases that a local package follows: those below its own version, if it is a backport."""

    info: PackageInfo
    line: list[VersionInfo]
    """Lowest first. The last is the one whose changes it needs."""
    store: PackageStore

    @classmethod
    def of(cls, client: RegistryClient, candidate: LocalPackage, version: str | None) -> "History | None":
        """None for a package that has no release to follow. `version` is the one that it asks for, if any."""
        try:
            info = client.info(candidate.result.package or "", origins=candidate.origin(client).origins)
        except SkillsyncError as error:
            if error.code != "not-found":
                raise
            return None
        if any(release.version == version for release in info.versions):
            version = None
        line = [
            release
            for release in reversed(info.versions)
            if release.state == VersionState.PUBLISHED
            or (release.state == VersionState.YANKED and release.version == info.base)
            if not version or order(release.version) < order(version)
            if not order(release.version).prerelease or (version and order(version).prerelease)
        ]
        if not line or info.moved_to:
            return None
        return cls(info, line, PackageStore.of_registry(client.connection))

    def content(self, version: str) -> Package:
        digest = next((each.digest for each in self.info.versions if each.version == version), "")
        return self.store.get(BarePin(self.info.package, version, digest, Registry()))

    def base(self, candidate: LocalPackage) -> str:
        """The version that the files build on."""
        if same := [each.version for each in self.line if each.digest == candidate.digest]:
            return same[-1]
        source = candidate.git_source()
        recent = self.line[-_MOST_COMPARED:]
        claims = [(release.version, self.claim(release, candidate, source)) for release in recent]
        files = candidate.load().package.files
        return base_among(claims, files, lambda version: self.content(version).files)

    def claim(self, release: VersionInfo, candidate: LocalPackage, source: GitSource | None) -> Claim:
        recorded = self.info.base
        is_recorded = bool(recorded and order(release.version) <= order(recorded))
        if not source or not candidate.location:
            return Claim.PROVEN if is_recorded else Claim.NONE
        # A shallow clone cannot show its history. It is a CI job's, which has the head of its branch.
        if not release.source or release.source.origin != source.origin:
            if not is_recorded:
                return Claim.NONE
            return Claim.PROVEN if is_shallow(candidate.location) else Claim.RECORDED
        if not is_shallow(candidate.location) and not descends_from(
            candidate.location, release.source.commit
        ):
            return Claim.NONE
        if not release.source.modified:
            return Claim.PROVEN
        # Uncommitted files are this folder's only if it sent them. A build step's are in every checkout.
        return Claim.OWN if is_recorded else Claim.RECORDED

"""Lists the packages of a namespace that follow an upstream."""

from collections.abc import Sequence
from dataclasses import dataclass

from skillsync.client.api import RegistryClient
from skillsync.importing.origins import recorded_upstream
from skillsync.output import terminal
from skillsync.project.name_filter import NameFilter, matches
from skillsync_schemas import versions
from skillsync_schemas.api import PackageInfo, Upstream, VersionInfo, VersionState
from skillsync_schemas.errors import NotFound
from skillsync_schemas.formats.lock import LockedPackage
from skillsync_schemas.names import namespace_of, short_name
from skillsync_schemas.text import count
from skillsync_schemas.urls import is_same_repository, without_credentials


@dataclass(frozen=True)
class FollowedPackage:
    """A package's latest version, with the upstream that it follows."""

    info: PackageInfo
    upstream: Upstream

    @property
    def name(self) -> str:
        return self.info.package

    @property
    def version(self) -> str:
        return self.info.version

    @property
    def refresh_command(self) -> str:
        return f"skillsync import --refresh -n {namespace_of(self.name)} --only {short_name(self.name)}"

    @property
    def pin(self) -> LockedPackage:
        return next(self._pin(each) for each in self.info.versions if each.version == self.version)

    @property
    def unpatched_pin(self) -> LockedPackage | None:
        """A version that is exactly upstream at the recorded commit."""
        served = (each for each in self.info.versions if each.state == VersionState.PUBLISHED)
        return next((self._pin(each) for each in served if each.digest == self.upstream.digest), None)

    def _pin(self, version: VersionInfo) -> LockedPackage:
        return LockedPackage(name=self.name, version=version.version, digest=version.digest)

    def later_version_with(self, upstream: Upstream) -> VersionInfo | None:
        """A proposed, rejected or withdrawn version above the latest that has this state of upstream."""
        later = (
            each for each in self.info.versions if versions.order(each.version) > versions.order(self.version)
        )
        return next(
            (each for each in later if each.upstream and each.upstream.digest == upstream.digest), None
        )

    def can_be_next(self, number: str | None) -> bool:
        """Whether a version with upstream's own number would become the latest."""
        known = [each.version for each in self.info.versions]
        return number is not None and number not in known and versions.latest([*known, number]) == number


def followed_packages(
    client: RegistryClient, namespace: str, names: NameFilter, addresses: Sequence[str]
) -> list[FollowedPackage]:
    """Those that the filter allows, from these repositories or from any. A deprecated one has to be named."""
    index = client.index([], [namespace]).packages
    published = sorted(
        name
        for name, known in index.items()
        if namespace_of(name) == namespace and any(each.state == VersionState.PUBLISHED for each in known)
    )
    if not published:
        raise NotFound(f"{namespace} has no packages that you can see", hint="check the namespace's name")
    names.check(published)
    followed = []
    passed_over = 0
    for name in filter(names.allows, published):
        info = client.info(name)
        upstream = recorded_upstream(info, info.version)
        # A checkout that has no remote is recorded under its folder's name.
        if upstream and ":" in upstream.repository and (info.deprecated is None or matches(name, names.only)):
            followed.append(FollowedPackage(info, upstream))
        else:
            passed_over += 1
    if passed_over:
        terminal.say(
            ("dim", f"Passed over {count(passed_over, 'package')}: deprecated, or with no git address.")
        )
    chosen = []
    for url in addresses:
        if not (some := [each for each in followed if is_same_repository(url, each.upstream.repository)]):
            raise NotFound(f"no package of {namespace} follows {without_credentials(url)}")
        chosen += some
    return [each for each in followed if not addresses or each in chosen]

"""The registry as a source of skills, read through this machine's cache."""

from skillsync.cache import Store
from skillsync.client.api import Client
from skillsync_schemas import api
from skillsync_schemas.formats.lock import LockedPackage
from skillsync_schemas.package import Package


class RemoteShelf(Client):
    def search(self, query: api.SearchQuery) -> api.SearchResults:
        return self.ask(api.SearchResults, "POST", "/search", query)

    def fetch(self, package: str, version: api.VersionInfo) -> Package:
        pin = LockedPackage(name=package, version=version.version, digest=version.digest)
        return Store(self.connection).get(pin)

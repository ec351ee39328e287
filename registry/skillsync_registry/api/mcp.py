"""MCP over Streamable HTTP. Each request gets a server of its own, so any replica can answer it."""

from dataclasses import dataclass

from fastapi import APIRouter, Response
from starlette.types import Receive, Scope, Send

from skillsync_core.extras import require_extra
from skillsync_core.package import Package
from skillsync_registry.access import Viewer
from skillsync_registry.api.context import SignedIn, TheRegistry
from skillsync_registry.packages import reading
from skillsync_registry.packages.moves.former_names import current_name
from skillsync_registry.registry import Registry
from skillsync_registry.search.service import search
from skillsync_schemas import api

router = APIRouter(include_in_schema=False)


@dataclass(frozen=True)
class _VisibleSkills:
    """The MCP server's source of skills: those that this viewer may see."""

    registry: Registry
    viewer: Viewer

    def search(self, query: api.SearchQuery) -> api.SearchResults:
        return search(self.registry.index, self.viewer, query).page

    def info(self, package: str, version: str | None) -> api.PackageInfo:
        with self.registry.database.read() as session:
            name = current_name(session, self.viewer, package)
            return reading.package_info(session, self.registry.archives, self.viewer, name, version)

    def fetch(self, package: str, version: api.VersionInfo) -> Package:
        with self.registry.database.read() as session:
            name = current_name(session, self.viewer, package)
            release = reading.get_release(session, self.viewer, name, version.version)
        return self.registry.archives.open(release)


class _McpResponse(Response):
    """A response that hands the request to an MCP server."""

    def __init__(self, skills: _VisibleSkills) -> None:
        from mcp.server.transport_security import TransportSecuritySettings

        from skillsync_core.mcp_server import build_server

        super().__init__()
        server = build_server(skills)
        # A page that rebinds its name to this host still has no token.
        any_host = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        server.streamable_http_app(json_response=True, stateless_http=True, transport_security=any_host)
        self._manager = server.session_manager

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._manager.run():
            await self._manager.handle_request(scope, receive, send)


@router.post("/mcp")
def mcp(registry: TheRegistry, viewer: SignedIn) -> Response:
    require_extra("mcp", "mcp", "the registry's MCP endpoint")
    return _McpResponse(_VisibleSkills(registry, viewer))

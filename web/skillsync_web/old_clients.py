"""Refuses the API to a skillsync that is too old to read its answers, and says how to upgrade."""

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from skillsync_core.compatibility import is_too_old, old_client_error
from skillsync_core.installation import Installer
from skillsync_registry.api.context import origin_of
from skillsync_registry.api.problems import problem_response
from skillsync_registry.client_wheel import client_wheel
from skillsync_schemas import __version__
from skillsync_schemas.client_build import client_version


class OldClientMiddleware:
    """Answers such a client before any route sees its request. Other programs pass, whatever they call themselves."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        if scope["type"] == "http" and scope["path"].startswith("/api/"):
            request = Request(scope)
            if (version := client_version(request.headers.get("user-agent", ""))) and is_too_old(version):
                command = Installer.UV_TOOL.wheel_command(client_wheel().build.url(origin_of(request)))
                app = problem_response(old_client_error(version, __version__, f"upgrade with `{command}`"))
        await app(scope, receive, send)

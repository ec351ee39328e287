"""The application: the API and the catalog, over one registry."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from skillsync_registry import api
from skillsync_registry.api.check import Checker
from skillsync_registry.api.context import TheRegistry
from skillsync_registry.api.problems import DATABASE_AWAY, problem_response
from skillsync_registry.client_wheel import client_wheel
from skillsync_registry.registry import Registry
from skillsync_registry.settings import load_settings
from skillsync_registry.storage.disk import DiskFull
from skillsync_schemas import __version__
from skillsync_schemas.client_build import CLIENT_HEADER
from skillsync_schemas.errors import SkillsyncError, Unavailable
from skillsync_web import installers, pages
from skillsync_web.error_page import error_page
from skillsync_web.forms.form import EarlyAnswer
from skillsync_web.old_clients import OldClientMiddleware
from skillsync_web.protection import ProtectionMiddleware
from skillsync_web.telemetry import SEARCH_BACKLOG, TelemetryMiddleware, log_as_json, metrics

MAX_UNPACKING = 2
"""Uploads that a worker unpacks at once. Each can take a few hundred megabytes."""


def worker() -> FastAPI:
    """The application in one of several processes, which has only the environment to go by."""
    log_as_json()
    return create_app(Registry(load_settings(None)))


def create_app(registry: Registry) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        with registry.running():
            yield

    app = FastAPI(
        title="skillsync",
        version=__version__,
        lifespan=lifespan,
        openapi_url="/api/v1/openapi.json",
        servers=[{"url": registry.settings.public_url}] if registry.settings.public_url else None,
        docs_url=None,  # FastAPI's viewers load their scripts from other hosts
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.registry = registry
    app.state.checker = Checker(registry)
    app.state.unpacking = asyncio.Semaphore(MAX_UNPACKING)
    level = registry.settings.log_level or ("warning" if sys.stdout.isatty() else "info")
    app.add_middleware(OldClientMiddleware)
    app.add_middleware(ProtectionMiddleware, api_headers={CLIENT_HEADER: client_wheel().build.header})
    app.add_middleware(TelemetryMiddleware, log_requests=level == "info")
    for failure in (
        EarlyAnswer,
        SkillsyncError,
        RequestValidationError,
        HTTPException,
        *DATABASE_AWAY,
        Exception,
    ):
        app.add_exception_handler(failure, _error_response)
    app.add_api_route("/healthz", _health, methods=["GET", "HEAD"], include_in_schema=False)
    app.include_router(api.router)
    app.add_api_route("/readyz", _readiness, include_in_schema=False)
    app.add_api_route("/metrics", _metrics, include_in_schema=False)
    app.mount("/-/static", StaticFiles(packages=[("skillsync_web", "static")]))
    app.include_router(installers.router)
    app.include_router(pages.router)
    return app


async def _health() -> dict[str, str]:
    return {"status": "ok"}


def _readiness(registry: TheRegistry) -> dict[str, str]:
    """Unlike `/healthz`, it fails while the database or the storage is away, or the disk is full."""
    try:
        registry.require_ready()
    except DiskFull as error:  # a load balancer expects 503
        raise Unavailable(error.message, hint=error.hint, code=error.code) from None
    return {"status": "ok"}


def _metrics(registry: TheRegistry) -> Response:
    SEARCH_BACKLOG.set(registry.index.backlog)
    return Response(metrics(), media_type="text/plain; version=0.0.4")


def _error_response(request: Request, error: Exception) -> Response:
    is_for_installers = getattr(request.scope.get("endpoint"), "__module__", "") == installers.__name__
    if is_for_installers or request.scope["path"].startswith(("/api/", "/readyz")):
        return problem_response(error)
    return error_page(request, error)

"""The application: the API and the catalog, over one registry."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from skillsync_registry import api
from skillsync_registry.api.problems import problem_of, problem_response
from skillsync_registry.registry import Registry
from skillsync_schemas import __version__
from skillsync_schemas.errors import SkillsyncError
from skillsync_web import pages
from skillsync_web.guard import Guard
from skillsync_web.visit import Visit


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
        docs_url=None,  # FastAPI's viewers load their scripts from other hosts
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.registry = registry
    app.add_middleware(Guard)
    for failure in (SkillsyncError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(failure, _explain)
    app.add_api_route("/healthz", _health, methods=["GET", "HEAD"], include_in_schema=False)
    app.include_router(api.router)
    app.mount("/-/static", StaticFiles(packages=[("skillsync_web", "static")]))
    app.include_router(pages.router)
    return app


async def _health() -> dict[str, str]:
    return {"status": "ok"}


def _explain(request: Request, error: Exception) -> Response:
    if request.scope["path"].startswith("/api/"):
        return problem_response(error)
    visit, problem = Visit.of(request), problem_of(error)
    if problem.code == "unauthorized":
        return visit.redirect(
            f"/-/login?{urlencode({'next': visit.here if request.method == 'GET' else '/'})}"
        )
    return visit.page("error.html", problem.status, problem=problem)

"""What routes are given: the registry, and who is asking."""

import re
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlmodel import Session
from starlette.datastructures import URL

from skillsync_registry.access import ANONYMOUS, SIGN_IN, Viewer
from skillsync_registry.accounts.tokens import Purpose, authenticate
from skillsync_registry.packages.moves.former_names import current_name
from skillsync_registry.registry import Registry
from skillsync_registry.storage.tables import now
from skillsync_schemas.errors import Hint, Unauthorized
from skillsync_schemas.names import Slug

_PLAIN_ORIGIN = re.compile(r"https?://([A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]+)?")


async def _registry(request: Request) -> Registry:
    registry: Registry = request.app.state.registry
    return registry


TheRegistry = Annotated[Registry, Depends(_registry)]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def origin_of(request: Request) -> str:
    """The registry's address as its users know it: SKILLSYNC_PUBLIC_URL, or else the one that was asked for."""
    if public_url := request.app.state.registry.settings.public_url:
        return str(public_url)
    origin = str(request.base_url).rstrip("/")
    if _PLAIN_ORIGIN.fullmatch(origin):
        return origin
    # The address goes into commands that people paste, and a Host header may hold `$(`, `;` or a quote.
    return str(URL(scope={**request.scope, "headers": [], "path": "", "query_string": b""}))


def identify(session: Session, registry: Registry, token: str | None, address: str) -> Viewer:
    """The viewer that a bearer token stands for. It counts the request, and refuses a token that does not work."""
    viewer: Viewer | None = ANONYMOUS
    if token is not None:
        viewer = authenticate(session, registry.settings, token, Purpose.API)
    registry.throttle.count_request(viewer.name if viewer else None, address)
    if not viewer:
        raise Unauthorized("the token is wrong, expired or revoked", hint=SIGN_IN, code="bad-token")
    if viewer.suspended_at and viewer.suspended_at <= now():
        page = f"{registry.settings.public_url}/-/sso" if registry.settings.public_url else "the catalog"
        raise Unauthorized(
            f"the token is suspended, because {viewer.name} has not used single sign-on recently",
            hint=Hint(f"it works again once you have signed in, at {page} or anew", "skillsync login"),
            code="bad-token",
        )
    return viewer


def _caller(registry: TheRegistry, bearer: _Bearer, request: Request) -> Viewer:
    """Who is calling the API, by their bearer token.

    The API takes no cookies, so another site cannot call it in a user's name.
    """
    with registry.database.read() as session:
        viewer = identify(session, registry, bearer.credentials if bearer else None, address_of(request))
    request.state.user = viewer.name
    return viewer


Caller = Annotated[Viewer, Depends(_caller)]


async def _signed_in(viewer: Caller) -> Viewer:
    _ = viewer.user
    return viewer


def _secret(registry: TheRegistry, bearer: _Bearer, request: Request) -> str:
    """The token as it was sent, whether or not it works."""
    registry.throttle.count_request(None, address_of(request))
    if not bearer:
        raise Unauthorized("you are not signed in", hint=SIGN_IN)
    return bearer.credentials


async def _name(namespace: Slug, name: Slug) -> str:
    return f"{namespace}/{name}"


NameInPath = Annotated[str, Depends(_name)]
"""The name as it was sent, which may be a moved package's old one."""


def _package(registry: TheRegistry, viewer: Caller, name: NameInPath) -> str:
    """The current name of the package in the path."""
    with registry.database.read() as session:
        return current_name(session, viewer, name)


SignedIn = Annotated[Viewer, Depends(_signed_in)]
SentSecret = Annotated[str, Depends(_secret)]
PackageInPath = Annotated[str, Depends(_package)]

"""Routes for users, tokens and namespaces."""

from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from skillsync_registry.accounts import devices, members, namespaces, passwords, tokens, users
from skillsync_registry.api.context import Caller, SentSecret, SignedIn, TheRegistry, address_of
from skillsync_schemas import api
from skillsync_schemas.names import Slug

router = APIRouter()


@router.get("/whoami")
async def whoami(viewer: SignedIn) -> api.Identity:
    return api.Identity(
        user=viewer.user, admin=viewer.admin, roles=dict(viewer.roles), namespaces=list(viewer.namespaces)
    )


@router.get("/users")
def list_users(registry: TheRegistry, viewer: SignedIn) -> api.Users:
    with registry.database.read() as session:
        return api.Users(users=users.list_users(session, viewer))


@router.post("/users", status_code=201)
def add_user(registry: TheRegistry, viewer: SignedIn, new: api.NewUser) -> api.UserInfo:
    return registry.transact(users.add_user, viewer, new)


@router.patch("/users/{name}")
def update_user(
    registry: TheRegistry, viewer: SignedIn, name: Slug, settings: api.UserSettings
) -> api.UserInfo:
    return registry.transact(users.update_user, viewer, name, settings, registry.settings.admin_groups)


@router.get("/tokens")
def list_tokens(registry: TheRegistry, viewer: SignedIn, user: Slug | None = None) -> api.Tokens:
    with registry.database.read() as session:
        return api.Tokens(tokens=tokens.list_tokens(session, viewer, user))


@router.post("/tokens", status_code=201)
def create_token(registry: TheRegistry, viewer: SignedIn, new: api.NewToken) -> api.IssuedToken:
    return registry.transact(tokens.create_token, viewer, new)


@router.get("/tokens/{number}/created")
def list_created_tokens(registry: TheRegistry, viewer: SignedIn, number: int) -> api.Tokens:
    """The tokens that were made with this one, or with those."""
    with registry.database.read() as session:
        return api.Tokens(tokens=tokens.list_created(session, viewer, number))


@router.delete("/tokens/{number}", status_code=204)
def revoke_token(registry: TheRegistry, viewer: SignedIn, number: int, keep_created: bool = False) -> None:
    """End a token, and unless `keep_created` is set those that were made with it."""
    registry.transact(tokens.revoke_token, viewer, number, keep_created)


@router.delete("/token", status_code=204)
def revoke_own_token(registry: TheRegistry, secret: SentSecret) -> None:
    """End the token that makes this request. One that has already ended gets the same answer."""
    registry.transact(tokens.revoke_by_secret, secret)


@router.get("/namespaces")
def list_namespaces(registry: TheRegistry, viewer: Caller) -> api.Namespaces:
    with registry.database.read() as session:
        found = namespaces.list_namespaces(session, viewer)
        return api.Namespaces(namespaces=[api.NamespaceInfo(**row.model_dump()) for row in found])


@router.post("/namespaces", status_code=201)
def create_namespace(registry: TheRegistry, viewer: SignedIn, new: api.NewNamespace) -> api.NamespaceInfo:
    return api.NamespaceInfo(**registry.transact(namespaces.create_namespace, viewer, new).model_dump())


@router.patch("/namespaces/{name}")
def update_namespace(
    registry: TheRegistry, viewer: SignedIn, name: Slug, settings: api.NamespaceSettings
) -> api.NamespaceInfo:
    return api.NamespaceInfo(
        **registry.transact(namespaces.update_namespace, viewer, name, settings).model_dump()
    )


@router.get("/namespaces/{name}/members")
def list_members(registry: TheRegistry, viewer: SignedIn, name: Slug) -> api.Members:
    with registry.database.read() as session:
        return api.Members(members=members.list_members(session, viewer, name))


_OTHER_ROLE: dict[int | str, dict[str, Any]] = {
    200: {"model": api.MemberRole, "description": "Done, but single sign-on leaves the user another role."}
}


def _role_unless_as_asked(result: api.MemberRole) -> Response:
    return JSONResponse(result.model_dump()) if result.sso else Response(status_code=204)


@router.put("/namespaces/{name}/members/{user}", status_code=204, responses=_OTHER_ROLE)
def set_member(
    registry: TheRegistry, viewer: SignedIn, name: Slug, user: Slug, given: api.Membership
) -> Response:
    return _role_unless_as_asked(registry.transact(members.set_member, viewer, name, user, given.role))


@router.delete("/namespaces/{name}/members/{user}", status_code=204, responses=_OTHER_ROLE)
def remove_member(registry: TheRegistry, viewer: SignedIn, name: Slug, user: Slug) -> Response:
    return _role_unless_as_asked(registry.transact(members.remove_member, viewer, name, user))


@router.post("/users/{name}/invitation", status_code=201)
def invite(registry: TheRegistry, viewer: SignedIn, name: Slug) -> api.Invitation:
    return api.Invitation(user=name, path=registry.transact(passwords.invite, viewer, name))


@router.post("/device", status_code=201)
def start_device_login(registry: TheRegistry, request: Request, device: api.NewDevice) -> api.DeviceCode:
    """Begin a sign-in that someone approves in the catalog."""
    address = address_of(request)
    registry.throttle.hit("device login", address)
    return registry.transact(devices.start, device.name, address)


@router.post("/device/token", status_code=201)
def finish_device_login(registry: TheRegistry, device: api.DevicePoll) -> api.IssuedToken:
    """Fails with the code `authorization-pending` until it is approved."""
    return registry.transact(devices.collect, device.device_code, registry.settings.login_days)

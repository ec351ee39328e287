"""The one visibility rule, and the checks on who may change what."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import get_args

from sqlmodel import Session, col, or_, select
from sqlmodel.sql.expression import SelectOfScalar

from skillsync_registry.storage.tables import Namespace
from skillsync_schemas.api import Role
from skillsync_schemas.errors import Forbidden, NotFound, Unauthorized

ROLES: tuple[str, ...] = get_args(Role)
"""Each role can do all that the ones before it can."""
SIGN_IN = "sign in with `skillsync login`, or set SKILLSYNC_REGISTRY and SKILLSYNC_TOKEN"


@dataclass(frozen=True)
class Viewer:
    name: str | None = None
    admin: bool = False
    roles: Mapping[str, str] = field(default_factory=dict)

    @property
    def user(self) -> str:
        """The name of someone who must be signed in."""
        if self.name is None:
            raise Unauthorized("this needs a token", hint=SIGN_IN)
        return self.name

    def has_role(self, namespace: str, role: Role) -> bool:
        return self.admin or self.roles.get(namespace) in ROLES[ROLES.index(role) :]


ANONYMOUS = Viewer()
SERVER = Viewer("(server)", admin=True)
"""The server acting for whoever runs it. No account can have this name."""


def visible_namespaces(viewer: Viewer) -> SelectOfScalar[str]:
    """Every read of a package is narrowed by this query."""
    names = select(Namespace.name)
    if viewer.admin:
        return names
    open_to_viewer = ["public", "internal"] if viewer.name else ["public"]
    return names.where(
        or_(col(Namespace.visibility).in_(open_to_viewer), col(Namespace.name).in_(list(viewer.roles)))
    )


def not_found(viewer: Viewer, what: str) -> NotFound:
    """The same answer for what is hidden and what does not exist."""
    hint = "check the spelling, or ask an owner of the namespace for access"
    return NotFound(
        f"{what} does not exist, or you may not see it",
        hint=hint if viewer.name else f"you are not signed in: {SIGN_IN}",
    )


def get_namespace(session: Session, viewer: Viewer, name: str) -> Namespace:
    if not session.exec(visible_namespaces(viewer).where(Namespace.name == name)).first():
        raise not_found(viewer, f"the namespace {name}")
    return session.get_one(Namespace, name)


def require_role(session: Session, viewer: Viewer, name: str, role: Role) -> Namespace:
    user = viewer.user
    namespace = get_namespace(session, viewer, name)
    if not viewer.has_role(name, role):
        raise Forbidden(
            f"this needs the {role} role in {name}, which {user} does not have",
            hint=f"an owner can run `skillsync member add {name} {user} --role {role}`",
        )
    return namespace


def require_admin(viewer: Viewer, action: str) -> None:
    user = viewer.user
    if not viewer.admin:
        raise Forbidden(f"only an administrator can {action}, and {user} is not one")

"""The one visibility rule, and the checks on who may change what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, bindparam
from sqlalchemy.orm import Mapped
from sqlmodel import Session, and_, col, func, or_, select, true
from sqlmodel.sql.expression import SelectOfScalar

from skillsync_registry.storage.tables import Listing, Namespace, Release
from skillsync_schemas.api import Action, Role, VersionState, Visibility
from skillsync_schemas.errors import Forbidden, Hint, NotFound, Unauthorized

ROLES: tuple[Role, ...] = tuple(Role)
"""Each role can do all that the ones before it can."""
SERVED = (VersionState.PUBLISHED, VersionState.YANKED, VersionState.BLOCKED)
"""The states of a version that is, or has been, served. Others are known only to their author and the reviewers."""
RECALLED = (VersionState.BLOCKED, VersionState.DELETED)
"""The states in which a version's content is served to nobody, and pulls take it out."""
SIGN_IN = Hint(
    "sign in, or give a program SKILLSYNC_REGISTRY and SKILLSYNC_TOKEN", "skillsync login", "/-/login"
)
_ACTIONS: dict[Role, Action] = {
    Role.READER: "read",
    Role.PUBLISHER: "publish",
    Role.REVIEWER: "review",
    Role.OWNER: "manage",
}


@dataclass(frozen=True)
class Viewer:
    """Who is asking: their name, their roles, and the limits of the token in use."""

    name: str | None = None
    admin: bool = False
    roles: Mapping[str, str] = field(default_factory=dict)
    ci: bool = False
    actions: Sequence[str] = ()
    namespaces: Sequence[str] = ()
    """With `actions`, the scope of the token in use. Empty means no limit."""
    expires_at: datetime | None = None
    suspended_at: datetime | None = None
    """When the token stops working, unless its user goes through single sign-on again."""
    token_chain: Sequence[int] = ()
    """The ids of the ancestors of the API token in use, and then its own."""

    def is_valid_at(self, moment: datetime) -> bool:
        """Whether the token is neither expired nor suspended at that moment."""
        return all(moment < end for end in (self.expires_at, self.suspended_at) if end)

    @property
    def user(self) -> str:
        """The name of someone who must be signed in."""
        if self.name is None:
            raise Unauthorized("you are not signed in", hint=SIGN_IN)
        return self.name

    @property
    def is_unlimited_admin(self) -> bool:
        """Whether this is an administrator whose token is not limited to some namespaces."""
        return self.admin and not self.namespaces

    def has_in_scope(self, namespace: str) -> bool:
        return not self.namespaces or namespace in self.namespaces

    def has_role(self, namespace: str, role: Role) -> bool:
        return self.has_in_scope(namespace) and (
            self.admin or self.roles.get(namespace) in ROLES[ROLES.index(role) :]
        )

    def has_role_somewhere(self, role: Role) -> bool:
        return self.admin or any(self.has_role(namespace, role) for namespace in self.roles)

    def require_scope(self, action: Action, namespace: str | None = None) -> None:
        """Refuse unless the token allows this action in this namespace.

        With no namespace, the act is one on the whole registry.
        """
        user = self.user
        if action != "read" and self.actions and action not in self.actions:
            raise Forbidden(
                f"this token of {user} may not {action}", hint="use one with that scope", code="scope"
            )
        if self.namespaces and namespace not in self.namespaces:
            raise Forbidden(f"this token of {user} is only for {', '.join(self.namespaces)}", code="scope")


ANONYMOUS = Viewer()
SERVER = Viewer("(server)", admin=True)
"""The server acting for whoever runs it. No account can have this name."""


def _has_role(viewer: Viewer, role: Role) -> ColumnElement[bool]:
    if viewer.is_unlimited_admin:
        return true()
    return col(Namespace.name).in_(bindparam(f"{role}_in", _held_in(viewer, role), expanding=True))


def _held_in(viewer: Viewer, role: Role) -> list[str]:
    return [name for name in (viewer.namespaces or viewer.roles) if viewer.has_role(name, role)]


def _in_scope(viewer: Viewer, namespace: Mapped[str]) -> ColumnElement[bool]:
    if not viewer.namespaces:
        return true()
    return namespace.in_(bindparam("token_scope", list(viewer.namespaces), expanding=True))


def names_with_role(viewer: Viewer, role: Role) -> SelectOfScalar[str]:
    """A query for the namespaces in which the viewer has this role, or a higher one."""
    return select(Namespace.name).where(_has_role(viewer, role))


def visible_namespaces(viewer: Viewer) -> SelectOfScalar[str]:
    """A query for the namespaces that the viewer may see. Every read of a package is narrowed by it."""
    ways = [col(Namespace.visibility) == Visibility.PUBLIC, _has_role(viewer, Role.READER)]
    if viewer.name:
        in_scope = _in_scope(viewer, col(Namespace.name))
        ways.append(and_(Namespace.visibility == Visibility.INTERNAL, in_scope))
    return select(Namespace.name).where(or_(*ways))


def was_served(release: Release) -> bool:
    """Whether the release is in one of the `SERVED` states, or was until it was deleted."""
    return (release.deleted_from or release.state) in SERVED


def visible_releases(viewer: Viewer) -> ColumnElement[bool]:
    """The condition that the viewer may see a release, for a query that joins releases to their listings."""
    namespace = col(Listing.namespace)
    is_own = and_(
        Release.published_by == bindparam("viewer_name", viewer.name or ""), _in_scope(viewer, namespace)
    )
    state = func.coalesce(Release.deleted_from, Release.state)
    may_know = or_(state.in_(SERVED), is_own, namespace.in_(names_with_role(viewer, Role.REVIEWER)))
    return and_(namespace.in_(visible_namespaces(viewer)), may_know)


class RuleShape(NamedTuple):
    """All that the SQL of the visibility rule depends on. The rest of a viewer is in `rule_parameters`.

    Building a query takes longer than running it, so a frequent one is built once for each shape.
    """

    is_signed_in: bool
    is_admin: bool
    is_scoped: bool

    @classmethod
    def of(cls, viewer: Viewer) -> "RuleShape":
        return cls(bool(viewer.name), viewer.admin, bool(viewer.namespaces))

    def placeholder(self) -> Viewer:
        """A viewer to build the query with, whose name and scope match nothing."""
        return Viewer(
            name="?" if self.is_signed_in else None,
            admin=self.is_admin,
            namespaces=["?"] if self.is_scoped else [],
        )


def rule_parameters(viewer: Viewer) -> dict[str, object]:
    """The values that make a query, built for the viewer's `RuleShape`, answer for this viewer."""
    return {
        "viewer_name": viewer.name or "",
        "token_scope": list(viewer.namespaces),
        "reader_in": _held_in(viewer, Role.READER),
        "reviewer_in": _held_in(viewer, Role.REVIEWER),
    }


def not_found(viewer: Viewer, what: str) -> NotFound:
    """The error for something that is hidden or does not exist. It is the same for both."""
    hint = "check the spelling, or ask an owner of the namespace for access"
    return NotFound(
        f"{what} does not exist, or you may not see it",
        hint=hint
        if viewer.name
        else Hint(
            "you are not signed in, and some packages are only for members", SIGN_IN.command, SIGN_IN.page
        ),
    )


def get_namespace(session: Session, viewer: Viewer, name: str) -> Namespace:
    if not session.exec(visible_namespaces(viewer).where(Namespace.name == name)).first():
        raise not_found(viewer, f"the namespace {name}")
    return session.get_one(Namespace, name)


def require_role(
    session: Session, viewer: Viewer, name: str, role: Role, action: Action | None = None
) -> Namespace:
    """Return the namespace, or refuse unless the viewer has this role in it.

    The token needs the action that goes with the role, unless another is given.
    """
    user = viewer.user
    namespace = get_namespace(session, viewer, name)
    viewer.require_scope(action or _ACTIONS[role], name)
    if role != Role.READER and not viewer.has_role(name, role):
        raise Forbidden(
            f"this needs the {role} role in {name}, which {user} does not have",
            hint=Hint(
                f"an owner of {name} can give that role", f"skillsync member add {name} {user} --role {role}"
            ),
        )
    return namespace


def require_admin(viewer: Viewer, what: str, action: Action = "manage", namespace: str | None = None) -> None:
    user = viewer.user
    if not viewer.admin:
        raise Forbidden(f"only an administrator can {what}, and {user} is not one")
    viewer.require_scope(action, namespace)

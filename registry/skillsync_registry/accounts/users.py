"""User accounts."""

from sqlmodel import Session

from skillsync_registry import audit
from skillsync_registry.accounts.access import Viewer, require_admin
from skillsync_registry.storage.tables import User
from skillsync_schemas.errors import Conflict, NotFound


def get_user(session: Session, name: str) -> User:
    if user := session.get(User, name):
        return user
    raise NotFound(f"there is no user {name}", hint=f"an administrator can run `skillsync user add {name}`")


def add_user(session: Session, viewer: Viewer, name: str, *, admin: bool = False) -> User:
    require_admin(viewer, "add a user")
    if session.get(User, name):
        raise Conflict(f"the user {name} already exists")
    user = User(name=name, admin=admin)
    session.add(user)
    session.flush()
    audit.record(session, viewer, "user.add", name, admin=admin)
    return user

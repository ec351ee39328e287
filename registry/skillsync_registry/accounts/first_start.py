"""The first administrator."""

from sqlmodel import Session, col, select

from skillsync_registry.accounts.access import SERVER
from skillsync_registry.accounts.passwords import invite
from skillsync_registry.accounts.tokens import create_token
from skillsync_registry.accounts.users import add_user
from skillsync_registry.storage.tables import User

FIRST_ADMIN = "admin"


def create_first_admin(session: Session, token: str | None) -> str | None:
    """On an empty database, add the administrator and return their token."""
    if session.exec(select(User)).first():
        return None
    add_user(session, SERVER, FIRST_ADMIN, admin=True)
    return create_token(session, SERVER, FIRST_ADMIN, "first start", token)


def first_admin_link(session: Session) -> str | None:
    """A sign-in link, for as long as no administrator can sign in to the catalog."""
    if session.exec(select(User).where(col(User.admin), col(User.password_hash).is_not(None))).first():
        return None
    return invite(session, SERVER, FIRST_ADMIN)

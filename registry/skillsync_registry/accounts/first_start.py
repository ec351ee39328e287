"""The first administrator."""

from sqlmodel import Session, select

from skillsync_registry.accounts.access import SERVER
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

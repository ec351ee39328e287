"""Issuing and checking the secrets that stand for a user."""

import hashlib
import secrets
from datetime import timedelta
from typing import Literal

from sqlalchemy import bindparam
from sqlmodel import Session, and_, col, or_, select

from skillsync_registry import audit
from skillsync_registry.accounts.access import Viewer, require_admin
from skillsync_registry.accounts.users import get_user
from skillsync_registry.storage.tables import Member, Token, User, now
from skillsync_schemas.errors import NotFound

Purpose = Literal["api", "session", "link"]
"""A token for programs, a browser's cookie, or a one-time sign-in link. None can stand in for another."""
# Built once: every request runs this, and building a query takes longer than running it.
_IS_VALID = and_(
    Token.hash == bindparam("hash"),
    Token.purpose == bindparam("purpose"),
    or_(col(Token.expires_at).is_(None), col(Token.expires_at) > bindparam("now")),
)
_HOLDER = (
    select(User.name, User.admin, Member.namespace, Member.role)
    .select_from(User)
    .join(Token)
    .outerjoin(Member)
    .where(_IS_VALID)
)


def hashed(secret: str) -> str:
    # The secrets are long and random, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def issue(
    session: Session,
    owner: str,
    purpose: Purpose,
    name: str = "",
    *,
    lifetime: timedelta | None = None,
    secret: str | None = None,
) -> str:
    secret = secret or f"sks_{secrets.token_urlsafe(32)}"
    expiry = now() + lifetime if lifetime else None
    session.add(Token(hash=hashed(secret), owner=owner, purpose=purpose, name=name, expires_at=expiry))
    return secret


def find(session: Session, secret: str, purpose: Purpose) -> Token | None:
    return session.exec(select(Token).where(_IS_VALID), params=_arguments(secret, purpose)).first()


def authenticate(session: Session, secret: str, purpose: Purpose) -> Viewer | None:
    rows = session.connection().execute(_HOLDER, _arguments(secret, purpose)).all()
    roles = {row.namespace: row.role for row in rows if row.role}
    return Viewer(rows[0].name, rows[0].admin, roles) if rows else None


def _arguments(secret: str, purpose: Purpose) -> dict[str, object]:
    return {"hash": hashed(secret), "purpose": purpose, "now": now()}


def create_token(session: Session, viewer: Viewer, owner: str, name: str, secret: str | None = None) -> str:
    if owner != viewer.user:
        require_admin(viewer, "create a token for someone else")
    get_user(session, owner)
    audit.record(session, viewer, "token.create", owner, name=name)
    return issue(session, owner, "api", name, secret=secret)


def list_tokens(session: Session, viewer: Viewer) -> list[Token]:
    query = select(Token).where(Token.owner == viewer.user, Token.purpose == "api")
    return list(session.exec(query.order_by(col(Token.id).desc())))


def revoke_token(session: Session, viewer: Viewer, number: int) -> None:
    token = next((token for token in list_tokens(session, viewer) if token.id == number), None)
    if not token:
        raise NotFound(f"you have no token number {number}")
    session.delete(token)
    audit.record(session, viewer, "token.revoke", token.owner, name=token.name)

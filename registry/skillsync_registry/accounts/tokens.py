"""Issuing and checking the secrets that stand for a user."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any, Literal, get_args

from sqlalchemy import bindparam
from sqlalchemy import select as core_select
from sqlmodel import Session, and_, col, or_, select

from skillsync_registry import audit
from skillsync_registry.accounts.access import ROLES, Viewer, require_admin
from skillsync_registry.accounts.users import get_user
from skillsync_registry.storage.tables import Member, Token, User, now
from skillsync_schemas.api import MAX_INTEGER, Action, IssuedToken, NewToken, TokenInfo
from skillsync_schemas.errors import Forbidden, NotFound

Purpose = Literal["api", "session", "link"]
"""A token for programs, a browser's cookie, or a one-time sign-in link. None can stand in for another."""
# Built once: every request runs this, and building a query takes longer than running it.
_IS_VALID = and_(
    Token.hash == bindparam("hash"),
    Token.purpose == bindparam("purpose"),
    or_(col(Token.expires_at).is_(None), col(Token.expires_at) > bindparam("now")),
)
_COLUMNS = (User.name, User.admin, User.ci, Token.actions, Token.namespaces, Token.expires_at)
_HOLDER = (
    core_select(*map(col, (*_COLUMNS, Member.namespace, Member.role)))
    .select_from(User)
    .join(Token)
    .outerjoin(Member)
    .where(_IS_VALID, col(User.disabled).is_(False))
)


def hashed(secret: str) -> str:
    # The secrets are long and random, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def issue(
    session: Session,
    owner: str,
    purpose: Purpose,
    *,
    secret: str | None = None,
    name: str = "",
    **columns: Any,
) -> str:
    secret = secret or f"sks_{secrets.token_urlsafe(32)}"
    session.add(Token(hash=hashed(secret), owner=owner, purpose=purpose, name=name, **columns))
    return secret


def find(session: Session, secret: str, purpose: Purpose) -> Token | None:
    return session.exec(select(Token).where(_IS_VALID), params=_arguments(secret, purpose)).first()


def authenticate(session: Session, secret: str, purpose: Purpose) -> Viewer | None:
    rows = session.connection().execute(_HOLDER, _arguments(secret, purpose)).all()
    if not rows:
        return None
    held = sorted((row for row in rows if row.role), key=lambda row: ROLES.index(row.role))
    holder: dict[str, Any] = dict(zip(rows[0]._fields[: len(_COLUMNS)], rows[0], strict=False))
    # A browser's session does not limit how long the tokens that are made in it last.
    holder["expires_at"] = holder["expires_at"] if purpose == "api" else None
    return Viewer(**holder, roles={row.namespace: row.role for row in held})


def _arguments(secret: str, purpose: Purpose) -> dict[str, object]:
    return {"hash": hashed(secret), "purpose": purpose, "now": now()}


def create_token(session: Session, viewer: Viewer, new: NewToken, secret: str | None = None) -> IssuedToken:
    """A token never outlives or outranks the one that made it."""
    owner = new.user or viewer.user
    _require_holder(viewer, owner, "manage")
    get_user(session, owner)
    wanted = set(new.actions) - {"read"} if new.actions else set(get_args(Action)) - {"read"}
    if viewer.actions and not wanted <= set(viewer.actions):
        raise Forbidden(
            f"this token can make only tokens within its own scope: {', '.join(viewer.actions)}", code="scope"
        )
    ends = filter(None, (viewer.expires_at, new.days and now() + timedelta(days=new.days)))
    scope: dict[str, Any] = {
        "name": new.name,
        "actions": sorted({*new.actions}),
        "namespaces": sorted({*new.namespaces}),
    }
    audit.record(session, viewer, "token.create", owner, None, days=new.days, **scope)
    token = issue(session, owner, "api", secret=secret, expires_at=min(ends, default=None), **scope)
    return IssuedToken(token=token, user=owner)


def list_tokens(session: Session, viewer: Viewer, owner: str | None = None) -> list[TokenInfo]:
    _require_holder(viewer, owner or viewer.user, "read")
    query = select(Token).where(Token.owner == (owner or viewer.user), Token.purpose == "api")
    return [TokenInfo(**token.model_dump()) for token in session.exec(query.order_by(col(Token.id).desc()))]


def revoke_token(session: Session, viewer: Viewer, number: int) -> None:
    viewer.require_scope("manage")
    token = session.get(Token, number) if 0 < number <= MAX_INTEGER else None
    if not token or token.purpose != "api" or not (viewer.admin or token.owner == viewer.user):
        raise NotFound(f"you have no token number {number}", hint="`skillsync token list` shows yours")
    session.delete(token)
    audit.record(session, viewer, "token.revoke", token.owner, name=token.name)


def _require_holder(viewer: Viewer, owner: str, action: Action) -> None:
    if owner != viewer.user:
        require_admin(viewer, "handle someone else's tokens", action)
    viewer.require_scope(action)

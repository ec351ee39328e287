"""Issuing and checking the secrets that stand for a user."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, get_args

from sqlalchemy import Row, bindparam
from sqlalchemy import select as core_select
from sqlmodel import Session, and_, col, or_, select

from skillsync_registry import audit, changes
from skillsync_registry.access import ROLES, SERVER, SIGN_IN, Viewer, require_admin, visible_namespaces
from skillsync_registry.accounts.users import get_user
from skillsync_registry.changes import ChangeKind
from skillsync_registry.settings import Settings
from skillsync_registry.storage.tables import Member, Token, User, now
from skillsync_schemas.api import MAX_INTEGER, Action, IssuedToken, NewToken, TokenInfo
from skillsync_schemas.errors import Conflict, Forbidden, Hint, NotFound, Unauthorized


class Purpose(StrEnum):
    """What a secret is for: a program, a browser's cookie, or a one-time link. None can stand in for another."""

    API = "api"
    SESSION = "session"
    LINK = "link"


# Built once: every request runs this, and building a query takes longer than running it.
_IS_VALID = and_(
    Token.hash == bindparam("hash"),
    Token.purpose == bindparam("purpose"),
    or_(col(Token.expires_at).is_(None), col(Token.expires_at) > bindparam("now")),
)
_USER_COLUMNS = (User.name, User.admin, User.ci, User.sso_identity, User.sso_confirmed_at, User.created_at)
_TOKEN_COLUMNS = (
    Token.id,
    Token.ancestors,
    Token.actions,
    Token.namespaces,
    Token.expires_at,
    Token.for_recovery,
)
_HOLDER = (
    core_select(*map(col, (*_USER_COLUMNS, *_TOKEN_COLUMNS, Member.namespace, Member.role)))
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
    ancestors: Sequence[int] = (),
    **columns: Any,
) -> str:
    """Store the hash of a new secret for this user, and return the secret."""
    if get_user(session, owner).disabled:
        hint = Hint(
            "an administrator can enable the account",
            f"skillsync user disable {owner} --undo",
            f"/-/users/{owner}",
        )
        raise Conflict(f"the account {owner} is disabled", hint=hint, code="disabled")
    if ancestors and not session.get(Token, ancestors[-1]):  # the request was let in before it took the lock
        raise Unauthorized("the token has been revoked", hint=SIGN_IN, code="bad-token")
    secret = secret or f"sks_{secrets.token_urlsafe(32)}"
    session.add(
        Token(
            hash=hashed(secret), owner=owner, purpose=purpose, name=name, ancestors=list(ancestors), **columns
        )
    )
    return secret


def find(session: Session, secret: str, purpose: Purpose) -> Token | None:
    """The unexpired token that has this secret and purpose."""
    return session.exec(select(Token).where(_IS_VALID), params=_arguments(secret, purpose)).first()


def authenticate(session: Session, settings: Settings, secret: str, purpose: Purpose) -> Viewer | None:
    """Whom a secret stands for. They may be suspended, which the caller checks with `is_valid_at`."""
    rows = session.connection().execute(_HOLDER, _arguments(secret, purpose)).all()
    if not rows:
        return None
    holder = rows[0]
    held = sorted((row for row in rows if row.role), key=lambda row: ROLES.index(row.role))
    if holder.namespaces:
        held = [row for row in held if row.namespace in holder.namespaces]
    return Viewer(
        name=holder.name,
        admin=holder.admin,
        roles={row.namespace: row.role for row in held},
        ci=holder.ci,
        actions=holder.actions,
        namespaces=holder.namespaces,
        # A browser's session does not limit how long the tokens that are made in it last.
        expires_at=holder.expires_at if purpose == Purpose.API else None,
        suspended_at=None if holder.for_recovery else suspension_time(settings, holder),
        token_chain=(*holder.ancestors, holder.id) if purpose == Purpose.API else (),
    )


def suspension_time(settings: Settings, user: User | Row[*tuple[Any, ...]]) -> datetime | None:
    """When the user's access stops, unless they go through single sign-on again. None if it does not."""
    if not user.sso_identity or not settings.oidc_confirm_days:
        return None
    return (user.sso_confirmed_at or user.created_at) + timedelta(days=settings.oidc_confirm_days)


def _arguments(secret: str, purpose: Purpose) -> dict[str, object]:
    return {"hash": hashed(secret), "purpose": purpose, "now": now()}


def create_token(session: Session, viewer: Viewer, new: NewToken, secret: str | None = None) -> IssuedToken:
    """Make a token, whose scope is within that of the one that makes it."""
    _require_holder(viewer, new.user or viewer.user, "manage")
    owner = get_user(session, new.user or viewer.user)
    wanted = set(new.actions) - {"read"} if new.actions else set(get_args(Action)) - {"read"}
    if viewer.actions and not wanted <= set(viewer.actions):
        raise Forbidden(
            f"this token can make only tokens within its own scope: {', '.join(viewer.actions)}", code="scope"
        )
    if unknown := sorted({*new.namespaces} - {*session.exec(visible_namespaces(viewer))}):
        raise NotFound(
            f"the namespace {unknown[0]} does not exist, or you may not see it",
            hint=Hint("check the name against the list of namespaces", "skillsync namespace list", "/"),
        )
    start = now()
    asked_end = start + timedelta(days=new.days) if new.days else None
    end = min(filter(None, (asked_end, _latest_end(viewer, owner, new))), default=None)
    scope: dict[str, Any] = {
        "name": new.name,
        "actions": sorted({*new.actions}),
        "namespaces": sorted({*new.namespaces}),
    }
    token = issue(
        session, owner.name, Purpose.API, secret=secret, ancestors=viewer.token_chain, expires_at=end, **scope
    )
    days = round((end - start) / timedelta(days=1), 2) if end else None
    audit.record(session, viewer, "token.create", owner.name, None, days=days, **scope)
    shortened = asked_end is not None and end != asked_end
    return IssuedToken(token=token, user=owner.name, expires_at=end, shortened=shortened)


def create_recovery_token(session: Session, name: str) -> str:
    """Make a token for one day that works even while the user's other tokens are suspended."""
    secret = create_token(session, SERVER, NewToken(user=name, name="recovery", days=1)).token
    session.exec(select(Token).where(Token.hash == hashed(secret))).one().for_recovery = True
    return secret


def _latest_end(viewer: Viewer, owner: User, new: NewToken) -> datetime | None:
    """The end of the token in use, unless a human administrator gives a CI account a stated number of days."""
    # An administrator's unscoped token gains nothing by this: it can already make a sign-in link.
    if owner.ci and new.days and viewer.admin and not viewer.ci and not viewer.actions:
        return None
    return viewer.expires_at


def list_tokens(session: Session, viewer: Viewer, owner: str | None = None) -> list[TokenInfo]:
    _require_holder(viewer, owner or viewer.user, "read")
    query = select(Token).where(Token.owner == (owner or viewer.user), Token.purpose == Purpose.API)
    return [TokenInfo(**token.model_dump()) for token in session.exec(query.order_by(col(Token.id).desc()))]


def list_created(session: Session, viewer: Viewer, number: int) -> list[TokenInfo]:
    """The tokens that revoking this one ends too."""
    created = _descendants(session, _get_revocable(session, viewer, number))
    return [TokenInfo(**token.model_dump()) for token in created if token.purpose == Purpose.API]


def revoke_token(session: Session, viewer: Viewer, number: int, keep_created: bool = False) -> TokenInfo:
    """End a token, and the tokens and sign-in links that were made with it, since a thief may have made them."""
    token = _get_revocable(session, viewer, number)
    for revoked in [token] if keep_created else [token, *_descendants(session, token)]:
        _revoke(session, viewer, revoked)
    return TokenInfo(**token.model_dump())


def _descendants(session: Session, token: Token) -> list[Token]:
    later = session.exec(select(Token).where(Token.id > token.id).order_by(col(Token.id)))
    return [other for other in later if token.id in other.ancestors]


def _get_revocable(session: Session, viewer: Viewer, number: int) -> Token:
    viewer.require_scope("manage")
    token = session.get(Token, number) if 0 < number <= MAX_INTEGER else None
    if not token or token.purpose != Purpose.API or not (viewer.admin or token.owner == viewer.user):
        raise NotFound(
            f"you have no token number {number}",
            hint=Hint("see the list of your tokens", "skillsync token list", "/-/account"),
        )
    return token


def revoke_by_secret(session: Session, secret: str) -> None:
    """End a token at its holder's request. It needs no scope, and works while the token is suspended.

    This is a logout, which is no sign of theft, so the tokens that it made stay.
    """
    if token := find(session, secret, Purpose.API):
        _revoke(session, Viewer(token.owner), token)


def _revoke(session: Session, actor: Viewer, token: Token) -> None:
    session.delete(token)
    audit.record(session, actor, "token.revoke", token.owner, name=token.name)
    changes.record(session, ChangeKind.TOKENS_REVOKED, account=token.owner)


def _require_holder(viewer: Viewer, owner: str, action: Action) -> None:
    """Refuse unless the viewer may handle this user's tokens."""
    if owner != viewer.user:
        require_admin(viewer, "handle someone else's tokens", action)
    viewer.require_scope(action)

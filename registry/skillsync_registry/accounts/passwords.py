"""Passwords, browser sessions, and the one-time links with which people choose a password."""

import threading
import unicodedata
from datetime import timedelta
from functools import cache

from pwdlib import PasswordHash
from sqlmodel import Session, col, delete, or_, select

from skillsync_registry import audit
from skillsync_registry.access import Viewer, require_admin
from skillsync_registry.accounts import sign_in_log, tokens
from skillsync_registry.accounts.tokens import Purpose
from skillsync_registry.accounts.users import add_user, get_user
from skillsync_registry.storage.tables import Token, User, now
from skillsync_schemas.api import NewUser
from skillsync_schemas.errors import Conflict, Forbidden, Invalid, NotFound

SESSION_LIFETIME = timedelta(days=30)
LINK_LIFETIME = timedelta(days=3)
MIN_PASSWORD_LENGTH = 10
MAX_PASSWORD_LENGTH = 1_000
_argon2 = PasswordHash.recommended()
_hashing = threading.Semaphore(2)  # each hash takes 64 MB


@cache
def _dummy_hash() -> str:
    """A hash to check for an unknown user, so that the time taken does not say who has an account."""
    return _argon2.hash("no account has this")


def _normal(password: str) -> str:
    return unicodedata.normalize("NFKC", password)


def reason_to_refuse(user: User | None, password: str) -> str | None:
    """Why this password does not sign the user in, or None if it does. It is slow: hold no session meanwhile."""
    stored = user.password_hash if user and not user.disabled else None
    with _hashing:
        correct = _argon2.verify(_normal(password), stored or _dummy_hash())
    if correct and stored:
        return None
    return "the account is disabled" if user and user.disabled else "wrong name or password"


def sign_in(session: Session, name: str, address: str) -> str:
    """Record the sign-in of a user whose password has been checked, and return the secret of a new session."""
    sign_in_log.record_accepted(session, name, "password", address)
    return start_session(session, name)


def start_session(session: Session, name: str, lifetime: timedelta = SESSION_LIFETIME) -> str:
    """Start a browser session, and return its secret."""
    session.exec(delete(Token).where(col(Token.purpose) != Purpose.API, col(Token.expires_at) < now()))
    return tokens.issue(session, name, Purpose.SESSION, expires_at=now() + lifetime)


def sign_out(session: Session, secret: str) -> None:
    if token := tokens.find(session, secret, Purpose.SESSION):
        session.delete(token)


def _revoke(session: Session, name: str, *purposes: Purpose) -> None:
    chosen = or_(*(col(Token.purpose) == purpose for purpose in purposes))
    session.exec(delete(Token).where(col(Token.owner) == name, chosen))


def set_password(session: Session, name: str, password: str) -> str:
    """Set the password, end the user's sessions and links, and return the secret of a new session."""
    if not MIN_PASSWORD_LENGTH <= len(password) <= MAX_PASSWORD_LENGTH:
        raise Invalid(f"A password has from {MIN_PASSWORD_LENGTH} to {MAX_PASSWORD_LENGTH:,} characters.")
    get_user(session, name).password_hash = _argon2.hash(_normal(password))
    _revoke(session, name, Purpose.SESSION, Purpose.LINK)
    audit.record(session, Viewer(name), "user.password", name)
    return start_session(session, name)


def invite(session: Session, viewer: Viewer, name: str) -> str:
    """The path of a page on which the user chooses a password. It replaces any earlier link."""
    require_admin(viewer, "make a sign-in link")
    user = get_user(session, name)
    faults = {
        "is disabled": user.disabled,
        "is a CI account": user.ci,
        "uses single sign-on": user.sso_identity,
    }
    if fault := next((fault for fault, applies in faults.items() if applies), None):
        raise Conflict(f"{name} {fault}, and so cannot be given a password")
    if viewer.actions:
        raise Forbidden("a scoped token cannot make a link, which gives all of a user's rights", code="scope")
    _revoke(session, name, Purpose.LINK)
    audit.record(session, viewer, "user.invite", name)
    link = tokens.issue(
        session,
        name,
        Purpose.LINK,
        name="sign-in link",
        ancestors=viewer.token_chain,
        expires_at=now() + LINK_LIFETIME,
    )
    return f"/-/welcome/{link}"


def has_open_invitation(session: Session, name: str) -> bool:
    """Whether the user has a sign-in link that still works."""
    query = select(Token).where(Token.owner == name, Token.purpose == Purpose.LINK)
    return session.exec(query.where(col(Token.expires_at) > now())).first() is not None


def add_and_invite(session: Session, viewer: Viewer, new: NewUser) -> str:
    """Add a user and return the path of their sign-in link, which is empty for a CI account."""
    add_user(session, viewer, new)
    return "" if new.ci else invite(session, viewer, new.name)


def link_owner(session: Session, secret: str) -> str:
    """The name of the user whom a sign-in link is for."""
    if token := tokens.find(session, secret, Purpose.LINK):
        return token.owner
    hint = "sign in if you have chosen a password, or else ask an administrator for a new link"
    raise NotFound("This link has been used, or has expired", hint=hint)


def accept_invitation(session: Session, link: str, password: str, address: str) -> str:
    """Set the password of the link's owner, and return the secret of a new session."""
    name = link_owner(session, link)
    secret = set_password(session, name, password)
    sign_in_log.record_accepted(session, name, "link", address)
    return secret

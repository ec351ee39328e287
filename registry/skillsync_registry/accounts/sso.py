"""Single sign-on through OpenID Connect, with the provider's groups mapped to roles."""

import hmac
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
from authlib.integrations.requests_client import OAuth2Session
from requests import RequestException
from sqlmodel import Session, col, select

from skillsync_registry import audit
from skillsync_registry.accounts.access import ROLES, Viewer
from skillsync_registry.settings import Settings
from skillsync_registry.storage.tables import Member, Namespace, User
from skillsync_schemas.api import UserSettings
from skillsync_schemas.errors import Forbidden, SkillsyncError
from skillsync_schemas.names import slugify
from skillsync_schemas.paths import WINDOWS_DEVICE

PROVIDER = Viewer("(single sign-on)", admin=True)
log = logging.getLogger("skillsync")


class ProviderFailed(SkillsyncError):
    status = 502
    default_code = "sso-failed"


class _Client(OAuth2Mixin[Any], OpenIDMixin, BaseApp[Any]):
    client_cls = OAuth2Session


class Provider:
    def __init__(self, settings: Settings) -> None:
        self._groups_claim = settings.oidc_groups_claim
        self._client = _Client(
            FrameworkIntegration("sso"),
            client_id=settings.oidc_client_id,
            client_secret=settings.oidc_client_secret and settings.oidc_client_secret.get_secret_value(),
            server_metadata_url=f"{(settings.oidc_issuer or '').rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": settings.oidc_scopes,
                "code_challenge_method": "S256",
                "default_timeout": 10,
            },
        )

    def begin(self, callback: str) -> dict[str, str]:
        """The `url` to send the browser to, and the secrets that it must bring back for `finish`."""
        with _explained():
            return self._client.create_authorization_url(callback)

    def finish(self, callback: str, begun: Mapping[str, str], answer: Mapping[str, str]) -> dict[str, Any]:
        """The verified claims."""
        state = answer.get("state", "").encode()
        if answer.get("error"):
            raise Forbidden(f"the identity provider refused the sign-in ({answer['error'][:50]})")
        if not (state and begun.get("nonce") and hmac.compare_digest(state, begun.get("state", "").encode())):
            raise Forbidden(
                "this sign-in has expired, or was not begun in this browser", hint="sign in again"
            )
        with _explained():
            verifier = begun.get("code_verifier")
            token = self._client.fetch_access_token(
                callback, code=answer.get("code", ""), code_verifier=verifier
            )
            if not (claims := self._client.parse_id_token(token, begun["nonce"])):
                raise ProviderFailed(
                    "the identity provider gave no ID token", hint="the scopes must include openid"
                )
            if self._groups_claim in claims or "userinfo_endpoint" not in self._client.server_metadata:
                return dict(claims)
            return {**self._client.userinfo(token={**token, "userinfo": claims}), **claims}


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (AuthlibBaseError, RequestException) as error:
        log.warning("single sign-on failed: %s", error)
        raise ProviderFailed(
            "single sign-on failed", hint="try again; the registry's log has the cause"
        ) from None


def admit(session: Session, settings: Settings, claims: Mapping[str, Any]) -> str:
    """The account for these claims, made if need be, with the roles that its groups give it now."""
    claimed = claims.get(settings.oidc_groups_claim) or []
    groups = set(map(str, claimed if isinstance(claimed, list) else [claimed]))
    identity = f"{claims['iss']} {claims['sub']}"
    user = session.exec(select(User).where(User.sso_identity == identity)).first()
    if settings.oidc_required_group and settings.oidc_required_group not in groups:
        raise Forbidden(f"only members of {settings.oidc_required_group} may sign in here")
    user = user or _new_user(session, identity, claims)
    if user.disabled:
        raise Forbidden(f"the account {user.name} is disabled", hint="ask an administrator")

    grants = {grant for group in groups for grant in settings.oidc_roles.get(group, ())}
    if any("admin" in given for given in settings.oidc_roles.values()):
        audit.change(session, PROVIDER, "user.set", user, UserSettings(admin="admin" in grants))
    roles = {
        namespace: role
        for role in ROLES
        for namespace in session.exec(select(Namespace.name))
        if f"{namespace}:{role}" in grants
    }
    held = session.exec(select(Member).where(Member.account == user.name, col(Member.sso))).all()
    for member in held:
        if roles.get(member.namespace) == member.role:
            del roles[member.namespace]
        else:
            session.delete(member)
            audit.record(session, PROVIDER, "member.remove", user.name, member.namespace)
    session.flush()
    for namespace, role in roles.items():
        session.add(Member(account=user.name, namespace=namespace, sso=True, role=role))
        audit.record(session, PROVIDER, "member.add", user.name, namespace, role=role)
    return user.name


def _new_user(session: Session, identity: str, claims: Mapping[str, Any]) -> User:
    """People can choose their name at a provider, so it never leads to an account that exists."""
    names = (str(claims.get(key) or "").partition("@")[0] for key in ("preferred_username", "email", "name"))
    stem = next(filter(None, (slugify(name[:50]) for name in names)), "user")
    choices = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    name = next(
        name for name in choices if not session.get(User, name) and not WINDOWS_DEVICE.fullmatch(name)
    )
    user = User(name=name, sso_identity=identity)
    session.add(user)
    session.flush()
    audit.record(session, PROVIDER, "user.add", name)
    return user

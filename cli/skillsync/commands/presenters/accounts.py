"""Shows users, tokens and namespaces."""

from skillsync.output import terminal
from skillsync_schemas import api


def describe_namespace(namespace: api.NamespaceInfo) -> str:
    return namespace.visibility + ", with review" * namespace.review + ", gated" * namespace.gate


def show_token_expiry(issued: api.IssuedToken, owner: str | None, url: str) -> None:
    if not issued.expires_at:
        terminal.say("It lasts until it is revoked.")
    elif issued.shortened:
        terminal.warn(
            f"it ends on {issued.expires_at:%Y-%m-%d}, sooner than you asked, "
            "because it cannot outlast the token that you are signed in with"
        )
        page = f"/-/users/{owner}" if owner else "/-/account"
        terminal.hint(f"make a longer one at {url}{page}")
    else:
        terminal.say(f"It ends on {issued.expires_at:%Y-%m-%d}.")


def show_identity(identity: api.Identity, url: str, *, as_json: bool) -> None:
    if as_json:
        terminal.out_json({"registry": url, **identity.model_dump()})
        return
    limit = f", with a token only for {', '.join(identity.namespaces)}" if identity.namespaces else ""
    terminal.out(("bold", identity.user), " (administrator)" * identity.admin, f" at {url}{limit}")
    terminal.table([[f"  {namespace}", role] for namespace, role in sorted(identity.roles.items())])

"""A connection that is opened only if something needs it."""

import os
from functools import cached_property
from typing import TYPE_CHECKING

from skillsync.client.newer_client import Offer, note_offer
from skillsync_schemas.client_build import ClientBuild
from skillsync_schemas.errors import NotFound, SkillsyncError

if TYPE_CHECKING:
    from skillsync.client.transport import Transport

CHECK_SECONDS = 3.0


class Connection:
    """The registry's address, the token for it and the transport, each worked out at its first use."""

    def __init__(
        self,
        typed: str | None = None,
        project: str | None = None,
        *,
        offline: bool = False,
        patience: float | None = None,
        named: str | None = None,
    ) -> None:
        self.typed = typed
        """The registry on the command line."""
        self.project = project
        """The registry in skillsync.toml."""
        self.offline = offline
        self.patience = patience
        """Set when every request gets one try, which must be over in that many seconds."""
        self.named = named
        """The address of a registry under `[registries]`, which no option or variable replaces."""

    def use(self, url: str) -> None:
        """Talk to the registry that the user typed, whatever was worked out so far."""
        self.typed = url
        vars(self).pop("url", None)

    def to_named(self, url: str) -> "Connection":
        """A connection like this one, to another of the project's registries."""
        return Connection(offline=self.offline, patience=self.patience, named=url)

    @cached_property
    def url(self) -> str:
        from skillsync.client.credentials import choose_registry

        return self.named or choose_registry(self.typed, self.project)

    @cached_property
    def token(self) -> str | None:
        from skillsync.client.credentials import Logins, token_from_environment

        from_environment = token_from_environment(self.url, typed=bool(self.typed), warn=not self.named)
        return from_environment or Logins.load().tokens.get(self.url)

    @cached_property
    def transport(self) -> "Transport":
        return self._open(patience=self.patience)

    @cached_property
    def impatient(self) -> "Transport":
        """The transport for requests that a pull can do without. Together they wait at most `CHECK_SECONDS`."""
        return self._open(budget=CHECK_SECONDS)

    def not_shown(self, what: str) -> NotFound:
        """The error for something that the registry leaves out of its answers to this user."""
        if self.token:
            who, hint = "you", "ask an owner of the namespace for access"
        else:
            login = f"skillsync login {self.named}" if self.named else "skillsync login"
            who, hint = "anyone who is not signed in", f"sign in with `{login}`"
        return NotFound(f"the registry does not show {what} to {who}", hint=hint)

    def _open(self, *, patience: float | None = None, budget: float | None = None) -> "Transport":
        if self.offline:
            hint = "run it once without --offline"
            raise SkillsyncError("this needs the registry, and --offline is on", hint=hint, code="offline")
        from skillsync.client.transport import Transport

        return Transport(self.url, self.token, patience=patience, budget=budget, on_offer=self._note_client)

    def _note_client(self, client: ClientBuild) -> None:
        """Pass on which client the registry serves. Another organisation's, under `[registries]`, is ignored."""
        if not self.named:
            is_chosen_by_user = bool(
                self.token or self.typed or os.environ.get("SKILLSYNC_REGISTRY") or not self.project
            )
            note_offer(Offer(self.url, client, is_chosen_by_user))

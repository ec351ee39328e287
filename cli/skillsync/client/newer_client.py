"""Tells the user, at most once a day, that their registry has a newer client.

Every answer of the API names the registry's client in a header, so this costs no request. The answers are noted
as they arrive, and the notice is shown when the command ends.
"""

import time
from contextlib import suppress
from typing import NamedTuple

from skillsync.files import write_atomically
from skillsync.output import terminal
from skillsync_core import installation
from skillsync_core.installation import CLIENT_EXTRAS, Installer
from skillsync_schemas import __version__
from skillsync_schemas.client_build import ClientBuild, release_order

_DAY_SECONDS = 24 * 60 * 60


class Offer(NamedTuple):
    """The client that a registry serves."""

    registry: str
    client: ClientBuild
    is_chosen_by_user: bool
    """False if only a project names the registry. A clone can name any server, whose code we must not recommend."""

    def replaces(self, version: str, installed_from: str | None) -> bool:
        """Whether to recommend it over a client of that version, which came from the wheel at that address."""
        is_the_source = (installed_from or "").startswith(f"{self.registry}/api/v1/client/")
        if self.client.version == version:
            # Builds have no order, so only the registry that this one came from can have replaced it.
            return is_the_source and installed_from != self.client.url(self.registry)
        is_newer = release_order(self.client.version) > release_order(version)
        return is_newer and (is_the_source or self.is_chosen_by_user)

    @property
    def command(self) -> str:
        """The command that installs it in place of this copy."""
        extras = installation.installed_extras(CLIENT_EXTRAS)
        return Installer.of_this_copy().wheel_command(self.client.url(self.registry), extras)


_offers: dict[str, Offer] = {}


def note_offer(offer: Offer) -> None:
    """Remember what a registry's answer said of its client."""
    _offers[offer.registry] = offer


def how_to_upgrade(registry: str) -> str:
    """The remedy when a registry refuses this client. It takes the place of the notice."""
    offer = _offers.pop(registry, None)
    if offer and offer.replaces(__version__, installation.wheel_url()) and not installation.has_server():
        return f"upgrade with `{offer.command}`"
    command = Installer.of_this_copy().checkout_command(installation.installed_extras())
    return f"upgrade with `{command}` in a clone of that release of skillsync"


def show_notice() -> None:
    """Say on stderr how to get a newer client, if an answer named one and this was not said in the last day."""
    offers = list(_offers.values())
    _offers.clear()
    installed_from = installation.wheel_url() if offers else None
    offer = next((each for each in offers if each.replaces(__version__, installed_from)), None)
    if not offer or not _claim_todays_notice():
        return
    if offer.client.version == __version__:
        news = f"a new build of skillsync {__version__}"
    else:
        news = f"skillsync {offer.client.version}, and this is {__version__}"
    terminal.say(("cyan", "note:"), f" {offer.registry} has {news}")
    terminal.hint(f"upgrade with `{offer.command}`")
    if installation.has_server():
        terminal.hint("that installs only the client; to keep `serve`, upgrade from skillsync's repository")


def _claim_todays_notice() -> bool:
    """Record that the notice is shown now. False if it was shown in the last day, or if that cannot be recorded."""
    from platformdirs import user_state_path

    record = user_state_path("skillsync", appauthor=False) / "client-notice-v1"
    with suppress(OSError):
        # The record lies in the future after a wrong clock is corrected.
        if not record.exists() or abs(time.time() - record.stat().st_mtime) >= _DAY_SECONDS:
            write_atomically(record, b"", durable=False)
            return True
    return False

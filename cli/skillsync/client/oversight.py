"""The routes for who has which version, and for the audit log."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

from skillsync.client.effects import HARMLESS, REPEATABLE, once
from skillsync.client.routes import RouteGroup
from skillsync_schemas import api
from skillsync_schemas.errors import NotFound

MAX_EVENTS = 1_000
"""The most events that the registry gives in one answer."""
_Filtered = TypeVar("_Filtered", api.Usage, api.Standings)


class OversightRoutes(RouteGroup):
    """Reads what projects have reported, and what users have changed."""

    def usage(self, name: str, *, blocked: bool) -> api.Usage:
        """The projects that have a package, or any package of a namespace. An empty name means all."""
        return self._filtered(api.Usage, "/usage", name, blocked=blocked)

    def standings(self, name: str) -> api.Standings:
        """Which projects have what is required of them. `name` filters as it does for `usage`."""
        return self._filtered(api.Standings, "/usage/required", name)

    def _filtered(self, model: type[_Filtered], path: str, name: str, **query: bool) -> _Filtered:
        only = {"package" if "/" in name else "namespace": name}
        found = self._ask(model, "GET", path, HARMLESS, **query, **only)
        if not found.exists:
            raise NotFound(
                f"no such {'package' if '/' in name else 'package or namespace'}: {name}",
                hint="give NAMESPACE/NAME without a version, or a namespace; a private one also shows as missing",
            )
        return found

    def forget(self, name: str) -> api.Forgotten:
        """Drop the report of a checkout, by its id, or of a repository, by its address."""
        return self._ask(
            api.Forgotten,
            "DELETE",
            "/usage",
            once("`skillsync usage` shows whether it took effect"),
            name=name,
        )

    def confirm_scan(self, seen: api.ScannedCommit) -> bool:
        """Whether the registry's scan of a repository is of this commit."""
        return self._ask(api.ScanState, "POST", "/scans/confirm", REPEATABLE, seen).is_current

    def scan_failed(self, address: str) -> None:
        self._send("POST", "/scans/failed", REPEATABLE, api.ScannedRepository(address=address))

    def store_scan(self, scan: api.Scan) -> None:
        self._send("PUT", "/scans", REPEATABLE, scan)

    def dependents(self, package: str, version: str) -> api.Dependents:
        """The packages whose range allows this version."""
        return self._ask(api.Dependents, "GET", f"/packages/{package}/{version}/dependents", HARMLESS)

    def audit(self, filters: Mapping[str, str], limit: int, before: int | None = None) -> api.Events:
        """The newest events that match, or those below the id `before`."""
        return self._ask(api.Events, "GET", "/audit", HARMLESS, limit=limit, before=before, **filters)

    def audit_pages(self, filters: Mapping[str, str]) -> Iterator[api.Events]:
        """Every event that matches, newest first, a page at a time."""
        page = self.audit(filters, MAX_EVENTS)
        while page.events:
            yield page
            page = self.audit(filters, MAX_EVENTS, before=page.events[-1].id)

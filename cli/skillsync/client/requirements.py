"""The routes for the packages that projects must have."""

from skillsync.client.effects import HARMLESS, REPEATABLE, once
from skillsync.client.routes import RouteGroup
from skillsync_schemas import api

_REMOVES = once("`skillsync require` shows whether it took effect")


class RequirementRoutes(RouteGroup):
    """Reads and changes the requirements, and the exemptions from them."""

    def read(self) -> api.Requirements:
        return self._ask(api.Requirements, "GET", "/requirements", HARMLESS)

    def require(self, package: str, new: api.NewRequirement) -> api.RequirementsChanged:
        return self._ask(api.RequirementsChanged, "PUT", f"/requirements/{package}", REPEATABLE, new)

    def stop_requiring(self, package: str, projects: str | None) -> api.RequirementsChanged:
        """Remove the requirement with this pattern, or else all of the package's."""
        path = f"/requirements/{package}"
        return self._ask(api.RequirementsChanged, "DELETE", path, _REMOVES, projects=projects)

    def exempt(self, package: str, new: api.NewExemption) -> api.RequirementsChanged:
        path = f"/requirements/{package}/exemptions"
        return self._ask(api.RequirementsChanged, "PUT", path, REPEATABLE, new)

    def lift_exemption(self, package: str, project: str) -> api.RequirementsChanged:
        path = f"/requirements/{package}/exemptions"
        return self._ask(api.RequirementsChanged, "DELETE", path, _REMOVES, project=project)

    def policy(self) -> api.Policy:
        return self._ask(api.Policy, "GET", "/policy", HARMLESS)

    def set_source(self, pattern: str, *, is_allowed: bool) -> api.Policy:
        if is_allowed:
            return self._ask(
                api.Policy, "PUT", "/policy/sources", REPEATABLE, api.SourcePattern(pattern=pattern)
            )
        return self._ask(
            api.Policy,
            "DELETE",
            "/policy/sources",
            once("`skillsync policy` shows whether it took effect"),
            pattern=pattern,
        )

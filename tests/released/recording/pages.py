"""Lists an address for each page and download that the released server has outside its API."""

import re
import tempfile
from pathlib import Path

from fastapi.routing import iter_route_contexts

from skillsync_registry.registry import Registry
from skillsync_registry.settings import Settings
from skillsync_web.app import create_app
from tests.support.browser import Visitor

_VALUES = {
    "namespace": "open",
    "name": "open",
    "spec": "greet@1.0.0",
    "file:path": "SKILL.md",
    "proposal": "1",
}
_FOR_SIGNING_IN = ("/-/login", "/-/sso", "/-/sso/callback", "/-/welcome/{link}", "/-/resume/{number}")
"""They give no page to a visitor who is signed in."""
_WITH_OTHER_VALUES = [
    "/?q=review",
    "/team/review",
    "/team/review/evals",
    "/team/review/diff?from=1.0.0&to=1.1.0",
    "/team/deploy@1.3.0/review",
    "/-/publish?edit=team/review",
]


def record_pages(server):
    """The media type of each address, as an administrator gets it."""
    with tempfile.TemporaryDirectory() as data:
        routes = iter_route_contexts(create_app(Registry(Settings(data=Path(data)))).routes)
        templates = {route.path for route in routes if "GET" in (route.methods or ())}
    addresses = [_fill(path) for path in templates - set(_FOR_SIGNING_IN) if not path.startswith("/api/")]
    visitor = Visitor(server, "admin")
    pages = {}
    for address in sorted(addresses + _WITH_OTHER_VALUES):
        response = visitor.get(address)
        assert response.status == 200, (address, response.status)
        pages[address] = response.headers["Content-Type"].partition(";")[0]
    return pages


def _fill(template):
    values = _VALUES | {"name": "ada"} if template.startswith("/-/users/") else _VALUES
    return re.sub(r"\{([\w:]+)\}", lambda found: values[found[1]], template)

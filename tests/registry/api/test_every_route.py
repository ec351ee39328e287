"""Every route of the API and the catalog, against every role. A new route must be added to the table."""

import json
import re
from dataclasses import dataclass
from urllib.parse import urlencode

import pytest
from fastapi.routing import iter_route_contexts

from skillsync_core.authoring.draft import AuthoredFiles, build_draft
from skillsync_registry.registry import Registry
from skillsync_registry.settings import Settings
from skillsync_schemas.formats.archive import pack
from skillsync_web.app import create_app
from tests.support.browser import PASSWORD, Visitor
from tests.support.server import ADMIN_TOKEN, Server, as_files, skill_text, unique
from tests.support.webhook_listener import Listener

ROLES = ["anonymous", "stranger", "reader", "publisher", "reviewer", "owner", "admin"]
PRIVATE, PENDING = "zanzibar", "quokka"
"""Words that only a private package has, and that only its pending versions have."""
WHY = {"reason": "why"}
P, S = "/api/v1/packages/{namespace}/{name}", "/{namespace}/{spec}"
INDEX = "/.well-known/agent-skills/index.json"
FOR_INSTALLERS = [
    "/{namespace}" + INDEX,
    "/{namespace}/marketplace.json",
    S + INDEX,
    f"{S}/skill.zip",
    f"{S}/plugin.tgz",
]
REPORT = dict.fromkeys(("digest", "suite"), "sha256:" + "0" * 64) | {"model": "small", "cases": []}
SEEN = {"address": "git.test/shop", "branch": "main", "commit": "0" * 40, "client": "1"}
LOAD = {"name": "load_skill", "arguments": {"package": "{namespace}/demo", "version": "{version}"}}

# For each route: the least role that may use it in a private namespace, and what to send. Strings are templates.
ROUTES = {
    "GET /healthz": ("anonymous",),
    "GET /readyz": ("anonymous",),
    "GET /metrics": ("anonymous",),
    "HEAD /healthz": ("anonymous",),
    "GET /api/v1/openapi.json": ("anonymous",),
    "HEAD /api/v1/openapi.json": ("anonymous",),
    "GET /api/v1/search": ("anonymous", {"q": "zanzib quok demo"}),
    "POST /api/v1/search": ("anonymous", {"q": "zanzibbar quokkka"}),
    "POST /api/v1/index": ("anonymous", {"namespaces": ["{namespace}"], "packages": ["{namespace}/unborn"]}),
    "POST /api/v1/check": ("anonymous", {"locked": {"{namespace}/demo": "{version}"}}),
    "POST /api/v1/archives": (
        "anonymous",
        {"packages": [{"package": "{namespace}/demo", "version": "{version}"}]},
    ),
    "GET /api/v1/client": ("anonymous",),
    **{f"{method} /api/v1/client/{{build}}/{{filename}}": ("anonymous",) for method in ("GET", "HEAD")},
    "GET /-/get-started": ("anonymous",),
    "GET /api/v1/namespaces": ("anonymous",),
    "POST /api/v1/device": ("anonymous", {"name": "laptop"}),
    "POST /api/v1/device/token": ("anonymous", {"device_code": "unknown"}),
    "GET /api/v1/whoami": ("stranger",),
    "GET /api/v1/reviews": ("stranger",),
    "GET /api/v1/proposals": ("stranger",),
    "GET /api/v1/proposals/{proposal}": ("reviewer",),
    "GET /api/v1/proposals/{proposal}/review": ("reviewer",),
    "POST /api/v1/proposals/{proposal}/read": ("reviewer",),
    "POST /api/v1/proposals/{proposal}/comments": ("reviewer", {"text": "why"}),
    "GET /api/v1/usage": ("stranger",),
    "PUT /api/v1/usage": ("stranger", {"project": "shop", "locked": {"{namespace}/demo": "{version}"}}),
    "GET /api/v1/usage/required": ("stranger",),
    "DELETE /api/v1/usage": ("admin", {"name": "git.test/shop"}),
    "POST /-/usage/forget": ("admin", {"name": "git.test/shop"}),
    "POST /api/v1/copies": ("anonymous", {"contents": [REPORT["digest"]]}),
    "POST /api/v1/scans/confirm": ("admin", SEEN),
    "POST /api/v1/scans/failed": ("admin", {"address": "git.test/shop"}),
    "PUT /api/v1/scans": ("admin", SEEN | {"projects": [{"folder": "", "name": "shop"}], "copies": []}),
    "GET /api/v1/requirements": ("stranger",),
    "PUT /api/v1/requirements/{namespace}/{name}": ("admin", {"projects": "shop"}),
    "DELETE /api/v1/requirements/{namespace}/{name}": ("admin",),
    "PUT /api/v1/requirements/{namespace}/{name}/exemptions": ("admin", {"project": "shop"} | WHY),
    "DELETE /api/v1/requirements/{namespace}/{name}/exemptions": ("admin", {"project": "till"}),
    "GET /api/v1/tokens": ("stranger",),
    "POST /api/v1/tokens": ("stranger", {}),
    "DELETE /api/v1/token": ("stranger",),
    f"GET {P}": ("reader",),
    f"GET {P}/{{version}}/archive": ("reader",),
    f"GET {P}/{{version}}/outline": ("reader",),
    f"GET {P}/{{version}}/review": ("reader",),
    f"GET {P}/reports": ("reader",),
    f"GET {P}/uses": ("reader",),
    "POST /api/v1/packages": ("publisher",),
    f"POST {P}/{{version}}/reports": ("publisher", REPORT),
    f"PUT {P}/channels/{{channel}}": ("publisher", {"version": "{version}"}),
    f"DELETE {P}/channels/{{channel}}": ("publisher",),
    f"PUT {P}/deprecation": ("publisher", WHY),
    f"DELETE {P}/deprecation": ("publisher",),
    f"GET {P}/{{version}}/dependents": ("publisher",),
    f"PUT {P}/{{version}}/yank": ("publisher", WHY),
    f"DELETE {P}/{{version}}/yank": ("publisher",),
    f"POST {P}/{{version}}/approve": ("reviewer",),
    f"POST {P}/{{version}}/reject": ("reviewer", WHY),
    f"PUT {P}/{{version}}/block": ("reviewer", WHY),
    f"DELETE {P}/{{version}}/block": ("reviewer",),
    f"GET {P}/deletion": ("owner", {"version": "{version}"}),
    f"POST {P}/deletion": ("owner", {"version": "{version}"} | WHY),
    f"POST {P}/move": ("owner", {"to": "{namespace}/{new}", "dry_run": True}),
    "GET /api/v1/audit": ("owner",),
    "GET /api/v1/audit.jsonl": ("owner",),
    "PATCH /api/v1/namespaces/{name}": ("owner", {"description": "new"}),
    "GET /api/v1/namespaces/{name}/uses": ("owner",),
    "GET /api/v1/namespaces/{name}/members": ("owner",),
    "PUT /api/v1/namespaces/{name}/members/{user}": ("owner", {"role": "owner"}),
    "DELETE /api/v1/namespaces/{name}/members/{user}": ("owner",),
    "GET /api/v1/webhooks": ("owner", {"namespace": "{namespace}"}),
    "POST /api/v1/webhooks": ("owner", {"namespace": "{namespace}", "url": "not an address"}),
    "DELETE /api/v1/webhooks/{webhook}": ("owner",),
    "POST /api/v1/namespaces": ("admin", {"name": "{new}"}),
    "GET /api/v1/users": ("admin",),
    "POST /api/v1/users": ("admin", {"name": "{new}"}),
    "PATCH /api/v1/users/{name}": ("admin", {"disabled": False}),
    "POST /api/v1/users/{name}/invitation": ("admin",),
    "GET /api/v1/tokens/{number}/created": ("admin",),
    "DELETE /api/v1/tokens/{number}": ("admin",),
    "GET /": ("anonymous", {"q": "zanzib quok demo"}),
    "GET /feed.xml": ("anonymous",),
    "GET /-/login": ("anonymous",),
    "POST /-/login": ("anonymous", {"name": "{me}", "password": PASSWORD}),
    "POST /-/logout": ("anonymous",),
    "GET /-/welcome/{link}": ("anonymous",),
    "POST /-/welcome/{link}": ("anonymous", {"password": "short"}),
    "GET /-/sso": (None,),
    "GET /-/sso/callback": (None,),
    "GET /-/resume/{number}": (
        None,
    ),  # only for the browser that sent the form: see tests/web/forms/test_forms.py
    "GET /-/account": ("stranger",),
    "POST /-/account/tokens": ("stranger", {"name": "x"}),
    "POST /-/account/password": ("stranger", {"current": PASSWORD, "password": "short"}),
    "GET /-/device": ("stranger",),
    "POST /-/device": ("stranger", {"code": "{code}"}),
    "GET /-/reviews": ("stranger",),
    "GET /-/proposals": ("stranger",),
    "GET /-/proposals/{proposal}": ("reviewer",),
    "POST /-/proposals/{proposal}": ("reviewer", {"action": "comment", "revision": "1"} | WHY),
    "GET /-/usage": ("stranger",),
    "GET /api/v1/policy": ("stranger",),
    "PUT /api/v1/policy/sources": ("admin", {"pattern": "git.test"}),
    "DELETE /api/v1/policy/sources": ("admin", {"pattern": "git.test"}),
    "POST /-/sources": ("admin", {"pattern": "git.test"}),
    "GET /-/repositories": ("stranger",),
    "GET /-/device/approved": ("stranger",),
    "GET /-/publish": ("reader", {"edit": "{namespace}/demo"}),
    "POST /-/publish": (
        "reader",
        {"namespace": "{namespace}", "name": "demo", "text": "New", "action": "preview"},
    ),
    "GET /{name}": ("reader",),
    **{f"{method} {INDEX}": ("anonymous",) for method in ("GET", "HEAD")},
    **{f"{method} {path}": ("reader",) for method in ("GET", "HEAD") for path in FOR_INSTALLERS},
    "POST /api/v1/mcp": ("stranger", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": LOAD}),
    "GET /{namespace}/feed.xml": ("reader",),
    **{
        f"GET {S}{tab}": ("reader",)
        for tab in ("", "/files", "/files/{file:path}", "/raw/{file:path}", "/review")
    },
    **{f"GET {S}{tab}": ("reader",) for tab in ("/versions", "/dependencies", "/evals", "/used-by")},
    f"GET {S}/diff": ("reader", {"from": "1.0.0", "to": "{version}"}),
    f"GET {S}/manage": ("publisher",),
    f"POST {S}/channels": ("publisher", {"channel": "beta"}),
    f"POST {S}/deprecation": ("publisher", WHY | {"shown.reason": ""}),
    f"POST {S}/state": ("reviewer", {"action": "block"} | WHY),
    f"POST {S}/deletion": ("owner", WHY),
    f"POST {S}/move": ("owner", {"to": "{namespace}/{new}"}),
    "GET /-/audit": ("owner",),
    "GET /-/audit.jsonl": ("owner",),
    "GET /-/namespaces/{name}": ("owner",),
    "GET /-/namespaces/{name}/uses": ("owner",),
    "POST /-/namespaces/{name}": ("owner", {"description": "new", "shown.description": ""}),
    "POST /-/namespaces/{name}/members": ("owner", {"user": "{user}", "role": "owner"}),
    "GET /-/required": ("stranger",),
    "POST /-/required": ("admin", {"package": "{namespace}/demo", "projects": "shop"}),
    "POST /-/required/remove": ("admin", {"package": "{namespace}/demo", "projects": "shop, till"}),
    "POST /-/required/exemptions": ("admin", {"package": "{namespace}/demo", "project": "shop"} | WHY),
    "POST /-/required/exemptions/remove": ("admin", {"package": "{namespace}/demo", "project": "till"}),
    "GET /-/admin": ("admin",),
    "GET /-/webhooks": ("admin",),
    "POST /-/webhooks": ("admin", {"webhook_url": "not an address"}),
    "POST /-/namespaces": ("admin", {"name": "{new}"}),
    "POST /-/users": ("admin", {"name": "{new}"}),
    "GET /-/users/{name}": ("admin",),
    "POST /-/users/{name}": ("admin", {"disabled": "false"}),
    "POST /-/users/{name}/invitation": ("admin",),
    "POST /-/users/{name}/tokens": ("admin", {"name": "x"}),
    "POST /-/account/tokens/{number}/revoke": ("admin",),
}


def test_the_table_has_every_route(tmp_path):
    routes = iter_route_contexts(create_app(Registry(Settings(data=tmp_path))).routes)
    served = {f"{method} {route.path}" for route in routes for method in route.methods or ["MOUNT"]}
    assert served - {"MOUNT /-/static"} == set(ROUTES)


@dataclass
class Caller:
    name: str
    token: str | None
    visitor: Visitor
    csrf: str


class World:
    def __init__(self, server, listener):
        self.server, self.listener, self.callers = server, listener, {}
        self.author, self.author_token = server.user()
        server.api("POST", "/namespaces", name="open", visibility="public")
        server.skill("open/demo")
        for role in ROLES:
            name = server.api("POST", "/users", name=unique("user"), admin=role == "admin")["user"]
            token, visitor = server.api("POST", "/tokens", user=name)["token"], Visitor(server, name)
            if role == "anonymous":
                token, visitor = None, Visitor(server)
            self.callers[role] = Caller(
                name, token, visitor, visitor.csrf("/-/account" if token else "/-/login")
            )

    def scene(self):
        """A private namespace with a published version, a pending one, and a package that is only pending."""
        server, ns = self.server, self.server.namespace("private", description=PRIVATE)
        for role in ROLES[2:-1]:
            server.api("PUT", f"/namespaces/{ns}/members/{self.callers[role].name}", role=role)
        server.api("PUT", f"/namespaces/{ns}/members/{self.author}", role="reader")
        server.skill(f"{ns}/demo", PRIVATE, "1.0.0", description=PRIVATE, needs={"open/demo": "*"})
        server.api("PUT", f"/packages/{ns}/demo/channels/stable", version="1.0.0")
        server.api("PUT", f"/requirements/{ns}/demo", projects="shop, till")
        server.api("PUT", f"/requirements/{ns}/demo/exemptions", project="till", reason=PRIVATE)
        for name in ("demo", "unborn"):
            files = {
                "SKILL.md": skill_text(name, PENDING, PENDING),
                "skillpack.toml": 'dependencies."open/demo" = "*"',
            }
            server.publish(
                f"{ns}/{name}", files, self.author_token, version="7.7.7", notes=PENDING, propose=True
            )
        server.api("PUT", "/usage", self.author_token, project=PRIVATE, locked={f"{ns}/demo": "1.0.0"})
        server.api("PUT", "/usage", self.author_token, project=PENDING, locked={f"{ns}/demo": "7.7.7"})
        server.api("POST", "/tokens", user=self.author)
        return {
            "namespace": ns,
            "user": self.author,
            "webhook": self.listener.subscribe(server, ns),
            "proposal": server.api("GET", f"/packages/{ns}/demo/7.7.7/review")["proposal"],
            "number": server.api("GET", f"/tokens?user={self.author}")["tokens"][0]["id"],
            "link": server.api("POST", f"/users/{self.author}/invitation")["path"].rpartition("/")[2],
        }

    def call(self, role, route, scene, package="demo", version="1.0.0"):
        """The status and the text of the answer. A redirect to the sign-in page counts as a 401."""
        caller, (method, path), ns = self.callers[role], route.split(), scene["namespace"]
        name = scene["user"] if "/users/" in path else package if "{namespace}/{name}" in path else ns
        values = scene | {"name": name, "version": version, "spec": f"{package}@{version}", "me": caller.name}
        values |= {"channel": "stable", "file:path": "SKILL.md", "new": unique("new")}
        if "{build}" in route:
            values["build"], values["filename"] = self.server.api("GET", "/client")["wheel"].split("/")[-2:]
        if route == "POST /-/device":
            values["code"] = self.server.api("POST", "/device", name="x")["user_code"]

        if route == "DELETE /api/v1/policy/sources":
            self.server.api("PUT", "/policy/sources", pattern="git.test")
        if route in ("DELETE /api/v1/usage", "POST /-/usage/forget"):
            self.server.api("PUT", "/scans", **ROUTES["PUT /api/v1/scans"][1])

        def fill(template):
            return re.sub(r"\{([\w:]+)\}", lambda found: str(values[found[1]]), template)

        path, sent = fill(path), json.loads(fill(json.dumps(ROUTES[route][1] if ROUTES[route][1:] else None)))
        if sent and (
            method == "GET" or (method == "DELETE" and re.search("/requirements/|/usage|/policy/", path))
        ):
            path, sent = f"{path}?{urlencode(sent)}", None
        if path == "/api/v1/packages":
            made = build_draft(AuthoredFiles("demo", as_files({"SKILL.md": "New"})), ns).package
            response = self.server.request(
                "POST", f"/packages?digest={made.digest}", caller.token, body=pack(made.files)
            )
        elif path == "/api/v1/token":  # it ends the token that is sent, so that must be a spare one
            spare = caller.token and self.server.api("POST", "/tokens", caller.token)["token"]
            response = self.server.request(method, "/token", spare)
        elif path.startswith("/api/"):
            accept = {"Accept": "application/json, text/event-stream"}
            response = self.server.request(
                method, path.removeprefix("/api/v1"), caller.token, accept, json=sent
            )
        elif route.split()[1] in (INDEX, *FOR_INSTALLERS):
            bearer = {"Authorization": f"Bearer {caller.token}"} if caller.token else {}
            response = self.server.http.request(method, self.server.url + path, headers=bearer)
        else:
            visitor = Visitor(self.server, caller.name if caller.token and "logout" in path else None)
            csrf = visitor.csrf("/-/account") if visitor.cookies else caller.csrf
            visitor.cookies = visitor.cookies or dict(caller.visitor.cookies)
            response = visitor.request(
                method, path, fields=(sent or {}) | {"csrf": csrf} if method == "POST" else None
            )
            if caller.token and "logout" in path:
                caller.visitor = Visitor(self.server, caller.name)
                caller.csrf = caller.visitor.csrf("/-/account")
        to_sign_in = "/-/login" in response.headers.get("Location", "")
        return 401 if to_sign_in else response.status, response.data.decode(errors="replace")

    def last_change(self):
        events = self.server.api("GET", "/audit?limit=50", ADMIN_TOKEN)["events"]
        return next(event for event in events if not event["action"].startswith("sign-in."))


@pytest.fixture(scope="module")
def world(tmp_path_factory, backend):
    folder = tmp_path_factory.mktemp("routes")
    with Listener() as listener, Server(folder, SKILLSYNC_RATE_LIMIT="1000000", **backend()) as server:
        yield World(server, listener)


@pytest.mark.thorough
def test_each_route_lets_in_exactly_its_roles(world):
    scene = world.scene()
    for route, (least, *_) in ROUTES.items():
        for role in ROLES:
            allowed, before = least and ROLES.index(role) >= ROLES.index(least), world.last_change()
            status, text = world.call(role, route, scene)
            assert (status in (401, 403, 404)) != bool(allowed), (route, role, status, text[-600:])
            assert status < 500, (route, role)
            if world.last_change() != before and "logout" not in route:
                assert allowed and role != "anonymous", (route, role)
                scene = (
                    world.scene()
                    if re.search("DELETE|deletion|state|revoke|block|members|approve|yank", route)
                    else scene
                )


@pytest.mark.thorough
def test_what_is_hidden_answers_as_what_does_not_exist(world):
    scene = world.scene()
    nowhere = scene | {"namespace": unique("ns")}
    for route, (least, *_) in ROUTES.items():
        if "logout" in route or (
            least == "anonymous" and route.startswith("POST") and "/api/v1/" not in route
        ):
            continue
        is_about_a_package = "{namespace}" in str([route, ROUTES[route]]) or "namespaces/{name}" in route
        for role in ROLES[:2]:
            status, text = world.call(role, route, scene)
            assert PRIVATE not in text, (route, role)
            if is_about_a_package or route in ("GET /{name}", "POST /api/v1/packages"):
                same = (status, text.replace(scene["namespace"], nowhere["namespace"]))
                assert world.call(role, route, nowhere) == same, (route, role)
            else:
                assert scene["namespace"] not in text, (route, role)
        for role in ROLES[:4] if route != "POST /api/v1/packages" else ():
            for package, absent in (("demo", "demo"), ("unborn", "nobody")):
                status, text = world.call(role, route, scene, package, "7.7.7")
                assert PENDING not in text, (route, role)
                if re.search(r"\{(version|spec)\}", str([route, ROUTES[route]])):
                    same = (status, text.replace("7.7.7", "8.8.8").replace(package, absent))
                    assert world.call(role, route, scene, absent, "8.8.8") == same, (route, role)
            text = world.call(role, route, scene)[1]
            assert not re.search(rf"{PENDING}|7\.7\.7|unborn", text), (route, role)
    for role in ROLES[:2]:
        for path in ("/", "/open/demo", "/open/demo/dependencies"):
            assert not re.search(f"{PRIVATE}|{scene['namespace']}", world.callers[role].visitor.text(path))
    assert "unborn" not in world.callers["reader"].visitor.text("/open/demo/dependencies")
    assert PENDING in world.call("reviewer", "GET /-/reviews", scene)[1]

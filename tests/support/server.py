"""A real `skillsync serve` process, and a small client for setting the scene."""

import json
import os
import re
import socket
import subprocess
import sys
import time
import uuid
from urllib.parse import urlencode

import urllib3

from skillsync_core.authoring.draft import AuthoredFiles, build_draft
from skillsync_schemas.formats.archive import File, pack
from tests.support.forked_server import ForkedServer

ADMIN_TOKEN = "test-admin-token-0123456789"
SKILLSYNC = [sys.executable, "-m", "skillsync"]
_WINDOWS_VARIABLES = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP", "PYTHONPATH")


def home_variables(home):
    """The variables that move a user's folders. On Windows, platformdirs asks the shell unless it is overridden."""
    overrides = ("WIN_PD_OVERRIDE_LOCAL_APPDATA", "WIN_PD_OVERRIDE_APPDATA")
    return dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA", "APPDATA", *overrides), str(home))


def clean_environment(home, **extra):
    """No real home folder, login, proxy or git configuration."""
    names = ("PATH", "TMPDIR", *(_WINDOWS_VARIABLES if os.name == "nt" else ()))
    keep = {key: os.environ[key] for key in names if key in os.environ}
    return keep | home_variables(home) | {"LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1"} | extra


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def unique(prefix):
    return f"{prefix}-{uuid.uuid4().hex[:8]}"


def skill_text(name, body="Do the thing.\n", description="A skill for tests."):
    return f"---\nname: {name}\ndescription: {description}\n---\n{body}"


def as_files(files):
    return {
        path: data if isinstance(data, File) else File(data.encode() if isinstance(data, str) else data)
        for path, data in files.items()
    }


class Server:
    forks = False
    """Whether a server with no `command` of its own is a fork. The tests set it, and the benchmarks do not."""

    def __init__(self, folder, *arguments, command=None, port=0, **environment):
        self.data, self.log = folder / "data", folder / "server.log"
        folder.mkdir(parents=True, exist_ok=True)
        environment = clean_environment(folder, **{"SKILLSYNC_ADMIN_TOKEN": ADMIN_TOKEN} | environment)
        self.settings = {
            key: value for key, value in environment.items() if key.startswith(("SKILLSYNC", "AWS"))
        }
        arguments = ["serve", "--data", str(self.data), "--port", str(port), *arguments]
        with self.log.open("wb") as log:
            if command or not self.forks:
                command = [*(command or SKILLSYNC), *arguments]
                self.process = subprocess.Popen(command, env=environment, cwd=folder, stdout=log, stderr=log)
            else:
                self.process = ForkedServer(arguments, environment, folder, self.log)
        self.http = urllib3.PoolManager(retries=False, timeout=120, maxsize=20)
        deadline = time.monotonic() + 90
        while not (found := re.search(r"listening on (\S+)", self.log.read_text())):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"the server did not start:\n{self.log.read_text()}")
            time.sleep(0.01)
        self.url = found[1]
        assert self.http.request("GET", f"{self.url}/healthz").status == 200

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def request(self, method, path, token=ADMIN_TOKEN, headers=(), **options):
        headers = dict(headers) | ({"Authorization": f"Bearer {token}"} if token else {})
        return self.http.request(method, f"{self.url}/api/v1{path}", headers=headers, **options)

    def page(self, path, **options):
        return self.http.request("GET", self.url + path, redirect=False, **options)

    def api(self, method, path, token=ADMIN_TOKEN, **body):
        response = self.request(method, path, token, json=body if method != "GET" else None)
        assert response.status < 300, response.data
        return response.json() if response.data else None

    def upload(self, package, files=None, token=ADMIN_TOKEN, **query):
        namespace, name = package.split("/")
        draft = build_draft(AuthoredFiles(name, as_files(files or {"SKILL.md": skill_text(name)})), namespace)
        query = {key: value for key, value in query.items() if value} | {"digest": draft.package.digest}
        path = "/packages?" + urlencode(query)
        return self.request("POST", path, token, body=pack(draft.package.files))

    def publish(self, package, files=None, token=ADMIN_TOKEN, **query):
        response = self.upload(package, files, token, **query)
        assert response.status == 200, response.data
        return response.json()["version"]

    def skill(
        self,
        package,
        body="Do the thing.\n",
        version=None,
        *,
        needs=None,
        files=None,
        by=ADMIN_TOKEN,
        **words,
    ):
        files = {"SKILL.md": skill_text(package.split("/")[1], body, **words), **(files or {})}
        if needs:
            files["skillpack.toml"] = "[dependencies]\n" + "".join(
                f'"{k}" = "{v}"\n' for k, v in needs.items()
            )
        return self.publish(package, files, by, version=version)

    def rule(self, package, body="Be brief.\n", version=None, *, header="alwaysApply: true", files=None):
        return self.publish(
            package, {"RULE.md": f"---\n{header}\n---\n{body}", **(files or {})}, version=version
        )

    def hook(self, package, command, event="SessionStart", files=None):
        manifest = f'[[hooks]]\nevent = "{event}"\ncommand = {json.dumps(command)}\n'
        return self.publish(package, {"skillpack.toml": manifest, **(files or {})})

    def mcp(self, package, settings='command = "uvx"\nargs = ["demo"]\nenv = ["DEMO_TOKEN"]', files=None):
        return self.publish(package, {"skillpack.toml": f"[mcp]\n{settings}\n", **(files or {})})

    def namespace(self, visibility="internal", **settings):
        return self.api("POST", "/namespaces", name=unique("ns"), visibility=visibility, **settings)["name"]

    def state(self, package, version):
        return next(
            each["state"]
            for each in self.api("GET", f"/packages/{package}")["versions"]
            if each["version"] == version
        )

    def user(self, **roles):
        """A new user's name and token. Roles are given as `publisher=namespace`."""
        name = self.api("POST", "/users", name=unique("user"))["user"]
        for role, namespace in roles.items():
            self.api("PUT", f"/namespaces/{namespace}/members/{name}", role=role)
        return name, self.api("POST", "/tokens", user=name)["token"]

    def blobs(self):
        return {path.name for path in self.data.glob("blobs/*/*/*")}

"""Asks the released registry for all that it holds, so that a test can ask the current one the same."""

import hashlib

_PER_USER = ("/whoami", "/namespaces", "/search?sort=name", "/reviews")


def record_answers(server, tokens, further_requests=()):
    """A list of requests, each with the status and the JSON, digest or error code of its answer."""
    requests = [(user, path) for user in (*tokens, "anonymous") for path in _PER_USER]
    requests += [(user, "/packages/vault/payroll") for user in ("ada", "bob", "robot", "anonymous")]
    paths = ["/users", "/audit?limit=1000"]
    paths += [f"/tokens?user={user['user']}" for user in server.api("GET", "/users")["users"]]
    paths += [
        f"/namespaces/{namespace['name']}/members"
        for namespace in server.api("GET", "/namespaces")["namespaces"]
    ]
    archives = []
    for hit in server.api("GET", "/search?sort=name&limit=100")["results"]:
        package = f"/packages/{hit['package']}"
        paths += [package, f"{package}/reports"]
        for version in server.api("GET", package)["versions"]:
            paths.append(f"{package}?version={version['version']}")
            archives.append(f"{package}/{version['version']}/archive")
    requests += [("admin", path) for path in paths]
    requests += further_requests
    # Archives come last, since fetching one changes the download counts in the other answers.
    requests += [("admin", path) for path in archives]
    return [_answer(server, tokens, user, path) for user, path in requests]


def _answer(server, tokens, user, path):
    response = server.request("GET", path, tokens.get(user))
    answer = {"user": user, "path": path, "status": response.status}
    if response.status != 200:
        return answer | {"json": {"code": response.json()["code"]}}
    if path.endswith("/archive"):
        return answer | {"sha256": hashlib.sha256(response.data).hexdigest()}
    return answer | {"json": response.json()}

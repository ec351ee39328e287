"""The rate of a pull's check beside an empty FastAPI route, and what bad uploads cost.

`wrk` uses 32 connections and 100 people's tokens against one worker, and shares its cores with it and the database.
Each check names 50 packages, three of them required. A figure is the median of three interleaved rounds.
"""

import io
import json
import re
import socket
import subprocess
import sys
import time
import zipfile
from statistics import median

import urllib3

from benchmarks.measure import megabytes, row
from tests.support.server import ADMIN_TOKEN, SKILLSYNC, Server, free_port
from tests.support.services import Postgres, wait_until

MEMORY_CAP = 512 << 20
EMPTY = """
import sys, fastapi, uvicorn
from skillsync_web.running import OPTIONS
app = fastapi.FastAPI()
@app.get("/")
async def empty():
    return {}
uvicorn.run(app, port=int(sys.argv[1]), **OPTIONS)
"""


def run(folder):
    port = free_port()
    with Postgres() as postgres, subprocess.Popen([sys.executable, "-c", EMPTY, str(port)]) as empty:
        try:
            wait_until(lambda: urllib3.request("GET", f"http://127.0.0.1:{port}", retries=False))
            for name, settings in (("SQLite", {}), ("PostgreSQL", postgres.settings())):
                with Server(folder / name, SKILLSYNC_RATE_LIMIT="100000000", **settings) as server:
                    _checks(folder, name, server, f"http://127.0.0.1:{port}/")
        finally:
            empty.terminate()
    with Server(folder / "capped", command=["prlimit", f"--data={MEMORY_CAP}", *SKILLSYNC]) as server:
        _bad_uploads(server)


def _rate(url, *options):
    report = subprocess.check_output(["wrk", "-t1", "-c32", "-d3s", *map(str, options), url], text=True)
    assert "Non-2xx" not in report, report
    return float(re.search(r"Requests/sec:\s+(\S+)", report)[1])


def _checks(folder, name, server, empty):
    locked = {f"team/s{number}": server.skill(f"team/s{number}") for number in range(50)}
    for number in range(3):
        server.api("PUT", f"/requirements/team/s{number}", version="*", projects="web-*")
    digests = {f"{package}@{version}": f"sha256:{'0' * 64}" for package, version in locked.items()}
    body = json.dumps({"locked": locked, "digests": digests})[:-1]
    tokens = ", ".join(f'"Bearer {server.user()[1]}"' for _ in range(100))
    headers = "{Authorization = tokens[math.random(#tokens)]}"
    for label, number, target in (
        ("as last time", "0", 0.4),
        ("never asked before", "math.random(1e9)", 0.15 if name == "SQLite" else 0.1),
    ):
        script = folder / "check.lua"
        script.write_text(
            f"math.randomseed(os.time()); tokens = {{{tokens}}}; request = function() "
            f"return wrk.format('POST', nil, {headers}, '{body}, \"project\": \"web-' .. {number} .. '\"}}') end"
        )
        rounds = [(_rate(f"{server.url}/api/v1/check", "-s", script), _rate(empty)) for _ in range(3)]
        ratio, rate = median(ours / bare for ours, bare in rounds), median(ours for ours, _ in rounds)
        row(
            f"Check on {name}, {label}",
            f"{ratio:.2f} x ({rate:,.0f} a second)",
            f">= {target} x",
            ratio >= target,
        )


def _bad_uploads(server):
    path, bomb = f"/packages?digest=sha256:{'0' * 64}", io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("big", "w") as member:
        for _ in range(1024):
            member.write(bytes(1 << 20))
    lying = bomb.getvalue().replace((1 << 30).to_bytes(4, "little"), (1 << 10).to_bytes(4, "little"))

    def endless():
        with socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2]))) as client:
            head = f"POST /api/v1{path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {ADMIN_TOKEN}\r\n"
            client.sendall(f"{head}Transfer-Encoding: chunked\r\n\r\n".encode())
            for _ in range(56):
                client.sendall(b"100000\r\n" + bytes(1 << 20) + b"\r\n")
            return int(client.recv(12)[9:])

    declared = {"Content-Length": str(1 << 30), "Connection": "close"}
    for label, send in {
        "An upload that declares 1 GB": lambda: (
            server.request("POST", path, headers=declared, body=b"").status
        ),
        "An upload that does not end": endless,
        "A zip of 1 MB that holds 1 GB": lambda: server.request("POST", path, body=bomb.getvalue()).status,
        "The same, with a false size": lambda: server.request("POST", path, body=lying).status,
    }.items():
        start = time.perf_counter()
        status, took = send(), time.perf_counter() - start
        row(label, f"{status} in {took * 1000:.0f} ms", "< 1 s", status in (413, 422) and took < 1)
    row(
        "Peak memory",
        f"{megabytes(server.process, 'VmHWM'):.0f} MB",
        f"cap {MEMORY_CAP >> 20} MB",
        server.page("/readyz").status == 200,
    )

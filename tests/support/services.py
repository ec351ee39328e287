"""Real PostgreSQL, PgBouncer, S3 and nginx, started on loopback."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psycopg
import urllib3

from tests.support.corpus import ROOT
from tests.support.server import free_port, unique

_PATH = os.pathsep.join(
    [str(ROOT / ".tools/servers/bin"), *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
)

# PostgreSQL and PgBouncer refuse to run as root.
NOT_ROOT = {"user": "nobody", "group": "nogroup"} if hasattr(os, "geteuid") and os.geteuid() == 0 else {}


def find(program):
    return shutil.which(program, path=f"{_PATH}{os.pathsep}{os.environ['PATH']}{os.pathsep}/usr/sbin")


def wait_until(is_ready, seconds=90):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError, psycopg.OperationalError, urllib3.exceptions.HTTPError):
            if is_ready():
                return
        time.sleep(0.1)
    raise TimeoutError(is_ready)


class Service:
    process = None

    def __init__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="skillsync-service-")), free_port()

    def spawn(self, *command, **options):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                list(map(str, command)), cwd=self.folder, stdout=log, stderr=log, **options
            )

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def __exit__(self, *_):
        if self.process:
            self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)


class Postgres(Service):
    def start(self):
        user = NOT_ROOT
        if not (self.folder / "data").exists():
            if user:
                shutil.chown(self.folder, **user)
            self.spawn(
                find("initdb"), "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync", **user
            )
            assert self.process.wait() == 0, (self.folder / "log").read_text()
        self.spawn(find("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", "", **user)
        wait_until(lambda: psycopg.connect(self.url("postgres")).close() is None)

    def stop(self):
        self.process.send_signal(2)  # a fast shutdown, which ends every session
        self.process.wait()

    def url(self, database):
        return f"postgresql://test:hunter2@127.0.0.1:{self.port}/{database}"

    def settings(self):
        """For a new, empty database."""
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f'CREATE DATABASE "{(name := unique("db"))}"')
        return {"SKILLSYNC_DATABASE_URL": self.url(name)}


class PgBouncer(Service):
    """Pools a PostgreSQL's connections in transaction mode."""

    def __init__(self, postgres):
        super().__init__()
        self._postgres = postgres

    def start(self):
        (self.folder / "users.txt").write_text('"test" "hunter2"\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self._postgres.port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users.txt\n"
            "pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
        )
        self.folder.chmod(0o755)
        self.spawn(find("pgbouncer"), "pgbouncer.ini", **NOT_ROOT)
        wait_until(lambda: psycopg.connect(self._through_us(self._postgres.url("postgres"))).close() is None)

    def _through_us(self, url):
        return url.replace(f":{self._postgres.port}/", f":{self.port}/")

    def settings(self):
        return {name: self._through_us(url) for name, url in self._postgres.settings().items()}


class S3(Service):
    KEYS = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "not-a-secret"}

    def start(self):
        ports = {
            f"{part}.port{grpc}": free_port()
            for part in ("master", "volume", "filer", "s3")
            for grpc in ("", ".grpc")
        }
        ports |= {"s3.port": self.port, "s3.port.iceberg": 0}
        options = [
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            "-master.telemetry=false",
            "-master.volumeSizeLimitMB=64",
        ]
        options += [f"-{name}={port}" for name, port in ports.items()]
        self.spawn(
            find("weed"), "server", "-s3", "-dir=.", *options, env={"HOME": str(self.folder)} | self.KEYS
        )
        first_file = (
            f"http://127.0.0.1:{ports['filer.port']}/buckets/skills/ready"  # which also makes the bucket
        )
        wait_until(lambda: urllib3.request("PUT", first_file, body=b"x" * 9999, retries=False).status < 300)
        wait_until(lambda: urllib3.request("GET", f"http://127.0.0.1:{self.port}", retries=False))

    def stop(self):
        self.process.kill()
        self.process.wait()
        for socket in re.findall(r"Unix socket (\S+\.sock)", (self.folder / "log").read_text()):
            Path(socket).unlink(missing_ok=True)

    def settings(self):
        access = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}", "AWS_ALLOW_HTTP": "true"} | self.KEYS
        return access | {"SKILLSYNC_STORAGE_URL": f"s3://skills/{unique('prefix')}"}


class Nginx(Service):
    """Balances the replicas, under the prefix /skills."""

    def __init__(self, ports):
        super().__init__()
        self.url, self._ports = f"http://127.0.0.1:{self.port}/skills", ports

    def start(self):
        servers = "".join(f"server 127.0.0.1:{port} fail_timeout=1s;" for port in self._ports)
        folders = "".join(
            f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (self.folder / "nginx.conf").write_text(
            f"""daemon off; master_process off; pid pid; events {{}}
            http {{ access_log off; {folders} upstream replicas {{ {servers} }}
                server {{ listen 127.0.0.1:{self.port}; client_max_body_size 60m;
                    location /skills/ {{ proxy_pass http://replicas/; }} }} }}"""
        )
        self.spawn(find("nginx"), "-p", self.folder, "-c", "nginx.conf", "-e", "stderr")
        wait_until(lambda: urllib3.request("GET", f"{self.url}/healthz", retries=False).status == 200)

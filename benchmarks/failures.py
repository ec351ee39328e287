"""100 clients pull and publish while servers are killed, and a backup is taken meanwhile.

Two replicas run behind nginx on PostgreSQL and S3: one is killed, and PostgreSQL is restarted. The embedded server
is killed three times. Each client pauses for up to two seconds between operations.
"""

import random
import shutil
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

from benchmarks.measure import row, skillsync
from skillsync.client.api import RegistryClient
from skillsync.client.connection import Connection
from skillsync_core.authoring.draft import AuthoredFiles, build_draft
from skillsync_schemas.api import PublishOptions
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.archive import File, pack, unpack
from tests.support.machine import Machine, tree
from tests.support.server import ADMIN_TOKEN, Server, free_port, skill_text
from tests.support.services import S3, Nginx, Postgres

CLIENTS, WHOLE_COMMANDS = 100, 4
"""All use the product's own client. So many are the whole `skillsync pull`, and the rest are threads."""
PAUSE = 6


def run(folder):
    with ExitStack() as stack:
        postgres, s3 = stack.enter_context(Postgres()), stack.enter_context(S3())
        settings, ports = postgres.settings() | s3.settings(), [free_port(), free_port()]

        def start(name, port, **settings):
            return stack.enter_context(Server(folder / name, port=port, **settings))

        replicas = [start(f"replica-{port}", port, **settings) for port in ports]

        def restart_postgres():
            postgres.stop()
            postgres.start()

        events = [replicas[0].process.kill, restart_postgres, lambda: start("again", ports[0], **settings)]
        _drill("Two replicas", folder / "a", stack.enter_context(Nginx(ports)).url, replicas[1], events)

        servers = [start("embedded", port := free_port())]

        def kill_and_start():
            servers[-1].process.kill()
            servers[-1].process.wait()
            servers.append(start("embedded", port))

        _drill("Embedded", folder / "b", servers[0].url, servers[0], [kill_and_start] * 3)


def _client(url):
    connection = Connection(url)
    connection.token = ADMIN_TOKEN
    return RegistryClient(connection)


def _content(client, name, version):
    return unpack(client.connection.transport.request("GET", f"/packages/{name}/{version}/archive"))


def _drill(label, folder, url, server, events):
    acknowledged, counts, stop = [], Counter(), threading.Event()

    def publish(client, name, chance):
        files = {"SKILL.md": File(skill_text(name).encode()), "data": File(chance.randbytes(20_000))}
        package = build_draft(AuthoredFiles(name, files), "team").package
        answer = client.publish(pack(package.files), package.digest, PublishOptions())
        acknowledged.append((package.name, answer.version, package.files))

    for number in range(10):
        publish(_client(url), f"s{number}", random.Random(number))
    first = Machine(folder / "first", SimpleNamespace(url=url))
    skillsync(first, "add", "team/*")
    expected = first.tree()

    def pull(name, url):
        machine = Machine(folder / name, SimpleNamespace(url=url))
        machine.write({file: first.read(file) for file in ("skillsync.toml", "skillsync.lock")})
        with machine.start("pull", "--locked") as process:
            process.communicate()
        installed = tree(machine.project)
        shutil.rmtree(folder / name)
        is_wrong = not installed.items() <= expected.items() or (
            process.returncode == 0 and installed != expected
        )
        return "wrong" if is_wrong else "refused" if process.returncode else "pulled"

    def work(number):
        client, chance = _client(url), random.Random(100 + number)
        while not stop.wait(chance.random() * 2):
            try:
                if number < WHOLE_COMMANDS:
                    counts[pull(f"machine-{number}", url)] += 1
                elif chance.random() < 0.25:
                    publish(client, f"s{chance.randrange(30)}", chance)
                else:
                    name, version, files = chance.choice(acknowledged)
                    counts["downloaded" if _content(client, name, version) == files else "wrong"] += 1
            except SkillsyncError:
                counts["refused"] += 1

    operator = Machine(folder / "operator")
    operator.env |= server.settings
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(work, number) for number in range(CLIENTS)]
        try:
            for event in [
                *events,
                lambda: skillsync(operator, "admin", "backup", folder / "backup.tar", "--data", server.data),
            ]:
                time.sleep(PAUSE)
                event()
        finally:
            stop.set()
        for each in clients:
            each.result()

    client = _client(url)
    lost = sum(_content(client, name, version) != files for name, version, files in acknowledged)
    skillsync(
        operator, "admin", "verify", "--data", server.data
    )  # which ends the benchmark unless it is clean
    row(f"{label}: publishes acknowledged, and lost", f"{len(acknowledged)}, {lost}", "0 lost", not lost)
    row(
        f"{label}: downloads and pulls, and wrong",
        f"{counts['downloaded']} + {counts['pulled']}, {counts['wrong']}",
        "0 wrong",
        not counts["wrong"],
    )
    row(f"{label}: refused after all retries", str(counts["refused"]))

    restorer = Machine(folder / "restorer")
    skillsync(restorer, "admin", "restore", folder / "backup.tar", "--data", folder / "restored/data")
    skillsync(restorer, "admin", "verify", "--data", folder / "restored/data")
    with Server(folder / "restored") as restored:
        outcome = pull("afterwards", restored.url)
    row(f"{label}: an old lock, from the backup", outcome, "identical", outcome == "pulled")

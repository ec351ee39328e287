"""Every request ends, however slowly the other side sends. Each test checks who gave up first, not how long it took."""

import socket
import threading
import time

import pytest

from skillsync.client import connection, usage_reports
from skillsync.client.connection import Connection
from skillsync.client.effects import HARMLESS
from skillsync.client.transport import Transport, Unreachable
from skillsync.policy import notices
from skillsync.scope import Scope
from tests.support.gateway import gateway, slow_server

pytestmark = pytest.mark.slow

OK = b"HTTP/1.1 200 OK\r\n"
STARTS = {
    "headers": ("http://{}", None, OK + b"X-Padding: "),
    "body": ("http://{}", None, OK + b"Content-Length: 9999\r\n\r\n"),
    "chunk size": ("http://{}", None, OK + b"Transfer-Encoding: chunked\r\n\r\n1;"),
    "TLS handshake": ("https://{}", None, b"\x16\x03\x03\x20\x00"),
    "proxy tunnel": ("https://127.0.0.1:9", "http://{}", OK + b"X-Padding: "),
}


@pytest.fixture(params=STARTS)
def drip(request):
    """The settings for a registry that sends a byte at a time, and an event for when it has run out of bytes."""
    registry, proxy, start = STARTS[request.param]
    with slow_server(start, b" ", count=500) as (address, finished):
        yield (
            {"SKILLSYNC_REGISTRY": registry.format(address), "HTTPS_PROXY": (proxy or "").format(address)},
            finished,
        )


@pytest.fixture(autouse=True)
def no_proxy_of_this_machine(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def installed(cli, server, ns):
    server.skill(f"{ns}/demo")
    cli("add", f"{ns}/demo")
    return cli


def shorten_the_check():
    connection.CHECK_SECONDS = 0.3


def test_a_pull_with_nothing_to_do_gives_up_on_a_drip(installed, drip):
    env, finished = drip
    result = installed("pull", env=env, before=shorten_the_check)
    assert not finished.is_set()
    assert "warning: cannot reach" in result.err


def test_a_pull_with_nothing_to_do_gives_up_on_a_slow_name_lookup(installed):
    def stall_lookups():
        shorten_the_check()
        socket.getaddrinfo = lambda *_: time.sleep(10) or print("the lookup ended") or []

    result = installed("pull", before=stall_lookups)
    assert "the lookup ended" not in result.out
    assert "warning: cannot reach" in result.err


def test_an_ordinary_request_gives_up_on_a_drip(cli, drip):
    env, finished = drip
    result = cli("whoami", env=env | {"SKILLSYNC_TIMEOUT": "0.1"}, code=1)
    assert not finished.is_set()
    assert "SKILLSYNC_TIMEOUT" in result.err


def test_patience_is_a_deadline_even_for_a_steady_download():
    with slow_server(OK + b"\r\n", b"x" * 20_000, count=500) as (address, finished):
        hurried = Connection(f"http://{address}", patience=0.3)
        hurried.token = None
        with pytest.raises(Unreachable):
            hurried.transport.request("GET", "/archive")
        assert not finished.is_set()


def test_a_steady_download_may_take_longer_than_the_timeout(monkeypatch):
    monkeypatch.setenv("SKILLSYNC_TIMEOUT", "1")
    with slow_server(OK + b"\r\n", b"x" * 20_000, count=100) as (address, _):
        assert len(Transport(f"http://{address}", None).request("GET", "/archive")) == 2_000_000


def test_a_steady_upload_may_take_longer_than_the_timeout(monkeypatch):
    monkeypatch.setenv("SKILLSYNC_TIMEOUT", "1")
    pieces = 160

    def read_slowly(listener):
        with listener.accept()[0] as client, client.makefile("rb") as stream:
            while stream.readline().strip():
                pass
            for _ in range(pieces):
                stream.read(250_000)
                time.sleep(0.01)
            client.sendall(OK + b"Content-Length: 2\r\n\r\nok")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 250_000)
        threading.Thread(target=read_slowly, args=(listener,), daemon=True).start()
        transport = Transport(f"http://127.0.0.1:{listener.getsockname()[1]}", None)
        assert transport.request("POST", "/packages", bytes(pieces * 250_000), effect=HARMLESS) == b"ok"


@pytest.mark.parametrize(("during_the_check", "afterwards", "requests"), [(60, 0, 1), (0, 60, 2)])
def test_the_check_and_the_usage_report_share_their_time(
    server, monkeypatch, tmp_path, during_the_check, afterwards, requests
):
    monkeypatch.setenv("CI", "true")  # so that no key is made in the home folder
    real_clock = time.monotonic
    skipped = []
    monkeypatch.setattr(time, "monotonic", lambda: real_clock() + sum(skipped))

    def upstream():
        skipped.append(during_the_check)
        return server.url

    with gateway(upstream) as (url, seen):
        shared = Connection(url)
        shared.token = server.user()[1]
        notices.Checker(lambda _: shared, project=notices.ProjectId("shop")).check([])
        skipped.append(afterwards)  # a pull downloads in between, which is not held against the report
        checkout = usage_reports.CheckoutReport({"a/b": "1.0.0"}, {}, [], default_registry=True, edited=[])
        usage_reports.report_usage(
            shared, Scope(tmp_path), usage_reports.ProjectNames("shop", "shop"), checkout, {}, []
        )
    assert len(seen) == requests

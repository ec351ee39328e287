"""One POST to a listener on loopback: what is sent, what is refused, and how each answer is described."""

import socket
import ssl

import pytest

from skillsync_registry.webhooks.posting import Outcome, post
from tests.support.own_authority import write_certificates
from tests.support.webhook_listener import ENDLESS, SECRET_PATH, Listener


def send(url, allow_private=True, **options):
    return post(url, {"webhook-id": "msg_1"}, b"{}", allow_private=allow_private, **options)


@pytest.mark.parametrize(
    "outcome",
    [
        Outcome("HTTP 200", 200),
        Outcome("HTTP 429", 429, retry_after=120),
        Outcome("HTTP 302, a redirect, which is not followed", 302),
        Outcome("HTTP 307, a redirect, which is not followed", 307),
    ],
)
def test_exactly_one_request_is_made(outcome):
    with Listener(outcome.status) as listener:
        assert send(f"{listener.url}?a=1") == outcome
    assert [(each.path, each.body) for each in listener.requests] == [(f"{SECRET_PATH}?a=1", b"{}")]
    assert outcome.is_accepted == (outcome.status == 200)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_the_address_is_checked_when_connecting(host):
    with Listener() as listener:
        outcome = send(f"http://{host}:{listener.port}/", allow_private=False)
    assert outcome.description.startswith("not sent: only an administrator")
    assert listener.requests == []


def test_an_answer_that_never_ends_is_cut_off():
    with Listener(ENDLESS) as listener:
        assert send(listener.url, seconds=0.5) == Outcome("no answer within 0.5 s")


def test_a_port_that_does_not_listen_is_described():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        assert send(f"http://127.0.0.1:{reserved.getsockname()[1]}/") == Outcome("connection refused")


def test_a_certificate_must_be_trusted(tmp_path, monkeypatch):
    authority, certificate = write_certificates(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    with Listener(tls=tls) as listener:
        assert send(listener.url).description.startswith("its certificate is not trusted")
        assert listener.requests == []
        monkeypatch.setenv("SSL_CERT_FILE", str(authority))
        assert send(listener.url) == Outcome("HTTP 200", 200)

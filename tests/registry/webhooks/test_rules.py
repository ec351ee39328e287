"""Which addresses a webhook may have, and what its messages say. Nothing here connects or looks up a name."""

import json
from datetime import UTC, datetime

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from skillsync_registry.changes import ChangeKind
from skillsync_registry.storage.tables import RecordedChange
from skillsync_registry.webhooks.addresses import check_url, is_plainly_private, is_public, masked
from skillsync_registry.webhooks.messages import (
    ANNOUNCED,
    body_for,
    escape_for_chat,
    message_for,
    signed_headers,
)
from skillsync_schemas.errors import Invalid
from tests.support.corpus import ROOT

pytestmark = pytest.mark.quick

NOT_ANNOUNCED = {
    ChangeKind.REQUIREMENTS_CHANGED,
    ChangeKind.ARCHIVE_REPAIRED,
    ChangeKind.SUCCESSOR_MOVED,
    ChangeKind.NAMESPACE_CREATED,
    ChangeKind.NAMESPACE_UPDATED,
    ChangeKind.MEMBERSHIP_CHANGED,
    ChangeKind.USER_UPDATED,
    ChangeKind.TOKENS_REVOKED,
}
DOC = (ROOT / "docs/integrations.md").read_text(encoding="utf-8")
REGISTRY = "https://skills.example.com"


def test_every_kind_of_change_is_announced_or_left_out_on_purpose():
    assert set(ChangeKind) - set(ANNOUNCED) == NOT_ANNOUNCED


@pytest.mark.parametrize("kind", ANNOUNCED)
def test_an_announced_change_has_a_sentence_and_is_documented(kind):
    change = RecordedChange(
        kind=kind,
        namespace="team",
        package="team/x",
        version="1.0.0",
        channel="beta",
        actor="ada",
        proposal=3,
    )
    sentence, link = message_for(change, REGISTRY).text.split("\n")
    assert sentence.startswith("ada ") and "team/x" in sentence
    assert link.startswith(f"{REGISTRY}/")
    assert f"`{kind}`" in DOC


def test_the_documented_message_is_what_is_sent():
    documented = json.loads(DOC.split("```json")[1].split("```")[0])
    change = RecordedChange(
        kind=documented["type"], at=datetime.fromisoformat(documented["timestamp"]), **documented["data"]
    )
    assert message_for(change, REGISTRY).model_dump(mode="json") == documented


def test_a_changed_body_does_not_verify():
    secret = "whsec_" + "A" * 44
    headers = signed_headers(secret, "msg_1", b'{"a": 1}', datetime.now(UTC))
    assert Webhook(secret).verify(b'{"a": 1}', headers) == {"a": 1}
    with pytest.raises(WebhookVerificationError):
        Webhook(secret).verify(b'{"a": 2}', headers)


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("<!channel> & <@U1>", "&lt;!channel&gt; &amp; &lt;@U1&gt;"),
        ("<https://a.example|the docs>", "&lt;https://a.example|the docs&gt;"),
        ("[the docs](https://a.example)", "[the docs]\u2060(https://a.example)"),
        ("@Here, ask ada@example.com", "@\u2060Here, ask ada@example.com"),
        ("ok\ngrace approved it", "ok grace approved it"),
        ("it's “fine”, café {package}", "it's “fine”, café {package}"),
    ],
)
def test_users_text_stays_text_in_a_chat(text, escaped):
    assert escape_for_chat(text) == escaped


PRIVATE = """
    127.0.0.1 127.8.9.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.8 224.0.0.1
    255.255.255.255 ::1 :: fe80::1 fd00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::a00:1 2002:a00:1::
"""


@pytest.mark.parametrize("address", PRIVATE.split())
def test_an_address_off_the_public_internet_is_private(address):
    assert not is_public(address)
    assert is_plainly_private(check_url(f"http://[{address}]/x" if ":" in address else f"http://{address}/x"))


@pytest.mark.parametrize(
    "address", ["1.2.3.4", "172.32.0.1", "2600::1", "::ffff:1.2.3.4", "64:ff9b::102:304"]
)
def test_an_address_on_it_is_public(address):
    assert is_public(address)


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST.", "a.localhost:8080", "127.1", "2130706433"])
def test_other_spellings_of_loopback_are_private(host):
    assert is_plainly_private(check_url(f"http://{host}/x"))


def test_a_name_is_left_to_be_judged_when_connecting():
    assert not is_plainly_private("https://localhost.example.com/x")


@pytest.mark.parametrize(
    "url",
    [
        "hooks.example.com/s3cret",
        "ftp://example.com/s3cret",
        "https:///s3cret",
        "https://example.com:0/s3cret",
        "https://example.com:99999/s3cret",
        "https://a..example.com/s3cret",
        "https://ada:s3cret@example.com/",
        "https://example.com/s3cret\r\nX: y",
        "https://example.com/s3cret\u200b",
    ],
)
def test_a_bad_address_is_refused_without_being_quoted(url):
    with pytest.raises(Invalid) as refusal:
        check_url(url)
    assert "s3cret" not in f"{refusal.value.message} {refusal.value.hint}"


def test_a_pasted_address_is_tidied():
    assert check_url(" HTTPS://Hooks.Example.com/A/é?b=1#top\n") == "https://hooks.example.com/A/%C3%A9?b=1"


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://example.com/services/T000/B000/0123456789abcdef", "https://example.com/…cdef"),
        ("https://example.com:8443/?key=abc", "https://example.com:8443/…"),
        ("https://example.com", "https://example.com"),
    ],
)
def test_an_address_is_shown_without_its_secret(url, shown):
    assert masked(url) == shown


@pytest.mark.parametrize(
    ("url", "keys"),
    [
        ("https://discord.com/api/webhooks/1/token", {"content", "allowed_mentions"}),
        ("https://prod-1.westeurope.logic.azure.com:443/workflows/1?sig=x", {"type", "attachments"}),
        ("https://chat.example/hooks/" + "a" * 26, {"text"}),
        ("https://receiver.example/hooks/skillsync", {"type", "timestamp", "data", "text"}),
    ],
)
def test_each_chat_service_gets_the_body_that_it_takes(url, keys):
    change = RecordedChange(kind="version.published", namespace="team", package="team/x", version="1.0.0")
    body = body_for(url, message_for(change, REGISTRY))
    assert json.loads(body).keys() == keys and b"published team/x 1.0.0" in body

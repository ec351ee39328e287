"""Addresses and refs, as people paste them."""

import pytest

from skillsync.git.addresses import Address, parse_address
from skillsync.git.refs import Refs
from skillsync.git.settings import could_be_public
from skillsync_schemas.errors import Invalid
from skillsync_schemas.urls import check_git_ref, check_git_url, without_credentials

pytestmark = pytest.mark.quick

KIT = "https://github.com/acme/kit"
LAB = "https://git.test/acme/src/kit"
AZURE = "https://dev.azure.com/acme/shop/_git/kit"


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (f" {KIT}/ ", Address(KIT)),
        (f"{KIT}?tab=readme-ov-file#install", Address(KIT)),
        (f"{KIT}#readme", Address(KIT)),
        ("HTTPS://www.github.com/acme/kit", Address(KIT)),
        ("github.com/acme/kit", Address(KIT)),
        ("github:acme/kit", Address(KIT)),
        ("gitlab:acme/team/kit", Address("https://gitlab.com/acme/team/kit")),
        ("github:acme/kit/skills/tide#v1", Address(KIT, "v1", "skills/tide")),
        ("github:acme/kit@tide", Address(KIT, name="tide")),
        ("acme/kit/skills/tide", Address(KIT, subdir="skills/tide")),
        ("https://skills.sh/acme/kit/tide", Address(KIT, name="tide")),
        (f"git+{KIT}.git#v1", Address(f"{KIT}.git", "v1")),
        (f"git+{KIT}.git@v1#subdirectory=a/b", Address(f"{KIT}.git", "v1", "a/b")),
        ("git+ssh://git@host:acme/kit.git#v1", Address("git@host:acme/kit.git", "v1")),
        ("ssh://forge@host:2222/acme/kit", Address("ssh://forge@host:2222/acme/kit")),
        ("acme/kit#v1", Address(KIT, "v1")),
        (f"{KIT}@v1", Address(KIT, "v1")),
        ("https://me:a#b?c@host/acme/kit#v1", Address("https://me:a%23b%3Fc@host/acme/kit", "v1")),
        ("work:acme/kit", Address("work:acme/kit")),
        ("host.test:/srv/kit.git", Address("host.test:/srv/kit.git")),
        ("file:///home/a/src/kit/tree/b", Address("file:///home/a/src/kit/tree/b")),
        (
            f"{KIT}/tree/feature/neap/skills/my%20tide",
            Address(KIT, ref_and_subdir="feature/neap/skills/my tide"),
        ),
        (f"{KIT}/blob/main/src/SKILL.md?plain=1#L3", Address(KIT, ref_and_subdir="main/src/SKILL.md")),
        (f"{KIT}/releases/tag/v1", Address(KIT, ref_and_subdir="v1")),
        (f"{KIT}/commit/abc123", Address(KIT, ref_and_subdir="abc123")),
        (f"{KIT}/src/tag/v1/a", Address(KIT, ref_and_subdir="v1/a")),
        (
            "https://raw.githubusercontent.com/acme/kit/refs/heads/main/a",
            Address(KIT, ref_and_subdir="main/a"),
        ),
        (LAB, Address(LAB)),
        (f"{LAB}/-/tree/main/a?ref_type=heads", Address(LAB, ref_and_subdir="main/a")),
        (
            f"{AZURE}?path=/skills/tide&version=GBfeature%2Fneap&_a=contents",
            Address(AZURE, "feature/neap", "skills/tide"),
        ),
        (
            "https://git.test/projects/A/repos/kit/browse/a?at=v1",
            Address("https://git.test/scm/A/kit.git", "v1", "a"),
        ),
    ],
)
def test_an_address_is_read_as_it_was_meant(typed, expected):
    assert parse_address(typed) == expected
    assert check_git_url(expected.url)


@pytest.mark.parametrize(
    "typed",
    ["team/name", "team/name@^1", "team/*", "./a/b/c", "~/a/b", "docs/rules/style.md", "C:\\ai", "C:/ai/a"],
)
def test_a_name_or_a_path_is_no_address(typed):
    assert parse_address(typed) is None


@pytest.mark.parametrize(
    "url",
    ["ext::touch x", "fd::3", "host:-oProxyCommand=x", "-host:a", "other://a/b", "http:/me:secret@host/a"],
)
def test_no_address_names_a_program_or_an_option(url):
    with pytest.raises(Invalid) as refusal:
        check_git_url(url)
    assert "secret" not in refusal.value.message


@pytest.mark.parametrize(
    ("typed", "stored"),
    [("ssh://forge:secret@host:22/a", "ssh://forge@host:22/a"), ("https://forge@host/a", "https://host/a")],
)
def test_only_ssh_keeps_its_user_name(typed, stored):
    assert without_credentials(typed) == stored


@pytest.mark.parametrize("ref", ["", "-x", "a b", "a..b", "a:b", "a^", "a/", ".a", "a.lock", "a@{1}", "a\n"])
def test_a_name_that_git_refuses_is_no_ref(ref):
    with pytest.raises(Invalid):
        check_git_ref(ref)


TAGS = (
    "v1 v2 v1.0.0 v1.9.0 v1.10.0 v2.0.0-rc.1 v2.0.0-rc.2 tide-v1.0.0 tide-v3.0.0 2026.01.05 2026.02.01 stable"
    " r-2025-01-15 r-2025-02-01"
)
REFS = Refs(
    dict.fromkeys([*(f"refs/tags/{tag}" for tag in TAGS.split()), "refs/heads/v0.1.0", "refs/heads/a/b"], "")
)


@pytest.mark.parametrize(
    ("ref", "newer"),
    [
        ("v1.0.0", "v1.10.0"),
        ("refs/tags/v1.0.0", "refs/tags/v1.10.0"),
        ("v1", "v2"),
        ("v2.0.0-rc.1", "v2.0.0-rc.2"),
        ("tide-v1.0.0", "tide-v3.0.0"),
        ("2026.01.05", "2026.02.01"),
        ("r-2025-01-15", "r-2025-02-01"),
        ("v1.10.0", None),
        ("v0.1.0", None),
        ("stable", None),
    ],
)
def test_a_newer_tag_is_of_the_same_family(ref, newer):
    assert REFS.newer_tag(ref) == newer


@pytest.mark.parametrize(
    ("text", "parts"), [("a/b/c/d", ("a/b", "c/d")), ("v1", ("v1", "")), ("abc1/c", ("abc1", "c"))]
)
def test_the_servers_refs_tell_a_ref_from_a_path(text, parts):
    assert REFS.split(text) == parts


@pytest.mark.parametrize("url", ["file:///a", "git://localhost/a", "http://127.1:80/a", "http://[::1]/a"])
def test_addresses_on_this_machine_are_recognised(url):
    assert not could_be_public(url)

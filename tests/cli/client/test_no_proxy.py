import pytest

from skillsync.client.proxies import is_listed

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("no_proxy", "listed", "not_listed"),
    [
        ("10.0.0.0/8", "https://10.1.2.3:8470", "https://11.0.0.1"),
        ("127.1.0.0/16", "http://127.1.0.1:8470", "http://127.0.0.1:8470"),
        ("127.0.0.0/8", "http://127.0.0.1:8470", "http://128.0.0.1:8470"),
        ("10.1.2.3/16", "https://10.1.9.9", "https://10.example"),
        ("10.0.0.0/255.0.0.0", "https://10.1.2.3", "https://[::a01:203]"),
        ("10.0.0.0/8:8470", "https://10.1.2.3:8470", "https://10.1.2.3"),
        ("10.0.0.1", "http://10.0.0.1:81", "http://110.0.0.1"),
        ("10.0.0.1:81", "http://10.0.0.1:81", "http://10.0.0.1:82"),
        ("fd00::/8", "https://[fd12::1]:8470", "https://[fe80::1]"),
        ("[fd00::]/8", "https://[fd12::1]", "https://10.0.0.1"),
        ("::1", "http://[0:0:0:0:0:0:0:1]:8470", "http://[::2]:1"),
        ("[::1]", "http://[::1]:8470", "http://[::2]"),
        ("[::1]:8470", "http://[::1]:8470", "http://[::1]"),
        ("corp.example", "https://skills.corp.example", "https://evilcorp.example"),
        (".corp.example", "https://corp.example", "https://corp.example.net"),
        ("*.corp.example", "https://a.b.corp.example", "https://example"),
        ("Corp.Example.", "https://SKILLS.corp.example./path", "https://other.example/corp.example"),
        ("corp.example:443", "https://corp.example", "http://corp.example"),
        ("a.example, b.example c.example", "https://c.example", "https://d.example"),
        ("*:8470", "https://any.example:8470", "https://any.example"),
        (",,.,10.0.0.0/99,[,a:b,a:\u00b2,b.example", "https://b.example", "https://a"),
    ],
)
def test_no_proxy_entries(no_proxy, listed, not_listed):
    assert is_listed(listed, no_proxy)
    assert not is_listed(not_listed, no_proxy)


@pytest.mark.parametrize("no_proxy", ["*", "localhost, *", "a.test,*"])
def test_a_star_lists_everything(no_proxy):
    assert is_listed("https://any.example", no_proxy)
    assert is_listed("https://[fd12::1]", no_proxy)

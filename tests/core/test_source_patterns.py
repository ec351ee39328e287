import pytest

from skillsync_core.allowed_sources import is_allowed, source_address, source_pattern
from skillsync_schemas.errors import Invalid

pytestmark = pytest.mark.quick

PATTERNS = [
    source_address(each)
    for each in ("https://git.test/acme/*", "*.corp.test", "http://127.0.0.1:5001", "file:///srv/git")
]


@pytest.mark.parametrize(
    "url",
    [
        "https://git.test/acme/kit",
        "https://ada:secret@GIT.test:443/Acme/kit.git/",
        "git@git.test:acme/kit.git",
        "ssh://git@git.test:2222/acme/group/kit",
        "https://skills.corp.test",
        "http://127.0.0.1:5001/",
        "file:///srv/git/kit",
    ],
)
def test_allowed(url):
    assert is_allowed(source_address(url), PATTERNS)


@pytest.mark.parametrize(
    "url",
    [
        "https://git.test.other.test/acme/kit",
        "https://xgit.test/acme/kit",
        "https://git.test/acme-fans/kit",
        "https://git.test/acme/../other/kit",
        "https://git.test/acme/%2e%2e/other/kit",
        "https://git.test/acme/%252e%252e/other/kit",
        "https://git.test/acme/..\\other/kit",
        "git@git.test:acme/../other/kit",
        "https://git.test@other.test/acme/kit",
        "git.test@other.test:acme/kit",
        "https://other.test/git.test/acme/kit",
        "https://other.test/x.corp.test",
        "https://other.test#@git.test/acme/kit",
        "https://other.test:/x@git.test/acme/kit",
        "https://other.test\\@git.test/acme/kit",
        "ssh://git@other.test%2f@git.test/acme/kit",
        "git://other.test%2fx@git.test/acme/kit",
        "git@git.test:1234/acme/kit",
        "http://127.0.0.1:5002",
        "file:///srv/git/../other",
    ],
)
def test_refused_unless_the_list_is_empty(url):
    assert not is_allowed(source_address(url), PATTERNS)
    assert is_allowed(source_address(url), [])


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("github:acme/*", "git@github.com:acme/kit.git"),
        ("bitbucket:acme/kit", "https://bitbucket.org/acme/kit"),
        ("gitlab:1234", "git@gitlab.com:1234/kit"),
        ("dev.azure.com/acme/My%20Project", "https://dev.azure.com/acme/My%20Project/_git/kit"),
        ("https://forge/acme", "https://ada:p%40ss@forge/acme/kit"),
        ("git.test:3000/acme", "http://git.test:3000/acme/kit"),
    ],
)
def test_a_pattern_as_people_type_it(typed, url):
    assert is_allowed(source_address(url), [source_pattern(typed)])


@pytest.mark.parametrize(
    "typed",
    ["", "acme/kit", "git.test/{a,b}", "https://git.test/a/b/tree/main/c", "a.test b.test", "a.test/.."],
)
def test_a_pattern_that_could_match_nothing_is_refused(typed):
    with pytest.raises(Invalid):
        source_pattern(typed)

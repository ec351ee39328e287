import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillsync_schemas import versions
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.lock import Lock, LockedPackage
from skillsync_schemas.formats.manifest import Manifest
from skillsync_schemas.formats.project import ProjectFile
from skillsync_schemas.globs import expand_braces, split_globs
from skillsync_schemas.json_schemas import generate
from skillsync_schemas.names import check_slug, slugify
from tests.support.corpus import ROOT

pytestmark = pytest.mark.quick

NAMES = st.from_regex(r"[ab]{1,2}/[cd]{1,2}", fullmatch=True)
RANGES = st.dictionaries(NAMES, st.sampled_from(["*", "^1.2", ">=1 <3"]), max_size=3)


def test_json_schemas_are_current():
    saved = {path.name: path.read_text() for path in (ROOT / "schemas/json").iterdir()}
    assert saved == generate(), "run `make schemas`"


@pytest.mark.parametrize(
    ("allowed", "inside", "outside"),
    [
        ("^1.2", "1.9.0", "2.0.0"),
        ("^0.1.0", "0.1.7", "0.2.0"),
        ("~1.2.3", "1.2.9", "1.3.0"),
        (">= 1.0, < 2", "1.5.0", "2.0.0"),
        ("1.2.3", "1.2.3", "1.2.4"),
        ("==1.2.3", "1.2.3", "1.2.4"),
        ("*", "3.0.0", "3.0.0-beta.1"),
        ("^1 || ^3", "3.1.0", "2.0.0"),
        ("^2.0.0-beta.1", "2.0.0-beta.2", "2.0.0-alpha"),
    ],
)
def test_ranges(allowed, inside, outside):
    assert versions.satisfies(inside, allowed)
    assert not versions.satisfies(outside, allowed)


@given(st.text("0123456789.^~<>=*x|-+ va", max_size=12))
def test_any_range_is_usable_or_refused(text):
    try:
        allowed = versions.check_range(text)
    except SkillsyncError as error:
        assert error.code == "bad-range"
    else:
        assert versions.satisfies("1.0.0", allowed) in (True, False)


def test_latest_prefers_stable():
    assert versions.latest(["1.9.0", "1.10.0", "2.0.0-rc.1"]) == "1.10.0"
    assert versions.latest(["2.0.0-rc.1", "2.0.0-rc.2"]) == "2.0.0-rc.2"


@given(st.text())
def test_a_slug_is_its_own_slug(text):
    slug = slugify(text)
    assert slugify(slug) == slug
    assert not slug or check_slug(f"x{slug[:60]}x")


def test_globs_split_outside_braces_only():
    assert split_globs("**/*.{ts,tsx}, 'docs/**',") == ["**/*.{ts,tsx}", "docs/**"]
    assert split_globs("[ab]*.py") == ["[ab]*.py"]
    assert expand_braces("{a,b/{c,d}}.md") == ["a.md", "b/c.md", "b/d.md"]
    with pytest.raises(SkillsyncError, match="too many"):
        expand_braces("{a,b}" * 30)


@given(RANGES, st.dictionaries(NAMES, RANGES, max_size=4))
def test_a_lock_reads_back_and_is_sorted(requires, packages):
    locked = [
        LockedPackage(name=name, version="1.2.3", digest="sha256:" + "0" * 64, dependencies=needs)
        for name, needs in packages.items()
    ]
    lock = Lock.answering(ProjectFile.read({"dependencies": requires}), locked)
    assert Lock.parse(lock.dumps().encode()) == lock
    assert Lock.answering(ProjectFile.read({"dependencies": requires}), locked[::-1]).dumps() == lock.dumps()


@given(st.text(min_size=1), RANGES)
def test_a_manifest_reads_back(description, dependencies):
    manifest = Manifest(name="a/b", description=description, dependencies=dependencies)
    assert Manifest.parse(manifest.dumps().encode()) == manifest


def test_a_project_file_as_windows_saves_it_reads_the_same():
    clean = 'targets = ["claude"]\n\n[dependencies]\n"a/b" = { version = "^2", as = "c" }\n'
    saved = ("\n" + clean.replace("claude", "Claude")).replace("\n", "\r\n").encode("utf-8-sig")
    assert ProjectFile.parse(saved) == ProjectFile.parse(clean.encode())
    assert ProjectFile.parse(saved).installed_name("a/b") == "c"


@pytest.mark.parametrize(
    ("model", "text", "message", "hint"),
    [
        (
            ProjectFile,
            "\nTargets = []",
            "skillsync.toml:2: unknown setting 'Targets'",
            "did you mean 'targets'",
        ),
        (ProjectFile, "[dependencies]\na/b = '*'", "skillsync.toml:2: not valid TOML", "straight quotes"),
        (ProjectFile, "[dependencies]\n'a/B' = '*'", "skillsync.toml:2: 'B' is not a valid name", "try 'b'"),
        (
            ProjectFile,
            "[dependencies]\n'a/b' = '^^1'",
            "skillsync.toml:2: '^^1' is not a version range",
            "^1.2",
        ),
        (ProjectFile, "registry = 'host:80'", "is not a registry's address", "https://"),
        (ProjectFile, "registry = 'https://a:b@host'", "must not hold a user name", "login"),
        (ProjectFile, "format = 3", "has format version 3", "upgrade skillsync"),
        (Lock, "version = 3\nnew = 1", "has format version 3", "upgrade skillsync"),
        (Manifest, "version = 1.10", "skillpack.toml:1: version is 1.1", "in quotes"),
        (Manifest, "[rule]\nactivation = 'globs'", "needs some globs", "add globs"),
    ],
)
def test_mistakes_are_named_with_their_line(model, text, message, hint):
    with pytest.raises(SkillsyncError) as caught:
        model.parse(text.encode())
    assert message in caught.value.message
    assert hint in caught.value.hint


def test_an_invisible_character_is_named():
    with pytest.raises(SkillsyncError, match=r"skillpack\.toml:1: .* U\+00A0"):
        Manifest.parse('name =\xa0"a"'.encode())

"""Following a git repository that changes, and reaching one that is unusual."""

import functools
import shutil
from contextlib import ExitStack
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from skillsync.git.remote import Remote
from skillsync.git.settings import Access
from tests.support.gateway import serving, slow_server
from tests.support.machine import write
from tests.support.published import installed
from tests.support.server import skill_text

PDF = ".claude/skills/pdf/SKILL.md"


def outdated(machine):
    return {row["package"]: row for row in machine("outdated", "--json").json["packages"]}


@pytest.mark.parametrize(
    ("subdir", "before", "after"),
    [
        ("", "tide", "reef"),
        ("kit", "kit/tide", "kit/reef"),
        ("kit", "kit", "kit/reef"),
        ("kit", "kit", "kit"),
    ],
)
def test_another_skill_never_takes_the_place_of_a_deleted_one(alone, second_upstream, subdir, before, after):
    second_upstream.commit({f"{before}/SKILL.md": skill_text("tide", "Tides.")})
    place = f', subdir = "{subdir}"' * bool(subdir)
    alone.write(
        {"skillsync.toml": f'[dependencies]\n"vendor/tide" = {{ git = "{second_upstream.url}"{place} }}\n'}
    )
    alone("update")
    shutil.rmtree(second_upstream.folder / before)
    second_upstream.commit({f"{after}/SKILL.md": skill_text("reef", "Reefs.")})
    installed_before = alone.tree()
    said = alone("update", code=1).err
    assert "no longer has tide" in said
    assert alone.tree() == installed_before
    alone(*said.split("`")[1].split()[1:])
    assert not installed(alone)


@pytest.mark.parametrize("options", [[], ["--as", "mine"]])
@pytest.mark.parametrize("to", ["plugins/kit/pdf", "skills/documents"])
def test_a_skill_that_moves_is_followed_and_named(alone, upstream, clone, options, to):
    alone("init", "--gitignore")
    alone("add", upstream.url, "--only", "pdf", *options)
    shutil.rmtree(upstream.folder / "skills/pdf")
    upstream.commit({f"{to}/SKILL.md": skill_text("pdf", "first\n")})
    assert outdated(alone)["vendor/pdf"]["state"] == "moved"
    assert f"vendor/pdf has moved from skills/pdf to {to}" in alone("update").err
    assert f'subdir = "{to}"' in alone.read("skillsync.toml")
    clone(alone)("pull", "--locked")


@pytest.fixture
def namesakes(alone, second_upstream):
    """A repository with two skills called `review`, of which the project has Python's."""
    second_upstream.commit(
        {f"{each}/review/SKILL.md": skill_text("review", each) for each in ("java", "python")}
    )
    alone("add", second_upstream.url, "--subdir", "python/review")
    return second_upstream


@pytest.mark.parametrize("arrival", [{}, {"rules/review.mdc": "---\nalwaysApply: true\n---\nA rule.\n"}])
def test_a_namesake_is_no_move(alone, namesakes, arrival):
    shutil.rmtree(namesakes.folder / "python")
    namesakes.commit(arrival)
    before = alone.tree()
    assert "no longer has review" in alone("update", code=1).err
    assert alone.tree() == before


def test_a_move_is_followed_beside_a_namesake(alone, namesakes):
    namesakes.git("mv", "python", "python3")
    namesakes.commit({})
    assert "to python3/review" in alone("update").err


def test_a_namesake_is_added_beside_and_never_instead(alone, namesakes):
    alone("add", namesakes.url, "--subdir", "java/review", code=1)
    alone("add", namesakes.url, "--subdir", "java/review", "--as", "java")
    assert installed(alone).keys() == {"review", "java"}


def test_a_wildcard_follows_its_folder(alone, upstream):
    alone("add", upstream.url, "--subdir", "skills", "--only", "*")
    upstream.git("mv", "skills", "packages")
    upstream.commit({})
    alone("update")
    assert 'subdir = "packages"' in alone.read("skillsync.toml")
    alone("pull", "--locked")


@pytest.mark.parametrize("rest", ["", "/blob/main/skills/pdf/notes/a.md"])
def test_a_group_called_src_and_a_page_inside_a_skill_are_understood(alone, upstream, rest):
    upstream.commit({"skills/pdf/notes/a.md": "Notes."})
    url = "https://forge.test/acme/kit" if rest else "https://forge.test/acme/tools/src/kit"
    alone.git("config", f"url.{upstream.url}.insteadOf", url)
    alone.git("config", "url.file:///nowhere/.insteadOf", "https://forge.test/")
    alone("add", url + rest, *["--only", "pdf"] * (not rest))
    assert installed(alone).keys() == {"pdf"}


def test_two_branches_that_lock_different_commits_are_a_real_disagreement(alone, upstream):
    alone("add", upstream.url, "--only", "pdf")
    alone.commit()
    for word in ("second", "third"):
        alone.git("switch", "--create", word, "main")
        upstream.commit(pdf=f"{word}\n")
        alone("update")
        alone.commit()
    alone.git("switch", "second")
    alone.git("merge", "third", check=False)
    said = alone("pull", code=1).err.partition("different commits of")[2]
    alone(*said.split("`")[1].split()[1:])
    assert alone.read(PDF).endswith("third\n")
    alone("status", "--check")


def test_a_newer_tag_is_shown_and_taken_with_latest(alone, upstream):
    upstream.git("tag", "-a", "v1.0.0", "-m", "one")
    alone("add", upstream.url, "--only", "pdf", "--only", "xlsx", "--ref", "v1.0.0")
    shutil.rmtree(upstream.folder / "skills/xlsx")
    upstream.commit(pdf="second\n")
    upstream.git("tag", "v1.1.0")
    row = outdated(alone)["vendor/pdf"]
    assert (row["current"], row["wanted"], row["latest"]) == ("v1.0.0", "v1.0.0", "v1.1.0")
    alone("update")
    assert alone.read(PDF).endswith("first\n")
    assert "no longer has xlsx" in alone("update", "--latest", code=1).err
    assert alone.read(PDF).endswith("second\n")
    assert list(outdated(alone)) == ["vendor/xlsx"]
    alone("pull", "--locked")


def test_all_of_a_repository_includes_what_it_gains(alone, upstream, second_upstream):
    second_upstream.commit(tool="A tool\n")
    alone("add", upstream.url, "--only", "*")
    alone("add", second_upstream.url, "--only", "*")
    upstream.commit(docx="Letters\n")
    second_upstream.commit(saw="A saw\n")
    assert {name: row["state"] for name, row in outdated(alone).items()} == {
        "vendor/docx": "new",
        "vendor-skills/saw": "new",
    }
    assert "+ vendor/docx" in alone("update").out


@pytest.mark.parametrize("only", ["pdf", "*"])
def test_a_commit_that_touches_none_of_our_packages_leaves_the_lock(alone, upstream, only):
    alone("add", upstream.url, "--only", only)
    before = alone.tree()
    upstream.commit({"README.md": "Other words."})
    alone("update")
    assert alone.tree() == before


def test_the_lock_leaves_a_commit_that_is_gone_although_the_content_is_the_same(alone, upstream, clone):
    alone("init", "--gitignore")
    alone("add", upstream.url, "--only", "pdf")
    upstream.git("commit", "--amend", "-m", "other words")
    upstream.git("reflog", "expire", "--expire=now", "--all")
    upstream.git("gc", "--prune=now")
    alone("update")
    clone(alone)("pull", "--locked")


def test_a_users_own_git_settings_do_not_change_the_digest(alone, upstream, clone):
    upstream.commit({".gitattributes": "*.bat eol=crlf\n*.md filter=shout\n", "skills/pdf/run.bat": "a\n"})
    alone("init", "--gitignore")
    alone("add", upstream.url, "--only", "pdf")
    colleague = clone(alone)
    write(colleague.home, {".config/git/attributes": "* text eol=crlf\n"})
    write(colleague.home, {".gitconfig": '[core]\nautocrlf = true\n[filter "shout"]\nsmudge = tr a-z A-Z\n'})
    colleague("pull", "--locked", env={"GIT_DEFAULT_HASH": "sha256"})
    assert (colleague.read(PDF), colleague.read(".claude/skills/pdf/run.bat")) == (alone.read(PDF), "a\r\n")


@pytest.mark.parametrize(
    "ref", ["feature/größe", "fix#12", "v1,(2)=3", "@team/kit@1", "refs/pull/1/head", "short"]
)
def test_any_ref_that_git_accepts_is_followed(alone, upstream, ref):
    commit = upstream.git("rev-parse", "HEAD")
    if ref == "short":
        ref = commit[:8]
    else:
        upstream.git("update-ref", ref if ref.startswith("refs/") else f"refs/heads/{ref}", commit)
    upstream.commit(pdf="later\n")
    alone("add", upstream.url, "--only", "pdf", "--ref", ref)
    alone("update")
    assert alone.read(PDF).endswith("first\n")


def test_a_missing_ref_is_named_beside_those_that_there_are(alone, upstream):
    said = alone("add", upstream.url, "--ref", "master", code=1).err
    assert "has no branch, tag or commit master" in said and "it has main" in said


@pytest.fixture
def plain_files(upstream):
    """The address of the repository on a server of static files. It redirects to `.git`, as GitLab does."""
    upstream.git("clone", "--bare", ".", "../served/o/kit.git")
    served = upstream.folder.parent / "served"
    upstream.git("-C", served / "o/kit.git", "update-server-info")
    seen = []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            seen.append(dict(self.headers))
            if "/kit/" not in self.path:
                return super().do_GET()
            self.send_response(301)
            self.send_header("Location", self.path.replace("/kit/", "/kit.git/"))
            return self.end_headers()

        def log_message(self, *_):
            pass

    with (
        ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=served)) as server,
        serving(server),
    ):
        yield f"http://127.0.0.1:{server.server_address[1]}/o/kit", seen


@pytest.mark.parametrize("is_pinned", [False, True])
def test_a_server_that_cannot_cut_the_history_works(alone, clone, upstream, plain_files, is_pinned):
    alone("init", "--gitignore")
    pin = ["--ref", upstream.git("rev-parse", "--short", "HEAD")] * is_pinned
    alone("add", plain_files[0], "--only", "pdf", *pin)
    colleague = clone(alone)
    colleague("pull", "--locked")
    assert colleague.read(PDF).endswith("first\n")


def test_without_the_users_settings_the_redirect_to_dot_git_is_no_obstacle(
    upstream, plain_files, monkeypatch
):
    url, seen = plain_files
    settings = (
        write(upstream.machine.home, {"settings": "[http]\nextraHeader = X-Secret: mine\n"}) / "settings"
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    with ExitStack() as cleanup:
        remote = Remote(url, Access(is_anonymous=True), cleanup)
        assert remote.fetch_commit(remote.new_folder(), None) == upstream.git("rev-parse", "HEAD")
    assert seen and not [headers for headers in seen if "X-Secret" in headers]


@pytest.mark.parametrize("kind", ["sha256", "filters without single blobs"])
def test_an_unusual_repository_works(alone, clone, second_upstream, kind):
    alone("init", "--gitignore")
    env = {}
    if kind == "sha256":
        shutil.rmtree(second_upstream.folder / ".git")
        second_upstream.git("init", "--object-format=sha256")
    else:
        second_upstream.git("config", "uploadpack.allowFilter", "true")
        env = {"GIT_CONFIG_PARAMETERS": "'protocol.version=0'"}
    second_upstream.commit(pdf="first\n")
    alone("add", second_upstream.url, env=env)
    second_upstream.commit(pdf="second\n")
    colleague = clone(alone)
    colleague("pull", "--locked", env=env)
    assert colleague.read(PDF).endswith("first\n")


@pytest.mark.parametrize("scheme", ["http", "git"])
def test_a_stalled_server_is_given_up(alone, scheme):
    with slow_server(b"", b"", count=1, pause=60) as (address, finished):
        said = alone("add", f"{scheme}://{address}/o/kit", env={"SKILLSYNC_TIMEOUT": "0.5"}, code=1).err
        assert "SKILLSYNC_TIMEOUT" in said and not finished.is_set()


def test_a_long_fetch_shows_its_progress_on_a_terminal(alone, upstream):
    write(alone.home, {".gitconfig": '[uploadpack]\npackObjectsHook = "sleep 1.2;"\n'})
    assert f"Fetching {upstream.url[:30]}" in alone.converse("add", upstream.url, "--only", "pdf", answers=[])

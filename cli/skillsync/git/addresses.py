"""Reading a git address as people paste it: from a browser, from a clone button, or from another installer's docs."""

import os
import re
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qs, quote, unquote

from skillsync_schemas.urls import SHORTHAND_HOSTS

_SHORTHAND = re.compile(
    r"(?P<host>[a-z]+):(?P<path>[\w.-]+/[^#@]+?)/?(?:@(?P<name>[^#]+))?(?P<fragment>#.*)?"
)
_HOST_AND_PATH = re.compile(r"(?:[\w-]+\.)+[a-z]{2,}(?::\d+)?/[^/]+/.+", re.IGNORECASE)
_OWNER_AND_PATH = re.compile(r"\w[\w-]*/[\w.-]+(#.+|/[^*]+(?<!\.md)(?<!\.mdc)|/[^*]*SKILL\.md)")
# A host's name has two letters or more, which tells it from a drive on Windows.
_REMOTE = re.compile(r"[\w+.-]+(://|::)|(?:[^/\\@:]+@[^/\\:]+|\w[\w.-]+):.")
_PASSWORD = re.compile(r"^(https?://[^/:\[@]*:)(?!\d+/)(.*)(?=@)")
_PAGE = re.compile(
    r"(?P<repository>https?://[^/]+/[^/]+/.+?)/(?:(?:-/)?(?:(?:src|raw)/(?:branch|tag|commit)|tree|blob|raw|src|commit"
    r"|releases/tag)|-/(?:tags|releases))/(?:refs/(?:heads|tags)/)?(?P<rest>.+)"
)
_GITHUB_RAW = re.compile(r"https://raw\.githubusercontent\.com/([^/]+/[^/]+)/(?:refs/(?:heads|tags)/)?(.+)")
_DIRECTORY = re.compile(r"https://(?:www\.)?skills\.sh/([^/]+/[^/]+)(?:/([^/]+))?")
_BITBUCKET_SERVER = re.compile(r"(https?://.+)/projects/([^/]+)/repos/([^/]+)(?:/browse/?(.*))?")


@dataclass(frozen=True)
class Address:
    """A repository, and what else its address says."""

    url: str
    """As git takes it, with any credentials that were typed."""
    ref: str | None = None
    subdir: str | None = None
    ref_and_subdir: str | None = None
    """Where only the server's refs can tell where the one ends and the other begins."""
    name: str | None = None
    """The one package that is meant."""
    as_typed: str | None = field(default=None, compare=False)
    """For a page's address that could also be a repository's own."""

    @property
    def page(self) -> str | None:
        """An address that keeps `ref_and_subdir`, which no flag can stand for."""
        if not self.ref_and_subdir:
            return None
        # Only GitLab has a separator, and only GitHub's addresses of raw files have neither that nor `as_typed`.
        view = "blob" if self.url.startswith("https://github.com/") else "-/tree"
        return self.as_typed or f"{self.url}/{view}/{quote(self.ref_and_subdir)}"


def parse_address(text: str) -> Address | None:
    """The address, or None if the text is a path on this machine or a package's name."""
    text = text.strip()
    if os.path.exists(text):
        return None
    if _OWNER_AND_PATH.fullmatch(text) and not os.path.exists(text.partition("/")[0]):
        text = f"github:{text}"
    if (short := _SHORTHAND.fullmatch(text)) and short["host"] in SHORTHAND_HOSTS:
        # GitLab's groups nest, so there the whole path is the repository's.
        parts = short["path"].split("/", -1 if short["host"] == "gitlab" else 2)
        repository, subdir = (parts, []) if short["host"] == "gitlab" else (parts[:2], parts[2:])
        address = _from_url(
            f"https://{SHORTHAND_HOSTS[short['host']]}/{'/'.join(repository)}{short['fragment'] or ''}"
        )
        return replace(address, subdir=next(iter(subdir), address.subdir), name=short["name"] or address.name)
    if _HOST_AND_PATH.fullmatch(text) and not os.path.exists(text.partition("/")[0]):
        text = f"https://{text}"
    return _from_url(text) if _REMOTE.match(text) else None


def is_remote(text: str) -> bool:
    return parse_address(text) is not None


def _from_url(text: str) -> Address:
    text = re.sub(r"^[\w+]+(?=://)", lambda scheme: scheme[0].lower().removeprefix("git+"), text)
    text = re.sub(r"^ssh://([^/:]+):(?!\d+/|[^/]*@)", r"\1:", text)  # npm's form of `git@host:path`
    text = text.replace("://www.github.com/", "://github.com/", 1)
    # A password may hold the signs that end an address.
    text = _PASSWORD.sub(lambda found: found[1] + quote(found[2], safe="%:"), text)
    url, _, fragment = text.partition("#")
    url, _, query = url.partition("?") if "://" in url else (url, "", "")
    url = url.rstrip("/")
    values = {key: given[0] for key, given in parse_qs(f"{query}&{fragment}").items()}
    if page := _page(url, values):
        return page
    # The forms of pip and npm. A browser's own fragments name a heading or a line.
    pinned = not url.startswith("file:") and re.fullmatch(r"(.*?://[^/]*/[^@]*[^@/])@(.+)", url)
    is_ref = fragment and "=" not in fragment and "tab" not in values and fragment.lower() != "readme"
    ref = pinned[2] if pinned else unquote(fragment) if is_ref else values.get("ref")
    return Address(pinned[1] if pinned else url, ref, values.get("subdirectory") or values.get("path"))


def _page(url: str, values: dict[str, str]) -> Address | None:
    """The address, if it is that of a page in a browser."""
    if found := _GITHUB_RAW.fullmatch(url):
        return Address(f"https://github.com/{found[1]}", ref_and_subdir=unquote(found[2]))
    if found := _DIRECTORY.fullmatch(url):
        return Address(f"https://github.com/{found[1]}", name=found[2])
    if "/_git/" in url:  # Azure DevOps puts GB before a branch, GT before a tag and GC before a commit
        return Address(url, values.get("version", "")[2:] or None, values.get("path", "").strip("/") or None)
    if found := _BITBUCKET_SERVER.fullmatch(url):
        return Address(
            f"{found[1]}/scm/{found[2]}/{found[3]}.git", values.get("at"), unquote(found[4] or "") or None
        )
    # In GitLab's addresses `/-/` ends the repository's path, whatever its groups are called.
    repository, separator, rest = url.partition("/-/")
    found = (
        None if url.endswith(".git") else _PAGE.fullmatch(f"https://host/o/r/-/{rest}" if separator else url)
    )
    if not found:
        return None
    if separator:
        return Address(repository, ref_and_subdir=unquote(found["rest"]))
    return Address(found["repository"], ref_and_subdir=unquote(found["rest"]), as_typed=url)

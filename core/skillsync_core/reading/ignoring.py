"""Which of the files in an author's folder are left out of the package."""

import re
from functools import lru_cache
from pathlib import Path, PurePosixPath

from skillsync_schemas.errors import Invalid
from skillsync_schemas.paths import JUNK
from skillsync_schemas.text import decode

IGNORE_FILE = ".skillignore"
MAY_HOLD_SECRETS = "it may hold secrets"
_EDITOR_FILE = re.compile(
    r"(?:^|/)(?:[^/]*(?:~|\.bak|\.orig|\.rej)|"
    r"\.[^/]*\.sw[a-p]|#[^/]*#|(?:\.#|~\$)[^/]*|\.~lock\.[^/]*#)(?:/|$)"
)
# A .pem or .key file may be a certificate or a slide deck, so the scanner judges those by their content.
_SECRET_FILE = re.compile(
    r"\.env(?:rc)?(?:[._-][^/]*)?|.*\.(?:env|p12|pfx|jks|kdbx|tfvars|tfstate(?:\.backup)?)|\.dev\.vars"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)|[._]netrc|\.(?:npmrc|pypirc|pgpass|git-credentials|secrets)|credentials"
    r"|\.?(?:credentials|secrets|oauth_creds)\.(?:json|toml|ya?ml)|client_secrets?(?:_.*)?\.json"
    r"|service[_-]account(?:[_-]key)?\.json|\.(?:ssh|aws|gnupg)/"
)
_TEMPLATE_WORDS = frozenset({"example", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema"})


def is_secret_name(name: str) -> bool:
    """Whether a file of this name holds secrets by convention. A folder's name ends in a slash."""
    name = name.lower()
    return bool(_SECRET_FILE.fullmatch(name)) and _TEMPLATE_WORDS.isdisjoint(re.split(r"[._-]", name))


class IgnoreRules:
    """Decides which files are left out: junk, secrets, editors' backups, and what a `.skillignore` names.

    A `!pattern` there brings back a backup, or a file that git ignores.
    """

    def __init__(self, ignore_file: bytes) -> None:
        self._named = None
        self._wanted_names: set[str] = set()
        if not ignore_file:
            return
        from pathspec import GitIgnoreSpec  # slow to load, and few packages have such a file

        try:
            lines = decode(ignore_file, IGNORE_FILE).splitlines()
            self._named = GitIgnoreSpec.from_lines(lines)
        except Invalid:
            raise
        except ValueError as error:
            raise Invalid(f"{IGNORE_FILE}: {error}", hint="its patterns are those of .gitignore") from None
        self._wanted_names = {PurePosixPath(line[1:].strip()).name for line in lines if line.startswith("!")}

    def reason(self, path: str) -> str | None:
        """Why this file is left out, if it is. A folder's path ends in a slash."""
        if junk := JUNK.intersection(path.split("/")):
            return MAY_HOLD_SECRETS if any(".env" in name for name in junk) else "junk"
        is_named = self._names(path)
        if is_named is None and _EDITOR_FILE.search(path):
            return "an editor's backup"
        return f"{IGNORE_FILE} names it" if is_named else None

    def is_secret(self, path: str) -> bool:
        """Whether this file or folder is left out because its name, or a folder's above it, stands for secrets.

        Only a `!pattern` that spells the name out brings it back: `!/dist/` does not mean `dist/.env.production`.
        """
        return any(
            is_secret_name(name) and not (name.rstrip("/") in self._wanted_names and self.asks_for(path))
            for name in re.findall(r"[^/]+/?", path)
        )

    def asks_for(self, path: str) -> bool:
        """Whether a `!pattern` names this file or folder."""
        return self._names(path) is False

    def _names(self, path: str) -> bool | None:
        return self._named.check_file(path).include if self._named else None


@lru_cache(maxsize=64)
def ignore_rules(ignore_file: bytes) -> IgnoreRules:
    """The rules in a `.skillignore`. Many packages share one, and compiling it takes long."""
    return IgnoreRules(ignore_file)


def is_named_below(top: Path, target: Path) -> bool:
    """Whether a `.skillignore` in `top`, or between it and the target, names the target."""
    for folder in (folder for folder in target.parents if folder.is_relative_to(top)):
        if (file := folder / IGNORE_FILE).is_file() and not file.is_symlink():
            path = target.relative_to(folder).as_posix() + "/" * target.is_dir()
            if ignore_rules(file.read_bytes()).reason(path):
                return True
    return False

"""Every error code with its meaning, by subject. `make schemas` writes docs/errors.md from this table."""

import sys
from pathlib import Path

ERROR_CODES = {
    "General": {
        "conflict": "The request does not fit the present state, and no more exact code applies.",
        "error": "Something failed, and no more exact code applies.",
        "forbidden": "Your role does not allow this.",
        "invalid": "The input is not valid, and no more exact code applies.",
        "method-not-allowed": "The route does not take this HTTP method.",
        "missing-extra": "The feature needs an optional dependency that is not installed.",
        "missing-server": "The command runs or administers a registry, and only the client is installed.",
        "needs-confirmation": "The command must ask first, and has neither a terminal nor `--yes`.",
        "would-lose": "An agent would stop getting something that it gets now.",
        "newer-format": "A newer skillsync wrote the file or the database.",
        "not-found": "It does not exist, or you may not see it.",
        "too-large": "The input is over a [limit](formats.md#limits).",
        "unreadable": "The operating system could not read a package's file.",
    },
    "Connecting and signing in": {
        "access-denied": "The browser login was refused, or it expired.",
        "authorization-pending": "The browser login has not been approved yet. Ask again.",
        "bad-token": "The token is wrong, expired, revoked or suspended.",
        "csrf": "A form of the catalog has expired, or came from another site.",
        "disabled": "The account is disabled.",
        "last-owner": "The change would take the role from a namespace's last owner.",
        "no-registry": "No registry is set, or the project has none of that name.",
        "offline": "This needs the network, and `--offline` is on.",
        "old-client": "The client is too old for the registry.",
        "old-server": "The registry is too old for the client.",
        "scope": "The token's scope or namespaces do not allow this.",
        "sso-failed": "The identity provider could not be reached, or its answer could not be used.",
        "throttled": "There were too many attempts. Wait, and try again.",
        "unauthorized": "You must sign in or send a token.",
        "unreachable": "The registry could not be reached, or what answered is not a registry.",
        "wrong-password": "The user name or the password is wrong.",
    },
    "Names and files": {
        "bad-archive": "The zip is damaged, has a password, or is not a package's archive.",
        "bad-channel": "The text cannot be the name of a channel.",
        "bad-frontmatter": "The YAML at the top of a Markdown file is not valid.",
        "bad-glob": "A pattern of files or projects is not valid, or has too many `{a,b}` choices.",
        "bad-json": "A JSON file is not valid, or has the wrong shape.",
        "bad-line-endings": "The lines of a file end in CR alone.",
        "bad-name": "The name is not valid, or is reserved.",
        "bad-path": "A path is not allowed in a package, or is not a regular file.",
        "bad-range": "The text is not a version range.",
        "bad-ref": "The text cannot be a git branch, tag or commit.",
        "bad-setting": "A key of a manifest or a project file is unknown, or has a wrong value.",
        "bad-toml": "A TOML file is not valid.",
        "bad-url": "The address is not valid, or is of a kind that is not allowed.",
        "bad-version": "The text is not a version number.",
        "content-missing": "Git LFS, git-annex or a submodule holds the content, and it is not checked out.",
        "empty-package": "The package lacks the text, hooks or server that its kind needs.",
        "merge-conflict": "A TOML file holds git's conflict markers.",
        "no-namespace": "Nothing says which namespace the package belongs to.",
        "not-a-package": "The folder or file holds no package.",
        "not-utf8": "A text file is not UTF-8.",
    },
    "Projects": {
        "ambiguous": "The repository holds several packages, and none was chosen.",
        "commit-gone": "The git repository no longer has the locked commit.",
        "conflict-markers": "A draft that `resolve` wrote still has a conflict marker.",
        "damaged-state": "A record or a backup in `.skillsync/` cannot be read.",
        "digest-mismatch": "The content does not match the digest that was locked or sent.",
        "gone-upstream": "The repository no longer has the package, so the locked version stays.",
        "git-failed": "A git command failed.",
        "needs-approval": "The package runs a command or has a scanner finding that you have not approved.",
        "no-channel": "The package has no published version in that channel.",
        "no-draft": "`resolve --continue` found no draft of the present conflict.",
        "no-project": "`skillsync.toml` is missing or empty.",
        "no-targets": "The project names no agent to install for.",
        "outside-project": "A path or a link leads out of the project or the source repository.",
        "required": "The change would leave the project without a package that its registry requires.",
        "source-not-allowed": "The project's registry does not allow that git repository or other registry.",
        "requires-skillsync": "The package needs a newer skillsync.",
        "stale-lock": "The lock does not match `skillsync.toml`, and the command may not change it.",
        "still-needed": "The package cannot be removed, because another entry brings it in.",
        "unresolvable": "No set of versions satisfies all the ranges.",
        "untrusted-state": "Git tracks `.skillsync/` or `skillsync.local.toml`, or a record names an unsafe path.",
    },
    "Publishing and review": {
        "blocked": "The version, or the same content under another number, is blocked or deleted.",
        "damaged": "The package cannot be moved while one of its archives is damaged.",
        "deleted-content": "This content was deleted from the registry.",
        "missing-dependency": "A dependency has no published version that fits and that you may see.",
        "moved": "The package has a new name.",
        "name-clash": "Two of the given packages have the same name and different content.",
        "name-taken": "Another package has that name, or once had it.",
        "no-edits": "The installed package has no edit that can be published.",
        "not-confirmed": "The deletion would now include versions that you did not confirm.",
        "out-of-date": "The change would undo a release that came after its base version.",
        "own-version": "A version cannot be approved by its author, or by a CI account.",
        "private-address": "Only an administrator may add a webhook to a private address.",
        "revised": "The proposal has a newer revision than the one that you named.",
        "scanner": "The scanner has a blocking finding.",
        "stale": "Someone else changed the same value after you opened the form.",
        "unknown-base": "The base is neither a released version nor a proposal of yours.",
        "version-exists": "The version number is already in use.",
        "wrong-state": "The version or the proposal is not in a state that allows this.",
    },
    "Importing": {
        "copy": "It was skipped, because another copy of it was chosen.",
        "drifted": "It was skipped, because its copies differ and none was chosen.",
        "marker": "A draft that `import --refresh` wrote still has a conflict marker.",
        "no-merge-base": "Upstream no longer has the files that your changes started from.",
        "offered": "It was skipped, because it is imported only when `--keep` names it.",
        "personal": "It was skipped, because git ignores it, it links out of its repository, or it is your own.",
        "patched": "It was skipped, because the registry's version has changes. Use `import --refresh`.",
        "rewritten-history": "The recorded commit is no longer in the history of upstream's branch.",
        "stale-draft": "The file has changed since `import --refresh` wrote its draft.",
        "untrusted-source": "Another user recorded an upstream that is local or needs your credentials.",
    },
    "Evals": {
        "bad-model": "The model's name or address is missing or not valid.",
        "bad-suite": "The cases or the trigger set cannot be read.",
        "budget": "The run reached `--max-requests` or `--max-tokens`.",
        "gate": "The [gate](evals.md#the-gate) does not let the `stable` channel be removed.",
        "gate-no-comparison": "No report compares the version with the stable one on the same model and judge.",
        "gate-no-report": "No report scores every case of the version.",
        "gate-other-suite": "The version drops or changes a case of the stable version's suite.",
        "gate-worse": "The version scores lower than the stable one.",
        "no-suite": "The skill has no cases.",
        "not-a-skill": "The package is of another kind, and this works only for skills.",
        "other-content": "The report or the files do not belong to that version.",
        "other-suite": "The report is about other cases than the version has.",
        "provider": "The model's provider failed.",
        "small-suite": "The suite has too few different tasks for `improve`.",
    },
    "Running a registry": {
        "bad-backup": "The file is not a complete backup.",
        "damaged-blob": "A stored archive is missing, or does not match its digest.",
        "disk-full": "The registry's disk is full.",
        "internal-error": "The registry failed unexpectedly. Its log has the details.",
        "lost-database": "The database is missing or empty, but a registry's archives are there.",
        "search-model": "The model that `SKILLSYNC_SEARCH_MODEL` names cannot be loaded.",
        "search-unavailable": "The search index can be neither read nor rebuilt.",
        "unavailable": "The registry cannot use its database or its storage, or an eval ended with no score.",
    },
}

_INTRODUCTION = """\
<!-- `make schemas` writes this page from schemas/skillsync_schemas/error_codes.py. -->

# Error codes

A failure has a message and often a hint, which are for people and may change. It also has a code, which is for programs
and [stays the same](formats.md#what-stays-compatible). Later releases may add codes, so treat one that you do not know
as a general failure.

The code is in the `code` field of an [HTTP API](integrations.md#the-http-api) error, of a `SkillsyncError` in
[Python](integrations.md#python), and of each result that `publish`, `validate` and `import` print with `--json`. When a
whole command fails, it prints only the message and the hint, and exits with 1.
"""


def manual_page() -> str:
    """The text of docs/errors.md."""
    parts = [_INTRODUCTION]
    for subject, meanings in ERROR_CODES.items():
        rows = "".join(f"| `{code}` | {meaning} |\n" for code, meaning in sorted(meanings.items()))
        parts.append(f"## {subject}\n\n| Code | Meaning |\n|---|---|\n{rows}")
    return "\n".join(parts)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(manual_page(), encoding="utf-8")

"""Running `update` on a repository's default branch, and proposing the result."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from skillsync.files import read_file, write_atomically
from skillsync.fleet.forges import Forge, forge_of
from skillsync.fleet.repositories import FAILED, Result
from skillsync.fleet.unchanged import Inputs
from skillsync.fleet.update_branch import BRANCH, TITLE, UpdateBranch
from skillsync.git.remote import Remote
from skillsync.project import editing
from skillsync.project.discovery import find_projects
from skillsync.scope import LOCK_FILE, PROJECT_FILE
from skillsync_schemas.errors import Conflict, SkillsyncError
from skillsync_schemas.formats.project import ProjectFile
from skillsync_schemas.text import count, escape_invisible, one_line
from skillsync_schemas.urls import repository_address

_MOST_LINES = 40
"""With the summary, these still fit into a pull request's description."""


class Settings(NamedTuple):
    registry: str
    latest: bool
    adopt: bool
    dry_run: bool
    pull_request: bool


class Pushed(NamedTuple):
    """What was done to a repository's branch, and what its pull request is to say."""

    result: Result
    base: str
    summary: str | None
    """None if there is nothing to propose."""
    inputs: Inputs | None
    """What to remember once all is done, so that the next run can skip the repository."""


def push_update(settings: Settings, remote: Remote) -> Result | Pushed:
    """Update one repository, as far as its branch."""
    address = repository_address(remote.url)
    base = remote.refs.default_branch
    if base in (BRANCH, ""):
        raise Conflict(f"its default branch is {base or 'not named by the server'}, so nothing was pushed")
    if settings.pull_request and not settings.dry_run and not forge_of(remote.url):
        raise SkillsyncError(
            "no API token is set for this git server, so no pull request can be opened",
            hint="set GITHUB_TOKEN, GITLAB_TOKEN or GITEA_TOKEN, with GITHUB_URL, GITLAB_URL or GITEA_URL "
            "for a server of your own; or pass --no-pull-request",
        )
    how = repr(settings._replace(dry_run=False))
    if earlier := Inputs.unchanged(remote, settings.registry, how):
        unchanged = Result(address, "unchanged")
        # Someone may have closed the pull request.
        return (
            Pushed(unchanged, base, earlier.summary, None)
            if earlier.summary and not settings.dry_run
            else unchanged
        )
    branch = UpdateBranch(remote)
    files = [root / PROJECT_FILE for root in find_projects(branch.folder)]
    if not settings.adopt and not any(map(_has_work, files)):
        return Result(address, "skipped", "it has no project that uses a registry; --adopt makes one")
    introduction = "" if files else _start_project(branch.folder, settings.registry)
    for root in find_projects(branch.folder) if settings.adopt else ():
        _name_registry(root / PROJECT_FILE, settings.registry)
    # Asked before the update, so that a release in between is seen by the next run.
    inputs = Inputs.of(branch.folder, remote, settings.registry, how)
    summary, problem = _update(branch.folder, settings)
    changed = branch.stage()
    if not introduction and not summary.startswith("#"):
        summary = _quoting("No version changes. This brings these files in line with the lock:", changed)
    if branch.has_persons_commit:
        if changed and not branch.has_same([path for path in changed if path.endswith(LOCK_FILE)]):
            raise Conflict(
                f"{BRANCH} has a commit that skillsync did not make, so it was left as it is",
                hint="merge that branch, or delete it",
            )
        return Result(
            address, FAILED if problem else "unchanged", problem or f"{BRANCH} has someone's commit"
        )
    needs_push = bool(changed) and not branch.is_current
    detail = count(len(changed), "file") if changed else ""
    if settings.dry_run:
        state = "would push" if needs_push else "unchanged" if changed else "up to date"
        return Result(address, FAILED if problem else state, problem or detail)
    if needs_push:
        branch.push()
    state = FAILED if problem else "pushed" if needs_push else "unchanged" if changed else "up to date"
    # A failure says nothing of whether an earlier pull request is still wanted.
    if problem and not changed:
        return Result(address, state, problem)
    inputs = None if problem or not inputs else inputs.replace(tip=branch.tip)
    return Pushed(
        Result(address, state, problem or detail),
        base,
        introduction + summary if changed else None,
        inputs,
    )


def propose(address: str, pushed: Pushed, settings: Settings) -> Result:
    """Open, refresh or close the pull request. Forges ask for one request at a time, so no worker does this."""
    result = pushed.result
    if settings.pull_request and (found := forge_of(address)):
        try:
            action, url = _set_pull_request(*found, pushed)
        except (KeyError, TypeError):
            raise SkillsyncError(f"{found[0].url} did not answer as {type(found[0]).__name__} does") from None
        result = result._replace(
            state=action if action and result.state != FAILED else result.state, pull_request=url
        )
    if pushed.inputs:
        pushed.inputs.replace(summary=pushed.summary).remember()
    return result


def _set_pull_request(forge: Forge, path: str, pushed: Pushed) -> tuple[str | None, str | None]:
    """What had to be done, if anything, and the pull request's address."""
    found = forge.find(path, BRANCH)
    if not found:
        return (
            ("opened", forge.open(path, BRANCH, pushed.base, TITLE, pushed.summary))
            if pushed.summary
            else (None, None)
        )
    if not pushed.summary:  # it may propose a version that has since been recalled
        forge.close(path, found.number)
        return "closed", found.url
    if is_outdated := found.body.split() != pushed.summary.split():
        forge.describe(path, found.number, pushed.summary)
    return "refreshed" if is_outdated or pushed.result.state == "pushed" else None, found.url


def _quoting(sentence: str, lines: Sequence[str]) -> str:
    """Markdown with a repository's text in a code block, where it cannot mention a person or close an issue."""
    shown = [*lines[:_MOST_LINES], *["…"] * (len(lines) > _MOST_LINES)]
    return (
        f"{sentence}\n\n"
        + "".join(f"    {escape_invisible(one_line(line))[:100]}\n" for line in shown)
        + "\n"
    )


def _has_work(file: Path) -> bool:
    project = ProjectFile.parse(read_file(file))
    return project.has_default_registry or bool(project.dependencies)


def _start_project(folder: Path, registry: str) -> str:
    """Adopt a repository's agent files, or start an empty project where it has none. Returns Markdown that says so."""
    _, error = _run(folder, registry, "adopt", "--yes", "--registry", registry)
    if error and "no agent files" in error:
        _, error = _run(folder, registry, "init", "--registry", registry)
    if error:
        raise SkillsyncError(f"it could not be adopted: {error}")
    entries = ProjectFile.parse(read_file(folder / PROJECT_FILE)).dependencies
    lines = [f"{name} from {each.path or each.git or 'the registry'}" for name, each in entries.items()]
    return _quoting(
        f"This makes the repository a skillsync project, with {count(len(lines), 'package')}.", lines
    )


def _name_registry(file: Path, registry: str) -> None:
    """Bind a project to the registry, so that its requirements apply, unless it has a default registry."""
    if not ProjectFile.parse(data := read_file(file)).has_default_registry:
        write_atomically(file, editing.set_value(data, "registry", registry), durable=False)


def _update(folder: Path, settings: Settings) -> tuple[str, str | None]:
    """The summary, and what went wrong. When a package is held back, the others are still updated."""
    file = folder.parent / "summary.md"
    flags = ["--latest"] * settings.latest + ["--recursive"] * (find_projects(folder) != [folder])
    printed, error = _run(
        folder, settings.registry, "update", "--approve", "--json", "--summary", str(file), *flags
    )
    if not file.exists():
        raise SkillsyncError(error or "update wrote no summary")
    # An update that could not ask for the requirements succeeds, and would pass for having nothing to do.
    whole = json.loads(printed or "{}")
    reports = [each["result"] or {} for each in whole["projects"]] if "projects" in whole else [whole]
    unknown = "; ".join(each["message"] for report in reports for each in report.get("unknown", ()))
    return file.read_text(encoding="utf-8"), error or unknown or None


def _run(folder: Path, registry: str, *arguments: str) -> tuple[bytes, str | None]:
    """Run one of our commands. Returns its output, and its errors if it fails."""
    # `-P` keeps Python from importing the repository's own files. The copy is temporary, so it sends no report.
    variables = os.environ | {
        "SKILLSYNC_REGISTRY": registry,
        "SKILLSYNC_REPORT": "off",
        "PYTHONIOENCODING": "utf-8",
    }
    command = [sys.executable, "-P", "-m", "skillsync", *arguments]
    done = subprocess.run(
        command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    lines = done.stderr.decode(errors="replace").splitlines()
    for prefix in ("error: ", "warning: ", "") if done.returncode else ():
        if said := [line.removeprefix(prefix) for line in lines if line.startswith(prefix)]:
            return done.stdout, "; ".join(said if prefix else said[-1:])
    return done.stdout, f"it exited with {done.returncode}" if done.returncode else None

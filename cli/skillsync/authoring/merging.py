"""Giving a folder's upload its base, and with `--merge` bringing in what others have published since."""

import stat
import tomllib
from pathlib import Path
from tempfile import mkdtemp

import tomlkit

from skillsync.authoring.bases import Claim, History
from skillsync.authoring.local_packages import LocalPackage
from skillsync.client.api import RegistryClient
from skillsync.files import read_if_present, remove_file, write_atomically
from skillsync_core.merge.files import FileMerge, has_markers
from skillsync_core.package import Package
from skillsync_schemas import versions
from skillsync_schemas.api import PublishOptions, VersionState
from skillsync_schemas.errors import Conflict, SkillsyncError
from skillsync_schemas.formats.archive import File
from skillsync_schemas.formats.manifest import MANIFEST
from skillsync_schemas.names import namespace_of


def settle_base(
    client: RegistryClient, candidate: LocalPackage, options: PublishOptions, command: str, *, merge: bool
) -> list[Path]:
    """Set the version that the folder builds on, and return the files that a `merge` changed.

    `command` publishes it. A conflict is left in its file between markers, and raises an error.
    """
    if not (location := candidate.location) or candidate.result.error:
        return []
    if marked := [path for path, file in candidate.own_files().items() if has_markers(file.data)]:
        raise Conflict(
            f"{marked[0]} still has the markers of a conflict", hint="settle the marked lines first"
        )
    if (options.base or options.revises) and not merge:
        return []
    asked = options.version or (None if options.bump else candidate.result.version)
    if not (history := History.of(client, candidate, asked)):
        return []
    base, latest = options.base or history.base(candidate), history.line[-1]
    if base == latest.version:
        # Without a base, the registry works out which of the author's pending proposals the files include.
        if history.info.base != base and not any(
            release.state == VersionState.PENDING for release in history.info.versions
        ):
            candidate.base = base
        return []
    if any(release.digest == candidate.digest for release in history.line) and not options.base:
        if options.version and not merge:
            return []
        if history.claim(latest, candidate, candidate.git_source()) == Claim.PROVEN:
            free = versions.bump(history.info.versions[0].version, "patch")
            raise Conflict(
                f"it has the content of {base} again, which would undo {latest.version}",
                hint=f"if you mean that, run `{command} --version {free}`",
                code="version-exists",
            )
    candidate.base = base
    if not merge:
        return []
    then = f"run `{command} --base {latest.version}`"
    try:
        before, after = history.content(base), history.content(latest.version)
    except SkillsyncError as error:
        if error.code == "blocked":
            error.hint = f"merge {latest.version} by hand, and {then}"
        raise
    changed, conflicts = _merge_into(location, before, after)
    if conflicts:
        raise Conflict(
            f"your changes conflict with those of {latest.version} in {', '.join(conflicts)}",
            hint=f"settle each, and {then}",
        )
    candidate.base = latest.version
    candidate.own_files(again=True)
    candidate.read()
    return changed


def _merge_into(location: Path, before: Package, after: Package) -> tuple[list[Path], list[str]]:
    """Write the changes between two versions into a package's files. Returns those files, and the conflicts."""
    results: dict[Path, File | None] = {}
    conflicts = []
    for path in sorted({*before.files, *after.files}):
        if (was := before.files.get(path)) == (now := after.files.get(path)):
            continue
        if not location.is_dir() and path != after.entry:
            raise Conflict(
                f"the later version changes {path}, which a package of one file cannot hold",
                hint=f"`skillsync export {namespace_of(after.name)}` gives it as a folder, to make your change in",
            )
        file = location / path if location.is_dir() else location
        data = read_if_present(file)
        # A folder need not have a manifest, and then it stands for the one that was derived.
        absent = was if path == MANIFEST else None
        ours = absent if data is None else File(data, bool(file.stat().st_mode & stat.S_IXUSR))
        merge = FileMerge(path, was, ours, now)
        if ours in (was, now):
            results[file] = now
        elif ours and now and (merged := _merged(merge)) is not None:
            results[file] = merge.as_file(merged)
        elif merge.is_editable:
            conflicts.append(f"{file.as_posix()} (the lines are marked)")
            results[file] = merge.as_file(merge.with_our_line_endings(merge.marked))
        elif now:
            theirs = Path(mkdtemp(prefix="skillsync-"), file.name)
            theirs.write_bytes(now.data)
            conflicts.append(f"{file.as_posix()} (their copy is at {theirs})")
        else:
            conflicts.append(f"{file.as_posix()} (they deleted it)")
    for file, result in results.items():
        if result:
            write_atomically(file.resolve(), result.data, 0o777 if result.executable else 0o666)
        else:
            remove_file(file, missing_ok=True)
    return list(results), conflicts


def _merged(merge: FileMerge) -> bytes | None:
    """The merged file. A manifest is merged by its keys, because the published ones are laid out afresh."""
    if merge.path != MANIFEST:
        return merge.merged()
    was, ours, now = (text.decode("utf-8-sig", "replace") for text in merge.texts)
    before, after, document = tomllib.loads(was), tomllib.loads(now), tomlkit.parse(ours)
    for key in [key for key in before | after if before.get(key) != after.get(key)]:
        if key in document and document[key] not in (before.get(key), after.get(key)):
            return merge.merged()
        if key in after:
            document[key] = after[key]
        else:
            document.pop(key, None)
    return document.as_string().encode()

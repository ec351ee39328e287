"""Publishing many packages in one run, where one bad package does not stop the rest."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from skillsync.authoring import withholding
from skillsync.authoring.local_packages import LocalPackage, note_dates
from skillsync.authoring.publish_result import PublishStatus
from skillsync.authoring.repositories import is_pushed
from skillsync.client.api import RegistryClient
from skillsync.client.parallel import in_parallel
from skillsync.output import terminal
from skillsync_core.authoring.draft import Draft
from skillsync_core.authoring.lint import lint
from skillsync_core.scanning.texts import refuse_credentials
from skillsync_schemas.api import GitSource, PublishOptions
from skillsync_schemas.errors import (
    Conflict,
    Invalid,
    SkillsyncError,
)
from skillsync_schemas.formats.archive import pack

# With these, every other package would fail the same way.
FATAL = {"unreachable", "unauthorized", "bad-token", "no-registry"}


def in_publishing_order(candidates: Iterable[LocalPackage]) -> list[LocalPackage]:
    """The packages that have not failed, in the order in which to upload them.

    Dependencies first. Packages that share a name but not their content all fail: the last must not win.
    """
    by_name: dict[str, list[LocalPackage]] = defaultdict(list)
    for candidate in candidates:
        if candidate.result.package and not candidate.result.error:
            by_name[candidate.result.package].append(candidate)
    for name, group in by_name.items():
        for candidate in group:
            if others := [other.result.path for other in group if other.digest != candidate.digest]:
                message = f"{name} is also the name of {', '.join(others)}, which has different content"
                hint = "rename one, or publish only the one that you want"
                candidate.result.fail(Conflict(message, hint=hint, code="name-clash"))
    needs = {
        name: [each for each in group[0].dependencies if each in by_name] for name, group in by_name.items()
    }
    while True:
        try:
            names = list(TopologicalSorter(needs).static_order())
            return [each for name in names for each in by_name[name] if not each.result.error]
        except CycleError as error:  # fine if earlier versions are there to depend on; the registry decides
            needs[error.args[1][1]].remove(error.args[1][0])


def _options_for(
    client: RegistryClient, candidate: LocalPackage, draft: Draft, common: PublishOptions
) -> PublishOptions:
    origin = candidate.origin(client)
    source = origin.source
    upstream = candidate.upstream
    if upstream and not source and upstream.digest == draft.package.digest:
        source = GitSource(repository=upstream.repository, commit=upstream.commit, path=upstream.path)
    own = {
        "declared": draft.version,
        "source": source,
        "folder": origin.folder,
        "pushed": bool(source and candidate.location and is_pushed(candidate.location)),
        "upstream": upstream,
        "bump": candidate.bump or common.bump,
        "base": candidate.base or common.base,
        "notes": candidate.notes or common.notes,
    }
    return common.model_copy(update=own)


class _Upload(NamedTuple):
    """A package that is ready to be sent."""

    draft: Draft
    archive: bytes
    options: PublishOptions


def _prepare(
    client: RegistryClient, candidate: LocalPackage, common: PublishOptions, *, false_alarm: bool
) -> _Upload:
    """Check and pack a package. One that holds a credential is refused, unless the user calls it a false alarm."""
    draft = candidate.load()
    if draft.package.name != candidate.result.package:
        raise Invalid("it changed while it was being published", hint="run the command again")
    candidate.result.note(lint(draft))
    is_for_reviewer = false_alarm and not common.dry_run  # a dry run sends the files too
    if not is_for_reviewer and (found := withholding.new_credentials(client, draft.package)):
        found = list(map(draft.in_authored_files, found))
        candidate.result.note(found)
        raise withholding.refusal(found, is_dry_run=common.dry_run)
    return _Upload(draft, pack(draft.package.files), _options_for(client, candidate, draft, common))


def publish_all(
    client: RegistryClient, candidates: Sequence[LocalPackage], options: PublishOptions, *, false_alarm: bool
) -> None:
    """Upload the packages, dependencies first, and fill in each one's result."""
    refuse_credentials(options.notes, "the release notes")
    done: dict[str, str] = {}
    fatal: SkillsyncError | OSError | None = None
    ready = in_publishing_order(candidates)
    note_dates(ready)

    def prepare(candidate: LocalPackage) -> _Upload | SkillsyncError | OSError:
        try:
            return fatal or _prepare(client, candidate, options, false_alarm=false_alarm)
        except (SkillsyncError, OSError) as error:
            return error

    with terminal.progress("Publishing", len(ready)) as advance:
        # The next package is prepared while the registry works on this one.
        for candidate, upload in in_parallel(prepare, ready, threads=1):
            result = candidate.result
            try:
                if fatal:
                    raise fatal
                if not isinstance(upload, _Upload):
                    raise upload
                draft, archive, own = upload
                own.assume = [f"{name}@{done[name]}" for name in candidate.dependencies if name in done]
                answer = client.publish(archive, draft.package.digest, own)
            except (SkillsyncError, OSError) as error:
                result.fail(error)
                if result.code == "out-of-date" and candidate.merge_hint:
                    result.hint = candidate.merge_hint
                fatal = error if result.code in FATAL else None
            else:
                result.version = answer.version
                result.proposal = answer.proposal
                result.new_namespace = answer.new_namespace
                result.status = PublishStatus(answer.status)
                result.warnings += answer.warnings
                result.note_scan(list(map(draft.in_authored_files, answer.findings)))
                done[answer.package] = answer.version
            advance()

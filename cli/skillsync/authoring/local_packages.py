"""Finding and reading the packages in an author's folders."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from skillsync.authoring.publish_result import PublishResult
from skillsync.authoring.repositories import source_of
from skillsync.client.api import RegistryClient
from skillsync.client.usage_reports import checkout_id
from skillsync.git.dates import last_changes
from skillsync.output import terminal
from skillsync.sources.host import LocalHost
from skillsync_core.authoring.draft import AuthoredFiles, Draft, build_draft
from skillsync_core.notes import abbreviated
from skillsync_core.reading.copies import choose_copy
from skillsync_core.reading.gate import Bounds
from skillsync_core.reading.host import real_path, repository_of
from skillsync_core.reading.items import Item
from skillsync_core.reading.reader import Reader, left_out, passed_over
from skillsync_schemas.api import GitSource, PublishOptions, Upstream
from skillsync_schemas.errors import (
    NotFound,
    SkillsyncError,
)
from skillsync_schemas.formats.archive import File, Files
from skillsync_schemas.formats.manifest import MANIFEST
from skillsync_schemas.versions import Bump

ANY_NAMESPACE = "your-namespace"
"""Stands in where packages are only looked at."""


@dataclass
class LocalPackage:
    """A package to publish. It is loaded again for the upload, so that a large tree is never all in memory."""

    result: PublishResult
    load: Callable[[], Draft]
    location: Path | None = None
    digest: str = ""
    dependencies: Sequence[str] = ()
    bump: Bump | None = None
    upstream: Upstream | None = None
    """Without one, the registry keeps that of the version before."""
    notes: str = ""
    base: str | None = None
    """The version that it was made from, where the registry cannot tell that by its folder."""
    merge_hint: str | None = None
    """What to do if a later version is out."""
    changed_at: datetime | None = None
    """When git last changed it."""
    own_files: Callable[..., Files] = dict
    """Its files as they are at `location`. With `again=True`, they are read anew after a repair."""

    @classmethod
    def of(cls, reader: Reader, item: Item, namespace: str | None, fallback: str | None) -> "LocalPackage":
        def own_files(*, again: bool = False) -> Files:
            if again:
                reader.forget(item)
            return reader.read(item).files

        return cls(
            PublishResult(item.label),
            lambda: build_draft(reader.read(item), namespace, fallback=fallback),
            None if item.make else item.location,
            own_files=own_files,
        )

    def read(self) -> Draft | None:
        """Learn its name, or why it cannot be published."""
        try:
            draft = self.load()
        except (SkillsyncError, OSError) as error:
            self.result.fail(error)
            return None
        self.result.package = draft.package.name
        self.result.version = draft.version
        self.digest = draft.package.digest
        self.dependencies = list(draft.package.manifest.dependencies)
        return draft

    def rename(self, package: str) -> None:
        """Publish it under another name."""
        load = self.load

        def renamed() -> Draft:
            draft = load()
            manifest = draft.package.manifest.replace(name=package)
            source = AuthoredFiles(
                package, {**draft.package.files, MANIFEST: File(manifest.dumps().encode())}
            )
            return draft.replace(package=build_draft(source).package)

        self.load = renamed
        self.read()

    def origin(self, client: RegistryClient) -> PublishOptions:
        """The options that tell the registry which folder, and which place in git, it comes from."""
        folder = self.location and checkout_id(self.location.resolve(), client.connection.token or "")
        return PublishOptions(source=self.git_source(), folder=folder)

    def git_source(self) -> GitSource | None:
        source = source_of(self.location, self.own_files()) if self.location else None
        if source and not source.modified:
            source.changed_at = self.changed_at
        return source


def note_dates(candidates: Iterable[LocalPackage]) -> None:
    """Look up when git last changed each package, reading each checkout's history once."""
    by_checkout = defaultdict(list)
    for candidate in candidates:
        if candidate.location and (top := repository_of(place := real_path(candidate.location))):
            by_checkout[top].append((place.relative_to(top).as_posix(), candidate))
    for top, found in by_checkout.items():
        dates = last_changes(top, [path for path, _ in found])
        for path, candidate in found:
            candidate.changed_at = dates.get(path)


def find_local_packages(
    paths: Iterable[Path], namespace: str | None, fallback: str | None = None
) -> list[LocalPackage]:
    """Each package at or below these paths, once. One that cannot be read has a failed result."""
    reader = Reader(Bounds(LocalHost()))
    found: dict[tuple[Path, str], LocalPackage] = {}
    outranked: list[str] = []
    for path in paths:
        label = path.as_posix()
        try:
            items = reader.find(path, label)
        except SkillsyncError as error:
            items = [Item(path, label, error=error)]
        say_what_is_left(items, reader.warnings)
        reader.warnings.clear()
        if not (taken := [item for item in items if item.is_taken]):
            hint = (
                None
                if items
                else "name a file to take it as a rule, or start a package with `skillsync new NAME`"
            )
            taken = [
                Item(
                    path, label, error=NotFound(f"{label} holds no package that can be published", hint=hint)
                )
            ]
        by_name = defaultdict(list)
        for item in terminal.counted("Reading", taken):
            candidate = LocalPackage.of(reader, item, namespace, fallback)
            draft = candidate.read()
            by_name[candidate.result.package or item.label].append((item, candidate, draft))
        for copies in by_name.values():
            readable = [(item, draft.package) for item, _, draft in copies if draft]
            chosen, differing = choose_copy(readable) if len(readable) > 1 else (None, [])
            for item, candidate, _ in copies:
                if not chosen or item is chosen:  # copies that clash all fail when they are put in order
                    found.setdefault((real_path(item.location), item.part), candidate)
            outranked += [item.label for item in differing] if chosen else []
    if outranked:
        terminal.warn(
            f"passed over {abbreviated(outranked)}: a skill or source with the same name is used instead"
        )
    return list(found.values())


def say_what_is_left(items: Sequence[Item], warnings: Sequence[str]) -> None:
    """Name what a search found that is not taken."""
    for warning in (*warnings, *left_out(items)):
        terminal.warn(warning)
    for sentence in passed_over(items):
        terminal.say(("dim", sentence))

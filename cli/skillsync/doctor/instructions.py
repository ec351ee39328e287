"""Checks of instruction files such as AGENTS.md, at the top of the project and in its subfolders."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from skillsync.doctor.diagnosis import AppendLine, Diagnosis, ProblemKind
from skillsync.doctor.loading import Item, sections_of
from skillsync.managed_files.block import Block
from skillsync.scope import Scope
from skillsync_core.notes import abbreviated
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.target import RulePlace
from skillsync_schemas.text import is_binary, one_line


def check_instructions(
    rule: RulePlace, scope: Scope, items: Sequence[Item], subfolders: Sequence[str]
) -> Iterator[Diagnosis]:
    """The instructions that one agent passes over, or reads only in part."""
    shared = [item for item in items if item.is_shared]
    if not scope.is_global:
        for folder in ("", *subfolders):
            yield from _hidden_fallback(rule, scope, shared, folder)
        yield from _hidden_by_first_file(rule, scope, shared)
    for item in shared:
        if rule.overridden_by and item.file.with_name(rule.overridden_by).is_file():
            override = item.path.removesuffix(item.file.name) + rule.overridden_by
            fix = f"move the text of {override} into {item.path}, and delete it"
            yield Diagnosis(ProblemKind.HIDDEN, f"{override} replaces {item.path}", fix)
        elif not item.is_personal:
            yield from _past_budget(rule, item, shared)


def _hidden_by_first_file(rule: RulePlace, scope: Scope, shared: Sequence[Item]) -> Iterator[Diagnosis]:
    """Find text in the usual file that is missing from the one which the agent reads in its place."""
    first = next((path for path in rule.reads_first if (scope.root / path).is_file()), None)
    usual = next((item for item in shared if item.file == scope.root / rule.path), None)
    if first and usual:
        read = one_line((scope.root / first).read_text("utf-8-sig", "replace"))
        if any(
            one_line(text) not in read for text in (_owners_text(usual.file), *sections_of(usual).values())
        ):
            fix = f"move your own text from {first} into {usual.path}, and delete {first}"
            yield Diagnosis(ProblemKind.HIDDEN, f"{first} replaces {usual.path}", fix)


def _hidden_fallback(
    rule: RulePlace, scope: Scope, shared: Sequence[Item], folder: str
) -> Iterator[Diagnosis]:
    """Find the owner's text in a fallback file which the agent skips because it has a file of its own."""
    if (
        not rule.fallback
        or not rule.import_line
        or not (file := scope.root / folder / rule.fallback).is_file()
    ):
        return
    own = [
        item for item in shared if not (item.is_personal or item.is_imported) and item.folder in ("", folder)
    ]
    text = _owners_text(file)
    is_read = any(item.file.samefile(file) for item in shared) or any(
        text in one_line(item.text) for item in own
    )
    if not own or not text or is_read:
        return
    beside = next((item for item in own if item.folder == folder), None)
    name = next((path for path in rule.reads if (file.parent / path).is_file()), None)
    importer = file.parent / (name or (rule.reads or [rule.path])[0])
    line = rule.import_line.replace("{path}", "../" * (name or "").count("/") + rule.fallback)
    message = f"{(beside or own[0]).path} stops it from reading {scope.show(file)}"
    if name and (present := _owners_text(importer)) and present in text:  # an import would repeat that text
        yield Diagnosis(
            ProblemKind.HIDDEN, message, f"replace the text of {scope.show(importer)} with the line {line}"
        )
    elif importer.is_file() and is_binary(importer.read_bytes()):
        fix = f"save {scope.show(importer)} as UTF-8, and add the line {line} to it"
        yield Diagnosis(ProblemKind.HIDDEN, message, fix)
    else:
        fix = f"add the line {line} to {scope.show(importer)}"
        yield Diagnosis(ProblemKind.HIDDEN, message, fix, AppendLine(importer, line))


def _owners_text(file: Path) -> str:
    data = file.read_bytes()
    try:
        data = Block.owners_text(data, file.name)
    except SkillsyncError:
        return ""  # the check of the project reports a damaged block
    return one_line(data.decode("utf-8-sig", "replace"))


def _past_budget(rule: RulePlace, item: Item, shared: Sequence[Item]) -> Iterator[Diagnosis]:
    """Find a file that is cut short. The files of the folders above it use up the same budget first."""
    above = [
        other
        for other in shared
        if not other.is_personal
        and other.folder != item.folder
        and (not other.folder or item.folder.startswith(f"{other.folder}/"))
    ]
    if not rule.file_budget:
        return
    room = max(0, rule.file_budget - sum(other.file.stat().st_size for other in above))
    if len(data := item.file.read_bytes()) <= room:
        return
    read = one_line(data[:room].decode(errors="ignore"))
    lost = [name for name, text in sections_of(item).items() if one_line(text) not in read]
    message = f"it reads only {room:,} of the {len(data):,} bytes of {item.path}"
    message += f", after {', '.join(other.path for other in above)}" if above else ""
    message += f", and so loses {abbreviated(lost)}" if lost else ""
    yield Diagnosis(ProblemKind.CUT, message, rule.file_budget_fix)

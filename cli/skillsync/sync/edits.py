"""The user's edits of installed files: as a diff, and as the package's next version."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from skillsync.project.scope import Scope
from skillsync.sync.merge import merge
from skillsync.sync.pull import Sync
from skillsync.sync.receipt import Fingerprint, Receipt, Unit
from skillsync_schemas import frontmatter
from skillsync_schemas.adapters.base import Output
from skillsync_schemas.authoring.dialects import read_rule
from skillsync_schemas.authoring.draft import Draft, Source, build_draft
from skillsync_schemas.errors import Conflict, NotFound
from skillsync_schemas.formats.archive import File
from skillsync_schemas.formats.manifest import MANIFEST
from skillsync_schemas.names import namespace_of, short_name
from skillsync_schemas.package import Package
from skillsync_schemas.paths import JUNK
from skillsync_schemas.text import decode, is_binary


@dataclass(frozen=True)
class Edit:
    unit: Unit
    output: Output
    name: str
    path: str
    mine: File

    @property
    def original(self) -> File | None:
        """None for a file that the user added."""
        return self.output.files.get(self.name)


def find_edits(sync: Sync, package: str) -> Iterator[Edit]:
    # Without a receipt, as in a fresh clone, the edit is measured from what the lock would install.
    units = [unit for unit in sync.receipt.units if unit.origin.name == package]
    units = units or [unit for want in sync.wanted if want.origin.name == package for unit in want.units]
    for unit in units:
        for name in sorted(sync.disk.names(unit)):
            mine = sync.disk.read(unit, name) if JUNK.isdisjoint(name.split("/")) else None
            if not mine or (name in unit.files and Fingerprint.of(mine).text == unit.files[name].text):
                continue
            if output := sync.render(unit.origin).outputs.get(unit.key):
                path = sync.workspace.scope.show(unit.key) + (f"/{name}" if name else "")
                yield Edit(unit, output, name, path, mine)


def draft_from_edits(sync: Sync, package: str, only_key: str | None = None) -> tuple[Draft, str]:
    """The installed version, with the edits from every agent's copy or from one; and that version's number."""
    edits = [edit for edit in find_edits(sync, package) if only_key in (None, edit.unit.key)]
    edits = [edit for edit in edits if edit.output.holds != "nothing"]
    if not edits:
        hint = "an edit of a settings file, or of a converted copy, has to be made in the package's source"
        raise NotFound(
            f"you have not edited {package} here in a way that can be published", hint=hint, code="no-edits"
        )
    origin = edits[0].unit.origin
    base = sync.workspace.store.get(origin)
    files = dict(base.files)
    for edit in edits:
        for name, mine in _in_package_terms(edit, base).items():
            before = base.files.get(name, File(b""))
            merged = merge(before.data, files.get(name, before).data, mine.data)
            if merged is None:
                hint = "publish one copy by giving its path instead of the package's name"
                raise Conflict(f"{edit.path} conflicts with your edit of another agent's copy", hint=hint)
            files[name] = File(merged, mine.executable or before.executable)
    draft = build_draft(Source(short_name(package), files))
    # An alias is not a fault in the author's file, so putting the name back is not worth a warning.
    findings = tuple(finding for finding in draft.findings if finding.rule != "name")
    return Draft(draft.package, None, findings), origin.version


def _in_package_terms(edit: Edit, base: Package) -> dict[str, File]:
    original, data = edit.original, edit.mine.data
    if original and not is_binary(data) and b"\r\n" not in original.data:
        data = data.replace(b"\r\n", b"\n")  # git's doing, not the user's
    if edit.output.holds == "files" or not original or not base.entry:
        return {edit.name: edit.mine._replace(data=data)}

    was, now = (frontmatter.parse(decode(text, edit.path), edit.path) for text in (original.data, data))
    # The vendor's copy may open with a pointer to the companion files, which is ours and not the author's.
    text = base.document.body.replace("\r\n", "\n")
    pointer = was.body[: max(0, was.body.find(text.lstrip("\n")))]
    body = "\n" * (len(text) - len(text.lstrip("\n"))) + now.body.removeprefix(pointer)
    head = decode(base.files[base.entry].data, base.entry).removesuffix(base.document.body)
    manifest = base.manifest
    if (description := now.text_of("description")) != was.text_of("description"):
        head = base.document.rewritten(description=description).removesuffix(base.document.body)
        manifest = manifest.model_copy(update={"description": None})
    if base.kind in ("agent", "command") and {**now.fields, "description": ""} != {
        **was.fields,
        "description": "",
    }:
        hint = f"get its source with `skillsync export {namespace_of(base.name)}`, and change it there"
        raise Conflict(
            f"of an edit of {edit.path}, only the text and description can be published", hint=hint
        )
    if base.kind == "rule" and (rule := read_rule(now, edit.path)) != read_rule(was, edit.path):
        manifest = manifest.model_copy(update={"rule": rule})
    entry = head + body.replace("\n", base.document.newline)
    return {base.entry: File(entry.encode()), MANIFEST: File(manifest.dumps().encode())}


def installed_at(scope: Scope, path: Path) -> tuple[str, str | None] | None:
    """The installed package that `path` names, and the key of the one copy if it names a copy."""
    receipt = Receipt.load(scope)
    if not path.exists():
        return (path.as_posix(), None) if path.as_posix() in receipt.packages else None
    real = path.resolve()
    for unit in receipt.units:
        if unit.shape != "section" and scope.root / unit.key in (real, *real.parents):
            return unit.origin.name, unit.key
    return None

"""Turning the user's edits of an installed package into its next version."""

from collections.abc import Sequence
from dataclasses import dataclass

from skillsync.sync.inputs import PlanInputs
from skillsync.sync.installed.edits import Edit, find_edits, installed_artifacts
from skillsync_core import frontmatter
from skillsync_core.adapters.base import WHOLE
from skillsync_core.adapters.catalog import built_in_targets
from skillsync_core.adapters.literal import read_literal
from skillsync_core.adapters.skills import RENAMED, SKILL
from skillsync_core.authoring.dialects import read_rule
from skillsync_core.authoring.draft import AuthoredFiles, Draft, build_draft
from skillsync_core.frontmatter import Document
from skillsync_core.merge.files import FileMerge
from skillsync_core.package import Package
from skillsync_core.reading.ignoring import IGNORE_FILE, MAY_HOLD_SECRETS, IgnoreRules
from skillsync_schemas.errors import Conflict, NotFound, SkillsyncError
from skillsync_schemas.formats.archive import File
from skillsync_schemas.formats.manifest import ENTRY_FILES, MANIFEST
from skillsync_schemas.formats.sources import DEFAULT_REGISTRY
from skillsync_schemas.names import namespace_of, short_name
from skillsync_schemas.text import decode, is_binary


@dataclass(frozen=True)
class EditedPackage:
    """An installed package with the user's edits applied, and the version that they were made to."""

    draft: Draft
    base: Package
    base_version: str
    left_out: dict[str, str]
    """By path: why a file that the user added is not in the draft."""


def draft_from_edits(inputs: PlanInputs, package: str, only_key: str | None = None) -> EditedPackage:
    """The installed version, with the edits from every agent's copy or from one."""
    artifacts = [
        artifact for artifact in installed_artifacts(inputs, package) if only_key in (None, artifact.key)
    ]
    edits = [edit for edit in find_edits(inputs, artifacts) if edit.output.holds != "nothing"]
    if edits:
        pin = edits[0].artifact.pin
        if pin.folder:
            hint = f"make the edit in {pin.folder}, which you can also publish"
            raise Conflict(f"{package} comes from a folder, and you edited an installed copy", hint=hint)
        if pin.source != DEFAULT_REGISTRY:
            hint = "`skillsync diff` shows your edit, to send to its authors"
            raise Conflict(f"{package} comes from {pin.source.label}, not from this registry", hint=hint)
        base = inputs.workspace.store.get(pin)
        left_out = _left_out(inputs, edits, base)
        edits = [edit for edit in edits if edit.path not in left_out and not _is_only_missing(edit, base)]
    if not edits:
        hint = (
            "an edit of a settings file, or of a copy converted for one agent, has to be made in the package's source, "
            f"which `skillsync export {namespace_of(package)}` fetches"
        )
        raise NotFound(
            f"you have not edited {package} here in a way that can be published", hint=hint, code="no-edits"
        )
    draft = build_draft(AuthoredFiles(short_name(package), _with_edits(base, edits)))
    # An alias is not a fault in the author's file, so putting the name back is not worth a warning.
    findings = tuple(finding for finding in draft.findings if finding.rule != "name")
    return EditedPackage(Draft(draft.package, None, findings), base, pin.version, left_out)


def why_unpublishable(inputs: PlanInputs, package: str) -> str | None:
    """Why `publish` would refuse the user's edits of a package, and what to do. None if it would take them."""
    try:
        draft_from_edits(inputs, package)
    except SkillsyncError as error:
        return f"{error.message}; {error.hint}" if error.hint else error.message
    return None


def _left_out(inputs: PlanInputs, edits: Sequence[Edit], base: Package) -> dict[str, str]:
    """The added files that are not meant for the package, and the missing ones that git never brought."""
    lists = [edit.mine for edit in edits if edit.name == IGNORE_FILE] or [base.files.get(IGNORE_FILE)]
    ignoring = IgnoreRules(b"\n".join(file.data for file in lists if file))
    keys = {artifact.key for artifact in inputs.receipt.artifacts}
    history = inputs.workspace.history
    unpaired = [edit for edit in edits if not (edit.original and edit.mine)]
    # Where git ignores the whole copy, that says nothing of one file in it.
    ignored = history.ignored([path for edit in unpaired for path in (edit.path, edit.artifact.key)])
    reasons = {edit.path: "skillsync generated it" for edit in edits if _is_generated(edit, base)}
    for edit in unpaired:
        if edit.path in ignored and edit.artifact.key not in ignored:
            reasons[edit.path] = "git ignores it"
        elif edit.original:
            continue
        elif reason := ignoring.reason(edit.name):
            reasons[edit.path] = reason
        elif ignoring.is_secret(edit.name):
            reasons[edit.path] = MAY_HOLD_SECRETS
        elif edit.output.holds != "files":
            reasons[edit.path] = "this copy holds only the package's text"
        elif f"{edit.artifact.key}.mdc" in keys:
            reasons[edit.path] = "Cursor's rules folder also holds your own files"
    return reasons


def _is_generated(edit: Edit, base: Package) -> bool:
    """Whether the edited file is one that an adapter added, such as Codex's `agents/openai.yaml`."""
    if not edit.original:
        return False
    if edit.output.holds == "files":
        return _name_in_package(edit, base) not in base.files
    return edit.name not in (WHOLE, SKILL)


def _name_in_package(edit: Edit, base: Package) -> str:
    """The edited file's name. Cursor's copy may have been renamed so that it is not loaded as a rule."""
    return edit.name.removesuffix(RENAMED) if edit.original and edit.name not in base.files else edit.name


def _has_literal_frontmatter(edit: Edit) -> bool:
    places = (getattr(target, kind) for target in built_in_targets() for kind in ENTRY_FILES)
    return any(
        place and place.literal_frontmatter and place.path.partition("{")[0] in edit.path for place in places
    )


def _edited_description(edit: Edit, was: Document, now: Document, base: Package) -> str | None:
    """The description that the user wrote in a converted copy, or None if they left it as it was."""
    # Cursor's copies have no escapes, except those from release 0.1 that no pull has rewritten.
    typed = read_literal(was, "description")
    is_literal = _has_literal_frontmatter(edit) and (typed == base.description or "\\" not in typed)
    old, new = (
        read_literal(each, "description") if is_literal else each.text_of("description")
        for each in (was, now)
    )
    return None if old == new else new


def _is_only_missing(edit: Edit, base: Package) -> bool:
    """Whether the edit is a missing file that must not be published as a deletion.

    A package cannot do without its entry, nor lose a file that only a converted copy has.
    """
    return not edit.mine and (edit.output.holds != "files" or edit.name == base.entry)


def _with_edits(base: Package, edits: Sequence[Edit]) -> dict[str, File]:
    """The package's files with every edit applied. Edits of one file in several copies are merged."""
    files: dict[str, File | None] = dict(base.files)
    for edit in edits:
        for name, mine in _in_package_terms(edit, base).items():
            before = base.files.get(name)
            so_far = files.get(name)
            if so_far in (before, mine):
                files[name] = mine and mine._replace(
                    executable=mine.executable or bool(before and before.executable)
                )
            elif mine and so_far and (merged := FileMerge(name, before, so_far, mine).merged()) is not None:
                files[name] = File(merged, mine.executable or so_far.executable)
            else:
                hint = "publish one copy by giving its path instead of the package's name"
                raise Conflict(f"{edit.path} conflicts with your edit of another agent's copy", hint=hint)
    return {name: file for name, file in files.items() if file}


def _in_package_terms(edit: Edit, base: Package) -> dict[str, File | None]:
    """The package's files that this edit changes. None stands for a deleted one."""
    name = _name_in_package(edit, base)
    if not edit.mine:
        return {name: None}
    original = edit.original
    data = edit.mine.data
    if original and not is_binary(data) and b"\r\n" not in original.data:
        data = data.replace(b"\r\n", b"\n")  # git's doing, not the user's
    if edit.output.holds == "files" or not original or not base.entry:
        return {name: edit.mine._replace(data=data)}

    was, now = (frontmatter.parse(decode(text, edit.path), edit.path) for text in (original.data, data))
    # The vendor's copy may open with a pointer to the companion files, which is ours and not the author's.
    text = base.document.body.replace("\r\n", "\n")
    pointer = was.body[: max(0, was.body.find(text.lstrip("\n")))]
    body = "\n" * (len(text) - len(text.lstrip("\n"))) + now.body.removeprefix(pointer)
    head = decode(base.files[base.entry].data, base.entry).removesuffix(base.document.body)
    manifest = base.manifest
    if (description := _edited_description(edit, was, now, base)) is not None:
        head = base.document.rewritten(description=description).removesuffix(base.document.body)
        manifest = manifest.replace(description=None)
    if base.kind in ("agent", "command") and {**now.fields, "description": ""} != {
        **was.fields,
        "description": "",
    }:
        hint = f"get its source with `skillsync export {namespace_of(base.name)}`, and change it there"
        raise Conflict(
            f"you changed the settings in {edit.path}, and only the text and description can be published",
            hint=hint,
        )
    if base.kind == "rule" and (rule := read_rule(now, edit.path)) != read_rule(was, edit.path):
        placement = edit.artifact.pin.placement
        if placement.scope or placement.globs:
            raise Conflict(
                f"you changed when {edit.path} applies, which comes from this project's `scope` or `globs` "
                "and so cannot be published",
                hint="undo that part of the edit, and set the dependency's `globs` in skillsync.toml",
            )
        manifest = manifest.replace(rule=rule)
    entry = head + body.replace("\n", base.document.newline)
    return {base.entry: File(entry.encode()), MANIFEST: File(manifest.dumps().encode())}

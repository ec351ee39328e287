"""Edits to a package. Each returns a new package, in which every other file is as it was."""

import re
from contextlib import suppress
from typing import Any

from skillsync_core import frontmatter
from skillsync_core.authoring.dialects import activation_fields, read_rule
from skillsync_core.authoring.draft import frontmatter_tags
from skillsync_core.frontmatter import Document
from skillsync_core.package import Package
from skillsync_core.reading.ignoring import IGNORE_FILE, ignore_rules
from skillsync_schemas.errors import Invalid
from skillsync_schemas.formats.archive import File, Files
from skillsync_schemas.formats.manifest import (
    ENTRY_FILES,
    MANIFEST,
    MAX_TAG_LENGTH,
    MAX_TAGS,
    Activation,
    Kind,
    Manifest,
    RuleSettings,
    tidy_tag,
)
from skillsync_schemas.globs import split_globs
from skillsync_schemas.limits import check_package_size
from skillsync_schemas.names import check_local_name, namespace_of, short_name
from skillsync_schemas.paths import JUNK, check_paths
from skillsync_schemas.text import decode, one_line
from skillsync_schemas.versions import check_range
from skillsync_web.editor.text import with_text

_KIND_TABLES = {"rule": "rule", "hook": "hooks", "mcp": "mcp"}


def assemble(files: Files, manifest: Manifest) -> Package:
    """The package of these files, with this manifest in place of theirs."""
    return Package.from_files({**files, MANIFEST: File(manifest.dumps().encode())})


def with_settings(package: Package, **settings: Any) -> Package:
    """The package with these keys of its manifest set."""
    return assemble(package.files, package.manifest.replace(**settings))


def with_file(package: Package, path: str, file: File) -> Package:
    """The package with a file added or replaced. A manifest or an entry file must be readable."""
    if path not in package.files:
        check_paths([*package.files, path])
        if junk := JUNK.intersection(path.split("/")):
            raise Invalid(f"{min(junk)} is never part of a package", code="bad-path")
        if ignore_rules(package.files.get(IGNORE_FILE, File(b"")).data).is_secret(path):
            hint = f"if it holds none, first put !/{path} in {IGNORE_FILE}"
            raise Invalid(f"{path} may hold secrets", hint=hint, code="bad-path")
    files = {**package.files, path: file}
    check_package_size(len(files), sum(len(each.data) for each in files.values()))
    if path == MANIFEST:
        return _with_manifest(package, Manifest.parse(file.data))
    edited = Package(package.name, package.kind, package.manifest, files)
    return _following_entry(package, edited) if path == package.entry else edited


def with_upload(package: Package, path: str, file: File, label: str) -> Package:
    """The package with an uploaded file. An entry file sets only the tags and globs that it names."""
    edited = with_file(package, path, file)
    if path != package.entry:
        return edited
    document = edited.document
    listed = frontmatter_tags(document)
    tags = merge_tags([], listed, edited.manifest.tags if listed else package.manifest.tags)
    is_set = package.kind == "rule" and activation_fields(document)
    rule = read_rule(document, label) if is_set else package.manifest.rule
    return with_settings(edited, tags=tags[:MAX_TAGS], rule=rule)


def without_file(package: Package, path: str) -> Package:
    if path in (MANIFEST, package.entry):
        raise Invalid(f"this package needs its {path}")
    files = {other: file for other, file in package.files.items() if other != path}
    return Package(package.name, package.kind, package.manifest, files)


def _with_manifest(package: Package, manifest: Manifest) -> Package:
    if manifest.name not in (None, package.name, short_name(package.name)):
        raise Invalid(f"{MANIFEST}: the name must stay {package.name}", hint="an owner can move the package")
    if manifest.kind not in (None, package.kind):
        hint = "to change it, paste or upload the package under the same name on the Publish page"
        raise Invalid(f"{MANIFEST}: the kind must stay {package.kind}", hint=hint)
    edited = assemble(package.files, manifest.replace(name=package.name, kind=package.kind))
    return edited if manifest.rule == package.manifest.rule else without_overruled_activation(edited)


def without_overruled_activation(package: Package) -> Package:
    """The rule without the frontmatter that says when it applies, if its manifest says something else."""
    if not (package.entry and package.manifest.rule):
        return package
    document = document_of(package)
    fields = activation_fields(document)
    with suppress(Invalid):  # a value that no agent knows agrees with nothing
        if not fields or read_rule(document, package.entry) == package.rule:
            return package
    rest = document.replace(entries=[entry for entry in document.entries if entry.key not in fields])
    file = package.files[package.entry]
    text = rest.rewritten() if rest.entries else rest.preamble + rest.body
    return assemble(
        {**package.files, package.entry: file._replace(data=with_text(file.data, text))}, package.manifest
    )


def _following_entry(old: Package, new: Package) -> Package:
    """The new package with what its entry file changed carried into the manifest, which would outrank it."""
    before = document_of(old)
    after = new.document
    settings: dict[str, object] = {}
    if after.text_of("description") not in ("", before.text_of("description")):
        settings["description"] = None
    if new.kind == "rule" and activation_fields(after) != activation_fields(before):
        settings["rule"] = read_rule(after, "RULE.md")
    tags = merge_tags(frontmatter_tags(before), frontmatter_tags(after), old.manifest.tags)
    return with_settings(new, **settings, tags=tags[:MAX_TAGS])


def document_of(package: Package) -> Document:
    """The entry file, or an empty one if its frontmatter is unreadable, as it can be after a merge."""
    try:
        return package.document
    except Invalid:
        return Document({}, "")


def other_fields(package: Package) -> dict[str, Any]:
    """The entry file's frontmatter, without what the catalog shows as a name, description, version, tag or glob."""
    document = document_of(package) if package.entry else Document({}, "")
    shown = {"name", "description", "version", "tags"}
    shown.update(activation_fields(document) if package.kind == "rule" else ())
    return {key: value for key, value in document.fields.items() if key not in shown}


def merge_tags(base: list[str], mine: list[str], theirs: list[str]) -> list[str]:
    """Their tags, without those that I removed from the base and with those that I added."""
    kept = [tag for tag in theirs if tag in mine or tag not in base]
    return list(dict.fromkeys(kept + [tag for tag in mine if tag not in base]))


def description_of(package: Package) -> str:
    """The description that an agent is given, if the author wrote one. A skill's file is installed as it is."""
    in_entry = document_of(package).text_of("description")
    return one_line(in_entry if package.kind == "skill" else package.manifest.description or in_entry)


def with_description(package: Package, description: str) -> Package:
    """The package with this description in its entry file, or in its manifest if its kind has no entry file."""
    description = one_line(description)
    if not package.entry:
        return with_settings(package, description=description or None)
    file = with_frontmatter(package.files[package.entry], package.entry, description=description)
    manifest = package.manifest.replace(description=None)
    return assemble({**package.files, package.entry: file}, manifest)


def with_frontmatter(file: File, path: str, **values: str) -> File:
    document = frontmatter.parse(decode(file.data, path), path)
    changed = {key: value for key, value in values.items() if value != document.text_of(key)}
    return file._replace(data=with_text(file.data, document.rewritten(**changed))) if changed else file


def with_tags(package: Package, typed: str) -> Package:
    """The package with these tags, which are separated by commas."""
    tags = list(dict.fromkeys(filter(None, map(tidy_tag, typed.split(",")))))
    if len(tags) > MAX_TAGS:
        raise Invalid(f"a package has at most {MAX_TAGS} tags, and this is {len(tags)}")
    if long := next((tag for tag in tags if len(tag) > MAX_TAG_LENGTH), None):
        raise Invalid(f"{long!r} is longer than {MAX_TAG_LENGTH} characters", hint="put commas between tags")
    if not tags and frontmatter_tags(document_of(package)):
        raise Invalid(f"{package.entry} lists tags too", hint="remove them from the top of its text")
    return with_settings(package, tags=tags)


def with_dependencies(package: Package, typed: str) -> Package:
    """The package with these dependencies: on each line a name, and a version range unless any will do."""
    dependencies = {}
    for line in filter(str.strip, typed.splitlines()):
        name, *allowed = re.split(r"[\s@]+", line.strip(), maxsplit=1)
        full_name = name if "/" in check_local_name(name) else f"{namespace_of(package.name)}/{name}"
        if full_name in dependencies:
            raise Invalid(f"{full_name} is listed twice", hint="keep one of the two lines")
        if full_name == package.name:
            raise Invalid("a package cannot depend on itself")
        dependencies[full_name] = check_range("".join(allowed) or "*")
    return with_settings(package, dependencies=dependencies)


def with_activation(package: Package, activation: Activation, typed_globs: str) -> Package:
    """The rule, applying at these times."""
    globs = split_globs(typed_globs) if activation == "globs" else []
    if activation == "globs" and not globs:
        raise Invalid("say which files the rule is for", hint="give patterns such as `**/*.py`")
    rule = RuleSettings.read({"activation": activation, "globs": globs})
    return without_overruled_activation(with_settings(package, rule=rule))


def as_kind(files: Files, manifest: Manifest, kind: Kind) -> tuple[dict[str, File], Manifest]:
    """The files and manifest for another kind: the entry file is renamed, and the old kind's settings go."""
    files = dict(files)
    if manifest.kind in ENTRY_FILES and (entry := files.pop(ENTRY_FILES[manifest.kind], None)):
        files |= {ENTRY_FILES[kind]: entry} if kind in ENTRY_FILES else {}
    cleared = {key: getattr(Manifest(), key) for owner, key in _KIND_TABLES.items() if owner != kind}
    return files, manifest.replace(**cleared, kind=kind)

"""Deriving a package from an author's files. Pure, so the CLI and the registry get the same result."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from skillsync_core import frontmatter
from skillsync_core.adapters.scoping import rule_within
from skillsync_core.authoring.dialects import KIND_SUFFIXES, RULE_SUFFIXES, read_rule
from skillsync_core.authoring.repair import repair_skill
from skillsync_core.frontmatter import Document
from skillsync_core.package import Package
from skillsync_core.scanning.locating import in_typed_manifest
from skillsync_schemas.errors import Hint, Invalid
from skillsync_schemas.findings import Finding
from skillsync_schemas.formats.archive import File, Files
from skillsync_schemas.formats.manifest import (
    ENTRY_FILES,
    MANIFEST,
    MAX_TAG_LENGTH,
    MAX_TAGS,
    ROOT_FILES,
    Kind,
    Manifest,
    RuleSettings,
    tidy_tag,
)
from skillsync_schemas.formats.model import Value
from skillsync_schemas.limits import check_package_size
from skillsync_schemas.names import check_slug, namespace_of, short_name, slugify
from skillsync_schemas.paths import check_paths
from skillsync_schemas.text import decode
from skillsync_schemas.versions import check_version


class AuthoredFiles(Value, frozen=True):
    """The files of one package as their author left them, before any check or repair."""

    name: str
    """The folder's name, or the file's when the package is one file."""
    files: Files
    findings: tuple[Finding, ...] = ()
    file_name: str | None = None
    """Set when the package is one file."""
    resolved: Files = {}
    """What links and references stand for, and the texts that point to it. These go before `files`."""
    about_references: tuple[Finding, ...] = ()
    """Which files were brought in from outside, and which could not be."""
    unavailable: Collection[tuple[str, str]] = ()
    """The file and the path of each reference that those findings say cannot work."""
    siblings: Collection[str] = ()
    """The skills beside it that it links to, and so depends on."""
    subfolders: str = ""
    """The folders between a vendor's folder and the file, if they belong in its name."""
    scope: str = ""
    """The folder of its project that a rule applies to, because that is where its file is."""

    @property
    def all_files(self) -> Files:
        """The files that the package is made from."""
        return {**self.files, **self.resolved}

    @classmethod
    def of_file(
        cls, file_name: str, data: bytes, kind: Kind = "rule", name: str | None = None
    ) -> "AuthoredFiles":
        """A package that is one file, which becomes the entry file of its kind."""
        return cls(name or file_name, {ENTRY_FILES[kind]: File(data)}, file_name=file_name)


class Draft(Value, frozen=True):
    """A package that is ready to publish, with what was found and repaired in the author's files."""

    package: Package
    version: str | None
    """The version that the files declare."""
    findings: tuple[Finding, ...]
    entry_label: str | None = None
    """What the author calls the entry file."""
    added_lines: int = 0
    """How many lines the repairs put at its top."""
    typed_manifest: str = ""
    """The author's skillpack.toml. The package holds a rewritten one."""
    unavailable: Collection[tuple[str, str]] = ()
    """The file and the path of each link that a finding already says cannot work."""

    def in_authored_files(self, finding: Finding) -> Finding:
        """The finding, moved from its place in the package to its place in the author's files."""
        finding = in_typed_manifest(finding, self.package, self.typed_manifest)
        if not self.entry_label or finding.file != self.package.entry:
            return finding
        return replace(
            finding, file=self.entry_label, line=finding.line and max(1, finding.line - self.added_lines)
        )


def marks_package(file_name: str) -> bool:
    """Whether a folder that holds this file is a package."""
    return file_name.lower() in ROOT_FILES


def build_draft(
    authored: AuthoredFiles, namespace: str | None = None, *, fallback: str | None = None
) -> Draft:
    """Check an author's files, repair them, and derive the package with its complete manifest.

    `namespace` overrides the manifest's; `fallback` is used when neither gives one.
    """
    check_paths(authored.all_files)
    files, findings = _with_exact_root_names(authored.all_files)
    manifest = Manifest.parse(files[MANIFEST].data) if MANIFEST in files else Manifest()
    kind = _kind(manifest, files)
    entry = ENTRY_FILES.get(kind)
    label = authored.file_name or entry or MANIFEST
    document = frontmatter.parse(decode(files[entry].data, label), label) if entry else Document({}, "")

    slug = _in_folders(_slug(manifest, document, authored.name), f"{authored.scope}/{authored.subfolders}")
    declared = namespace_of(manifest.name) if manifest.name and "/" in manifest.name else None
    chosen_namespace = namespace or declared or fallback
    if not chosen_namespace:
        # A package that is one file has no manifest.
        in_manifest = "" if authored.file_name else f'set name = "NS/{slug}" in {MANIFEST}, or '
        hint = Hint(f"{in_manifest}give the namespace", "--namespace NS")
        raise Invalid(f"{slug} has no namespace", hint=hint, code="no-namespace")
    name = f"{check_slug(chosen_namespace)}/{slug}"
    if declared and declared != chosen_namespace:
        findings.append(Finding("namespace", MANIFEST, None, f"it names {manifest.name}, but goes to {name}"))
    dependencies = {
        (other if "/" in other else f"{chosen_namespace}/{other}"): allowed
        for other, allowed in (dict.fromkeys(sorted(authored.siblings), "*") | manifest.dependencies).items()
    }
    if name in dependencies:
        raise Invalid(f"{MANIFEST}: {name} depends on itself", code="bad-setting")

    rule = manifest.rule
    added_lines = 0
    for owner, (table, settings) in _tables(manifest).items():
        if settings and kind != owner:
            raise Invalid(
                f"{MANIFEST}: {table} has no effect on the kind {kind}", hint="remove it", code="bad-setting"
            )
        if not settings and kind == owner and not entry:
            raise Invalid(f"{MANIFEST}: the kind {kind} needs {table}", code="empty-package")
    if kind == "skill":
        data, repairs = repair_skill(files["SKILL.md"].data, document, slug, manifest.description)
        added_lines = data.count(b"\n") - files["SKILL.md"].data.count(b"\n")
        files["SKILL.md"] = files["SKILL.md"]._replace(data=data)
        findings += repairs
    elif entry and not document.body.strip():
        raise Invalid(f"{label}: the {kind} has no text", code="empty-package")
    elif kind == "rule":
        rule = _in_scope(rule or read_rule(document, label), authored.scope, label, findings)
    elif kind == "bundle" and not dependencies:
        raise Invalid(f"{MANIFEST}: a bundle needs [dependencies]", code="empty-package")

    version = manifest.version or _frontmatter_version(document, label, findings)
    tags = list(dict.fromkeys(manifest.tags or frontmatter_tags(document)))[:MAX_TAGS]
    complete = manifest.replace(
        name=name, version=None, kind=kind, tags=tags, dependencies=dependencies, rule=rule
    )
    typed_manifest = decode(files[MANIFEST].data, MANIFEST) if MANIFEST in files else ""
    files[MANIFEST] = File(complete.dumps().encode())
    check_package_size(len(files), sum(len(file.data) for file in files.values()))
    draft = Draft(Package(name, kind, complete, files), version, (), label, typed_manifest=typed_manifest)
    return draft.replace(
        findings=(*authored.findings, *authored.about_references, *map(draft.in_authored_files, findings)),
        added_lines=added_lines,
        unavailable=authored.unavailable,
    )


def _in_scope(rule: RuleSettings, scope: str, file: str, findings: list[Finding]) -> RuleSettings:
    """A rule's settings, limited to the folder that its file was in."""
    if not scope:
        return rule
    if rule.activation in ("always", "globs"):
        message = f"it applies only in {scope}/, where its file is, so its globs say that"
        findings.append(Finding("nested-rule", file, None, message, repaired=True))
        return rule_within(rule, scope)
    message = f"it was offered only in {scope}/, which a rule that has no globs cannot express"
    findings.append(Finding("nested-rule", file, None, message, f"add it with `--scope {scope}`"))
    return rule


def _with_exact_root_names(files: Files) -> tuple[dict[str, File], list[Finding]]:
    """The files with names such as `skill.md` in their exact case, and a finding for each renamed one."""
    exact = {path: ROOT_FILES.get(path.lower(), path) for path in files}
    if "SKILL.md" in exact.values():  # then a rule.md is only one of the skill's own files
        exact |= {path: path for path in files if exact[path] == "RULE.md"}
    findings = [
        Finding("file-case", path, None, f"only the spelling {name} is read", "rename it", True)
        for path, name in exact.items()
        if name != path
    ]
    return {exact[path]: file for path, file in files.items()}, findings


def _tables(manifest: Manifest) -> dict[Kind, tuple[str, object]]:
    """The manifest's tables that belong to one kind: by kind, the heading and the settings."""
    return {
        "rule": ("[rule]", manifest.rule),
        "hook": ("[[hooks]]", manifest.hooks),
        "mcp": ("[mcp]", manifest.mcp),
    }


def _kind(manifest: Manifest, files: Files) -> Kind:
    present = [kind for kind, entry in ENTRY_FILES.items() if entry in files]
    by_table = [kind for kind, (_, settings) in _tables(manifest).items() if settings]
    kind = manifest.kind or next(iter(present + by_table), "bundle" if manifest.dependencies else None)
    if kind is None:
        raise Invalid(
            "there is no SKILL.md or other entry file, and no hooks, server or dependencies",
            hint=Hint(
                "give one package, such as a folder with a SKILL.md, or start one", "skillsync new NAME"
            ),
            code="not-a-package",
        )
    if kind in ENTRY_FILES and kind not in present:
        raise Invalid(f"{MANIFEST} says {kind}, but there is no {ENTRY_FILES[kind]}", code="not-a-package")
    if kind == "bundle" and present:
        raise Invalid(
            f"{MANIFEST} says bundle, so {ENTRY_FILES[present[0]]} would never be installed",
            hint=f'set kind = "{present[0]}": it can have dependencies too',
            code="bad-setting",
        )
    return kind


def _slug(manifest: Manifest, document: Document, file_or_folder: str) -> str:
    """The package's name without its namespace: from the manifest, the frontmatter or the file's name."""
    if manifest.name:
        return short_name(manifest.name)
    suffix = next(
        (suffix for suffix in (*KIND_SUFFIXES, *RULE_SUFFIXES) if file_or_folder.lower().endswith(suffix)), ""
    )
    stem = file_or_folder[: len(file_or_folder) - len(suffix)]
    given = document.text_of("name")
    # Of a name in another script only stray Latin words would be left, so the folder's is the better one.
    choices = [given, stem] if _is_latin(given) else [stem, given]
    if slug := next(filter(None, map(slugify, choices)), None):
        return check_slug(slug)
    raise Invalid(
        f"no package name can be made from {given or stem!r}: names use a-z, 0-9 and hyphens",
        hint="set `name:` in the frontmatter",
        code="bad-name",
    )


def _in_folders(slug: str, folders: str) -> str:
    """The name with its folders before it, since each folder may have a file of this name."""
    for folder in filter(None, map(slugify, reversed(folders.split("/")))):
        longer = f"{folder}-{slug}"
        if not f"{slug}-".startswith(f"{folder}-") and slugify(longer) == longer:  # else it would be cut
            slug = longer
    return slug


def _is_latin(text: str) -> bool:
    return all(ord(letter) < 0x250 or slugify(letter) for letter in text if letter.isalpha())


def _settings(document: Document, key: str) -> Iterable[object]:
    """A key's values at the top of the frontmatter, and under `metadata` where the specification wants it."""
    tables = (document.fields, document.fields.get("metadata"))
    return [table[key] for table in tables if isinstance(table, dict) and table.get(key)]


def _frontmatter_version(document: Document, file: str, findings: list[Finding]) -> str | None:
    for value in _settings(document, "version"):
        try:
            return check_version(str(value))
        except Invalid as error:
            line = document.line_of("version" if "version" in document.fields else "metadata")
            findings.append(Finding("version", file, line, f"{error.message}, so it is ignored", error.hint))
    return None


def frontmatter_tags(document: Document) -> list[str]:
    """The tags that an entry file lists. They count when the manifest has none."""
    for value in _settings(document, "tags"):
        words = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
        tags = [tidy_tag(word) for word in words if isinstance(word, str)]
        return [tag for tag in tags if 0 < len(tag) <= MAX_TAG_LENGTH]
    return []

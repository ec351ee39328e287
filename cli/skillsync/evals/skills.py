"""Reads the skill to measure, and finds its versions in the registry. It needs no extra."""

from pathlib import Path

from skillsync.authoring.local_packages import ANY_NAMESPACE
from skillsync.files import write_atomically
from skillsync.sources.host import LocalHost
from skillsync.sources.skill_catalog import RegistrySkills
from skillsync_core.authoring.draft import build_draft
from skillsync_core.evals.suite import CASES_FILE, Suite, read_suite
from skillsync_core.package import Package
from skillsync_core.reading.gate import Bounds
from skillsync_core.reading.reader import Reader
from skillsync_core.scanning.scanner import scan
from skillsync_schemas.api import VersionState
from skillsync_schemas.errors import Conflict, Invalid, NotFound
from skillsync_schemas.findings import Finding


def open_skill(
    path: Path, namespace: str | None = None, *, named: bool = False
) -> tuple[Path, Package, Suite]:
    """The folder, package and suite of the one skill at this path. With `named`, it must have a namespace."""
    reader = Reader(Bounds(LocalHost()))
    items = [item for item in reader.find(path, path.as_posix()) if item.is_taken]
    if len(items) != 1:
        hint = f"name one, such as {items[0].label}" if items else "name a folder that has a SKILL.md"
        raise Invalid(f"{path} holds {len(items)} packages", hint=hint)
    found = Path(items[0].label)
    package = build_draft(reader.read(items[0]), namespace, fallback=None if named else ANY_NAMESPACE).package
    if package.kind != "skill":
        raise Invalid(f"{found} is not a skill: its kind is {package.kind}", code="not-a-skill")
    suite = read_suite(package.files)
    if not suite.cases and not suite.triggers:
        example = '{"evals": [{"prompt": "A task", "expectations": ["What a good answer does"]}]}'
        raise NotFound(
            f"{found} has no cases",
            hint=f"put some in {found / CASES_FILE}, as in {example}",
            code="no-suite",
        )
    return found, package, suite


def published_version(client: RegistrySkills, package: Package, path: Path) -> str:
    """The version in the registry that has exactly this package's files."""
    usable = (VersionState.PENDING, VersionState.PUBLISHED, VersionState.YANKED)
    for each in client.info(package.name).versions:
        if each.digest == package.digest and each.state in usable:
            return each.version
    hint = f"publish them first, with `skillsync publish {path}`"
    raise Conflict(f"no version of {package.name} has these files", hint=hint, code="other-content")


def fetch_baseline(client: RegistrySkills, package: str, wanted: str) -> tuple[str, Package]:
    """The version and files to compare against. `wanted` is a version, a channel or `latest`."""
    info = client.info(package)
    version = ({"latest": info.version} | info.channels).get(wanted, wanted)
    for each in info.versions:
        if each.version == version and each.state not in (VersionState.PENDING, VersionState.REJECTED):
            return version, client.fetch(package, each)
    raise NotFound(
        f"{package} has no published version or channel {wanted}",
        hint=f"`skillsync info {package}` lists them",
    )


def skill_file(folder: Path) -> Path:
    """The SKILL.md that `improve` edits."""
    file = next((each for each in folder.glob("*") if each.name.lower() == "skill.md"), None)
    if not file:
        raise Invalid(f"{folder} is not a folder", hint="unpack it, so that its SKILL.md can be edited")
    return file


def write_improved(file: Path, old: bytes, new: bytes) -> None:
    """Replace the skill's text, unless someone has changed it since it was read."""
    if file.read_bytes() != old:
        raise Conflict(
            f"{file} was changed while this ran, so it is left alone", hint="copy the edits from the diff"
        )
    write_atomically(file, new, file.stat().st_mode & 0o777)


def new_findings(old: Package, new: Package) -> list[Finding]:
    """What the scanner finds in the new text and not in the old."""
    known = {(finding.rule, finding.message) for finding in scan(old)}
    return [finding for finding in scan(new) if (finding.rule, finding.message) not in known]

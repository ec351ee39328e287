"""The render step: turning each pinned package into the artifacts that it should have on disk.

A package is rendered once in a command. Its own files are then read from the store when they are needed, and only
the generated ones stay in memory, which bounds it for hundreds of packages.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, partial

from skillsync.project.workspace import Workspace
from skillsync.state.receipt import (
    UNKNOWN_CONTENT,
    Artifact,
    Fingerprint,
    InstalledPackage,
    PackagePin,
    Receipt,
)
from skillsync.sync.render.layout import Layout
from skillsync_core.adapters.base import Output
from skillsync_core.package import Package
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.archive import File
from skillsync_schemas.formats.model import Value


class RenderedPackage(Value, frozen=True):
    """What one package should have on disk in this project."""

    pin: PackagePin
    installed: InstalledPackage | None
    """Its entry in the receipt, once it is installed."""
    artifacts: list[Artifact]
    notes: list[str] = []
    outputs: Mapping[str, Output] = {}
    """The content, by key. It is empty where the receipt spared the rendering; `Renderer.output` always has it."""
    error: SkillsyncError | None = None
    """Why it cannot be installed here, whatever is on disk."""


class Renderer:
    """Renders packages for one project's targets, and remembers the results."""

    def __init__(
        self,
        workspace: Workspace,
        source_keys: Mapping[str, str] | None = None,
        leaving: Collection[str] = (),
    ) -> None:
        """`leaving` has the keys of the user's files that this sync takes away."""
        self._scope = workspace.scope
        self._project = workspace.project
        self._store = workspace.store
        self.layout = Layout(workspace, source_keys, leaving)
        self._rendered: dict[PackagePin, RenderedPackage] = {}
        self.generated: dict[str, bytes] = {}
        """By fingerprint: the files that an adapter made, to keep as merge bases."""

    def fetch_and_render(
        self, pins: Sequence[PackagePin], receipt: Receipt
    ) -> dict[PackagePin, RenderedPackage]:
        """Each of these packages. One that the receipt already describes is neither fetched nor rendered."""
        recorded = defaultdict(list)
        for artifact in receipt.artifacts:
            recorded[artifact.pin.name].append(artifact)
        known = {
            pin: RenderedPackage(pin, installed, recorded[pin.name])
            for pin in pins
            if (installed := receipt.packages.get(pin.name))
            and installed.inputs_hash == self._inputs_hash(pin, installed.paths, recorded[pin.name])
            and not any(UNKNOWN_CONTENT in artifact.files.values() for artifact in recorded[pin.name])
        }
        unknown = [pin for pin in pins if pin not in known]
        for pin in self._store.fetch(unknown, confirmed={artifact.pin for artifact in receipt.artifacts}):
            known[pin] = self.render(pin)
        return known

    def render(self, pin: PackagePin) -> RenderedPackage:
        """The rendered package, which holds the error if it cannot be fetched or rendered."""
        if pin not in self._rendered:
            try:
                self._rendered[pin] = self._render(pin)
            except SkillsyncError as error:
                return RenderedPackage(pin, None, [], error=error)
        return self._rendered[pin]

    def output(self, artifact: Artifact) -> Output | None:
        """The content of an artifact. Raises an error if its package is out of reach."""
        rendered = self.render(artifact.pin)
        if rendered.error:
            raise rendered.error
        return rendered.outputs.get(artifact.key)

    def file(self, artifact: Artifact, name: str) -> File | None:
        output = self.output(artifact)
        return output.files.get(name) if output else None

    def package(self, pin: PackagePin) -> Package:
        return self._store.get(pin)

    def place_outputs(self, package: Package, pin: PackagePin) -> dict[str, Output]:
        """The outputs, by key, of a package that no source has."""
        shared, personal, _ = self.layout.run_adapters(package, pin)
        return self.layout.place([*shared, *personal])

    def _render(self, pin: PackagePin) -> RenderedPackage:
        package = self.package(pin)
        shared, personal, notes = self.layout.run_adapters(package, pin)
        placed = self.layout.beside_sources(pin, self.layout.place(shared))
        sections = self.layout.ignore_sections(placed)
        shared += sections
        placed |= self.layout.place(sections)
        own = self.layout.beside_sources(pin, self.layout.place(personal))
        fingerprint = cache(Fingerprint.of)  # most files go to several targets
        own_names = {file: name for name, file in package.files.items()}
        artifacts = []
        outputs = {}
        for key, output in sorted((own | placed).items()):
            files = {name: fingerprint(file) for name, file in output.files.items()}
            artifacts.append(
                Artifact(
                    key=key,
                    shape=output.shape,
                    pin=pin,
                    section=output.section,
                    files=files,
                    is_personal=key not in placed,
                )
            )
            content = {name: own_names.get(file, file) for name, file in output.files.items()}
            outputs[key] = output.replace(files=_LazyFiles(content, partial(self.package, pin)))
            self.generated |= {
                files[name].text: file.data for name, file in content.items() if isinstance(file, File)
            }
        paths = [output.path for output in (*shared, *personal)]
        inputs_hash = self._inputs_hash(pin, paths, artifacts)
        installed = InstalledPackage(
            version=pin.version,
            kind=package.kind,
            paths=paths,
            inputs_hash=inputs_hash,
            personal_paths=[output.path for output in personal],
            commands=package.commands_digest if package.file_commands else "",
        )
        return RenderedPackage(pin, installed, artifacts, notes, outputs)

    def _inputs_hash(self, pin: PackagePin, paths: list[str], artifacts: list[Artifact]) -> str:
        scope = self._scope
        places = [scope.real(scope.locate(path), follow=True).removeprefix(str(scope.root)) for path in paths]
        made = sorted((artifact.key, artifact.pin.digest) for artifact in artifacts)
        inputs = f"{self.layout.settings_hash} {pin!r} {places} {made}"
        return hashlib.sha256(inputs.encode()).hexdigest()[:32]


class _LazyFiles(Mapping[str, File]):
    """An output's files. Each is held as it was generated, or as its name in the package."""

    def __init__(self, content: Mapping[str, File | str], load: Callable[[], Package]) -> None:
        self._content = content
        self._load = load

    def __getitem__(self, name: str) -> File:
        file = self._content[name]
        return self._load().files[file] if isinstance(file, str) else file

    def __iter__(self) -> Iterator[str]:
        return iter(self._content)

    def __len__(self) -> int:
        return len(self._content)

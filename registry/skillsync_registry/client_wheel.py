"""Builds a wheel of the client from the packages that are installed beside the server.

It needs no source tree, build backend or package metadata, so it works however the server was installed. The
bytes depend only on the client's files, so every replica serves the same ones.
"""

import base64
import hashlib
import io
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

from skillsync_schemas import __version__
from skillsync_schemas.client_build import BUILD_DIGITS, ClientBuild

PACKAGES = ("skillsync", "skillsync_core", "skillsync_schemas")
# tests/registry/test_client_wheel.py checks these against the packages' imports and against pyproject.toml.
REQUIRES_PYTHON = ">=3.11"
REQUIREMENTS = (
    "bc-detect-secrets>=1.5.52",
    "filelock>=4",
    "gitpython>=3.2",
    "pathspec>=1",
    "platformdirs>=4",
    "pydantic>=2.14",
    "msgspec>=0.23",
    "pyyaml>=6",
    "rich>=14",
    "semver>=3.0.4",
    "tomlkit>=0.15",
    "truststore>=0.10",
    "typer>=0.29",
    "urllib3>=2.8",
)
EXTRAS = {"ai": ("pydantic-ai-slim[openai]>=2.82",), "mcp": ("mcp>=2",)}
_SUFFIXES = (".py", ".toml", "py.typed")
"""Bytecode, and what an editor leaves in a checkout, would differ from one replica to the next."""
_DIST_INFO = f"skillsync-{__version__}.dist-info"


@dataclass(frozen=True)
class ClientWheel:
    """A wheel's bytes, and the names that are derived from them."""

    data: bytes
    sha256: str

    @property
    def build(self) -> ClientBuild:
        return ClientBuild(__version__, self.sha256[:BUILD_DIGITS])


@cache
def client_wheel() -> ClientWheel:
    """This server's wheel. The app asks for it as it starts, since an upgrade may later replace the files."""
    return build_wheel({name: files(name) for name in PACKAGES})


def build_wheel(packages: Mapping[str, Traversable]) -> ClientWheel:
    """A wheel of these import packages, each given with its folder."""
    entries = dict(sorted(entry for name, folder in packages.items() for entry in _read(folder, name)))
    entries |= {f"{_DIST_INFO}/{name}": text.encode() for name, text in _metadata().items()}
    entries[f"{_DIST_INFO}/RECORD"] = _record(entries).encode()
    buffer = io.BytesIO()
    # Nothing is compressed, because builds of zlib differ in their output.
    with zipfile.ZipFile(buffer, "w") as wheel:
        for path, data in entries.items():
            entry = zipfile.ZipInfo(path, date_time=(1980, 1, 1, 0, 0, 0))
            entry.create_system = 3  # Unix, also on a Windows server
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, data)
    return ClientWheel(buffer.getvalue(), hashlib.sha256(buffer.getvalue()).hexdigest())


def _read(folder: Traversable, path: str) -> Iterator[tuple[str, bytes]]:
    for entry in folder.iterdir():
        if entry.name.startswith(".") or entry.name == "__pycache__":
            continue
        if entry.is_dir():
            yield from _read(entry, f"{path}/{entry.name}")
        elif entry.name.endswith(_SUFFIXES):
            yield f"{path}/{entry.name}", entry.read_bytes()


def _metadata() -> dict[str, str]:
    """The files of the `.dist-info` folder, but for RECORD."""
    lines = [
        "Metadata-Version: 2.1",
        "Name: skillsync",
        f"Version: {__version__}",
        "Summary: The skillsync client, without the server.",
        "License: Apache-2.0",
        f"Requires-Python: {REQUIRES_PYTHON}",
        *(f"Requires-Dist: {requirement}" for requirement in REQUIREMENTS),
    ]
    for extra, requirements in EXTRAS.items():
        lines.append(f"Provides-Extra: {extra}")
        lines += [f'Requires-Dist: {requirement}; extra == "{extra}"' for requirement in requirements]
    return {
        "METADATA": "\n".join(lines) + "\n",
        "WHEEL": "Wheel-Version: 1.0\nGenerator: skillsync\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": "[console_scripts]\nskillsync = skillsync.__main__:main\n",
    }


def _record(entries: Mapping[str, bytes]) -> str:
    """The wheel's list of its own files, with the hash and size of each."""
    lines = []
    for path, data in entries.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        lines.append(f"{path},sha256={digest},{len(data)}\n")
    return "".join(lines) + f"{_DIST_INFO}/RECORD,,\n"

"""The wheel that a registry serves, the commands that install it, and when a client recommends it."""

import ast
import base64
import csv
import hashlib
import io
import os
import re
import shlex
import sys
import tomllib
import zipfile
from importlib.metadata import PathDistribution
from pathlib import Path

import pytest

from skillsync.client.newer_client import Offer
from skillsync_core import extras, installation
from skillsync_core.installation import CLIENT_EXTRAS, EXTRA_MODULES, Installer
from skillsync_registry.client_wheel import EXTRAS, PACKAGES, REQUIREMENTS, build_wheel, client_wheel
from skillsync_schemas import __version__
from skillsync_schemas.client_build import ClientBuild
from skillsync_schemas.errors import SkillsyncError

pytestmark = pytest.mark.quick

ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PROJECT = PYPROJECT["project"]
FOLDERS = [
    ROOT / path
    for path in PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    if Path(path).name in PACKAGES
]
DISTRIBUTIONS = {
    "detect_secrets": "bc-detect-secrets",
    "git": "gitpython",
    "pydantic_ai": "pydantic-ai-slim",
    "pydantic_core": "pydantic",
    "pydantic_graph": "pydantic-ai-slim",
    "yaml": "pyyaml",
}
"""The distribution that brings a module, where their names differ."""
NEED_AN_EXTRA = {"ai": ("skillsync/ai.py", "skillsync/evals/"), "mcp": ("skillsync_core/mcp_server.py",)}
REGISTRY = "https://skills.example.com/tools"
BUILD = ClientBuild("1.10.0", "a" * 16)
URL = BUILD.url(REGISTRY)


@pytest.fixture(scope="module")
def wheel():
    return zipfile.ZipFile(io.BytesIO(client_wheel().data))


def names(requirements):
    return {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}


def imported_modules(source):
    """The top-level modules that a file imports, also inside a function or through `import_module`."""
    yield from re.findall(r'import_module\(f?"(\w+)', source)
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_the_wheel_requires_exactly_what_its_code_imports(wheel):
    used = set()
    for path in (name for name in wheel.namelist() if name.endswith(".py")):
        modules = set(imported_modules(wheel.read(path).decode())) - sys.stdlib_module_names - set(PACKAGES)
        if path.startswith("skillsync/commands/server/"):
            modules -= {"skillsync_registry", "skillsync_web"}
        needed = {DISTRIBUTIONS.get(module, module) for module in modules}
        for extra, places in NEED_AN_EXTRA.items():
            needed -= names(EXTRAS[extra]) if path.startswith(places) else set()
        assert needed <= names(REQUIREMENTS), f"{path}: add it to REQUIREMENTS in client_wheel.py"
        used |= needed
    assert used == names(REQUIREMENTS)


def test_the_metadata_agrees_with_pyproject(wheel):
    installed = PathDistribution(
        zipfile.Path(io.BytesIO(client_wheel().data), f"skillsync-{__version__}.dist-info/")
    )
    assert (installed.name, installed.version) == (PROJECT["name"], __version__)
    assert installed.metadata["Requires-Python"] == PROJECT["requires-python"]
    assert installed.metadata["License"] == PROJECT["license"]
    assert {point.name: point.value for point in installed.entry_points} == PROJECT["scripts"]
    optional = PROJECT["optional-dependencies"]
    assert set(REQUIREMENTS) <= set(PROJECT["dependencies"])
    assert installed.requires == [
        *REQUIREMENTS,
        *(f'{each}; extra == "{extra}"' for extra in CLIENT_EXTRAS for each in optional[extra]),
    ]
    assert set(EXTRA_MODULES) == set(optional) - {"dev"}


def test_the_wheel_holds_every_file_of_the_client_and_records_it(wheel):
    sources = {
        path.relative_to(folder.parent).as_posix()
        for folder in FOLDERS
        for path in folder.rglob("[!.]*[!~]")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert {name for name in wheel.namelist() if ".dist-info/" not in name} == sources
    *rows, own = csv.reader(wheel.read(wheel.namelist()[-1]).decode().splitlines())
    assert [row[0] for row in (*rows, own)] == wheel.namelist()
    for path, digest, size in rows:
        data = wheel.read(path)
        assert base64.urlsafe_b64decode(digest.removeprefix("sha256=") + "=") == hashlib.sha256(data).digest()
        assert int(size) == len(data)


def test_only_the_content_of_the_files_decides_the_wheel(tmp_path):
    def build(folder, files):
        for name, text in files.items():
            path = tmp_path / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            os.utime(path, (len(folder) * 1e8,) * 2)
        return build_wheel({"skillsync": tmp_path / folder})

    files = {"a.py": "a", "b/c.toml": "c", "z.py": "z"}
    litter = dict.fromkeys(("__pycache__/a.cpython-311.pyc", ".#a.py", "a.py.orig", ".cache/x.py"), "")
    first = build("one", files)
    assert build("another", litter | dict(reversed(files.items()))) == first
    changed = build("changed", files | {"a.py": "A"})
    assert changed.build.version == first.build.version
    assert changed.build.url(REGISTRY) != first.build.url(REGISTRY)


def test_this_version_can_be_named_in_the_header():
    build = client_wheel().build
    assert ClientBuild.from_header(build.header) == ClientBuild.from_header(f"{build.header} more") == build


@pytest.mark.parametrize(
    "value", ["", "9.0.0", "9.0 " + "a" * 16, "9.0.0 $(reboot)aaaaaaa", "٩.0.0 " + "a" * 16]
)
def test_a_header_with_anything_else_is_ignored(value):
    assert ClientBuild.from_header(value) is None


@pytest.mark.parametrize(
    ("version", "installed_from", "is_chosen", "expected"),
    [
        ("1.9.0", None, True, True),
        ("1.9.0", None, False, False),
        ("1.9.0", ClientBuild("1.9.0", "b" * 16).url(REGISTRY), False, True),
        ("1.11.0", ClientBuild("1.11.0", "b" * 16).url(REGISTRY), True, False),
        ("1.10.0", None, True, False),
        ("1.10.0", URL, True, False),
        ("1.10.0", ClientBuild("1.10.0", "b" * 16).url(REGISTRY), True, True),
        ("1.10.0", ClientBuild("1.10.0", "b" * 16).url(f"{REGISTRY}2"), True, False),
    ],
)
def test_which_clients_are_recommended(version, installed_from, is_chosen, expected):
    assert Offer(REGISTRY, BUILD, is_chosen).replaces(version, installed_from) == expected


@pytest.mark.parametrize("installer", Installer)
def test_a_command_names_the_address_as_one_word_that_no_shell_expands(installer):
    assert shlex.split(installer.wheel_command(URL))[-1] == URL
    assert shlex.split(installer.wheel_command(URL, {"mcp", "ai"}))[-1] == f"skillsync[ai,mcp] @ {URL}"
    assert installer.wheel_command('http://[::1]:80/$(a)`b`"!/c.whl').endswith(
        ' "http://[::1]:80/%24%28a%29%60b%60%22%21/c.whl"'
    )


@pytest.mark.parametrize(
    ("has_server", "url", "expected"),
    [
        (False, URL, f'`pipx install --force "skillsync[ai,mcp] @ {URL}"`'),
        (False, None, "“Get started” page"),
        (True, None, '`pipx install --force ".[ai,mcp]"` in your clone'),
    ],
)
def test_the_hint_for_an_extra_fits_the_installation(monkeypatch, tmp_path, has_server, url, expected):
    (tmp_path / "pipx_metadata.json").touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(installation, "has_server", lambda: has_server)
    monkeypatch.setattr(installation, "wheel_url", lambda: url)
    monkeypatch.setattr(installation, "installed_extras", lambda: {"mcp"})
    with pytest.raises(SkillsyncError) as refusal:
        extras.require_extra("ai", "a_missing_module", "this")
    assert expected in refusal.value.hint


def test_nothing_tells_people_to_install_skillsync_by_its_bare_name():
    command = r"(?:(?:pipx?|pip3|tool) (?:install|upgrade)|uv add|uvx|pipx run)(?: +-[\w-]+)* +['\"]?"
    bare_name = re.compile(command + r"skillsync(?![\w/.-]|(?:\[[^\]]*\])? ?@)")
    assert bare_name.search("pip install -U 'skillsync[ai]'")
    patterns = (
        "README.md",
        "docs/*.md",
        "deploy/*",
        "sample_skills/**/*.md",
        "*/skillsync*/**/*.py",
        "web/**/*.html",
    )
    paths = [path for pattern in patterns for path in ROOT.glob(pattern)]
    assert [path for path in paths if bare_name.search(path.read_text(encoding="utf-8"))] == []

"""Claude Code's plugins and settings, as packages: hooks, MCP servers, and a bundle of a plugin's parts."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from skillsync.authoring.ignored import ignored_among
from skillsync.files import read_file
from skillsync_core import jsonc
from skillsync_core.adapters.hook_tags import package_of_hook
from skillsync_core.authoring.draft import AuthoredFiles
from skillsync_core.authoring.folders import read_authored_files
from skillsync_schemas.errors import Invalid
from skillsync_schemas.findings import Finding
from skillsync_schemas.formats.archive import File
from skillsync_schemas.formats.manifest import MANIFEST, Manifest
from skillsync_schemas.formats.runnable import PACKAGE_DIR, holds_a_secret
from skillsync_schemas.names import slugify
from skillsync_schemas.text import decode

_BY_VARIABLE = re.compile(r'CLAUDE_PROJECT_DIR(\}?"?)/\.claude/hooks/')
_BY_PATH = re.compile(r"(?<!\S)(?:\./)?\.claude/hooks/")
_IN_PROJECT = re.compile(r'CLAUDE_PROJECT_DIR\}?"?/([\w./-]+)')
_OTHER_PARTS = (
    "skills/",
    "agents/",
    "commands/",
    ".claude-plugin/",
    ".mcp.json",
    "hooks/hooks.json",
    "README.md",
)


def read_json(file: Path) -> dict[str, Any]:
    try:
        value = jsonc.parse(decode(read_file(file), file.name)).value
    except json.JSONDecodeError as error:
        raise Invalid(f"{file.name}:{error.lineno}: not valid JSON ({error.msg})", code="bad-json") from None
    return _table(value, file.name)


def _table(value: object, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Invalid(f"{what} is not a JSON object", code="bad-json")
    return value


@dataclass(frozen=True)
class Surroundings:
    """Where the files are that the commands of a settings file name."""

    plugin: Path | None = None
    hook_scripts: Path | None = None
    """The `.claude/hooks` folder beside the settings."""
    within: Path | None = None
    """A folder that no link may lead out of."""


def _source(
    name: str, settings: dict[str, Any], around: Surroundings, findings: Iterable[str] = ()
) -> AuthoredFiles:
    text = json.dumps(settings).replace("CLAUDE_PLUGIN_ROOT", PACKAGE_DIR)
    try:
        manifest = Manifest.model_validate(json.loads(text))
    except ValidationError as error:
        fault = error.errors()[0]
        raise Invalid(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}", code="bad-setting") from None
    own = _files_named_in(text, around) if PACKAGE_DIR in text else {}
    ignored = _ignored_and_unnamed(own, text, around)
    own = {path: file for path, file in own.items() if path not in ignored}
    reasons = [*findings, *(f"{path} is left out, since git ignores it" for path in ignored)]
    notes = tuple(Finding("not-imported", MANIFEST, None, message) for message in reasons)
    return AuthoredFiles(name, own | {MANIFEST: File(manifest.dumps().encode())}, notes)


def _ignored_and_unnamed(files: dict[str, File], text: str, around: Surroundings) -> list[str]:
    """The files that git ignores, unless a command names one of them, as it may a build's output."""
    folder = around.plugin or (around.hook_scripts and around.hook_scripts.parent)
    if not folder or not files:
        return []
    ignored = ignored_among(folder.resolve(), files)
    needed = {Path(path).parent for path in ignored if f"/{path}" in text}
    return [path for path in ignored if needed.isdisjoint(Path(path).parents)]


def _files_named_in(text: str, around: Surroundings) -> dict[str, File]:
    """The files that a package needs for commands which use its folder."""
    if around.plugin:
        files = read_authored_files(around.plugin, around.within).all_files
        return {
            path: file
            for path, file in files.items()
            if not path.startswith(_OTHER_PARTS) or f"/{path}" in text
        }
    if around.hook_scripts:
        files = read_authored_files(around.hook_scripts, around.within).all_files
        return {f"hooks/{path}": file for path, file in files.items()}
    return {}


def _with_packaged_scripts(command: object, around: Surroundings) -> object:
    """A hook's command, with the scripts of `.claude/hooks` taken from the package."""
    if not isinstance(command, str) or not around.hook_scripts:
        return command
    command = _BY_VARIABLE.sub(rf"{PACKAGE_DIR}\1/hooks/", command)
    return _BY_PATH.sub(f'"${PACKAGE_DIR}"/hooks/', command)


def hooks_in(settings: dict[str, Any]) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    """The event, matcher and settings of each hook that skillsync did not install."""
    for event, groups in _table(settings.get("hooks", {}), "hooks").items():
        for group in (_table(each, event) for each in (groups if isinstance(groups, list) else [None])):
            for hook in (_table(each, event) for each in group.get("hooks") or [None]):
                if not package_of_hook(hook):
                    yield event, group.get("matcher") or None, hook


def hook_source(name: str, settings: dict[str, Any], around: Surroundings) -> AuthoredFiles:
    """The hooks of a settings file, as one package."""
    hooks = []
    lost = []
    for event, matcher, hook in hooks_in(settings):
        # Without its condition, a hook would run where its author did not mean it to.
        if unknown := sorted(hook.keys() - {"type", "command", "timeout", "statusMessage"}):
            lost.append(
                f"a {event} hook is left out, because a package cannot express its {', '.join(unknown)}"
            )
        else:
            command = _with_packaged_scripts(hook.get("command"), around)
            lost += [
                f"a {event} hook uses {path}, a file of this project, which other projects may not have"
                for path in _IN_PROJECT.findall(str(command))
            ]
            hooks.append(
                {
                    "event": event,
                    "matcher": matcher,
                    "command": command,
                    "timeout": hook.get("timeout", 60),
                }
            )
    if not hooks:
        raise Invalid(next(iter(lost), "it has no hooks"), code="empty-package")
    return _source(
        name, {"kind": "hook", "hooks": hooks, "description": settings.get("description")}, around, lost
    )


def servers_in(settings: dict[str, Any]) -> dict[str, Any]:
    return _table(settings.get("mcpServers", settings), "mcpServers")


def server_source(name: str, given: object, around: Surroundings) -> AuthoredFiles:
    """One MCP server as a package, with its secrets replaced by variables."""
    server = dict(_table(given, name))
    notes = []
    if server.pop("type", None) in ("sse", "ws"):
        raise Invalid(f"{name} is neither a local command nor a Streamable HTTP server", code="bad-setting")
    server = json.loads(re.sub(r"\$\{env:(\w+)\}", r"${\1}", json.dumps(server)))
    for table in (_table(server[key], key) for key in ("env", "headers") if key in server):
        for key, value in table.items():
            if holds_a_secret(key, str(value)):
                variable = (
                    key
                    if table is server.get("env")
                    else f"{slugify(name)}-{slugify(key)}".upper().replace("-", "_")
                )
                table[key] = "Bearer " * str(value).startswith("Bearer ") + f"${{{variable}}}"
                notes.append(f"the value of {key} is left out; each user sets the variable {variable}")
    known = {key: server.pop(key) for key in ("command", "args", "env", "url", "headers") if key in server}
    notes += [f"a package cannot express its {key}" for key in server]
    return _source(name, {"kind": "mcp", "mcp": known}, around, notes)


def bundle_source(name: str, plugin: dict[str, Any], parts: Iterable[str]) -> AuthoredFiles:
    """A bundle that depends on each part of a plugin."""
    keywords = plugin.get("keywords") if isinstance(plugin.get("keywords"), list) else None
    about = {
        "description": plugin.get("description"),
        "tags": [str(word)[:40] for word in keywords or []][:20],
    }
    return _source(
        name, about | {"kind": "bundle", "dependencies": dict.fromkeys(parts, "*")}, Surroundings()
    )

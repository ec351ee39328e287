"""Hooks: shell commands that an agent runs at its events."""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from typing import Any

from skillsync_core.adapters.base import (
    WHOLE,
    Address,
    Context,
    Destination,
    Note,
    Output,
    Rendering,
    canonical_json,
)
from skillsync_core.adapters.common import destinations_for, fill_template
from skillsync_core.adapters.hook_commands import hook_command
from skillsync_core.adapters.hook_tags import section_tag
from skillsync_core.adapters.package_files import render_files
from skillsync_core.package import Package
from skillsync_core.supplied import AUTO_SYNC
from skillsync_schemas.formats.archive import File
from skillsync_schemas.formats.runnable import Hook
from skillsync_schemas.formats.target import HookPlace, Target

_PLUGIN = """\
// Written by skillsync. OpenCode runs this as it starts.
import { spawnSync } from "node:child_process";

export const SkillsyncHook = async ({ directory }) => {
  for (const { command, timeout } of HOOKS) {
    spawnSync(command, { shell: true, cwd: directory, stdio: "ignore", timeout: timeout * 1000 });
  }
  return {};
};
"""


def render(package: Package, context: Context, targets: Sequence[Target]) -> Rendering:
    """Yields a hook package's files, and its hooks in each target's settings."""
    yield from render_files(package, context)
    places = [(target, target.hook) for target in targets]
    written = {}
    destinations = yield from destinations_for(package, context, places)
    patterns = {destination.pattern for destination, _ in destinations}
    for destination, place in destinations:
        guard = "" if patterns.isdisjoint(place.guard_beside) else place.guard
        by_event: dict[str, list[Any]] = defaultdict(list)
        for hook in package.manifest.hooks:
            event = hook.event if place.events is None else place.events.get(hook.event)
            if not event:
                yield Note(f"{destination.target.title} has no {hook.event} event that skillsync can use")
                continue
            for matcher in (yield from _matchers(hook, destination.target, place)):
                entry = hook_entry(package, context, destination, place, hook, event, matcher, guard)
                by_event[event].append(entry)
        if by_event:
            written[destination.pattern] = place
            yield hook_output(package, context, destination, place, by_event)
    if package.name != AUTO_SYNC:
        yield from _notes_on_running(package, context, targets, written)


def _notes_on_running(
    package: Package, context: Context, targets: Sequence[Target], written: dict[str, HookPlace]
) -> Iterator[Note]:
    """Notes on the agents that get the hooks, but run them differently from Claude Code."""
    has_tool_event = any("Tool" in hook.event for hook in package.manifest.hooks)
    posix_only = []
    for target in targets:
        if not (place := target.hook):
            continue
        patterns = [place.own(context.is_global), *place.others(context.is_global)]
        if not (loaded := [written[pattern] for pattern in patterns if pattern in written]):
            continue
        if sum(written.keys().isdisjoint(each.guard_beside) for each in loaded) > 1:
            yield Note(
                f"{target.title} also runs the copy that another agent needs, so it runs the hook twice"
            )
        if has_tool_event and len(loaded) == 1 and loaded[0] is not place and patterns[0] in written:
            yield Note(
                f"{target.title} shares its file with another agent, and gets only the hooks that one takes"
            )
        if place.input_note:
            yield Note(place.input_note)
        if place.tool_input_note and has_tool_event:
            yield Note(place.tool_input_note)
        if not (target.native or any("{windows-command}" in each.entry.values() for each in loaded)):
            posix_only.append(target.title)
    if posix_only:
        yield Note(
            f"on Windows the hook does not run in {', '.join(posix_only)}, for lack of a POSIX shell there",
            is_minor=sys.platform != "win32",
        )


def _matchers(hook: Hook, target: Target, place: HookPlace) -> Generator[Note, None, Sequence[str | None]]:
    """Returns the matcher of each entry that a hook needs: none at all if it cannot be expressed."""
    if not hook.matcher or hook.matcher in ("*", ".*"):
        return [None]
    if target.native:
        return [hook.matcher]
    alternatives = re.split(r"(?:(?<!\s)\s+)?[|,]\s*", hook.matcher)
    if "Tool" not in hook.event:
        if place.layout != "groups":
            yield Note(f"{target.title} runs it at every {hook.event}, not only for {hook.matcher}")
            return [None]
        return alternatives if place.exact_matchers else [hook.matcher]
    if place.matches_claude_tools:
        return [hook.matcher]
    names = [target.tools.get(name) for name in alternatives]
    if not (any(names) and (place.layout == "groups" or "{matcher}" in place.entry.values())):
        yield Note(f"{target.title} cannot match {hook.matcher}, so it does not get that {hook.event} hook")
        return []
    if not all(names):
        yield Note(f"{target.title} has only some of the tools {hook.matcher}")
    return ["|".join(dict.fromkeys(filter(None, names)))]


def hook_entry(
    package: Package,
    context: Context,
    destination: Destination,
    place: HookPlace,
    hook: Hook,
    event: str,
    matcher: str | None,
    guard: str = "",
) -> dict[str, Any]:
    """One hook in a target's form. The `guard` is left out on Windows, where the other copy may have no shell."""
    command = hook_command(package.name, hook, context, destination, place)
    values = {
        "name": context.name,
        "event": event,
        "command": guard + command.posix,
        "windows-command": command.windows,
        "matcher": matcher,
        "seconds": hook.timeout,
        "milliseconds": hook.timeout * 1000,
    }
    entry = fill_template(place.entry, values)
    if place.layout != "groups":
        return entry
    return ({"matcher": matcher} if matcher else {}) | {"hooks": [entry]}


def _plugin(entries: list[dict[str, Any]]) -> str:
    """The plugin's text. Where the entries have a command for `windows`, it chooses by the system."""
    posix = [{key: value for key, value in entry.items() if key != "windows"} for entry in entries]
    windows = [
        plain | {"command": entry["windows"]}
        for plain, entry in zip(posix, entries, strict=True)
        if "windows" in entry
    ]
    hooks = json.dumps(posix)
    if windows and windows != posix:
        hooks = f'process.platform === "win32" ? {json.dumps(windows)}\n    : {hooks}'
    return _PLUGIN.replace("HOOKS", hooks)


def hook_output(
    package: Package,
    context: Context,
    destination: Destination,
    place: HookPlace,
    by_event: dict[str, list[Any]],
) -> Output:
    """The hooks as a section of a shared settings file, or as a file of their own."""
    if destination.is_shared:
        address = Address("json", place.key, tag=section_tag(package.name), skeleton=place.skeleton)
        return Output(
            destination.path(context),
            "section",
            {WHOLE: File(canonical_json(by_event))},
            section=str(address),
        )
    entries = [entry for each in by_event.values() for entry in each]
    if place.layout == "plugin":
        text = _plugin(entries)
    else:
        text = (
            json.dumps(
                place.skeleton | {place.key: entries if place.layout == "list" else by_event}, indent=2
            )
            + "\n"
        )
    return Output.text(destination.path(context), "file", text, "nothing")

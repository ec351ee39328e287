"""Reads what import found into packages. A refresh reads upstream with the same code."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from skillsync.authoring.local_packages import ANY_NAMESPACE, LocalPackage
from skillsync.authoring.publish_result import PublishResult
from skillsync.importing.groups import Copy
from skillsync.importing.searching import Found
from skillsync.output import terminal
from skillsync_core.reading.items import Aside, Item
from skillsync_core.reading.plugins import Plugin
from skillsync_core.reading.settings import bundle_source
from skillsync_schemas.names import short_name


def read_items(found: Sequence[Found], namespace: str | None) -> tuple[list[Copy], list[PublishResult]]:
    """A copy for each item and each plugin's bundle, and a result for each item that cannot be read."""
    copies: list[Copy] = []
    refused = []
    parts: dict[Plugin, list[tuple[Found, Copy]]] = defaultdict(list)

    def read(source: Found) -> None:
        item = source.item
        candidate = LocalPackage.of(source.reader, item, namespace, ANY_NAMESPACE)
        if not (draft := candidate.read()):
            refused.append(candidate.result)
            return
        # A plugin's parts keep their names, which its bundle goes by.
        folder = "a plugin" if item.plugin else str(item.location if item.part else item.location.parent)
        copies.append(
            replace(
                Copy.of(candidate, draft.package, folder),
                is_offer=item.aside is Aside.PROJECTS_OWN,
                is_fetched=bool(source.upstream_of),
                is_personal=source.is_personal,
                item=item,
            )
        )
        if source.upstream_of:
            candidate.upstream = source.upstream_of(item.label)
            candidate.upstream.name = short_name(draft.package.name)
        if item.plugin:
            parts[item.plugin].append((source, copies[-1]))

    with terminal.progress("Reading", len(found)) as advance:
        for source in found:
            read(source)
            advance()
    taken = {short_name(copy.name) for copy in copies}
    for plugin, members in parts.items():
        # A bundle must not name a private part, unless it is private as a whole.
        members = [member for member in members if not member[1].is_personal] or members
        source = members[0][0]
        name = f"{plugin.name}-plugin" if plugin.name in taken else plugin.name
        make = partial(bundle_source, name, plugin.settings, [short_name(copy.name) for _, copy in members])
        depth = len(source.item.location.relative_to(plugin.root).parts)
        label = "/".join(source.item.label.partition("#")[0].split("/")[:-depth]) or "."
        read(source._replace(item=Item(plugin.root, label, "bundle", make)))
    return copies, refused

"""Stand-in packages, for asking the adapters where things go."""

from collections.abc import Iterator
from typing import get_args

from skillsync_schemas.formats.archive import File
from skillsync_schemas.formats.manifest import ENTRY_FILES, Activation, Manifest, RuleSettings
from skillsync_schemas.formats.runnable import Hook, McpServer
from skillsync_schemas.package import Package


def one_of_each_form(name: str) -> Iterator[Package]:
    """Between them they land wherever a package of this name could."""
    more = {"more.txt": File(b"")}
    for kind, entry in ENTRY_FILES.items():
        files = {entry: File(b"---\ndescription: A sample\n---\nText\n")} | more
        for activation in get_args(Activation) if kind == "rule" else [None]:
            rule = activation and RuleSettings(activation=activation, globs=["*.x"] * (activation == "globs"))
            yield Package(name, kind, Manifest(rule=rule), files)
    yield Package(name, "hook", Manifest(hooks=[Hook(event="SessionStart", command="true")]), more)
    yield Package(name, "mcp", Manifest(mcp=McpServer(command="true")), more)

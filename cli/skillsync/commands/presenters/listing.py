"""Showing what a project has installed."""

from collections.abc import Iterator, Sequence

from skillsync.output import terminal
from skillsync.scope import Scope
from skillsync.state.stamp import ListedPackage, PersonalChoice
from skillsync_schemas import NO_VERSION


def show_list(packages: Sequence[ListedPackage], scope: Scope, *, as_json: bool) -> None:
    if as_json:
        terminal.out_json({"packages": packages})
    elif packages:
        terminal.table(
            [
                [
                    row.package,
                    "-" if row.version == NO_VERSION else row.version,
                    row.kind or "",
                    "; ".join(_remarks(row)),
                ]
                for row in packages
            ]
        )
    else:
        terminal.say(f"No packages yet. Add one with `skillsync add NAMESPACE/NAME{scope.flag}`.")


def _remarks(row: ListedPackage) -> Iterator[str]:
    if row.name != row.package.partition("/")[2]:
        yield f"as {row.name}"
    if row.source:
        yield f"from {row.source}"
    if row.scope:
        yield f"in {row.scope}"
    if row.personal:
        yield f"{row.personal} for you alone"
    if row.needed_by:
        yield f"needed by {', '.join(row.needed_by)}"
    if row.installed != row.version and row.personal != PersonalChoice.DISABLED:
        installed = "an earlier copy" if row.installed == NO_VERSION else row.installed
        yield f"{installed} is installed" if installed else "not installed"

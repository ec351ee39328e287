"""An import's inventory, shown and asked about."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from skillsync.authoring.local_packages import ANY_NAMESPACE
from skillsync.authoring.publish_result import PublishResult, PublishStatus
from skillsync.commands.presenters.results import show_hunks, show_results
from skillsync.importing.groups import Copy, Group, GroupStatus
from skillsync.importing.origins import Rename
from skillsync.importing.planning import ImportPlan, refresh_hint
from skillsync.output import terminal
from skillsync_schemas.errors import Invalid
from skillsync_schemas.names import namespace_of, short_name
from skillsync_schemas.text import shorten

SHORT_DIFF_LINES = 12
_HEADINGS: dict[GroupStatus, str] = {
    GroupStatus.UNCHANGED: "Already in the registry",
    GroupStatus.OUTDATED: "Earlier releases of what the registry has",
    GroupStatus.NEW: "New",
    GroupStatus.CHANGED: "Changed in git since they were imported",
    GroupStatus.PATCHED: "In the registry with the team's patch",
    GroupStatus.OFFERED: "Project instructions, imported only if you choose them",
    GroupStatus.DRIFTED: "Copies that have drifted apart",
    GroupStatus.CLASH: "Different things under one name",
}


def _name(name: str) -> str:
    return name.removeprefix(f"{ANY_NAMESPACE}/")


def _first_identical(copies: Sequence[Copy], copy: Copy) -> int:
    """The position of the first copy that is identical to this one."""
    return next(position for position, other in enumerate(copies) if other.is_identical(copy))


def _dated(copy: Copy) -> str:
    facts = [f"{copy.changed_at:%Y-%m-%d}"] if copy.changed_at else []
    return copy.label + "".join(
        f" ({fact})" for fact in facts + [f"it is {copy.release}"] * bool(copy.release)
    )


def warn_of_older_choices(groups: Sequence[Group]) -> None:
    for group in groups:
        if group.kept and (newer := group.newer_than(group.kept)):
            terminal.warn(
                f"{_dated(group.kept)} is older than {_dated(newer)}, and would be published in its place"
            )


def show_inventory(groups: Sequence[Group], *, whole_diffs: bool) -> None:
    for status, heading in _HEADINGS.items():
        if not (some := [group for group in groups if group.status == status]):
            continue
        terminal.out(("bold", f"{heading} ({len(some)})"))
        if status in (GroupStatus.DRIFTED, GroupStatus.CLASH):
            for group in some:
                _show_copies(group, whole_diffs=whole_diffs)
        else:
            rows = [[f"  {_name(g.name)}", g.copies[0].kind, " = ".join(map(_dated, g.local))] for g in some]
            terminal.table(rows, cut=False)
        terminal.out()
    totals = Counter(group.status for group in groups)
    if len(totals) > 1:
        terminal.say(("dim", ", ".join(f"{number} {status}" for status, number in totals.items()) + "."))


def show_origin_notes(groups: Sequence[Group], renames: Sequence[Rename]) -> None:
    """Say which packages were renamed or patched, and which are in the registry under another name."""
    for rename in renames:
        terminal.warn(f"{rename.old} seems to have been renamed {rename.new} in its repository")
        terminal.hint(
            f"once that is published, run `skillsync deprecate {rename.old} --successor {rename.new}`"
        )
    for hint in sorted({refresh_hint(group) for group in groups if group.status == GroupStatus.PATCHED}):
        terminal.hint(hint)
    for group in groups:
        if group.status == GroupStatus.UNCHANGED and all(copy.name != group.name for copy in group.local):
            name = short_name(group.local[0].name)
            terminal.hint(
                f"{name} is the same as {group.name}; if it was renamed, `--separate {name}` publishes it"
            )


def _show_copies(group: Group, *, whole_diffs: bool) -> None:
    terminal.out("  ", ("bold", _name(group.name)))
    copies = group.newest_first
    for position, copy in enumerate(copies):
        identical = _first_identical(copies, copy)
        remark = (
            f", the same as {identical + 1}" if identical != position else ", against 1:" if position else ""
        )
        is_compared = whole_diffs or group.status != GroupStatus.CLASH
        if not is_compared:
            remark = f": {shorten(copy.candidate.load().package.description, 60)}"
        terminal.out(f"    {position + 1}  {_dated(copy)} ", ("dim", f"({copy.kind}){remark}"))
        if position and identical == position and is_compared:
            lines = []
            for file in copy.differences_from(copies[0]):
                lines += [f"@ {file.path}: {file.remark or file.status}"]
                lines += [line for line in file.lines if whole_diffs or line[0] in "+-"]
            if not whole_diffs and len(lines) > SHORT_DIFF_LINES + 1:
                lines[SHORT_DIFF_LINES:] = [
                    f"… {len(lines) - SHORT_DIFF_LINES} more lines; --diff shows them"
                ]
            show_hunks(lines, " " * 7)


def how_to_publish(plan: ImportPlan, *, has_registry: bool, yes: bool, dry_run: bool) -> str:
    """The hint after an import that only looked. It names only what this command line lacks."""
    if not plan.uploads:
        return "nothing was published; there is nothing new, or a copy has to be chosen with --keep PATH"
    lacks_namespace = any(namespace_of(copy.name) == ANY_NAMESPACE for copy in plan.uploads)
    needed = {"--registry URL": not has_registry, "--namespace NS": lacks_namespace, "--yes": not yes}
    flags = " ".join(flag for flag, is_needed in needed.items() if is_needed)
    changes = [f"with `{flags}`"] * bool(flags) + ["without --dry-run"] * dry_run
    return f"nothing was published; to publish, run it again {' and '.join(changes)}"


def show_outcome(groups: Sequence[Group], results: Sequence[PublishResult], *, as_json: bool) -> None:
    """Show what was published or refused, leaving out what the inventory has already said."""
    show_results(
        [
            result
            for result in results
            if result.status not in (PublishStatus.UNCHANGED, PublishStatus.SKIPPED)
        ],
        as_json=as_json,
    )
    if any(result.code in ("drifted", "name-clash") for result in results):
        names = [
            group.name
            for group in groups
            if not group.kept and group.status in (GroupStatus.DRIFTED, GroupStatus.CLASH)
        ]
        terminal.error(
            f"not published, because their copies differ: {', '.join(names)}",
            "choose with --keep PATH or --keep registry, or run it on a terminal without --yes; to keep both, "
            "pass --separate NAME, and rename one if they share a name",
        )
    if any(result.code == "offered" for result in results):
        terminal.hint("to import a project's instructions too, pass --keep PATH")


def ask_for_choices(groups: Sequence[Group]) -> None:
    """Ask which copy to keep, for each group that has none yet."""
    for group in (group for group in groups if not group.kept and group.status != GroupStatus.PATCHED):
        if group.status == GroupStatus.OFFERED and len(group.copies) == 1:
            if terminal.confirm(f"Import {group.copies[0].label} as the rule {group.name}?", default=False):
                group.keep(group.copies[0])
            continue
        choices = {str(number): copy for number, copy in enumerate(group.newest_first, 1)}

        def check(answer: str, choices: dict[str, Copy] = choices) -> str:
            if answer not in (*choices, "skip"):
                raise Invalid(f"type a number from 1 to {len(choices)}, or skip")
            return answer

        for number, copy in choices.items():
            terminal.say(f"  {number}  {_dated(copy)}")
        if (
            answer := terminal.ask(f"Which copy of {group.name} is the one to keep?", check, "skip")
        ) != "skip":
            group.keep(choices[answer])


def inventory_json(groups: Sequence[Group]) -> list[dict[str, Any]]:
    def describe(group: Group, copy: Copy) -> dict[str, Any]:
        return {
            "path": None if copy.version else copy.label,
            "version": copy.version,
            "kind": copy.kind,
            "changed_at": copy.changed_at and copy.changed_at.isoformat(),
            "release": copy.release,
            "same_as": _first_identical(group.copies, copy),
            "diff": list(map(terminal.plain, copy.differences_from(group.copies[0])))
            if _first_identical(group.copies, copy)
            else [],
        }

    return [
        {"package": _name(g.name), "status": g.status, "copies": [describe(g, copy) for copy in g.copies]}
        for g in groups
    ]

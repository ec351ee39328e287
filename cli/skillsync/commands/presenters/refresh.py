"""Shows what `import --refresh` did."""

from collections import Counter
from collections.abc import Sequence

from skillsync.authoring.publish_result import PublishStatus
from skillsync.commands.presenters.results import show_diff
from skillsync.importing.refresh_types import RefreshResult, UpstreamChange
from skillsync.output import terminal
from skillsync_schemas.names import namespace_of, short_name
from skillsync_schemas.text import count


def show_refresh(results: Sequence[RefreshResult], *, as_json: bool, dry_run: bool, diffs: bool) -> None:
    if as_json:
        terminal.out_json({"results": terminal.plain(results)})
    for result in [] if as_json else results:
        _show_line(result)
        for file in result.diff if diffs else ():
            show_diff(file)
    failures: dict[tuple[str, str | None], list[str]] = {}
    for result in results:
        for warning in result.warnings:
            terminal.warn(f"{result.path}: {warning}")
        _show_rename_or_removal(result)
        if result.error:
            failures.setdefault((result.error, result.hint), []).append(result.path)
    for (error, hint), names in failures.items():
        terminal.error(f"{', '.join(names)}: {error}", hint)
    if not as_json:
        totals = ", ".join(f"{n} {status}" for status, n in Counter(r.status for r in results).items())
        remark = " This was a dry run: nothing was uploaded." * dry_run
        terminal.say(("dim", f"{count(len(results), 'package')}: {totals or 'nothing to refresh'}.{remark}"))


def _show_line(result: RefreshResult) -> None:
    name = ("bold", result.path)
    if result.status in (PublishStatus.PUBLISHED, PublishStatus.PENDING):
        remarks = [f"upstream {str(result.upstream['commit'])[:10]}"] * (
            result.status != PublishStatus.PENDING
        )
        remarks += ["your patch was kept"] * bool(result.upstream["patched"])
        remarks += ["waiting for review"] * (result.status == PublishStatus.PENDING)
        change = f" {result.previous_version} → {result.version} "
        terminal.out(("green", " ~ "), name, change, ("dim", f"({', '.join(remarks)})"))
    elif result.status == PublishStatus.UNCHANGED:
        remark = "up to date" if result.change == UpstreamChange.NONE else "merged, and no file changes"
        terminal.out(("dim", " = "), name, f" {result.version} ", ("dim", f"({remark})"))
    else:
        terminal.out(("yellow", " ! "), name, f" {result.previous_version} ", ("dim", "(left as it is)"))


def _show_rename_or_removal(result: RefreshResult) -> None:
    deprecate = f"skillsync deprecate {result.path}"
    if result.renamed_to:
        new = short_name(result.renamed_to)
        terminal.warn(f"{result.path}: upstream renamed it {new}")
        terminal.hint(
            f"import it from {result.upstream['repository']} with `-n {namespace_of(result.path)} --only {new}`, "
            + "make your patch again, " * bool(result.upstream["patched"])
            + f"then run `{deprecate} --successor {result.renamed_to}`"
        )
    elif result.change == UpstreamChange.REMOVED:
        terminal.warn(f"{result.path}: upstream removed {result.upstream['path']}")
        terminal.hint(f"it stays in the registry; `{deprecate}` ends this warning")

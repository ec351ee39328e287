"""Showing what `doctor` found."""

from collections import Counter
from collections.abc import Sequence

from skillsync.commands.presenters.stats import counting_began
from skillsync.doctor.examination import Examination
from skillsync.doctor.loading import Item
from skillsync.output import terminal
from skillsync.scope import Scope
from skillsync.state.receipt import Audience
from skillsync.stats.counts import PackageStats
from skillsync_core.adapters import ADAPTERS
from skillsync_core.notes import abbreviated, packages_by_note
from skillsync_schemas.limits import USE_DAYS
from skillsync_schemas.text import count


def examination_json(result: Examination) -> dict[str, object]:
    return {
        "targets": [
            {"target": name, "tokens": _cost(items), "items": list(map(_row, items))}
            for name, items in result.loaded.items()
        ],
        "findings": [
            {
                "check": each.check,
                "message": each.message,
                "fix": each.fix,
                "targets": names,
                "fixable": bool(each.repair),
            }
            for each, names in result.findings.items()
        ],
        "doubles": terminal.plain(result.doubles),
        "notes": [
            {"note": note, "packages": names} for note, names in packages_by_note(result.notes).items()
        ],
        "disabled": result.disabled,
        "unused": [{"package": row.package, "tokens": row.tokens_per_session} for row in _unused(result)],
    }


def show_examination(result: Examination, scope: Scope) -> None:
    for name, items in result.loaded.items():
        _show_target(result.targets[name].title, items)
    if result.disabled:
        terminal.out(("dim", "disabled for you: "), ", ".join(result.disabled))
    for note, packages in packages_by_note(result.notes).items():
        terminal.out(("cyan", "note: "), f"{abbreviated(packages)}: {note}")
    _show_doubles(result, scope)
    _show_unused(result, scope)
    for diagnosis, names in result.findings.items():
        terminal.out(("yellow", f"{', '.join(names) or 'all'}: "), diagnosis.message)
        terminal.out(("cyan", "  fix: "), diagnosis.fix)
    terminal.say(("dim", f"{count(len(result.findings), 'finding')}."))
    if fixable := sum(bool(each.repair) for each in result.findings):
        terminal.hint(f"`skillsync doctor --fix{scope.flag}` fixes {fixable} of them")


def _show_doubles(result: Examination, scope: Scope) -> None:
    """Show one line for all that `copies = "once"` would end, and one for each reason why others stay."""
    for reason in dict.fromkeys(double.reason for double in result.doubles):
        doubles = [double for double in result.doubles if double.reason == reason]
        tokens: Counter[str] = Counter()
        for double in doubles:
            tokens[result.targets[double.target].title] += double.tokens
        packages = list(dict.fromkeys(double.package for double in doubles))
        if reason:
            text = f"{abbreviated(packages)} in {', '.join(tokens)}, because {reason}"
        else:
            costs = ", ".join(
                f"about {count(amount, 'token')} in {title}" for title, amount in tokens.items()
            )
            text = (
                f"{count(len(packages), 'package')}, because agents read one another's files ({costs}); "
                f"`skillsync init --copies once{scope.flag}` loads each once"
            )
        terminal.out(("cyan", "loaded twice: "), text)


def _unused(result: Examination) -> list[PackageStats]:
    return [row for row in result.stats.packages if row.is_costly_and_unused] if result.stats else []


def _show_unused(result: Examination, scope: Scope) -> None:
    """Name what costs much and was not used. That is no finding, as it differs from one person to the next."""
    if not result.stats or not (unused := _unused(result)):
        return
    for row in unused:
        cost = f"costs about {row.tokens_per_session:,} tokens in every session"
        terminal.out(
            ("cyan", "unused: "), f"{row.package} {cost}, and no use of it was counted in {USE_DAYS} days"
        )
    command = "remove PACKAGE --global" if scope.is_global else "disable PACKAGE"
    sentences = [counting_began(result.stats), f"`skillsync {command}` switches one off for you."]
    terminal.out("  ", " ".join(filter(None, sentences)))


def _cost(items: Sequence[Item]) -> int:
    once = {
        (item.kind, (item.folder, item.name) if item.kind == "skill" else item.path): item for item in items
    }
    return sum(item.always_tokens for item in once.values())


def _row(item: Item) -> dict[str, object]:
    return {
        "kind": item.kind,
        "name": item.name,
        "path": item.path,
        "personal": item.is_personal,
        "tokens": item.always_tokens,
        "package": item.owner.pin.name if item.owner else None,
        "scope": _folder(item) or None,
    }


def _folder(item: Item) -> str:
    return (item.owner and item.owner.pin.placement.scope) or item.folder


def _label(item: Item) -> str:
    is_yours = item.is_personal or bool(item.owner and item.owner.pin.audience == Audience.ME)
    remarks = ["yours"] * is_yours + [f"in {_folder(item)}"] * bool(_folder(item))
    return item.name + (f" ({', '.join(remarks)})" if remarks else "")


def _show_target(title: str, items: Sequence[Item]) -> None:
    terminal.out(
        ("bold", title),
        f": about {_cost(items):,} tokens in every session" if items else " loads nothing here",
    )
    rows = []
    for kind in ADAPTERS:
        if some := [item for item in items if item.kind == kind]:
            tokens = f"{_cost(some):,}" if kind not in ("hook", "mcp") else ""
            rows.append([f"  {kind}", tokens, ", ".join(dict.fromkeys(map(_label, some)))])
    terminal.table(rows)
    terminal.out()

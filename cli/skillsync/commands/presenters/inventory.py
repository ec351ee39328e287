"""An inventory, as text and as JSON."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from skillsync.inventory.items import InventoryItem, Variant
from skillsync.inventory.survey import FoundCopy
from skillsync.output import terminal
from skillsync_schemas.text import count
from skillsync_schemas.versions import VersionState

_ROOM = 70
"""The lines that fit on two screens beside the summary. Details are left out until the rest does."""
KIND_WORDS = {"skill": "skill", "rule": "rule", "agent": "subagent", "command": "command"}


def headline(items: Sequence[InventoryItem], repositories: int) -> str:
    """How many there are, how many are in several places, and how many of those differ."""
    where = f"{repositories} repositories" if repositories != 1 else "1 repository"
    if not items:
        return f"There are no skills or rules in {where}."
    several = sum(len(item.copies) > 1 for item in items)
    if not several:
        return f"{_by_kind(items)} in {where}, with no copies."
    differing = sum(item.differs for item in items)
    return (
        f"{_by_kind(items)} in {where}. {several} {'is' if several == 1 else 'are'} in several places, "
        f"and {differing} of those {'differs' if differing == 1 else 'differ'}."
    )


def _by_kind(items: Sequence[InventoryItem]) -> str:
    kinds = Counter(item.kind for item in items)
    *most, last = (count(kinds[kind], word) for kind, word in KIND_WORDS.items() if kinds[kind])
    return f"{', '.join(most)} and {last}" if most else last


def show_inventory(
    items: Sequence[InventoryItem], repositories: int, *, everything: bool, has_page: bool
) -> None:
    terminal.out(("bold", headline(items, repositories)))
    listed = [item for item in items if everything or len(item.copies) > 1]
    folded = []
    if not everything and len(listed) > _ROOM:
        folded = [item for item in listed if not item.differs and len(item.repositories) == 1]
        listed = [item for item in listed if item.differs or len(item.repositories) > 1]
    is_detailed = everything or sum(1 + len(item.copies) for item in listed) <= _ROOM
    if listed:
        terminal.out()
    if is_detailed:
        for item in listed:
            terminal.out(("bold", item.name), f"  {KIND_WORDS[item.kind]}, {_spread(item)}")
            rows = [_copy_row(item, variant, copy) for variant in item.variants for copy in variant.copies]
            terminal.table(rows, cut=False)
    else:
        terminal.table([[item.name, KIND_WORDS[item.kind], _spread(item), _newest(item)] for item in listed])
    singles = [item for item in items if len(item.copies) == 1 and not everything]
    if folded or singles:
        terminal.out()
    if folded:
        terminal.out(f"{_by_kind(folded)}: the same in several folders of one repository.")
    if singles:
        terminal.out(f"{_by_kind(singles)}: in one place only.")
    if folded or singles or not is_detailed:
        terminal.hint(
            "`--all` lists every copy"
            + ", and `--html FILE` writes a page with their differences" * (not has_page)
        )


def _spread(item: InventoryItem) -> str:
    copies, repositories = len(item.copies), len(item.repositories)
    if copies == 1:
        return "1 copy"
    where = f" in {repositories} repositories" if repositories > 1 else ""
    return f"{copies} copies{where}, {f'{len(item.variants)} variants' if item.differs else 'all the same'}"


def _newest(item: InventoryItem) -> str:
    variant = item.variants[0]
    if not item.differs or not variant.is_newest:
        return variant.release_label or ", ".join(item.repositories)
    copy = min(variant.copies, key=lambda copy: copy.changed_at != variant.since)
    return f"newest: {copy.repository}/{copy.path}" + (
        f" ({variant.since:%Y-%m-%d})" if variant.since else ""
    )


def letter_of(item: InventoryItem, variant: Variant) -> str:
    """What a variant is called: A, B and so on, and then a number."""
    position = next(position for position, other in enumerate(item.variants) if other is variant)
    return chr(ord("A") + position) if position < 26 else str(position + 1)


def remarks_on(item: InventoryItem, variant: Variant, copy: FoundCopy) -> list[str]:
    is_blocked = variant.release and variant.release.state == VersionState.BLOCKED
    remarks = {
        "newest": item.differs and variant.is_newest,
        f"equals {variant.release_label}{', which is blocked' if is_blocked else ''}": variant.release,
        f"from {copy.installation and copy.installation.url}": copy.installation,
        "installed by skillsync": copy.is_managed,
        "ignored by git": copy.is_ignored,
    }
    return [remark for remark, applies in remarks.items() if applies]


def _copy_row(item: InventoryItem, variant: Variant, copy: FoundCopy) -> list[str]:
    date = f"{copy.changed_at:%Y-%m-%d}" if copy.changed_at else "no date"
    letter = letter_of(item, variant) if item.differs else "="
    return [f"  {letter}", date, copy.repository, copy.path, ", ".join(remarks_on(item, variant, copy))]


def item_json(item: InventoryItem) -> dict[str, Any]:
    copies = [
        {
            "repository": copy.repository,
            "path": copy.path,
            "changed_at": copy.changed_at and copy.changed_at.isoformat(),
            "newest": variant.is_newest,
            "upstream": copy.installation and copy.installation.url,
            "release": variant.release_label,
            "variant": position,
            "managed": copy.is_managed,
        }
        for position, variant in enumerate(item.variants)
        for copy in variant.copies
    ]
    return {"name": item.name, "kind": item.kind, "differs": item.differs, "copies": copies}

"""The message that says why no set of versions fits."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from skillsync_core.resolving.offers import HIDDEN_DEPENDENCY, describe_dependency
from skillsync_core.resolving.solver import Candidate, Demand
from skillsync_schemas import versions
from skillsync_schemas.api import IndexedVersion, VersionState
from skillsync_schemas.errors import Conflict

MAX_LISTED = 8
Candidates = Callable[[str], Sequence[Candidate]]


def explain(
    demands: Sequence[Demand],
    candidates: Candidates,
    lookup: Callable[[str], Sequence[IndexedVersion]],
    asker: str,
) -> Conflict:
    """The error for demands that cannot all be met: the packages that they disagree on, and what led there."""
    fitting: dict[str, dict[Demand, set[str]]] = defaultdict(dict)
    for demand in demands:
        fitting[demand.name][demand] = {
            each.version for each in candidates(demand.name) if versions.satisfies(each.version, demand.range)
        }
    contested = [name for name in fitting if _parents_disagree(fitting[name])] or [
        name for name in fitting if not set.intersection(*fitting[name].values())
    ]
    lines = []
    hint = "change a range in skillsync.toml, or remove one of the packages that disagree"
    for name in contested[:MAX_LISTED]:
        wanting = _listed(list(fitting[name]), candidates, asker)
        if name == HIDDEN_DEPENDENCY:
            lines += ["a dependency is hidden from you:", *wanting]
            parents = ", ".join(sorted({demand.parent or name for demand in fitting[name]})[:MAX_LISTED])
            hint = (
                f"ask the publishers of {parents} for access, and check who you are with `skillsync whoami`"
            )
            continue
        known = sorted(lookup(name), key=lambda each: versions.order(each.version), reverse=True)
        is_direct = not any(demand.parent for demand in fitting[name])
        if not known:
            unknown = f"{name} does not exist, or you may not see it"
            lines += [unknown] if is_direct else [f"{unknown}:", *wanting]
            hint = (
                "check the name with `skillsync search`, and that you are signed in with `skillsync whoami`"
            )
            continue
        shown = [
            each.version + ("" if each.state == VersionState.PUBLISHED else f" ({each.state})")
            for each in known
        ]
        more = ", …" if len(shown) > MAX_LISTED else ""
        lines += [f"no version of {name} fits:", *wanting]
        lines.append(f"  the registry has {', '.join(shown[:MAX_LISTED])}{more}")
        if not any(each.state == VersionState.PUBLISHED for each in known):
            hint = f"no version of {name} is published now; ask its publishers or reviewers"
        elif is_direct:
            hint = f"ask for a version of {name} that the registry has"

    others = [demand for demand in demands if demand.name not in contested[:MAX_LISTED]]
    # That the project wants some version of a package which is named above needs no saying.
    if any(each.parent or len(fitting[each.name][each]) < len(candidates(each.name)) for each in others):
        lines += ["that cannot be avoided, because:", *_listed(others, candidates, asker)]
    return Conflict("\n".join(lines), hint=hint, code="unresolvable")


def _parents_disagree(fitting: dict[Demand, set[str]]) -> bool:
    """Whether some demand on a package cannot be met along with the other parents' demands.

    Two versions of one parent may want different things without any conflict, since only one is installed.
    """
    by_parent: dict[str | None, set[str]] = defaultdict(set)
    for demand, allowed in fitting.items():
        by_parent[demand.parent] |= allowed
    return any(
        not allowed.intersection(*(theirs for parent, theirs in by_parent.items() if parent != demand.parent))
        for demand, allowed in fitting.items()
    )


def _listed(demands: Sequence[Demand], candidates: Candidates, asker: str) -> list[str]:
    """A line for each. A long list keeps its two ends, which are the project's side and the conflict's."""
    by_parent: dict[str | None, list[str]] = defaultdict(list)
    for demand in demands:
        wanted = describe_dependency(demand.name, demand.range)
        by_parent[demand.parent].append(f"  {_who_wants(demand, candidates, asker)} {wanted}")
    lines = [line for group in by_parent.values() for line in group]
    if len(lines) <= MAX_LISTED + 1:
        return lines
    half = MAX_LISTED // 2
    return [*lines[:half], f"  … and {len(lines) - MAX_LISTED} more", *lines[-half:]]


def _who_wants(demand: Demand, candidates: Candidates, asker: str) -> str:
    if not demand.parent:
        return f"{asker} wants"
    sharing = sorted(demand.parent_versions, key=versions.order)
    every = sorted((each.version for each in candidates(demand.parent)), key=versions.order)
    if len(sharing) > 2 and every[every.index(sharing[0]) :][: len(sharing)] == sharing:
        return f"{demand.parent} {sharing[0]} to {sharing[-1]} want"
    return f"{demand.parent} {', '.join(sharing)} {'wants' if len(sharing) == 1 else 'want'}"

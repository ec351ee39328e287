"""Choosing one version of every package, moving as few locked ones as possible."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import resolvelib
from resolvelib.structs import RequirementInformation

from skillsync_schemas import versions
from skillsync_schemas.api import IndexedVersion
from skillsync_schemas.errors import Conflict
from skillsync_schemas.formats.lock import LockedPackage

Lookup = Callable[[str], Sequence[IndexedVersion]]
"""Every version of a package that the user may see."""


@dataclass(frozen=True)
class Want:
    name: str
    range: str


def resolve(
    wants: Iterable[Want], lookup: Lookup, locked: Iterable[LockedPackage], upgrade: Collection[str]
) -> list[LockedPackage]:
    """`lookup` is not called while the locked versions still fit."""
    resolver = resolvelib.Resolver(_Provider(lookup, locked, upgrade), resolvelib.BaseReporter())
    try:
        result = resolver.resolve(wants, max_rounds=200_000)
    except resolvelib.ResolutionImpossible as error:
        raise _explain(error.causes, lookup) from None
    except resolvelib.ResolutionTooDeep:
        raise Conflict("gave up looking for versions that fit together", hint="narrow some ranges") from None
    return list(result.mapping.values())


class _Provider(resolvelib.AbstractProvider[Want, LockedPackage, str]):
    def __init__(self, lookup: Lookup, locked: Iterable[LockedPackage], upgrade: Collection[str]) -> None:
        self._lookup, self._locked, self._upgrade = lookup, list(locked), upgrade

    def identify(self, requirement_or_candidate: Want | LockedPackage) -> str:
        return requirement_or_candidate.name

    def narrow_requirement_selection(  # type: ignore[override]
        self, identifiers: Iterable[str], backtrack_causes: Sequence[Any], **_: Any
    ) -> list[str]:
        # Packages in a conflict come first, then those being upgraded, so that the others give way to them.
        troubled = {cause.requirement.name for cause in backtrack_causes}
        return [min(identifiers, key=lambda name: (name not in troubled, name not in self._upgrade, name))]

    def get_preference(self, identifier: str, *_: Any, **__: Any) -> str:
        return identifier

    def find_matches(
        self,
        identifier: str,
        requirements: Mapping[str, Iterator[Want]],
        incompatibilities: Mapping[str, Iterator[LockedPackage]],
    ) -> Callable[[], Iterator[LockedPackage]]:
        wants = list(requirements[identifier])
        refused = {candidate.version for candidate in incompatibilities[identifier]}

        def matches() -> Iterator[LockedPackage]:
            seen = set(refused)
            for candidate in self._candidates(identifier):
                if candidate.version not in seen and all(self.is_satisfied_by(w, candidate) for w in wants):
                    seen.add(candidate.version)
                    yield candidate

        return matches

    def _candidates(self, name: str) -> Iterator[LockedPackage]:
        locked = [package for package in self._locked if package.name == name]
        locked.sort(key=lambda package: versions.order(package.version), reverse=True)
        if name not in self._upgrade:
            yield from locked
        pinned = {package.version: package for package in locked}
        published = [each for each in self._lookup(name) if each.state == "published"]
        for each in sorted(published, key=lambda each: versions.order(each.version), reverse=True):
            # A locked digest is never swapped for another under the same number.
            yield pinned.get(each.version) or LockedPackage(
                name=name, **each.model_dump(exclude={"state", "channels"})
            )
        yield from locked  # a yanked version still serves the lock that has it

    def is_satisfied_by(self, requirement: Want, candidate: LockedPackage) -> bool:
        return versions.satisfies(candidate.version, requirement.range)

    def get_dependencies(self, candidate: LockedPackage) -> list[Want]:
        return [Want(name, allowed) for name, allowed in candidate.dependencies.items()]


def _explain(causes: Iterable[RequirementInformation[Want, LockedPackage]], lookup: Lookup) -> Conflict:
    demands: dict[str, dict[str, None]] = {}
    for want, parent in causes:
        who = f"{parent.name} {parent.version}" if parent else "this project"
        demands.setdefault(want.name, {})[f"  {who} wants {want.name} {want.range}"] = None
    lines, hint = [], "change a range in skillsync.toml, or remove one of the packages that disagree"
    for name, wanting in demands.items():
        known = sorted(lookup(name), key=lambda each: versions.order(each.version), reverse=True)
        if not known:
            lines += [f"{name} does not exist, or you may not see it:", *wanting]
            hint = (
                "check the name with `skillsync search`, and that you are signed in with `skillsync whoami`"
            )
            continue
        shown = [each.version + ("" if each.state == "published" else f" ({each.state})") for each in known]
        lines += [f"no version of {name} fits:", *wanting]
        if not any(each.state == "published" for each in known):
            hint = f"no version of {name} is published now; ask its publishers or reviewers"
        lines.append(f"  the registry has {', '.join(shown[:8])}{', …' if len(shown) > 8 else ''}")
    return Conflict("\n".join(lines), hint=hint, code="unresolvable")
